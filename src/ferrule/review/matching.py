"""Pairs the nodes of two graphs, so that only edited nodes are left unpaired or different.

A node with a unique `origin` or `fate` fingerprint is paired at once. From each pair the search
spreads to the neighbours, likeliest pair first. That takes about linear time.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter

from ferrule.review.graph import Graph
from ferrule.review.nodes import ARGUMENT, PARAMETER, PART, RESULT, Node

Key = Callable[[Node], Hashable]
_ORIGIN, _FATE, _SURROUNDINGS = map(attrgetter, ("origin", "fate", "surroundings"))
#: With more neighbours than this on a side, try only the pairs that share a fingerprint.
_FEW = 3
_MOST_WEIGHED = 8


def _port(node: Node) -> Hashable:
    return (node.kind, node.attributes["name"]) if node.kind in (PARAMETER, RESULT) else node


def _kind_of_port(node: Node) -> Hashable:
    return node.kind if node.kind in (PARAMETER, RESULT) else node


#: For each round: the keys that pair the remaining nodes, and whether a key must be unique.
_ROUNDS: list[tuple[list[Key], bool]] = [
    ([_ORIGIN, _port, _FATE], True),
    ([_ORIGIN], False),
    ([_SURROUNDINGS], True),
    ([_kind_of_port], False),
]


def match(before: Graph, after: Graph) -> dict[Node, Node]:
    """Returns a map from each paired node to its partner, in both directions."""
    search = _Search()
    for keys, must_be_unique in _ROUNDS:
        pairs = []
        for key in keys:
            for olds, news in _groups(search.free(before.nodes), search.free(after.nodes), key):
                if len(olds) == len(news) == 1 or not must_be_unique:
                    pairs += [search.pair(*pair) for pair in zip(olds, news, strict=False)]
        search.spread(pairs)
    return _within_like_composites(before, search.partners)


def _within_like_composites(before: Graph, partners: dict[Node, Node]) -> dict[Node, Node]:
    """Unpairs the insides of added, removed or replaced composites, so that each is one edit."""
    for old in reversed(before.nodes):  # a composite stands after its decomposition
        if (new := partners.get(old)) is None:
            continue
        a, b = old.composite, new.composite
        if (a or b) and not (a and b and partners.get(a) is b and are_one_function(a, b)):
            del partners[old], partners[new]
    return partners


def are_one_function(old: Node, new: Node) -> bool:
    """Whether two composites should have the same decomposition."""
    return old.attributes == new.attributes and all(
        a.types == b.types for a, b in zip(old.operands, new.operands, strict=False)
    )


def _groups(
    olds: Iterable[Node], news: Iterable[Node], key: Key
) -> Iterator[tuple[list[Node], list[Node]]]:
    firsts: dict[Hashable, list[Node]] = defaultdict(list)
    seconds: dict[Hashable, list[Node]] = defaultdict(list)
    for node in olds:
        firsts[key(node)].append(node)
    for node in news:
        if (found := key(node)) in firsts:
            seconds[found].append(node)
    return ((firsts[found], group) for found, group in seconds.items())


class _Search:
    def __init__(self) -> None:
        self.partners: dict[Node, Node] = {}
        self._queue: list[tuple[int, int, Node, Node]] = []
        self._ticks = itertools.count()

    def free(self, nodes: Iterable[Node]) -> list[Node]:
        return [node for node in nodes if node not in self.partners]

    def pair(self, old: Node, new: Node) -> tuple[Node, Node]:
        self.partners[old], self.partners[new] = new, old
        return old, new

    def spread(self, pairs: Iterable[tuple[Node, Node]]) -> None:
        for pair in pairs:
            self._propose_neighbours(*pair)
        while self._queue:
            promised, _, old, new = heapq.heappop(self._queue)
            if old in self.partners or new in self.partners:
                continue
            if self._likeness(old, new) >= -promised:
                self._propose_neighbours(*self.pair(old, new))
            else:
                self._propose(old, new)

    def _propose(self, old: Node, new: Node) -> None:
        if (likeness := self._likeness(old, new)) > 0:
            heapq.heappush(self._queue, (-likeness, next(self._ticks), old, new))

    def _propose_neighbours(self, old: Node, new: Node) -> None:
        for neighbours in (self._sources, self._users):
            olds, news = neighbours(old), neighbours(new)
            if not (olds and news):
                continue
            self._propose_among(olds, news)
            if len(olds) + len(news) <= 2 * _FEW and self._differ(olds, news):
                # An operation may have been inserted or removed, so look one step further too.
                self._propose_among(olds, [far for near in news for far in neighbours(near)])
                self._propose_among([far for near in olds for far in neighbours(near)], news)
        if len(old.edges) > _FEW:
            for a, b in zip(old.edges, new.edges, strict=False):
                if not (a.is_constant or b.is_constant or a in self.partners or b in self.partners):
                    self._propose(a, b)

    def _sources(self, node: Node) -> list[Node]:
        return [x for x in node.edges if x not in self.partners and not x.is_constant]

    def _users(self, node: Node) -> list[Node]:
        return [x for x, _ in node.users if x not in self.partners]

    @staticmethod
    def _differ(olds: Sequence[Node], news: Sequence[Node]) -> bool:
        return sorted(x.kind for x in olds) != sorted(x.kind for x in news)

    def _propose_among(self, olds: Sequence[Node], news: Sequence[Node]) -> None:
        groups: Iterable[tuple[Sequence[Node], Sequence[Node]]] = [(olds, news)]
        if max(len(olds), len(news)) > _FEW:
            keys = _SURROUNDINGS, attrgetter("label"), attrgetter("kind")
            groups = (group for key in keys for group in _groups(olds, news, key))
        for some, others in groups:
            if max(len(some), len(others)) <= _FEW:
                for old, new in itertools.product(some, others):
                    self._propose(old, new)

    def _likeness(self, old: Node, new: Node) -> int:
        """Scores a candidate pair. The score is positive if the two may be the same operation."""
        if (old.composite is None) != (new.composite is None):
            return 0
        partners, agreeing, clashing = self.partners, 0, 0
        for a, b in zip(old.edges[:_MOST_WEIGHED], new.edges, strict=False):
            if partners.get(a) is b or a.origin == b.origin:
                agreeing += 1
            elif a in partners or b in partners:
                clashing += 1
        olds, news = ([x for x, _ in node.users[:_MOST_WEIGHED]] for node in (old, new))
        shared, is_used_alike = (
            sum(partners.get(x) in news for x in olds),
            not self._differ(olds, news),
        )
        if old.kind != new.kind:
            is_replaced = old.is_operation and new.is_operation and agreeing and not clashing
            return int(bool(is_replaced) and is_used_alike)
        # A carry's index is weak evidence, as a new carry shifts those after it.
        alike = (old.label == new.label) * (1 if old.kind in (ARGUMENT, PART) else 4)
        alike += 8 * (old.surroundings == new.surroundings) + 3 * is_used_alike
        return max(4 + alike + 3 * (agreeing + shared) - 2 * clashing, 1)
