"""GPU kernels for fused groups: large ones run on the whole grid, small ones in one workgroup."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from ferrule.ir import Equation, Program, Var
from ferrule.ops.reduce import Reduce
from ferrule.spec import Spec
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.kernels.arrays import Array, Memory, Place, Reader, Recipe
from ferrule_lowering.kernels.computed_views import regrouped
from ferrule_lowering.kernels.dispatch import Launch
from ferrule_lowering.kernels.frame import Frame
from ferrule_lowering.kernels.fused import FusedKernel, SerialKernel
from ferrule_lowering.kernels.generator import Recipes, Site, generate
from ferrule_lowering.kernels.gpu import copies, products, reductions
from ferrule_lowering.kernels.gpu.frame import Team, ThreadFrame
from ferrule_lowering.kernels.gpu.products import TiledProduct
from ferrule_lowering.kernels.gpu.sequences import (
    ParallelScatter,
    ThreadScan,
    scan_lines,
    scatter_at_once,
)
from ferrule_lowering.kernels.gpu.teams import team_frame
from ferrule_lowering.kernels.tiles import PartialReduce, TileKernel

#: An anchor decides how its kernel's threads divide the work. It may have an elementwise epilogue.
ANCHORS = Reduce | PartialReduce | TiledProduct | ThreadScan


@dataclass(frozen=True)
class ThreadSerialKernel(SerialKernel):
    def frame(self) -> Frame:
        return team_frame("serial", self.machine, Team.WORKGROUP, 1)


@dataclass(frozen=True)
class ThreadTileKernel(TileKernel):
    """A `TileKernel` for GPUs, whose body may also hold one of `ANCHORS`, or end in a scatter."""

    def frame(self) -> Frame:
        return team_frame("tiles", self.machine, Team.GRID)

    def can_overwrite(self, operand: int) -> bool:
        return not self.in_place and super().can_overwrite(operand)

    def copy(self, frame: Frame, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
        assert isinstance(frame, ThreadFrame)
        copies.copy(frame, sources, targets)

    def write(self, frame: Frame, operands: Sequence[Memory], results: Sequence[Memory]) -> None:
        steps = self.body.equations
        anchor = next(
            (x for x in steps if isinstance(x.primitive, ANCHORS | ParallelScatter)), None
        )
        if anchor is None:
            super().write(frame, operands, results)
            return
        assert isinstance(frame, ThreadFrame)
        code = frame.code
        values: dict[Var, Array] = dict(zip(self.body.inputs, operands, strict=True))
        (anchored,), current, generator = anchor.results, list[Register](), Recipes(frame)
        shape = frame.shape(anchored)
        # The epilogue reads the anchor's result only elementwise, so the current value suffices.
        values[anchored] = Recipe(shape, anchored.dtype, lambda *_: current[-1], depth=1)
        for primitive, own, (result,), _ in (each for each in steps if each is not anchor):
            site = Site(generator, [result], {}, set())
            values[result] = generate(primitive, site, *map(values.__getitem__, own))

        def put(place: Place, value: Register) -> None:
            current.append(value)
            reader, places = Reader(code), [regrouped(code, place, shape, y.shape) for y in results]
            found = [
                reader.read(values[y], at, 1)
                for y, at in zip(self.body.outputs, places, strict=True)
            ]
            for result, at, each in zip(results, places, found, strict=True):
                result.store(code, at, each)

        _run(frame, anchor, [values[x] for x in anchor.operands], results[0], put)


@dataclass(frozen=True)
class SideBySideKernel(FusedKernel):
    """Fuses independent kernels, its body's equations, by giving each its own workgroups."""

    def can_overwrite(self, operand: int) -> bool:
        return False

    @property
    def contents(self) -> Program:
        inner = (x for _, kernel in self._steps for x in kernel.body.equations)
        return replace(self.body, equations=tuple(inner))

    @property
    def _steps(self) -> list[tuple[Equation, ThreadTileKernel]]:
        return [(each, cast(ThreadTileKernel, each.primitive)) for each in self.body.equations]

    def launch(self, *specs: Spec) -> Launch:
        frame = team_frame("tiles", self.machine, Team.GRID)
        operands, results = self.parameters(frame)
        arrays = dict(zip(self.body.inputs + self.body.outputs, operands + results, strict=True))
        frame.side_by_side(
            partial(kernel.write, frame, [arrays[x] for x in own], [arrays[y] for y in made])
            for (_, own, made, _), kernel in self._steps
        )
        return frame.launch()


def _run(
    frame: ThreadFrame,
    anchor: Equation,
    operands: Sequence[Array],
    target: Memory,
    put: reductions.Put,
) -> None:
    match primitive := anchor.primitive:
        case Reduce():
            reductions.reduce(frame, primitive, operands[0], put)
        case PartialReduce(reduce, parts):
            reductions.reduce(frame, reduce, operands[0], put, parts)
        case TiledProduct():
            products.multiply(frame, primitive, operands[0], operands[1], put)
        case ThreadScan(kind):
            scan_lines(frame, kind, operands[0], put)
        case ParallelScatter():
            scatter_at_once(frame, primitive, target, *operands[1:])
