"""Formats nodes, edits and signatures for the report."""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ferrule.review import constants
from ferrule.review.edits import Comparison, Edit
from ferrule.review.graph import Graph, port_names
from ferrule.review.nodes import ARGUMENT, PARAMETER, PART, RESULT, Node
from ferrule.review.report import Hunk, Line, Source

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.attributes import Type
    from ferrule_lowering.stablehlo.read.operations import Port

_MOST_OPERANDS, _MOST_CONTEXT, _MOST_SOURCES, _LONGEST_ATTRIBUTE = 6, 3, 3, 40
#: Attributes that are shown only where they changed.
_ROUTINE = "precision_config", "ferrule.sizes"
_TRIMMINGS = [
    (
        re.compile(r'("(?:[^"\\]|\\.)*")|array<\w+(?:: ([^>]*))?>'),
        lambda m: m[1] or f"[{m[2] or ''}]",
    ),
    (
        re.compile(r'("(?:[^"\\]|\\.)*")|#\w+<\w+ (\w+)>|#stablehlo\.\w+| : i64'),
        lambda m: m[1] or m[2] or "",
    ),
]


def type_text(kind: Type, sizes: Sequence[str] | None = None) -> str:
    if not kind.text.endswith(f"{kind.element}>"):
        return kind.text
    sizes = sizes or kind.sizes or ["?" if size is None else str(size) for size in kind.shape]
    return f"{kind.element}[{','.join(map(str, sizes))}]"


def _attribute(key: str, text: str, in_full: bool) -> str:
    for pattern, replacement in _TRIMMINGS:
        text = pattern.sub(replacement, text)
    if text.startswith("<") and not in_full:  # for dimension numbers, show only the lists
        text = "".join(re.findall(r"\[.*?\]", text))
    limit = 20 * _LONGEST_ATTRIBUTE if in_full else _LONGEST_ATTRIBUTE
    return f"{key}={text if len(text) <= limit else text[:limit] + '...'}"


def _is_scope(node: Node) -> bool:
    """Whether `node` is a one-branch `case`, which only marks the scope of a run-time size."""
    return (
        node.kind == "stablehlo.case" and len(node.operation.regions if node.operation else ()) == 1
    )


def signature_lines(before: Graph | None, after: Graph | None) -> list[Line]:
    old, new = (list(_signature(graph)) if graph else [] for graph in (before, after))
    if old == new:
        return []
    changes = [
        op for op in difflib.SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"
    ]
    return [
        Line(sign, text)
        for _, a, b, c, d in changes
        for sign, texts in (("-", old[a:b]), ("+", new[c:d]))
        for text in texts
    ]


def _signature(graph: Graph) -> Iterator[str]:
    def described(role: str, ports: Sequence[Port], stem: str) -> Iterator[str]:
        for port, name in zip(ports, port_names(ports, stem), strict=True):
            others = [
                _attribute(key, text, True)
                for key, text in port.attributes.items()
                if key not in ("ferrule.name", "ferrule.shape")
            ]
            sizes = port.get("ferrule.shape")
            kind = type_text(port.type, list(map(str, sizes)) if isinstance(sizes, tuple) else None)
            if "ferrule.constant" not in port.attributes:
                title = name if name.startswith(role) else f"{role} {name}"
                yield " ".join([f"{title}: {kind}", *others])

    operation = graph.function.operation
    if operation.get("sym_visibility") != "private":
        yield f"function {operation.get('sym_name')}"
    yield from described("parameter", graph.function.parameters, "arg")
    yield from described("result", graph.function.results, "result")
    ports = {"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"}
    for operation in (graph.function.operation, *graph.module.declarations):
        for key in operation.attributes:
            if key not in ports:
                yield from (f"{key}: {part}" for part in operation.parts(key))


class Speller:
    """Formats edits. A value on both sides goes by its new name, so only real changes stand out."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.partners = comparison, comparison.partners
        self._old = set(comparison.before.nodes)
        graphs = comparison.before, comparison.after
        self._codes = {x: {place.code for place in {*x.module.places.values()}} for x in graphs}
        self.name = functools.cache(self._name)

    def hunk(self, repeats: Sequence[Edit]) -> Hunk:
        edit = repeats[0]
        changed = {*edit.removed, *edit.added}
        shown = [
            self.partners.get(x, x) if x in self._old else x for x in edit.added or edit.removed
        ]
        sources = [self._new(x) for node in (*edit.added, *edit.removed) for x in node.operands]
        users = [x for node in shown[-1:] for x, _ in node.users]
        above, below = (
            [
                x
                for x in dict.fromkeys(nodes)
                if x not in changed and (x.is_operation or x.kind == RESULT)
            ]
            for nodes in (sources, users)
        )
        lines = [
            *(self._context(x) for x in sorted(above, key=lambda x: x.order)[-_MOST_CONTEXT:]),
            *(self.line("-", node) for node in edit.removed),
            *(self.line("+", node) for node in edit.added),
            *(self._context(node) for node in below[:1]),
        ]
        notes = [
            constants.first_difference(a, b)
            for old in edit.removed
            for a, b in zip(old.operands, self.partners.get(old, old).operands, strict=False)
            if a.is_constant and b.is_constant and a.label != b.label
        ]
        places = [self._place((each.added or each.removed)[0]) for each in repeats]
        notes = list(dict.fromkeys(filter(None, notes)))
        return Hunk(places, lines, notes, self._sources(edit, below))

    def _sources(self, edit: Edit, users: Sequence[Node]) -> list[Source]:
        """Returns the Python lines of an edit. If some were rewritten, returns only those."""
        before, after = self.comparison.before, self.comparison.after
        olds, news = (
            list({x[:2]: x for x in filter(None, map(graph.place, nodes[::-1]))}.values())[::-1]
            for graph, nodes in ((before, edit.removed), (after, edit.added or users))
        )
        gone, come = (
            [place for place in places if place.code not in self._codes[other]]
            for places, other in ((olds, after), (news, before))
        )
        if (gone or come) and before.module.places and after.module.places:
            pairs = ("-", gone), ("+", come)
            return [Source(sign, x) for sign, own in pairs for x in own[:_MOST_SOURCES]]
        return [Source(" ", place) for place in (news or olds)[:_MOST_SOURCES]]

    def _context(self, node: Node) -> Line:
        old = self.partners.get(node)
        return self.line(" ", node)._replace(before=self.line(" ", old) if old else None)

    def _new(self, node: Node) -> Node:
        partner = self.partners.get(node) if node in self._old else None
        return partner if partner and partner.kind == node.kind else node

    def _place(self, node: Node) -> str:
        place, region = [node.anchor[1]] if node.anchor[1] else [], node.region
        if region and region.owner and not _is_scope(region.owner):
            place.append(f"in {self.name(region.owner)}")
        return " ".join(place)

    def _name(self, node: Node) -> str:
        if node.is_constant:
            text, is_plain = constants.value_text(node), constants.is_uniform(node)
            return text if is_plain else f"constant {text}: {type_text(node.types[0])}"
        if node.kind == PARAMETER:
            return self._new(node).attributes["name"]
        node = self._new(node)
        graph = self.comparison.before if node in self._old else self.comparison.after
        value = node.value or next(iter(node.operation.results if node.operation else ()), None)
        name = (
            graph.module.name_of(value, node.operation)
            if value and node.operation
            else node.kind.rpartition(".")[2]
        )
        is_taken = (
            node in self._old and name.partition("#")[0] in self.comparison.after.module.names
        )
        return f"{name}'" if is_taken else name

    def line(self, sign: str, node: Node) -> Line:
        other = self.partners.get(node) if sign != " " else None
        operands = [self.name(operand) for operand in node.operands]
        shown = operands
        if len(operands) > _MOST_OPERANDS:
            others = [self.name(x) for x in other.operands] if other else []
            is_shifted = len(others) != len(operands)
            unlike = [
                x
                for n, x in enumerate(operands)
                if (x not in others if is_shifted else x != others[n])
            ]
            shown = [*unlike[:_MOST_OPERANDS], f"... {len(operands)} in all"]
        types = ", ".join(map(type_text, node.types[:_MOST_OPERANDS]))
        if node.kind == RESULT:
            name, text = node.attributes["name"], operands[0]
        elif node.is_constant:
            name, text = "unused", self.name(node)
        else:
            attributes = [
                _attribute(key, text, differs)
                for key, text in node.attributes.items()
                for differs in [other is not None and other.attributes.get(key) != text]
                if differs or key not in _ROUTINE
            ]
            kind = node.kind.removeprefix("stablehlo.")
            kind = {ARGUMENT: "region argument", PART: "result of"}.get(kind, kind)
            name = self.name(node) if node.types else ""
            text = " ".join([f"{kind}({', '.join(shown)})", *self._applied(node), *attributes])
        if other and (moved := self._moved(node, other)):
            text += f" {moved}"
        text = f"{name} = {text} : {types}" if name else text
        number = node.operation.line if node.operation else None
        return Line(sign, text, number, name or node.kind, operands)

    def _applied(self, node: Node) -> list[str]:
        """Names the single operation in the node's region, as for a reduction, if any."""
        ends = [
            end
            for end in node.edges[len(node.operands) :]
            if end.region and end.region.owner is node
        ]
        results = [result for end in ends for result in end.operands]
        if len(results) != 1 or any(x.kind != ARGUMENT for x in results[0].operands):
            return []
        return [results[0].kind.removeprefix("stablehlo.")] if results[0].is_operation else []

    def _moved(self, node: Node, other: Node) -> str:
        """Describes a change that the line would not show: its region, or the preceding effect."""
        links = [x for x in node.edges[len(node.operands) :] if x is not node.region]
        effects = [x for x in links if x.is_operation]
        if (node.region and self._new(node.region)) is not (
            other.region and self._new(other.region)
        ):
            owner = node.region and node.region.owner
            return (
                f"in {self.name(owner)}, region {node.region.attributes['index']}"
                if owner and node.region
                else ""
            )
        return f"after {self.name(effects[0])}" if effects else ""
