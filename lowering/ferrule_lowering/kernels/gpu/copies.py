"""Elementwise work on a GPU, with coalesced loads and stores."""

from collections.abc import Sequence
from functools import partial

from ferrule_lowering.codegen.indices import Index, product
from ferrule_lowering.codegen.ir import WARP, Registers
from ferrule_lowering.codegen.widening import RUN
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader
from ferrule_lowering.kernels.computed_views import unraveled
from ferrule_lowering.kernels.gpu.frame import Team, ThreadFrame
from ferrule_lowering.kernels.gpu.layouts import Numbering, probe

#: The most statements per element that are unrolled `RUN` times. Longer code is compute-bound.
_LONGEST_REPEATED = 100
#: With fewer elements than this, each thread takes one instead of `RUN`, to use more threads.
_FEWEST_FOR_RUNS = 2**12


def copy(frame: ThreadFrame, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
    """Copies `sources` to `targets`. A thread does all its reads before any of its writes."""
    code, shape = frame.code, targets[0].shape
    read, written = probe(code, sources), probe(code, targets)
    along, across = (each.contiguous_axis(code, shape) for each in (read, written))
    if along is not None and across is not None and along != across and len(sources) == 1:
        is_wide = min(code.typical(shape[along]), code.typical(shape[across])) >= WARP // 2
        if is_wide and frame.team is Team.GRID:
            _transpose(frame, sources[0], targets[0], along, across)
            return
    order = sorted(range(len(shape)), key=lambda axis: axis == across)
    numbering = Numbering(shape, order, read.indices + written.indices)

    def visit(run: int, number: Index) -> None:
        first, reader = numbering.indices(code, number, run), Reader(code)
        places = [
            tuple(first[a] + n * (n > 0 and a == numbering.innermost) for a in range(len(shape)))
            for n in range(run)
        ]
        values = [[reader.read(x, place, 1) for place in places] for x in sources]
        for target, own in zip(targets, values, strict=True):
            for place, value in zip(places, own, strict=True):
                target.store(code, place, value)

    count, sizes = numbering.count, list(numbering.runs.values())
    is_bound_by_memory = read.length <= _LONGEST_REPEATED and frame.team is Team.GRID
    is_large = not isinstance(count, int) or count >= _FEWEST_FOR_RUNS
    is_whole = bool(sizes) and isinstance(sizes[-1], int) and sizes[-1] % RUN == 0
    if not (is_bound_by_memory and is_large and (is_whole or len(sizes) == 1)):
        frame.by_threads(count, partial(visit, 1))
        return
    runs = frame.quotient(count, RUN, rounds_up=False)
    frame.by_threads(runs, partial(visit, RUN))
    if not is_whole:
        with code.in_parallel(), code.when(code.test("equal", code.group, 0)):
            code.loop(code.thread + runs * RUN, count, frame.threads, lambda n, _: visit(1, n))


def _transpose(frame: ThreadFrame, source: Array, target: Memory, along: int, across: int) -> None:
    """Transposes tiles through workgroup memory: reads run on `along`, and writes on `across`."""
    code, shape = frame.code, target.shape
    # The extra column spreads each column over all banks, which avoids bank conflicts.
    square = frame.shared((WARP, WARP + 1), target.dtype)
    counts = [frame.quotient(n, WARP) if a in (along, across) else n for a, n in enumerate(shape)]
    lane, warp = code.digits(code.thread, WARP)

    def one_square(number: Index) -> None:
        corner = unraveled(code, number, counts)

        def line(is_read: bool, row: Index, _: Registers) -> None:
            inside = (row, lane) if is_read else (lane, row)
            moved = {a: corner[a] * WARP + n for a, n in zip((across, along), inside, strict=True)}
            place: Place = tuple(moved.get(axis, index) for axis, index in enumerate(corner))
            first, second = (code.test("within", moved[axis], shape[axis]) for axis in moved)
            with code.when(first), code.when(second):
                if is_read:
                    square.store(code, inside, Reader(code).read(source, place, 1))
                else:
                    target.store(code, place, square.load(code, inside, 1))

        for is_read in True, False:
            with code.in_parallel():
                code.loop(warp, WARP, frame.threads // WARP, partial(line, is_read))

    frame.by_workgroups(product(counts), one_square)
    frame.give_back(square)
