"""Full Jacobians. The function runs once, and its linearization is mapped over a basis."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.autodiff.derivatives import Differentiated, Function
from ferrule.errors import DTypeError
from ferrule.ir import Var
from ferrule.ops.elementwise import equal
from ferrule.ops.pointwise import convert
from ferrule.ops.shape import iota, reshape, zeros
from ferrule.spec import Spec
from ferrule.trace.running import stage
from ferrule.transforms.arguments import choose_arguments
from ferrule.transforms.batch import vmap


def _over_basis(
    linear: Callable[[list[Any]], Any], specs: Sequence[Spec], position: int
) -> list[Any]:
    """Applies `linear` to each unit vector of one input, and stacks each result leaf on axis 0."""
    spec = specs[position]

    def basis() -> list[Var]:
        square = (spec.size, spec.size)
        unit = convert(equal(iota(square, 0), iota(square, 1)), spec.dtype)
        return [reshape(unit, (spec.size, *spec.shape))]

    def along(vector: Any) -> list[Any]:
        others = stage(lambda: list(map(zeros, specs)), [])
        return nesting.flatten(linear([*others[:position], vector, *others[position + 1 :]]))[0]

    return vmap(along)(*stage(basis, []))


def _jacobian(
    fun: Function, argnums: int | Sequence[int], has_aux: bool, forward: bool
) -> Function:
    @functools.wraps(fun)
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        of_chosen, chosen, fixed = choose_arguments(fun, argnums, args, kwargs)
        traced = Differentiated(of_chosen, chosen, has_aux, fixed)
        inputs, outputs = traced.input_specs, traced.output_specs
        if not all(dtypes.is_inexact(spec.dtype) for spec in outputs):
            raise DTypeError(f"only floats have derivatives, but the function returns {outputs}")
        if any(dtypes.is_complex(spec.dtype) for spec in (inputs if forward else outputs)):
            raise DTypeError(
                f"{'jacfwd takes real arguments' if forward else 'jacrev takes real results'}, "
                f"not {inputs if forward else outputs}",
                "Split the complex values into their real and imaginary parts, or use jvp or vjp.",
            )
        if forward:
            _, push, aux = traced.linearize()
            along = lambda leaves: push(*traced.arguments.unflatten(leaves))  # noqa: E731
            columns = [_over_basis(along, inputs, n) for n in range(len(inputs))]
            rows = [
                [np.moveaxis(column[n], 0, -1) for column in columns] for n in range(len(outputs))
            ]
        else:
            _, pull, aux = traced.vjp()
            along = lambda leaves: pull(traced.results.unflatten(leaves))  # noqa: E731
            rows = [_over_basis(along, outputs, n) for n in range(len(outputs))]
        blocks = (
            traced.arguments.unflatten(
                block.reshape(output.shape + spec.shape)
                for block, spec in zip(row, inputs, strict=True)
            )
            for row, output in zip(rows, outputs, strict=True)
        )
        result = traced.results.unflatten(
            each if isinstance(argnums, Sequence) else each[0] for each in blocks
        )
        return (result, aux) if has_aux else result

    return jacobian


def jacfwd(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that computes the Jacobian of `fun` by forward mode.

    The Jacobian is a nest like the result of `fun`, in which each leaf is replaced by a nest like
    the chosen arguments. `argnums` and `has_aux` are as for `grad`.

    >>> fr.jacfwd(np.cumsum)(np.ones(2)).tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    return _jacobian(fun, argnums, has_aux, forward=True)


def jacrev(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that computes the Jacobian of `fun` by reverse mode.

    It is cheaper than `jacfwd` if the result has fewer elements than the inputs. `argnums` and
    `has_aux` are as for `grad`.

    >>> fr.jacrev(np.cumsum)(np.ones(2)).tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    return _jacobian(fun, argnums, has_aux, forward=False)


def hessian(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that computes the Hessian of `fun`, by forward over reverse mode.

    `argnums` and `has_aux` are as for `grad`.

    >>> fr.hessian(lambda x: x[0] * x[1])(np.ones(2)).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    return jacfwd(jacrev(fun, argnums, has_aux), argnums, has_aux)
