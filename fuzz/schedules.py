"""Gives small programs the kernels of large ones, and tells which kinds a program gets."""

import contextlib
import os
from unittest import mock

from ferrule_lowering.kernels.dispatch import Dispatch

_TILES = {
    "schedule.kinds.LARGEST_SMALL": 2,
    "schedule.forms._FEWEST_TERMS": 2,
    "schedule.nested_updates._SMALLEST_ROW": 1,
    "schedule.nested_updates._SMALLEST_GAIN": 1,
    "schedule.carries._FEWEST_ELEMENTS": 2,
    "schedule.journal._FEWEST_BYTES": 16,
    "kernels.tiling._TILE": 16,
    "kernels.tiling._SHORTEST_SIDE": 2,
    "kernels.workgroups._WORK_PER_GROUP": 16,
    "kernels.gpu.copies._FEWEST_FOR_RUNS": 4,
    "schedule.gpu.forms._FEWEST_LINES": 2,
    "schedule.gpu.forms._SHORTEST_PART": 4,
    "schedule.gpu.forms._ROW_PARTS": (4, 16),
    "schedule.gpu.forms._COLUMN_PARTS": (2, 8),
    "schedule.gpu.sequences._FEW_UPDATES": 2,
}
_ROWS = {
    "optimize.independence._LEAST_WORK": 200,
    "optimize.residuals._FEWEST_ELEMENTS": 2,
    "kernels.loop._FEWEST_IN_PLACE": 2,
    "kernels.product_forms._SHORTEST_PIECE": 2,
    "schedule.row_choice._FEWEST_ELEMENTS": 4,
    "schedule.row_choice._SHORTEST_ROW": 2,
    "schedule.product_shapes._FEWEST_MULTIPLY_ADDS": 8,
    "schedule.block_choice._LARGEST_WHOLE": 4,
    "schedule.block_choice.BLOCK": 0,
    "kernels.blocks.BLOCK": 3,
    "kernels.blocks._FEWEST_BLOCKS": 1,
    "schedule.choice._SHORTEST_LINE": 3,
    "schedule.gpu.rows._FEWEST_ELEMENTS": 2,
    "schedule.gpu.rows._FEWEST_ROWS": 2,
    "schedule.gpu.rows._MANY_HEADS": 1,
    "schedule.gpu.sequences._LONGEST_LINE": 8,
    "schedule.gpu.sequences._BLOCK": 4,
    "schedule.gpu.sequences._LONG_BLOCK": 6,
    "kernels.gpu.rows.QUERIES": 3,
    "kernels.gpu.steps._LARGEST_FOR_A_THREAD": 4,
    "kernels.gpu.frame.MOST_PRIVATE": 1,
}
_HOST_LOOPS = {
    "schedule.choice._MOST_STEP_EQUATIONS": -1,
    "iree.stacks._SMALLEST_ROW": 1,
    "schedule.gpu.choice._MOST_EQUATIONS": -1,
}
#: For each schedule, thresholds so low that most programs are past them.
THRESHOLDS = {"tiles": _TILES, "rows": _TILES | _ROWS, "host": _TILES | _HOST_LOOPS}


@contextlib.contextmanager
def preferring(schedule):
    with contextlib.ExitStack() as stack:
        for constant, value in THRESHOLDS.get(schedule, {}).items():
            stack.enter_context(mock.patch(f"ferrule_lowering.{constant}", value))
        if schedule:  # the cache knows nothing of thresholds
            stack.enter_context(mock.patch.dict(os.environ, FERRULE_CACHE_MEGABYTES="0"))
        yield


def kinds_in(legal):
    primitives = (equation.primitive for equation in legal.walk())
    return {each.name for each in primitives if isinstance(each, Dispatch) or each.programs}
