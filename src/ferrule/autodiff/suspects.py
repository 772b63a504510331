"""Finds the factorizations whose derivatives could be wrong at a degenerate matrix."""

from collections.abc import Sequence

from ferrule.composites.factorizations import Qr, WithVectors
from ferrule.control.custom_primitives import CustomDerivative
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import reached
from ferrule.ops.dot import DotGeneral
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import Broadcast
from ferrule.transforms.jvp import carries_tangent


def suspects(program: Program, varying: Sequence[bool], outputs: Sequence[Var]) -> list[Equation]:
    """Returns the factorizations between the `varying` inputs and `outputs`, nested ones too."""
    if not any(isinstance(equation.primitive, WithVectors) for equation in program.walk()):
        return []
    moving, needed = reached(program, varying, carries_tangent), set(outputs)
    path: list[Equation] = []
    for equation in reversed(program.equations):
        if any(var in needed and var in moving for var in equation.results):
            needed.update(equation.operands)
            path.insert(0, equation)
    found = []
    for equation in path:
        primitive, _, results, _ = equation
        if isinstance(primitive, WithVectors):
            is_values_only = not isinstance(primitive, Qr) and needed.isdisjoint(results[1:])
            if not (is_values_only and _is_symmetric(program, path, results[0], outputs)):
                found.append(equation)
        elif not isinstance(primitive, CustomDerivative):
            for nested in primitive.programs:
                found += suspects(nested, [True] * len(nested.inputs), nested.outputs)
    return found


def _is_symmetric(
    program: Program, path: Sequence[Equation], values: Var, outputs: Sequence[Var]
) -> bool:
    """Whether `values` are only mapped elementwise and then reduced, as in `sum(log(values))`.

    The first derivative is then the same in any basis.
    """
    last, on_path = values.ndim - 1, {var for equation in path for var in equation.results}
    alike = {values}
    uniform: set[Var] = set()
    for primitive, operands, results, _ in program.equations:
        is_fair = all(var in alike or var in uniform for var in operands)
        if isinstance(primitive, Broadcast) and last not in primitive.axes:
            uniform.update(results)
        if isinstance(primitive, Pointwise) and is_fair:
            (uniform if alike.isdisjoint(operands) else alike).update(results)
        elif not alike.isdisjoint(operands) and not on_path.isdisjoint(results):
            match primitive:
                case Reduce(axes=axes) if last in axes:
                    pass
                case DotGeneral(contracting=pairs) if is_fair and pairs == ((last,), (last,)):
                    pass
                case _:
                    return False
    return alike.isdisjoint(outputs)
