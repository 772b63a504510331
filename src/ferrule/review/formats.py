"""The report for a terminal, as Markdown and as JSON, and the wording that all formats share."""

import html
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ferrule import dims
from ferrule.dims import Size
from ferrule.review.costs import Costs, at_large
from ferrule.review.report import Hunk, Line, Run, Section
from ferrule.source import Location
from ferrule.wording import amount, printable

Labels = tuple[str, str]

#: Limits on how much of each list is printed. The JSON format has no limits.
MOST_LINES, MOST_HUNKS, _MOST_COUNTS, _MOST_TERMS = 24, 20, 4, 2
#: GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT = 60_000
_STYLES = {"-": "red", "+": "green", " ": "", "@": "cyan", "!": "yellow"}


def shown(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.status != "same" or section.run]


def verdict(labels: Labels, sections: Sequence[Section]) -> str:
    changed = sum(section.status != "same" for section in sections)
    if not changed:
        return f"{labels[0]} and {labels[1]} are the same graph."
    share = f" in {changed} of {len(sections)} parts" if len(sections) > 1 else ""
    return f"{labels[0]} and {labels[1]} differ{share}{_outcome(sections)}."


def _outcome(sections: Sequence[Section]) -> str:
    """Returns a clause for the first line if the results agree although the graphs differ."""
    runs = [each.run for each in sections if each.status != "same"]
    verdicts = {x.verdict for run in runs if run for x in run.differences}
    if "different" in verdicts or not all(run and not run.obstacle for run in runs):
        return ""
    how = "differ only by rounding" if "rounding" in verdicts else "are identical"
    return f", but their results {how}"


def figure(size: Size, unit: str) -> str:
    """Formats a symbolic amount, as in "3.2 M * batch + 12 k"."""
    terms = sorted(dims.terms(size), key=lambda term: -len(term[0]))
    parts = [
        f"{amount(count, unit)}{f' * {dims.from_terms([(factors, 1)])}' * bool(factors)}"
        for factors, count in terms[:_MOST_TERMS]
    ]
    return " + ".join(parts + ["..."] * (len(terms) > _MOST_TERMS)) or amount(0, unit)


def cost_rows(old: Costs, new: Costs) -> list[tuple[str, str, str, str]]:
    """Returns the rows of the cost table: a measure, its old and new values, and the change."""

    def row(
        name: str, first: Size, second: Size, unit: str | None = None
    ) -> tuple[str, str, str, str]:
        a, b = at_large(first), at_large(second)
        if unit is None:
            return name, f"{a:,}", f"{b:,}", f"{b - a:+,}" if a != b else "same"
        share = (
            f"{100 * (b - a) / a:+.2g}%"
            if a and abs(b - a) < a
            else f"x{b / a:.3g}"
            if a
            else "new"
        )
        return name, figure(first, unit), figure(second, unit), share if a != b else "same"

    names = [name for name in old.counts | new.counts if old.counts[name] != new.counts[name]]
    names.sort(key=lambda name: (-abs(old.counts[name] - new.counts[name]), name))
    return [
        row("FLOPs", old.flops, new.flops, ""),
        row("peak memory", old.peak_bytes, new.peak_bytes, "B"),
        row("operations", old.counts.total(), new.counts.total()),
        *(row(f"  {name}", old.counts[name], new.counts[name]) for name in names[:_MOST_COUNTS]),
    ]


def assumptions(section: Section) -> list[str]:
    return list(dict.fromkeys(text for each in section.costs or () for text in each.assumptions))


def heading(hunk: Hunk) -> str:
    places = [place for place in dict.fromkeys(hunk.places) if place]
    listed = ", ".join(places if len(places) <= 3 else [*places[:2], f"... {places[-1]}"])
    number = next((line.number for sign in "+-" for line in hunk.lines if line.sign == sign), None)
    parts = [f"{len(hunk.places)} times"] * (len(hunk.places) > 1)
    return ", ".join([*parts, *[f"near {listed}"] * bool(listed), f"line {number}"])


def abridged(lines: Sequence[Line]) -> list[Line]:
    """Shortens a long hunk to at most `MOST_LINES // 2` consecutive lines of each sign."""
    kept: list[Line] = []
    if len(lines) <= MOST_LINES:
        return list(lines)
    for sign, run in itertools.groupby(lines, lambda line: line.sign):
        some = list(run)
        kept += some[: MOST_LINES // 2]
        if (rest := len(some) - MOST_LINES // 2) > 0:
            kept.append(Line(sign, f"... and {rest:,} more"))
    return (
        kept
        if len(kept) <= 2 * MOST_LINES
        else [*kept[:MOST_LINES], Line(" ", f"... {len(lines):,} lines in all")]
    )


def limited(texts: Sequence[str]) -> list[str]:
    rest = len(texts) - MOST_LINES
    return [*texts[:MOST_LINES], f"... and {rest:,} more"] if rest > 0 else list(texts)


def more_hunks(section: Section) -> list[str]:
    rest = len(section.hunks) - MOST_HUNKS
    return [f"{rest:,} more edits are not shown. The JSON format has them all."] * (rest > 0)


def run_lines(run: Run) -> list[str]:
    if run.obstacle:
        return [f"Not run: {run.obstacle}"]
    unlike = [each for each in run.differences if each.verdict != "identical"]
    if not unlike:
        return [f"On {run.inputs} the results are identical."]
    how = "" if any(each.verdict == "different" for each in unlike) else " only by rounding"
    unlike.sort(key=lambda each: -math.inf if each.relative is None else -each.relative)
    return [
        f"On {run.inputs} {len(unlike)} of {len(run.differences)} results differ{how}:",
        *(
            f"  {each.result}: it has another shape, or is on one side only"
            if each.absolute is None
            else f"  {each.result}: by up to {each.absolute:.3g}, "
            f"{each.relative:.3g} times its largest value{f', {each.inputs}' * bool(each.inputs)}"
            for each in unlike[:2]
        ),
    ]


def _changes(section: Section) -> Iterator[tuple[str, str]]:
    """Yields (sign, line) pairs, in the manner of a unified diff."""
    for hunk in section.hunks[:MOST_HUNKS]:
        yield "@", f"@@ {heading(hunk)} @@"
        yield from ((sign, f"{sign} {place.in_full()}") for sign, place in hunk.sources)
        yield from ((line.sign, f"{line.sign} {line.text}") for line in abridged(hunk.lines))
        yield from ((" ", f"  ({note})") for note in limited(hunk.notes))


def terminal(labels: Labels, sections: Sequence[Section]) -> Iterator[tuple[str, str]]:
    """Yields the report as (style, line) pairs."""
    yield "bold", printable(verdict(labels, sections))
    for section in shown(sections):
        yield "", ""
        if section.title or section.status in ("added", "removed"):
            yield "bold", printable(f"{section.title} ({section.status})".lstrip())
        yield from ((_STYLES[sign], printable(text)) for sign, text in _section_lines(section))


def _section_lines(section: Section) -> Iterator[tuple[str, str]]:
    if section.signature or section.costs:
        yield " ", f"The signature {'changed:' if section.signature else 'is the same.'}"
    yield from ((line.sign, f"{line.sign} {line.text}") for line in abridged(section.signature))
    rows = cost_rows(*section.costs) if section.costs else []
    width = max((len(row[0]) for row in rows), default=0)
    yield from ((" ", f"{name:{width}} {a:>9} -> {b:<9} {change}") for name, a, b, change in rows)
    yield from ((" ", text) for text in assumptions(section))
    yield from (("!", f"Warning: {text}") for text in limited(section.warnings))
    yield from ((" ", text) for text in (run_lines(section.run) if section.run else ()))
    for sign, text in _changes(section):
        yield from [(" ", "")] * (sign == "@")
        yield sign, text
    yield from ((" ", text) for text in [*more_hunks(section), *limited(section.notes)])


def _prose(text: str) -> str:
    """Escapes `text` for Markdown, and keeps @ and # from becoming mentions or links."""
    text = re.sub(r"[\\`*_\[\]|~$!:]", r"\\\g<0>", html.escape(printable(text), quote=False))
    return re.sub(r"[@#]|www(?=\.)", r"\g<0>&#8203;", text)


def _block(lines: Sequence[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}diff\n{text}\n{fence}"


def markdown(labels: Labels, sections: Sequence[Section]) -> str:
    parts, room = [f"**StableHLO:** {_prose(verdict(labels, sections))}"], _LONGEST_COMMENT
    for part in (part for section in shown(sections) for part in _section_markdown(section)):
        if (room := room - len(part) - 2) < 0:
            parts.append("The rest is too long for a comment.")
            break
        parts.append(part)
    return "\n\n".join(parts) + "\n"


def _section_markdown(section: Section) -> Iterator[str]:
    if section.title or section.status in ("added", "removed"):
        yield f"### {_prose(section.title)} ({section.status})"
    if section.signature:
        yield "**The signature changed.**"
        yield _block([f"{line.sign} {line.text}" for line in abridged(section.signature)])
    if section.costs:
        yield from ["The signature is the same."] * (not section.signature)
        rows = (" | ".join(map(_prose, row)) for row in cost_rows(*section.costs))
        yield "\n".join(
            ["| | before | after | change |", "|---|--:|--:|--:|", *map("| {} |".format, rows)]
        )
    yield from assumptions(section)
    yield from (f"> **Warning:** {_prose(text)}" for text in limited(section.warnings))
    if section.run:
        first, *rest = run_lines(section.run)
        yield "\n".join([_prose(first), *(f"- {_prose(text.strip())}" for text in rest)])
    if section.hunks:
        yield _block([text for _, text in _changes(section)])
    yield from map(_prose, [*more_hunks(section), *limited(section.notes)])


def data(labels: Labels, sections: Sequence[Section]) -> dict[str, Any]:
    def lines(some: Sequence[Line]) -> list[dict[str, Any]]:
        return [{"sign": line.sign, "text": line.text, "line": line.number} for line in some]

    def costs(each: Costs) -> dict[str, Any]:
        figures = {"flops": each.flops, "peak_bytes": each.peak_bytes}
        formulas = {f"{key}_formula": str(size) for key, size in figures.items()}
        numbers = {key: at_large(size) for key, size in figures.items()}
        return {**numbers, **formulas, "operations": dict(each.counts)}

    def source(sign: str, x: Location) -> dict[str, Any]:
        return {
            "sign": sign,
            "path": x.short_path,
            "line": x.line,
            "function": x.scope,
            "code": x.code,
        }

    def run(found: Run) -> dict[str, Any]:
        results = [
            {key: str(x) if x == math.inf else x for key, x in each._asdict().items()}
            for each in found.differences
        ]
        return {"not_run": found.obstacle or None, "results": results}

    parts = [
        {
            "name": each.title,
            "status": each.status,
            "signature": lines(each.signature),
            "costs": each.costs and {"before": costs(each.costs[0]), "after": costs(each.costs[1])},
            "warnings": list(each.warnings),
            "run": each.run and run(each.run),
            "edits": [
                {
                    "count": len(x.places),
                    "places": x.places,
                    "lines": lines(x.lines),
                    "source": [source(*each) for each in x.sources],
                    "notes": x.notes,
                }
                for x in each.hunks
            ],
            "notes": [*assumptions(each), *each.notes],
        }
        for each in sections
    ]
    same = all(section.status == "same" for section in sections)
    return {"before": labels[0], "after": labels[1], "same": same, "parts": parts}
