"""A kernel that runs one program for each row, so that the values in between stay in cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from ferrule import dims
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule.ops.pointwise import add
from ferrule.spec import Spec, static
from ferrule.trace.interpreter import interpret
from ferrule_lowering import cost
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, product
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.iree.workarounds.reductions import LONGEST_SUM
from ferrule_lowering.kernels.arrays import Array, Memory, filled
from ferrule_lowering.kernels.dispatch import Dispatch, Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import combined
from ferrule_lowering.kernels.views import RowView
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, MOST_GROUPS, group_count

#: Prefetching limits, in bytes: a longer row hides its own latency, and a smaller array is probably
#: in cache.
_LONGEST_FETCHED, _CACHED_BYTES = 2**14, 2**21


@dataclass(frozen=True)
class ByRows(Dispatch):
    """The base class of kernels that run `body` once for each of `rows` rows."""

    rows: Size
    body: Program = field(repr=False)
    views: tuple[RowView, ...] = field(repr=False)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        views = tuple(RowView(*map(on_sizes, view)) for view in self.views)
        own = super().specialized(on_sizes, on_programs)
        return replace(own, body=on_programs(self.body), views=views)

    @property
    def contents(self) -> Program:
        return self.body

    def why_stored(self, result: int) -> str:
        return "its reader does not go along the same rows, or must wait for all of them"

    @property
    def work(self) -> int:
        return _work(self.rows, self.body)

    def places_of(self, view: RowView, spec: Spec, row: int) -> NumPyArray:
        """Returns the flat indices of one row's elements."""
        steps, bases, strides = map(static, view[2:])
        digits = np.unravel_index(row, (int(self.rows), *bases))
        start = int(view.offset) + sum(map(np.multiply, digits, steps))
        return np.asarray(sum(map(np.multiply, np.indices(static(spec.shape)), strides), start))

    def results_of_row(self, operands: Sequence[NumPyArray], row: int) -> list[NumPyArray]:
        pairs = zip(self.views, self.body.input_specs, strict=True)
        inputs = (
            operands[x.operand].reshape(-1)[self.places_of(x, spec, row)] for x, spec in pairs
        )
        return interpret(self.body, list(map(np.asarray, inputs)))

    def ahead(self, code: Code, row: Array, step: Extent) -> Extent:
        """Returns the prefetch distance: `step`, to fetch the next row during this one, or 0."""
        size = code.typical(product(row.shape)) * row.dtype.itemsize
        most = size * cost.count(self.rows) if isinstance(step, int) else _CACHED_BYTES
        return step if size <= _LONGEST_FETCHED and most >= _CACHED_BYTES else 0

    def row_inputs(self, frame: Frame, operands: Sequence[Memory], row: Index) -> list[Memory]:
        inputs = []
        for view, spec in zip(self.views, self.body.input_specs, strict=True):
            x = row_in(frame, operands[view.operand], view, spec, row)
            step = frame.sizes.extent(view.steps[-1]) if view.steps else 0
            inputs.append(replace(x, ahead=self.ahead(frame.code, x, step)))
        return inputs


def row_in(frame: Frame, flat: Memory, view: RowView, spec: Spec, row: Index) -> Memory:
    (offset,), steps, bases, strides = (
        tuple(map(frame.sizes.extent, sizes)) for sizes in ([view.offset], *view[2:])
    )
    digits = frame.code.digits(row, *bases[::-1])
    start = sum(map(Index.__mul__, digits, steps[::-1]), Index.of(offset))
    return replace(flat, shape=frame.shape(spec), offset=start, strides=strides)


@dataclass(frozen=True)
class RowKernel(ByRows):
    """Each result stacks the rows' results or, if flagged in `sums`, each workgroup's sum."""

    sums: tuple[bool, ...]
    groups: int
    multiple_results = True

    def infer(self, *operands: Spec) -> list[Spec]:
        return [
            Spec((self.groups if is_sum else self.rows, *row.shape), row.dtype)
            for row, is_sum in zip(self.body.output_specs, self.sums, strict=True)
        ]

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        results = [np.zeros(static(spec.shape), spec.dtype) for spec in self.infer()]
        for row in range(self.rows):
            values = self.results_of_row(operands, row)
            for result, value, is_sum in zip(results, values, self.sums, strict=True):
                place = row % self.groups if is_sum else row
                result[place] = result[place] + value if is_sum else value
        return results

    def launch(self, *operands: Spec) -> Launch:
        return _launch(self, operands)


def _work(rows: Size, body: Program) -> int:
    work = cost.work(body)
    read = sum(min(cost.elements(x), work) for x in body.inputs)  # a table is read only in part
    return cost.count(rows) * (work + read + sum(map(cost.elements, body.outputs)))


def groups_for_rows(rows: Size, body: Program, sums: Sequence[bool]) -> int:
    """Returns the workgroup count, given that each needs memory for a row and for its sums."""
    work, summed = _work(rows, body), sum(map(cost.elements, compress(body.outputs, sums)))
    values = (x for each in body.equations for x in each.results if not each.primitive.is_free)
    count = group_count(work, summed + max(map(cost.elements, values), default=0))
    if cost.may_grow(rows, *body.inputs):
        count = max(count, FEW_GROUPS) if summed else MOST_GROUPS
    elif work > cost.THREAD_WAKE_UP // 8:
        count = max(count, FEW_GROUPS)
    return max(int(min(dims.bounds(rows)[1], count)), 1)


def flat_operand(frame: Frame, spec: Spec) -> Memory:
    return frame.array_parameter("operand", Spec([spec.size], spec.dtype))


def _launch(primitive: RowKernel, operands: Sequence[Spec]) -> Launch:
    frame = Frame("rows", primitive.machine, primitive.groups)
    code, generator = frame.code, Generator(frame)
    arrays = [flat_operand(frame, operand) for operand in operands]
    results = [frame.array_parameter("result", spec) for spec in primitive.infer()]
    totals = [
        y.row(code.group) for y, is_sum in zip(results, primitive.sums, strict=True) if is_sum
    ]
    partials = [frame.allocate(total.shape, total.dtype) for total in totals]
    start, stop = frame.share_of(primitive.rows)

    def one_row(row: Index, _: Registers) -> None:
        values, sums = (
            generator.run(primitive.body, primitive.row_inputs(frame, arrays, row)),
            iter(partials),
        )
        for value, result, is_sum in zip(values, results, primitive.sums, strict=True):
            target = (
                next(sums)
                if is_sum
                else replace(result.row(row), ahead=primitive.ahead(code, value, result.strides[0]))
            )
            copy(code, combined(add, value.dtype, target, value) if is_sum else value, target)

    def stretch(first: Index, _: Registers) -> None:
        """Sums a chunk of rows and adds that to the totals, to limit the rounding error."""
        _clear(code, partials)
        code.loop(first, code.on_indices("minimum", first + LONGEST_SUM, stop), 1, one_row)
        for total, partial in zip(totals, partials, strict=True):
            copy(code, combined(add, total.dtype, total, partial), total)

    _clear(code, totals)
    code.loop(start, stop, *((LONGEST_SUM, stretch) if totals else (1, one_row)))
    return frame.launch()


def _clear(code: Code, arrays: Sequence[Memory]) -> None:
    for array in arrays:
        copy(code, filled(array.shape, 0, array.dtype), array)
