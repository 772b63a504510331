"""How large a rounding error each primitive can make, and an evaluator that injects such errors."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from ferrule import dtypes
from ferrule.bundle.schema import Precision
from ferrule.composites.base import Composite
from ferrule.composites.factorizations import Cholesky, Lu, Qr
from ferrule.composites.matrices import MatrixOperation, TriangularSolve
from ferrule.dtypes import DType, NumPyArray
from ferrule.ir import Primitive, Program
from ferrule.ops.dot import DotGeneral
from ferrule.ops.fourier import Fft
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import Convert, Elementwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import Recurrence, Running

#: Correctly rounded operations. Targets still differ, as they may use FMA or reorder sums.
ARITHMETIC = "add", "subtract", "multiply", "scale", "divide", "sqrt"
Accumulation = Reduce | Running | Recurrence | Scatter
#: An injected error is up to this many epsilons, where a real one is about 0.2. So a few runs
#: exceed the real error, and flip every comparison that the real error could flip.
_AMPLIFICATION = 20


def rounds(primitive: Primitive, operands: Sequence[Any]) -> bool:
    """Whether `primitive` can round on these operands. Moving or widening a float cannot."""
    if not operands or not dtypes.is_inexact(source := operands[0].dtype):
        return False
    if isinstance(primitive, Convert):
        return dtypes.is_inexact(primitive.dtype) and epsilon(primitive.dtype) > epsilon(source)
    if isinstance(primitive, Elementwise):
        return primitive.name in ARITHMETIC or not primitive.is_exact
    if isinstance(primitive, Accumulation):
        return getattr(primitive, "kind", "sum") not in ("set", "max", "min")
    return isinstance(primitive, DotGeneral | Fft | MatrixOperation)


def narrowest_float(program: Program) -> Precision:
    """Returns the narrowest float, of 16 bits or more, that the program rounds to."""
    used = {
        dtypes.real_dtype(var.dtype)
        for each in program.walk()
        if rounds(each.primitive, each.operands) or isinstance(each.primitive, Composite)
        for var in each.results
    }
    order: tuple[Precision, ...] = "bfloat16", "float16", "float32"
    return next((each for each in order if np.dtype(each) in used), "float64")


def epsilon(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).eps)


def _growth(count: Any) -> Any:
    """Returns the error of `count` consecutive roundings, relative to that of a short sum.

    The cap keeps the bound of any sum near 0.1% in float32. Blocked sums stay far below that.
    """
    return np.clip(np.sqrt(count) / 4, 1, 128)


class Errors:
    """A hook that injects the random rounding errors of one run.

    Runs 2n and 2n + 1 draw opposite errors, so one of them crosses any nearby threshold. As on
    every target, narrow floats are computed in float32 and rounded afterwards.
    """

    def __init__(self, number: int) -> None:
        self.rng, self.sign = np.random.default_rng(number // 2), (-1) ** number
        #: Whether denormals become zero.
        self.flushes = number == 0

    def __call__(self, primitive: Primitive, *operands: NumPyArray) -> Any:
        if not operands or not dtypes.is_inexact(operands[0].dtype):
            return primitive.evaluate(*operands)
        match primitive:
            case Elementwise():
                return self.elementwise(primitive, *operands)
            case DotGeneral():
                return self.product(primitive, *operands)
            case Reduce() | Running() | Recurrence() | Scatter():
                return self.accumulation(primitive, *operands)
            case MatrixOperation() | Fft():
                return self.mixing(primitive, *operands)
            case Convert():
                return self.convert(primitive, *operands)
        return primitive.evaluate(*operands)

    def draws(self, shape: tuple[int, ...]) -> Any:
        """Draws values of random sign, with magnitudes from 0.5 to 1."""
        values = np.asarray(self.rng.random(shape, np.float32))
        values -= 0.5
        values += np.copysign(np.float32(0.5), values)
        return values

    def moved(self, y: NumPyArray, size: Any) -> NumPyArray:
        """Returns `y` plus an amplified rounding error for a value of magnitude `size`."""
        if dtypes.is_complex(y.dtype):
            return from_parts(self.moved(y.real, size), self.moved(y.imag, size))
        error = self.draws(y.shape) * (self.sign * _AMPLIFICATION * epsilon(y.dtype)) * size
        is_moved = np.isfinite(error) & (error != 0)
        return self.flushed(np.where(is_moved, y + error, y).astype(y.dtype, copy=False))

    def flushed(self, x: NumPyArray) -> NumPyArray:
        if not self.flushes or x.dtype.kind not in "fc" or x.itemsize < 4:
            return x
        if dtypes.is_complex(x.dtype):
            return from_parts(self.flushed(x.real), self.flushed(x.imag))
        tiny = np.finfo(x.dtype).tiny
        is_small = (x < tiny) & (x > -tiny)
        return np.where(is_small, x * 0, x) if is_small.any() else x

    def wide(self, x: NumPyArray) -> NumPyArray:
        return self.flushed(np.asarray(x, dtypes.widened(x.dtype)))

    def narrowed(self, y: NumPyArray, dtype: DType) -> NumPyArray:
        return y.astype(dtype, copy=False)

    def convert(self, primitive: Convert, x: NumPyArray) -> NumPyArray:
        if not rounds(primitive, [x]):
            return primitive.evaluate(x)
        return self.flushed(primitive.evaluate(x))

    def elementwise(self, primitive: Elementwise, *operands: NumPyArray) -> NumPyArray:
        wide = list(map(self.wide, operands))
        y = np.asarray(primitive.evaluate(*wide))
        if not rounds(primitive, operands):
            return y if primitive.gives_bool else y.astype(operands[0].dtype, copy=False)
        weight = _is_rounded(primitive, wide, y) if primitive.name in ARITHMETIC else 2
        return self.narrowed(self.moved(y, np.abs(y) * weight), operands[0].dtype)

    def product(self, primitive: DotGeneral, *operands: NumPyArray) -> NumPyArray:
        """Perturbs only the smaller operand, which reaches every term and skips large weights."""
        wide = list(map(self.wide, operands))
        small, large = sorted(range(2), key=lambda side: wide[side].size)
        if _is_whole(wide[small]) and _is_whole(wide[large]):
            sizes = primitive.evaluate(*map(np.abs, wide))
            if np.all(sizes * epsilon(sizes.dtype) < 1):
                return primitive.evaluate(*operands)
        growth = float(_growth(math.prod(wide[0].shape[n] for n in primitive.contracting[0])))
        wide[small] = self.moved(wide[small], np.abs(wide[small]) * growth)
        y = primitive.evaluate(*wide)
        return self.narrowed(self.moved(y, np.abs(y) * growth), operands[0].dtype)

    def accumulation(self, primitive: Accumulation, *operands: NumPyArray) -> NumPyArray:
        """Accumulates in float64, so that the error of the interpreter's own order counts too."""
        dtype, kind = operands[0].dtype, getattr(primitive, "kind", "sum")
        if not rounds(primitive, operands):
            return np.asarray(primitive.evaluate(*operands))
        wide = dtypes.widened(dtype)
        values = [self.wide(x) for x in operands if x.dtype == dtype]

        def on(change: Callable[[NumPyArray], NumPyArray]) -> NumPyArray:
            return np.asarray(primitive.evaluate(*map(change, values), *operands[len(values) :]))

        y = on(lambda x: x.astype(np.result_type(wide, np.float64), copy=False))
        if isinstance(primitive, Scatter):
            count = on(lambda x: np.ones(x.shape, np.float32))
        elif isinstance(primitive, Reduce):
            count = np.asarray(values[0].size // max(y.size, 1))
        else:
            count = np.asarray(y.shape[primitive.axis])
        size = np.abs(y) * _growth(count)
        if kind == "logaddexp":
            size = 2 * (size + _growth(count))
        elif kind != "prod":  # the terms may cancel
            terms = on(np.abs)
            is_exact = all(map(_is_whole, values)) & (terms * epsilon(wide) < 1)
            size = np.where(is_exact, 0, size + terms / 4)
        return self.narrowed(self.moved(y.astype(wide), size * (count > 1)), dtype)

    def mixing(self, primitive: MatrixOperation | Fft, *operands: NumPyArray) -> Any:
        """Perturbs operands and results, as a stable algorithm nearly solves a nearby problem."""
        if isinstance(primitive, Fft):
            y = primitive.evaluate(*map(self.wide, operands))
            return self.moved(y, _largest(y, -1))
        growth, rank = float(_growth(max(operands[0].shape[-2:]))), operands[0].ndim - 2
        near = (self.moved(self.wide(x), growth * _backward_error(primitive, x)) for x in operands)

        def moved(y: NumPyArray) -> NumPyArray:
            if not dtypes.is_inexact(y.dtype):
                return y
            if isinstance(primitive, TriangularSolve | Cholesky | Lu):
                return self.moved(y, np.abs(y))
            axes = -2 if isinstance(primitive, Qr) else tuple(range(rank, y.ndim))
            return self.moved(y, growth * _largest(y, axes))

        return list(map(moved, primitive.evaluate(*near)))


def _backward_error(primitive: MatrixOperation, x: NumPyArray) -> Any:
    """Returns, for each element, the magnitude of the values that the algorithm adds to it."""
    match primitive:
        case TriangularSolve():
            return np.abs(x)
        case Cholesky():
            roots = np.sqrt(np.abs(x.diagonal(0, -2, -1)))
            return roots[..., None] * roots[..., None, :] / 4
        case Lu():
            return np.minimum(_largest(x, -1), _largest(x, -2)) / 4
        case Qr():
            return _largest(x, -2)
    return _largest(x, (-2, -1))


def _is_rounded(primitive: Elementwise, operands: list[NumPyArray], y: NumPyArray) -> Any:
    """Returns a mask of the inexact results, so that `floor(6.0 / 3)` is never perturbed."""
    if primitive.name in ("add", "subtract"):
        a, b = operands[0], operands[1] if primitive.name == "add" else -operands[1]
        # A term that vanishes beside a mask of -1e9 does so on every target.
        return ((y - a != b) | (y - b != a)) & (y != a) & (y != b)
    if y.dtype == dtypes.FLOAT32:
        return primitive.evaluate(*(x.astype(np.float64) for x in operands)) != y
    if y.dtype == dtypes.FLOAT64:  # with no wider float, only values of 26 bits count as exact
        return np.any([x.view(np.uint64) % 2**27 for x in (*operands, y)], 0)
    return True


def _is_whole(x: NumPyArray) -> bool:
    return all(np.array_equal(part, np.rint(part)) for part in (x.flat[:8], x))


def _largest(x: NumPyArray, axes: int | tuple[int, ...]) -> Any:
    return np.abs(x).max(axes, keepdims=True, initial=0)


def from_parts(real: NumPyArray, imaginary: NumPyArray) -> NumPyArray:
    """Builds a complex array. `real + 1j * imaginary` would turn an infinite part into NaN."""
    result = np.empty(real.shape, dtypes.complex_dtype(real.dtype))
    result.real, result.imag = real, imaginary
    return result
