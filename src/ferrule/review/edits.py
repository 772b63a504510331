"""Turns paired graphs into edits: what was removed, added or altered, where it happened."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from ferrule.review import constants
from ferrule.review.casts import implied_casts
from ferrule.review.graph import Graph
from ferrule.review.matching import are_one_function, match
from ferrule.review.nodes import ARGUMENT, COMPOSITE, PARAMETER, PART, REGION, RESULT, Node


@dataclass
class Edit:
    """A connected group of changes. An altered operation is in both lists."""

    removed: list[Node] = field(default_factory=list)
    added: list[Node] = field(default_factory=list)


class Comparison:
    def __init__(self, before: Graph, after: Graph) -> None:
        self.before, self.after = before, after
        self.partners = match(before, after)
        retyped: list[Node] = []
        altered: list[Node] = []
        for old in before.nodes:
            new = self.partners.get(old)
            if new and old.kind != PARAMETER and not self._is_same(old, new):
                (retyped if self._is_only_retyped(old, new) else altered).append(old)
        self._unpaired = {
            node: None for node in (*before.nodes, *after.nodes) if node not in self.partners
        }
        # A broadcast constant takes its new type from where it is used, unless it is the cause.
        causes = [node for node in retyped if not self._inherits_type(node)]
        is_explained = altered or any(
            self._is_retyped(node) for node in before.nodes if node.kind == PARAMETER
        )
        altered += [node for node in causes if not (is_explained and _has_no_source(node))]
        #: How many operations changed type only because an operand did.
        self.retyped = sum(node.is_operation for node in set(retyped) - set(altered))
        edits = self._connected(altered)
        implied = implied_casts(edits, after.nodes, self.partners, self.agree)
        self.retyped += sum(x.is_operation for n in implied for x in edits[n].added)
        self.edits = [edit for n, edit in enumerate(edits) if n not in implied]

    def agree(self, old: Node, new: Node) -> bool:
        return self.partners.get(old) is new or old.origin == new.origin

    def _is_same(self, old: Node, new: Node) -> bool:
        if len(old.edges) != len(new.edges) or not all(map(self.agree, old.edges, new.edges)):
            return False
        return old.label == new.label or (old.types == new.types and self._has_moved(old, new))

    def _has_moved(self, old: Node, new: Node) -> bool:
        """Whether only the node's position changed, because a sibling was added or removed."""
        if old.kind == RESULT:
            return True  # the signature shows it
        return old.kind in (ARGUMENT, PART) and len(
            old.edges[-1 if old.kind == ARGUMENT else 0].types
        ) != len(new.edges[-1 if old.kind == ARGUMENT else 0].types)

    def _is_only_retyped(self, old: Node, new: Node) -> bool:
        def agree(a: Node, b: Node) -> bool:
            return self.agree(a, b) or constants.is_retyped(a, b)

        is_alike = (old.kind, old.attributes, len(old.edges)) == (
            new.kind,
            new.attributes,
            len(new.edges),
        )
        # The decomposition of a composite follows from the types of its operands.
        is_redone = old.kind == COMPOSITE and not are_one_function(old, new)
        return is_alike and all(map(agree, old.operands if is_redone else old.edges, new.edges))

    def _is_retyped(self, old: Node) -> bool:
        return self.partners.get(old, old).types != old.types

    def _inherits_type(self, old: Node) -> bool:
        return any(map(self._is_retyped, old.edges))

    def _is_shown(self, node: Node) -> bool:
        if node.kind in (PARAMETER, REGION):
            return False
        if node not in self._unpaired:
            return True
        is_inside_new = node.region in self._unpaired
        if node.kind in (ARGUMENT, PART):
            return False
        return not (is_inside_new and node.is_detail)

    def _connected(self, altered: Iterable[Node]) -> list[Edit]:
        """Groups changes into edits. An added or removed operation joins the edit of its users."""
        leaders = {node: node for node in self._unpaired}
        for old in altered:
            leaders[old] = leaders[self.partners[old]] = old

        def leader(node: Node) -> Node:
            while leaders[node] is not node:
                leaders[node] = leaders[leaders[node]]
                node = leaders[node]
            return node

        for node in leaders:
            for edge in node.edges:
                if edge in self._unpaired and edge.kind != PARAMETER:
                    leaders[leader(edge)] = leader(node)
        for cause, follower in self._reshaped_by(leaders):
            leaders[leader(follower)] = leader(cause)
        edits: dict[Node, Edit] = defaultdict(Edit)
        for node in filter(self._is_shown, filter(leaders.__contains__, self.after.nodes)):
            edits[leader(node)].added.append(node)
        for node in filter(self._is_shown, filter(leaders.__contains__, self.before.nodes)):
            edits[leader(node)].removed.append(node)
        return list(edits.values())

    def _reshaped_by(self, changed: Container[Node]) -> Iterator[tuple[Node, Node]]:
        """Yields pairs of a change that gives a new shape, and a later change that adapts to it."""
        causes: dict[Node, Node] = {}
        for new in self.after.nodes:
            if (old := self.partners.get(new)) is None:
                continue
            cause = next((causes[x] for x in new.operands if x in causes), None)
            if cause and new in changed:
                yield cause, new
            is_origin = new in changed and not self._inherits_type(old)
            shapes = [[(kind.shape, kind.sizes) for kind in x.types] for x in (old, new)]
            if shapes[0] != shapes[1] and (cause or is_origin):
                causes[new] = cause or new

    def repeats(self) -> list[list[Edit]]:
        """Groups the edits that make the same change, ignoring shapes."""

        def pattern(nodes: list[Node]) -> Hashable:
            return tuple(sorted(map(outline, nodes)))

        groups = defaultdict(list)
        for edit in self.edits:
            groups[pattern(edit.removed), pattern(edit.added)].append(edit)
        return list(groups.values())


def outline(node: Node) -> str:
    """Describes a node without its shapes, and without its operands unless they are constants."""
    operands = [constants.value_text(x) if x.is_constant else "" for x in (node, *node.operands)]
    attributes = {} if node.is_constant or node.kind == RESULT else node.attributes
    return f"{node.kind}{operands}{attributes}{[each.element for each in node.types]}"


def _has_no_source(node: Node) -> bool:
    return all(operand.is_constant for operand in node.operands)
