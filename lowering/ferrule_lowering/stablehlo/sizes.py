"""Computes symbolic sizes, as int64 scalars, from the shapes of the arguments."""

import functools
from collections.abc import Callable, Sequence

from ferrule import dims, dtypes
from ferrule.dims import Opaque, Size, Symbol
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.numpy.arithmetic import floor_divide, remainder
from ferrule.ops.elementwise import maximum, minimum
from ferrule.ops.pointwise import add, convert, multiply
from ferrule.ops.shape import DimensionSize, reshape, size_value
from ferrule.ops.slicing import concatenate
from ferrule.spec import Spec
from ferrule_lowering.stablehlo.writer import Value, Writer, emit

_FUNCTIONS: dict[str, Callable[[Var, Var], Var]] = {
    "floordiv": floor_divide,
    "mod": remainder,
    "min": minimum,
    "max": maximum,
}


def read_sizes(writer: Writer, arguments: Sequence[Value]) -> None:
    """Binds each `Dim` to the first axis that has just that size."""
    for argument in arguments:
        for axis, size in enumerate(argument.spec.shape):
            if (name := str(size)) in dims.symbols([size]) and name not in writer.sizes:
                writer.anchor = argument.anchor
                spec = Spec((), dtypes.INT32)
                found = writer.call("get_dimension_size", [argument], spec, f", dim = {axis}")
                writer.sizes[name] = writer.compose(lambda n: convert(n, dtypes.INT64), found)


@emit.register
def _dimension_size(primitive: DimensionSize, writer: Writer) -> Value:
    return size_operand(writer, primitive.size)


def size_operand(writer: Writer, size: Size) -> Value:
    names = list(dims.symbols([size]))
    if missing := [name for name in names if name not in writer.sizes]:
        raise ShapeError(
            f"lower: no argument has an axis of size {missing[0]}", "", writer.location
        )

    def evaluate(*values: Var) -> Var:
        return _evaluate(size, dict(zip(names, values, strict=True)))

    return writer.compose(evaluate, *(writer.sizes[name] for name in names))


def _evaluate(size: Size, values: dict[str, Var]) -> Var:
    def factor(atom: Symbol | Opaque) -> Var:
        if isinstance(atom, Symbol):
            return values[atom.name]
        return _FUNCTIONS[atom.function](
            _evaluate(atom.left, values), _evaluate(atom.right, values)
        )

    summands = []
    for monomial, coefficient in dims.terms(size) or [((), 0)]:
        scale = [size_value(coefficient)] if coefficient != 1 or not monomial else []
        summands.append(functools.reduce(multiply, [*map(factor, monomial), *scale]))
    return functools.reduce(add, summands)


def shape_operand(writer: Writer, shape: Sequence[Size]) -> Value:
    sizes = [size_operand(writer, size) for size in shape]
    return writer.compose(lambda *each: concatenate([reshape(n, [1]) for n in each], 0), *sizes)
