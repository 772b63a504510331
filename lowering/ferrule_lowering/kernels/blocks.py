"""A row kernel whose rows are too long for the cache, and so run in blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Program, Var
from ferrule.ops.pointwise import Select, add
from ferrule.spec import Spec
from ferrule_lowering.codegen.indices import Extent, Extents, Index
from ferrule_lowering.codegen.ir import Registers
from ferrule_lowering.kernels.arrays import Array, Memory, Reader, Recipe, filled, strided
from ferrule_lowering.kernels.block_split import Split, closed, split_into_blocks
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.lanes import AxisClasses
from ferrule_lowering.kernels.masks import Masking, find_masking, keys_to_visit
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.operations import as_right_operand, combined, number
from ferrule_lowering.kernels.products import MatrixProduct
from ferrule_lowering.kernels.rows import RowKernel, flat_operand
from ferrule_lowering.kernels.workgroups import MOST_GROUPS

#: The block size: a multiple of the usual tile heights and of the vector width.
BLOCK = 48
#: The fewest blocks in one part of a row, as each part repeats the work before the blocks.
_FEWEST_BLOCKS = 8


@dataclass(frozen=True)
class BlockKernel(RowKernel):
    """A row kernel whose body `split_into_blocks` can split. No result is a sum over the rows."""

    def launch(self, *operands: Spec) -> Launch:
        return _Writer(self, operands).launch()

    @cached_property
    def cut(self) -> Split:
        found = split_into_blocks(self.body)
        assert found is not None
        return found

    @property
    def block(self) -> int:
        return BLOCK

    @property
    def parts(self) -> Size:
        """The number of tasks that share one row's blocks. It is 1 if the blocks are summed."""
        if self.cut.sums:
            return 1
        wanted = shares(MOST_GROUPS, dims.maximum(self.rows, 1))
        return dims.minimum(wanted, shares(length_of(self.cut), _FEWEST_BLOCKS * BLOCK))

    def frame(self) -> Frame:
        return Frame("blocks", self.machine, self.groups)


def length_of(split: Split) -> Size:
    x, axis = next(iter(split.axes.items()))
    return x.shape[axis]


class _Writer:
    def __init__(self, kernel: BlockKernel, operands: Sequence[Spec]) -> None:
        split = kernel.cut
        self.kernel, self.split, self.masking = kernel, split, find_masking(kernel.body, split)
        self.frame = frame = kernel.frame()
        self.code, self.whole = frame.code, Generator(frame)
        self.arrays = [flat_operand(frame, each) for each in operands]
        self.each_task = frame.claimed_tasks(kernel.rows * kernel.parts)
        self.results = [frame.array_parameter("result", spec) for spec in kernel.infer()]
        self.step = closed(split.step, [*split.sums, *kernel.body.outputs])

    def launch(self) -> Launch:
        self.each_task(self._task)
        return self.frame.launch()

    def _task(self, task: Index) -> None:
        code, body, split = self.code, self.kernel.body, self.split
        parts = self.frame.sizes.extent(self.kernel.parts)
        part, row = code.digits(task, parts)
        inputs = (replace(x, ahead=0) for x in self.kernel.row_inputs(self.frame, self.arrays, row))
        values: dict[Var, Array] = dict(zip(body.inputs, inputs, strict=True))
        after = closed(split.after, body.outputs)
        self._run(closed(split.before, [*self.step.inputs, *after.inputs, *body.outputs]), values)
        self._prepare(values)
        outputs = [(y, z.row(row)) for y, z in zip(body.outputs, self.results, strict=True)]
        totals = {y: self.whole.copied(filled(self.frame.shape(y), 0, y.dtype)) for y in split.sums}
        length = self.frame.sizes.extent(length_of(split))
        height = self.kernel.block
        fewest_keys = self._fewest_keys(values)

        def one_block(turn: Index, _: Registers) -> None:
            # Parts take blocks round-robin, as under a causal mask later blocks cost more.
            start = (turn * parts + part) * height
            size: Extent = height
            if not isinstance(length, int) or length % height:
                size = self.frame.sizes.at_most(
                    code.on_indices("minimum", length - start, height), height
                )
            block = _Block(self, start, size, values, fewest_keys)
            found = dict(zip(self.step.outputs, block.run(self.step), strict=True))
            for y, total in totals.items():
                block.add_to(total, y, found[y])
            for y, target in outputs:
                if y in split.axes:
                    copy(code, found.get(y) or block.part(y, values[y]), block.part(y, target))

        turns = code.on_indices("divide", code.blocks(length, height) + parts - 1 - part, parts)
        code.loop(0, turns, 1, one_block)
        values |= totals
        self._run(after, values)
        with code.when(code.test("equal", part, 0)):
            for y, target in outputs:
                if y not in split.axes:
                    copy(code, values[y], target)

    def _run(self, program: Program, values: dict[Var, Array]) -> None:
        results = self.whole.run(program, [values[x] for x in program.inputs])
        values.update(zip(program.outputs, results, strict=True))

    def _prepare(self, values: dict[Var, Array]) -> None:
        """Stores, once per task, the values that every block would otherwise recompute or pack."""
        products = (each for each in self.split.step if isinstance(each.primitive, MatrixProduct))
        rights = {each.operands[1] for each in products}
        for x in self.step.inputs:
            value = values[x]
            if x in self.split.axes:
                continue
            if x in rights and not self.code.machine.is_gpu:
                values[x] = as_right_operand(self.frame, value)
            elif isinstance(value, Recipe) and value.depth:
                values[x] = self.whole.copied(value)

    def _fewest_keys(self, values: dict[Var, Array]) -> Extent:
        """Returns the fewest keys to visit: 0 if masked keys are safe to skip, or else all."""
        if not (masking := self.masking):
            return 0
        code, keys = self.code, self.frame.shape(masking.mask)[masking.keys[masking.mask]]
        (is_safe,) = self.whole.run(masking.is_safe, [values[x] for x in self.kernel.body.inputs])
        choices = number(code, 0), number(code, keys)
        return code.to_index(code.apply(Select(), Reader(code).read(is_safe, (), 1), *choices))


class _Block:
    def __init__(
        self, writer: _Writer, start: Index, size: Extent, values: dict[Var, Array], fewest: Extent
    ) -> None:
        self._frame, self._values = writer.frame, values
        #: For each split: the axis of each value, and this block's start and size along it.
        self._cuts: list[tuple[dict[Var, int], Extent, Extent]] = [(writer.split.axes, start, size)]
        self._keys: dict[Var, int] = {}
        if masking := writer.masking:
            code, mask, self._keys = writer.code, masking.mask, masking.keys
            count = _count_keys(writer.frame, masking, self.part(mask, values[mask]))
            keys = code.on_indices(
                "maximum", code.to_index(Reader(code).read(count, (), 1)), fewest
            )
            whole = mask.shape[masking.keys[mask]]
            self._cuts.append((masking.keys, 0, writer.frame.sizes.at_most(keys, whole)))

    def _shape(self, x: Var) -> Extents:
        shape = list(self._frame.shape(x))
        for axes, _, size in self._cuts:
            if x in axes:
                shape[axes[x]] = size
        return tuple(shape)

    def part(self, x: Var, whole: Array) -> Memory:
        starts: list[Extent] = [0] * x.ndim
        for axes, start, _ in self._cuts:
            if x in axes:
                starts[axes[x]] = start
        return whole.remap(self._shape(x), strided(starts, [1] * x.ndim))  # type: ignore[return-value]

    def add_to(self, total: Memory, y: Var, terms: Array) -> None:
        """Adds `terms` to `total`. Skipped keys get the last visited key's term: 0 or NaN."""
        code, visited = self._frame.code, self.part(y, total)
        copy(code, combined(add, y.dtype, visited, terms), visited)
        if (axis := self._keys.get(y)) is None:
            return
        starts, shape, count = list[Extent]([0] * y.ndim), list(total.shape), terms.shape[axis]
        starts[axis], shape[axis] = count, shape[axis] - count
        last = terms.remap(shape, lambda at: (*at[:axis], Index.of(count - 1), *at[axis + 1 :]))
        skipped = total.window(starts, shape)
        copy(code, combined(add, y.dtype, skipped, last), skipped)

    def run(self, step: Program) -> list[Array]:
        inputs = [self.part(x, self._values[x]) for x in step.inputs]
        return Generator(self._frame, self._shape).run(step, inputs)


def _count_keys(frame: Frame, masking: Masking, block: Array) -> Array:
    program, axis = keys_to_visit(masking), masking.keys[masking.mask]
    queries = AxisClasses(program.equations).members((program.inputs[0], 1 - axis))

    def shape_of(x: Var) -> Extents:
        cut = block.shape[1 - axis]
        return tuple(cut if a == queries.get(x) else n for a, n in enumerate(frame.shape(x)))

    return Generator(frame, shape_of).run(program, [block])[0]
