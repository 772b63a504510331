"""The run-time checks for `np.errstate`, which compare a call's results with its operands."""

import functools
from collections.abc import Callable, Iterator, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ferrule import dims, dtypes, nesting
from ferrule.control.checks import CheckStatus, require
from ferrule.errors import FloatError
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops import elementwise as ops
from ferrule.ops.complexes import imag, real
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Convert, Select, convert, select
from ferrule.ops.reduce import reduce_all
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose, broadcast, full, reshape
from ferrule.ops.slicing import Concatenate, Pad, Slice, UpdateSlice
from ferrule.source import Location
from ferrule.trace import builder, errstate
from ferrule.trace.operands import is_array
from ferrule.trace.tracer import Tracer
from ferrule.transforms.derivative_checks import DerivativeCheck
from ferrule.transforms.rewrite import apply_rules

_WORDS = {"divide": "divide by zero", "over": "overflow", "invalid": "invalid value"}
_MOVES = (
    *(Broadcast, Concatenate, Constant, DynamicSlice, DynamicUpdateSlice, Gather, Pad, Reshape),
    *(Reverse, Select, Slice, Transpose, UpdateSlice),
)
#: For each function, the operand whose zero means "divide by zero". None means that any new
#: infinity in the result is reported as that.
_POLES = {
    **dict.fromkeys(["divide", "div", "floor_divide", "divmod", "remainder", "fmod"], 1),
    **dict.fromkeys(["reciprocal", "power", "float_power", "pow", "rsqrt"], 0),
    **dict.fromkeys(["log", "log2", "log10", "log1p", "arctanh"], None),
}
#: These functions legitimately return -inf for masked-out elements.
_MAY_BE_INFINITE = "log_softmax", "logsumexp", "max_pool", "segment_max", "segment_min"
_ON_INTEGERS = "floor_divide", "divmod", "remainder", "fmod"


def _is_exempt(function: Any, leaves: Sequence[Any]) -> bool:
    """Whether the call is exempt from `np.errstate`.

    NumPy's solvers and SciPy's ufuncs ignore the setting, and Python numbers have their own checks.
    """
    name = getattr(function, "__name__", "")
    if isinstance(function, np.ufunc):
        return getattr(np, name, None) is not function
    is_solver = getattr(function, "__module__", "") == "numpy.linalg" and "norm" not in name
    # A function passed as an argument makes its own calls, perhaps under another setting.
    calls_back = any(callable(x) and not isinstance(x, np.ufunc | type) for x in leaves)
    return function is Number or is_solver or calls_back


def _only_moves(primitive: Primitive, results: Sequence[Var]) -> bool:
    is_exact = not any(dtypes.is_inexact(y.dtype) for y in results)
    return isinstance(primitive, _MOVES) or (is_exact and not isinstance(primitive, Convert))


def _numbers(nest: Any) -> Iterator[Any]:
    """Yields the numeric leaves. A tracer gives its current `Var`, as the call may overwrite it."""
    for leaf in nesting.flatten(nest)[0]:
        if isinstance(leaf, Tracer):
            yield leaf.value
        elif isinstance(leaf, Number | np.generic) or is_array(leaf):
            yield from (x for x in [np.asarray(leaf)] if x.dtype in dtypes.SHORT_NAMES)


def _watched(function: Any, args: Any, kwargs: dict[str, Any], call: Callable[[], Any]) -> Any:
    if _is_exempt(function, nesting.flatten((args, kwargs))[0]):
        return call()
    name, own = getattr(function, "__name__", str(function)), builder.state.builder
    if args and isinstance(args[0], np.ufunc):  # a method, such as `reduce`
        args = args[1:]
    is_ufunc = isinstance(function, np.ufunc) and function.signature is None
    given = args[: function.nin] if is_ufunc else args
    options = {key: x for key, x in kwargs.items() if key != "out" or "where" in kwargs}
    operands = list(_numbers([given, options]))
    kinds = errstate.raised_errors()
    if name in _MAY_BE_INFINITE:
        kinds = "invalid" * ("invalid" in kinds)
    location = (builder.current_location() or Location("", 0))._replace(raises=kinds)
    assert own is not None
    start = len(own.equations)
    with builder.located(location), np.errstate(all="ignore"):
        results = call()
        computes = not all(_only_moves(x.primitive, x.results) for x in own.equations[start:])
        if computes or name in _ON_INTEGERS:
            written = args[:1] if results is None else results
            for result in (x for x in _numbers(written) if isinstance(x, Var)):
                _check(name, kinds.split(), _faults(name, operands, result, is_ufunc))
    return results


errstate.register(_watched)


def _is_nan(x: Var) -> Var:
    return ops.not_equal(x, x)


def _is_infinite(x: Var) -> Var:
    if dtypes.is_complex(x.dtype):
        return ops.bitwise_or(_is_infinite(real(x)), _is_infinite(imag(x)))
    return ops.equal(ops.absolute(convert(x, dtypes.widened(x.dtype))), np.inf)


def _is_zero(x: Var) -> Var:
    return ops.equal(x, 0)


def _greatest(x: Var) -> Var:
    """Returns the largest element of a boolean or non-negative array, or 0 if it is empty."""
    found = reduce_all("max", x)
    return found if x.dtype == dtypes.BOOL else ops.maximum(found, 0)


def _anywhere(test: Callable[[Var], Var], values: Sequence[Any], like: Var, aligned: bool) -> Var:
    """Returns, per element of `like`, whether `test` holds for an input that it may come from."""
    found = full(like.shape, False, dtypes.BOOL)
    for x in values:
        if test is _is_zero or dtypes.is_inexact(x.dtype):
            marks = test(x if isinstance(x, Var) else builder.constant(x))
            pairs = list(enumerate(zip(x.shape[::-1], like.shape[::-1], strict=False), 1))
            kept = [(like.ndim - n, a) for n, (a, b) in pairs if dims.same(a, b)][::-1]
            if aligned and dims.same(dims.product(size for _, size in kept), marks.spec.size):
                marks = reshape(marks, [size for _, size in kept])
            else:
                marks, kept = _greatest(marks), []
            found = ops.bitwise_or(found, broadcast(marks, like.shape, [axis for axis, _ in kept]))
    return found


def _unless(found: Var, *excuses: Var) -> Var:
    return ops.bitwise_and(found, ops.invert(functools.reduce(ops.bitwise_or, excuses)))


def _faults(name: str, operands: Sequence[Any], y: Var, aligned: bool) -> dict[str, Var]:
    """Returns, for each kind of error, a mask of the elements of `y` that have it."""
    among = functools.partial(_anywhere, like=y, aligned=aligned)
    has_nan, has_infinity = among(_is_nan, operands), among(_is_infinite, operands)
    if not dtypes.is_inexact(y.dtype):
        if name in _ON_INTEGERS:
            return {"divide": among(_is_zero, operands[1:2])}
        is_cast = name == "astype" and dtypes.is_integer(y.dtype)
        return {"invalid": ops.bitwise_or(has_nan, has_infinity)} if is_cast else {}
    faults = {"invalid": _unless(_is_nan(y), has_nan)}
    infinite = _unless(_is_infinite(y), has_nan, has_infinity)
    if name not in _POLES:
        return faults | {"over": infinite}
    if (position := _POLES[name]) is None:
        return faults | {"divide": infinite}
    at_pole = among(_is_zero, operands[position : position + 1])
    return faults | {
        "divide": ops.bitwise_and(infinite, at_pole),
        "over": _unless(infinite, at_pole),
    }


def _check(name: str, kinds: Sequence[str], faults: dict[str, Var]) -> None:
    """Checks all kinds with one max-reduction, in which the first kind has the highest number."""
    if not (listed := [kind for kind in reversed(kinds) if kind in faults]):
        return
    status = full(faults[listed[0]].shape, 0, dtypes.INT32)
    for number, kind in enumerate(listed, 1):
        status = select(faults[kind], number, status)
    name = "cast" if name == "astype" else name
    checks = tuple((FloatError, f"{_WORDS[kind]} encountered in {name}") for kind in listed)
    builder.bind(CheckStatus(checks), _greatest(status))


def with_plain_checks(program: Program) -> Program:
    """Expands each `DerivativeCheck` into plain checks. No transform may follow this pass."""

    def spell_out(equation: Equation, operands: Sequence[Var]) -> list[Var] | None:
        if not isinstance(check := equation.primitive, DerivativeCheck):
            return None
        like = full((), 0, dtypes.INT32)
        (had_nan, had_infinity), (has_nan, has_infinity) = (
            [_anywhere(test, values, like, False) for test in (_is_nan, _is_infinite)]
            for values in (operands[: check.incoming], operands[check.incoming :])
        )
        faults = _unless(has_nan, had_nan), _unless(has_infinity, had_nan, had_infinity)
        for fault, message in zip(faults, check.messages, strict=True):
            if message:
                require(ops.invert(fault), FloatError, message)
        return []

    if any(isinstance(each.primitive, DerivativeCheck) for each in program.walk()):
        return apply_rules(program, spell_out)
    return program
