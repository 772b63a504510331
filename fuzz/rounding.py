"""Ferrule's own model of rounding errors, at their true size and for extreme values.

The checkers amplify errors so that a few runs do. The fuzzer can afford many runs, and must also
know when a result depends on something that docs/numpy.md leaves open.
"""

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.ops.complexes import Part
from ferrule.ops.dot import DotGeneral
from ferrule.ops.fourier import Fft
from ferrule.ops.pointwise import Bitcast
from ferrule.rounding import model
from ferrule.rounding.model import ARITHMETIC, from_parts

#: The documented error of a function that is not exactly rounded.
FUNCTION_ULP = 4
_WIDEST = {"f": np.longdouble, "c": np.clongdouble}


class LeftOpen(Exception):
    """The result depends on something that NumPy leaves open, such as the order of an overflow."""


def _require_finite(*values):
    """Which parts of a complex function are infinite and which NaN is on the list."""
    for x in map(np.asarray, values):
        if dtypes.is_complex(x.dtype) and not np.all(np.abs(x) < np.finfo(x.dtype).max / 4):
            raise LeftOpen


class Errors(model.Errors):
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

    def __call__(self, primitive, *operands):
        if isinstance(
            primitive, Part
        ):  # most complex functions begin by taking their operand apart
            _require_finite(*operands)
        if isinstance(primitive, Bitcast):  # LLVM may test the float, which flushes, for its bits
            operands = map(self.flushed, operands)
        return super().__call__(primitive, *operands)

    def erring(self, y, size, dtype, zeros_are_open=False):
        """`y` with an error of `size` units in the last place of 1, rounded to `dtype`."""
        y, wide = np.asarray(y), dtypes.widened(dtype)
        if dtypes.is_complex(dtype):
            part = dtypes.real_dtype(dtype)
            parts = (self.erring(x, size, part, zeros_are_open) for x in (y.real, y.imag))
            return from_parts(*parts)
        error = self.signs(y.shape) * size * max(float(np.finfo(wide).eps), self.unit)
        y = self.flushed(np.where(np.isfinite(error) & (error != 0), y + error, y).astype(wide))
        has_open_sign = np.isnan(y) | ((y == 0) & zeros_are_open)
        return np.where(has_open_sign, np.copysign(y, self.signs(y.shape)), y).astype(dtype)

    def elementwise(self, primitive, *operands):
        dtype, name = operands[0].dtype, primitive.name
        operands = list(map(self.wide, operands))
        y = np.asarray(primitive.evaluate(*operands))
        if name not in ("add", "subtract", "negative", "equal", "not_equal"):
            _require_finite(*operands, y)
        if not dtypes.is_inexact(y.dtype):
            return y
        size, is_open = FUNCTION_ULP * (not primitive.is_exact), name in ("maximum", "minimum")
        if name in ARITHMETIC:  # a fused multiply-add skips a rounding
            exact = primitive.evaluate(*map(_widest, operands))
            size = (exact != y) | (dtypes.is_complex(dtype) and name not in ("add", "subtract"))
            if name in ("multiply", "scale") and self.flushes and dtypes.is_float(dtype):
                y = np.where(np.isfinite(exact), np.nan_to_num(y), y)  # and an overflow
        if self.folds_zeros and name in ("multiply", "subtract", "add"):
            left, right = operands
            is_same = (left == right) | (np.isnan(left) & np.isnan(right))
            is_zero = {"multiply": (left == 0) | (right == 0), "subtract": is_same}.get(name, False)
            y, is_open = np.where(is_zero, 0, y), True
        dtype = dtype if dtypes.is_complex(dtype) == dtypes.is_complex(y.dtype) else y.dtype
        return self.erring(y, size * np.abs(_widest(y)), dtype, is_open)

    def convert(self, primitive, x):
        # A cast that overflows is left open, but to a signed type Ferrule gives what x86-64 does.
        is_narrow = not dtypes.LOW_PRECISION.keys().isdisjoint([x.dtype, primitive.dtype])
        if dtypes.kind(primitive.dtype) in "u" + "i" * is_narrow:
            exact, limits = _widest(self.wide(x)).real, ml_dtypes.iinfo(primitive.dtype)
            if not np.all((exact > limits.min - 1) & (exact <= limits.max)):
                raise LeftOpen
        y = np.asarray(primitive.evaluate(self.wide(x)))
        return self.erring(y, 0, y.dtype) if dtypes.is_inexact(y.dtype) else y

    def accumulation(self, primitive, *operands):
        """A sum of n terms is off by about sqrt(n) roundings of the sum of their sizes."""
        dtype, kind = operands[0].dtype, getattr(primitive, "kind", "sum")
        if kind == "set":
            return primitive.evaluate(*operands)

        if kind == "prod" or isinstance(primitive, DotGeneral):
            _require_finite(*operands)

        def on(change):
            inputs = [change(self.wide(x)) if x.dtype == dtype else x for x in operands]
            return np.asarray(primitive.evaluate(*inputs))

        wide = np.result_type(dtypes.widened(dtype), np.float64)
        y = on(lambda x: x.astype(wide))
        if kind in ("max", "min"):
            return self.erring(y, 0, dtype, zeros_are_open=True)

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
        return self.erring(y, error, dtype, zeros_are_open=True)

    product = accumulation

    def mixing(self, primitive, *operands):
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
            return self.erring(x, FUNCTION_ULP * x.shape[-1] ** 0.5 * size, x.dtype, True)

        results = primitive.evaluate(*map(moved, operands))
        return list(map(moved, results)) if primitive.multiple_results else moved(results)


def _widest(x):
    return x.astype(_WIDEST[x.dtype.kind])
