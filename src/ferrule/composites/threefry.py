"""The Threefry-2x32 block cipher with 20 rounds.

It is specified in Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
"""

from dataclasses import dataclass

import numpy as np

from ferrule import dtypes
from ferrule.composites.base import Composite
from ferrule.ir import Var
from ferrule.ops.elementwise import bitwise_or, bitwise_xor, left_shift, right_shift
from ferrule.ops.pointwise import add, convert

_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_KEY_PARITY = 0x1BD11BDA


@dataclass(frozen=True)
class Threefry(Composite):
    """Encrypts each counter with its key. All are uint64, with the first word in the high bits."""

    def decompose(self, key: Var, counter: Var) -> Var:
        schedule = _words(key)
        schedule.append(bitwise_xor(bitwise_xor(*schedule), _KEY_PARITY))
        first, second = map(add, _words(counter), schedule)
        for group in range(1, 6):
            for rotation in _ROTATIONS[(group - 1) % 2]:
                first = add(first, second)
                turned = left_shift(second, rotation), right_shift(second, 32 - rotation)
                second = bitwise_xor(bitwise_or(*turned), first)
            first = add(first, schedule[group % 3])
            second = add(second, add(schedule[(group + 1) % 3], group))
        top, bottom = (convert(word, dtypes.UINT64) for word in (first, second))
        return bitwise_or(left_shift(top, 32), bottom)


def _words(x: Var) -> list[Var]:
    return [convert(part, np.dtype(np.uint32)) for part in (right_shift(x, 32), x)]
