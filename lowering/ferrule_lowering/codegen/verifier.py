"""Checks that a kernel defines each value once, uses it where it is visible, and is well typed."""

from collections.abc import Iterable
from typing import Any

from ferrule import dtypes
from ferrule.errors import FerruleError, VerificationError
from ferrule.spec import Spec
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Buffer, Register
from ferrule_lowering.codegen.printer import show_statement

#: The fields in which a statement defines values.
_DEFINING = "result", "variable", "carries", "results"
#: The fields that a statement reads only after running one of its blocks.
_LATE = {ir.For: ("yielded",), ir.While: ("condition",)}


def verify(kernel: ir.Kernel) -> None:
    _Verifier(kernel).block(kernel.body, {ir.GROUP, ir.THREAD, *kernel.indices, *kernel.buffers})
    sizes = (x.size * x.dtype.itemsize for x in kernel.buffers if x.space == "stack")
    used = sum(size + -size % ir.ALIGNMENT for size in sizes if isinstance(size, int))
    if used > ir.STACK_BYTES:
        raise VerificationError(f"{kernel.name}: takes {used} bytes of stack, which is too much")
    for each in kernel.functions:
        verifier = _Verifier(ir.Kernel(each.name, 1, 1, (), (), each.body))
        if each.result not in verifier.block(each.body, set(each.parameters)):
            raise VerificationError(f"{each.name}: its result is not defined")


def _values(field: Any) -> list[Any]:
    """Returns the registers, buffers and index variables that a field refers to."""
    if isinstance(field, Index):
        return list(field.variables)
    if isinstance(field, Buffer):
        return [field, *_values(field.size), *_values(field.start)]
    if isinstance(field, Register):
        return [field]
    return [x for x in field if isinstance(x, Register)] if isinstance(field, list | tuple) else []


class _Verifier:
    def __init__(self, kernel: ir.Kernel) -> None:
        self.kernel = kernel
        self.numbers = {ir.GROUP, ir.THREAD, *kernel.indices, *(x.number for x in kernel.buffers)}

    def error(self, statement: ir.Statement, problem: str) -> VerificationError:
        return VerificationError(f"{self.kernel.name}: `{show_statement(statement)}` {problem}")

    def define(self, statement: ir.Statement, values: Iterable[Any]) -> set[Any]:
        for value in (values := list(values)):
            if (number := getattr(value, "number", value)) in self.numbers:
                raise self.error(statement, f"defines {number} a second time")
            self.numbers.add(number)
        return set(values)

    def use(self, statement: ir.Statement, fields: Iterable[Any], visible: set[Any]) -> None:
        if not all(value in visible for field in fields for value in _values(field)):
            raise self.error(
                statement, "uses a value that is not visible there, or not at that type"
            )

    def block(self, block: ir.Block, outer: set[Any]) -> set[Any]:
        """Verifies a block, and returns the values that are visible at its end."""
        visible = set(outer)
        for statement in block:
            fields, skipped = vars(statement), (*_DEFINING, *_LATE.get(type(statement), ()))
            self.use(statement, (x for key, x in fields.items() if key not in skipped), visible)
            if not _is_well_typed(statement):
                raise self.error(statement, "has operands that do not fit it")
            if isinstance(statement, ir.For):
                own = self.define(statement, [statement.variable, *statement.carries])
                self.use(statement, [statement.yielded], self.block(statement.body, visible | own))
                visible |= self.define(statement, statement.results)
            elif isinstance(statement, ir.While):
                inside = visible | self.define(statement, [statement.variable])
                self.use(statement, [statement.condition], self.block(statement.test, inside))
                self.block(statement.body, inside)
            elif isinstance(statement, ir.Claim):
                self.block(statement.body, visible | self.define(statement, [statement.variable]))
            elif isinstance(statement, ir.If):
                self.block(statement.body, visible)
            else:
                visible |= self.define(
                    statement, (fields[key] for key in _DEFINING if key in fields)
                )
        return visible


def _spec(x: Register) -> Spec:
    return Spec([x.width], x.dtype)


def _is_well_typed(statement: ir.Statement) -> bool:
    match statement:
        case ir.Constant(result, value):
            return bool(value.dtype == result.dtype)
        case ir.Compute(result, primitive, operands):
            try:
                return bool(primitive.infer(*map(_spec, operands)) == _spec(result))
            except FerruleError:
                return False
        case ir.Call(result, function, operands):
            declared = map(_spec, (function.result, *function.parameters))
            return list(map(_spec, (result, *operands))) == list(declared)
        case ir.MultiplyAdd(result, operands):
            return (
                dtypes.is_float(result.dtype) and list(map(_spec, operands)) == [_spec(result)] * 3
            )
        case ir.WordProducts(result, (x, y, z)):
            sizes = {each.width * each.dtype.itemsize for each in (x, y, z)}
            return _spec(z) == _spec(result) and len(sizes) == 1
        case ir.TensorProduct(result, (*factors, sums)):
            are_pairs = [(x.dtype.itemsize, x.width) for x in factors] == [(2, 2)] * 6
            return are_pairs and _spec(sums) == _spec(result) == Spec([4], dtypes.FLOAT32)
        case ir.Exchange(result, value, distance):
            is_word = value.width == 1 and value.dtype.itemsize == 4
            return is_word and _spec(result) == _spec(value) and 0 < distance < ir.WARP
        case ir.Parallel():
            return False
        case ir.Pack(result, operands):
            are_scalars = set(map(_spec, operands)) == {Spec([1], result.dtype)}
            return are_scalars and result.width > 1 and len(operands) in (1, result.width)
        case ir.Shuffle(result, operands, lanes):
            are_vectors = all(x.dtype == result.dtype and x.width > 1 for x in operands)
            are_inside = all(0 <= lane < sum(x.width for x in operands) for lane in lanes)
            has_room = len(operands) <= min(result.width, 2) and len(lanes) == result.width
            return are_vectors and are_inside and has_room
        case ir.ToIndex(_, value):
            return dtypes.is_integer(value.dtype) and value.width == 1
        case ir.Load(result, buffer, _, count):
            return result.dtype == buffer.dtype and (count is None or result.width > 1)
        case ir.Store(buffer, _, value, count):
            is_writable = buffer.space != "operand" and value.dtype == buffer.dtype
            return is_writable and (count is None or value.width > 1)
        case ir.For(step=step, initial=initial, carries=carries, yielded=yielded, results=results):
            types = {tuple(map(_spec, each)) for each in (initial, carries, yielded, results)}
            return step > 0 and len(types) == 1
        case ir.While(condition=condition) | ir.If(condition=condition):
            return _spec(condition) == Spec([1], dtypes.BOOL)
    return True
