"""Adds the offending values to a failed check's error. Compiled code reports only its number."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ferrule.control.checks import Check
from ferrule.control.foreign import Foreign
from ferrule.conversion import to_numpy
from ferrule.errors import FerruleError
from ferrule.ir import Program
from ferrule.ir.dataflow import prune
from ferrule.runtime.array import Argument, Array
from ferrule.trace.interpreter import interpret

Call = Callable[[Sequence[Argument]], list[Array]]


def showing_values(program: Program, call: Call) -> Call:
    """Wraps `call` to repeat a failed check in the interpreter, whose error shows the values.

    A program with foreign code is not wrapped, so that the foreign code never runs twice.
    """
    equations = list(program.walk())
    messages = {
        each.primitive.message
        for each in equations
        if isinstance(each.primitive, Check) and len(each.operands) > 1
    }
    if not messages or any(isinstance(each.primitive, Foreign) for each in equations):
        return call

    def explained(arguments: Sequence[Argument]) -> list[Array]:
        try:
            return call(arguments)
        except FerruleError as error:
            if error.message not in messages:
                raise
            failure = error
        checks = prune(replace(program, outputs=(), signature=None))
        interpret(checks, list(map(to_numpy, arguments)))
        raise failure  # the interpreter rounded differently, and passed the check

    return explained
