"""GPU code for prefix scans, and for the steps of sorts and scatters that need their own."""

from dataclasses import dataclass

import numpy as np

from ferrule.dtypes import NumPyArray
from ferrule.ir import Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Operation
from ferrule.ops.indexing import COMBINERS, Scatter
from ferrule.ops.pointwise import Select
from ferrule.ops.reduce import Reduce
from ferrule.spec import Spec
from ferrule_lowering.codegen.indices import Index, product
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.codegen.widening import RUN
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader, Recipe
from ferrule_lowering.kernels.computed_views import unraveled
from ferrule_lowering.kernels.cooperation import is_private
from ferrule_lowering.kernels.elements import combiner
from ferrule_lowering.kernels.generator import Site, generate
from ferrule_lowering.kernels.gpu.frame import ThreadFrame
from ferrule_lowering.kernels.gpu.reductions import Put
from ferrule_lowering.kernels.indexing import are_inside, detached
from ferrule_lowering.kernels.sequences import LineScan


@dataclass(frozen=True)
class ThreadScan(LineScan):
    """A prefix scan in which one workgroup scans each line."""


def scan_lines(frame: ThreadFrame, kind: str, x: Array, put: Put) -> None:
    """Writes a prefix scan: each thread scans `RUN` elements, then a log-step scan joins them."""
    code, (*outer, length), combine = frame.code, x.shape, combiner(kind, x.dtype)
    nothing = code.constant(-0.0 if kind == "sum" else Reduce(kind, ()).identity(x.dtype), x.dtype)

    def earlier(totals: Memory, distance: int) -> Register:
        value = totals.load(code, (code.on_indices("maximum", code.thread - distance, 0),), 1)
        return code.apply(Select(), code.test("within", code.thread, distance), nothing, value)

    def one_line(number: Index) -> None:
        line = unraveled(code, number, outer)

        def stretch(start: Index, carried: Registers) -> Registers:
            places, own = [start + code.thread * RUN + n for n in range(RUN)], list[Register]()
            with code.in_parallel():
                for place in places:  # reads past the end are clamped, and affect no result
                    value = Reader(code).read(
                        x, (*line, code.on_indices("minimum", place, length - 1)), 1
                    )
                    own.append(code.apply(combine, own[-1], value) if own else value)
            total, sides = own[-1], [frame.shared([frame.threads], x.dtype) for _ in range(2)]
            for turn in range(frame.threads.bit_length()):
                with code.in_parallel():
                    (totals := sides[turn % 2]).store(code, (code.thread,), total)
                if 2**turn < frame.threads:
                    total = code.apply(combine, earlier(totals, 2**turn), total)
            before = code.apply(combine, carried[0], earlier(totals, 1))
            whole = totals.load(code, (Index(frame.threads - 1),), 1)
            with code.in_parallel():
                for place, value in zip(places, own, strict=True):
                    with code.when(code.test("within", place, length)):
                        put((*line, place), code.apply(combine, before, value))
            frame.give_back(*sides)
            return [code.apply(combine, carried[0], whole)]

        code.loop(0, length, frame.threads * RUN, stretch, [nothing])

    frame.by_workgroups(product(outer), one_line)


@generate.register
def _thread_scan(primitive: ThreadScan, site: Site, x: Array) -> Array:
    frame = site.frame
    assert isinstance(frame, ThreadFrame)
    result = frame.shared(site.shape, site.dtype, frame.code.machine.workgroup_bytes // 4)
    scan_lines(frame, primitive.kind, x, lambda place, value: result.store(site.code, place, value))
    return site.own(result)


@dataclass(frozen=True)
class ParallelScatter(Scatter):
    def simplify(self, *operands: Var) -> None:
        return None


@dataclass(frozen=True)
class UniqueScatter(ParallelScatter):
    """A scatter whose in-bounds indices are distinct, so all updates can be written in parallel."""


@dataclass(frozen=True)
class RowScatter(ParallelScatter):
    """A scatter whose first indices count the rows. One thread applies a row's updates in order."""

    #: How many leading axes of the indices give the row.
    rank: int


def scatter_at_once(
    frame: ThreadFrame, scatter: ParallelScatter, target: Memory, updates: Array, *indices: Array
) -> None:
    code, rank, kind = frame.code, len(indices[0].shape), scatter.kind

    def update(place: Place) -> None:
        reader = Reader(code)
        values = [reader.read(index, place[:rank], 1) for index in indices]
        with code.when(are_inside(code, values, target.shape)):
            where, new = (
                (*map(code.to_index, values), *place[rank:]),
                Reader(code).read(updates, place, 1),
            )
            if kind != "set":
                new = code.apply(COMBINERS[kind], target.load(code, where, 1), new)
            target.store(code, where, new)

    if not isinstance(scatter, RowScatter):
        frame.by_threads(
            product(updates.shape), lambda n: update(unraveled(code, n, updates.shape))
        )
        return
    rows, in_order, columns = chunks(updates.shape, scatter.rank, rank - scatter.rank)

    def element(number: Index) -> None:
        row, rest = chunks(unraveled(code, number, rows + columns), len(rows))

        def step(turn: Index, _: Registers) -> None:
            update((*row, *unraveled(code, turn, in_order), *rest))

        code.loop(0, product(in_order), 1, step)

    frame.by_threads(product(rows + columns), element)


@generate.register
def _parallel_scatter(primitive: ParallelScatter, site: Site, x: Array, *others: Array) -> Array:
    others = tuple(detached(site, x, *others))
    result = site.updatable(x)
    if is_private(result):
        return generate.dispatch(Scatter)(primitive, site, result, *others)
    assert isinstance(site.frame, ThreadFrame)
    scatter_at_once(site.frame, primitive, result, *others)
    return result


@dataclass(frozen=True)
class FoldRuns(Operation):
    """Combines each row `i` with `counts[i]` earlier rows, which are `stride` apart.

    The nearest is row `i - skipped[i] - 1`, as row `i` already includes the rows in between.
    """

    kind: str
    stride: int

    def infer(self, x: Spec, counts: Spec, skipped: Spec) -> Spec:
        return x

    def evaluate(self, x: NumPyArray, counts: NumPyArray, skipped: NumPyArray) -> NumPyArray:
        result = x.copy()
        for step in range(counts.max(initial=0)):
            (rows,) = np.nonzero(counts > step)
            others = x[rows - skipped[rows] - 1 - step * self.stride]
            result[rows] = COMBINERS[self.kind].evaluate(others, result[rows])
        return result


@generate.register
def _fold_runs(primitive: FoldRuns, site: Site, x: Array, *numbers: Array) -> Array:
    def compute(reader: Reader, place: Place, width: int) -> Register:
        code, (row, *rest) = reader.code, place
        count, skipped = (code.to_index(reader.read(each, (row,), 1)) for each in numbers)

        def step(number: Index, total: Registers) -> Registers:
            other = Reader(code).read(x, (row - skipped - 1 - number * primitive.stride, *rest), 1)
            return [code.apply(COMBINERS[primitive.kind], other, total[0])]

        return code.loop(0, count, 1, step, [reader.read(x, place, 1)])[0]

    regions = x.regions.union(*(each.regions for each in numbers))
    return site.generator.stored(Recipe(site.shape, site.dtype, compute, regions, 1))
