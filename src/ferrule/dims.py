"""Symbolic dimensions, and arithmetic on sizes that may be symbolic."""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, SupportsInt, TypeAlias, TypeGuard

from ferrule import hinges, polynomials
from ferrule.errors import ShapeError
from ferrule.polynomials import Atom, Interval, Monomial, Opaque, Symbol, Terms


@functools.singledispatch
def as_number(value: Any) -> Any:
    """Converts `value` for arithmetic whose result is not a size, such as true division.

    The tracing layer registers `Dim` here, to turn it into a traced Python integer.
    """
    return value


def is_size(value: Any) -> TypeGuard[Dim | SupportsInt]:
    """Whether `value` is a `Dim` or a plain integer. `isinstance` would accept a traced one too."""
    return issubclass(type(value), Dim | Integral)


def _operators(
    on_sizes: Callable[[Size, Size], Any] | None, on_numbers: Callable[[Any, Any], Any]
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Returns a binary operator method and its reflected form."""

    def apply(left: Any, right: Any) -> Any:
        if on_sizes and all(map(is_size, (left, right))):
            return on_sizes(*(x if isinstance(x, Dim) else int(x) for x in (left, right)))
        if all(issubclass(type(each), Dim | Real) for each in (left, right)):
            return on_numbers(as_number(left), as_number(right))
        return NotImplemented

    return apply, lambda self, other: apply(other, self)


def _add(left: Size, right: Size) -> Size:
    return from_terms(terms(left) + terms(right))


def _multiply(left: Size, right: Size) -> Size:
    return from_terms(polynomials.times(terms(left), terms(right)))


def factor_out(dividend: Size, divisor: Size) -> tuple[Size, Size]:
    """Returns `quotient` and `rest`, with `dividend == quotient * divisor + rest` at every size.

    The divisor may be 0 at some sizes, but not at all.
    """
    leading, scale = terms(divisor)[0]
    quotient: Size = 0
    rest = dividend
    while divisible := [
        (tuple((Counter(monomial) - Counter(leading)).elements()), coefficient // scale)
        for monomial, coefficient in terms(rest)
        if Counter(leading) <= Counter(monomial) and coefficient % scale == 0
    ]:
        part = from_terms(divisible[:1])
        quotient, rest = quotient + part, rest - part * divisor
    return quotient, rest


def _divide(dividend: Size, divisor: Size) -> tuple[Size, Size]:
    """Returns quotient and remainder. What does not divide exactly becomes an `Opaque` term."""
    if bounds(divisor)[0] < 1:
        raise ShapeError(f"cannot divide {dividend} by {divisor}, which may be less than 1")
    quotient, rest = factor_out(dividend, divisor)
    if isinstance(rest, int) and isinstance(divisor, int):
        return quotient + rest // divisor, rest % divisor
    if bounds(rest)[0] >= 0 and bounds(divisor - rest)[0] > 0:
        return quotient, rest
    return quotient + _opaque("floordiv", rest, divisor), _opaque("mod", rest, divisor)


def _power(base: Size, exponent: Size) -> Any:
    if isinstance(exponent, int) and exponent >= 0:
        return product([base] * exponent)
    return as_number(base) ** (
        float(exponent) if isinstance(exponent, int) else as_number(exponent)
    )


def _undecided(left: Size, right: Size) -> ShapeError:
    low, high = bounds(left - right)
    return ShapeError(
        f"cannot compare {left} with {right}: {left - right} lies between {low} and {high}",
        "Give the Dim a tighter min or max, or use one Dim for both. To make an array of this "
        "size, use np.zeros_like(x, shape=...), np.arange(n, like=x) or ferrule.numpy.",
    )


def _less(left: Size, right: Size) -> bool:
    low, high = bounds(right - left)
    if low <= 0 < high:
        raise _undecided(left, right)
    return low > 0


def equal(left: Size, right: Size) -> bool:
    """Whether two sizes have the same value. Raises if their bounds cannot decide."""
    if same(left, right):
        return True
    low, high = bounds(right - left)
    if low <= 0 <= high and low != high:
        raise _undecided(left, right)
    return low == 0


def same(left: Any, right: Any) -> bool:
    """Whether two sizes are the same expression, which is how types are compared.

    Tuples and lists are compared item by item, and other values with `==`. Unlike `==` on sizes,
    this never raises when the bounds cannot decide.
    """
    if left is right:
        return True
    if isinstance(left, Dim) or isinstance(right, Dim):
        return isinstance(left, Dim) and isinstance(right, Dim) and left._key == right._key
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return len(left) == len(right) and all(map(same, left, right))
    return left == right


def among(size: Any, sizes: Iterable[Any]) -> bool:
    """Whether `size` is in `sizes`, compared with `same`."""
    return any(same(size, each) for each in sizes)


class Dim:
    """A symbolic size called `name`, which may take any value from `min` to `max` inclusive.

    `max=None` means no upper bound. Sizes support integer arithmetic. A comparison raises
    `ShapeError` unless the bounds decide it.

    >>> batch = fr.Dim("batch", max=64)
    >>> 2 * batch + 1, batch < 100
    (2*batch + 1, True)
    """

    __slots__ = ("_canonical", "_key", "_terms")

    def __init__(self, name: str, min: int = 1, max: int | None = None) -> None:
        if not (isinstance(name, str) and name.isidentifier()):
            raise ShapeError(f"Dim: the name {name!r} is not an identifier")
        whole = isinstance(min, Integral) and isinstance(max, Integral | None)
        if not whole or min < 0 or (max is not None and max < min):
            raise ShapeError(f"Dim {name}: need integers 0 <= min <= max, got {min} and {max}")
        self._hold(polynomials.alone(Symbol(name, int(min), None if max is None else int(max))))

    def _hold(self, written: Terms) -> None:
        self._terms, self._canonical = written, hinges.canonical(written)
        # A string, because hash(-1) == hash(-2): on such a collision a dict would compare the sizes
        # with `==`, which can raise.
        self._key = repr(self._canonical)

    @property
    def min(self) -> int | None:
        """A lower bound of the size, or None if it is unbounded below."""
        return None if math.isinf(low := bounds(self)[0]) else int(low)

    @property
    def max(self) -> int | None:
        """An upper bound of the size, or None if it is unbounded above."""
        return None if math.isinf(high := bounds(self)[1]) else int(high)

    @property
    def names(self) -> tuple[str, ...]:
        """The sorted names of the `Dim`s that occur in this size."""
        return tuple(sorted(symbols([self])))

    def evaluate(self, /, **sizes: int) -> int:
        """Returns the value of this size, given in `sizes` a value for each of its `names`."""
        if unbound := [name for name in self.names if name not in sizes]:
            raise ShapeError(f"cannot evaluate {self} without a size for {', '.join(unbound)}")
        given = {name: operator.index(sizes[name]) for name in self.names}
        for name, symbol in symbols([self]).items():
            check_bounds(symbol, given[name])
        return int(substitute(self, given))

    __add__, __radd__ = _operators(_add, operator.add)
    __mul__, __rmul__ = _operators(_multiply, operator.mul)
    __sub__, __rsub__ = _operators(lambda left, right: left + -right, operator.sub)
    __floordiv__, __rfloordiv__ = _operators(lambda *pair: _divide(*pair)[0], operator.floordiv)
    __mod__, __rmod__ = _operators(lambda *pair: _divide(*pair)[1], operator.mod)
    __truediv__, __rtruediv__ = _operators(None, operator.truediv)
    __pow__, __rpow__ = _operators(_power, operator.pow)
    __lt__, __gt__ = _operators(_less, operator.lt)
    __ge__, __le__ = _operators(lambda left, right: not _less(left, right), operator.ge)

    def __neg__(self) -> Size:
        return _multiply(self, -1)

    def __divmod__(self, other: Size) -> tuple[Size, Size]:
        return self // other, self % other

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        are_sizes = all(map(is_size, inputs))
        if are_sizes and method == "__call__" and not options and ufunc.__name__ in _UFUNCS:
            return _UFUNCS[ufunc.__name__](*(x if isinstance(x, Dim) else int(x) for x in inputs))
        return getattr(ufunc, method)(*map(as_number, inputs), **options)

    def __eq__(self, other: object) -> bool:
        if not is_size(other):
            return NotImplemented
        return equal(self, other if isinstance(other, Dim) else int(other))

    def __hash__(self) -> int:
        return hash(self._key)

    def __bool__(self) -> bool:
        return not equal(self, 0)

    def __index__(self) -> int:
        if depends_on_data(self):
            raise ShapeError(
                "the length of a slice with traced ends has no value while tracing",
                "Use x.shape[0] for len(x). Make arrays of this size with "
                "np.zeros_like(x, shape=...), np.arange(n, like=x) or ferrule.numpy.",
            )
        raise ShapeError(
            f"the size {self} is symbolic, so it has no value while tracing",
            "Use x.shape[0] for len(x) and fr.scan for a Python loop. Make arrays of this size "
            "with np.zeros_like(x, shape=...), np.arange(n, like=x) or ferrule.numpy.",
        )

    def __repr__(self) -> str:
        return polynomials.show(self._terms)


Size: TypeAlias = int | Dim
Shape: TypeAlias = tuple[Size, ...]


def terms(size: Size) -> Terms:
    return size._terms if isinstance(size, Dim) else polynomials.constant(size)


def from_terms(summands: Iterable[tuple[Monomial, int]]) -> Size:
    kept = polynomials.normalized(summands)
    if not any(monomial for monomial, _ in kept):
        return sum(coefficient for _, coefficient in kept)
    dim = object.__new__(Dim)
    dim._hold(kept)
    symbols([dim])
    return dim


def _atom(atom: Atom) -> Size:
    low, high = atom.bounds()
    return int(low) if low == high and isinstance(atom, Opaque) else from_terms([((atom,), 1)])


def _opaque(function: str, left: Size, right: Size) -> Size:
    return _atom(Opaque(function, terms(left), terms(right)))


def symbolic(name: str, least: float, greatest: float) -> Size:
    """Makes a `Dim` unchecked: the name need not be an identifier, and bounds may be negative."""
    return _atom(Symbol(name, int(least), None if math.isinf(greatest) else int(greatest)))


def run_time_size(name: str, least: float = 1, greatest: float = math.inf) -> Size:
    """Makes a size that an operation binds at run time.

    The `#` keeps it apart from users' names.
    """
    return symbolic(f"#{name}", least, greatest)


def depends_on_data(size: Size) -> bool:
    return isinstance(size, Dim) and "#" in size._key


def bounds(size: Size) -> Interval:
    """Returns a lower and an upper bound of `size`. Either may be infinite."""
    if not isinstance(size, Dim):
        return size, size
    lows, highs = zip(*map(polynomials.bounds, (size._terms, size._canonical)), strict=True)
    return max(lows), min(highs)


def check_bounds(symbol: Symbol, size: Size) -> None:
    (low, high), (least, greatest) = bounds(size), symbol.bounds()
    if low < least or high > greatest:
        raise ShapeError(f"Dim {symbol} is {size}, outside its bounds {least} to {greatest}")


def _extreme(function: str, left: Size, right: Size) -> Size:
    # The canonical form would simplify more cases, but would change how stored texts spell sizes.
    low, high = polynomials.bounds(terms(right - left))
    if low >= 0 or high <= 0:
        return left if (low >= 0) == (function == "min") else right
    return _opaque(function, *sorted((left, right), key=str))


def minimum(left: Size, right: Size) -> Size:
    return _extreme("min", left, right)


def maximum(left: Size, right: Size) -> Size:
    return _extreme("max", left, right)


def without_floor(size: Size) -> Size | None:
    """Returns `n` if `size` is `max(0, n)`, and otherwise None."""
    match terms(size):
        case [([Opaque("max", left, right)], 1)] if not (left and right):
            return from_terms(left or right)
    return None


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def symbols(sizes: Iterable[Size]) -> dict[str, Symbol]:
    """Returns the symbols in `sizes` by name. Raises if one name has two sets of bounds."""
    found: dict[str, Symbol] = {}
    for size in sizes:
        for symbol in polynomials.occurrences(terms(size)):
            if found.setdefault(symbol.name, symbol) != symbol:
                raise ShapeError(
                    f"Dim {symbol} has conflicting bounds: "
                    f"{found[symbol.name].bounds()} and {symbol.bounds()}"
                )
    return found


_FUNCTIONS: dict[str, Callable[[Size, Size], Size]] = {
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "min": minimum,
    "max": maximum,
}
#: An operator between a NumPy integer and a `Dim` arrives as one of these ufuncs.
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{"add": operator.add, "subtract": operator.sub, "multiply": operator.mul},
    **{"floor_divide": operator.floordiv, "remainder": operator.mod},
    **{"less": operator.lt, "less_equal": operator.le, "minimum": minimum},
    **{"greater": operator.gt, "greater_equal": operator.ge, "maximum": maximum},
    **{"equal": equal, "not_equal": lambda left, right: not equal(left, right)},
}


def substitute(size: Size, sizes: Mapping[str, Size]) -> Size:
    """Replaces the names in `sizes` by their values. Other names stay symbolic."""
    return with_symbols(size, lambda symbol: sizes.get(symbol.name))


def with_symbols(size: Size, replacement: Callable[[Symbol], Size | None]) -> Size:
    """Replaces each symbol by `replacement(symbol)`, unless that is None."""
    if all(replacement(each) is None for each in polynomials.occurrences(terms(size))):
        return size

    def factor(atom: Atom) -> Size:
        if isinstance(atom, Symbol):
            return _atom(atom) if (new := replacement(atom)) is None else new
        return _FUNCTIONS[atom.function](value(atom.left), value(atom.right))

    def value(summands: Terms) -> Size:
        return sum(scale * product(map(factor, monomial)) for monomial, scale in summands)

    return value(terms(size))
