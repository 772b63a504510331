"""Folds the integer comparisons that the ranges of the enclosing loops decide.

This removes the wrapping of negative indices, and the clamps and checks on indices.
"""

from collections.abc import Sequence

from ferrule.control.scan import Scan
from ferrule.ir import Equation, Program, Var
from ferrule.numpy.formulas import ORDERS
from ferrule.ops.elementwise import maximum, minimum
from ferrule.ops.pointwise import Select
from ferrule.trace.builder import bind, build, constant, inline
from ferrule_lowering.optimize.integers import INTEGER, Integers, counters


def has_counted_loop(program: Program) -> bool:
    return any(isinstance(x.primitive, Scan) and counters(x.primitive) for x in program.walk())


def decide_by_ranges(program: Program) -> Program:
    return _decided(Integers(program))


def _decided(integers: Integers) -> Program:
    program, truths = integers.program, dict[Var, bool]()
    if not (integers.steps or has_counted_loop(program)):
        return program

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        primitive, given, results, _ = equation
        if primitive.programs:
            inner = primitive.map_programs(lambda each: _decided(integers.inside(equation, each)))
            return bind(inner, *operands)
        if not (integers.steps and given and given[-1].spec == INTEGER):
            return None
        taken = None
        if primitive in ORDERS:
            sign, least = ORDERS[primitive]
            margin = sign * (integers.of(given[1]) - integers.of(given[0])) - least
            if (holds := integers.is_at_most(0, margin)) or integers.is_at_most(margin, -1):
                truths[results[0]] = holds
                return [constant(holds)]
        elif primitive is maximum or primitive is minimum:
            x, y = map(integers.of, given)
            if (rises := integers.is_at_most(x, y)) or integers.is_at_most(y, x):
                taken = int(rises == (primitive is maximum))
        elif isinstance(primitive, Select) and given[0] in truths:
            taken = 2 - truths[given[0]]
        if taken is None:
            return None
        integers.known[results[0]] = integers.of(given[taken])
        return [operands[taken]]

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)
