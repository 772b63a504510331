"""The nodes of a function's graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.review.sizes import Shape

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.attributes import Type
    from ferrule_lowering.stablehlo.read.operations import Operation, Value

#: Kinds of node that are not operations. A PART is one result of a multi-result operation.
PARAMETER, RESULT, REGION, ARGUMENT, PART = "parameter", "result", "region", "argument", "part"
CONSTANT, COMPOSITE = "stablehlo.constant", "stablehlo.composite"
#: The attribute of a constant that is a symbolic size, or a vector of them.
SIZE = "size"
CONTROL = "stablehlo.while", "stablehlo.case", "stablehlo.if"


@dataclass(eq=False, slots=True)
class Node:
    kind: str
    attributes: dict[str, str]
    types: tuple[Type, ...]
    operands: list[Node]
    #: The operands, then its regions' terminators, the preceding effect, and the enclosing region.
    edges: list[Node]
    region: Node | None
    operation: Operation | None
    value: Value | None
    order: int
    #: Fingerprints. `label` covers the node alone, `origin` also all that it depends on, `fate` all
    #: that depends on it, and `surroundings` its near neighbours.
    label: int
    origin: int
    fate: int = 0
    surroundings: int = 0
    users: list[tuple[Node, int]] = field(default_factory=list)
    #: The distance to the nearest parameter, and that parameter's name.
    anchor: tuple[float, str] = (math.inf, "")
    #: For a region, the operation that it belongs to.
    owner: Node | None = None
    #: The shape of each result, with the symbolic sizes that are known.
    shapes: Sequence[Shape] = ()
    #: The elements of an integer scalar or vector, if they are constants or sizes.
    sizes: tuple[Size, ...] | None = None
    #: The value of a constant that the text knows only by its hash.
    array: NumPyArray | None = None

    @property
    def is_constant(self) -> bool:
        return self.kind == CONSTANT

    @property
    def is_operation(self) -> bool:
        return "." in self.kind and not self.is_constant and not self.kind.endswith(".return")

    @property
    def is_detail(self) -> bool:
        """Whether the node is inside the body of a reduction, a composite or the like."""
        owner = self.region and self.region.owner
        return owner is not None and (owner.kind not in CONTROL or owner.is_detail)

    @property
    def composite(self) -> Node | None:
        """The innermost composite whose decomposition contains this node."""
        region = self if self.kind == REGION else self.region
        owner = region and region.owner
        return owner if owner is None or owner.kind == COMPOSITE else owner.composite
