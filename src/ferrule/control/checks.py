"""Conditions that are tested at run time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes
from ferrule.control.carrier import Threading
from ferrule.control.foreign import Foreign
from ferrule.control.switch import choose
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import CheckError, DTypeError, FerruleError, ShapeError
from ferrule.ir import Equation, Program, Var
from ferrule.ops.base import Batched, Effect
from ferrule.ops.elementwise import bitwise_or, equal, not_equal
from ferrule.ops.pointwise import add, convert, select
from ferrule.ops.reduce import reduce_all
from ferrule.ops.shape import is_all, with_lanes, zeros
from ferrule.source import Location
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, constant
from ferrule.trace.running import stage


@dataclass(frozen=True)
class Check(Effect):
    """Fails the call unless the first operand is true. The interpreter's error shows the others."""

    error: type[FerruleError]
    message: str

    def infer(self, holds: Spec, *shown: Spec) -> list[Spec]:
        if holds != Spec((), dtypes.BOOL):
            raise ShapeError(f"check: the condition must be bool[], not {holds}")
        return []

    def evaluate(self, holds: NumPyArray, *shown: NumPyArray) -> list[NumPyArray]:
        if not holds:
            values = (np.array2string(x, separator=", ") for x in shown)
            raise self.error(": ".join([self.message, *values]))
        return []

    def batch(self, lanes: Size, holds: Batched, *shown: Batched) -> list[Batched]:
        require(with_lanes(holds, lanes), self.error, self.message, *(x.var for x in shown))
        return []

    def simplify(self, holds: Var, *shown: Var) -> list[Var] | None:
        return [] if is_all(holds, True) else None


@dataclass(frozen=True)
class CheckStatus(Effect):
    """Raises from an int32 status, which is 0 or the 1-based number of the check that failed."""

    checks: tuple[tuple[type[FerruleError], str], ...]

    def infer(self, status: Spec) -> list[Spec]:
        if status != Spec((), dtypes.INT32):
            raise ShapeError(f"the status of the checks must be i32[], not {status}")
        return []

    def evaluate(self, status: NumPyArray) -> list[NumPyArray]:
        for number, (error, message) in enumerate(self.checks, 1):
            if status == number:
                raise error(message)
        return []

    def batch(self, lanes: Size, status: Batched) -> list[Batched]:
        for number, (error, message) in enumerate(self.checks, 1):
            require(not_equal(with_lanes(status, lanes), number), error, message)
        return []


def require(holds: Var, error: type[FerruleError], message: str, *shown: Var) -> None:
    """Makes the call raise unless every element of `holds` is true."""
    bind(Check(error, message), reduce_all("min", holds), *shown)


def check(pred: Any, message: str) -> None:
    """Raises `CheckError` with `message` at run time unless every element of `pred` is true.

    >>> fr.check(np.array([1, 2]) > 0, "the sizes must be positive")
    """
    if not isinstance(message, str):
        raise DTypeError(f"check: the message must be a string, not {message!r}")

    def required(holds: Var) -> list[Var]:
        require(convert(holds, dtypes.BOOL), CheckError, message)
        return []

    stage(required, [pred])


class Failure(NamedTuple):
    """The error to raise for one nonzero value of a status."""

    error: type[FerruleError]
    message: str
    location: Location | None


def with_status(program: Program) -> tuple[Program, list[Failure]]:
    """Replaces checks by a last output: 0, or the 1-based number of the first check that failed."""
    failures: list[Failure] = []

    def record(equation: Equation, operands: Sequence[Var], state: Sequence[Var]) -> list[Var]:
        primitive, (status,) = equation.primitive, state
        if isinstance(primitive, Check):
            failures.append(Failure(primitive.error, primitive.message, equation.location))
            settled = bitwise_or(operands[0], not_equal(status, 0))
            return [select(settled, status, len(failures))]
        if isinstance(primitive, CheckStatus):
            earlier, (own,) = len(failures), operands
            failures.extend(Failure(*each, equation.location) for each in primitive.checks)
            own = select(equal(own, 0), 0, add(own, earlier)) if earlier else own
            return [select(equal(status, 0), own, status)]
        skip, call = lambda: list(map(zeros, equation.results)), lambda: bind(primitive, *operands)
        return [*choose(equal(status, 0), [skip, call]), status]

    def checked(*inputs: Var) -> list[Var]:
        # Compiled code keeps running after a failed check. So skip foreign code, which may rely on
        # the check, and stop while loops, which might otherwise never end.
        threading = Threading(
            lambda p: isinstance(p, Check | CheckStatus | Foreign), record, lambda s: equal(s[0], 0)
        )
        outputs, status = threading.through(program, inputs, [constant(np.int32(0))])
        return outputs + status

    if not any(isinstance(each.primitive, Check | CheckStatus) for each in program.walk()):
        return program, []
    return build(checked, program.input_specs), failures
