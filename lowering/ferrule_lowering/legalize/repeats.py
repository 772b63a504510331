"""Stores a reduction that is repeated along an axis, where IREE's fusion of the two goes wrong."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast
from ferrule.trace.builder import bind
from ferrule.transforms.rewrite import apply_rules
from ferrule_lowering.legalize.rules import Barrier, barrier

#: A value that comes from a reduction, and the result of the equation that repeats it.
Repeat = tuple[Var, Var]


def store_repeated(program: Program) -> Program:
    """On a GPU, the threads of `x - x.sum(0)` read each other's sums without waiting for them.

    And one thread does all of `x - x.sum()`, in a loop that a Vulkan driver may end early.
    """
    return _stored(program, _repeats(program))


def store_paired(program: Program) -> Program:
    """In `s[:, None] + s`, IREE takes both axes for one loop, and writes only diagonal blocks.

    Any two reductions of one size count as one, since IREE merges more than we see to be equal.
    """
    repeats, sizes = {(x, y) for x, y in _repeats(program) if not dims.same(x.spec.size, 1)}, set()
    #: For each value, the size of each reduction that it repeats, and a number for the way there.
    routes: dict[Var, dict[Size, int]] = defaultdict(dict)
    numbers: dict[Hashable, int] = {}
    for equation in filter(_fuses, program.walk()):
        (primitive, operands, (result,), _) = equation
        for place, x in enumerate(operands):
            started = [(x.spec.size, -1)] if (x, result) in repeats else []
            for size, way in [*routes[x].items(), *started]:
                if not isinstance(primitive, Pointwise):
                    way = numbers.setdefault((way, primitive, place), len(numbers))
                if routes[result].setdefault(size, way) != way:
                    sizes.add(size)
    return _stored(program, {(x, result) for x, result in repeats if x.spec.size in sizes})


def _reduces(equation: Equation) -> bool:
    """IREE drops an axis of size 1, which makes an outer product of a contraction over it."""
    primitive = equation.primitive
    if not isinstance(primitive, Reduce | DotGeneral):
        return isinstance(primitive, Scatter)
    axes = primitive.axes if isinstance(primitive, Reduce) else primitive.contracting[0]
    return any(not dims.same(equation.operands[0].shape[axis], 1) for axis in axes)


def _fuses(equation: Equation) -> bool:
    """Whether it may join the kernel of a reduction before it."""
    primitive = equation.primitive
    return not (primitive.multiple_results or isinstance(primitive, Barrier) or _reduces(equation))


def _repeats(program: Program) -> set[Repeat]:
    reduced: set[Var] = set()
    repeats = set()
    for equation in program.walk():
        if _reduces(equation):
            reduced.update(equation.results)
        elif _fuses(equation):
            (result,) = equation.results
            may_repeat = isinstance(equation.primitive, Broadcast | DotGeneral)
            for x in reduced.intersection(equation.operands):
                if may_repeat and not dims.same(x.spec.size, result.spec.size):
                    repeats.add((x, result))
                else:
                    reduced.add(result)
    return repeats


def _stored(program: Program, repeats: Collection[Repeat]) -> Program:
    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        stored = [
            barrier(new) if any((old, y) in repeats for y in equation.results[:1]) else new
            for old, new in zip(equation.operands, operands, strict=True)
        ]
        return bind(equation.primitive, *stored)

    return apply_rules(program, rule) if repeats else program
