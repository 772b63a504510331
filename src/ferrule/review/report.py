"""What a comparison found, as data. Every format is written from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ferrule.review.costs import Costs
from ferrule.source import Location


class Line(NamedTuple):
    #: "-" for the old side, "+" for the new, and " " for context.
    sign: str
    text: str
    #: In the text of its side. Context is of the new side.
    number: int | None = None
    #: The value that it defines, and those that it uses.
    name: str = ""
    operands: Sequence[str] = ()
    #: For context, how the old side has it.
    before: "Line | None" = None


class Source(NamedTuple):
    """A line of Python, with the sign of the side that alone has it."""

    sign: str
    place: Location


class Hunk(NamedTuple):
    """One edit, as it looks at the first of the places where it was made."""

    places: list[str]
    lines: list[Line]
    notes: list[str]
    sources: Sequence[Source] = ()


class Difference(NamedTuple):
    """Of one result, when both sides are run."""

    result: str
    #: "identical", "rounding" or "different".
    verdict: str
    absolute: float | None = None
    relative: float | None = None
    #: The inputs on which it was largest.
    inputs: str = ""


class Run(NamedTuple):
    differences: Sequence[Difference] = ()
    #: Why there are none.
    obstacle: str = ""
    inputs: str = "seeded inputs"


@dataclass
class Section:
    """One function of one file, or the stored arrays of a bundle."""

    title: str
    #: "same", "changed", "added" or "removed".
    status: str
    signature: Sequence[Line] = ()
    costs: tuple[Costs, Costs] | None = None
    warnings: Sequence[str] = ()
    hunks: Sequence[Hunk] = ()
    notes: Sequence[str] = ()
    run: Run | None = None
    #: For each side, its whole text and the numbers of the lines that changed.
    texts: Sequence[tuple[str, set[int]]] = field(default=(), repr=False)
