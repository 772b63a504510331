"""A `dot_general` of block-scaled operands, which have one scale per block of elements."""

from collections.abc import Sequence
from dataclasses import dataclass

from ferrule import dims
from ferrule.composites.base import Composite
from ferrule.dims import Size
from ferrule.ir import Var
from ferrule.ops.base import Batched, Tangent
from ferrule.ops.dot import DotGeneral, Pairs
from ferrule.ops.pointwise import convert, multiply
from ferrule.ops.shape import broadcast, is_all, reshape, with_lanes
from ferrule.spec import Spec
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.jvp import push_forward


def in_blocks(x: Var, scale: Var) -> list[Size]:
    """Returns the shape of `x` with each axis split into (number of blocks, block size)."""
    pairs = zip(x.shape, scale.shape, strict=True)
    parts = ((count, 0 if dims.same(count, 0) else whole // count) for whole, count in pairs)
    return [size for part in parts for size in part]


@dataclass(frozen=True)
class ScaledProduct(Composite):
    """Takes (x, x_scale, y, y_scale), and computes the product in the dtype of the scales."""

    contracting: Pairs
    batching: Pairs

    def decompose(self, x: Var, x_scale: Var, y: Var, y_scale: Var) -> Var:
        return DotGeneral(self.contracting, self.batching)(scaled(x, x_scale), scaled(y, y_scale))

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        return push_forward(self.body([x.spec for x in primals]), primals, tangents)

    def batch(self, lanes: Size, *operands: Batched) -> Var:
        specs = [Spec(x.var.shape[x.mapped :], x.var.dtype) for x in operands]
        return with_lanes(map_lanes(self.body(specs), lanes, operands)[0], lanes)


def scaled(x: Var, scale: Var) -> Var:
    wide = convert(x, scale.dtype)
    if is_all(scale, 1):
        return wide
    shape = in_blocks(x, scale)
    spread = broadcast(scale, shape, range(0, len(shape), 2))
    return reshape(multiply(reshape(wide, shape), spread), x.shape)
