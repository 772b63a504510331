"""`verify`: runs a bundle's test vectors, and compares with the interpreter's stored results."""

import importlib.util
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ferrule.bundle import tensors, tolerances
from ferrule.bundle.choosing import why_cannot_run
from ferrule.bundle.instance import Instance
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.outdated import OutdatedError
from ferrule.bundle.schema import Module
from ferrule.bundle.signatures import TypedNest
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, BundleError, FerruleError, TargetError

PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
#: Each takes a bundle, a module, an entry point and a vector's file, and says which kernel erred.
_explainers: list[Callable[[Manifest, Module, str, str], str]] = []
#: `ferrule.compiler` registers itself here, as this lower layer may not import it.
register = _explainers.append


class Outcome(NamedTuple):
    """The result of running all test vectors of one entry point in one module."""

    target: str
    arch: str
    entry: str
    #: "passed", "failed" or "not run".
    status: str
    #: The largest difference, absolute and relative to its array's largest magnitude.
    absolute_error: float | None = None
    relative_error: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class Report:
    """The result of `verify`.

    It is true if nothing failed, something passed, and each requested target passed.
    """

    outcomes: tuple[Outcome, ...]
    passed: bool

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        def line(each: Outcome) -> str:
            ran = each.absolute_error is not None
            details = [f"largest error {each.absolute_error:.2g}" if ran else "", each.reason]
            where = " ".join(filter(None, each[:3]))
            return ", ".join(filter(None, [f"{where}: {each.status}", *details]))

        return "\n".join(map(line, self.outcomes))


def _compare_entry(
    instance: Instance, name: str, rtol: float | None, atol: float | None
) -> Iterator[tuple[bool, float, float, str, str]]:
    manifest, signature = instance.manifest, instance.signatures[name]
    entry = manifest.contents.entries[name]
    labels = [f"state.{leaf}" for leaf in manifest.state.names] + signature.result.names
    for file in entry.vectors:
        stored = tensors.read(manifest.path(file))
        instance.reset()
        first = instance.state.arrays
        results = instance.call(name, signature.inputs_in(stored, file))
        outputs: list[Any] = instance.state.arrays + results
        wanted = expectations(stored, manifest.state, len(outputs), file)
        for n, (found, (expected, bound, places)) in enumerate(zip(outputs, wanted, strict=True)):
            if places is not None:
                found, expected, bound = _changes(found, first[n], places, expected, bound)
            errors = tolerances.compare(found, expected, bound, entry.precision, rtol, atol)
            yield *errors, f"`{labels[n]}` differs in {file}", file


def expectations(
    vector: Mapping[str, NumPyArray], state: TypedNest, count: int, file: str
) -> Iterator[tuple[NumPyArray, NumPyArray | None, NumPyArray | None]]:
    """Yields each output's values, error bounds, and flat indices if only some are stored."""
    for n in range(count):
        if (expected := vector.get(f"output.{n}")) is None:
            raise BundleError(f"{file} lacks the array output.{n}")
        bound = vector.get(f"bound.{n}")  # older bundles have none
        if bound is not None:
            if bound.dtype.kind != "i" or bound.shape not in ((), expected.shape):
                raise BundleError(f"bound.{n} in {file} does not fit output.{n}")
            bound = tolerances.unpack(bound)
        places, specs = vector.get(f"places.{n}"), state.specs
        if places is not None and (
            n >= len(specs) or not _fit(places, expected, int(specs[n].size))
        ):
            raise BundleError(f"places.{n} in {file} does not fit output.{n}")
        yield expected, bound, places


def _fit(places: NumPyArray, values: NumPyArray, size: int) -> bool:
    is_list = places.dtype == np.int64 and places.shape == values.shape == (places.size,)
    return is_list and bool(np.all((places >= 0) & (places < size)))


def _changes(
    found: Any, first: Any, places: NumPyArray, values: NumPyArray, bound: NumPyArray | None
) -> tuple[NumPyArray, NumPyArray, NumPyArray]:
    """Returns (found, expected, bound) for the state elements that should have changed or did."""
    found, first = np.asarray(found), np.asarray(first)
    others = np.setdiff1d(tolerances.changed(found, first), places)
    own = np.broadcast_to(0.0 if bound is None else bound, values.shape)
    return (
        found.flat[np.concatenate([places, others])],
        np.concatenate([values, first.flat[others]]),
        np.pad(own, (0, len(others))),
    )


def _outcomes(
    manifest: Manifest, module: Module, rtol: float | None, atol: float | None
) -> Iterator[Outcome]:
    instance = None
    for name, entry in manifest.contents.entries.items():
        where = module.target, module.arch, name
        reason = why_cannot_run(module) if entry.vectors else "it has no test vectors"
        if reason:
            yield Outcome(*where, NOT_RUN, reason=reason)
            continue
        try:
            instance = instance or Instance(manifest, module, may_compile=False)
            rows = list(_compare_entry(instance, name, rtol, atol))
        except OutdatedError:
            raise
        except FerruleError as error:
            yield Outcome(*where, FAILED, reason=error.message)
            continue
        wrong, file = next((row[3:] for row in rows if not row[0]), ("", ""))
        if wrong and importlib.util.find_spec("iree.compiler"):
            wrong += f". {_explainers[0](manifest, module, name, file)}"
        absolute = max((row[1] for row in rows), default=0.0)
        relative = max((row[2] for row in rows), default=0.0)
        yield Outcome(*where, FAILED if wrong else PASSED, absolute, relative, wrong)


def verify(
    path: str | os.PathLike[str],
    targets: Iterable[Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Report:
    """Runs the test vectors of the bundle at `path` on `targets`, by default all that run here.

    Each element may differ by its estimated rounding error, unless `rtol` or `atol` is given.
    Returns a report, which is false if a result is wrong. A damaged bundle raises `BundleError`.

    >>> fr.export(np.sqrt, fr.Spec((fr.Dim("n"),), "float32"), path="root.ferrule")
    >>> bool(fr.verify("root.ferrule"))
    True
    """
    if not all(each is None or each >= 0 for each in (rtol, atol)):
        raise ArgumentError(f"verify: rtol and atol must not be negative, got {rtol} and {atol}")
    (manifest := Manifest(path)).check_files()
    return report_on(manifest, targets, rtol, atol)


def report_on(
    manifest: Manifest,
    targets: Iterable[Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> Report:
    modules = manifest.contents.modules
    listed = [targets] if isinstance(targets, str) else targets or ()
    names = [getattr(target, "name", target) for target in listed]
    for name in names:
        if not any(name in (module.target, module.arch) for module in modules):
            raise TargetError(f"the bundle {manifest.folder} has no module for the target {name}")
    outcomes = tuple(
        outcome
        for module in modules
        if not names or module.target in names or module.arch in names
        for outcome in _outcomes(manifest, module, rtol, atol)
    )
    proven = {name for each in outcomes if each.status == PASSED for name in each[:2]}
    has_failed = any(each.status == FAILED for each in outcomes)
    return Report(outcomes, bool(proven) and proven.issuperset(names) and not has_failed)
