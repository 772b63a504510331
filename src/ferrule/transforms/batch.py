"""`vmap`, which adds a batch axis to a program. In the code, a "lane" is a batch element."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ferrule import nesting
from ferrule.dims import Size
from ferrule.errors import AxisError, ShapeError, StructureError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import merge, separate
from ferrule.ops.base import Batched, Operation
from ferrule.ops.shape import move_axis, with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import bind, located
from ferrule.trace.functions import result_structure
from ferrule.trace.operands import is_array, spec_of
from ferrule.trace.repeated import trace_repeated
from ferrule.trace.running import stage
from ferrule.trace.writes import keeping_writes


def map_lanes(program: Program, lanes: Size, operands: Sequence[Batched]) -> list[Batched]:
    """Appends `program` for a batch of `lanes` elements. Unmapped values are computed only once."""
    values = dict(zip(program.inputs, operands, strict=True))
    for primitive, inputs, results, location in program.equations:
        arguments = [values[var] for var in inputs]
        with located(location):
            if primitive.has_effect or any(argument.mapped for argument in arguments):
                assert isinstance(primitive, Operation)
                batched = primitive.batch(lanes, *arguments)
                computed = batched if primitive.multiple_results else [Batched(batched, True)]
            else:
                shared = bind(primitive, *(argument.var for argument in arguments))
                computed = [Batched(var, False) for var in shared]
        values.update(zip(results, computed, strict=True))
    return [values[var] for var in program.outputs]


def mapped_as(values: Sequence[Batched], mask: Sequence[bool], lanes: Size) -> list[Var]:
    """Returns the values as `Var`s, where each one that `mask` marks has a batch axis."""
    return [with_lanes(x, lanes) if flag else x.var for x, flag in zip(values, mask, strict=True)]


def vmap(fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """Returns a function that maps `fun` over a batch axis of its arguments.

    `in_axes` and `out_axes` give the batch axis of the arguments and of the results. Each is an
    integer, None for no batch axis, or a nest of those that matches the outer levels of the
    arguments or results. Keyword arguments are mapped over their first axis.

    >>> fr.vmap(np.dot, in_axes=(0, None))(np.eye(2), np.array([3.0, 4.0]))
    array([3., 4.])
    """

    @functools.wraps(fun)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = nesting.flatten((args, kwargs))
        axes = nesting.spread(
            tuple(in_axes) if isinstance(in_axes, list) else in_axes, args, "in_axes"
        )
        axes += [0] * (len(leaves) - len(axes))
        traced = [axis is not None or is_array(x) for x, axis in zip(leaves, axes, strict=True)]
        (others, arrays), axes = separate(leaves, traced), separate(axes, traced)[1]
        specs = list(map(spec_of, arrays))
        axes = [
            _checked(axis, spec.ndim, "in_axes") for axis, spec in zip(axes, specs, strict=True)
        ]
        lanes = _count_lanes(specs, axes)

        def one_lane(*values: Any) -> Any:
            positional, named = structure.unflatten(merge(others, values, traced))
            return keeping_writes(fun)(*positional, **named)

        rows = list(map(_without_axis, specs, axes))
        program, captured = trace_repeated("vmap", one_lane, rows)
        results = result_structure(program)
        wanted = nesting.spread(out_axes, results.unflatten(program.outputs), "out_axes")

        def all_lanes(*operands: Var) -> list[Var]:
            inputs = [
                Batched(var, False) if axis is None else Batched(move_axis(var, axis, 0), True)
                for var, axis in zip(operands, axes + [None] * len(captured), strict=True)
            ]
            outputs = map_lanes(program, lanes, inputs)
            return [_place(x, axis, lanes) for x, axis in zip(outputs, wanted, strict=True)]

        return results.unflatten(stage(all_lanes, [*arrays, *captured]))

    return mapped


def _checked(axis: Any, rank: int, what: str) -> int | None:
    if axis is None:
        return None
    if not hasattr(axis, "__index__"):
        raise StructureError(f"vmap: {what} must hold integers and None, not {axis!r}")
    if not -rank <= axis < rank:
        raise AxisError(
            f"vmap: {what} has the axis {axis} for an array with {rank} axes",
            "Use None as the axis of a value that is the same for every batch element.",
        )
    return int(axis) % rank


def _count_lanes(specs: Sequence[Spec], axes: Sequence[int | None]) -> Size:
    mapped = [(spec, axis) for spec, axis in zip(specs, axes, strict=True) if axis is not None]
    sizes = {spec.shape[axis] for spec, axis in mapped}
    if len(sizes) != 1:
        found = ", ".join(f"axis {axis} of {spec}" for spec, axis in mapped) or "none"
        raise ShapeError(
            "vmap: needs at least one mapped axis, and all must have the same size, but got "
            f"{found}"
        )
    return sizes.pop()


def _without_axis(spec: Spec, axis: int | None) -> Spec:
    return Spec([size for each, size in enumerate(spec.shape) if each != axis], spec.dtype)


def _place(result: Batched, axis: Any, lanes: Size) -> Var:
    if axis is None and result.mapped:
        raise ShapeError(
            "vmap: out_axes is None for a result that differs between lanes (batch elements)"
        )
    position = _checked(axis, result.var.ndim + (not result.mapped), "out_axes")
    return result.var if position is None else move_axis(with_lanes(result, lanes), 0, position)
