"""An elementary function as one operation, whose code a kernel holds once for all its uses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes
from ferrule.dtypes import DType, NumPyArray
from ferrule.ir import Program, Var
from ferrule.ops.pointwise import ELEMENTWISE, Elementwise, Pointwise
from ferrule.spec import Spec
from ferrule.trace.builder import build
from ferrule.trace.tracer import Tracer
from ferrule.transforms.simplify import simplify
from ferrule_lowering.elementary import trigonometry
from ferrule_lowering.elementary.floats import keeping_order
from ferrule_lowering.legalize.arithmetic import (
    OWN_FUNCTIONS,
    convert_booleans_by_select,
    is_sound_on_cpu,
    spell_out,
)
from ferrule_lowering.legalize.rules import on, run_pass

#: For each function, one that is quicker for most arguments, and also says for which.
_SHORTCUTS = {"sin": trigonometry.moderate_sin, "cos": trigonometry.moderate_cos}


class Definition(NamedTuple):
    """Programs on scalars."""

    general: Program
    #: It gives a value, and whether that is right.
    shortcut: Program | None


@dataclass(frozen=True)
class Elementary(Pointwise):
    label: str = field(repr=False)
    dtype: DType = field(repr=False)

    @property
    def name(self) -> str:
        return self.label

    @property
    def definition(self) -> Definition:
        return _definition(self.label, self.dtype)

    @property
    def operations(self) -> int:
        """For one element."""
        general, shortcut = self.definition
        return sum(bool(each.operands) for each in (shortcut or general).equations)

    def infer(self, *operands: Spec) -> Spec:
        return ELEMENTWISE[self.label].infer(*operands)

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        general, shortcut = self.definition
        (result,) = _on_arrays(general, operands)
        return np.where(*_on_arrays(shortcut, operands)[::-1], result) if shortcut else result


def _on_arrays(program: Program, operands: tuple[NumPyArray, ...]) -> list[NumPyArray]:
    values = dict(zip(program.inputs, operands, strict=True))
    for primitive, own, (result,), _ in program.equations:
        values[result] = np.asarray(primitive.evaluate(*map(values.__getitem__, own)))
    return [values[x] for x in program.outputs]


@functools.cache
def _definition(label: str, dtype: DType) -> Definition:
    def traced(function: Callable[..., Any]) -> Program:
        def body(*inputs: Var) -> list[Var]:
            results = function(*map(Tracer, inputs))
            return [x.value for x in (results if isinstance(results, tuple) else [results])]

        count = getattr(ELEMENTWISE[label].function, "nin", 1)
        with keeping_order(True):
            program = build(body, [Spec((), dtype)] * count)
        return simplify(run_pass(program, convert_booleans_by_select, spell_out))

    shortcut = _SHORTCUTS.get(label)
    return Definition(traced(OWN_FUNCTIONS[label]), traced(shortcut) if shortcut else None)


@on(Elementwise)
def call_own_functions(primitive: Elementwise, *operands: Var) -> Var | None:
    dtype = operands[0].dtype
    is_own = primitive.name in OWN_FUNCTIONS and dtypes.is_float(dtype)
    if not is_own or is_sound_on_cpu(primitive, dtype):
        return None
    return Elementary(primitive.name, dtype)(*operands)
