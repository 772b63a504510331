"""What the host's code needs to know of a kernel: which memory it writes."""

from dataclasses import dataclass, field
from typing import ClassVar, Self, TypeGuard

from ferrule.ir import Primitive
from ferrule.ops.base import Operation
from ferrule_lowering.target import Machine


@dataclass(frozen=True)
class KernelCall(Operation):
    machine: Machine = field(repr=False, kw_only=True)
    #: Whether an untied result may still alias an operand, as after a loop of no steps.
    passes_operands_on: ClassVar[bool] = False

    @property
    def ties(self) -> dict[int, int]:
        """Maps the position of each result that is written in place to that of its operand."""
        return {}

    @property
    def alignment(self) -> int:
        """The alignment in bytes that the kernel needs of each buffer. IREE assumes 64."""
        return 64

    def overwriting(self, operand: int, result: int) -> Self | None:
        """Returns this kernel with `result` tied to `operand`, or None if it cannot do that."""
        return None


def gives_new_arrays(primitive: Primitive) -> TypeGuard[KernelCall]:
    """Whether this is a kernel whose results, apart from the tied ones, are all new buffers."""
    return isinstance(primitive, KernelCall) and not primitive.passes_operands_on
