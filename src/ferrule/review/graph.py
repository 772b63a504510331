"""A function as one flat graph, with its calls inlined and its regions opened.

Nothing in a node's fingerprints depends on names, lines or the order of independent operations.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.review import sizes
from ferrule.review.nodes import (
    ARGUMENT,
    COMPOSITE,
    CONSTANT,
    CONTROL,
    PARAMETER,
    PART,
    REGION,
    RESULT,
    SIZE,
    Node,
)
from ferrule.review.sizes import Shape
from ferrule.source import Location

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.attributes import Type
    from ferrule_lowering.stablehlo.read.operations import Module, Operation, Port, Region, Value

_MOST_AXES = 64
_EFFECTS = {f"stablehlo.{name}" for name in ("infeed", "outfeed", "send", "recv", "rng")}


class Numbering(dict[Hashable, int]):
    """Numbers distinct keys consecutively. Unlike hashes, the numbers cannot collide."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


def port_names(ports: Sequence[Port], stem: str) -> list[str]:
    """Names parameters or results, by `ferrule.name` if present so that a new one shifts none."""
    names = [str(port.get("ferrule.name", f"{stem}{n}")) for n, port in enumerate(ports)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(names)]


class Graph:
    def __init__(
        self,
        module: Module,
        name: str,
        numbering: Numbering,
        arrays: Mapping[str, NumPyArray] | None = None,
    ) -> None:
        """Builds the graph of the function `name`. `arrays` has the large constants, by hash."""
        self._arrays = arrays or {}
        self.module, self.function, self._numbering = module, module.functions[name], numbering
        #: In the order of the text. Constants that are used appear only as operands.
        self.nodes: list[Node] = []
        self.constants: dict[int, Node] = {}
        self._values: dict[Value, Node] = {}
        self._calls = [name]
        self._region: Node | None = None
        self._effect: Node | None = None
        #: The sizes that the open regions bind, and the constants that are now part of a type.
        self._bound: dict[str, Node] = {}
        self._absorbed: set[Node] = set()
        self._is_symbolic = re.search(r"<[\dx]*\?x", module.text) is not None
        if self.function.body.operations:
            self._read_function()
        self._finish()

    def _read_function(self) -> None:
        ports, body = self.function.parameters, self.function.body
        arguments = []
        for port, name, value in zip(ports, port_names(ports, "arg"), body.arguments, strict=True):
            if tag := port.attributes.get("ferrule.constant"):
                arguments.append(self._constant({"value": tag}, value))
                arguments[-1].array = self._arrays.get(tag.strip('"').removeprefix("sha256:"))
            else:
                shapes = [sizes.port_shape(self.module, port)]
                arguments.append(
                    self._add(
                        PARAMETER, {"name": name}, (port.type,), [], value=value, shapes=shapes
                    )
                )
                arguments[-1].anchor = 0, name
        names, end = port_names(self.function.results, "result"), body.operations[-1]
        for name, node in zip(names, self._read(body, arguments), strict=False):
            self._add(RESULT, {"name": name}, node.types, [node], operation=end, shapes=node.shapes)

    def _read(self, region: Region, arguments: Sequence[Node]) -> list[Node]:
        """Adds the operations of `region`, and returns the operands of its terminator."""
        self._values.update(zip(region.arguments, arguments, strict=True))
        for operation in region.operations[:-1]:
            self._values.update(zip(operation.results, self._operation(operation), strict=True))
        return [self._values[value] for last in region.operations[-1:] for value in last.operands]

    def _operation(self, operation: Operation) -> list[Node]:
        kind, attributes, results = operation.name, operation.attributes, operation.results
        if kind == CONSTANT:
            return [self._constant(attributes, results[0])]
        operands, regions = [self._values[x] for x in operation.operands], operation.regions
        shapes: Sequence[Shape] = ()
        if self._is_symbolic and results:
            folded = self._folded(operation, operands)
            if folded or kind in sizes.SHAPED:
                self._absorbed.update(operands)
            if folded:
                return [folded]
            shapes = _result_shapes(operation, operands)
            if kind in sizes.SHAPED and operands[-1].sizes is not None:
                kind, operands = sizes.SHAPED[kind], operands[:-1]
                attributes = {k: x for k, x in attributes.items() if not k.startswith("known_")}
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
        if kind in (COMPOSITE, *CONTROL[1:]) and ends:
            shapes = [next(iter(x.shapes), ()) for x in ends[0].operands]
            operands = operands[_size_count(operation, operands) :]
        node = self._add(kind, attributes, types, operands, links, operation, value, shapes)
        if (size := sizes.bound_size(operation, [*self._bound])) is not None and value:
            self._bound[str(size)] = node
            return [self._size((size,), value)]
        self._effect = node if has_effect else self._effect
        for end in ends:
            end.edges[-1].owner = node
        if value:
            return [node]
        return [
            self._add(
                PART, {"index": str(n)}, (x.type,), [node], (), operation, x, node.shapes[n : n + 1]
            )
            for n, x in enumerate(results)
        ]

    def _folded(self, operation: Operation, operands: list[Node]) -> Node | None:
        """Folds arithmetic on sizes, or a dynamic broadcast of a scalar constant."""
        value, given = operation.results[0], [x.sizes for x in operands]
        if operation.name == "stablehlo.get_dimension_size" and operands[0].kind == PARAMETER:
            size = operands[0].shapes[0][operation.get("dimension")]
            return None if size is None else self._size((size,), value)
        if "ferrule.size" in operation.attributes or "ferrule.steps" in operation.attributes:
            return None
        if operation.name == "stablehlo.dynamic_broadcast_in_dim" and given[1] is not None:
            x = operands[0]
            if x.is_constant and x.operation and not x.types[0].shape:
                return self._constant(x.attributes, value, given[1], x.operation)
        known = [each for each in given if each is not None]
        found = sizes.arithmetic(operation, known) if known and len(known) == len(given) else None
        return None if found is None else self._size(found, value)

    def _size(self, elements: tuple[Size, ...], value: Value) -> Node:
        text = ", ".join(map(str, elements))
        node = self._constant({SIZE: f"[{text}]" if value.type.shape else text}, value)
        node.sizes, node.operation = elements, None
        return node

    def _open(self, owner: Operation, number: int, region: Region, operands: list[Node]) -> Node:
        """Reads a region, and returns its terminator. Its effects are ordered before later ones."""
        outer, key = self._region, {"of": owner.name, "index": str(number)}
        count, bound = _size_count(owner, operands), dict(self._bound)
        arguments, operands = operands[:count], operands[count:]
        types = tuple(kind for operand in operands for kind in operand.types)
        self._region = self._add(REGION, key, types, [], operands, owner)
        is_loop = owner.name == "stablehlo.while"
        for n, x in enumerate(region.arguments[count:]):
            shapes = operands[n].shapes if is_loop or owner.name == COMPOSITE else ()
            given = operands[n : n + is_loop]
            arguments.append(
                self._add(ARGUMENT, {"index": str(n)}, (x.type,), given, (), owner, x, shapes)
            )
        results, last = self._read(region, arguments), (region.operations or [owner])[-1]
        # Uses of a size are folded to constants, so link the terminator to the size's definition.
        marks, self._bound = [x for name, x in self._bound.items() if name not in bound], bound
        end = self._add(last.name, last.attributes, (), results, marks, last)
        self._region = outer
        return end

    def _constant(
        self,
        attributes: dict[str, str],
        value: Value,
        shape: Shape = (),
        source: Operation | None = None,
    ) -> Node:
        (kind,), shapes = _with_sizes((value.type,), [shape])
        label = self._numbering[CONSTANT, *attributes.items(), kind]
        if label not in self.constants:
            source = source or value.owner
            node = Node(CONSTANT, attributes, (kind,), [], [], None, source, value, 0, label, label)
            node.shapes, self.constants[label] = shapes, node
            is_short = len(kind.shape) < 2 and None not in kind.shape and kind.size <= _MOST_AXES
            if source and "value" in attributes and is_short and kind.element in ("i32", "i64"):
                with sizes.unreadable:
                    node.sizes = tuple(source.get("value").reshape(-1).tolist())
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
        shapes: Sequence[Shape] = (),
    ) -> Node:
        types, shapes = _with_sizes(types, shapes)
        numbering, region, order = self._numbering, self._region, len(self.nodes)
        edges = [*operands, *links, region] if region else [*operands, *links]
        label = numbering[kind, len(operands), *attributes.items(), *types]
        origin = numbering[label, *[edge.origin for edge in edges]]
        node = Node(
            kind, attributes, types, operands, edges, region, operation, value, order, label, origin
        )
        node.shapes = shapes
        for position, edge in enumerate(edges):
            edge.users.append((node, position))
            if edge.anchor[0] < node.anchor[0]:  # among equals the last wins
                node.anchor = edge.anchor[0] + 1, edge.anchor[1]
        self.nodes.append(node)
        return node

    def _finish(self) -> None:
        unused = (x for x in self.constants.values() if not x.users and x not in self._absorbed)
        self.nodes += [x for x in unused if SIZE not in x.attributes]
        near = {}
        for node in reversed(self.nodes):
            node.fate = hash((node.label, sum([hash((x.fate, n)) for x, n in node.users])))
            above = sum([hash((x.label, n)) for x, n in node.users])
            near[node] = hash((node.label, above, *[x.label for x in node.edges]))
        for node in self.nodes:
            above = sum([hash((near[x], n)) for x, n in node.users])
            below = [x.label if x.kind in (CONSTANT, REGION) else near[x] for x in node.edges]
            node.surroundings = hash((node.label, above, *below))

    def place(self, node: Node) -> Location | None:
        """Returns the Python source line of `node`, if it is known."""
        while node.composite:
            node = node.composite
        return self.module.places.get(node.operation.line or 0) if node.operation else None

    def origins(self) -> list[int]:
        """Returns fingerprints that two graphs share exactly if they are the same dataflow."""
        return sorted(node.origin for node in self.nodes)


def _size_count(operation: Operation, operands: Sequence[Node]) -> int:
    """Counts the leading operands of a composite that only give the sizes of the others."""
    count = operation.get("ferrule.sizes", 0) if operation.name == COMPOSITE else 0
    return count if type(count) is int and all(x.sizes for x in operands[:count]) else 0


def _result_shapes(operation: Operation, operands: Sequence[Node]) -> list[Shape]:
    if all(None not in result.type.shape for result in operation.results):
        return []
    given = [x.sizes for x in operands]
    if operation.name == "stablehlo.real_dynamic_slice" and given[1] is None:
        corner, end = operands[1:3]  # for a traced start, Ferrule writes end = start + shape
        if end.kind == "stablehlo.add" and end.operands[0] is corner:
            given[1:3] = (0,) * len(operands[0].shapes[0]), end.operands[1].sizes
    return sizes.result_shapes(operation, [next(iter(x.shapes), ()) for x in operands], given)


def _with_sizes(
    types: tuple[Type, ...], found: Sequence[Shape]
) -> tuple[tuple[Type, ...], list[Shape]]:
    """Fills in each `?` for which a size was found."""
    shapes: list[Shape] = [kind.shape for kind in types]
    for n, (kind, shape) in enumerate(zip(types, found, strict=False)):
        if None in kind.shape and len(shape) == len(kind.shape):
            shapes[n] = [b if a is None else a for a, b in zip(kind.shape, shape, strict=True)]
            spelled = tuple("?" if size is None else str(size) for size in shapes[n])
            types = (*types[:n], kind._replace(sizes=spelled), *types[n + 1 :])
    return types, shapes
