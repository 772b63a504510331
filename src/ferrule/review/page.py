"""The report as one HTML page. It has no script, and loads nothing."""

import html
from collections.abc import Iterable, Iterator, Sequence

from ferrule.review import formats
from ferrule.review.picture import picture
from ferrule.review.report import Hunk, Line, Section
from ferrule.wording import printable

#: A text of more lines than this shows only those near a change.
_MOST_LINES, _NEAR, _LONGEST_LINE = 3000, 3, 400
_CLASSES = {"-": "removed", "+": "added", " ": "same"}
_STYLE = """
:root { color-scheme: light dark; --line: #8885; --dim: #777; }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; max-width: 100em; padding: 0 1em; }
h1 { font-size: 1.3em; } h2 { font-size: 1.15em; } h3 { font-size: 1em; margin: 1.8em 0 .4em; }
h1, h2, h3, p { overflow-wrap: anywhere; }
td, th { padding: .1em .9em .1em 0; text-align: right; white-space: pre; }
td:first-child { text-align: left; }
.removed { --ink: #d1242f; --tint: #d1242f22; } .added { --ink: #1a7f37; --tint: #2da44e26; }
.altered { --ink: #b7791f; --tint: #d4a72c33; } .same { --ink: var(--dim); --tint: transparent; }
.warning { border-left: 4px solid #d4a72c; background: #d4a72c22; padding: .4em .8em; }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: .8em; margin-bottom: .8em; }
.code { border: 1px solid var(--line); border-radius: 6px; min-width: 0; }
.code, svg { font: 12px/1.6 ui-monospace, monospace; }
.code div { background: var(--tint); padding: 0 .5em 0 4.5em; text-indent: -4em; }
.code div { white-space: pre-wrap; overflow-wrap: anywhere; }
.code span { color: var(--dim); display: inline-block; text-indent: 0; width: 4em; }
.code b { display: block; padding: .2em .5em; border-bottom: 1px solid var(--line); }
svg { max-width: 100%; } text { fill: currentColor; text-anchor: middle; }
rect { fill: color-mix(in srgb, var(--ink) 12%, Canvas); stroke: var(--ink); }
circle { fill: var(--ink); }
path { fill: none; stroke: var(--ink); stroke-width: 1.5; } path.removed { stroke-dasharray: 4 3; }
summary { cursor: pointer; margin: .8em 0 .6em; } .aside { color: var(--dim); font-size: .9em; }
@media (max-width: 45em) {
  body { margin: 1em auto; } .sides { grid-template-columns: 1fr; }
  td, th { white-space: pre-wrap; }
}
"""


def _element(tag: str, text: str, kind: str = "") -> str:
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{html.escape(printable(text))}</{tag}>"


def page(labels: formats.Labels, sections: Sequence[Section]) -> str:
    title = formats.verdict(labels, sections)
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width">',
            '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
            "style-src 'unsafe-inline'\">",
            _element("title", title),
            f"<style>{_STYLE}</style>",
            _element("h1", title),
            *(part for section in formats.shown(sections) for part in _section(labels, section)),
            "</html>\n",
        ]
    )


def _section(labels: formats.Labels, section: Section) -> Iterator[str]:
    if section.title or section.status in ("added", "removed"):
        yield _element("h2", f"{section.title} ({section.status})")
    yield from (_element("p", f"Warning: {text}", "warning") for text in section.warnings)
    yield from (
        _element("p", text) for text in (formats.run_lines(section.run) if section.run else ())
    )
    if section.signature or section.costs:
        yield _element("p", f"The signature {'changed:' if section.signature else 'is the same.'}")
    if section.signature:
        yield _sides(labels, formats.abridged(section.signature))
    if section.costs:
        rows = [
            "".join(_element("td", cell) for cell in row)
            for row in formats.cost_rows(*section.costs)
        ]
        yield f"<table><tr><th><th>before<th>after<th>change<tr>{'<tr>'.join(rows)}</table>"
    yield from (_element("p", text, "aside") for text in formats.assumptions(section))
    for number, hunk in enumerate(section.hunks[: formats.MOST_HUNKS]):
        yield from _hunk(labels, hunk, is_open=not number)
    yield from (_element("p", text) for text in [*formats.more_hunks(section), *section.notes])
    if section.texts:
        whole = map(_code, labels, map(_listing, section.texts, "-+"))
        yield "<details><summary>Both texts</summary>"
        yield f'<div class="sides">{"".join(whole)}</div></details>'


def _hunk(labels: formats.Labels, hunk: Hunk, is_open: bool) -> Iterator[str]:
    """Renders one edit. Its Python lines are always visible; its operations may be collapsed."""
    lines = formats.abridged(hunk.lines)
    yield _element("h3", formats.heading(hunk))
    if hunk.sources:
        first = hunk.sources[-1].place
        title = " in ".join(filter(None, [first.short_path, first.scope]))
        yield _code(title, [Line(sign, place.code, place.line) for sign, place in hunk.sources])
    yield from (_element("p", note) for note in hunk.notes)
    yield f"<details{' open' * (is_open or not hunk.sources)}><summary>Operations</summary>"
    yield f"{_sides(labels, lines)}{picture(lines)}</details>"


def _sides(labels: formats.Labels, lines: Sequence[Line]) -> str:
    old = [line.before or line for line in lines if line.sign != "+"]
    new = [line for line in lines if line.sign != "-"]
    return f'<div class="sides">{_code(labels[0], old)}{_code(labels[1], new)}</div>'


def _code(label: str, lines: Iterable[Line]) -> str:
    rows = (
        f'<div class="{_CLASSES[line.sign]}"><span>{line.sign.strip()}{line.number or ""}</span>'
        f"{html.escape(printable(line.text))}</div>"
        for line in lines
    )
    return f'<div class="code">{_element("b", label)}{"".join(rows)}</div>'


def _listing(side: tuple[str, set[int]], sign: str) -> Iterator[Line]:
    lines, changed = side[0].rstrip().split("\n"), side[1]
    near = {number + offset for number in changed for offset in range(-_NEAR, _NEAR + 1)}
    numbers = [n for n in range(1, len(lines) + 1) if n in near or len(lines) <= _MOST_LINES]
    for number in numbers[:_MOST_LINES]:
        text = lines[number - 1].expandtabs(2)
        text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
        yield Line(sign if number in changed else " ", text, number)
