"""Bounds a thread's loop iterations, as Mesa's software driver silently stops at 65,535."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ferrule import dims
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Scatter
from ferrule.ops.reduce import Reduce
from ferrule.ops.slicing import Concatenate
from ferrule.spec import is_static
from ferrule_lowering.codegen.ir import WARP
from ferrule_lowering.kernels.blocking import shares
from ferrule_lowering.kernels.extents import capacity
from ferrule_lowering.kernels.gpu.frame import MOST_GROUPS, MOST_PRIVATE, THREADS, Team
from ferrule_lowering.kernels.gpu.sequences import FoldRuns, ThreadScan, UniqueScatter
from ferrule_lowering.kernels.gpu.small_products import TERMS_PER_STEP
from ferrule_lowering.kernels.gpu.state_machine import is_unbounded
from ferrule_lowering.kernels.gpu.teams import MOST_FOLDED_ALONE
from ferrule_lowering.optimize.accesses import WRITES

#: Half of Mesa's limit, as the bounds are rough. Short calls also keep Ctrl-C responsive.
MOST_STEPS = 2**15
#: A task runs in a single thread if none of its arrays has more elements than this.
_LARGEST_FOR_A_THREAD = 32
#: The workgroups that a large device runs at once. More would only add scratch memory.
_RESIDENT_GROUPS = 2**11
#: The most rows that `FoldRuns` is given to combine.
LONGEST_RUN = 256


class Sharing(NamedTuple):
    """How threads are assigned to a kernel's tasks."""

    team: Team
    #: The number of threads in a workgroup.
    threads: int

    @property
    def members(self) -> int:
        return 1 if self.team is Team.THREAD else self.threads

    @property
    def most_groups(self) -> int:
        return MOST_GROUPS if self.team is Team.THREAD else _RESIDENT_GROUPS

    def turns(self, tasks: Size, groups: int) -> Size:
        """Returns the number of tasks that one team runs in sequence."""
        return shares(tasks, groups * self.threads // self.members)


def sharing_for(sizes: Iterable[Size], needs_workgroup: bool) -> Sharing:
    """Chooses the team and the workgroup size for a task whose arrays have these sizes."""
    largest = max((dims.bounds(size)[1] for size in sizes), default=1)
    if largest <= _LARGEST_FOR_A_THREAD and not needs_workgroup:
        return Sharing(Team.THREAD, THREADS)
    return Sharing(Team.WORKGROUP, next((n for n in (WARP, 2 * WARP) if largest <= n), THREADS))


def _ceiling(size: Size) -> Size:
    """Replaces a size that has a small upper bound with that bound, to keep formulas short."""
    most = dims.bounds(size)[1]
    return int(most) if most <= 2**16 else size


class Steps:
    """Estimates loop iterations for a team of `threads`. Private methods sum over all threads."""

    def __init__(self, threads: int, shapes: dict[Var, Size] | None = None) -> None:
        """`shapes` has the elements per task of each value that a task holds only in part."""
        self._threads, self._parts = threads, shapes or {}

    def of(self, program: Program) -> Size:
        """Returns the loop iterations per thread to run `program` and copy its outputs."""
        return (self._of_program(program) - 1) // self._threads + 1

    def _size(self, x: Var) -> Size:
        return _ceiling(self._parts.get(x, x.spec.size))

    def _nest(self, size: Size) -> Size:
        is_private = dims.bounds(size)[1] <= MOST_PRIVATE
        return (size * self._threads if is_private else size + self._threads) * (
            not dims.same(size, 1)
        )

    def _of_program(self, program: Program) -> Size:
        total: Size = sum(self._nest(self._size(y)) for y in program.outputs)
        for each in program.equations:
            if each.primitive.programs:
                copied = map(self._size, self._copied(each, program))
                total += self._of_control(each.primitive) + sum(map(self._nest, copied))
            else:
                total += self._of_equation(each)
        return total

    def _copied(self, control: Equation, around: Program) -> Sequence[Var]:
        """Returns the values that a loop or a branch may copy."""
        return *control.operands, *control.results

    def _of_equation(self, equation: Equation) -> Size:
        primitive, operands, results, _ = equation
        threads, sizes = self._threads, list(map(self._size, (*operands, *results)))
        if primitive.is_free or not results:
            return 0
        x, result = (*operands, *results)[0], self._nest(sizes[-1])
        match primitive:
            case DotGeneral((contracted, _)):
                depth = _ceiling(dims.product(x.shape[axis] for axis in contracted))
                tiles = result // 8 if self._has_tiles(primitive, results[0]) else result
                return (tiles + threads) * (depth // TERMS_PER_STEP + 5) + sum(sizes)
            case Reduce(_, axes):
                # With a symbolic size, each result may get a whole warp, or only four threads.
                terms = _ceiling(dims.product(x.shape[axis] for axis in axes))
                misfit = 0 if is_static(x.shape) else (sizes[-1] + terms // 4) * min(threads, WARP)
                alone = threads * int(min(dims.bounds(sizes[0])[1], MOST_FOLDED_ALONE))
                return 4 * sizes[0] + 2 * result + misfit + alone
            case Scatter() if not isinstance(primitive, UniqueScatter):
                row = self._nest(dims.product(x.shape[len(operands) - 2 :]))
                return sum(map(self._nest, sizes[:-1])) + sizes[2] * (row + 2 * threads)
            case ThreadScan():
                return sizes[0] + 2 * threads * _ceiling(dims.product(x.shape[:-1]))
            case FoldRuns():
                return result * LONGEST_RUN
            case Concatenate():
                return sum(map(self._nest, sizes[:-1]))
        # An update may have to copy its array first.
        return result + self._nest(sizes[1]) if isinstance(primitive, WRITES) else result

    def _of_control(self, primitive: Primitive) -> Size:
        inner: Size = sum(map(self._of_program, primitive.programs))
        known = capacity(inner, [primitive.binds])
        if known is None or isinstance(primitive, While):
            return 2 * MOST_STEPS * self._threads
        return (known + self._threads) * (primitive.length if isinstance(primitive, Scan) else 1)

    def _has_tiles(self, product: DotGeneral, y: Var) -> bool:
        """Returns whether the product is certain to use register tiles of several elements."""
        is_stack = is_static(y.shape) and y.ndim == len(product.batching[0]) + 2
        is_large = self._threads > 1 and dims.bounds(self._size(y))[0] >= 32 * self._threads
        return is_stack and is_large and min(map(int, y.shape[-2:])) >= 8


class LoopSteps(Steps):
    """Estimates one step of a loop kernel, or one pass of its `StateMachine`."""

    def _copied(self, control: Equation, around: Program) -> Sequence[Var]:
        """A table that is only passed on from `around` is already in memory."""
        primitive, operands, results, _ = control
        count = primitive.carries + primitive.stacks if isinstance(primitive, Loop) else 0
        computed = (x for x in operands[count:] if x not in around.inputs)
        return *operands[:count], *computed, *results

    def _of_control(self, primitive: Primitive) -> Size:
        if is_unbounded(primitive):
            return sum(map(self._of_program, primitive.programs))
        return super()._of_control(primitive)
