"""Chooses the argument that a value is named after.

It is the one that joined the value's ancestors last. Unlike a count of operations, that does not
change when an edit puts one in between.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

#: An argument that joins more often than this is shared by the layers, and tells none apart.
_MOST_JOINS = 4


class Anchor(NamedTuple):
    #: When the argument joined. It is 0 for a value that depends on nothing else.
    time: int = 0
    name: str = ""


UNANCHORED = Anchor()


class Anchors:
    def __init__(self) -> None:
        self._joins: Counter[str] = Counter()
        self._time = 1

    def of_result(self, operands: Sequence[Anchor], outer: Anchor) -> Anchor:
        """Among equals the last operand wins, as that is where a layer's weights usually stand."""
        named = list(dict.fromkeys(anchor for anchor in reversed(operands) if anchor.name))
        if len(named) <= 1:
            return named[0] if named else outer
        self._time += 1
        self._joins.update(anchor.name for anchor in named if not anchor.time)
        for anchor in named:
            if not anchor.time and self._joins[anchor.name] <= _MOST_JOINS:
                return Anchor(self._time, anchor.name)
        latest = max(named, key=lambda anchor: anchor.time)
        return Anchor(latest.time or 1, latest.name)
