"""Checks for a user's own tests. Each raises `AssertionError` with what differs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, tree
from ferrule.bundle.verification import compare
from ferrule.compiler.jit import jit
from ferrule.compiler.targets import Target
from ferrule.compiler.vectors import narrowest_float
from ferrule.conversion import to_numpy
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError
from ferrule.inspection import program
from ferrule.ir.dataflow import merge, separate
from ferrule.runtime.devices import available_targets
from ferrule.transforms.derivatives import jvp, vjp

__all__ = ["check_gradients", "check_targets"]

Flat = Callable[..., list[Any]]
#: By the width of the narrowest float: the step of a difference, and the relative tolerance.
_STEPS = {8: (1e-5, 1e-5), 4: (4e-3, 1e-2), 2: (6e-2, 2e-1)}


def check_targets(
    f: Callable[..., Any],
    /,
    *args: Any,
    targets: Iterable[str | Target] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> None:
    """Compares `f` on each target, or on all that are present, with the interpreter."""
    __tracebackhide__ = True
    traced = program(f, *args)
    expected, structure = tree.flatten(traced(*args))
    names, precision, failures = (
        tree.describe_leaves(structure, "result"),
        narrowest_float(traced),
        [],
    )
    listed = [targets] if isinstance(targets, str | Target) else targets
    for target in available_targets() if listed is None else listed:
        results = tree.flatten(jit(f, target=target)(*args))[0]
        for name, found, wanted in zip(names, results, expected, strict=True):
            agrees, absolute, relative = compare(found, np.asarray(wanted), precision, rtol, atol)
            if not agrees:
                failures.append(
                    f"on {getattr(target, 'name', target)}, {name} differs from the interpreter's "
                    f"by up to {absolute:.3g}, {relative:.3g} times its largest value"
                )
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
    """Compares the derivatives of `f` in each float argument with central differences.

    `modes` holds "reverse", "forward" or both. Each further order checks the last gradient.
    """
    __tracebackhide__ = True
    if order < 1 or not modes or not {"reverse", "forward"}.issuperset(modes):
        raise ArgumentError(
            'check_gradients: need an order from 1, and modes of "reverse" or "forward"'
        )
    leaves, structure = tree.flatten(args)
    varies = [dtypes.is_float(to_numpy(leaf).dtype) for leaf in leaves]
    fixed, points = separate(leaves, varies)
    names = separate(tree.describe_leaves(structure, "args"), varies)[1]

    def flat(*values: Any) -> list[Any]:
        results = tree.flatten(f(*structure.unflatten(merge(fixed, values, varies))))[0]
        return [x for x in results if dtypes.is_float(np.result_type(getattr(x, "dtype", x)))]

    function, points, rng = flat, list(map(to_numpy, points)), np.random.default_rng(seed)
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


def _like(rng: np.random.Generator, x: NumPyArray) -> NumPyArray:
    return np.asarray(rng.standard_normal(x.shape)).astype(x.dtype)


def _gradient(function: Flat, weights: list[NumPyArray]) -> Flat:
    return lambda *values: list(vjp(function, *values)[1](weights))


def _disagreement(
    function: Flat,
    points: list[NumPyArray],
    position: int,
    direction: NumPyArray,
    weights: list[NumPyArray],
    modes: Sequence[str],
    rtol: float | None,
) -> str:
    """Along one direction of one argument, of the sum of the results with these weights."""
    x = points[position]
    width = min(each.itemsize for each in (x, *weights))
    step, tolerance = _STEPS[width]
    step *= float(np.sqrt(np.mean(np.square(x, dtype=float)))) or 1 if x.size else 1

    def along(value: Any) -> list[Any]:
        return function(*points[:position], value, *points[position + 1 :])

    def terms(results: Sequence[Any], factors: Sequence[Any] = weights) -> NumPyArray:
        pairs = zip(results, factors, strict=True)
        return np.concatenate(
            [np.ravel(np.asarray(a, float) * np.asarray(b, float)) for a, b in pairs]
        )

    ends = [
        np.asarray(x + sign * step * direction.astype(float)).astype(x.dtype) for sign in (1, -1)
    ]
    high, low = (terms(program(along, x)(end)) for end in ends)
    expected, noise = (high - low) / (2 * step), 2.0 ** {8: -52, 4: -23, 2: -8}[width] / step
    for mode in modes:
        if mode == "forward":
            found = terms(jvp(along, (x,), (direction,))[1])
        else:
            found = terms(vjp(along, x)[1](weights), [direction])
        scale = max(np.linalg.norm(found), np.linalg.norm(expected))
        allowed = (tolerance if rtol is None else rtol) * scale + 4 * noise * np.linalg.norm(high)
        if not abs(found.sum() - expected.sum()) <= allowed:
            return f"{mode} mode gives {found.sum():.6g}, and differences give {expected.sum():.6g}"
    return ""
