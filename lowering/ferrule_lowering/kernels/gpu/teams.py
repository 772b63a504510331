"""Implements `Cooperative` with the GPU's copies, reductions and products."""

from collections.abc import Sequence
from functools import partial

from ferrule import dims
from ferrule.ops.dot import DotGeneral
from ferrule.ops.reduce import Reduce
from ferrule_lowering.codegen.indices import product
from ferrule_lowering.kernels import folds
from ferrule_lowering.kernels.arrays import Array, Memory
from ferrule_lowering.kernels.cooperation import Cooperative, is_private
from ferrule_lowering.kernels.gpu import copies, reductions, small_products
from ferrule_lowering.kernels.gpu.factors import Factors
from ferrule_lowering.kernels.gpu.frame import MOST_GROUPS, THREADS, Team, ThreadFrame
from ferrule_lowering.target import Machine

#: Up to this many elements, it is faster for each thread to do the whole reduction itself.
MOST_FOLDED_ALONE = 32


class _TeamCode(Cooperative):
    frame: ThreadFrame

    def copy(self, sources: Sequence[Array], targets: Sequence[Memory]) -> None:
        copies.copy(self.frame, sources, targets)

    def reduce(self, primitive: Reduce, x: Array, target: Memory) -> None:
        frame, to_all = self.frame, is_private(target) or self.frame.team is Team.THREAD
        is_short = dims.bounds(frame.sizes.meaning(product(x.shape)))[1] <= MOST_FOLDED_ALONE
        if to_all and (is_short or frame.team is Team.THREAD):
            folds.reduce(self, primitive, x, target)
        else:
            reductions.reduce(frame, primitive, x, partial(target.store, self), to_all=to_all)

    def multiply(self, product: DotGeneral, x: Array, y: Array, target: Memory) -> None:
        small_products.multiply(self.frame, Factors(self, product, x, y), target)


def team_frame(
    name: str, machine: Machine, team: Team, groups: int = MOST_GROUPS, threads: int = THREADS
) -> ThreadFrame:
    code = _TeamCode(machine)
    code.frame = ThreadFrame(name, code, team, threads, groups)
    return code.frame
