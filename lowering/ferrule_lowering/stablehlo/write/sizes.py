"""Computes symbolic sizes, as int64 scalars, from the shapes of the arguments."""

import functools
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ferrule import dims, dtypes, shapes
from ferrule.composites.base import Composite
from ferrule.dims import Size
from ferrule.errors import ShapeError
from ferrule.ir import Constant, Primitive, Var
from ferrule.numpy.arithmetic import floor_divide, remainder
from ferrule.ops.elementwise import maximum, minimum
from ferrule.ops.pointwise import add, convert, multiply, subtract
from ferrule.ops.shape import DimensionSize, reshape, size_value
from ferrule.ops.slicing import concatenate
from ferrule.polynomials import Atom, Symbol, Terms
from ferrule.spec import Spec, is_static
from ferrule.trace.builder import producer
from ferrule_lowering.stablehlo.write.anchors import UNANCHORED, Anchor
from ferrule_lowering.stablehlo.write.syntax import identifier
from ferrule_lowering.stablehlo.write.writer import Value, Writer, emit

Number = TypeVar("Number")
_LONGEST_NAME = 48


@dataclass(frozen=True)
class FloorDivide(Composite):
    """Floor division as a single operation, so that the parser can recover a size from it."""

    def decompose(self, x: Var, y: Var) -> Var:
        return floor_divide(x, y)


@dataclass(frozen=True)
class Remainder(Composite):
    def decompose(self, x: Var, y: Var) -> Var:
        return remainder(x, y)


_FUNCTIONS: dict[str, Callable[[Var, Var], Var]] = {
    "add": add,
    "multiply": multiply,
    "floordiv": FloorDivide(),
    "mod": Remainder(),
    "min": minimum,
    "max": maximum,
}
#: The inverse of `_FUNCTIONS`: the operation on sizes for each primitive, by name.
ARITHMETIC: dict[str, Callable[[Any, Any], Size]] = {
    **{"add": operator.add, "subtract": operator.sub, "multiply": operator.mul},
    **{"floor_divide": operator.floordiv, "remainder": operator.mod},
    **{"minimum": dims.minimum, "maximum": dims.maximum},
}


def folded_size(primitive: Primitive, operands: Sequence[Var]) -> Var | None:
    """Folds arithmetic on symbolic sizes into one canonical size, or returns None."""
    sizes: list[Any] = []
    for source in map(producer, operands):
        match source and source.primitive:
            case DimensionSize(size):
                sizes.append(size)
            case Constant(value=value) if not value.ndim and value.dtype == dtypes.INT64:
                sizes.append(int(value))
            case _:
                return None
    if primitive.name not in ARITHMETIC or is_static(tuple(sizes)):
        return None
    return size_value(ARITHMETIC[primitive.name](*sizes))


def compute(
    size: Size,
    values: dict[str, Number],
    constant: Callable[[int], Number],
    apply: Callable[[str, Number, Number], Number],
) -> Number:
    """Evaluates `size` with `apply`, which handles "add", "multiply" and `Opaque`'s functions."""

    @functools.cache
    def factor(atom: Atom) -> Number:
        if isinstance(atom, Symbol):
            return values[atom.name]
        return apply(atom.function, total(atom.left), total(atom.right))

    def total(terms: Terms) -> Number:
        summands = []
        for monomial, coefficient in terms or [((), 0)]:
            scale = [constant(coefficient)] if coefficient != 1 or not monomial else []
            factors = [*map(factor, monomial), *scale]
            summands.append(functools.reduce(functools.partial(apply, "multiply"), factors))
        return functools.reduce(functools.partial(apply, "add"), summands)

    if missing := [name for name in dims.symbols([size]) if name not in values]:
        raise ShapeError(f"no argument's shape gives the size of {missing[0]}")
    return total(dims.terms(size))


def axes_of(arguments: Sequence[Value]) -> list[tuple[Value, int]]:
    return [(argument, axis) for argument in arguments for axis in range(argument.spec.ndim)]


def read_sizes(writer: Writer, arguments: Sequence[Value]) -> None:
    """Writes the operations that compute each `Dim` from the arguments' shapes."""
    axes = axes_of(arguments)
    for symbol, position, slope, offset in shapes.solutions([x.spec.shape[a] for x, a in axes]):
        argument, axis = axes[position]
        writer.anchor, spec = argument.anchor, Spec((), dtypes.INT32)
        found = writer.call("get_dimension_size", [argument], spec, f", dim = {axis}")
        size = writer.compose(lambda n: convert(n, dtypes.INT64), found)
        if not dims.same((slope, offset), (1, 0)):
            size = writer.compose(subtract, size, size_operand(writer, offset))
            size = writer.compose(FloorDivide(), size, size_operand(writer, slope))
        writer.sizes[symbol.name] = size


@emit.register
def _dimension_size(primitive: DimensionSize, writer: Writer) -> Value:
    # Drop the anchor, or names would depend on whether a region captures or recomputes the size.
    return replace(size_operand(writer, primitive.size, "number"), anchor=UNANCHORED)


def _once(writer: Writer, role: str, sizes: Sequence[Size], write: Callable[[], Value]) -> Value:
    """Calls `write`. Portable text reuses each size or shape in scope, under a descriptive name."""
    if not writer.is_portable:
        return write()
    spelled = "_".join([role, *(re.sub(r"\s", "", str(size)) for size in sizes)])
    key = (
        spelled,
        *(writer.sizes[name].name for name in dims.symbols(sizes) if name in writer.sizes),
    )
    if key not in writer.computed:
        outer, writer.anchor = writer.anchor, Anchor(0, identifier(spelled)[:_LONGEST_NAME])
        writer.computed[key] = replace(write(), anchor=UNANCHORED)
        writer.anchor = outer
    found: Value = writer.computed[key]
    return found


def size_operand(writer: Writer, size: Size, role: str = "size") -> Value:
    """Returns `size` as an int64 scalar.

    A size used as data has its own `role`, so that it is written where the program computes it.
    """
    names = [name for name in dims.symbols([size]) if name in writer.sizes]
    known = [writer.sizes[name] for name in names]
    if writer.is_portable:
        known = [replace(each, anchor=UNANCHORED) for each in known]

    def evaluate(*values: Var) -> Var:
        given = dict(zip(names, values, strict=True))
        return compute(size, given, size_value, lambda name, x, y: _FUNCTIONS[name](x, y))

    return _once(writer, role, [size], lambda: writer.compose(evaluate, *known))


def shape_operand(writer: Writer, shape: Sequence[Size]) -> Value:
    def axis(size: Size) -> Value:
        number = size_operand(writer, size)
        return _once(
            writer, "shape", [size], lambda: writer.compose(lambda n: reshape(n, [1]), number)
        )

    def whole() -> Value:
        return writer.compose(lambda *each: concatenate(each, 0), *map(axis, shape))

    return axis(shape[0]) if len(shape) == 1 else _once(writer, "shape", shape, whole)
