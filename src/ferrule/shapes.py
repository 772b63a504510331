"""Solves for the sizes of `Dim`s from shapes, and parses sizes and types from text."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ferrule import dims, dtypes
from ferrule.dims import Dim, Shape, Size
from ferrule.errors import DTypeError, ShapeError
from ferrule.polynomials import Symbol
from ferrule.spec import Spec


class Solution(NamedTuple):
    """The size at `position` is `slope * symbol + offset`. Those two hold only earlier symbols."""

    symbol: Symbol
    position: int
    slope: Size
    offset: Size


def solutions(sizes: Sequence[Size]) -> list[Solution]:
    """Returns the steps that compute each `Dim` from the values of `sizes`, in order."""
    unknown, found = dims.symbols(sizes), []
    # Try bare Dims first, so that an error blames the argument that disagrees with them.
    places = sorted(enumerate(sizes), key=lambda place: str(place[1]) not in unknown)
    while unknown:
        candidates = (_solved(position, size, unknown) for position, size in places)
        if (solution := next(filter(None, candidates), None)) is None:
            raise ShapeError(
                f"no argument's shape gives the size of {', '.join(unknown)}",
                "Each Dim must be the size of an axis, or be solvable from one, as in 2*n + 1.",
            )
        found.append(solution)
        del unknown[solution.symbol.name]
    return found


def _solved(position: int, size: Size, unknown: Mapping[str, Symbol]) -> Solution | None:
    names = [name for name in dims.symbols([size]) if name in unknown]
    if len(names) != 1:
        return None
    symbol = unknown[names[0]]
    whole = dims.symbolic(symbol.name, *symbol.bounds())
    first, second = (dims.substitute(size, {symbol.name: symbol.least + n}) for n in (0, 1))
    slope = second - first
    offset = first - slope * symbol.least
    is_linear = dims.same(slope * whole + offset, size) and dims.bounds(slope)[0] >= 1
    return Solution(symbol, position, slope, offset) if is_linear else None


def solve(pairs: Iterable[tuple[Size, Size]]) -> dict[str, Size]:
    """Solves for each `Dim` from (expected, actual) sizes. The caller then compares the shapes."""
    pairs = list(pairs)
    return solve_by(solutions([pair[0] for pair in pairs]), [pair[1] for pair in pairs])


def solve_shapes(pairs: Iterable[tuple[Shape, Shape]]) -> dict[str, Size]:
    """Solves for each `Dim` from (expected, actual) shapes, whose ranks the caller compares."""
    return solve(pair for both in pairs for pair in zip(*both, strict=False))


def sized(spec: Spec, sizes: Mapping[str, Size]) -> Spec:
    """Returns `spec` with `sizes` in place of the `Dim`s that they name."""
    return Spec([dims.substitute(size, sizes) for size in spec.shape], spec.dtype)


def solve_by(steps: Sequence[Solution], actual: Sequence[Size]) -> dict[str, Size]:
    sizes: dict[str, Size] = {}
    for symbol, position, slope, offset in steps:
        size = actual[position]
        if not dims.same((slope, offset), (1, 0)):
            size = (size - dims.substitute(offset, sizes)) // dims.substitute(slope, sizes)
        dims.check_bounds(symbol, size)
        sizes[symbol.name] = size
    return sizes


_OPERATORS: dict[Any, Callable[..., Size]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    "min": dims.minimum,
    "max": dims.maximum,
}
_DTYPES = {
    name: dtype for dtype, short in dtypes.SHORT_NAMES.items() for name in (short, dtype.name)
}
_LONGEST_TYPE = 500


def parse_spec(text: str, known: Mapping[str, Dim]) -> Spec:
    """Parses a printed type such as `f32[2*n,8]`. A name that is not in `known` is a new `Dim`."""
    malformed = ShapeError(f"cannot read the type {text[:80]!r}", "Write it as f32[batch,8].")
    too_long = ShapeError(
        f"{malformed.message}: written out, it is past the limit of {_LONGEST_TYPE} characters"
    )

    def size(node: ast.expr) -> Size:
        match node:
            case ast.Constant(int(value)):
                return value
            case ast.Name(name):
                return known[name] if name in known else Dim(name)
            case ast.UnaryOp(ast.USub(), operand):
                return -size(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return applied(type(sign), left, right)
            case ast.Call(ast.Name(name), [left, right], []) if name in _OPERATORS:
                return applied(name, left, right)
        raise malformed

    def applied(key: Any, left: ast.expr, right: ast.expr) -> Size:
        result = _OPERATORS[key](size(left), size(right))
        if len(str(result)) > _LONGEST_TYPE:  # each factor of a product may double its terms
            raise too_long
        return result

    if len(text) > _LONGEST_TYPE:
        raise too_long
    found = re.fullmatch(r"\s*(\w+)\s*(\[.*\])?\s*", text)
    if not found:
        raise malformed
    if found[1] not in _DTYPES:
        short = ", ".join(dtypes.SHORT_NAMES.values())
        raise DTypeError(f"the type {text!r} has an unknown dtype", f"Use one of {short}.")
    try:
        # Prefix each name, so that a Dim may be called by a keyword such as `in` or `lambda`.
        sizes = re.sub(r"\b(?=[^\W\d])", "_", found[2] or "[]")
        marked = ast.parse(re.sub(r"#(?=\d)", "N", sizes), mode="eval").body
        for node in ast.walk(marked):
            if isinstance(node, ast.Name):
                node.id = "#" * node.id.startswith("N") + node.id[1:]
        if not isinstance(marked, ast.List):
            raise malformed
        return Spec(list(map(size, marked.elts)), _DTYPES[found[1]])
    except (SyntaxError, ZeroDivisionError):
        raise malformed from None
