"""Reductions over a batch that only decide how much work is done, and not its results.

A kernel may apply one to a single batch element. Each element then takes its own branches, and
leaves a loop after its own last step.
"""

from dataclasses import dataclass

from ferrule.ops.reduce import Reduce

#: How `vmap` tests whether any batch element is active. A proof turns it into a `BatchTest`.
ANY = Reduce("max", (0,))


@dataclass(frozen=True)
class BatchTest(Reduce):
    """Reduces a boolean for each batch element to one."""


@dataclass(frozen=True)
class AnyTakes(BatchTest):
    """Enters a branch whose results are used only for the batch elements that take it."""


@dataclass(frozen=True)
class AnyGoesOn(BatchTest):
    """Continues a loop whose step changes only the batch elements that are still active."""


@dataclass(frozen=True)
class NoneFailed(BatchTest):
    """Ends the loops once a batch element has failed a check. Others stop after their chunk."""


ANY_TAKES, ANY_GOES_ON = AnyTakes("max", (0,)), AnyGoesOn("max", (0,))
NONE_FAILED = NoneFailed("min", (0,))
