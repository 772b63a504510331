"""Evaluates traced values that depend on no argument, for use as sizes, masks and numbers."""

from ferrule.dims import Dim
from ferrule.dtypes import NumPyArray
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.nesting import flatten
from ferrule.spec import is_static
from ferrule.trace.builder import producer
from ferrule.trace.interpreter import interpret
from ferrule.trace.scopes import free_names


def computed_now(x: Var, runs_loops: bool = False) -> NumPyArray | None:
    """Returns the value of `x` if it depends only on constants and no foreign code, or else None.

    Loops and branches may be slow, so they are evaluated only with `runs_loops`. Set that only when
    tracing cannot continue without the value.
    """
    equations: dict[Var, Equation] = {}
    pending = [x]
    while pending:
        var = pending[-1]
        source = producer(var)
        if source and runs_loops and source.primitive.programs:
            source = _only_for(var, source)
        elif source and source.primitive.multiple_results:
            return None
        if source is None or not is_static(var.shape):
            return None
        if any(isinstance(each, Dim) for each in flatten(source.primitive.params)[0]):
            return None
        if missing := [operand for operand in source.operands if operand not in equations]:
            pending += missing
        else:
            equations.setdefault(pending.pop(), source)
    return interpret(Program((), tuple(equations.values()), (x,)), [])[0]


def _only_for(result: Var, source: Equation) -> Equation | None:
    """Prunes a loop or branch to the part that computes `result`. Returns None if it cannot run."""
    program = prune(_without_checks(Program((), (source,), (result,))))
    is_plain = all(x.primitive.programs or not x.primitive.multiple_results for x in program.walk())
    return program.equations[0] if is_plain and not free_names(program) else None


def _without_checks(program: Program) -> Program:
    """Drops equations without results, such as checks. The trace itself still runs them."""
    kept = (each for each in program.equations if each.results)
    inner = (x._replace(primitive=x.primitive.map_programs(_without_checks)) for x in kept)
    return Program(program.inputs, tuple(inner), program.outputs)
