"""Derivatives of the solution of an equation, by the implicit function theorem."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.autodiff.derivatives import detach, jvp
from ferrule.autodiff.jacobians import jacfwd
from ferrule.composites.base import traced_all
from ferrule.control.custom_linear import custom_transpose
from ferrule.control.custom_rules import custom_jvp
from ferrule.errors import DTypeError, ShapeError
from ferrule.numpy.complexes import joined
from ferrule.numpy.promotion import traced
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.running import run, staged
from ferrule.trace.tracer import Traced
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.jvp import ORDER, at_order
from ferrule.transforms.linearity import linear_transpose

Function = Callable[..., Any]


@staged
def root(residual: Function, solve: Callable[[], Any], linear_solve: Function | None = None) -> Any:
    """Returns `solve()`, differentiated as the `x` at which `residual(x)` is 0.

    Derivatives are taken with respect to the values that `residual` captures, and never go through
    `solve`. They need a linear solver: `linear_solve(matvec, b)` returns the `v` for which
    `matvec(v) = b`. By default the Jacobian is built and factored.

    >>> square_root = lambda a: fr.root(lambda x: x * x - a, lambda: np.sqrt(fr.detach(a)))
    >>> float(fr.grad(square_root)(4.0))
    0.25
    """
    start = nesting.mapped(lambda x: detach(traced(x)), solve())
    program, captured = trace(keeping_writes(residual), [start])
    leaves, structure = nesting.flatten(start)
    unknowns = program.input_specs[: len(leaves)]
    if not all(dtypes.is_inexact(spec.dtype) for spec in unknowns):
        raise DTypeError(f"root: solve must return floats, not {structure.unflatten(unknowns)}")
    if (result_structure(program), program.output_specs) != (structure, unknowns):
        found = result_structure(program).unflatten(program.output_specs)
        raise ShapeError(
            f"root: the residual is {found}, and x is {structure.unflatten(unknowns)}, "
            "but their types must match"
        )

    def closed(x: Any, parameters: list[Traced]) -> Any:
        return structure.unflatten(run(program, [*nesting.flatten(x)[0], *parameters]))

    def slope(point: tuple[Any, list[Traced]], v: Any) -> Any:
        return jvp(lambda x: closed(x, point[1]), (point[0],), (v,))[1]

    solve_at = _implicit(slope, linear_solve) if linear_solve else _dense(slope)

    @custom_jvp
    def solution(given_x: Any, parameters: list[Traced]) -> Any:
        # `tangent_map` must capture the result, not the argument, for higher derivatives to be
        # right.
        x = nesting.mapped(detach, given_x)

        def tangent_map(_: Any, changes: list[Traced]) -> Any:
            moved = jvp(lambda given: closed(x, given), (parameters,), (changes,))[1]
            return solve_at((x, parameters), nesting.mapped(np.negative, moved))

        return x, tangent_map

    return solution(start, traced_all(captured))


def _dense(operator: Function) -> Function:
    def solve_at(point: Any, b: Any) -> Any:
        leaves, structure = nesting.flatten(b)

        def flat(vector: Traced) -> Traced:
            given = structure.unflatten(_unpacked(vector, leaves))
            # The operator is linear, so taking its Jacobian does not raise the derivative order.
            with at_order(ORDER.get() - 1):
                return _packed(nesting.flatten(operator(point, given))[0])

        right = _packed(leaves)
        matrix = jacfwd(flat)(np.zeros_like(right))
        return structure.unflatten(_unpacked(np.linalg.solve(matrix, right), leaves))

    return solve_at


def _parts(leaves: Sequence[Traced]) -> list[Traced]:
    """Splits complex leaves into two real parts, as a residual need not be holomorphic."""
    return [part for x in leaves for part in ((x.real, x.imag) if np.iscomplexobj(x) else [x])]


def _packed(leaves: Sequence[Traced]) -> Traced:
    return np.concatenate([x.astype(dtypes.widened(x.dtype)).ravel() for x in _parts(leaves)])


def _unpacked(vector: Traced, likes: Sequence[Traced]) -> list[Traced]:
    parts = _parts(likes)
    pieces = (
        vector[end - part.size : end].reshape(part.shape).astype(part.dtype)
        for part, end in zip(parts, accumulate(part.size for part in parts), strict=True)
    )
    return [
        joined(next(pieces), next(pieces)) if np.iscomplexobj(x) else next(pieces) for x in likes
    ]


def _implicit(operator: Function, linear_solve: Function) -> Function:
    """Wraps `linear_solve` so that derivatives and transposes only call it again.

    It may iterate.
    """

    def apply(is_flipped: bool, point: Any, v: Any) -> Any:
        if is_flipped:
            return linear_transpose(lambda given: operator(point, given), v)(v)[0]
        return operator(point, v)

    @custom_jvp
    def solved(is_flipped: bool, point: Any, b: Any) -> Any:
        v = linear_solve(lambda given: apply(is_flipped, point, given), b)

        def tangent_map(_: bool, change: Any, own: Any) -> Any:
            moved = jvp(lambda given: apply(is_flipped, given, v), (point,), (change,))[1]
            leaves, structure = nesting.flatten(own)
            rest = structure.unflatten(map(np.subtract, leaves, nesting.flatten(moved)[0]))
            return solve_at(point, rest, is_flipped)

        return v, tangent_map

    def solve_at(point: Any, b: Any, is_flipped: bool = False) -> Any:
        return custom_transpose(
            lambda given: solved(is_flipped, point, given),
            lambda given: (solved(not is_flipped, point, given),),
        )(b)

    return solve_at
