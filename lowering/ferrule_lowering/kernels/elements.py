"""Reductions and shuffles across the SIMD lanes of vectors."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import ELEMENTWISE, Elementwise
from ferrule.ops.reduce import REDUCERS
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Register


def combiner(kind: str, dtype: DType) -> Elementwise:
    """Returns the binary primitive of a reduction of this kind."""
    if dtype == dtypes.BOOL:
        return ELEMENTWISE[{"max": "bitwise_or", "min": "bitwise_and"}[kind]]
    return ELEMENTWISE[REDUCERS[kind].__name__]


def across_lanes(code: Code, kind: str, x: Register) -> Register:
    """Reduces a vector by halves, which is faster and more accurate than lane by lane."""
    combine = combiner(kind, x.dtype)
    left_over = []
    while x.width > 1:
        half = x.width // 2
        if x.width % 2:
            left_over.append(code.shuffled([x], [x.width - 1]))
        x = code.apply(combine, *(code.shuffled([x], range(at, at + half)) for at in (0, half)))
    for element in left_over:
        x = code.apply(combine, x, element)
    return x


def transposed(code: Code, vectors: Sequence[Register]) -> Sequence[Register]:
    """Transposes n vectors of n equal parts, by interleaving halves. n is a power of two."""
    count, half = len(vectors), len(vectors) // 2
    halves = [[n + side for n in range(at, at + half) for side in (0, count)] for at in (0, half)]
    part = vectors[0].width // count
    halves = [[n * part + lane for n in each for lane in range(part)] for each in halves]
    for _ in range(count.bit_length() - 1):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [code.shuffled([x, y], lanes) for x, y in pairs for lanes in halves]
    return vectors


def sums_of_lanes(code: Code, vectors: Sequence[Register]) -> Register:
    """Returns a vector whose lane `n` is the sum of `vectors[n]`.

    The width of the vectors must be a power of two, and at least their number.
    """
    count, length, add = len(vectors), vectors[0].width, ELEMENTWISE["add"]
    level = [*vectors, *[vectors[-1]] * ((1 << (count - 1).bit_length()) - count)]

    def halved(*operands: Register) -> Register:
        starts = range(0, sum(x.width for x in operands), length)
        low = [start + n for start in starts for n in range(length // 2)]
        halves = (code.shuffled(operands, [n + at for n in low]) for at in (0, length // 2))
        return code.apply(add, *halves)

    while length > 1:
        level = [halved(*level[n : n + 2]) for n in range(0, len(level), 2)]
        length //= 2
    return level[0] if level[0].width == count else code.shuffled(level, range(count))


def joined_vectors(code: Code, vectors: Sequence[Register]) -> Register:
    if vectors[0].width == 1:
        return code.gathered(vectors)
    whole = vectors[0]
    for each in vectors[1:]:
        whole = code.shuffled([whole, each], range(whole.width + each.width))
    return whole
