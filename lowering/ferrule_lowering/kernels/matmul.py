"""A large matrix product as one kernel, with its elementwise prologue and epilogue."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ferrule import dims
from ferrule.dims import Shape
from ferrule.dtypes import NumPyArray
from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ir.dataflow import reached
from ferrule.ops.dot import DotGeneral
from ferrule.ops.shape import Reshape
from ferrule.spec import Spec, static
from ferrule_lowering import cost
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.kernels.arrays import Array, Memory, below, strided
from ferrule_lowering.kernels.blocking import MOST_DOT_ROWS, Problem, blocking, shares
from ferrule_lowering.kernels.columns import merged_columns
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Recipes, Site, generate
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import written_out
from ferrule_lowering.kernels.panels import Panel, arrays_read, panel_shape
from ferrule_lowering.kernels.products import Rows
from ferrule_lowering.kernels.rows import ByRows, row_in
from ferrule_lowering.kernels.views import RowView
from ferrule_lowering.kernels.workgroups import FEW_GROUPS, MOST_GROUPS, group_count

#: A product with few rows is memory-bound, so it prefetches this many columns ahead.
_COLUMNS_AHEAD = 8


@dataclass(frozen=True)
class MatmulKernel(ByRows):
    """A batched matrix product. `rows` is the batch size, and the body computes one matrix.

    The body has products of [*rows, *depth] by [*depth, columns], each reshaped to a matrix. All
    share one left operand. A right operand may read blocked columns through a reshape. The rest of
    the body is elementwise.
    """

    #: Whether the right operands are contiguous along the last axis of the depth.
    along_depth: bool
    #: Whether both operands are widened from narrow types that the CPU multiplies directly.
    in_words: bool
    #: The shape of the result, and the position of each matrix in it.
    shape: Shape
    written: RowView = field(repr=False)
    #: Small constants, embedded in the code. The views number them after the operands.
    constants: tuple[Constant, ...] = field(repr=False)
    #: The operand that the result overwrites.
    overwritten: int | None = field(default=None, repr=False)

    @property
    def ties(self) -> dict[int, int]:
        return {} if self.overwritten is None else {0: self.overwritten}

    def overwriting(self, operand: int, result: int) -> Self | None:
        """Ties the result to an operand that only the epilogue reads, in the result's layout."""
        factors = {x for each in self.products for x in each.operands}
        pairs = zip(self.views, self.body.inputs, strict=True)
        own = {
            x: dims.same(view[1:], self.written[1:]) for view, x in pairs if view.operand == operand
        }
        read_first = factors & reached(self.body, [x in own for x in self.body.inputs])
        is_possible = all(own.values()) and not read_first and not self.ties
        return replace(self, overwritten=operand) if is_possible else None

    @property
    def products(self) -> list[Equation]:
        return [each for each in self.body.equations if isinstance(each.primitive, DotGeneral)]

    @property
    def problem(self) -> Problem:
        (result,), y = self.body.outputs, self.products[0].operands[1]
        return Problem(
            self.rows,
            result.shape[0],
            y.shape[:-1],
            result.shape[1],
            y.dtype,
            self.along_depth,
            self.body.inputs[0].dtype.itemsize if self.in_words else 0,
            not isinstance(self.body.equations[-1].primitive, Reshape),
            len(self.constants),
        )

    def why_stored(self, result: int) -> str:
        return "a large product takes only the elementwise work that nothing else reads"

    def infer(self, *operands: Spec) -> Spec:
        return Spec(self.shape, self.body.outputs[0].dtype)

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        result, (spec,) = (
            np.zeros(int(self.infer().size), self.infer().dtype),
            self.body.output_specs,
        )
        arrays = [*operands, *(each.value for each in self.constants)]
        for row in range(self.rows):
            (result[self.places_of(self.written, spec, row)],) = self.results_of_row(arrays, row)
        return result.reshape(static(self.shape))

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        written = RowView(*map(on_sizes, self.written))
        return replace(super().specialized(on_sizes, on_programs), written=written)

    def launch(self, *operands: Spec) -> Launch:
        return _Writer(self, operands).launch()


class _Writer:
    def __init__(self, kernel: MatmulKernel, operands: Sequence[Spec]) -> None:
        self.kernel, self.problem = kernel, (problem := kernel.problem)
        cut = blocking(problem, kernel.machine)
        self.width, band = cut.width, cut.band
        counts = shares(problem.columns, self.width), shares(problem.rows, dims.maximum(band, 1))
        self.tasks, groups = problem.batch * dims.product(counts), MOST_GROUPS
        if isinstance(self.tasks, int):
            own_elements = cost.count(dims.product(panel_shape(problem, cut))) * cut.packs
            groups = min(self.tasks, max(group_count(kernel.work, own_elements), FEW_GROUPS))
        self.frame = frame = Frame("matmul", kernel.machine, groups)
        self.code = frame.code
        self.height, self.panels, self.bands = map(frame.sizes.extent, (band, *counts))
        self.arrays = [
            frame.array_parameter(
                "updated" if n == kernel.overwritten else "operand", Spec([x.size], x.dtype)
            )
            for n, x in enumerate(operands)
        ]
        self.result = (
            frame.array_parameter("result", kernel.infer())
            if kernel.overwritten is None
            else self.arrays[kernel.overwritten]
        )
        self.arrays += (written_out(frame, each.value.ravel()) for each in kernel.constants)
        self.panel = Panel(frame, problem, cut)
        #: A buffer for each product's part of the result, which the epilogue reads.
        self.tiles = [
            frame.allocate((self.height, self.width), problem.dtype, dense=True)
            for _ in kernel.products * problem.has_epilogue
        ]

    def launch(self) -> Launch:
        self.code.loop(*self.frame.share_of(self.tasks), 1, self._task)
        return self.frame.launch()

    def _task(self, number: Index, _: Registers) -> None:
        code, kernel = self.code, self.kernel
        panel, band, matrix = code.digits(number, self.panels, self.bands)
        corner = band * self.height, panel * self.width
        result = row_in(
            self.frame, self.result, kernel.written, kernel.body.output_specs[0], matrix
        )
        inputs = [replace(x, ahead=0) for x in kernel.row_inputs(self.frame, self.arrays, matrix)]
        # Offset each tile so that it takes the whole matrix's indices. Only its part is accessed.
        before = [corner[0] * -1, corner[1] * -1]
        for count in _band_heights(code, band, result.shape[0], self.height):
            for span in _full_or_last(code, panel, result.shape[1], self.width):
                shape, tiles = (count, span), (_without_gaps(x, span) for x in self.tiles)
                sums = [tile.window(before, result.shape) for tile in tiles] or [result]
                targets = [each.window(corner, shape) for each in sums]
                for by_dots in self._forms(result.shape[0]):
                    values = self._values(self._fetching(inputs) if by_dots else inputs, sums)
                    rights = [values[each.operands[1]] for each in kernel.products]
                    left = values[kernel.products[0].operands[0]]
                    if kernel.in_words and not by_dots:
                        left, multiply = arrays_read(left)[0], self.panel.by_words
                    else:
                        multiply = self.panel.by_dots if by_dots else self.panel.by_panels
                    multiply(self._left(left, corner[0], count), rights, corner[1], targets)
                if self.tiles:
                    whole = self._values(inputs, sums)[kernel.body.outputs[0]]
                    part = whole.remap(shape, strided(corner, (1, 1)))
                    copy(code, part, result.window(corner, shape))

    def _forms(self, rows: Extent) -> Iterator[bool]:
        """Yields whether to use dot products. If the run-time row count decides, yields both.

        Each of the two is then yielded inside its own branch.
        """
        code, fewest = self.code, dims.bounds(self.problem.rows)[0]
        if not (self.kernel.along_depth and self.panel.packed and fewest <= MOST_DOT_ROWS):
            yield self.kernel.along_depth and not self.panel.packed
            return
        with code.when(code.test("within", rows, MOST_DOT_ROWS + 1)):
            yield True
        with code.when(code.test("within", MOST_DOT_ROWS, rows)):
            yield False

    def _fetching(self, inputs: Sequence[Memory]) -> list[Memory]:
        return [replace(x, ahead=x.strides[-1] * _COLUMNS_AHEAD) for x in inputs]

    def _values(self, inputs: Sequence[Memory], sums: Sequence[Memory]) -> dict[Var, Array]:
        values: dict[Var, Array] = dict(zip(self.kernel.body.inputs, inputs, strict=True))
        generator, pending = Recipes(self.frame), iter(sums)
        for primitive, operands, (result,), _ in self.kernel.body.equations:
            if isinstance(primitive, Reshape):
                x = values.get(operands[0])
                values[result] = merged_columns(x) if isinstance(x, Memory) else next(pending)
            elif not isinstance(primitive, DotGeneral):
                site = Site(generator, [result], {}, set())
                values[result] = generate(primitive, site, *map(values.__getitem__, operands))
        return values

    def _left(self, x: Array, first: Index, count: Extent) -> Memory | Rows:
        leading = len(x.shape) - len(self.problem.depth)
        shape = (count, *x.shape[leading:])
        if leading == 1 and isinstance(x, Memory):
            return x.window([first, *[0] * len(shape[1:])], shape)

        def row(number: Index) -> Memory:
            digits = self.code.digits(first + number, *x.shape[1:leading][::-1])
            return below(x, digits[::-1])

        return Rows(shape, x.dtype, row)


def _without_gaps(tile: Memory, columns: Extent) -> Memory:
    """Packs a tile's rows when only `columns` are used. A strided vector load reads any gaps."""
    return replace(tile, strides=(columns, 1)) if isinstance(columns, int) else tile


def _band_heights(code: Code, number: Index, size: Extent, block: Extent) -> Iterator[Extent]:
    if isinstance(size, int) and isinstance(block, int):
        return _full_or_last(code, number, size, block)
    return iter([code.on_indices("minimum", size - number * block, block)])


def _full_or_last(code: Code, number: Index, size: Extent, block: int) -> Iterator[Extent]:
    """Yields each length that block `number` can have, inside a branch for that case."""
    if isinstance(size, int) and size % block == 0:
        yield block
        return
    full: Extent
    rest: Extent
    if isinstance(size, int):
        full, rest = divmod(size, block)
    else:
        full, rest = (
            code.on_indices("divide", size, block),
            code.on_indices("remainder", size, block),
        )
    with code.when(code.test("within", number, full)):
        yield block
    with code.when(code.test("equal", number, full)):
        yield rest
