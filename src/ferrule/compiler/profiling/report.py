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
    """One kernel. The figures are totals over all its runs in one call."""

    kind: str
    #: The operations that are fused into the kernel.
    operations: str
    runs: int
    seconds: float
    lines: tuple[Location, ...] = ()
    #: None for a loop whose trip count depends on data.
    flops: int | None = None
    bytes: int | None = None
    #: The types of the kernel's results.
    results: str = ""


class Alive(NamedTuple):
    """The arrays of one type, from one source line, that are live at the memory peak."""

    type: str
    arrays: int
    bytes: int
    line: Location | None


class Peaks(NamedTuple):
    """This machine's peak rates per second, measured with a float32 matmul and a sum."""

    flops: float
    bytes: float


class Span(NamedTuple):
    """The run of one workgroup, in seconds since the first workgroup started."""

    row: Row
    start: float
    end: float


@dataclass(frozen=True, repr=False)
class Profile:
    """The result of `profile`. It prints as a table, with the slowest kernel first."""

    rows: tuple[Row, ...]
    machine: Peaks
    #: The total size of the arguments, the weights and the state.
    given_bytes: int
    #: All other arrays that are live at the memory peak.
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
            yield "Line numbers refer to the StableHLO. Export with source=True for Python lines."

    def _time(self, seconds: float, runs: int) -> str:
        return f"{1e3 * seconds:9.3f} {seconds / self.seconds:5.0%} {runs:5}"

    def to_json(self) -> str:
        """Returns all rows and live arrays as JSON, under their Python field names."""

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
        """Returns a trace in the Trace Event Format, for Perfetto. Each workgroup is a slice."""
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
