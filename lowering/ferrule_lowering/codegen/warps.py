"""Interprets the operations that the 32 threads of a warp execute together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule_lowering.codegen import ir

#: From the PTX manual's "Matrix Fragments for mma.m16n8k16": for each thread and each element of
#: its fragment, the row and the column in the matrix.
_GROUP, _MEMBER = np.divmod(np.arange(ir.WARP)[:, None], 4)
_EIGHT, _FOUR = np.arange(8), np.arange(4)
_LEFT = _GROUP + 8 * (_EIGHT // 2 % 2), 2 * _MEMBER + _EIGHT % 2 + 8 * (_EIGHT // 4)
_RIGHT = 2 * _MEMBER + _FOUR % 2 + 8 * (_FOUR // 2), _GROUP + 0 * _FOUR
_SUMS = _GROUP + 8 * (_FOUR // 2), 2 * _MEMBER + _FOUR % 2


def run(statement: ir.Exchange | ir.TensorProduct, lanes: Sequence[dict[int, Any]]) -> None:
    """Runs a warp operation. `lanes` holds the registers of each of the warp's threads."""
    if isinstance(statement, ir.Exchange):
        number = statement.value.number
        results = [lanes[lane ^ statement.distance][number] for lane in range(ir.WARP)]
    else:

        def matrix(shape: tuple[int, int], places: Any, registers: ir.Registers) -> Any:
            whole = np.empty(shape)
            whole[places] = [np.concatenate([own[x.number] for x in registers]) for own in lanes]
            return whole

        given = statement.operands
        product = matrix((16, 16), _LEFT, given[:4]) @ matrix((16, 8), _RIGHT, given[4:6])
        results = list((product + matrix((16, 8), _SUMS, given[6:])).astype(np.float32)[_SUMS])
    for own, result in zip(lanes, results, strict=True):
        own[statement.result.number] = result
