"""The public derivative transforms. Reverse mode is jvp, then split, then transpose."""

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from ferrule import dtypes, nesting
from ferrule.autodiff.kinks import with_smooth_squares
from ferrule.autodiff.review import Review
from ferrule.errors import DTypeError, ShapeError, StructureError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks, expand
from ferrule.ops.base import Operand
from ferrule.ops.complexes import conjugate
from ferrule.ops.pointwise import Detach
from ferrule.ops.shape import instantiate
from ferrule.spec import Spec
from ferrule.trace.builder import build
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.operands import arrays_in
from ferrule.trace.running import run
from ferrule.trace.tracer import Tracer
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.arguments import choose_arguments, fitted
from ferrule.transforms.jvp import ORDER, at_order, push_forward
from ferrule.transforms.simplify import simplify
from ferrule.transforms.split import split
from ferrule.transforms.transpose import pull_back

Function = Callable[..., Any]


class _NotScalarError(ShapeError, TypeError):
    """Is both a TypeError, which JAX raises here, and a ValueError, NumPy's error for shapes."""


class Differentiated:
    """A function traced at its primals. Tangents of integer and boolean arrays count as zero."""

    def __init__(self, fun: Function, primals: Sequence[Any], has_aux: bool, fixed: Any = ()):
        leaves, self.arguments = nesting.flatten(tuple(primals))
        held, restore = arrays_in(fixed)

        @functools.wraps(fun)
        def with_aux(*args: Any) -> tuple[Any, Any]:
            result = keeping_writes(fun)(*args[:-1], *restore(args[-1]))
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise StructureError("with has_aux, the function must return (result, aux)")
            result, aux = result if has_aux else (result, None)
            aux_arrays, self._restore_aux = arrays_in(aux)
            return result, aux_arrays

        with at_order(ORDER.get() + 1) as order:
            program, captured = trace(with_aux, [*primals, held])
        self.operands = [*leaves, *held, *captured]
        self.results = result_structure(program).child(0)
        self.input_specs = program.input_specs[: len(leaves)]
        self.output_specs = program.output_specs[: self.results.num_leaves]
        self.varying = [dtypes.is_inexact(spec.dtype) for spec in self.input_specs]

        mask = self.varying + [False] * (len(program.inputs) - len(leaves))
        program = with_smooth_squares(program, mask, order)
        self._own_count = len(program.outputs)
        self._review = Review(program, mask, self.results.num_leaves)
        program = self._review.watched()

        def differentiated(*inputs: Var) -> list[Var]:
            values, seeds = chunks(inputs, len(program.inputs))
            outputs, tangents = push_forward(program, values, expand(seeds, mask))
            return [*outputs, *map(instantiate, tangents, self.output_specs)]

        self._joint = build(
            differentiated, [*program.input_specs, *compress(self.input_specs, self.varying)]
        )
        self.primal_count = len(program.outputs)

    def primal_results(self, outputs: Sequence[Any]) -> tuple[Any, Any]:
        results, aux = chunks(outputs[: self._own_count], self.results.num_leaves)
        return self.results.unflatten(results), self._restore_aux(aux)

    def seeds(self, tangents: Sequence[Any]) -> list[Any]:
        leaves = fitted(self.arguments, tuple(tangents), self.input_specs, "tangents")
        return list(compress(leaves, self.varying))

    def _reviewed(
        self, outputs: Sequence[Any], seeds: Sequence[Any], found: list[Any], reverse: bool = False
    ) -> list[Any]:
        """Returns the derivative `found`, and checks it at run time if a matrix is degenerate."""
        evidence = outputs[self._own_count : self.primal_count]
        self._review.check(self.operands, evidence, seeds, found, reverse)
        return found

    def jvp(self, tangents: Sequence[Any]) -> tuple[Any, Any, Any]:
        seeds = self.seeds(tangents)
        outputs = run(simplify(self._joint), [*self.operands, *seeds])
        result, aux = self.primal_results(outputs)
        found = self._reviewed(outputs, seeds, outputs[self.primal_count :])
        return result, self.results.unflatten(found), aux

    def _halves(self) -> tuple[list[Any], Program, list[Any]]:
        """Returns the primal outputs, the linear program and its residuals."""
        linear = [position >= len(self.operands) for position in range(len(self._joint.inputs))]
        waiting = [position >= self.primal_count for position in range(len(self._joint.outputs))]
        known, rest, _ = split(self._joint, linear, waiting)
        outputs = run(known, self.operands)
        return outputs[: self.primal_count], rest, outputs[self.primal_count :]

    def linearize(self) -> tuple[Any, Function, Any]:
        outputs, linear, residuals = self._halves()
        result, aux = self.primal_results(outputs)

        def tangent_map(*tangents: Any) -> Any:
            seeds = self.seeds(tangents)
            found = run(linear, [*residuals, *seeds])
            return self.results.unflatten(self._reviewed(outputs, seeds, found))

        return result, tangent_map, aux

    def vjp(self) -> tuple[Any, Function, Any]:
        outputs, linear, residuals = self._halves()
        result, aux = self.primal_results(outputs)
        flows = [dtypes.is_inexact(spec.dtype) for spec in self.output_specs]

        def backward(*inputs: Var) -> list[Var]:
            known, cotangents = chunks(inputs, len(residuals))
            operands: list[Operand] = [*known, *linear.input_specs[len(known) :]]
            # Conjugating both sides gives the adjoint, so a gradient points to steepest ascent.
            seeds = expand(list(map(conjugate, cotangents)), flows)
            found = expand(pull_back(linear, operands, seeds)[len(known) :], self.varying)
            return list(map(conjugate, map(instantiate, found, self.input_specs)))

        specs = [*linear.input_specs[: len(residuals)], *compress(self.output_specs, flows)]
        program = simplify(build(backward, specs))

        def pullback(cotangent: Any) -> Any:
            leaves = fitted(self.results, cotangent, self.output_specs, "cotangent")
            seeds = list(compress(leaves, flows))
            found = run(program, [*residuals, *seeds])
            return self.arguments.unflatten(self._reviewed(outputs, seeds, found, reverse=True))

        return result, pullback, aux


def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> Any:
    """Returns `fun(*primals)` and its directional derivative along `tangents`, by forward mode.

    With `has_aux`, `fun` returns `(result, aux)`, and `jvp` returns `(result, tangent, aux)`.

    >>> value, tangent = fr.jvp(np.square, (3.0,), (1.0,))
    >>> float(value), float(tangent)
    (9.0, 6.0)
    """
    if not (isinstance(primals, tuple | list) and isinstance(tangents, tuple | list)):
        raise StructureError("jvp: primals and tangents must be tuples, with one item per argument")
    result, tangent, aux = Differentiated(fun, primals, has_aux).jvp(tangents)
    return (result, tangent, aux) if has_aux else (result, tangent)


def linearize(fun: Function, *primals: Any, has_aux: bool = False) -> Any:
    """Returns `fun(*primals)` and a linear function from their tangents to the result's tangent.

    `has_aux` is as for `jvp`.

    >>> value, tangent_map = fr.linearize(np.square, 3.0)
    >>> float(tangent_map(0.5))
    3.0
    """
    result, tangent_map, aux = Differentiated(fun, primals, has_aux).linearize()
    return (result, tangent_map, aux) if has_aux else (result, tangent_map)


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> Any:
    """Returns `fun(*primals)` and its pullback, by reverse mode.

    The pullback maps a cotangent of the result to a tuple with one cotangent per primal. `has_aux`
    is as for `jvp`.

    >>> value, pullback = fr.vjp(np.multiply, 2.0, 5.0)
    >>> [float(each) for each in pullback(1.0)]
    [5.0, 2.0]
    """
    result, pullback, aux = Differentiated(fun, primals, has_aux).vjp()
    return (result, pullback, aux) if has_aux else (result, pullback)


def value_and_grad(
    fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Function:
    """Returns a function that computes both the scalar-valued `fun` and its gradient.

    `argnums` and `has_aux` are as for `grad`. With `has_aux`, the new function returns `((value,
    aux), gradient)`.

    >>> value, gradient = fr.value_and_grad(lambda x: x**2)(3.0)
    >>> float(value), float(gradient)
    (9.0, 6.0)
    """

    @functools.wraps(fun)
    def with_gradient(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen, fixed = choose_arguments(fun, argnums, args, kwargs)
        traced = Differentiated(of_chosen, chosen, has_aux, fixed)
        _require_scalar(traced)
        value, pullback, aux = traced.vjp()
        gradients = pullback(1.0)
        single = not isinstance(argnums, Sequence)
        return (value, aux) if has_aux else value, gradients[0] if single else gradients

    return with_gradient


def grad(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that computes the gradient of the scalar-valued `fun`.

    `argnums` is the position of the argument to differentiate, or a tuple of positions. With
    `has_aux`, `fun` returns `(result, aux)`, and the new function returns `(gradient, aux)`.

    >>> fr.grad(lambda x: (x**2).sum())(np.array([1.0, 3.0]))
    array([2., 6.])
    """
    with_value = value_and_grad(fun, argnums, has_aux)

    @functools.wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = with_value(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return gradient


def _require_scalar(traced: Differentiated) -> None:
    found = traced.results.unflatten(traced.output_specs)
    if not isinstance(found, Spec) or found.shape or not dtypes.is_float(found.dtype):
        error = DTypeError if isinstance(found, Spec) and not found.shape else _NotScalarError
        raise error(
            f"grad: the function must return one float scalar, not {found}",
            "Sum the result, return other values with has_aux=True, or use fr.vjp.",
        )


def detach(x: Any) -> Any:
    """Returns the nest `x` unchanged, but stops derivatives, like JAX's `stop_gradient`.

    >>> float(fr.grad(lambda x: x * fr.detach(x))(3.0))
    3.0
    """
    leaves, structure = nesting.flatten(x)
    return structure.unflatten(
        Tracer(Detach()(leaf.value), weak=leaf.weak) if isinstance(leaf, Tracer) else leaf
        for leaf in leaves
    )
