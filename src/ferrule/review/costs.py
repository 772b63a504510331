"""Estimates what a graph costs, as it is written and before any fusion."""

from __future__ import annotations

import functools
import math
import re
from collections import Counter, defaultdict
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ferrule import dims
from ferrule.dims import Size
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.review.constants import is_uniform
from ferrule.review.graph import Graph
from ferrule.review.nodes import ARGUMENT, COMPOSITE, CONTROL, PARAMETER, REGION, RESULT, Node
from ferrule.review.sizes import Shape

#: The size assumed for a `Dim` with no maximum, where a number is needed.
LARGE = 1024
_WHILE = "stablehlo.while"
#: These composites count as one FLOP per element, like `exponential`, and not as their bodies.
_ELEMENTWISE = {f'"ferrule.{name}"' for name in ELEMENTWISE}
#: Operations that compute nothing.
_MOVES = re.compile(
    r"stablehlo\.(dynamic_|real_dynamic_)?(broadcast.*|reshape|transpose|reverse|slice|pad|iota"
    r"|update_slice|gather|concatenate|.*convert|select|.*tuple.*|optimization_barrier"
    r"|custom_call|composite|while|case|if|real|imag|complex)"
)


class Costs(NamedTuple):
    #: Each `Dim` that has a maximum is taken at its maximum. The others stay symbolic.
    flops: Size
    peak_bytes: Size
    counts: Counter[str]
    #: What the figures had to assume.
    assumptions: list[str]


def short_name(node: Node) -> str:
    if node.kind == COMPOSITE:
        return str(_attribute(node, "name")).removeprefix("ferrule.")
    return node.kind.removeprefix("stablehlo.")


def costs_of(graph: Graph) -> Costs:
    assumptions, at_bounds = {}, _AtBounds()

    @functools.cache
    def runs(region: Node | None) -> Size:
        if region is None or region.owner is None:
            return 1
        steps = _steps(region.owner) if region.owner.kind == _WHILE else 1
        if steps is None:
            assumptions["A loop of unknown length counts as one step."] = True
        is_run = region.owner.kind in (*CONTROL, COMPOSITE) and not _is_elementwise(region.owner)
        return int(is_run) * at_bounds(1 if steps is None else steps) * runs(region.owner.region)

    operations = [node for node in graph.nodes if node.is_operation]
    # Group identical nodes, which are the majority, to cost each group once.
    alike = defaultdict(list)
    for node in operations:
        alike[node.region, node.label, *[operand.types for operand in node.operands]].append(node)
    flops = sum(
        runs(first.region) * at_bounds(_flops(first)) * (1 + len(others))
        for first, *others in alike.values()
    )
    if any(size is None for own in alike.values() for shape in own[0].shapes for size in shape):
        assumptions["A size that the text does not give counts as 1."] = True
    counts, peak = (
        Counter(short_name(x) for x in operations if not x.is_detail),
        _peak_bytes(graph, at_bounds),
    )
    if used := ", ".join(
        f"{name} = {n:,}" for name, n in sorted(at_bounds.used.items(), reverse=True)
    ):
        assumptions[f"The figures are at the upper bounds: {used}."] = True
    return Costs(flops, peak, counts, list(assumptions))


class _AtBounds:
    def __init__(self) -> None:
        self.used: dict[str, int] = {}

    def __call__(self, size: Size) -> Size:
        symbols = dims.symbols([size]).items()
        own = {name: int(x.greatest) for name, x in symbols if x.greatest is not None}
        self.used |= own
        return dims.substitute(size, own) if own else size


def at_large(size: Size) -> int:
    """Evaluates `size` with each remaining `Dim` at `LARGE`, so that figures can be compared."""
    symbols = dims.symbols([size]).items()
    return int(dims.substitute(size, {name: max(int(x.least), LARGE) for name, x in symbols}))


def _size(shape: Shape) -> Size:
    return dims.product(size for size in shape if size is not None)


def _is_elementwise(node: Node | None) -> bool:
    return node is not None and node.kind == COMPOSITE and node.attributes["name"] in _ELEMENTWISE


def _attribute(node: Node, key: str) -> Any:
    return node.operation.get(key) if node.operation else None


def _flops(node: Node) -> Size:
    if not node.types or not re.match("b?f|complex", node.types[0].element):
        return 0
    inputs, results = [next(iter(x.shapes), ()) for x in node.operands], _size(node.shapes[0])
    match node.kind.removeprefix("stablehlo."):
        case "dot_general":
            axes = _attribute(node, "dot_dimension_numbers").get("lhs_contracting_dimensions", ())
            return 2 * results * _size([inputs[0][axis] for axis in axes])
        case "dot":
            return 2 * results * _size(inputs[0][-1:])
        case "convolution":
            axes = zip(_attribute(node, "dimension_numbers")[1], inputs[1], strict=True)
            return 2 * results * _size([size for role, size in axes if role != "o"])
        case "reduce" | "select_and_scatter":
            return _size(inputs[0])
        case "reduce_window":
            return results * _size(_attribute(node, "window_dimensions"))
        case "scatter":
            return _size(inputs[-1])
    return 0 if _MOVES.fullmatch(node.kind) and not _is_elementwise(node) else results


def _steps(loop: Node) -> Size | None:
    """Returns a loop's trip count if it counts up by 1 between known ends, and otherwise None."""

    def integer(node: Node) -> Size | None:
        is_integer = node.is_constant and re.fullmatch(r"u?i(32|64)", node.types[0].element)
        value = _attribute(node, "value") if is_integer else None
        return int(value) if isinstance(value, np.ndarray) else next(iter(node.sizes or ()), None)

    condition, body = loop.edges[len(loop.operands) :][:2]
    test = condition.operands[0]
    if test.kind != "stablehlo.compare" or test.operands[0].kind != ARGUMENT:
        return None
    counter, limit = test.operands
    if counter.region is not condition.region or _attribute(test, "comparison_direction") != "LT":
        return None
    step = body.operands[int(counter.attributes["index"])]
    counts_up = step.kind == "stablehlo.add" and dims.same(integer(step.operands[1]), 1)
    start, end = integer(counter.operands[0]), integer(limit)
    if not counts_up or step.operands[0].attributes != counter.attributes:
        return None
    return None if start is None or end is None else dims.maximum(end - start, 0)


@functools.lru_cache(maxsize=4096)
def _item_bytes(element: str) -> int:
    bits, parts = re.search(r"\d+", element), 2 if element.startswith("complex") else 1
    return parts * math.ceil(int(bits[0]) / 8) if bits else 0


def size_in_bytes(node: Node) -> Size:
    return sum(
        _size(x) * _item_bytes(kind.element)
        for kind, x in zip(node.types, node.shapes, strict=True)
    )


def _peak_bytes(graph: Graph, at_bounds: _AtBounds) -> Size:
    """Estimates peak memory. A value lives until its last use; arguments and results throughout."""
    end = len(graph.nodes)
    changes = [0] * (end + 2)
    last_use: dict[Node, int] = {}
    sizes: dict[Any, tuple[Size, int]] = {}
    made: list[Node] = []
    for node in reversed(graph.nodes):
        last = end if node.kind in (PARAMETER, RESULT) else node.order
        for user, _ in node.users:
            is_alias = not user.is_operation and user.kind not in (REGION, ARGUMENT)
            while user.region is not node.region and user.region and user.region.owner:
                user, is_alias = user.region.owner, False  # a loop needs it in every step
            last = max(last, last_use[user] if is_alias else user.order)
        last_use[node] = last
        if (node.is_operation or node.kind == PARAMETER) and not _is_elementwise(node.composite):
            if node.types not in sizes:
                sizes[node.types] = (own := at_bounds(size_in_bytes(node))), at_large(own)
            made.append(node)
            changes[node.order] += sizes[node.types][1]
            changes[last + 1] -= sizes[node.types][1]
    totals = list(accumulate(changes))
    moment = totals.index(max(totals))
    alive = Counter(node.types for node in made if node.order <= moment <= last_use[node])
    stored = [constant for constant in graph.constants.values() if not is_uniform(constant)]
    return sum(count * sizes[key][0] for key, count in alive.items()) + sum(
        map(size_in_bytes, stored)
    )
