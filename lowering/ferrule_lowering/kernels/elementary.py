"""Elementary functions as single operations, so that a kernel holds each one's code once."""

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
from ferrule_lowering.decompose.elementary import trigonometry
from ferrule_lowering.decompose.elementary.floats import keeping_order
from ferrule_lowering.decompose.functions import OWN_FUNCTIONS, is_sound_on_cpu, spell_out
from ferrule_lowering.iree.workarounds.arithmetic import convert_booleans_by_select
from ferrule_lowering.rules import on, run_pass

_SHORTCUTS = {
    "sin": (trigonometry.moderate_sin, trigonometry.is_moderate),
    "cos": (trigonometry.moderate_cos, trigonometry.is_moderate),
}


class Definition(NamedTuple):
    """The scalar programs that compute an elementary function."""

    general: Program
    #: A faster program, and the test of whether it is valid for an input.
    shortcut: Program | None = None
    test: Program | None = None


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
        """The number of operations per element, on the fast path if there is one."""
        general, shortcut, _ = self.definition
        return sum(bool(each.operands) for each in (shortcut or general).equations)

    def infer(self, *operands: Spec) -> Spec:
        return ELEMENTWISE[self.label].infer(*operands)

    def evaluate(self, *operands: NumPyArray) -> NumPyArray:
        general, *others = (_on_arrays(each, operands) for each in self.definition if each)
        return np.where(others[1], others[0], general) if others else general


def _on_arrays(program: Program, operands: tuple[NumPyArray, ...]) -> NumPyArray:
    values = dict(zip(program.inputs, operands, strict=True))
    for primitive, own, (result,), _ in program.equations:
        values[result] = np.asarray(primitive.evaluate(*map(values.__getitem__, own)))
    return values[program.outputs[0]]


@functools.cache
def _definition(label: str, dtype: DType) -> Definition:
    def traced(function: Callable[..., Any]) -> Program:
        def body(*inputs: Var) -> list[Var]:
            return [function(*map(Tracer, inputs)).value]

        count = getattr(ELEMENTWISE[label].function, "nin", 1)
        with keeping_order(True):
            program = build(body, [Spec((), dtype)] * count)
        return simplify(run_pass(program, convert_booleans_by_select, spell_out))

    return Definition(traced(OWN_FUNCTIONS[label]), *map(traced, _SHORTCUTS.get(label, ())))


@on(Elementwise)
def call_own_functions(primitive: Elementwise, *operands: Var) -> Var | None:
    dtype = operands[0].dtype
    is_own = primitive.name in OWN_FUNCTIONS and dtypes.is_float(dtype)
    if not is_own or is_sound_on_cpu(primitive, dtype):
        return None
    return Elementary(primitive.name, dtype)(*operands)
