"""A function as one flat graph, with its calls inlined and its regions opened.

Nothing in a node's fingerprints depends on names, lines or the order of independent operations.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.attributes import Type
    from ferrule_lowering.stablehlo.read.operations import Module, Operation, Port, Region, Value

#: Nodes that are no operation: the ends of a function, a region, and one of several values.
PARAMETER, RESULT, REGION, ARGUMENT, PART = "parameter", "result", "region", "argument", "part"
CONSTANT, COMPOSITE = "stablehlo.constant", "stablehlo.composite"
CONTROL = "stablehlo.while", "stablehlo.case", "stablehlo.if"
_EFFECTS = {f"stablehlo.{name}" for name in ("infeed", "outfeed", "send", "recv", "rng")}


class Numbering(dict[Hashable, int]):
    """Gives equal keys one number. Unlike hashes, these cannot collide."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    attributes: dict[str, str]
    types: tuple[Type, ...]
    operands: list[Node]
    #: The operands, and then the ends of its regions, the effect before it, and its own region.
    edges: list[Node]
    region: Node | None
    operation: Operation | None
    value: Value | None
    order: int
    #: Fingerprints: of the node alone, with all that it depends on, with all that depends on it,
    #: and with its near neighbours.
    label: int
    origin: int
    fate: int = 0
    surroundings: int = 0
    users: list[tuple[Node, int]] = field(default_factory=list)
    #: The nearest parameter, and how far it is.
    anchor: tuple[float, str] = (math.inf, "")
    #: For a region, the node that has it.
    owner: Node | None = None

    @property
    def is_constant(self) -> bool:
        return self.kind == CONSTANT

    @property
    def is_operation(self) -> bool:
        return "." in self.kind and not self.is_constant and not self.kind.endswith(".return")

    @property
    def is_detail(self) -> bool:
        """Whether it only spells out another operation, such as a reduction or a composite."""
        owner = self.region and self.region.owner
        return owner is not None and (owner.kind not in CONTROL or owner.is_detail)

    @property
    def composite(self) -> Node | None:
        """The innermost composite whose decomposition it belongs to."""
        region = self if self.kind == REGION else self.region
        owner = region and region.owner
        return owner if owner is None or owner.kind == COMPOSITE else owner.composite


def port_names(ports: Sequence[Port], stem: str) -> list[str]:
    """Ports are known by name if they have one, so that a new one does not shift the rest."""
    names = [str(port.get("ferrule.name", f"{stem}{n}")) for n, port in enumerate(ports)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(names)]


class Graph:
    def __init__(self, module: Module, name: str, numbering: Numbering) -> None:
        self.module, self.function, self._numbering = module, module.functions[name], numbering
        #: In the order of the text. A constant that is used is only an operand, and is not here.
        self.nodes: list[Node] = []
        self.constants: dict[int, Node] = {}
        self._values: dict[Value, Node] = {}
        self._calls = [name]
        self._region: Node | None = None
        self._effect: Node | None = None
        if self.function.body.operations:
            self._read_function()
        self._finish()

    def _read_function(self) -> None:
        ports, body = self.function.parameters, self.function.body
        arguments = []
        for port, name, value in zip(ports, port_names(ports, "arg"), body.arguments, strict=True):
            if tag := port.attributes.get("ferrule.constant"):
                arguments.append(self._constant({"value": tag}, value))
            else:
                arguments.append(
                    self._add(PARAMETER, {"name": name}, (port.type,), [], value=value)
                )
                arguments[-1].anchor = 0, name
        names, end = port_names(self.function.results, "result"), body.operations[-1]
        for name, node in zip(names, self._read(body, arguments), strict=False):
            self._add(RESULT, {"name": name}, node.types, [node], operation=end)

    def _read(self, region: Region, arguments: Sequence[Node]) -> list[Node]:
        """Gives the operands of its last operation."""
        self._values.update(zip(region.arguments, arguments, strict=True))
        for operation in region.operations[:-1]:
            self._values.update(zip(operation.results, self._operation(operation), strict=True))
        return [self._values[value] for last in region.operations[-1:] for value in last.operands]

    def _operation(self, operation: Operation) -> list[Node]:
        kind, attributes, results = operation.name, operation.attributes, operation.results
        if kind == CONSTANT:
            return [self._constant(attributes, results[0])]
        operands, regions = [self._values[x] for x in operation.operands], operation.regions
        name = operation.callee or ""
        callee = self.module.functions.get(name) if name not in self._calls else None
        self._calls.append(name)
        try:
            if callee and callee.body.operations:
                if kind == "func.call":
                    return self._read(callee.body, operands)
                attributes = {key: x for key, x in attributes.items() if key != "decomposition"}
                regions = [callee.body]
            ends = [self._open(operation, n, region, operands) for n, region in enumerate(regions)]
        finally:
            self._calls.pop()
        has_effect = (
            kind in _EFFECTS or kind == "func.call" or attributes.get("has_side_effect") == "true"
        )
        links = [*ends, self._effect] if has_effect and self._effect else ends
        types, value = tuple(x.type for x in results), results[0] if len(results) == 1 else None
        node = self._add(kind, attributes, types, operands, links, operation, value)
        self._effect = node if has_effect else self._effect
        for end in ends:
            end.edges[-1].owner = node
        if value:
            return [node]
        return [
            self._add(PART, {"index": str(n)}, (x.type,), [node], (), operation, x)
            for n, x in enumerate(results)
        ]

    def _open(self, owner: Operation, number: int, region: Region, operands: list[Node]) -> Node:
        """Reads a region, and gives its end. An effect inside it precedes the next one outside."""
        outer, key = self._region, {"of": owner.name, "index": str(number)}
        types = tuple(kind for operand in operands for kind in operand.types)
        self._region = self._add(REGION, key, types, [], operands, owner)
        is_loop = owner.name == "stablehlo.while"
        arguments = [
            self._add(
                ARGUMENT, {"index": str(n)}, (x.type,), operands[n : n + is_loop], (), owner, x
            )
            for n, x in enumerate(region.arguments)
        ]
        results, last = self._read(region, arguments), (region.operations or [owner])[-1]
        end = self._add(last.name, last.attributes, (), results, (), last)
        self._region = outer
        return end

    def _constant(self, attributes: dict[str, str], value: Value) -> Node:
        label = self._numbering[CONSTANT, *attributes.items(), value.type.text]
        if label not in self.constants:
            self.constants[label] = Node(
                CONSTANT,
                attributes,
                (value.type,),
                [],
                [],
                None,
                value.owner,
                value,
                0,
                label,
                label,
            )
        return self.constants[label]

    def _add(
        self,
        kind: str,
        attributes: dict[str, str],
        types: tuple[Type, ...],
        operands: list[Node],
        links: Sequence[Node] = (),
        operation: Operation | None = None,
        value: Value | None = None,
    ) -> Node:
        numbering, region, order = self._numbering, self._region, len(self.nodes)
        edges = [*operands, *links, region] if region else [*operands, *links]
        label = numbering[kind, len(operands), *attributes.items(), *[x.text for x in types]]
        origin = numbering[label, *[edge.origin for edge in edges]]
        node = Node(
            kind, attributes, types, operands, edges, region, operation, value, order, label, origin
        )
        for position, edge in enumerate(edges):
            edge.users.append((node, position))
            if edge.anchor[0] < node.anchor[0]:  # among equals the last wins
                node.anchor = edge.anchor[0] + 1, edge.anchor[1]
        self.nodes.append(node)
        return node

    def _finish(self) -> None:
        self.nodes += [constant for constant in self.constants.values() if not constant.users]
        near = {}
        for node in reversed(self.nodes):
            node.fate = hash((node.label, sum([hash((x.fate, n)) for x, n in node.users])))
            above = sum([hash((x.label, n)) for x, n in node.users])
            near[node] = hash((node.label, above, *[x.label for x in node.edges]))
        for node in self.nodes:
            above = sum([hash((near[x], n)) for x, n in node.users])
            below = [x.label if x.kind in (CONSTANT, REGION) else near[x] for x in node.edges]
            node.surroundings = hash((node.label, above, *below))

    def origins(self) -> list[int]:
        """Equal for two graphs exactly if they compute the same things in the same way."""
        return sorted(node.origin for node in self.nodes)
