"""Rewrites large operations into the few forms that tiled kernels have, and marks what to store."""

from collections.abc import Sequence

from ferrule import dims
from ferrule.dims import Shape
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.base import other_axes
from ferrule.ops.dot import DotGeneral
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import multiply
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast, DimensionSize, Reshape, broadcast, transpose, zeros
from ferrule.ops.slicing import Concatenate, Pad, UpdateSlice, concatenate, slice_axis
from ferrule.spec import Spec
from ferrule.trace.builder import append, bind, build, inline, intercept, producer
from ferrule_lowering import cost
from ferrule_lowering.barriers import Barrier, barrier
from ferrule_lowering.kernels.product_forms import as_kernel_product, with_kernel_products
from ferrule_lowering.kernels.products import MatrixProduct
from ferrule_lowering.kernels.tiles import PartialReduce
from ferrule_lowering.kernels.views import VIEWS
from ferrule_lowering.kernels.workgroups import MOST_GROUPS
from ferrule_lowering.optimize.accesses import WRITES
from ferrule_lowering.schedule.kinds import MOST_ARRAYS, Kind, is_small, is_small_array, kind_of
from ferrule_lowering.target import Machine

#: A reduction with few results is split among workgroups, up to `_FEWEST_RESULTS` partial results.
#: Each part keeps at least `_FEWEST_TERMS` terms.
_FEWEST_RESULTS, _FEWEST_TERMS = 2**11, 2**12


class Forms:
    """Rewrites operations for the CPU's kernels. The GPU subclass overrides the public methods."""

    kind_of = staticmethod(kind_of)

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def needs_dense_operand(self, equation: Equation) -> bool:
        return regroups(equation)

    def inside_kernel(self, program: Program) -> Program:
        return with_kernel_products(program)

    def rewritten(self, program: Program) -> Program:
        """Returns the program in kernel forms. Each `Barrier` in it is a copy to a new buffer."""
        copies: dict[Var, Var] = {}

        def dense(x: Var) -> Var:
            if x not in copies:
                copies[x] = barrier(x) if self.is_strided(x) else x
            return copies[x]

        def rule(primitive: Primitive, operands: tuple[Var, ...]) -> Sequence[Var]:
            results = map(Var, primitive.listed(primitive.infer(*(x.spec for x in operands))))
            equation = Equation(primitive, operands, tuple(results), None)
            kind = self.kind_of(equation)
            if (other := self.other_form(equation, kind)) is not None:
                return [other]
            if kind is Kind.HOST or self.needs_dense_operand(equation):
                operands = tuple(map(dense, operands))
            elif primitive.programs:
                primitive = primitive.map_programs(self.inside_kernel)
            elif isinstance(primitive, WRITES) and kind is not Kind.SMALL:
                target = dense(operands[0])
                operands = (
                    target,
                    *(barrier(x) if self._may_read(x, target) else x for x in operands[1:]),
                )
            return append(primitive, operands)

        def body(*inputs: Var) -> list[Var]:
            intercept(rule)  # the rule also sees the operations that it emits
            return list(map(dense, inline(program, inputs)))

        return prune(build(body, program.input_specs))

    def is_strided(self, x: Var) -> bool:
        """Whether `x` is a view that a kernel must store. The host only reshapes and fills."""
        source = producer(x)
        while source and isinstance(source.primitive, Reshape):
            source = producer(source.operands[0])
        if source and isinstance(source.primitive, Broadcast) and not source.operands[0].ndim:
            filler = producer(source.operands[0])
            return not (filler and isinstance(filler.primitive, Constant))
        if not source or isinstance(source.primitive, Constant | DimensionSize):
            return False
        return self.kind_of(source) is Kind.FREE

    def _root(self, x: Var) -> Var:
        while (source := producer(x)) and source.operands and self.kind_of(source) is Kind.FREE:
            x = source.operands[0]
        return x

    def _may_read(self, x: Var, target: Var) -> bool:
        """Whether a kernel into which `x` is fused could read the memory of `target`."""
        root, pending, seen = self._root(target), [x], set()
        while pending:
            if (each := self._root(pending.pop())) is root:
                return True
            source = producer(each)
            is_fusible = source and self.kind_of(source) is Kind.MAP
            if (
                source
                and is_fusible
                and each not in seen
                and not isinstance(source.primitive, Barrier)
            ):
                seen.add(each)
                pending += source.operands
        return False

    def other_form(self, equation: Equation, kind: Kind) -> Var | None:
        primitive, operands, results, _ = equation
        match primitive:
            case DotGeneral() if not isinstance(primitive, MatrixProduct):
                if is_small(equation):
                    return (as_kernel_product(equation, operands) or [])[0]
                return as_sum(primitive, *operands)
            case Gather() if kind is Kind.HOST:
                return primitive(_with_rows(operands[0], len(operands) - 1), *operands[1:])
            case Concatenate(axis) if len(operands) >= MOST_ARRAYS:
                starts = range(0, len(operands), most := MOST_ARRAYS - 1)
                return concatenate(
                    [concatenate(operands[n : n + most], axis) for n in starts], axis
                )
            case Reduce() if kind is Kind.TILED:
                return _in_parts(primitive, *operands)
            case Pad(shape, starts, steps) if kind is Kind.SERIAL and set(steps) == {1}:
                if dims.bounds(results[0].spec.size)[0] > 0:
                    return _surrounded(operands[0], zeros(Spec(shape, operands[0].dtype)), starts)
            case UpdateSlice(starts) if kind is Kind.TILED:
                x, update = operands
                # Writing the border too is cheaper than storing the update first.
                if 2 * cost.elements(update) > cost.elements(x) and self._may_read(update, x):
                    return _surrounded(update, x, starts)
        return None


def regroups(equation: Equation) -> bool:
    """Whether this reshape merges or splits axes, which strides cannot always express."""
    if not isinstance(equation.primitive, Reshape):
        return False
    shapes = equation.operands[0].shape, equation.results[0].shape
    return not dims.same(*(tuple(n for n in shape if not dims.same(n, 1)) for shape in shapes))


def as_sum(product: DotGeneral, *operands: Var) -> Var:
    """Writes a product that is too narrow for register tiles as a multiply and a sum."""
    result = product.infer(*(x.spec for x in operands)).shape
    shape = (*result, *(operands[0].shape[axis] for axis in product.contracting[0]))
    summed, start, factors = tuple(range(len(result), len(shape))), len(product.batching[0]), []
    for side, x in enumerate(operands):
        batch, free = product.batching[side], product.free_axes(side, x.ndim)
        axes = [*range(len(batch)), *range(start, start := start + len(free)), *summed]
        ordered = transpose(x, (*batch, *free, *product.contracting[side]))
        factors.append(broadcast(ordered, shape, axes))
    return Reduce("sum", summed)(multiply(*factors))


def _with_rows(table: Var, indexed: int) -> Var:
    """Pads an empty table to one row, since a gather reads a row even if its index check fails."""
    shape = (*(dims.maximum(n, 1) for n in table.shape[:indexed]), *table.shape[indexed:])
    return Pad(shape, (0,) * table.ndim, (1,) * table.ndim)(table)


def _in_parts(reduce: Reduce, x: Var) -> Var | None:
    terms = dims.product(x.shape[axis] for axis in reduce.axes)
    results = dims.product(x.shape[axis] for axis in other_axes(x.ndim, reduce.axes))
    parts = dims.minimum(terms // _FEWEST_TERMS, _FEWEST_RESULTS // dims.maximum(results, 1))
    parts = dims.maximum(dims.minimum(parts, MOST_GROUPS), 1)
    if dims.bounds(parts)[1] == 1:
        return None
    return Reduce(reduce.kind, (0,))(PartialReduce(reduce, parts)(x))


def _surrounded(inner: Var, outer: Var, starts: Shape, axis: int = 0) -> Var:
    """Writes `inner` into `outer` by concatenation, which stores each element only once."""
    if axis == inner.ndim:
        return inner
    start, size, whole = starts[axis], inner.shape[axis], outer.shape[axis]
    if dims.same(size, whole):
        return _surrounded(inner, outer, starts, axis + 1)
    places = (0, start), (start, size), (start + size, whole - start - size)
    before, middle, after = (slice_axis(outer, axis, *place) for place in places)
    parts = before, _surrounded(inner, middle, starts, axis + 1), after
    return concatenate([x for x in parts if not dims.same(x.shape[axis], 0)] or parts, axis)


def with_early_reads(program: Program) -> Program:
    """Copies each small view of an array that is updated, so that the update can be in place."""
    roots: dict[Var, Var] = {}
    written: set[Var] = set()
    for equation in program.equations:
        if isinstance(equation.primitive, VIEWS):
            roots[equation.results[0]] = roots.get(equation.operands[0], equation.operands[0])
        elif isinstance(equation.primitive, WRITES) and not is_small(equation):
            written.add(roots.get(equation.operands[0], equation.operands[0]))
    early = {x for x, root in roots.items() if root in written and is_small_array(x)}

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        if early.isdisjoint(equation.results) or is_small_array(operands[0]):
            return None
        return [barrier(*bind(equation.primitive, *operands))]

    if not early:
        return program
    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
