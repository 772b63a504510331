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
    #: The line number in its side's text. Context lines use the new side's.
    number: int | None = None
    #: The name of the value that the line defines, and the names of its operands.
    name: str = ""
    operands: Sequence[str] = ()
    #: For a context line, the same line on the old side.
    before: "Line | None" = None


class Source(NamedTuple):
    """A line of Python. The sign is "-" or "+" if only one side has the line."""

    sign: str
    place: Location


class Hunk(NamedTuple):
    """One edit, shown at the first of the `places` where it was made."""

    places: list[str]
    lines: list[Line]
    notes: list[str]
    sources: Sequence[Source] = ()


class Difference(NamedTuple):
    """How one result differs when both sides are run."""

    result: str
    #: "identical", "rounding" or "different".
    verdict: str
    absolute: float | None = None
    relative: float | None = None
    #: The label of the inputs on which the difference was largest.
    inputs: str = ""


class Run(NamedTuple):
    differences: Sequence[Difference] = ()
    #: Why the sides could not be run, if they were not.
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
