"""Compares two StableHLO modules as dataflow graphs, and reports what changed.

Its modules are imported on first use, as most programs compare nothing.
"""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ferrule.review.comparison import Diff


def diff(a: Any, b: Any, *, run: bool = False, inputs: Any = None) -> Diff:
    """Compares `a` and `b` as dataflow graphs. Returns a printable `Diff`, true if they differ.

    Each is a `Program`, StableHLO text or bytecode, the path of a file, a bundle or a folder, or
    "REVISION:PATH" in git. `run=True` also compares their results on seeded inputs. `inputs` runs
    both on your own inputs: a tuple of arguments, a dict by parameter name, or a list of either.

    >>> x = np.ones(3)
    >>> bool(fr.diff(fr.program(np.sin, x), fr.program(np.cos, x)))
    True
    """
    from ferrule.review.comparison import compare_sides
    from ferrule.review.sources import gather

    with ExitStack() as cleanup:
        return compare_sides(gather(a, "before", cleanup), gather(b, "after", cleanup), run, inputs)
