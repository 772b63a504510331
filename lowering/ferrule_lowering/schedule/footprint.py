"""Estimates each kernel's arithmetic and memory traffic, and a plan's peak memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ferrule import dims, dtypes, layout
from ferrule.control.scan import Scan
from ferrule.control.while_loop import While
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dot import DotGeneral
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import Bitcast, Convert, Pointwise, Select
from ferrule.ops.reduce import ArgReduce, Reduce
from ferrule.ops.running import Running
from ferrule.ops.shape import Reshape, Transpose
from ferrule.ops.slicing import Slice, UpdateSlice
from ferrule.source import Location
from ferrule.spec import Spec
from ferrule_lowering.iree.updates import ties
from ferrule_lowering.kernels.dispatch import Dispatch
from ferrule_lowering.kernels.rows import ByRows
from ferrule_lowering.schedule.report import lines


class Cost(NamedTuple):
    """The cost of one run of a kernel. `flops` is None if a trip count depends on data."""

    flops: Size | None
    bytes: Size


class Buffer(NamedTuple):
    bytes: int
    spec: Spec
    #: The user's line that produced the buffer.
    location: Location | None


def _bytes(spec: Spec) -> Size:
    return spec.size * spec.dtype.itemsize // layout.per_byte(spec.dtype)


def cost_of(equation: Equation) -> Cost:
    kernel = equation.primitive
    body = kernel.contents if isinstance(kernel, Dispatch) else None
    if body is None or hasattr(kernel, "loop"):
        whole = sum(_bytes(x.spec) for x in (*equation.operands, *equation.results))
        loop = getattr(kernel, "loop", None)
        return Cost(loop and _flops(equation._replace(primitive=loop)), whole)
    rows, flops = kernel.rows if isinstance(kernel, ByRows) else 1, _total_flops(body)
    sources = [x.operand for x in kernel.views] if isinstance(kernel, ByRows) else None
    read: dict[int, Size] = defaultdict(int)
    users = _users(body)
    for n, x in enumerate(body.inputs):
        read[sources[n] if sources else n] += rows * _touched(x, users)
    tied = ties(kernel)
    written = [
        read[tied[n]] or rows * _updated(body) if n in tied else _bytes(y.spec)
        for n, y in enumerate(equation.results)
    ]
    # Data that several rows share is fetched from memory only once.
    fetched = (dims.minimum(read[n], _bytes(x.spec)) for n, x in enumerate(equation.operands))
    return Cost(None if flops is None else rows * flops, sum(fetched) + sum(written))


def _users(program: Program) -> dict[Var, list[Equation]]:
    users = defaultdict(list)
    for equation in program.equations:
        for x in equation.operands:
            users[x].append(equation)
    return users


def _touched(x: Var, users: Mapping[Var, Sequence[Equation]]) -> Size:
    """Returns the bytes read from `x`: only the slices, if it is only sliced or updated."""
    total: Size = 0
    for primitive, operands, results, _ in users[x]:
        is_first = operands[0] is x
        if isinstance(primitive, Reshape | Transpose) and users[results[0]]:
            total += _touched(results[0], users)
        elif is_first and isinstance(primitive, Slice | DynamicSlice | Gather):
            total += _bytes(results[0].spec)
        elif not (is_first and isinstance(primitive, UpdateSlice | DynamicUpdateSlice | Scatter)):
            return _bytes(x.spec)
    return total if users[x] else _bytes(x.spec)


def _updated(body: Program) -> Size:
    kinds = UpdateSlice | DynamicUpdateSlice | Scatter
    updates = (x for x in body.equations if isinstance(x.primitive, kinds))
    return sum(_bytes(each.operands[1].spec) for each in updates)


def _total_flops(program: Program) -> Size | None:
    counts = list(map(_flops, program.equations))
    return None if any(x is None for x in counts) else sum(x for x in counts if x is not None)


def _flops(equation: Equation) -> Size | None:
    """Counts flops as `diff` does: 2 per multiply-add, and 1 per element of other arithmetic."""
    primitive, operands, results, _ = equation
    product = getattr(primitive, "product", primitive)
    if isinstance(product, DotGeneral):
        depth = dims.product(operands[0].shape[axis] for axis in product.contracting[0])
        return 2 * results[0].spec.size * depth
    if primitive.programs:
        each = None if isinstance(primitive, While) else _total_flops(primitive.programs[-1])
        steps = primitive.length if isinstance(primitive, Scan) else 1
        return None if each is None else steps * each
    if not (operands and dtypes.is_inexact(operands[-1].dtype)):
        return 0
    is_arithmetic = isinstance(primitive, Pointwise | Reduce | ArgReduce | Running)
    is_move = isinstance(primitive, Bitcast | Convert | Select)
    return operands[0].spec.size if is_arithmetic and not is_move else 0


def evaluated(size: Size, sizes: Mapping[str, Size]) -> int:
    """Evaluates `size`. A symbol not in `sizes` takes the upper bound if finite, else the lower."""
    least, greatest = dims.bounds(dims.substitute(size, sizes))
    return int(greatest if greatest < float("inf") else max(least, 0))


def peak(plan: Program, sizes: Mapping[str, Size]) -> list[Buffer]:
    """Returns the buffers that are live at the plan's peak of memory, largest first."""
    owners: dict[Var, Var] = {}
    last: dict[Var, int] = {}
    for number, (primitive, operands, results, _) in enumerate(plan.equations):
        is_view = (
            operands and results and not (primitive.programs or isinstance(primitive, Dispatch))
        )
        shared = ties(primitive) or ({0: 0} if is_view else {})
        owners |= {results[y]: owners.get(operands[x], operands[x]) for y, x in shared.items()}
        last |= {owners.get(x, x): number for x in (*operands, *results)}
    last |= {owners.get(x, x): len(plan.equations) for x in plan.outputs}
    alive: dict[Var, Buffer] = {}
    total, most, found = 0, -1, list[Buffer]()
    for number, equation in enumerate(plan.equations):
        inner = (peak(each, sizes) for each in equation.primitive.programs)
        inside = (
            [] if isinstance(equation.primitive, Dispatch) else max(inner, key=_sum, default=[])
        )
        made = {
            y: Buffer(evaluated(_bytes(y.spec), sizes), y.spec, [None, *lines(equation)][-1])
            for y in equation.results
            if y not in owners
        }
        # Take the larger and not the sum, since a branch's buffers already include its results.
        current = max(inside, list(made.values()), key=_sum)
        if total + _sum(current) > most:
            most, found = total + _sum(current), [*alive.values(), *current]
        alive |= made
        total += _sum(list(made.values()))
        for x in {owners.get(x, x) for x in (*equation.operands, *equation.results)}:
            if last[x] == number and x in alive:
                total -= alive.pop(x).bytes
    return sorted(found, key=lambda each: -each.bytes)


def _sum(buffers: Sequence[Buffer]) -> int:
    return sum(each.bytes for each in buffers)
