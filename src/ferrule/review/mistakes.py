"""Warns of the changes that are usually a mistake."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from ferrule.review import constants
from ferrule.review.costs import Costs, size_in_bytes
from ferrule.review.edits import Comparison, Edit
from ferrule.review.graph import Graph
from ferrule.review.lines import type_text
from ferrule.review.nodes import PARAMETER, Node
from ferrule.wording import amount

#: How often an added operation must recur to look like the step of a loop.
_MANY = 8


#: The bits of precision of each float.
_PRECISIONS = {"f64": 53, "f32": 24, "f16": 11, "bf16": 8}
_FLOAT_NAMES = {"f32": "float32", "f16": "float16", "bf16": "bfloat16"}


class Mistake(NamedTuple):
    text: str
    #: On the new side, the node that shows it.
    node: Node | None = None


def mistakes(comparison: Comparison, costs: tuple[Costs, Costs]) -> list[Mistake]:
    before, after = comparison.before, comparison.after
    return [
        *_promotions(comparison),
        *_precision_falls(comparison),
        *map(Mistake, _unrolled_loops(comparison, costs)),
        *map(Mistake, _large_constants(before, after)),
        *map(Mistake, _callbacks(before, after)),
    ]


def _where(graph: Graph, node: Node) -> str:
    if place := graph.place(node):
        return f" at {place.short_path}:{place.line}"
    return f" on line {node.operation.line}" if node.operation and node.operation.line else ""


def _precision(element: str) -> int:
    return _PRECISIONS.get(element, 4 if element.startswith("f") else 64)


def _precision_falls(comparison: Comparison) -> Iterator[Mistake]:
    """Warns if more casts than before round to a float, unless they only undo a new promotion."""

    def roundings(graph: Graph, target: str) -> list[Node]:
        return [
            x
            for x in graph.nodes
            if x.kind == "stablehlo.convert" and not x.is_detail and x.types[0].element == target
            if _precision(source := x.operands[0].types[0].element) > _precision(target)
            if source in had or _precision(target) < _PRECISIONS["f32"]
        ]

    had, has = (
        {kind.element for x in graph.nodes for kind in x.types if "f" in kind.element}
        for graph in (comparison.before, comparison.after)
    )
    for target in sorted(has):
        olds, news = (roundings(graph, target) for graph in (comparison.before, comparison.after))
        if len(news) > len(olds):
            paired = {comparison.partners.get(node) for node in olds}
            first = next((node for node in news if node not in paired), news[0])
            yield Mistake(
                f"precision falls to {_FLOAT_NAMES.get(target, target)}"
                f"{_where(comparison.after, first)}: "
                f"the conversions that round to it went from {len(olds):,} to {len(news):,}",
                first,
            )


def _promotions(comparison: Comparison) -> Iterator[Mistake]:
    def wide(graph: Graph) -> list[Node]:
        return [x for x in graph.nodes if any(kind.element == "f64" for kind in x.types)]

    def promotes(node: Node) -> bool:
        return node.kind == "stablehlo.convert" and node.operands[0].types[0].element != "f64"

    olds, news = wide(comparison.before), wide(comparison.after)
    old_ones, new_ones = list(filter(promotes, olds)), list(filter(promotes, news))
    if len(new_ones) > len(old_ones) or (news and not olds):
        paired = {comparison.partners.get(node) for node in old_ones}
        causes = [
            x
            for edit in comparison.edits
            for x in edit.added
            if promotes(x) and x.types[0].element == "f64"
        ]
        first = next((node for node in (*causes, *new_ones) if node not in paired), news[0])
        where = (
            f" in {first.attributes['name']}"
            if first.kind == PARAMETER
            else _where(comparison.after, first)
        )
        counts = [sum(node.is_operation for node in nodes) for nodes in (news, olds)]
        yield Mistake(
            f"a new promotion to float64{where}: "
            f"the operations that give it went from {counts[1]:,} to {counts[0]:,}",
            first,
        )


def _unrolled_loops(comparison: Comparison, costs: tuple[Costs, Costs]) -> Iterator[str]:
    old, new = (each.counts for each in costs)
    lost_a_loop = new["while"] < old["while"]
    tests = [(_kind, 2)] if lost_a_loop else [(_exact_step, _MANY), (_kind, 2 * _MANY)]
    counts = ((edit, _repeats(edit, *test)) for edit in comparison.edits for test in tests)
    # Skip an edit to each step of a loop that both sides unroll: it rejoins old code at each step.
    repeats = max(
        (n for edit, n in counts if n and (lost_a_loop or 2 * _exits(comparison, edit) < n)),
        default=0,
    )
    if repeats and lost_a_loop:
        yield f"an unrolled loop: a while is gone, and its operations repeat {repeats:,} times"
    elif repeats and new.total() > old.total():
        yield f"an unrolled loop: new operations repeat {repeats:,} times, where scan needs one"


def _exits(comparison: Comparison, edit: Edit) -> int:
    return sum(node in comparison.partners and node.is_operation for node in edit.added)


def _kind(node: Node) -> Hashable:
    return node.kind


def _exact_step(node: Node) -> Hashable:
    return node.kind, node.types, *(x.label for x in node.operands if x.is_constant)


def _repeats(edit: Edit, key: Callable[[Node], Hashable], least: int) -> int:
    """Counts how often the edit's operations repeat, or returns 0 if most of them do not."""
    steps = Counter(key(node) for node in edit.added if node.is_operation)
    frequent = [count for count in steps.values() if count >= least]
    return min(frequent) if frequent and 3 * sum(frequent) >= 2 * steps.total() else 0


def _large_constants(before: Graph, after: Graph) -> Iterator[str]:
    olds, news = (
        Counter(
            (x.types[0], size_in_bytes(x))
            for x in graph.constants.values()
            if constants.is_large(x)
        )
        for graph in (before, after)
    )
    for (kind, size), count in (news - olds).items():
        what = "a new large constant" if count == 1 else f"{count:,} new large constants"
        hint = "a captured array may be meant as an argument"
        yield f"{what} of {type_text(kind)}, {amount(int(size), 'B')}: {hint}"


def _callbacks(before: Graph, after: Graph) -> Iterator[str]:
    def targets(graph: Graph) -> Counter[str]:
        calls = (node for node in graph.nodes if node.kind == "stablehlo.custom_call")
        return Counter(
            node.attributes["call_target_name"]
            for node in calls
            if "callback"
            in node.attributes.get("ferrule.kind", node.attributes["call_target_name"])
        )

    for target in targets(after) - targets(before):
        yield f"a new host callback, {target}: it cannot be exported, and the device waits for it"
