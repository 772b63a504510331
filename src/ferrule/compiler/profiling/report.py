"""A profile as data, as a table, as JSON and as a trace."""

import heapq
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ferrule.source import Location
from ferrule.wording import amount, printable

_MOST_ROWS, _MOST_LINES, _MOST_ARRAYS, _LONGEST_LINE = 12, 5, 5, 150


class Row(NamedTuple):
    """A kernel. The figures are for all its runs in one call."""

    kind: str
    #: The operations that it fuses.
    operations: str
    runs: int
    seconds: float
    lines: tuple[Location, ...] = ()
    #: None for a loop whose steps depend on data.
    flops: int | None = None
    bytes: int | None = None
    #: The types of its results.
    results: str = ""


class Alive(NamedTuple):
    """Arrays of one type from one line."""

    type: str
    arrays: int
    bytes: int
    line: Location | None


class Peaks(NamedTuple):
    """What this machine reaches in a second, with a float32 product and with a sum."""

    flops: float
    bytes: float


class Span(NamedTuple):
    """One workgroup, in seconds from the start of the first."""

    row: Row
    start: float
    end: float


@dataclass(frozen=True, repr=False)
class Profile:
    """It prints as a table, from the slowest kernel down."""

    rows: tuple[Row, ...]
    machine: Peaks
    #: Of the arguments, the weights and the state.
    given_bytes: int
    #: The other arrays, at the moment when they take the most memory.
    alive: tuple[Alive, ...]
    _spans: tuple[Span, ...]
    _has_source: bool

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.rows)

    @property
    def peak_bytes(self) -> int:
        return sum(each.bytes for each in self.alive)

    def __repr__(self) -> str:
        return "\n".join(printable(line)[:_LONGEST_LINE].rstrip() for line in self._table())

    def _table(self) -> Iterator[str]:
        flops, traffic = (peak / 1e9 for peak in self.machine)
        yield (
            f"A call takes {1e3 * self.seconds:.4g} ms. This machine reaches {flops:.0f} GFLOP/s, "
            f"and {traffic:.0f} GB/s from memory."
        )
        yield ""
        yield f"{'ms':>9} {'share':>5} {'runs':>5} {'GFLOP/s':>7} {'GB/s':>6}  kernel"
        for row in self.rows[:_MOST_ROWS]:
            rates = (f"{x / row.seconds / 1e9:.1f}" if x and row.seconds else "" for x in row[5:7])
            figures = self._time(row.seconds, row.runs) + " {:>7} {:>6}  ".format(*rates)
            yield f"{figures}{' '.join(filter(None, [row.kind, row.results]))}: {row.operations}"
            shown = [line.in_full() for line in row.lines[:_MOST_LINES]]
            shown += [f"and {len(row.lines) - len(shown)} more lines"] * (
                len(row.lines) > len(shown)
            )
            yield from (f"{'':12}{line}" for line in shown)
        if rest := self.rows[_MOST_ROWS:]:
            time = self._time(sum(row.seconds for row in rest), sum(row.runs for row in rest))
            yield f"{time}{'':17}{len(rest)} more kernels"
        yield ""
        yield (
            f"Peak memory is {amount(self.peak_bytes, 'B')}, "
            f"beside {amount(self.given_bytes, 'B')} of arguments, weights and state."
        )
        for kind, count, size, line in self.alive[:_MOST_ARRAYS]:
            place = f" from {line.in_full()}" if line else ""
            yield f"{amount(size, 'B'):>9}  {f'{count} of ' * (count > 1)}{kind}{place}"
        if not self._has_source:
            yield "The lines are of the bundle's text. Export with source=True for Python's."

    def _time(self, seconds: float, runs: int) -> str:
        return f"{1e3 * seconds:9.3f} {seconds / self.seconds:5.0%} {runs:5}"

    def to_json(self) -> str:
        """Every row and array, with the fields that they have in Python."""

        def line(x: Location) -> dict[str, Any]:
            return {"path": x.path, "line": x.line, "function": x.scope, "code": x.code}

        fields = {
            "seconds": self.seconds,
            "machine": self.machine._asdict(),
            "rows": [row._asdict() | {"lines": list(map(line, row.lines))} for row in self.rows],
            "peak_bytes": self.peak_bytes,
            "given_bytes": self.given_bytes,
            "alive": [x._asdict() | {"line": x.line and line(x.line)} for x in self.alive],
        }
        return json.dumps(fields, indent=2)

    def to_trace(self) -> str:
        """In the Trace Event Format, which Perfetto opens. Each workgroup is a slice."""
        events, free, busy = [], list[int](), list[tuple[float, int]]()
        details = {row: {"lines": [x.in_full() for x in row.lines]} for row in self.rows}
        for row, start, end in sorted(self._spans, key=lambda span: span.start):
            while busy and busy[0][0] < start:
                heapq.heappush(free, heapq.heappop(busy)[1])
            track = heapq.heappop(free) if free else len(busy) + 1
            heapq.heappush(busy, (end, track))
            name = " ".join([row.kind, *(line.scope for line in row.lines[:1])])
            times = {"ts": 1e6 * start, "dur": 1e6 * (end - start)}
            events.append(
                {"name": name, "ph": "X", "pid": 1, "tid": track, **times, "args": details[row]}
            )
        return json.dumps({"traceEvents": events})
