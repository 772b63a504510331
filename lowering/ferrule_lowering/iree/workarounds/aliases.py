"""Keeps IREE from updating memory that is still read through an alias.

A barrier's result aliases its operand, but IREE treats the two as separate arrays. So it may
overwrite one at its last use, while the other is still to be read.
"""

from collections import defaultdict
from collections.abc import Sequence

from ferrule import dims
from ferrule.ir import Equation, Program, Var
from ferrule.ops.pointwise import Bitcast
from ferrule.ops.shape import Broadcast, Reshape, Reverse, Transpose
from ferrule.spec import is_static
from ferrule.trace.builder import bind, build, inline
from ferrule_lowering.barriers import Barrier, JointBarrier
from ferrule_lowering.iree.host_values import KeepAlive
from ferrule_lowering.iree.kernel_calls import gives_new_arrays
from ferrule_lowering.iree.updates import UPDATES, ties


def _may_be_view(equation: Equation) -> bool:
    """Whether the result may alias the operand. IREE copies a slice before a write or a barrier."""
    (primitive, operands, results, _) = equation
    is_move = isinstance(primitive, Bitcast | Broadcast | Reshape | Reverse | Transpose)
    return is_move and dims.same(operands[0].spec.size, results[0].spec.size)


def written(equation: Equation) -> Sequence[int]:
    """Returns the positions of the operands that may be overwritten: all, for a loop or a call."""
    primitive = equation.primitive
    if isinstance(primitive, UPDATES) or gives_new_arrays(primitive):
        return list(ties(primitive).values())
    is_writer = primitive.multiple_results and not isinstance(primitive, JointBarrier)
    return range(len(equation.operands) * is_writer)


def _read_under_two_names(program: Program) -> set[Var]:
    #: For each value, the value that owns its memory, and the value that IREE believes owns it.
    origins: dict[Var, tuple[Var, Var]] = {}
    read = list(program.outputs)

    def origin(x: Var) -> tuple[Var, Var]:
        return origins.get(x, (x, x))

    for equation in program.equations:
        if isinstance(equation.primitive, Barrier | JointBarrier):
            for x, result in zip(equation.operands, equation.results, strict=True):
                origins[result] = origin(x)[0], result
        elif _may_be_view(equation):
            origins[equation.results[0]] = origin(equation.operands[0])
        else:
            read += equation.operands
    names = defaultdict(set)
    for memory, name in map(origin, read):
        names[memory].add(name)
    return {x for x in read if len(names[origin(x)[0]]) > 1}


def protect_aliases(program: Program) -> Program:
    """Keeps each written array that has a live alias alive, so that IREE writes to a copy."""
    if not any(isinstance(each.primitive, Barrier | JointBarrier) for each in program.walk()):
        return program
    shared = _read_under_two_names(program)

    def protected(*inputs: Var) -> list[Var]:
        kept: dict[Var, None] = {}

        def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
            places = (n for n in written(equation) if equation.operands[n] in shared)
            kept.update(dict.fromkeys(operands[n] for n in places))
            return bind(equation.primitive.map_programs(protect_aliases), *operands)

        outputs = inline(program, inputs, rule)
        for x in kept:
            bind(KeepAlive(), x)
        return outputs

    return build(protected, program.input_specs)


def protect_borrowed(program: Program) -> Program:
    """Keeps dynamically shaped inputs and control-flow results alive, so IREE does not write them.

    Control flow passes them as buffer views, which IREE treats like function arguments.
    """
    if not any(ties(each.primitive) for each in program.walk()):
        return program

    def protected(*inputs: Var) -> list[Var]:
        borrowed = list(inputs)

        def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
            primitive = equation.primitive.map_programs(protect_borrowed)
            results = bind(primitive, *operands)
            is_handed_over = primitive.multiple_results and not gives_new_arrays(primitive)
            borrowed.extend(results if is_handed_over else ())
            return results

        outputs = inline(program, inputs, rule)
        for x in borrowed:
            if not is_static(x.shape):
                bind(KeepAlive(), x)
        return outputs

    return build(protected, program.input_specs)
