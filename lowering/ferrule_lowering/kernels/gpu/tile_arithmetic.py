"""How the threads of a workgroup multiply two panels in workgroup memory."""

from collections.abc import Callable
from typing import NamedTuple

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import WARP, Registers
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.gpu.factors import outer_sums
from ferrule_lowering.kernels.gpu.frame import ThreadFrame

#: The threads of a workgroup form a grid with this many columns.
_THREAD_COLUMNS = 16


class Tile(NamedTuple):
    #: The panels of the two operands, each of shape [side, depth].
    panels: list[Memory]
    depth: int
    zeros: Registers
    step: Callable[[Registers], Registers]
    #: Maps the number of one of a thread's sums to its row and column in the tile.
    place: Callable[[Index], tuple[Index, Index]]


def in_registers(frame: ThreadFrame, side: int, dtype: DType) -> Tile:
    code, depth = frame.code, 64 // dtype.itemsize
    height, width = side * _THREAD_COLUMNS // frame.threads, side // _THREAD_COLUMNS
    # The padding keeps rows aligned for wide loads, and spreads a column over the banks.
    stored = [frame.shared((depth, side + 4), dtype) for _ in range(2)]
    left, right = panels = [x.remap((side, depth), lambda place: place[::-1]) for x in stored]
    across, down = code.digits(code.thread, _THREAD_COLUMNS)

    def place(number: Index) -> tuple[Index, Index]:
        column, row = code.digits(number, width)
        return down * height + row, across + column * _THREAD_COLUMNS

    def terms(start: Index, count: int, sums: Registers) -> Registers:
        for term in (start + n for n in range(count)):
            x = [left.load(code, (down * height + n, term), 1) for n in range(height)]
            y = [right.load(code, (across + n * _THREAD_COLUMNS, term), 1) for n in range(width)]
            sums = outer_sums(code, x, y, sums)
        return sums

    zeros = [code.constant(0, dtype)] * (height * width)
    return Tile(panels, depth, zeros, lambda sums: code.in_blocks(depth, 4, terms, sums), place)


def on_tensor_cores(frame: ThreadFrame, side: int, dtype: DType) -> Tile:
    """Returns a tile that is multiplied on tensor cores, a quarter by each of four warps."""
    code, depth, half = frame.code, 32, side // 2
    # With this pitch, the eight rows that a warp reads at once lie in different banks.
    left, right = panels = [
        frame.shared((side, depth + 8), dtype).window((0, 0), (side, depth)) for _ in range(2)
    ]
    member, group, across, down = code.digits(code.thread, 4, WARP // 4, 2)
    top, edge, height, width = down * half + group, across * half, half // 16, half // 8

    def place(number: Index) -> tuple[Index, Index]:
        neighbour, lower, column, row = code.digits(number, 2, 2, width)
        return top + row * 16 + lower * 8, edge + column * 8 + member * 2 + neighbour

    def fragment(panel: Memory, lines: list[Index], start: Index) -> Registers:
        places = ((line, start + term) for term in (0, 8) for line in lines)
        return [code.load(panel.buffer, panel.address(each), 2) for each in places]

    def step(sums: Registers) -> Registers:
        for start in (member * 2 + n for n in range(0, depth, 16)):
            x = [fragment(left, [top + n * 16, top + n * 16 + 8], start) for n in range(height)]
            y = [fragment(right, [edge + group + n * 8], start) for n in range(width)]
            pairs = zip(((a, b) for a in x for b in y), sums, strict=True)
            sums = [code.tensor_product(a, b, total) for (a, b), total in pairs]
        return sums

    return Tile(
        panels, depth, [code.constant(0, dtypes.FLOAT32, 4)] * (height * width), step, place
    )
