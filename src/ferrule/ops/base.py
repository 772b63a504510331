"""The rules that a primitive gives the transforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, UnsupportedError
from ferrule.ir import Primitive, Var
from ferrule.spec import Spec
from ferrule.trace.builder import bind

#: A tangent or cotangent. None is a zero that costs nothing.
Tangent: TypeAlias = Var | None
#: An operand of a transpose rule: the value if it is known, its type if it is the linear one.
Operand: TypeAlias = Var | Spec


class Batched(NamedTuple):
    """A value under `vmap`. If it is mapped, its lanes are its first axis."""

    var: Var
    mapped: bool


@dataclass(frozen=True)
class Operation(Primitive):
    def __call__(self, *operands: Var) -> Var:
        return bind(self, *operands)[0]

    @property
    def is_differentiable(self) -> bool:
        """False if the result is constant between jumps, so that its tangent is zero."""
        return True

    @property
    def is_exact(self) -> bool:
        """Whether every machine gives the same bits, so that constants may be folded."""
        return False

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        """The results and their tangents. At least one operand has a tangent."""
        result = self(*primals)
        return [result], [self.tangent(result, primals, tangents)]

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        raise UnsupportedError(f"{self.name} has no derivative")

    def transpose(self, cotangent: Any, /, *operands: Any, **unused: Any) -> Sequence[Tangent]:
        """A cotangent for each operand. Those of known operands are ignored."""
        raise UnsupportedError(f"{self.name} is not linear, so it cannot be transposed")

    def vanishes(self, zero: Sequence[bool]) -> bool:
        """Whether the result is zero if the marked ones of its float operands are."""
        return all(zero) and type(self).transpose is not Operation.transpose

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> Sequence[Var] | None:
        """Binds the known and the linear work apart. Only what carries programs mixes the two."""
        return None

    def batch(self, lanes: Any, /, *operands: Any, **unused: Any) -> Any:
        """The result with its lanes first or, for multiple results, a list of `Batched`."""
        raise UnsupportedError(f"{self.name} cannot be mapped by vmap")

    def simplify(self, *operands: Any, **unused: Any) -> Any:
        """Something cheaper that gives the same bits, or None."""
        return None


@dataclass(frozen=True)
class Effect(Operation):
    """Has no results, and is never dead code."""

    multiple_results = True

    @property
    def has_effect(self) -> bool:
        return True

    def infer(self, *operands: Any, **unused: Any) -> list[Spec]:
        return []

    def evaluate(self, *operands: Any, **unused: Any) -> list[NumPyArray]:
        return []


def require_order(name: str, x: Spec) -> None:
    if x.dtype.kind == "c":
        raise DTypeError(f"{name} does not take {x.dtype}")


def shifted(axes: Sequence[int], by: int = 1) -> tuple[int, ...]:
    return tuple(axis + by for axis in axes)


def other_axes(rank: int, axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(axis for axis in range(rank) if axis not in axes)
