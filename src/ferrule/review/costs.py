"""Estimates what a graph costs, as it is written and before any fusion."""

from __future__ import annotations

import functools
import math
import re
from collections import Counter
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.review.constants import is_uniform
from ferrule.review.graph import (
    ARGUMENT,
    COMPOSITE,
    CONTROL,
    PARAMETER,
    REGION,
    RESULT,
    Graph,
    Node,
)

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.attributes import Type

_WHILE = "stablehlo.while"
#: These count as one operation on each element, as `exponential` does, not as their decompositions.
_ELEMENTWISE = {f'"ferrule.{name}"' for name in ELEMENTWISE}
#: Operations that compute nothing.
_MOVES = re.compile(
    r"stablehlo\.(dynamic_|real_dynamic_)?(broadcast.*|reshape|transpose|reverse|slice|pad|iota"
    r"|update_slice|gather|concatenate|.*convert|select|.*tuple.*|optimization_barrier"
    r"|custom_call|composite|while|case|if|real|imag|complex)"
)


class Costs(NamedTuple):
    flops: int
    peak_bytes: int
    counts: Counter[str]
    #: What the figures had to assume.
    assumptions: list[str]


def short_name(node: Node) -> str:
    if node.kind == COMPOSITE:
        return str(_attribute(node, "name")).removeprefix("ferrule.")
    return node.kind.removeprefix("stablehlo.")


def costs_of(graph: Graph) -> Costs:
    assumptions = {}

    @functools.cache
    def runs(region: Node | None) -> int:
        if region is None or region.owner is None:
            return 1
        steps = _steps(region.owner) if region.owner.kind == _WHILE else 1
        if steps is None:
            assumptions["A loop of unknown length counts as one step."] = True
        is_run = region.owner.kind in (*CONTROL, COMPOSITE) and not _is_elementwise(region.owner)
        return is_run * (1 if steps is None else steps) * runs(region.owner.region)

    operations = [node for node in graph.nodes if node.is_operation]
    # Most nodes repeat one that was already counted.
    known: dict[tuple[Any, ...], int] = {}
    flops = 0
    for node in operations:
        if (key := (node.label, *[operand.types for operand in node.operands])) not in known:
            known[key] = _flops(node)
            if any(None in kind.shape for kind in node.types):
                assumptions["A symbolic size counts as 1."] = True
        flops += runs(node.region) * known[key]
    counts = Counter(short_name(node) for node in operations if not node.is_detail)
    return Costs(flops, _peak_bytes(graph), counts, list(assumptions))


def _is_elementwise(node: Node | None) -> bool:
    return node is not None and node.kind == COMPOSITE and node.attributes["name"] in _ELEMENTWISE


def _attribute(node: Node, key: str) -> Any:
    return node.operation.get(key) if node.operation else None


def _flops(node: Node) -> int:
    inputs = [operand.types[0] for operand in node.operands]
    if not node.types or not re.match("b?f|complex", node.types[0].element):
        return 0
    results = node.types[0].size
    match node.kind.removeprefix("stablehlo."):
        case "dot_general":
            axes = _attribute(node, "dot_dimension_numbers").get("lhs_contracting_dimensions", ())
            return 2 * results * math.prod(inputs[0].shape[axis] or 1 for axis in axes)
        case "dot":
            return 2 * results * (inputs[0].shape[-1] or 1)
        case "convolution":
            features = inputs[1].shape[_attribute(node, "dimension_numbers")[1].index("o")]
            return 2 * results * inputs[1].size // (features or 1)
        case "reduce" | "select_and_scatter":
            return inputs[0].size
        case "reduce_window":
            return results * math.prod(_attribute(node, "window_dimensions"))
        case "scatter":
            return inputs[-1].size
    return 0 if _MOVES.fullmatch(node.kind) and not _is_elementwise(node) else results


def _steps(loop: Node) -> int | None:
    """For a counter that goes up by 1, from a constant to a constant."""

    def integer(node: Node) -> int | None:
        is_integer = node.is_constant and re.fullmatch(r"u?i(32|64)", node.types[0].element)
        value = _attribute(node, "value") if is_integer else None
        return int(value) if isinstance(value, np.ndarray) else None

    condition, body = loop.edges[len(loop.operands) :][:2]
    test = condition.operands[0]
    if test.kind != "stablehlo.compare" or test.operands[0].kind != ARGUMENT:
        return None
    counter, limit = test.operands
    if counter.region is not condition.region or _attribute(test, "comparison_direction") != "LT":
        return None
    step = body.operands[int(counter.attributes["index"])]
    counts_up = step.kind == "stablehlo.add" and integer(step.operands[1]) == 1
    start, end = integer(counter.operands[0]), integer(limit)
    if not counts_up or step.operands[0].attributes != counter.attributes:
        return None
    return None if start is None or end is None else max(end - start, 0)


@functools.lru_cache(maxsize=4096)
def size_in_bytes(kind: Type) -> int:
    bits = re.search(r"\d+", kind.element)
    parts = 2 if kind.element.startswith("complex") else 1
    return kind.size * parts * math.ceil(int(bits[0]) / 8) if bits else 0


def _peak_bytes(graph: Graph) -> int:
    """Each value lives from its operation to its last use. Arguments and results stay."""
    end = len(graph.nodes)
    changes = [0] * (end + 2)
    last_use: dict[Node, int] = {}
    for node in reversed(graph.nodes):
        last = end if node.kind in (PARAMETER, RESULT) else node.order
        for user, _ in node.users:
            is_alias = not user.is_operation and user.kind not in (REGION, ARGUMENT)
            while user.region is not node.region and user.region and user.region.owner:
                user, is_alias = user.region.owner, False  # a loop needs it in every step
            last = max(last, last_use[user] if is_alias else user.order)
        last_use[node] = last
        if (node.is_operation or node.kind == PARAMETER) and not _is_elementwise(node.composite):
            size = sum(map(size_in_bytes, node.types))
            changes[node.order] += size
            changes[last + 1] -= size
    stored = [constant for constant in graph.constants.values() if not is_uniform(constant)]
    return max(accumulate(changes)) + sum(size_in_bytes(each.types[0]) for each in stored)
