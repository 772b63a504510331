"""Gives each large product a kernel, with the elementwise work on its result as an epilogue."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Shape
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Broadcast, Reshape, Transpose, inverse
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, located
from ferrule_lowering.kernels.matmul import MatmulKernel
from ferrule_lowering.kernels.views import RowView, Step, View, dense, rearranged, row_view
from ferrule_lowering.schedule.factors import Factors, factors
from ferrule_lowering.schedule.formulas import Computed, Formula, Widenings, formula_of, leaves
from ferrule_lowering.schedule.kinds import MOST_ARRAYS
from ferrule_lowering.schedule.narrow_products import left_widenings, narrow_operands
from ferrule_lowering.schedule.regions import Dataflow, Edge
from ferrule_lowering.target import Machine

#: Bounds LLVM's compile time, since the epilogue is generated once for each shape of a task.
_LONGEST_EPILOGUE = 96
#: A gated layer has two products that share their left operand.
_MOST_PRODUCTS = 2
#: The most elements of a constant embedded in the code, such as the shifts that unpack a byte.
_MOST_HELD = 8


class _Group(NamedTuple):
    """Products and their epilogue, by position. Only the result of `last` is read elsewhere."""

    last: int
    products: list[int]
    epilogue: set[int]
    #: The view steps from the epilogue's shape to the products'. Empty if a reshape is enough.
    back: tuple[Step, ...] = ()


def use_matmul_kernels(
    program: Program, machine: Machine, suits: Callable[[Equation], bool]
) -> Program:
    flow = Dataflow(program)
    widenings, kernels = Widenings(flow.source), dict[Var, tuple[MatmulKernel, list[Var]]]()
    taken = left_widenings(flow, machine)
    for place in reversed(range(len(flow.equations))):
        if place in taken or not suits(flow.equations[place]):
            continue
        for group in (_group(flow, place, taken), _Group(place, [place], set())):
            if group and (found := _kernel(flow, group, widenings, machine)):
                kernels[flow.equations[group.last].results[0]] = found
                taken.update(group.products, group.epilogue)
                break
    if not kernels:
        return program

    def body(*inputs: Var) -> list[Var]:
        values = dict(zip(program.inputs, inputs, strict=True))
        for primitive, operands, results, location in program.equations:
            with located(location):
                if results and (found := kernels.get(results[0])):
                    new = bind(found[0], *map(values.__getitem__, found[1]))
                else:
                    new = bind(primitive, *map(values.__getitem__, operands))
            values.update(zip(results, new, strict=True))
        return [values[var] for var in program.outputs]

    return prune(build(body, program.input_specs))


def _keeps_order(flow: Dataflow, edge: Edge) -> bool:
    views = flow.views(flow.equations[edge.user].operands[edge.position])
    return all(isinstance(flow.equations[view].primitive, Reshape) for view in views)


def _steps_back(flow: Dataflow, product: int) -> tuple[Step, ...] | None:
    """Returns the steps that undo the views through which a product is read, or None."""
    seen = {flow.equations[edge.user].operands[edge.position] for edge in flow.users[product]}
    if all(_keeps_order(flow, edge) for edge in flow.users[product]):
        return ()
    if len(seen) > 1:
        return None
    # The epilogue may reshape what it reads, so first go back to that shape.
    (read,) = seen
    steps: list[Step] = [(Reshape(read.shape), read.shape)]
    for primitive, (x,), _, _ in map(flow.equations.__getitem__, flow.views(read)):
        if not isinstance(primitive, Reshape | Transpose):
            return None
        steps.append(
            (
                Transpose(inverse(primitive.permutation))
                if isinstance(primitive, Transpose)
                else Reshape(x.shape),
                x.shape,
            )
        )
    return tuple(steps)


def _group(flow: Dataflow, product: int, taken: set[int]) -> _Group | None:
    results, back = set(map(flow.root, flow.program.outputs)), _steps_back(flow, product)
    if back is None:
        return None

    def is_elementwise(place: int) -> bool:
        return place not in taken and isinstance(flow.equations[place].primitive, Pointwise)

    def may_vanish(place: int) -> bool:
        edges = flow.users[place]
        is_private = edges and flow.equations[place].results[0] not in results
        return bool(is_private) and all(
            is_elementwise(e.user) and (place == product or _keeps_order(flow, e)) for e in edges
        )

    # Walk forward to the last operation that every use of the product flows through.
    last, pending = product, [product]
    for _ in range(_LONGEST_EPILOGUE):
        place = heapq.heappop(pending)
        last = last if pending else place
        if not may_vanish(place):
            break
        for user in {edge.user for edge in flow.users[place]}.difference(pending):
            heapq.heappush(pending, user)
    if last == product:
        return None
    # Walk backward from there, and take each producer that only the epilogue reads.
    group, pending = _Group(last, [], {last}, back), [-edge.source for edge in flow.sources[last]]
    heapq.heapify(pending)
    while pending:
        place = -heapq.heappop(pending)
        is_new = place not in group.epilogue and place not in group.products
        if not (is_new and may_vanish(place)):
            continue
        if not all(edge.user in group.epilogue for edge in flow.users[place]):
            continue
        if is_elementwise(place) and len(group.epilogue) < 2 * _LONGEST_EPILOGUE:
            group.epilogue.add(place)
            for edge in flow.sources[place]:
                heapq.heappush(pending, -edge.source)
        elif place == product or (
            not back and place not in taken and _are_alike(flow, place, product)
        ):
            group.products.append(place)
    return group if product in group.products and len(group.products) <= _MOST_PRODUCTS else None


def _are_alike(flow: Dataflow, *places: int) -> bool:
    first, second = map(flow.equations.__getitem__, places)
    return (
        first.primitive == second.primitive
        and first.operands[0] is second.operands[0]
        and first.operands[1].spec == second.operands[1].spec
    )


def _kernel(
    flow: Dataflow, group: _Group, widenings: Widenings, machine: Machine
) -> tuple[MatmulKernel, list[Var]] | None:
    products = [flow.equations[place] for place in group.products]
    product, x = products[0].primitive, products[0].operands[0]
    assert isinstance(product, DotGeneral)
    pairs = [
        pair
        for each in products
        if (pair := narrow_operands(each, flow.source, widenings, machine))
    ]
    if in_words := len(pairs) == len(products):
        (left, right), *_ = pairs
        along_depth = dims.same(right.stored.strides[1], 1)
        found: Factors | None = Factors(
            left.stored, [y.formula for _, y in pairs], left.stored.shape[2:], (0,), along_depth
        )
    else:
        found = factors(product, x, [each.operands[1] for each in products], flow.source, widenings)
    if found is None:
        return None
    (batch, rows, _), columns = found.left.shape, leaves(found.rights[0])[0].shape[2]
    shape, body = (
        (batch, rows, columns),
        _Body(found, pairs[0][0].formula if in_words else found.left),
    )
    for equation, formula in zip(products, found.rights, strict=True):
        body.multiply(equation, formula, shape[1:])
    (result,) = flow.equations[group.last].results
    steps = (*group.back, (Reshape(shape), shape))
    written = rearranged(dense(result), steps)
    if not (written and written.is_strided(1) and dims.among(written.strides[2], (0, 1))):
        return None
    epilogue = formula_of(
        result,
        flow.source,
        steps,
        lambda equation: flow.places[equation.results[0]] in group.epilogue,
        lambda view: view.is_strided(1),
    )
    read = [view.base for view in leaves(epilogue)] if epilogue else []
    if not epilogue or any(flow.places.get(flow.root(y)) in group.epilogue for y in read):
        return None
    program = body.program(body.value(epilogue, shape[1:]))
    if len(body.operands) + 1 > MOST_ARRAYS:
        return None
    sources = {x: source.primitive for x in body.operands if (source := flow.source(x))}
    small = {
        x: each
        for x, each in sources.items()
        if isinstance(each, Constant) and x.spec.size <= _MOST_HELD
    }
    operands = [x for x in body.operands if x not in small]
    numbers = {body.operands[x]: number for number, x in enumerate([*operands, *small])}
    kernel = MatmulKernel(
        batch,
        program,
        tuple(view._replace(operand=numbers[view.operand]) for view, _ in body.inputs),
        found.along_depth,
        in_words,
        result.shape,
        row_view(written, 0, 1),
        tuple(small.values()),
        machine=machine,
    )
    return kernel, operands


class _Body:
    """Builds the kernel's program for one batch element."""

    def __init__(self, found: Factors, left: Formula) -> None:
        self._factors = found
        self.operands: dict[Var, int] = {}
        self.inputs: dict[tuple[RowView, Spec], Var] = {}
        self._equations: list[Equation] = []
        self._values: dict[object, Var] = {}
        self._left = (
            self.value(left, found.left.shape[1:])
            if isinstance(left, Computed)
            else self._input(found.arranged(found.left, 0))
        )

    def program(self, output: Var) -> Program:
        return Program(tuple(self.inputs.values()), tuple(self._equations), (output,))

    def _input(self, view: View) -> Var:
        place = row_view(view, self.operands.setdefault(view.base, len(self.operands)), 1)
        spec = Spec(view.shape[1:], view.base.dtype)
        return self.inputs.setdefault((place, spec), Var(spec))

    def _emit(self, like: Equation, primitive: Primitive, *operands: Var) -> Var:
        result = Var(primitive.infer(*(operand.spec for operand in operands)))
        self._equations.append(Equation(primitive, operands, (result,), like.location))
        return result

    def multiply(self, equation: Equation, right: Formula, shape: Shape) -> None:
        x, count = self._left, len(self._factors.depth)
        y = self.value(right, (*x.shape[-count:], shape[1]), equation)
        product = DotGeneral((tuple(range(x.ndim - count, x.ndim)), tuple(range(count))))
        matrix = self._emit(equation, Reshape(shape), self._emit(equation, product, x, y))
        self._values[equation.results[0]] = matrix

    def value(self, formula: Formula, shape: Shape, product: Equation | None = None) -> Var:
        """Emits a formula of the epilogue or, if `product` is given, of its right operand."""
        if isinstance(formula, View):
            if product:
                x = self._input(self._factors.arranged(formula, 1))
                return x if x.ndim == len(shape) else self._emit(product, Reshape(shape), x)
            return self._values.get(formula.base) or self._input(formula)
        assert isinstance(formula, Computed)
        if formula not in self._values:
            like = formula.equation
            operands = [
                self._emit(like, Broadcast(shape, ()), self._emit(like, each))
                if isinstance(each, Constant)
                else self.value(each, shape, product)
                for each in formula.operands
            ]
            self._values[formula] = self._emit(like, like.primitive, *operands)
        return self._values[formula]
