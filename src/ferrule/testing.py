"""Checks for a user's own tests. Each raises `AssertionError` with what differs."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ferrule import dtypes, nesting
from ferrule.autodiff.derivatives import jvp, vjp
from ferrule.bundle.tolerances import compare
from ferrule.compiler.divergence import first_divergence
from ferrule.compiler.jit import jit
from ferrule.compiler.targets import Target, as_target
from ferrule.conversion import to_numpy
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, FerruleError
from ferrule.inspection import program
from ferrule.ir.dataflow import merge, separate
from ferrule.rounding import Reference, narrowest_float
from ferrule.runtime.devices import available_targets
from ferrule.spec import static
from ferrule.trace.operands import fit

__all__ = ["check_gradients", "check_targets"]

Flat = Callable[..., list[Any]]
_TOLERANCES = {"float64": 1e-5, "float32": 1e-2, "float16": 1e-1, "bfloat16": 2e-1}
#: How many step sizes a finite difference tries, each a quarter of the last.
_STEPS = 14


def check_targets(
    f: Callable[..., Any],
    /,
    *args: Any,
    targets: Iterable[str | Target] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """Asserts that `f(*args)`, compiled for each of `targets`, agrees with the interpreter.

    `targets` defaults to all that are available. Each element may differ by its estimated rounding
    error, unless `rtol` or `atol` is given.

    >>> fr.testing.check_targets(np.tanh, np.linspace(-1, 1, 5), targets=["cpu"])
    """
    __tracebackhide__ = True
    traced = program(f, *args)
    assert traced.signature is not None
    names = nesting.describe_leaves(traced.signature.results, "result")
    leaves, specs = nesting.flatten(args)[0], traced.input_specs
    operands = list(map(to_numpy, map(fit, leaves, specs, traced.signature.names)))
    totals = [np.zeros(static(spec.shape), spec.dtype) for spec in specs[len(operands) :]]
    reference = Reference(traced, operands + totals)
    precision, bounds, failures = (
        narrowest_float(traced),
        functools.cache(reference.bounds),
        list[str](),
    )
    listed = [targets] if isinstance(targets, str | Target) else targets
    for target in available_targets() if listed is None else listed:
        results, earlier = nesting.flatten(jit(f, target=target)(*args))[0], len(failures)
        for n, (name, found) in enumerate(zip(names, results, strict=True)):
            judge = functools.partial(
                compare, found, reference.results[n], precision=precision, rtol=rtol, atol=atol
            )
            agrees, absolute, relative = judge(0)
            # The error bounds cost several runs, so compute them only when a result needs them.
            if not agrees and (atol is not None or not judge(bounds()[n]).agrees):
                failures.append(
                    f"on {getattr(target, 'name', target)}, {name} differs from the interpreter's "
                    f"by up to {absolute:.3g}, {relative:.3g} times its largest value"
                )
        if len(failures) > earlier:
            failures.append(first_divergence(traced, operands + totals, as_target(target)))
    if failures:
        raise AssertionError("\n".join(failures))


def check_gradients(
    f: Callable[..., Any],
    /,
    *args: Any,
    order: int = 1,
    modes: Sequence[str] = ("reverse",),
    rtol: float | None = None,
    seed: int = 0,
) -> None:
    """Asserts that the derivatives of `f(*args)` agree with central differences.

    Every float or complex argument is checked, up to `order`, in `modes`: "reverse", "forward" or
    both. `rtol` defaults to a value for the narrowest float used. `seed` picks the directions.

    >>> fr.testing.check_gradients(np.tanh, np.linspace(-1, 1, 5), order=2)
    """
    __tracebackhide__ = True
    if order < 1 or not modes or not {"reverse", "forward"}.issuperset(modes):
        raise ArgumentError(
            'check_gradients: order must be at least 1, and modes must hold "reverse", "forward" '
            "or both"
        )
    leaves, structure = nesting.flatten(args)
    varies = [dtypes.is_inexact(to_numpy(leaf).dtype) for leaf in leaves]
    fixed, points = separate(leaves, varies)
    names = separate(nesting.describe_leaves(structure, "args"), varies)[1]

    def flat(*values: Any) -> list[Any]:
        given = [x[0] + 1j * x[1] if z else x for x, z in zip(values, is_complex, strict=True)]
        results = nesting.flatten(f(*structure.unflatten(merge(fixed, given, varies))))[0]
        kinds = [dtypes.kind(np.result_type(getattr(x, "dtype", x))) for x in results]
        return [_as_real(x) for x, kind in zip(results, kinds, strict=True) if kind in "fc"]

    is_complex, points = list(map(np.iscomplexobj, points)), [_as_real(to_numpy(x)) for x in points]
    function, rng = flat, np.random.default_rng(seed)
    if not points or not function(*points):
        raise ArgumentError(
            "check_gradients: the function needs a float argument and a float result"
        )
    for level in range(1, order + 1):
        weights = [_like(rng, to_numpy(result)) for result in function(*points)]
        for position, name in enumerate(names):
            direction = _like(rng, points[position])
            if problem := _disagreement(
                function, points, position, direction, weights, modes, rtol
            ):
                raise AssertionError(
                    f"the derivative of order {level} in {name} is wrong: {problem}"
                )
        function = _gradient(function, weights)


def _as_real(x: Any) -> Any:
    return np.stack([x.real, x.imag]) if np.iscomplexobj(x) else x


def _like(rng: np.random.Generator, x: NumPyArray) -> NumPyArray:
    return np.asarray(rng.standard_normal(x.shape)).astype(x.dtype)


def _gradient(function: Flat, weights: list[NumPyArray]) -> Flat:
    return lambda *values: list(vjp(function, *values)[1](weights))


class _Slope(NamedTuple):
    """A finite-difference estimate. `direction` is the step actually taken, after rounding."""

    value: float
    size: float
    error: float
    direction: NumPyArray


def _disagreement(
    function: Flat,
    points: list[NumPyArray],
    position: int,
    direction: NumPyArray,
    weights: list[NumPyArray],
    modes: Sequence[str],
    rtol: float | None,
) -> str:
    """Checks the weighted sum of the results along `direction`. Returns the mismatch, or ""."""

    def along(value: Any) -> list[Any]:
        return function(*points[:position], value, *points[position + 1 :])

    x = points[position]
    traced = program(along, x)
    precision = max(narrowest_float(traced), x.dtype.name, key=_TOLERANCES.__getitem__)
    pairs = zip(weights, traced(x), strict=True)
    weights = [np.where(np.isfinite(y), w, 0).astype(w.dtype) for w, y in pairs]
    rounding = float(ml_dtypes.finfo(precision).eps)
    rtol = _TOLERANCES[precision] if rtol is None else rtol
    if problem := _compare_slopes(along, traced, x, direction, weights, modes, rtol, rounding):
        return problem
    # The tolerance is relative to the whole sum, so one large term could hide errors in the others.
    # Check again with the terms scaled to similar sizes.
    shares = [_evening(y, rounding) for y in traced(x)]
    weights = [(w * share).astype(w.dtype) for w, share in zip(weights, shares, strict=True)]
    if "reverse" in modes:
        shares.append(_evening(vjp(along, x)[1](weights)[0], rounding))
        direction = (direction * shares[-1]).astype(x.dtype)
    if all(np.all(share > 1 / 16) for share in shares):
        return ""
    return _compare_slopes(along, traced, x, direction, weights, modes, rtol, rounding)


def _evening(values: Any, rounding: float) -> NumPyArray:
    """Returns factors that scale large values down to a typical size, which is at most 1."""
    sizes = np.nan_to_num(np.abs(np.asarray(values, float)), posinf=0)
    typical = np.clip(np.median(sizes[sizes > 0]) if sizes.any() else 1, rounding ** (1 / 3), 1)
    return np.asarray(typical / np.maximum(sizes, typical))


def _compare_slopes(
    along: Flat,
    traced: Flat,
    x: NumPyArray,
    direction: NumPyArray,
    weights: list[NumPyArray],
    modes: Sequence[str],
    rtol: float,
    rounding: float,
) -> str:
    slope = _best_slope(lambda value: _terms(traced(value), weights), x, direction, rounding)
    if slope is None:
        return "every finite difference near these arguments is NaN or infinite, or raises"
    for mode in modes:
        if mode == "forward":
            found = _terms(jvp(along, (x,), (slope.direction.astype(x.dtype),))[1], weights)
        else:
            found = _terms(vjp(along, x)[1](weights), [slope.direction])
        scale = max(float(np.linalg.norm(found)), slope.size)
        allowed = rtol * scale + 2 * slope.error
        if not abs(found.sum() - slope.value) <= allowed + 8 * rounding**1.5:
            return f"{mode} mode gives {found.sum():.6g}, and differences give {slope.value:.6g}"
    return ""


def _terms(results: Sequence[Any], factors: Sequence[NumPyArray]) -> NumPyArray:
    pairs = (
        (np.asarray(a, float), np.asarray(b, float)) for a, b in zip(results, factors, strict=True)
    )
    return np.concatenate([np.ravel(np.where(b == 0, 0, a) * b) for a, b in pairs])


def _best_slope(
    terms: Callable[[NumPyArray], NumPyArray], x: NumPyArray, direction: NumPyArray, rounding: float
) -> _Slope | None:
    """Returns the estimate whose step size agrees best with its neighbour. No step suits all."""
    wide, slopes = x.astype(float), []
    largest = max(float(np.abs(wide[np.isfinite(wide)]).max(initial=0)) / 16, 1)
    for step in largest * 0.25 ** np.arange(_STEPS):
        moves = (sign * step * direction.astype(float) for sign in (1, -1))
        ends = [np.asarray(wide + move).astype(x.dtype) for move in moves]
        with np.errstate(all="ignore"), contextlib.suppress(FerruleError):
            high, low = map(terms, ends)
            taken = np.nan_to_num(ends[0].astype(float) - ends[1].astype(float)) / (2 * step)
            each, noise = (high - low) / (2 * step), rounding * np.linalg.norm(high) / step
            if np.isfinite(each).all():
                slopes.append(_Slope(each.sum(), float(np.linalg.norm(each)), float(noise), taken))
    rated = [
        fine._replace(error=fine.error + abs(coarse.value - fine.value))
        for coarse, fine in itertools.pairwise(slopes)
    ]
    return min(rated, key=lambda slope: slope.error / (slope.size or 1e-300), default=None)
