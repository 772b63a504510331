"""GPU reductions over rows, columns or whole arrays, each in a deterministic order."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from ferrule import dims, dtypes
from ferrule.dims import Size
from ferrule.ops.base import other_axes
from ferrule.ops.pointwise import Elementwise
from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.codegen.ir import WARP, Register, Registers
from ferrule_lowering.kernels.arrays import Array, Place, Reader
from ferrule_lowering.kernels.elements import combiner
from ferrule_lowering.kernels.folds import in_stages
from ferrule_lowering.kernels.gpu.frame import Team, ThreadFrame
from ferrule_lowering.kernels.gpu.layouts import Numbering, probe

#: One thread reduces up to `_FEW_TERMS` alone. A long sum is staged in `_LONGEST_SUM` terms.
_FEW_TERMS, _LONGEST_SUM = 8, 256
#: With this many results, one thread for each fills a large device.
_MANY_RESULTS = 2**15
#: The most partial results that a thread reads between two barriers.
_WIDEST_ROUND = 16

#: A callback that is given the index and the value of each result.
Put = Callable[[Place, Register], None]


class _Layout(NamedTuple):
    #: The number of threads that share one result, and the stride between their thread ids.
    members: int
    spacing: int


def _power_of_two(count: float, most: int) -> int:
    return min(1 << (int(min(max(count, 1), most)) - 1).bit_length(), most)


def _layout(frame: ThreadFrame, results: Size, terms: Size, is_along_terms: bool) -> _Layout:
    """Assigns threads to terms and results so that neighbouring threads read adjacent elements."""
    threads, most_terms, (fewest, most) = frame.threads, dims.bounds(terms)[1], dims.bounds(results)
    if most_terms <= _FEW_TERMS:
        return _Layout(1, 1)
    if is_along_terms or most == 1:
        is_open = not isinstance(terms, int) and most > 1
        members = _power_of_two(most_terms / 4, WARP if is_open else threads)
        spare = _power_of_two(most_terms, threads // _power_of_two(most, threads))
        return _Layout(max(members, spare), 1)
    enough = _MANY_RESULTS if frame.team is Team.GRID else threads
    if fewest >= enough and most_terms <= 4 * _LONGEST_SUM:
        return _Layout(1, 1)
    spacing = _power_of_two(most, min(WARP, threads // 4))
    return _Layout(threads // spacing, spacing)


def reduce(
    frame: ThreadFrame,
    primitive: Reduce,
    x: Array,
    put: Put,
    parts: Size | None = None,
    *,
    to_all: bool = False,
) -> None:
    """Reduces `x`, and calls `put` for each result: in one thread, or in all if `to_all`.

    With `parts`, it computes that many partial reductions, and the part leads a result's index.
    """
    code, found, sizes = frame.code, probe(frame.code, [x]), frame.sizes
    along, combine = found.contiguous_axis(code, x.shape), combiner(primitive.kind, x.dtype)
    along = len(x.shape) - 1 if along is None else along
    terms = Numbering(x.shape, sorted(primitive.axes, key=lambda a: a == along), found.indices)
    results = Numbering(x.shape, other_axes(len(x.shape), primitive.axes), None)
    length = frame.quotient(terms.count, parts) if parts else terms.count
    count, longest = sizes.meaning(results.count), sizes.meaning(length)
    layout = _layout(frame, 1 if to_all else count, longest, along in primitive.axes)
    if to_all and layout.members > 1:
        layout = _Layout(frame.threads, 1)
    (members, spacing), identity = layout, code.constant(primitive.identity(x.dtype), x.dtype)
    width = 1 if to_all else frame.threads // members
    inner, member, outer = code.digits(code.thread, spacing, members)
    batches = frame.quotient(results.count, width)

    def one_batch(number: Index) -> None:
        batch, part = code.digits(number, batches) if parts else (number, Index())
        wanted = batch if to_all else batch * width + inner + outer
        # A thread past the end repeats the last result, as all must reach the barriers.
        kept = results.indices(code, code.on_indices("minimum", wanted, results.count - 1))
        start = code.on_indices("minimum", part * length, terms.count) if parts else Index()
        own = code.on_indices("minimum", terms.count - start, length) if parts else length

        def stretch(first: Index, size: Extent) -> Registers:
            def step(term: Index, total: Registers) -> Registers:
                indices = kept | terms.indices(code, start + first + term)
                value = Reader(code).read(x, tuple(indices[a] for a in sorted(indices)), 1)
                return [code.apply(combine, total[0], value)]

            return code.loop(member, size, members, step, [identity])

        drifts = primitive.kind == "sum" and dtypes.is_float(x.dtype)
        with code.in_parallel():
            if drifts and dims.bounds(longest)[1] > 4 * _LONGEST_SUM * members:
                (value,) = in_stages(code, own, _LONGEST_SUM * members, [identity], stretch)
            else:
                (value,) = stretch(Index(), own)
        value, place = _across_threads(frame, combine, value, layout), (*kept.values(),)
        if to_all:
            put(place, value)
            return
        leads, exists = code.test("equal", member, 0), code.test("within", wanted, results.count)
        with code.in_parallel(), code.when(leads), code.when(exists):
            put((part, *place) if parts else place, value)

    frame.by_workgroups(batches * sizes.extent(parts or 1), one_batch)


def _across_threads(
    frame: ThreadFrame, combine: Elementwise, value: Register, layout: _Layout
) -> Register:
    """All-reduces `value` among the members. After a round, each group of `done` has one value."""
    code, (members, spacing), done = frame.code, layout, 1
    while (
        code.machine.has_warps
        and value.dtype.itemsize == 4
        and done < members
        and done * spacing < WARP
    ):
        value, done = code.apply(combine, value, code.exchanged(value, done * spacing)), 2 * done
    while done < members:
        share, partials = (
            min(members // done, _WIDEST_ROUND),
            frame.shared([frame.threads], value.dtype),
        )
        with code.in_parallel():
            partials.store(code, (code.thread,), value)
        inner, _, outer = code.digits(code.thread, spacing, share * done)
        first = outer * (share * done * spacing) + inner
        with code.in_parallel():
            others = [partials.load(code, (first + n * done * spacing,), 1) for n in range(share)]
        value, done = functools.reduce(functools.partial(code.apply, combine), others), done * share
        frame.give_back(partials)
    return value
