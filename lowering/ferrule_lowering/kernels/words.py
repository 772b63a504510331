"""Products of 8-bit or 16-bit operands, using dot-product instructions on 32-bit words."""

from collections.abc import Callable, Sequence

import numpy as np

from ferrule import dtypes
from ferrule.ops.elementwise import bitwise_xor
from ferrule.ops.pointwise import Bitcast, add, subtract
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import LANE, Index
from ferrule_lowering.codegen.ir import Register, Registers
from ferrule_lowering.kernels.arrays import Memory
from ferrule_lowering.kernels.elements import joined_vectors, transposed
from ferrule_lowering.kernels.products import in_tiles

#: The 32-bit words in a vector. The depth and the columns must each be whole vectors.
WORDS = 16


def _loaded(code: Code, x: Memory, place: Sequence[Index], width: int) -> Register:
    value = x.load(code, tuple(place), width)
    return code.apply(Bitcast(np.dtype(f"i{x.dtype.itemsize}")), value)


def pack_words(code: Code, y: Memory, packed: Memory) -> None:
    """Packs `y` from [depth, columns] to [depth / n, columns * n], for n elements in a word."""
    (depth, columns), count = y.shape, 4 // y.dtype.itemsize
    assert isinstance(depth, int)

    def some(word: Index, first: Index) -> None:
        if y.strides[0] == 1:
            lines = [
                _loaded(code, y, (word * count + LANE, first + n), WORDS * count)
                for n in range(WORDS)
            ]
            vectors = transposed(code, lines)
        else:
            lines = [
                _loaded(code, y, (word * count + n, first + LANE), WORDS) for n in range(count)
            ]
            order = [n * WORDS + lane for lane in range(WORDS) for n in range(count)]
            vectors = [code.shuffled([joined_vectors(code, lines)], order)]
        for n, vector in enumerate(vectors):
            packed.store(code, (word + n, first * count + LANE), vector)

    def line(word: Index, _: Registers) -> None:
        code.loop(0, columns, WORDS, lambda first, _: some(word, first))

    code.loop(0, depth // count, WORDS if y.strides[0] == 1 else 1, line)


def multiply_words(
    code: Code,
    x: Memory,
    packed: Memory,
    target: Memory,
    accumulate: bool,
    meanwhile: Callable[[Index], None],
) -> None:
    """Writes, or adds, the product to `target`, which is one panel."""
    (rows, depth), columns, count = x.shape, target.shape[1], 4 // x.dtype.itemsize
    assert isinstance(depth, int) and isinstance(columns, int)
    starts, zero = range(0, columns, WORDS), code.constant(0, target.dtype, WORDS)
    # The byte instruction takes an unsigned left operand. So add 128 to x, and start the sums at
    # -128 times the column sums.
    shift = code.constant(128, dtypes.UINT8, 4 * WORDS) if count == 4 else None

    def over_depth(lefts: Callable[[Index], Registers], first: Registers) -> Registers:
        def step(word: Index, sums: Registers) -> Registers:
            right = [packed.load(code, (word, LANE + n * count), WORDS * count) for n in starts]
            pairs = ((a, b) for a in lefts(word) for b in right)
            return [code.word_products(*pair, z) for pair, z in zip(pairs, sums, strict=True)]

        return code.loop(0, depth // count, 1, step, first)

    def spread(row: Index, word: Index) -> Register:
        elements = _loaded(code, x, (row, word * count + LANE), count)
        left = code.shuffled([elements], [*range(count)] * WORDS)
        return (
            code.apply(bitwise_xor, code.apply(Bitcast(shift.dtype), left), shift)
            if shift
            else left
        )

    first = [zero] * len(starts)
    if shift:
        first = [code.apply(subtract, zero, each) for each in over_depth(lambda _: [shift], first)]

    def tile(own_rows: Sequence[Index]) -> None:
        meanwhile(own_rows[0])
        totals = over_depth(
            lambda word: [spread(row, word) for row in own_rows], first * len(own_rows)
        )
        places = [(row, LANE + n) for row in own_rows for n in starts]
        if accumulate:  # load before any store, as a row may be in the tile twice
            old = [target.load(code, place, WORDS) for place in places]
            totals = [code.apply(add, *pair) for pair in zip(totals, old, strict=True)]
        for place, total in zip(places, totals, strict=True):
            target.store(code, place, total)

    in_tiles(code, rows, len(starts), tile)
