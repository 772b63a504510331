"""The layout of the log in which a timed module's workgroups record when they ran."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ferrule.ir import Equation, Program

#: The int64 words of a record. `step` is the first of a loop's steps that this dispatch takes.
FIELDS = "site", "step", "size0", "size1", "workgroup", "start", "end"
#: The number of fields that a kernel call passes in, along with the log's address.
GIVEN = FIELDS.index("workgroup")
#: The log starts with the number of records so far, and the number that it has room for.
HEADER = 2


class Site(NamedTuple):
    """A call site of a kernel in the module."""

    equation: Equation
    symbol: str
    #: The sizes that depend on data, and whose values the records hold.
    sizes: list[str]


@dataclass
class Timing:
    """Passed to the writer to request a timed module, and filled in as the module is written."""

    sites: list[Site] = field(default_factory=list)
    #: The plan of each function.
    plans: dict[str, Program] = field(default_factory=dict)
