"""Values that depend on no argument, so that a trace can use them as sizes, masks and numbers."""

from ferrule.dims import Dim
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.spec import is_static
from ferrule.trace.builder import producer
from ferrule.trace.interpreter import interpret
from ferrule.tree import flatten


def computed_now(x: Var) -> NumPyArray | None:
    """The value of `x`, if constants alone give it, without loops or foreign code."""
    equations: dict[Var, Equation] = {}
    pending = [x]
    while pending:
        var = pending[-1]
        source = producer(var)
        if source is None or source.primitive.multiple_results or not is_static(var.shape):
            return None
        if any(isinstance(each, Dim) for each in flatten(source.primitive.params)[0]):
            return None
        if missing := [operand for operand in source.operands if operand not in equations]:
            pending += missing
        else:
            equations.setdefault(pending.pop(), source)
    return interpret(Program((), tuple(equations.values()), (x,)), [])[0]
