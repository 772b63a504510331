"""The base class of operations, with the rules that each one provides to the transforms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, UnsupportedError
from ferrule.ir import Primitive, Var
from ferrule.spec import Spec
from ferrule.trace.builder import bind

#: A tangent or cotangent. None is a symbolic zero.
Tangent: TypeAlias = Var | None
#: An operand of a transpose rule: a `Var` if it is known, and only its `Spec` if it is linear.
Operand: TypeAlias = Var | Spec


class Batched(NamedTuple):
    """A value under `vmap`. If `mapped`, its first axis is the batch axis."""

    var: Var
    mapped: bool


@dataclass(frozen=True)
class Operation(Primitive):
    def __call__(self, *operands: Var) -> Var:
        return bind(self, *operands)[0]

    @property
    def is_differentiable(self) -> bool:
        """False if the result is piecewise constant, so that its tangent is zero."""
        return True

    @property
    def is_exact(self) -> bool:
        """Whether every machine gives the same bits, so that constants may be folded."""
        return False

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        """Returns the results and their tangents. At least one operand has a tangent."""
        result = self(*primals)
        return [result], [self.tangent(result, primals, tangents)]

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Tangent:
        raise UnsupportedError(f"{self.name} has no derivative")

    def transpose(self, cotangent: Any, /, *operands: Any, **unused: Any) -> Sequence[Tangent]:
        """Returns a cotangent for each operand. The entries for known operands are ignored."""
        raise UnsupportedError(f"{self.name} is not linear, so it cannot be transposed")

    def vanishes(self, zero: Sequence[bool]) -> bool:
        """Whether the result is zero, given which of the float operands are zero."""
        return all(zero) and type(self).transpose is not Operation.transpose

    def split(self, operands: Sequence[Var], linear: Sequence[bool]) -> Sequence[Var] | None:
        """Binds the known and the linear work as separate equations, or returns None to keep it.

        Only an operation with nested programs can mix the two.
        """
        return None

    def batch(self, lanes: Any, /, *operands: Any, **unused: Any) -> Any:
        """Applies the operation to a batch of `lanes` elements.

        Returns the result with its batch axis first or, for multiple results, a list of `Batched`.
        """
        raise UnsupportedError(f"{self.name} cannot be mapped by vmap")

    def simplify(self, *operands: Any, **unused: Any) -> Any:
        """Returns a cheaper result with the same bits, or None to keep the operation."""
        return None


@dataclass(frozen=True)
class Effect(Operation):
    """An operation that has no results and is never removed as dead code."""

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
