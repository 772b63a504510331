"""Tells the casts that the user wrote from those that NumPy's promotion adds as a result."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ferrule.review import constants
from ferrule.review.nodes import Node

if TYPE_CHECKING:
    from ferrule.review.edits import Edit

#: What a dtype change can add. A dot absorbs a transpose, unless a convert stands between them.
_ADDED = "stablehlo.convert", "stablehlo.transpose"
_MOVES = re.compile(r"stablehlo\.(broadcast_in_dim|reshape|transpose|convert)")


def _meaning(node: Node, partners: Mapping[Node, Node]) -> Any:
    """Returns the node's attributes and its operands' axes, with newly added transposes undone."""
    orders = []
    for x in node.operands:
        order = list(range(len(x.types[0].shape) if x.types else 0))
        while x.kind in _ADDED and x not in partners and x.operation:
            order = [x.operation.get("permutation", range(len(order)))[n] for n in order]
            x = x.operands[0]
        orders.append(order)
    if node.kind != "stablehlo.dot_general" or not node.operation:
        return node.attributes, orders
    numbers, axes = node.operation.get("dot_dimension_numbers"), []
    for side, order in zip(("lhs", "rhs"), orders, strict=True):
        roles = [
            numbers.get(f"{side}_{role}_dimensions", ()) for role in ("batching", "contracting")
        ]
        free = [n for n in range(len(order)) if all(n not in each for each in roles)]
        axes.append([[order[n] for n in each] for each in (*roles, free)])
    return node.attributes | {"dot_dimension_numbers": ""}, axes


def _only_casts(
    edit: Edit, partners: Mapping[Node, Node], agree: Callable[[Node, Node], bool]
) -> bool:
    def source(x: Node) -> Node:
        return source(x.operands[0]) if x.kind in _ADDED and x not in partners else x

    def is_alike(old: Node, new: Node) -> bool:
        pairs = zip(map(source, old.operands), map(source, new.operands), strict=False)
        first, second = ((x.kind, len(x.operands), _meaning(x, partners)) for x in (old, new))
        return first == second and all(agree(a, b) or constants.is_retyped(a, b) for a, b in pairs)

    unpaired = [x for x in (*edit.removed, *edit.added) if x not in partners]
    return all(x.kind in _ADDED for x in unpaired) and all(
        is_alike(x, partners[x]) for x in edit.removed if x in partners
    )


def implied_casts(
    edits: Sequence[Edit],
    nodes: Sequence[Node],
    partners: Mapping[Node, Node],
    agree: Callable[[Node, Node], bool],
) -> set[int]:
    """Returns the indices of the edits that only cast a value to match another's new dtype.

    `nodes` are the new side's. A cast is followed through reshapes and the like to the arithmetic
    that uses it. If no other operand there already has a new dtype, the cast is the cause.
    """

    def has_new_dtype(x: Node) -> bool:
        return [t.element for t in partners.get(x, x).types] != [t.element for t in x.types]

    owners = {
        x: n
        for n, edit in enumerate(edits)
        if _only_casts(edit, partners, agree)
        for x in edit.added
    }
    pending: dict[Node, int] = {}
    settled, implied, causes = set[Node](), set[int](), set[int]()
    for node in nodes:
        arriving = {pending[x] for x in node.operands if x in pending}
        arriving |= {owners[node]} if node in owners else set()
        if not settled.isdisjoint(node.edges):
            implied |= arriving
        elif arriving and _MOVES.fullmatch(node.kind):
            pending[node] = min(arriving)
            causes |= arriving - {min(arriving)}
            continue
        elif arriving:
            first = min(arriving & causes or arriving)
            causes.add(first)
            implied |= arriving - {first}
        # A constant takes its dtype from where it is used.
        is_constant = node.operands and all(x.is_constant for x in node.operands)
        is_passed_on = node not in partners and not settled.isdisjoint(node.edges)
        if is_passed_on or (has_new_dtype(node) and not is_constant):
            settled.add(node)
    return implied - causes
