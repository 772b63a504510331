"""What the host's code needs to know of a kernel: which memory it writes."""

from dataclasses import dataclass, field
from typing import ClassVar, Self, TypeGuard

from ferrule.ir import Primitive
from ferrule.ops.base import Operation
from ferrule_lowering.target import Machine


@dataclass(frozen=True)
class KernelCall(Operation):
    machine: Machine = field(repr=False, kw_only=True)
    #: Whether a result that is not tied may still be an operand, as after a loop of no steps.
    passes_operands_on: ClassVar[bool] = False

    @property
    def ties(self) -> dict[int, int]:
        """For each result that is written in place, its operand."""
        return {}

    @property
    def alignment(self) -> int:
        """In bytes, of each buffer. IREE assumes 64."""
        return 64

    def overwriting(self, operand: int, result: int) -> Self | None:
        """The same kernel with one more tie, if it can write that result over that operand."""
        return None


def gives_new_arrays(primitive: Primitive) -> TypeGuard[KernelCall]:
    """Apart from those that it ties."""
    return isinstance(primitive, KernelCall) and not primitive.passes_operands_on
