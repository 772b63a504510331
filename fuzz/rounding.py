"""Runs the interpreter with every rounding error that docs/numpy.md allows drawn at random.

How far several such runs spread is how far a right answer may lie from the interpreter's.
"""

import contextlib
from unittest import mock

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.composites.matrices import MatrixOperation
from ferrule.ops.complexes import Imag, Real
from ferrule.ops.dot import DotGeneral
from ferrule.ops.fourier import Fft
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import Bitcast, Convert, Elementwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Recurrence, Running

#: The documented error of a function that is not exactly rounded.
FUNCTION_ULP = 4
_ARITHMETIC = ("add", "subtract", "multiply", "scale", "divide", "sqrt")
_WIDEST = {"f": np.longdouble, "c": np.clongdouble}


class LeftOpen(Exception):
    """The result depends on something that NumPy leaves open, such as the order of an overflow."""


def _require_finite(*values):
    """Which parts of a complex function are infinite and which NaN is on the list."""
    for x in map(np.asarray, values):
        if dtypes.is_complex(x.dtype) and not np.all(np.abs(x) < np.finfo(x.dtype).max / 4):
            raise LeftOpen


class Errors:
    """One run's errors.

    `unit` is the least relative error of an inexact step, for NumPy's own work in 16 bits.
    `folds_zeros` allows what a Vulkan driver does to `x * 0` and `x - x`.
    """

    def __init__(self, number, unit=0.0, folds_zeros=False):
        self.rng, self.number, self.unit = np.random.default_rng(number), number, unit
        self.flushes, self.folds_zeros = number % 2 == 1, folds_zeros and number % 4 > 1
        # Errors at random seldom cancel a narrow sum exactly, so one run does only that.
        self.cancels = bool(unit) and number == 4

    def signs(self, shape):
        """Errors may all lean one way, or be those of a whole array, or each be its own."""
        if self.cancels:
            return 0.0
        if self.number < 2:
            return 1.0 - 2 * self.number
        return self.rng.choice([-1.0, 0.0, 1.0], shape if self.number % 3 else ())

    def flushed(self, x):
        if dtypes.is_complex(x.dtype):
            return _complex(self.flushed(x.real), self.flushed(x.imag))
        if not self.flushes or x.dtype not in (np.float32, np.float64):
            return x
        return np.where(np.abs(x) < np.finfo(x.dtype).tiny, x * 0, x)

    def wide(self, x):
        return self.flushed(np.asarray(x).astype(dtypes.widened(x.dtype)))

    def moved(self, y, size, dtype, zeros_are_open=False):
        """`y` with an error of `size` units in the last place of 1, rounded to `dtype`."""
        y, wide = np.asarray(y), dtypes.widened(dtype)
        if dtypes.is_complex(dtype):
            part = dtypes.real_dtype(dtype)
            return _complex(*(self.moved(x, size, part, zeros_are_open) for x in (y.real, y.imag)))
        error = self.signs(y.shape) * size * max(float(np.finfo(wide).eps), self.unit)
        y = self.flushed(np.where(np.isfinite(error) & (error != 0), y + error, y).astype(wide))
        has_open_sign = np.isnan(y) | ((y == 0) & zeros_are_open)
        return np.where(has_open_sign, np.copysign(y, self.signs(y.shape)), y).astype(dtype)

    def elementwise(self, plain, primitive, *operands):
        dtype, name = operands[0].dtype, primitive.name
        if not dtypes.is_inexact(dtype):
            return plain(primitive, *operands)
        operands = list(map(self.wide, operands))
        y = np.asarray(plain(primitive, *operands))
        if name not in ("add", "subtract", "negative", "equal", "not_equal"):
            _require_finite(*operands, y)
        if not dtypes.is_inexact(y.dtype):
            return y
        size, is_open = FUNCTION_ULP * (not primitive.is_exact), name in ("maximum", "minimum")
        if name in _ARITHMETIC:  # a fused multiply-add skips a rounding
            exact = plain(primitive, *map(_widest, operands))
            size = (exact != y) | (dtypes.is_complex(dtype) and name not in ("add", "subtract"))
            if name in ("multiply", "scale") and self.flushes and dtypes.is_float(dtype):
                y = np.where(np.isfinite(exact), np.nan_to_num(y), y)  # and an overflow
        if self.folds_zeros and name in ("multiply", "subtract", "add"):
            left, right = operands
            is_same = (left == right) | (np.isnan(left) & np.isnan(right))
            is_zero = {"multiply": (left == 0) | (right == 0), "subtract": is_same}.get(name, False)
            y, is_open = np.where(is_zero, 0, y), True
        dtype = dtype if dtypes.is_complex(dtype) == dtypes.is_complex(y.dtype) else y.dtype
        return self.moved(y, size * np.abs(_widest(y)), dtype, is_open)

    def convert(self, plain, primitive, x):
        # A cast that overflows is left open, but to a signed type Ferrule gives what x86-64 does.
        is_narrow = not dtypes.LOW_PRECISION.keys().isdisjoint([x.dtype, primitive.dtype])
        if dtypes.is_inexact(x.dtype) and dtypes.kind(primitive.dtype) in "u" + "i" * is_narrow:
            exact, limits = _widest(self.wide(x)).real, ml_dtypes.iinfo(primitive.dtype)
            if not np.all((exact > limits.min - 1) & (exact <= limits.max)):
                raise LeftOpen
        if not dtypes.is_inexact(x.dtype):
            return plain(primitive, x)
        y = np.asarray(plain(primitive, self.wide(x)))
        return self.moved(y, 0, y.dtype) if dtypes.is_inexact(y.dtype) else y

    def part(self, plain, primitive, z):
        """Most complex functions begin by taking their operand apart."""
        _require_finite(z)
        return plain(primitive, z)

    def bitcast(self, plain, primitive, x):
        """LLVM turns some tests of the bits back into tests of the float, which flush."""
        return plain(primitive, self.flushed(x))

    def accumulation(self, plain, primitive, *operands):
        """A sum of n terms is off by about sqrt(n) roundings of the sum of their sizes."""
        dtype, kind = operands[0].dtype, getattr(primitive, "kind", "sum")
        if not dtypes.is_inexact(dtype) or kind == "set":
            return plain(primitive, *operands)

        if kind == "prod" or isinstance(primitive, DotGeneral):
            _require_finite(*operands)

        def on(change):
            inputs = [change(self.wide(x)) if x.dtype == dtype else x for x in operands]
            return np.asarray(plain(primitive, *inputs))

        wide = np.result_type(dtypes.widened(dtype), np.float64)
        y = on(lambda x: x.astype(wide))
        if kind in ("max", "min"):
            return self.moved(y, 0, dtype, zeros_are_open=True)

        def sizes(x):
            return np.where(np.isfinite(x), np.abs(x.astype(wide)), 1)

        limit = np.finfo(dtypes.widened(dtype)).max / 2
        if self.unit:
            limit = min(float(ml_dtypes.finfo(dtype).max) / 2, 2**15)
        if kind == "logaddexp":
            count, size = operands[0].shape[primitive.axis], FUNCTION_ULP * (1 + sizes(y))
        elif kind == "prod":
            count, size = on(lambda x: np.full(x.shape, 1 + 1e-9)) * 1e9 - 1e9, np.abs(y)
            large = on(lambda x: np.maximum(sizes(x), 1))
            small = on(lambda x: np.minimum(sizes(x) + (x == 0), 1))
            if np.any(large > limit) or np.any(small < 8 / limit):
                raise LeftOpen
        else:
            count, size = on(lambda x: np.ones(x.shape)), on(sizes)
            if np.any(size > limit):
                raise LeftOpen
        if self.folds_zeros and kind != "logaddexp" and any(np.any(x == 0) for x in operands):
            y = np.where(np.isnan(y) & isinstance(primitive, DotGeneral), 0, y)
        # NumPy adds 16-bit floats one by one, with errors that need not cancel.
        roundings = count if self.unit else np.sqrt(count)
        error = roundings * size
        if self.cancels:
            y = np.where(np.abs(y) <= error * self.unit, 0, y)
        return self.moved(y, error, dtype, zeros_are_open=True)

    def mixing(self, plain, primitive, *operands):
        """Factorizations and transforms err by the size of a whole matrix or row, going in and out.

        What they make of an infinity or a NaN depends on the method.
        """
        batch_rank = operands[0].ndim - (1 if isinstance(primitive, Fft) else 2)

        def moved(x):
            if not dtypes.is_inexact(x.dtype) or not x.size:
                return x
            size = np.abs(x).max(tuple(range(batch_rank, x.ndim)), keepdims=True)
            if not np.all(size < np.finfo(x.dtype).max ** 0.5):
                raise LeftOpen
            return self.moved(x, FUNCTION_ULP * x.shape[-1] ** 0.5 * size, x.dtype, True)

        results = plain(primitive, *map(moved, operands))
        return list(map(moved, results)) if primitive.multiple_results else moved(results)


def _widest(x):
    return x.astype(_WIDEST[x.dtype.kind])


def _complex(real, imaginary):
    result = np.empty(np.shape(real), dtypes.complex_dtype(real.dtype))
    result.real, result.imag = real, imaginary
    return result


@contextlib.contextmanager
def drawn(errors):
    """Inside this, the interpreter makes these errors."""
    sums = dict.fromkeys([Reduce, DotGeneral, Running, Recurrence, Scatter], errors.accumulation)
    rules = {Elementwise: errors.elementwise, Convert: errors.convert, Bitcast: errors.bitcast}
    rules |= (
        sums
        | {Real: errors.part, Imag: errors.part}
        | dict.fromkeys([MatrixOperation, Fft], errors.mixing)
    )

    def evaluate_with(rule, plain):
        return lambda primitive, *operands: rule(plain, primitive, *operands)

    with contextlib.ExitStack() as stack:
        for kind, rule in rules.items():
            stack.enter_context(
                mock.patch.object(kind, "evaluate", evaluate_with(rule, kind.evaluate))
            )
        yield
