"""Caches exact results on fixed arrays across runs, such as widened weights, the main cost."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import NumPyArray
from ferrule.ir import Primitive
from ferrule.ops.pointwise import Convert, multiply
from ferrule.ops.shape import Linear
from ferrule.rounding.hooks import Hook
from ferrule.rounding.model import rounds

_MOST_BYTES = 2**31
#: Results on smaller arrays are not cached.
_FEWEST_ELEMENTS = 2**10


class ExactWork:
    def __init__(self, fixed: Sequence[NumPyArray] = ()) -> None:
        """Nothing may write to the `fixed` arrays while this is in use."""
        self._fixed = {id(x): x for x in fixed if x.size >= _FEWEST_ELEMENTS}
        #: None marks a result that is not cached, as it is inexact or the cache is full.
        self._results: dict[Hashable, NumPyArray | None] = {}
        self._room = _MOST_BYTES

    def before(self, hook: Hook) -> Hook:
        """Returns a hook that answers from the cache where it can, and otherwise calls `hook`."""

        def answer(primitive: Primitive, *operands: NumPyArray) -> Any:
            if not (operands and all(id(x) in self._fixed for x in operands)):
                return hook(primitive, *operands)
            if not (isinstance(primitive, Convert | Linear) or primitive == multiply):
                return hook(primitive, *operands)
            if (key := (primitive, *map(id, operands))) not in self._results:
                self._results[key] = self._if_exact(primitive, operands)
            known = self._results[key]
            return hook(primitive, *operands) if known is None else known

        return answer if self._fixed else hook

    def _if_exact(self, primitive: Primitive, operands: Sequence[NumPyArray]) -> NumPyArray | None:
        if self._room < 0:
            return None
        y = np.asarray(primitive.evaluate(*operands))
        if rounds(primitive, operands) and not _is_exact_product(y, *operands):
            return None
        self._room -= 0 if np.may_share_memory(y, operands[0]) else y.nbytes
        return self._fixed.setdefault(id(y), y)


def _is_exact_product(y: NumPyArray, *factors: NumPyArray) -> bool:
    """Whether a float32 product is exact and has no denormal, which a target might flush."""
    if len(factors) != 2 or y.dtype != dtypes.FLOAT32:
        return False
    is_denormal = (y != 0) & (np.abs(y) < np.finfo(y.dtype).tiny)
    return np.array_equal(np.multiply(*factors, dtype=np.float64), y) and not is_denormal.any()
