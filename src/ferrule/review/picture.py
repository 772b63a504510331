"""Draws the changed part of a graph as SVG."""

import html
from collections import defaultdict
from collections.abc import Sequence

from ferrule.review.report import Line
from ferrule.wording import printable

_WIDTH, _HEIGHT, _GAP, _LETTERS, _MOST_OPERANDS = 200, 26, 26, 26, 6
#: The CSS class of a box or an arrow, by the signs of the lines in which it occurs.
_CLASSES = {"-": "removed", "+": "added", "+-": "altered"}


def _class(signs: set[str]) -> str:
    return _CLASSES.get("".join(sorted(signs)), "same")


def picture(lines: Sequence[Line]) -> str:
    """Returns the SVG. Each value is a box, one row below the lowest of its operands."""
    boxes: dict[str, set[str]] = {}
    arrows: dict[tuple[str, str], set[str]] = defaultdict(set)
    both_sides = [*lines, *(line.before for line in lines if line.before)]
    for line in filter(lambda line: line.name, both_sides):
        for operand in line.operands[:_MOST_OPERANDS]:
            boxes.setdefault(operand, set())
            arrows[operand, line.name].add(line.sign)
        boxes.setdefault(line.name, set()).add(line.sign)
    places = _layout(list(boxes), list(arrows))
    width = max(x for x, _ in places.values()) + _WIDTH + _GAP
    height = max(y for _, y in places.values()) + _HEIGHT + 2
    parts = [f'<svg role="img" width="{width}" viewBox="-1 -1 {width} {height}">']
    for (source, user), signs in arrows.items():
        (left, top), (right, bottom) = places[source], places[user]
        left, right, top = left + _WIDTH // 2, right + _WIDTH // 2, top + _HEIGHT
        bend = (
            _WIDTH * 3 // 4 if left == right and bottom - top > _GAP else 0
        )  # curve around the boxes in between
        middle, kind = (top + bottom) // 2, _class(signs) if len(signs) == 1 else "same"
        curve = f"M{left} {top}C{left + bend} {middle} {right + bend} {middle} {right} {bottom}"
        parts.append(f'<path class="{kind}" d="{curve}"/>')
        parts.append(f'<circle class="{kind}" cx="{right}" cy="{bottom}" r="3"/>')
    for name, signs in boxes.items():
        (x, y), text = places[name], printable(name)
        short = text if len(text) <= _LETTERS else f"{text[: _LETTERS - 11]}…{text[-10:]}"
        parts.append(
            f'<g class="{_class(signs)}"><title>{html.escape(text)}</title>'
            f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="5"/>'
            f'<text x="{x + _WIDTH // 2}" y="{y + 17}">{html.escape(short)}</text></g>'
        )
    return "".join(parts) + "</svg>"


def _layout(names: Sequence[str], arrows: Sequence[tuple[str, str]]) -> dict[str, tuple[int, int]]:
    depths = dict.fromkeys(names, 0)
    for _ in names:  # the two sides together may hold a cycle, so this is bounded
        for source, user in arrows:
            depths[user] = min(max(depths[user], depths[source] + 1), len(names))
    computed = {user for _, user in arrows}
    for name in names:
        if name not in computed:  # place an input just above its first user
            depths[name] = min(
                (depths[user] - 1 for source, user in arrows if source == name), default=0
            )
    places = {}
    for row, depth in enumerate(sorted(set(depths.values()))):
        in_row = sorted(
            (name for name in names if depths[name] == depth), key=lambda name: name not in computed
        )
        for column, name in enumerate(in_row):
            places[name] = column * (_WIDTH + _GAP // 2), row * (_HEIGHT + _GAP)
    return places
