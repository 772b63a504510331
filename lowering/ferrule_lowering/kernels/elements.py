"""What combines or moves the lanes of vectors."""

from collections.abc import Sequence

from ferrule import dtypes
from ferrule.dtypes import DType
from ferrule.ops.pointwise import ELEMENTWISE, Elementwise
from ferrule.ops.reduce import REDUCERS
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.ir import Register


def combiner(kind: str, dtype: DType) -> Elementwise:
    """The primitive that a reduction of this kind folds with."""
    if dtype == dtypes.BOOL:
        return ELEMENTWISE[{"max": "bitwise_or", "min": "bitwise_and"}[kind]]
    return ELEMENTWISE[REDUCERS[kind].__name__]


def across_lanes(code: Code, kind: str, x: Register) -> Register:
    """Folds a vector by halves, which is both faster and more accurate than lane by lane."""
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
    """Of as many vectors as each has lanes, a power of two. Each round interleaves the halves."""
    count, half = len(vectors), len(vectors) // 2
    halves = [[n + side for n in range(at, at + half) for side in (0, count)] for at in (0, half)]
    for _ in range(count.bit_length() - 1):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [code.shuffled([x, y], lanes) for x, y in pairs for lanes in halves]
    return vectors
