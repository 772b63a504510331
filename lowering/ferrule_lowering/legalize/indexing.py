"""Reads and writes that IREE lets run out of bounds, or over their own source."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferrule import dims, dtypes, layout
from ferrule.dims import Shape
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Primitive, Var
from ferrule.ops.base import Operation
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.elementwise import maximum
from ferrule.ops.indexing import COMBINERS, Gather, Scatter, clamp, in_range, sized
from ferrule.ops.pointwise import Bitcast, add, convert, multiply
from ferrule.ops.shape import Broadcast, Reverse, Transpose, known_value, reshape
from ferrule.ops.slicing import Pad, UpdateSlice, concatenate, slice_axis
from ferrule.spec import Spec, is_static
from ferrule.trace.builder import Rule, bind, producer
from ferrule_lowering.legalize.kernel_calls import KernelCall
from ferrule_lowering.legalize.rules import barrier, forced_copy, on, viewed
from ferrule_lowering.legalize.signless import as_signless, restored, signless_type
from ferrule_lowering.machine import Machine
from ferrule_lowering.spellings import arithmetic_name
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

#: Some Vulkan drivers end a loop after 65,535 iterations, and a scatter is one loop.
MOST_UPDATES_ON_VULKAN = 2**15
_LARGEST_INT32 = 2**31 - 1


def most_rows_on_vulkan(row: Shape) -> int:
    """That loop goes over the elements of each row too."""
    width = dims.product(size for size in row if isinstance(size, int))
    return max(MOST_UPDATES_ON_VULKAN // max(int(width), 1), 1)


def _as_rows(x: Var, leading: int) -> Var:
    rows, width = dims.product(x.shape[:leading]), dims.product(x.shape[leading:])
    return reshape(x, [rows] if dims.same(width, 1) else [rows, width])


def _row_numbers(x: Var, indices: Sequence[Var]) -> Var:
    """One flat index that is in range, whatever the indices hold."""
    clamped = list(map(clamp, indices, x.shape))
    pairs = zip(clamped[1:], x.shape[1:], strict=False)
    number = functools.reduce(
        lambda n, p: add(multiply(n, sized(p[1], n)), p[0]), pairs, clamped[0]
    )
    fits = dims.bounds(x.spec.size)[1] <= _LARGEST_INT32
    return reshape(convert(number, dtypes.INT32) if fits else number, [number.spec.size])


@on(Gather)
def clamp_gather(primitive: Gather, x: Var, *indices: Var) -> Var:
    """IREE's gather does not clamp."""
    table, numbers = _as_rows(x, len(indices)), convert(_row_numbers(x, indices), dtypes.INT64)
    if dims.bounds(count := table.shape[0])[0] < 1:  # even a call that will fail reads a row
        padded = dims.maximum(count, 1), *table.shape[1:]
        table = Pad(padded, (0,) * table.ndim, (1,) * table.ndim)(table)
        numbers = maximum(numbers, 0)
    rows = Gather()(table, numbers)
    return reshape(rows, primitive.infer(x.spec, *(index.spec for index in indices)).shape)


@dataclass(frozen=True)
class MaskedScatter(Operation):
    """A scatter of whole rows, which skips those where the mask is false."""

    kind: str

    def infer(self, x: Spec, updates: Spec, rows: Spec, mask: Spec) -> Spec:
        return x

    def evaluate(
        self, x: NumPyArray, updates: NumPyArray, rows: NumPyArray, mask: NumPyArray
    ) -> NumPyArray:
        return Scatter(self.kind).evaluate(x, updates[mask], rows[mask])


UPDATES = MaskedScatter | UpdateSlice


def ties(primitive: Primitive) -> dict[int, int]:
    """For each result that is an operand after an update in place, that operand."""
    if isinstance(primitive, KernelCall):
        return primitive.ties
    return {0: 0} if isinstance(primitive, UPDATES) else {}


@emit.register
def _masked_scatter(
    primitive: MaskedScatter, writer: Writer, x: Value, updates: Value, *places: Value
) -> Value:
    target, inputs = as_signless(writer, x), [as_signless(writer, updates), *places]
    element, types = signless_type(x.spec.dtype), ", ".join(value.type for value in inputs)
    operands = f"ins({writer.use(*inputs)} : {types}) outs({writer.use(target)} : {target.type})"
    result = writer.value("scatter", target.spec)
    # Indices that are declared unique race on Vulkan.
    writer.line(
        f"{result.name} = iree_linalg_ext.scatter dimension_map = [0] "
        f"unique_indices(false) {operands} {{"
    )
    new, old = writer.fresh("new"), writer.fresh("old")
    writer.line(f"^bb0({new}: {element}, {old}: {element}):")
    with writer.region():
        if primitive.kind != "set":
            name = arithmetic_name(COMBINERS[primitive.kind].name, x.spec.dtype)
            new = writer.host(f"{name} {old}, {new} : {element}")
        writer.line(f"iree_linalg_ext.yield {new} : {element}")
    writer.statement(f"}} -> {target.type}")
    return restored(writer, result, x.spec.dtype)


def _apart_from(update: Var, target: Var) -> Var:
    """IREE writes in place, even while the update is still being read from the same memory."""
    return forced_copy(update, 1) if viewed(update) is viewed(target) else barrier(update)


def _in_pieces(scatter: MaskedScatter, x: Var, *operands: Var) -> Var:
    """With so few rows and columns in each that Vulkan runs it to its end."""

    def pieces(array: Var, axis: int, most: int) -> list[Var]:
        size = int(array.shape[axis])
        return [slice_axis(array, axis, at, min(most, size - at)) for at in range(0, size, most)]

    if x.ndim > 1 and isinstance(width := x.shape[1], int) and width > MOST_UPDATES_ON_VULKAN:
        pairs = zip(*(pieces(a, 1, MOST_UPDATES_ON_VULKAN) for a in (x, operands[0])), strict=True)
        return concatenate(
            [_in_pieces(scatter, forced_copy(a), b, *operands[1:]) for a, b in pairs], 1
        )
    count, most = operands[0].shape[0], most_rows_on_vulkan(x.shape[1:])
    if not isinstance(count, int) or count <= most:
        return scatter(x, *operands)
    for part in zip(*(pieces(each, 0, most) for each in operands), strict=True):
        x = scatter(x, *part)
    return x


def mask_scatter(machine: Machine) -> Rule:
    @on(Scatter)
    def rule(primitive: Scatter, x: Var, updates: Var, *indices: Var) -> Var:
        """IREE's scatter writes out of bounds, and does not compile with partial windows."""
        result, numbers = _as_rows(x, len(indices)), _row_numbers(x, indices)
        operands = [
            _apart_from(_as_rows(updates, indices[0].ndim), x),
            numbers,
            reshape(in_range(indices, x.shape), numbers.shape),
        ]
        scatter = MaskedScatter(primitive.kind)
        in_pieces = functools.partial(_in_pieces, scatter) if machine.name == "vulkan" else scatter
        return reshape(in_pieces(result, *operands), x.shape)

    return rule


def _is_inserted(x: Var) -> bool:
    """IREE merges one insertion into zeros with the next, even if their ranks differ."""
    source = producer(viewed(x))
    return bool(source and isinstance(source.primitive, Pad | UPDATES))


@on(UpdateSlice)
def separate_update(primitive: UpdateSlice, x: Var, update: Var) -> Var:
    is_fresh = known_value(x) is not None and not (is_static(x.shape) or _is_inserted(update))
    return primitive(x, update if is_fresh else _apart_from(update, x))


def copy_generated_targets() -> Rule:
    """IREE repeats a kernel that reads nothing in place of a copy, and then merges the repeats.

    So an update of such an array, an identity matrix say, would show to its other readers.
    """
    generated: set[Var] = set()

    def own(x: Var) -> Var:
        return forced_copy(x) if x in generated and x.ndim and known_value(x) is None else x

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        inner = (each.primitive for program in primitive.programs for each in program.walk())
        if written := ties(primitive).values():
            return bind(primitive, *(own(x) if n in written else x for n, x in enumerate(operands)))
        if any(map(ties, inner)):
            return bind(primitive, *map(own, operands))
        results = bind(primitive, *operands)
        if generated.issuperset(operands):
            generated.update(results)
        return results

    return rule


@on(Reverse)
def reverse_as_signed(primitive: Reverse, x: Var) -> Var | None:
    """IREE reverses no unsigned array."""
    if x.dtype.kind != "u":
        return None
    return Bitcast(x.dtype)(primitive(Bitcast(np.dtype(f"i{x.dtype.itemsize}"))(x)))


@on(Broadcast, Transpose)
def reshape_unit_axes(primitive: Broadcast | Transpose, x: Var) -> Var | None:
    """So that equal conversions of it merge here. If IREE merges them, it mistypes the reshape."""
    result = primitive.infer(x.spec)
    order = primitive.axes if isinstance(primitive, Broadcast) else primitive.permutation
    shape = result.shape if isinstance(primitive, Broadcast) else x.shape
    moved = [axis for axis in order if not dims.same(shape[axis], 1)]
    keeps_size = is_static(result.shape) and dims.same(result.size, x.spec.size)
    is_reshape = keeps_size and moved == sorted(moved)
    return reshape(x, result.shape) if is_reshape else None


@on(DynamicSlice, DynamicUpdateSlice)
def slice_by_indices(primitive: DynamicSlice | DynamicUpdateSlice, *operands: Var) -> Var:
    """The rules above know places that depend on data only as indices."""
    return primitive.by_indices(*operands)


@on(DynamicSlice, DynamicUpdateSlice)
def unsafe_slice_by_indices(
    primitive: DynamicSlice | DynamicUpdateSlice, x: Var, *others: Var
) -> Var | None:
    """A kernel takes a block as a view, if that is sure to fit and is stored as its dtype says."""
    sizes = primitive.sizes if isinstance(primitive, DynamicSlice) else others[0].shape
    fits = all(
        dims.bounds(whole - size)[0] >= 0 for whole, size in zip(x.shape, sizes, strict=True)
    )
    return None if fits and not layout.is_recoded(x.dtype) else primitive.by_indices(x, *others)
