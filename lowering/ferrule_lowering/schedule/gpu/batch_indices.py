"""Separates the two uses of an iota along a loop's batch axis, which would keep the batch whole."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from ferrule import dims
from ferrule.control.carrier import Threading
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune, sources_of
from ferrule.ops.elementwise import maximum, minimum
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.shape import Broadcast, DimensionSize, Iota, iota, is_all, unbroadcast
from ferrule.trace.builder import bind, build_open, inline, producer
from ferrule_lowering.kernels.lanes import BatchIndex
from ferrule_lowering.rules import on

AnyLoop = TypeVar("AnyLoop", bound=Loop)


def counted_axis(index: Var) -> int | None:
    """Returns the axis along which `index` is an iota, also if a gradient has clamped it."""
    if not (source := producer(index)):
        return None
    primitive, operands, _, _ = source
    if isinstance(primitive, Iota):
        return 0
    if isinstance(primitive, Broadcast):
        inner = counted_axis(operands[0])
        return None if inner is None else primitive.axes[inner]
    if primitive in (minimum, maximum) and (axis := counted_axis(operands[0])) is not None:
        limit = index.shape[axis] - 1 if primitive is minimum else 0
        return axis if _is_size(operands[1], limit) else None
    return None


def _is_size(x: Var, size: Size) -> bool:
    if isinstance(size, int):
        return is_all(x, size)
    source = producer(unbroadcast(x)[0])
    return source is not None and source.primitive == DimensionSize(size)


@on(Scan, While)
def count_inside(loop: Loop, *operands: Var) -> list[Var] | None:
    """Moves each iota into the loop that reads it, where it can be seen to count the batch."""
    first, stacks, shared = loop.groups(operands)
    axes = list(map(counted_axis, shared))
    if all(axis is None for axis in axes):
        return None

    def step(state: list[Var], rows: list[Var]) -> list[Var]:
        own = (x if a is None else iota(x.shape, a) for x, a in zip(shared, axes, strict=True))
        return inline(loop.body, [*state, *rows, *own], count_inside)

    return loop.flat_loop(step, first, stacks)


def with_batch_indices(program: Program) -> Program:
    """Gives a `BatchIndex` to each access whose first index counts the rows. Values keep names."""
    sources = sources_of(program.equations)

    def counts_rows(index: Var, x: Var) -> bool:
        source = sources.get(index)
        if source and isinstance(source.primitive, Broadcast) and source.primitive.axes == (0,):
            return counts_rows(source.operands[0], x)
        is_iota = source is not None and isinstance(source.primitive, Iota)
        return is_iota and dims.same(index.shape[0], x.shape[0])

    def marked(equation: Equation) -> Iterator[Equation]:
        primitive, operands, _, location = equation
        first = 2 if isinstance(primitive, Scatter) else 1
        if isinstance(primitive, Gather | Scatter) and counts_rows(operands[first], operands[0]):
            shape, count = operands[first].shape, BatchIndex(operands[0].shape[0])
            rows, index = Var(count.infer()), Var(operands[first].spec)
            yield Equation(count, (), (rows,), location)
            yield Equation(Broadcast(shape, (0,)), (rows,), (index,), location)
            operands = (*operands[:first], index, *operands[first + 1 :])
        yield equation._replace(
            primitive=primitive.map_programs(with_batch_indices), operands=operands
        )

    equations = tuple(new for each in program.equations for new in marked(each))
    return prune(replace(program, equations=equations))


def divisible(loop: AnyLoop, operands: Sequence[Var]) -> tuple[AnyLoop, list[Var]]:
    """Returns an equal loop whose batch a kernel can divide, and its operands.

    Each iota or constant that has a value for each batch element becomes an operand.
    """
    body, lanes = with_batch_indices(loop.body), batch_size(loop)

    def is_source(primitive: Primitive) -> bool:
        return is_per_element(primitive, lanes)

    outside = {x.results: bind(x.primitive) for x in body.walk() if is_source(x.primitive)}
    moving = Threading(is_source, lambda equation, *_: outside[equation.results])
    body, more = build_open(lambda *inputs: moving.through(body, inputs, [])[0], body.input_specs)
    return replace(loop, body=body), [*operands, *more]


def is_per_element(primitive: Primitive, lanes: Size) -> bool:
    """Whether this is an iota or a constant that may have a value for each batch element."""
    return type(primitive) in (Iota, Constant) and dims.same(primitive.infer().shape[:1], (lanes,))


def batch_size(loop: Loop) -> Size:
    """Returns the length of the axis where `vmap` would have put a batch, or 1 if there is none."""
    return next((x.shape[0] for x in loop.body.outputs if x.ndim), 1)
