"""Warns of the changes that are usually a mistake."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from ferrule.review import constants
from ferrule.review.costs import Costs, size_in_bytes
from ferrule.review.edits import Comparison, Edit
from ferrule.review.graph import PARAMETER, Graph, Node
from ferrule.review.lines import type_text
from ferrule.wording import amount

#: How often an added operation must recur to look like the step of a loop.
_MANY = 8


def mistakes(comparison: Comparison, costs: tuple[Costs, Costs]) -> list[str]:
    before, after = comparison.before, comparison.after
    return [
        *_promotions(comparison),
        *_unrolled_loops(comparison, costs),
        *_large_constants(before, after),
        *_callbacks(before, after),
    ]


def _where(node: Node) -> str:
    return f" on line {node.operation.line}" if node.operation and node.operation.line else ""


def _promotions(comparison: Comparison) -> Iterator[str]:
    def wide(graph: Graph) -> list[Node]:
        return [x for x in graph.nodes if any(kind.element == "f64" for kind in x.types)]

    def promotes(node: Node) -> bool:
        return node.kind == "stablehlo.convert" and node.operands[0].types[0].element != "f64"

    olds, news = wide(comparison.before), wide(comparison.after)
    old_ones, new_ones = list(filter(promotes, olds)), list(filter(promotes, news))
    if len(new_ones) > len(old_ones) or (news and not olds):
        paired = {comparison.partners.get(node) for node in old_ones}
        first = next((node for node in new_ones if node not in paired), news[0])
        where = f" in {first.attributes['name']}" if first.kind == PARAMETER else _where(first)
        counts = [sum(node.is_operation for node in nodes) for nodes in (news, olds)]
        yield (
            f"a new promotion to float64{where}: "
            f"the operations that give it went from {counts[1]:,} to {counts[0]:,}"
        )


def _unrolled_loops(comparison: Comparison, costs: tuple[Costs, Costs]) -> Iterator[str]:
    old, new = (each.counts for each in costs)
    lost_a_loop = new["while"] < old["while"]
    tests = [(_kind, 2)] if lost_a_loop else [(_exact_step, _MANY), (_kind, 2 * _MANY)]
    repeats = max((_repeats(edit, *test) for edit in comparison.edits for test in tests), default=0)
    if repeats and lost_a_loop:
        yield f"an unrolled loop: a while is gone, and its operations repeat {repeats:,} times"
    elif repeats and new.total() > old.total():
        yield f"an unrolled loop: new operations repeat {repeats:,} times, where scan needs one"


def _kind(node: Node) -> Hashable:
    return node.kind


def _exact_step(node: Node) -> Hashable:
    return node.kind, node.types, *(x.label for x in node.operands if x.is_constant)


def _repeats(edit: Edit, key: Callable[[Node], Hashable], least: int) -> int:
    """How often the steps of an edit recur, if most of it is such steps."""
    steps = Counter(key(node) for node in edit.added if node.is_operation)
    frequent = [count for count in steps.values() if count >= least]
    return min(frequent) if frequent and 3 * sum(frequent) >= 2 * steps.total() else 0


def _large_constants(before: Graph, after: Graph) -> Iterator[str]:
    olds, news = (
        Counter(x.types[0] for x in graph.constants.values() if constants.is_large(x))
        for graph in (before, after)
    )
    for kind, count in (news - olds).items():
        what = "a new large constant" if count == 1 else f"{count:,} new large constants"
        size = amount(size_in_bytes(kind), "B")
        yield f"{what} of {type_text(kind)}, {size}: a captured array may be meant as an argument"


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
