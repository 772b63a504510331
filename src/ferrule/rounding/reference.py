"""The interpreter's results, and how far from each element a right answer may lie."""

import hashlib
import zlib
from collections.abc import Hashable, Sequence, Set
from typing import Any

import numpy as np

from ferrule import dtypes
from ferrule.bundle.tolerances import changed, distance
from ferrule.control.foreign import CustomCall, Foreign
from ferrule.control.while_loop import While
from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import CheckError
from ferrule.ir import Primitive, Program
from ferrule.ops.pointwise import Convert
from ferrule.rounding.exact_work import ExactWork
from ferrule.rounding.hooks import hooked
from ferrule.rounding.model import ARITHMETIC, Errors, epsilon, rounds
from ferrule.trace.interpreter import interpret

#: The number of perturbed runs. Errors of narrow floats are not amplified, so they need more.
_RUNS, _NARROW_RUNS = 8, 16
#: An element's bound is this many times the largest deviation in any run.
_MARGIN = 4


class Reference:
    """Interprets a program of static shapes once. `bounds` reruns it with injected errors."""

    def __init__(
        self,
        program: Program,
        arguments: Sequence[NumPyArray],
        most_steps: float = np.inf,
        exact: ExactWork | None = None,
    ) -> None:
        self._exact = exact or ExactWork()
        self._program, self._arguments, self._record = program, arguments, _Record(most_steps)
        self.results = interpret(hooked(program, self._exact.before(self._record)), arguments)

    def bounds(self, other: "Reference | None" = None) -> list[NumPyArray]:
        """Returns, for each result, the error allowed in each element, which may be infinite.

        The bounds cover differences between targets or, given `other`, between the two programs.
        """
        alike = own = self._record.narrowings
        # If only one program rounds to a narrow float, that is a real change and not noise.
        if other and (theirs := other._record.narrowings) - own:
            alike = own & theirs
        spreads = [np.zeros(y.shape, _spread_dtype(y.dtype)) for y in self.results]
        number, count = 0, _RUNS
        while number < count:
            run = _Perturbed(number, self._record, alike)
            number += 1
            try:
                results = interpret(hooked(self._program, self._exact.before(run)), self._arguments)
            except _RefusedError:
                continue
            for spread, found, expected in zip(spreads, results, self.results, strict=True):
                _widen(spread, found, expected)
            count = _NARROW_RUNS if run.doubts > 1 else count
        return spreads


def _widen(spread: NumPyArray, found: NumPyArray, expected: NumPyArray) -> None:
    if found.shape != expected.shape:  # rounding can move the end of a slice
        spread[...] = np.inf
        return
    # Touch only changed elements: most of a large state is unchanged, and then takes no memory.
    places = changed(found, expected)
    with np.errstate(over="ignore"):
        moved = distance(found.flat[places], expected.flat[places]).astype(spread.dtype)
        spread.flat[places] = np.maximum(spread.flat[places], _MARGIN * moved)


class _RefusedError(Exception):
    """Foreign code raised on perturbed operands, so this run tells nothing."""


class _Record:
    """A hook for the unperturbed run, which records what the perturbed runs need."""

    def __init__(self, most_steps: float) -> None:
        self._most_steps = most_steps
        #: The results of foreign code, by its operands.
        self.calls: dict[Hashable, list[NumPyArray]] = {}
        #: The most steps that each `While` took.
        self.steps: dict[Hashable, int] = {}
        #: The operations that rounded to a narrow float, keyed by primitive and operands.
        self.narrowings: set[Hashable] = set()

    def __call__(self, primitive: Primitive, *operands: NumPyArray) -> Any:
        if isinstance(primitive, While):
            results, steps = _iterate(primitive, operands, self._most_steps)
            if results[0]:
                raise CheckError(f"a loop did not end in {steps:,} steps")
            self.steps[_loop(primitive)] = max(steps, self.steps.get(_loop(primitive), 0))
            return results
        results = primitive.evaluate(*operands)
        if isinstance(primitive, Foreign) and primitive.results:
            self.calls[_call(primitive, operands)] = results
        elif _narrows(primitive, operands):
            self.narrowings.add(_step(primitive, operands))
        return results


class _Perturbed(Errors):
    """A perturbed run. It skips effects, and caps loops that its errors keep from converging."""

    def __init__(self, number: int, record: _Record, alike: Set[Hashable]) -> None:
        super().__init__(number)
        self.record, self.alike = record, alike
        #: How many roundings to a narrow float could have gone the other way so far.
        self.doubts = 0
        self.shakes = False

    def __call__(self, primitive: Primitive, *operands: NumPyArray) -> Any:
        if primitive.has_effect and not primitive.programs:
            return []
        if isinstance(primitive, While):
            steps = self.record.steps.get(_loop(primitive), 0)
            return _iterate(primitive, operands, steps + steps // 4 + 4)[0]
        if isinstance(primitive, Foreign):
            return self.foreign(primitive, *operands)
        self.shakes = _narrows(primitive, operands) and self.is_in_doubt(primitive, operands)
        return super().__call__(primitive, *operands)

    def is_in_doubt(self, primitive: Primitive, operands: Sequence[NumPyArray]) -> bool:
        """Whether a rounding to a narrow float needs an injected error of that float's precision.

        Identical operands, such as weights, round alike on every target. For other operands, the
        amplified float32 errors flip the first rounding; later roundings need errors of their own.
        """
        step = _step(primitive, operands)
        if step in self.alike and primitive.name in (*ARITHMETIC, "convert"):
            return False
        self.doubts += 1
        return self.doubts > 1 or (step in self.record.narrowings and step not in self.alike)

    def narrowed(self, y: NumPyArray, dtype: DType) -> NumPyArray:
        rounded = y.astype(dtype, copy=False)
        if not self.shakes:
            return rounded
        unit = min(epsilon(dtype), epsilon(dtypes.BFLOAT16))
        shaken = y * (1 + self.draws(y.shape) * (self.sign * 0.75 * unit))
        return np.where(rounded == y, rounded, shaken.astype(dtype))

    def convert(self, primitive: Convert, x: NumPyArray) -> NumPyArray:
        if self.shakes:
            return self.narrowed(self.wide(x).real, primitive.dtype)
        return super().convert(primitive, x)

    def foreign(self, primitive: Foreign, *operands: NumPyArray) -> list[NumPyArray]:
        """Calls foreign code, which is pure, only on new operands. A kernel is also perturbed."""
        is_kernel = isinstance(primitive, CustomCall)
        if is_kernel:
            operands = tuple(map(self.nearby, operands))
        if (results := self.record.calls.get(_call(primitive, operands))) is None:
            try:
                results = primitive.evaluate(*operands)
            except Exception as error:
                raise _RefusedError from error
        return list(map(self.nearby, results)) if is_kernel else results

    def nearby(self, x: NumPyArray) -> NumPyArray:
        if not dtypes.is_inexact(x.dtype):
            return x
        wide = self.wide(x)
        return self.moved(wide, 4 * np.abs(wide)).astype(x.dtype)


def _iterate(loop: While, operands: Sequence[NumPyArray], limit: float) -> tuple[Any, int]:
    (carries, _, shared), steps = loop.groups(operands), 0
    while carries[0] and steps < limit:
        carries, steps = interpret(loop.body, carries + shared), steps + 1
    return carries, steps


def _narrows(primitive: Primitive, operands: Sequence[NumPyArray]) -> bool:
    dtype = getattr(primitive, "dtype", operands[0].dtype) if operands else dtypes.FLOAT64
    return dtype.itemsize < 4 and rounds(primitive, operands)


def _loop(loop: While) -> Hashable:
    """Returns a key for `loop` from its structure, as each run has its own copy of the loop."""
    return len(loop.body.equations), *loop.body.input_specs


def _call(primitive: Foreign, operands: Sequence[NumPyArray]) -> Hashable:
    content = (hashlib.sha256(x.tobytes()).digest() for x in operands)
    return id(primitive.function), primitive.results, *(x.shape for x in operands), *content


def _step(primitive: Primitive, operands: Sequence[NumPyArray]) -> Hashable:
    return primitive, *(zlib.crc32(x.tobytes()) for x in operands)


def _spread_dtype(dtype: DType) -> DType:
    return dtypes.real_dtype(dtypes.widened(dtype)) if dtypes.is_inexact(dtype) else dtypes.FLOAT64
