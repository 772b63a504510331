"""A kernel that divides one large loop nest among workgroups by tiles, with no temporaries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Var
from ferrule.ir.dataflow import reached
from ferrule.ops.base import Operation
from ferrule.ops.dynamic_slicing import DynamicUpdateSlice
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.slicing import Concatenate, UpdateSlice
from ferrule.spec import Spec
from ferrule_lowering import cost
from ferrule_lowering.codegen.indices import Extent
from ferrule_lowering.kernels import tiling
from ferrule_lowering.kernels.arrays import Array, Memory
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.fused import FusedKernel
from ferrule_lowering.kernels.generator import Recipes, Site, generate
from ferrule_lowering.kernels.indexing import corner
from ferrule_lowering.kernels.workgroups import MOST_GROUPS, group_count


@dataclass(frozen=True)
class PartialReduce(Operation):
    """Stacks `parts` partial reductions. The kernel chooses which terms go into each part."""

    reduce: Reduce
    parts: Size

    def infer(self, x: Spec) -> Spec:
        whole = self.reduce.infer(x)
        return Spec((self.parts, *whole.shape), whole.dtype)

    def evaluate(self, x: NumPyArray) -> NumPyArray:
        whole = np.asarray(self.reduce.evaluate(x))
        blank = np.full_like(whole, self.reduce.identity(x.dtype))
        return np.stack([whole, *[blank] * (int(self.parts) - 1)])


_ENDS = Reduce | PartialReduce | Concatenate | UpdateSlice | DynamicUpdateSlice


@dataclass(frozen=True)
class TileKernel(FusedKernel):
    """Runs elementwise work and views, which may end in a reduction, update or concatenation."""

    @property
    def groups(self) -> int:
        values = (x for each in self.body.equations for x in cost.touched(*each[:3]))
        return MOST_GROUPS if cost.may_grow(*values) else group_count(self.work)

    def can_overwrite(self, operand: int) -> bool:
        """Returns whether the operand is read only elementwise, at the index being written."""
        body = self.body
        dependent = reached(body, [x is body.inputs[operand] for x in body.inputs])
        return not isinstance(body.equations[-1].primitive, _ENDS) and all(
            isinstance(each.primitive, Pointwise) or dependent.isdisjoint(each.operands)
            for each in body.equations
        )

    def frame(self) -> Frame:
        return Frame("tiles", self.machine, self.groups)

    def copy(self, frame: Frame, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
        tiling.copy(frame, sources, targets)

    def launch(self, *specs: Spec) -> Launch:
        frame = self.frame()
        self.write(frame, *self.parameters(frame))
        return frame.launch()

    def write(self, frame: Frame, operands: Sequence[Memory], results: Sequence[Memory]) -> None:
        values: dict[Var, Array] = dict(zip(self.body.inputs, operands, strict=True))
        generator, ends = Recipes(frame), {}
        for equation in self.body.equations:
            (result,), site = equation.results, Site(generator, equation.results, {}, set())
            if isinstance(equation.primitive, _ENDS):
                ends[result] = equation
            else:
                inputs = map(values.__getitem__, equation.operands)
                values[result] = generate(equation.primitive, site, *inputs)
        if ends:
            self._end(frame, self.body.outputs[0], results[0], ends, values)
        else:
            self.copy(frame, [values[x] for x in self.body.outputs], results)

    def _end(
        self,
        frame: Frame,
        y: Var,
        target: Memory,
        ends: dict[Var, Equation],
        values: dict[Var, Array],
    ) -> None:
        if y not in ends:
            self.copy(frame, [values[y]], [target])
            return
        primitive, operands = ends[y].primitive, ends[y].operands
        match primitive:
            case Concatenate(axis):
                for part, window in zip(
                    operands, _pieces(frame, target, axis, operands), strict=True
                ):
                    self._end(frame, part, window, ends, values)
            case Reduce():
                stack = replace(target, shape=(1, *target.shape), strides=(0, *target.strides))
                tiling.reduce(frame, primitive, values[operands[0]], stack)
            case PartialReduce(reduce):
                tiling.reduce(frame, reduce, values[operands[0]], target)
            case _:
                _, update, *indices = map(values.__getitem__, operands)
                starts = (
                    list(map(frame.sizes.extent, primitive.starts))
                    if isinstance(primitive, UpdateSlice)
                    else corner(Recipes(frame), target, update.shape, indices)
                )
                self.copy(frame, [update], [target.window(starts, update.shape)])


def _pieces(frame: Frame, whole: Memory, axis: int, parts: Sequence[Var]) -> Iterator[Memory]:
    starts: list[Extent] = [0] * len(whole.shape)
    for shape in map(frame.shape, parts):
        yield whole.window(starts, shape)
        starts[axis] += shape[axis]
