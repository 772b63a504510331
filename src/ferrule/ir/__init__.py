"""The one intermediate representation. Every pass takes a `Program` and gives a `Program`."""

from ferrule.ir.primitive import Constant, Primitive
from ferrule.ir.program import Equation, Program, Signature, Var

__all__ = ["Constant", "Equation", "Primitive", "Program", "Signature", "Var"]
