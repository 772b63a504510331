"""The array that traced code sees."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeAlias

import numpy as np

from ferrule import dtypes
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, DTypeError, FerruleError, TraceError
from ferrule.ir import Var
from ferrule.trace import builder
from ferrule.trace.advice import is_scripted, tests_a_condition, ways_to_make_arrays, with_advice
from ferrule.trace.dispatch import dispatch, unsupported
from ferrule.trace.foreign_types import has_override
from ferrule.trace.known import computed_now
from ferrule.trace.operators import (
    arithmetic,
    divide_with_remainder,
    forward,
    is_weak as is_weak,
    operate,
)
from ferrule.trace.storage import Lens, Storage, Stored, View

_SETTABLE = frozenset(
    ["_view", "bounds", "is_0d_array", "is_scalar", "weak", "flat", "real", "imag"]
)
_PYTHON_TYPES = {dtype: kind for kind, dtype in dtypes.PYTHON_SCALARS.items()}
#: These libraries read the elements of anything that passes for an ndarray, but pass other array
#: types through. So `__class__` shows them the real type.
_SEE_THE_TRACER = "xarray.", "pandas.", "jax."


#: Annotates a traced array in NumPy-style code. It is `Any`, as NumPy's stubs reject tracers.
Traced: TypeAlias = Any


def _method(function: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: dispatch(function, args, kwargs)


def _number(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args: self._as_number(function, *args)


def _part(function: Any) -> property:
    return property(_method(function), lambda self, value: function(self).fill(value))


class _AttributeError(FerruleError, AttributeError):
    """A Ferrule error that is also an AttributeError, so that `hasattr` works."""


class Tracer(Stored):
    """A traced array, which records NumPy operations. It is mutable, and may be a view."""

    __slots__ = ("bounds", "is_0d_array")

    def __init__(
        self, var: Var, *, weak: bool = False, read_only: str = "", as_array: bool = False
    ) -> None:
        """Creates an array. A 0-d one acts as a NumPy scalar, unless `as_array` is set."""
        if builder.state.builder is None:
            raise builder.leaked(var)
        self.weak = weak
        #: The known lower and upper bound, if this is a traced Python number.
        self.bounds: tuple[float, float] | None = None
        #: Marks an argument that acts as a scalar, though the caller passed an ndarray.
        self.is_0d_array = False
        self.is_scalar = not var.shape and not as_array
        reason = "a scalar" if self.is_scalar else read_only
        self._view = View(Storage(builder.state.builder.local(var), reason))

    def viewed(self, lens: Lens) -> Tracer:
        """Returns a view, through `lens`, that shares this array's storage."""
        if self.is_scalar:
            return Tracer(lens.read(self.value))
        view = object.__new__(Tracer)
        view.weak = view.is_scalar = view.is_0d_array = False
        view.bounds = None
        view._view = self._view.through(lens)
        return view

    def _set_shape(self, shape: Any) -> None:
        """Reshapes this array in place. As in NumPy, its views keep their shapes."""
        if self.is_scalar:
            raise _AttributeError("cannot set the shape of a scalar", "Use .reshape.")
        try:
            self._view = self.reshape(shape, copy=False)._view
        except ArgumentError:
            raise _AttributeError(
                f"cannot set the shape to {shape} in place, as the elements are not contiguous",
                "Use .reshape, which copies the elements.",
            ) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTABLE:
            object.__setattr__(self, name, value)
        elif name == "shape":
            self._set_shape(value)
        elif name == "dtype" and not self.is_scalar:
            self._view = self.view(value)._view
        else:
            raise _AttributeError(f"cannot set the attribute {name!r} of a traced array")

    def __delattr__(self, name: str) -> NoReturn:
        raise _AttributeError(f"cannot delete the attribute {name!r} of a traced array")

    def __delitem__(self, index: Any) -> NoReturn:
        raise ArgumentError("cannot delete the elements of an array", "Use np.delete.")

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> Size:
        return self.size * self.itemsize

    #: As for a NumPy array. The real target is chosen for the whole function, not per array.
    device = "cpu"

    def to_device(self, device: Any, /, *, stream: Any = None) -> Tracer:
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise DTypeError("len() of an array that has no axes")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tracer]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"Tracer({self._view.value_seen.spec})"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The type that this tracer stands for, which `isinstance` tries after the real type."""
        if str(sys._getframe(1).f_globals.get("__name__")).startswith(_SEE_THE_TRACER):
            return Tracer
        if self.weak:
            return _PYTHON_TYPES.get(self.dtype, self.dtype.type)
        return self.dtype.type if self.is_scalar and not self.is_0d_array else np.ndarray

    # NumPy's protocols.

    __array_priority__ = 0.0

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if has_override(map(type, (*args, *kwargs.get("out", ()))), "__array_ufunc__"):
            return NotImplemented
        if method != "__call__":
            return dispatch(getattr(np.ufunc, method), (ufunc, *args), kwargs)
        return dispatch(ufunc, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if has_override(types, "__array_function__"):
            return NotImplemented
        return dispatch(function, args, kwargs)

    def __array_namespace__(self, *, api_version: str | None = None) -> Any:
        return dispatch(np.ndarray.__array_namespace__, (), {})

    # Conversions that need a concrete value.

    def _has_no_value(self, wanted: str, hint: str) -> TraceError:
        if not (builder.state.builder and builder.state.builder.can_see(self._view.value_seen)):
            return builder.leaked(self._view.value_seen)
        message = f"{wanted} needs the value of a traced {self.value.spec}"
        return TraceError(message, with_advice(hint))

    def known(self, *, runs_loops: bool = False) -> NumPyArray | None:
        """Returns the concrete value if it depends on no argument, and otherwise None."""
        return computed_now(self.value, runs_loops)

    def __bool__(self) -> bool:
        if (value := self.known(runs_loops=True)) is not None:
            return bool(value)
        if not tests_a_condition():
            raise self._has_no_value(
                "the length of a plain array",
                "If the length is a symbolic size, or is fixed and only the endpoints are traced, "
                f"make the array with {ways_to_make_arrays()}. Otherwise make the argument static.",
            )
        if is_scripted():
            raise self._has_no_value(
                "a test that script does not rewrite, as in `match`, `sorted` or a library,",
                "Write the test as an `if`, or use NumPy's function.",
            )
        raise self._has_no_value(
            "a conversion to bool, as in `if` or `while`,",
            "fr.script(f) compiles Python's `if` and `while` as written. Or choose with np.where "
            "or fr.cond, loop with fr.iterate, or make the argument static.",
        )

    def _as_number(self, function: Callable[..., Any], *args: Any) -> Any:
        if (value := self.known(runs_loops=True)) is not None:
            return function(value, *args)
        raise self._has_no_value(
            "making a Python number, a size, or an element or index of a plain array",
            "Cast with .astype, use fr.script, choose with np.where or fr.cond, loop with "
            "fr.iterate, or make the argument static. To write into an array, make it with "
            f"{ways_to_make_arrays()}.",
        )

    __int__, __float__, __complex__ = _number(int), _number(float), _number(complex)
    __index__ = _number(operator.index)
    item, tolist = _number(np.ndarray.item), _number(np.ndarray.tolist)

    def __round__(self, digits: int | None = None) -> Any:
        return dispatch(round, (self, digits), {})

    def __format__(self, form: str) -> str:
        return self._as_number(format, form) if form else repr(self)

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise self._has_no_value(
            "making a plain NumPy array, or an index into one,",
            "Join traced values with np.stack. To index or write to a plain array with traced "
            f"values, pass the array as an argument, or make it with {ways_to_make_arrays()}.",
        )

    __dlpack__ = __array__

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            error = unsupported(f"numpy.ndarray.{name}")
            raise _AttributeError(error.message, error.hint)
        # Libraries often probe for protocols, so skip the search for the user's line on those.
        kind = AttributeError if name.startswith("_") else _AttributeError
        raise kind(f"a traced array has no attribute {name!r}")

    # Operators and methods.

    __add__, __radd__, __iadd__ = arithmetic(np.add)
    __sub__, __rsub__, __isub__ = arithmetic(np.subtract)
    __mul__, __rmul__, __imul__ = arithmetic(np.multiply)
    __truediv__, __rtruediv__, __itruediv__ = arithmetic(np.divide)
    __floordiv__, __rfloordiv__, __ifloordiv__ = arithmetic(np.floor_divide)
    __mod__, __rmod__, __imod__ = arithmetic(np.remainder)
    __rpow__, __ipow__ = arithmetic(np.power)[1:]
    __matmul__, __rmatmul__, __imatmul__ = arithmetic(np.matmul)
    __and__, __rand__, __iand__ = arithmetic(np.bitwise_and)
    __or__, __ror__, __ior__ = arithmetic(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = arithmetic(np.bitwise_xor)
    __lshift__, __rlshift__, __ilshift__ = arithmetic(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = arithmetic(np.right_shift)
    __neg__, __pos__ = forward(np.negative), forward(np.positive)
    __abs__, __invert__ = forward(np.absolute), forward(np.invert)
    __lt__, __le__ = forward(np.less), forward(np.less_equal)
    __gt__, __ge__ = forward(np.greater), forward(np.greater_equal)
    __eq__, __ne__ = forward(np.equal), forward(np.not_equal)
    __getitem__, __setitem__ = _method(operator.getitem), _method(operator.setitem)

    all, any, sum, mean = _method(np.all), _method(np.any), _method(np.sum), _method(np.mean)
    max, min, var, std = _method(np.max), _method(np.min), _method(np.var), _method(np.std)
    argmax, argmin, clip = _method(np.argmax), _method(np.argmin), _method(np.clip)
    astype, dot, take = _method(np.astype), _method(np.dot), _method(np.take)
    ravel, squeeze, swapaxes = _method(np.ravel), _method(np.squeeze), _method(np.swapaxes)
    prod, cumsum, cumprod = _method(np.prod), _method(np.cumsum), _method(np.cumprod)
    argsort, argpartition = _method(np.argsort), _method(np.argpartition)
    searchsorted, nonzero, round = _method(np.searchsorted), _method(np.nonzero), _method(np.round)
    repeat, trace, diagonal = _method(np.repeat), _method(np.trace), _method(np.diagonal)
    put, choose = _method(np.put), _method(np.choose)
    real, imag = _part(np.real), _part(np.imag)
    flat = property(
        _method(np.ndarray.flat), lambda self, values: self.put(range(self.size), values)
    )
    T, mT = property(_method(np.transpose)), property(_method(np.matrix_transpose))

    def __pow__(self, exponent: Any) -> Any:
        # NumPy computes `x ** 2` with `square`, which turns bool into int8; `power` gives int64.
        if self.dtype == bool and not self.is_scalar and type(exponent) is int and exponent == 2:
            return dispatch(np.square, (self,), {})
        # NumPy computes `x ** 0.5` with `sqrt`, which differs from `power` at -0 and -inf. For
        # dtypes other than float16, `power` takes that shortcut itself.
        is_root = type(exponent) is float and exponent == 0.5
        if is_root and self.dtype == np.float16 and not self.is_scalar:
            return dispatch(np.sqrt, (self,), {})
        return operate(np.power, self, exponent)

    def __divmod__(self, other: Any) -> Any:
        return divide_with_remainder(self, other)

    def __rdivmod__(self, other: Any) -> Any:
        return divide_with_remainder(other, self)

    view = _method(np.ndarray.view)

    def conj(self) -> Tracer:
        return dispatch(np.conjugate, (self,), {}) if dtypes.is_complex(self.dtype) else self

    conjugate = conj

    def fill(self, value: Any) -> None:
        self[...] = value

    def sort(self, axis: int = -1, *args: Any, **options: Any) -> None:
        self[...] = dispatch(np.sort, (self, operator.index(axis), *args), options)

    def partition(self, kth: Any, axis: int = -1) -> None:
        self[...] = dispatch(np.partition, (self, kth, operator.index(axis)), {})

    def compress(self, condition: Any, axis: int | None = None) -> Tracer:
        return dispatch(np.compress, (condition, self, axis), {})

    def copy(self, order: str = "C") -> Tracer:
        if order == "C" or self.is_scalar:
            return Tracer(self.value, as_array=not self.is_scalar)
        return dispatch(np.copy, (self,), {"order": order})

    def __copy__(self) -> Tracer:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Tracer:
        return self.copy("K")

    def flatten(self, order: str = "C") -> Tracer:
        return self.ravel(order).copy()

    def reshape(self, *shape: Any, **options: Any) -> Tracer:
        return dispatch(np.reshape, (self, shape[0] if len(shape) == 1 else shape), options)

    def transpose(self, *axes: Any) -> Tracer:
        return dispatch(np.transpose, (self, axes[0] if len(axes) == 1 else axes or None), {})
