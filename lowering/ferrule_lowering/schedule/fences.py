"""Forms the groups that IREE compiles from StableHLO, and fences each from its neighbours.

IREE's own fusion gives wrong results for many combinations. So a group is either one operation, or
gathers and elementwise work on one shape, which may end in a reduction. The operand of a view is
always stored, never fused.
"""

from collections import Counter
from collections.abc import Sequence

from ferrule.ir import Constant, Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, DimensionSize, Iota, Reshape, Transpose
from ferrule.ops.slicing import Slice
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, inline, producer
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.iree.fence import Fence
from ferrule_lowering.schedule.forms import regroups
from ferrule_lowering.schedule.fusion import Fusion, Group, Use
from ferrule_lowering.schedule.kinds import Kind

#: Each dynamically shaped array may need an offset and sizes. A Vulkan kernel takes 32 in all.
_MOST_DYNAMIC_ARRAYS = 8


class _ForIree(Fusion):
    @staticmethod
    def kind_of(equation: Equation) -> Kind:
        primitive = equation.primitive
        if isinstance(primitive, Broadcast | Reshape | Transpose | Iota | DimensionSize):
            return Kind.FREE
        if isinstance(primitive, Constant):
            return Kind.FREE if primitive.is_small else Kind.HOST
        if isinstance(primitive, Slice) and set(primitive.steps) <= {1}:
            return Kind.FREE
        if isinstance(primitive, Pointwise | Gather):
            return Kind.MAP
        return Kind.TILED if isinstance(primitive, Reduce) else Kind.HOST

    def through_view(self, view: Equation, use: Use) -> Use:
        return Use(use.reader, obstacle=f"{view.primitive.name} reads it from memory")

    def limit(self, group: Group, equation: Equation, uses: Sequence[Use]) -> str:
        dynamic = [x for x in self.reads_with(group.reads, equation) if not is_static(x.shape)]
        if len(dynamic) > _MOST_DYNAMIC_ARRAYS:
            return "its reader would have too many arrays"
        return super().limit(group, equation, uses)

    def map_group(self, equation: Equation, uses: Sequence[Use]) -> Group | None:
        return None


def _is_transposed(x: Var) -> bool:
    while (source := producer(x)) and isinstance(source.primitive, Broadcast | Reshape | Slice):
        x = source.operands[0]
    return bool(source and isinstance(source.primitive, Transpose))


def _shared_transposes(program: Program, reads: Counter[Var]) -> set[Var]:
    """Returns the transposed views of arrays that have other readers too.

    IREE moves elementwise work ahead of a transpose, and merges it with another reader's work. That
    leaves two loops of different orders in one dispatch, which it miscompiles for Vulkan.
    """
    views_of_shared: set[Var] = set()
    transposed: set[Var] = set()
    for equation in program.equations:
        if isinstance(equation.primitive, Broadcast | Reshape | Slice | Transpose):
            source, (view,) = equation.operands[0], equation.results
            if reads[source] > 1 or source in views_of_shared:
                views_of_shared.add(view)
                if isinstance(equation.primitive, Transpose) or source in transposed:
                    transposed.add(view)
    return transposed


def fence_groups(program: Program) -> Program:
    fusion = _ForIree(program)
    reads = Counter(x for equation in program.equations for x in equation.operands)
    fenced = {x for group in fusion.groups for x in group.stores if reads[x]}
    shared = _shared_transposes(program, reads)
    copies: dict[Var, Var] = {}

    def in_memory(x: Var, reader: str) -> Var:
        """Stores `x` if it is a view. Only maps, reductions and products read through views."""
        source = producer(x)
        if source and source.operands and fusion.kind_of(source) is Kind.FREE and x not in copies:
            copies[x] = Fence(f"{reader} reads it from memory")(x)
        return copies.get(x, x)

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        primitive = equation.primitive
        reads_views = isinstance(primitive, Pointwise | Reduce | DotGeneral)
        # IREE moves work across a reshaped transpose, and miscompiles the result for Vulkan.
        is_regrouped = regroups(equation) and _is_transposed(operands[0])
        if is_regrouped or not (reads_views or fusion.kind_of(equation) is Kind.FREE):
            operands = [in_memory(x, primitive.name) for x in operands]
        elif isinstance(primitive, Pointwise):
            pairs = zip(equation.operands, operands, strict=True)
            operands = [in_memory(x, primitive.name) if old in shared else x for old, x in pairs]
        results = bind(primitive.map_programs(fence_groups), *operands)
        if isinstance(primitive, Barrier | JointBarrier | Constant) or primitive.multiple_results:
            return results
        (old,), (new,) = equation.results, results
        reason = fusion.reasons.get(old) or f"{primitive.name} is a group of its own"
        return [Fence(reason)(new) if old in fenced else new]

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
