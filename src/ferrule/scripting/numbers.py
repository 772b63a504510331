"""Python's built-in, `math` and `cmath` functions on traced scalars.

They raise where Python's do.
"""

import cmath
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes, nesting
from ferrule.dims import Dim
from ferrule.errors import ArgumentError, DTypeError, RangeError
from ferrule.numpy import special
from ferrule.numpy.creation import asarray
from ferrule.numpy.promotion import traced
from ferrule.numpy.python_numbers import as_python_number, check
from ferrule.ops.pointwise import select
from ferrule.scripting import effects, forms
from ferrule.scripting.branches import chosen, compared, truth
from ferrule.trace import intervals
from ferrule.trace.tracer import Traced, Tracer


def shown(value: Any) -> Any:
    """Returns `value` for formatting.

    Raises in a traced block if it is traced, as a loop index is.
    """
    if any(type(each) is Tracer for each in nesting.flatten(value)[0]):
        effects.effect("formats a traced value as text")
    return value


def modulo(x: Any, y: Any) -> Any:
    return x % (shown(y) if type(x) in (str, bytes) else y)


def _scalar(name: str, x: Any) -> Traced:
    if (x := traced(x)).ndim:
        raise DTypeError(f"{name} takes a scalar, not {x.value.spec}", "Use NumPy's function.")
    return x


def _float(x: Any, name: str = "float") -> Traced:
    if dtypes.is_complex((x := _scalar(name, x)).dtype):
        raise DTypeError(f"{name} takes a real number, not {x.dtype}")
    bounds = None if dtypes.is_inexact(x.dtype) and not x.weak else intervals.of(x)
    return as_python_number(x.astype(np.float64), bounds and (float(bounds[0]), float(bounds[1])))


def _complex(real: Any, imaginary: Any = None) -> Traced:
    parts = _scalar("complex", real).astype(complex)
    if imaginary is not None:
        parts = asarray(parts, copy=True)
        parts.real = parts.real - np.imag(imaginary) if np.iscomplexobj(imaginary) else parts.real
        parts.imag = (
            parts.imag + np.real(imaginary) if np.iscomplexobj(real) else np.real(imaginary)
        )
    return as_python_number(parts)


def _rounding(ufunc: np.ufunc, name: str) -> Callable[[Any], Any]:
    def rounded(x: Any) -> Any:
        if type(x) is Dim:
            return x
        if dtypes.is_complex((x := _scalar(name, x)).dtype):
            raise DTypeError(f"{name} takes a real number, not {x.dtype}")
        if dtypes.is_float(x.dtype):
            return round(ufunc(x))
        return as_python_number(x.astype(int), (0, 1)) if x.dtype == bool else round(x)

    return rounded


def _real(function: Any, name: str, *, domain: bool = False, range_: Any = None) -> Any:
    """Wraps a `math` function. `domain` checks for NaN; `range_` is the error for an infinity."""

    def compute(*args: Any) -> Traced:
        operands = [_float(each, f"math.{name}") for each in args]
        y = function(*operands)
        if domain:
            was_nan = functools.reduce(np.logical_or, map(np.isnan, operands))
            check(~np.isnan(y) | was_nan, ArgumentError, f"math.{name}", "has a domain error")
        if range_:
            was_finite = functools.reduce(np.logical_and, map(np.isfinite, operands))
            problem = "overflows" if range_ is RangeError else "has a domain error"
            check(~(np.isinf(y) & was_finite), range_, f"math.{name}", problem)
        return as_python_number(y)

    return compute


_log = _real(np.log, "log", domain=True, range_=ArgumentError)
_hypot = _real(lambda *sides: functools.reduce(np.hypot, sides, 0.0), "hypot")


def _power(x: Any, y: Any) -> Traced:
    is_pole = np.equal(traced(x), 0) & np.less(y, 0) & np.isfinite(y)
    check(~is_pole, ArgumentError, "math.pow", "has a domain error")
    return _real(np.power, "pow", domain=True, range_=RangeError)(x, y)


def _with_poles(function: Any, name: str) -> Any:
    def compute(x: Any) -> Traced:
        x = _float(x, f"math.{name}")
        is_pole = (x <= 0) & (np.floor(x) == x) & (np.isfinite(x) | (name == "gamma"))
        check(~is_pole, ArgumentError, f"math.{name}", "has a domain error")
        return _real(function, name, range_=RangeError)(x)

    return compute


def _is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    a, b = _float(a), _float(b)
    allowed = np.maximum(rel_tol * np.maximum(abs(a), abs(b)), abs_tol)
    return truth((a == b) | ((abs(a - b) <= allowed) & np.isfinite(a) & np.isfinite(b)))


def _of_integers(ufunc: np.ufunc) -> Any:
    def compute(*args: Any) -> Traced:
        whole = [_scalar(ufunc.__name__, x).astype(int, casting="same_kind") for x in args]
        return as_python_number(abs(functools.reduce(ufunc, whole)))

    return compute


def _integer_root(x: Any) -> Traced:
    x = _scalar("math.isqrt", x).astype(int, casting="same_kind")
    check(x >= 0, ArgumentError, "math.isqrt", "has a domain error")
    root = np.sqrt(x).astype(int)  # rounding can make this one too large
    return as_python_number(root - (root * root > x), (0, 2**32))


def _on_complex(ufunc: np.ufunc, name: str) -> Any:
    def compute(x: Any) -> Traced:
        y = ufunc(x := _complex(x))
        error = ArgumentError if name == "log" else RangeError
        check(np.isfinite(y) | ~np.isfinite(x), error, f"cmath.{name}", "has no finite result")
        return as_python_number(y)

    return compute


def _better(relation: str, best: Any, other: Any) -> Any:
    """Computes Python's `max` or `min` of two values: `best` stays unless `other` beats it."""
    if Dim in (type(best), type(other)) and {type(best), type(other)} <= {int, Dim}:
        return (dims.maximum if relation == "Gt" else dims.minimum)(best, other)
    if type(wins := truth(compared((relation,), other, best))) is bool:
        return other if wins else best
    first, second = (forms.snapshot("the result", x, x) for x in (best, other))
    form = forms.joined("the result", first.form, second.form, "which operand wins")
    if not form.same and form.structure is None:
        return forms.read(forms.made(None, form, {}, {}))
    old, new = (forms.slots(None, each, form, lambda var: var) for each in (first, second))
    result = forms.made(
        None, form, {key: select(wins.value, new[key], old[key]) for key in old}, {}
    )
    if type(result) is Tracer and result.bounds and result is not best:
        pick = max if relation == "Gt" else min
        result.bounds = tuple(map(pick, intervals.of(best), intervals.of(other)))
    return result


def extreme(function: Any) -> Callable[[Any, Any], Any]:
    return functools.partial(_better, "Gt" if function is max else "Lt")


def extreme_by(function: Any, keys: Sequence[Any], items: Sequence[Any]) -> Any:
    best, *others = zip(keys, items, strict=True)
    for other in others:
        wins = compared(("Gt" if function is max else "Lt",), other[0], best[0])
        best = chosen(wins, functools.partial(tuple, other), functools.partial(tuple, best))
    return best[1]


def _extreme(function: Any, *args: Any) -> Any:
    items = args[0] if len(args) == 1 else args
    if type(items) is not Tracer or items.ndim != 1:
        return functools.reduce(extreme(function), items)
    # In Python a NaN wins only if it comes first, so replace each NaN by the first item.
    items = np.where(np.isnan(items), items[0], items)
    return items[(np.argmax if function is max else np.argmin)(items)]


def _length(x: Any) -> Any:
    if type(x) is not Tracer or not x.ndim:
        return len(x)
    return x.shape[0]


def _truths(function: Any, items: Any) -> Any:
    if type(items) is Tracer and items.ndim == 1:
        return truth(items.any() if function is any else items.all())
    found = [truth(each) for each in items]
    return truth(sum(found, 0) > (0 if function is any else len(found) - 1))


_ON_TRACED: dict[Any, Callable[..., Any]] = {
    float: _float,
    complex: _complex,
    bool: truth,
    int: _rounding(np.trunc, "int"),
    len: _length,
    **{each: functools.partial(_extreme, each) for each in (min, max)},
    **{each: functools.partial(_truths, each) for each in (any, all)},
    **{
        getattr(math, x): _rounding(getattr(np, x), f"math.{x}") for x in ("floor", "ceil", "trunc")
    },
    **{
        getattr(math, x): _real(getattr(np, x), x)
        for x in [
            "atan",
            "asinh",
            "tanh",
            "cbrt",
            "fabs",
            "atan2",
            "copysign",
            "degrees",
            "radians",
            "isnan",
            "isinf",
            "isfinite",
        ]
    },
    **{
        getattr(math, x): _real(getattr(np, x), x, domain=True)
        for x in ["sqrt", "sin", "cos", "tan", "asin", "acos", "acosh", "fmod"]
    },
    **{
        getattr(math, x): _real(getattr(np, x), x, range_=RangeError)
        for x in ["exp", "exp2", "expm1", "sinh", "cosh"]
    },
    **{
        getattr(math, x): _real(getattr(np, x), x, domain=True, range_=ArgumentError)
        for x in ["log2", "log10", "log1p", "atanh"]
    },
    math.log: lambda x, base=None: _log(x) if base is None else _log(x) / _log(base),
    math.pow: _power,
    math.hypot: _hypot,
    math.dist: lambda p, q: _hypot(*(_float(a) - _float(b) for a, b in zip(p, q, strict=True))),
    math.nextafter: _real(np.nextafter, "nextafter"),
    math.erf: _real(special.erf, "erf"),
    math.erfc: _real(special.erfc, "erfc"),
    math.gamma: _with_poles(special.gamma, "gamma"),
    math.lgamma: _with_poles(special.gammaln, "lgamma"),
    math.isclose: _is_close,
    math.ldexp: lambda x, n: _real(lambda x: np.ldexp(x, n), "ldexp", range_=RangeError)(x),
    math.modf: lambda x: tuple(map(as_python_number, np.modf(_float(x)))),
    math.frexp: lambda x: (as_python_number((both := np.frexp(_float(x)))[0]), round(both[1])),
    math.gcd: _of_integers(np.gcd),
    math.isqrt: _integer_root,
    **{
        getattr(cmath, x): _on_complex(getattr(np, x), x)
        for x in ["exp", "log", "sqrt", "sin", "cos"]
    },
    cmath.phase: lambda x: as_python_number(np.angle(_complex(x))),
}


def on_traced(function: Any, options: dict[str, Any]) -> Callable[..., Any] | None:
    """Returns a version of `function` for traced operands, or None if there is none."""
    if isinstance(function, type) and issubclass(function, np.number | np.bool_):
        return lambda x: (
            asarray(x, function, copy=True)[()] if not np.ndim(traced(x)) else asarray(x, function)
        )
    is_known = type(function).__hash__ is not None and (not options or function is math.isclose)
    return _ON_TRACED.get(function) if is_known else None
