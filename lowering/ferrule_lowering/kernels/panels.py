"""The three ways to multiply a band of rows by a panel of a large product's columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ferrule import dims
from ferrule.spec import static
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index
from ferrule_lowering.kernels.arrays import Array, Memory, strided
from ferrule_lowering.kernels.blocking import MOST_DOT_ROWS, Blocking, Problem
from ferrule_lowering.kernels.dots import multiply_by_dots
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.nests import copy
from ferrule_lowering.kernels.prefetch import fetcher
from ferrule_lowering.kernels.products import Rows, multiply_matrices, tile_height
from ferrule_lowering.kernels.words import multiply_words, pack_words


def panel_shape(problem: Problem, cut: Blocking) -> tuple[int, ...]:
    return (cut.block, *static(problem.depth[1:]), cut.width)


class Panel:
    """Each `by_*` method writes `x` times each of `rights`, from column `first`, to `targets`."""

    def __init__(self, frame: Frame, problem: Problem, cut: Blocking) -> None:
        self.frame, self.code, self.problem = frame, frame.code, problem
        self.width, self.block = cut.width, cut.block
        self.packed = None
        if cut.packs and (size := problem.narrow_bytes):
            words = cut.block * size // 4, cut.width * 4 // size
            self.packed = frame.allocate(words, np.dtype(f"i{size}"), dense=True, on_stack=True)
        elif cut.packs:
            shape = panel_shape(problem, cut)
            fits = bool(np.prod(shape) * problem.dtype.itemsize <= problem.stack_bytes)
            self.packed = frame.allocate(shape, problem.dtype, dense=True, on_stack=fits)

    def by_dots(
        self, x: Memory | Rows, rights: Sequence[Array], first: Index, targets: Sequence[Memory]
    ) -> None:
        if not (isinstance(x, Memory) and x.strides[-1] == 1):
            most = int(min(dims.bounds(self.problem.rows)[1], MOST_DOT_ROWS))
            room = self.frame.allocate((most, *x.shape[1:]), x.dtype, dense=True)
            source, x = x, replace(room, shape=x.shape)
            self.code.loop(
                0, x.shape[0], 1, lambda n, _: copy(self.code, source.row(n), room.row(n))
            )
        for y, target in zip(rights, targets, strict=True):
            columns = _part(y, Index(), y.shape[0], first, target.shape[1])
            multiply_by_dots(self.code, x, columns, target)

    def by_panels(
        self, x: Memory | Rows, rights: Sequence[Array], first: Index, targets: Sequence[Memory]
    ) -> None:
        code, (rows, depth, *inner) = self.code, x.shape
        along = len(inner) if self.problem.along_depth else None

        def add_block(start: Index, size: Extent, is_first: bool) -> None:
            starts, shape = [start, *[Index()] * len(inner)], (size, *inner)
            strip = Rows((rows, *shape), x.dtype, lambda row: x.row(row).window(starts, shape))
            for y, target in zip(rights, targets, strict=True):
                source = _part(y, start, size, first, target.shape[1])
                if self.packed:
                    packed = self.packed.window([0] * len(source.shape), source.shape)
                    copy(code, source, packed, along)
                    source = packed
                fetch = self._fetcher(y, start + size, first, rows)
                multiply_matrices(
                    code,
                    strip,
                    source,
                    target,
                    accumulate=not is_first,
                    is_short=True,
                    meanwhile=fetch,
                )

        _along_depth(code, depth, self.block, add_block)

    def by_words(
        self, x: Memory | Rows, rights: Sequence[Array], first: Index, targets: Sequence[Memory]
    ) -> None:
        def add_block(start: Index, size: Extent, is_first: bool) -> None:
            assert isinstance(x, Memory) and self.packed
            for y, target in zip(rights, targets, strict=True):
                source = arrays_read(y)[0].window([start, first], [size, target.shape[1]])
                pack_words(self.code, source, self.packed)
                strip, fetch = (
                    x.window([0, start], [x.shape[0], size]),
                    self._fetcher(y, start + size, first, x.shape[0]),
                )
                multiply_words(self.code, strip, self.packed, target, not is_first, fetch)

        _along_depth(self.code, x.shape[1], self.block, add_block)

    def _fetcher(self, y: Array, end: Index, first: Index, rows: Extent) -> Callable[[Index], None]:
        """Returns a prefetcher for the depth block at `end`, or for the next panel's first."""
        code = self.code
        weights = max(arrays_read(y), key=lambda x: _spread(code, x), default=None)
        if not (self.packed and weights):
            return lambda _: None
        start, further = code.digits(end, code.on_indices("maximum", y.shape[0], 1))
        block = _part(weights, start, self.block, first + further * self.width, self.width)
        assert isinstance(block, Memory)
        along = len(block.shape) - 1 - self.problem.along_depth
        return fetcher(
            code,
            block,
            along,
            rows,
            tile_height(code.machine, rows, -(-self.width // code.lanes(y.dtype))),
        )


def _spread(code: Code, x: Memory) -> int:
    """Returns a score that is greatest for the array that takes the most memory."""
    return sum(map(code.typical, x.strides)) * x.dtype.itemsize


def arrays_read(x: Array) -> list[Memory]:
    """Returns the arrays in memory that `x` reads elementwise."""
    return [x] if isinstance(x, Memory) else [y for each in x.operands for y in arrays_read(each)]


def _part(y: Array, start: Index, size: Extent, first: Index, columns: Extent) -> Array:
    """Slices `y` along the first axis of its depth, and along its columns."""
    inner = y.shape[1:-1]
    starts = (start, *[Index()] * len(inner), first)
    return y.remap((size, *inner, columns), strided(starts, [1] * len(starts)))


def _along_depth(
    code: Code, depth: Extent, block: int, add: Callable[[Index, Extent, bool], None]
) -> None:
    """Calls `add(start, size, is_first)` for each block."""
    if isinstance(depth, int):
        add(Index(), block := min(block, depth), True)
        code.in_blocks(depth - block, block, lambda at, size, _: add(at + block, size, False))
        return

    def add_from(start: Index, is_first: bool) -> None:
        add(start, code.on_indices("minimum", depth - start, block), is_first)

    add_from(Index(), True)
    code.loop(block, depth, block, lambda start, _: add_from(start, False))
