"""Removes complex and low-precision dtypes from a program, since IREE barely supports them.

A complex value becomes two real ones. A low-precision value becomes one byte per element, and must
only be moved or converted. Arguments and results keep the form that `ferrule.layout` stores.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ferrule import dims, dtypes, layout, nesting
from ferrule.control.foreign import Foreign
from ferrule.control.loop import Loop
from ferrule.dims import Shape
from ferrule.dtypes import DType, NumPyArray
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.complexes import Complex, Part
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import bitwise_and, bitwise_or
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Bitcast, Convert, Elementwise, Signed, add, convert, subtract
from ferrule.ops.shape import Reshape, is_all, reshape, zeros
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build, constant, located
from ferrule.trace.tracer import Tracer
from ferrule_lowering.decompose.elementary import codes, complexes
from ferrule_lowering.decompose.stored_forms import packed, unpacked
from ferrule_lowering.decompose.tables import Decode
from ferrule_lowering.target import Machine

Parts = Sequence[Var]


def without_special_dtypes(program: Program, machine: Machine | None = None) -> Program:
    """Removes the special dtypes. With no `machine`, the result is for the portable text."""
    values = chain(program.inputs, (var for each in program.walk() for var in each.results))
    if not any(layout.is_recoded(var.dtype) for var in values):
        return program

    def body(*inputs: Var) -> list[Var]:
        splitter = _Splitter(machine)
        outputs = splitter.run(program, list(map(splitter.unpacked, inputs, program.input_specs)))
        return list(map(packed, outputs, program.output_specs))

    return build(body, list(map(layout.stored_spec, program.input_specs)))


def _part_specs(spec: Spec) -> list[Spec]:
    if dtypes.is_complex(spec.dtype):
        return [Spec(spec.shape, dtypes.real_dtype(spec.dtype))] * 2
    return [Spec(spec.shape, dtypes.UINT8) if layout.is_recoded(spec.dtype) else spec]


def _flat_specs(specs: Sequence[Spec]) -> list[Spec]:
    return [part for spec in specs for part in _part_specs(spec)]


def _grouped(values: Sequence[Var], specs: Sequence[Spec]) -> list[Parts]:
    flat = iter(values)
    return [[next(flat) for _ in _part_specs(spec)] for spec in specs]


def _nested(program: Program, machine: Machine | None) -> Program:
    def body(*inputs: Var) -> list[Var]:
        return list(chain(*_Splitter(machine).run(program, _grouped(inputs, program.input_specs))))

    return build(body, _flat_specs(program.input_specs))


class _Splitter:
    def __init__(self, machine: Machine | None) -> None:
        self._machine = machine
        #: Maps each array of unpacked codes to the packed bytes that it came from.
        self._stored: dict[Var, Var] = {}

    def unpacked(self, stored: Var, spec: Spec) -> Parts:
        parts = unpacked(stored, spec, not self._machine)
        if layout.per_byte(spec.dtype) > 1:
            self._stored[parts[0]] = stored
        return parts

    def run(self, program: Program, inputs: Sequence[Parts]) -> list[Parts]:
        values = dict(zip(program.inputs, inputs, strict=True))
        for equation in program.equations:
            with located(equation.location):
                results = self._results(equation, [values[var] for var in equation.operands])
            values.update(zip(equation.results, results, strict=True))
        return [values[var] for var in program.outputs]

    def _results(self, equation: Equation, operands: list[Parts]) -> list[Parts]:
        primitive = equation.primitive
        given, wanted = ([var.spec for var in each] for each in equation[1:3])
        is_plain = not any(layout.is_recoded(spec.dtype) for spec in given + wanted)
        if isinstance(primitive, Foreign) and not is_plain:
            stored = bind(_on_stored(primitive, given), *map(packed, operands, given))
            return list(map(self.unpacked, stored, wanted))
        if is_plain or primitive.multiple_results:
            return _grouped(
                bind(_carrier(primitive, given, self._machine), *chain(*operands)), wanted
            )
        return [self._result(primitive, operands, given, wanted[0])]

    def _result(
        self, primitive: Primitive, operands: list[Parts], given: list[Spec], wanted: Spec
    ) -> Parts:
        match primitive:
            case Constant(value=value) if dtypes.is_complex(wanted.dtype):
                return [constant(value.real), constant(value.imag)]
            case Constant(value=value) if primitive.is_small:
                return [constant(value.view(np.uint8))]
            case Constant(value=value):
                return self.unpacked(constant(layout.to_stored(value)), wanted)
            case Gather() if operands[0][0] in self._stored and len(operands) <= given[0].ndim:
                table, *indices = chain(*operands)  # only the rows that are read are unpacked
                return self.unpacked(primitive(self._stored[table], *indices), wanted)
            case Reshape(shape) if operands[0][0] in self._stored and _by_bytes(given[0], shape):
                rows = Spec((*shape[:-2], shape[-2] * shape[-1]), wanted.dtype)
                stored = reshape(self._stored[operands[0][0]], shape[:-1])
                return [reshape(unpacked(stored, rows, not self._machine)[0], shape)]
            case Complex():
                return list(chain(*operands))
            case Part(position=position):
                return [operands[0][position]]
            case Convert(dtypes.FLOAT32) if (
                self._machine and self._machine.has_tables and dtypes.bit_width(given[0].dtype) == 4
            ):
                return [Decode(given[0].dtype)(convert(operands[0][0], dtypes.INT32))]
            case Convert(dtype):
                return _converted(operands[0], given[0].dtype, dtype)
            case Bitcast(dtype):
                return [_bits(operands[0][0], dtype)]
            case DotGeneral():
                return _product(primitive, *operands)
            case Elementwise() if not isinstance(primitive, Signed):
                pairs = (tuple(map(Tracer, parts)) for parts in operands)
                result = getattr(complexes, primitive.name)(*pairs)
                return [part.value for part in nesting.flatten(result)[0]]
        # Any other operation applies to each part separately. Conditions and indices are shared.
        sides = range(len(_part_specs(wanted)))
        return [bind(primitive, *(x[side % len(x)] for x in operands))[0] for side in sides]


def _by_bytes(spec: Spec, shape: Shape) -> bool:
    """Whether the last axis of `shape` is exactly the elements of one stored byte."""
    count = layout.per_byte(spec.dtype)
    fills_bytes = spec.ndim > 0 and dims.same(spec.shape[-1] % count, 0)
    return len(shape) > 1 and dims.same(shape[-1], count) and fills_bytes


def _carrier(primitive: Primitive, given: Sequence[Spec], machine: Machine | None) -> Primitive:
    if isinstance(primitive, Loop):
        carries, stacks, _ = (len(_flat_specs(group)) for group in primitive.groups(given))
        primitive = replace(primitive, carries=carries, stacks=stacks)
    return primitive.map_programs(lambda inner: _nested(inner, machine))


def _on_stored(call: Foreign, given: Sequence[Spec]) -> Foreign:
    def function(*stored: NumPyArray) -> tuple[NumPyArray, ...]:
        operands = map(layout.from_stored, stored, given)
        return tuple(map(layout.to_stored, call.evaluate_as(given, *operands)))

    results = tuple(map(layout.stored_spec, call.results))
    structures: Any = tuple(nesting.flatten(tuple(each))[1] for each in (given, results))
    return replace(call, results=results, structures=structures, function=function)


def _converted(parts: Parts, source: DType, target: DType) -> Parts:
    if source in dtypes.LOW_PRECISION:
        parts = [codes.decode(Tracer(parts[0]), source, target).value]
    if dtypes.is_complex(target):
        parts = [convert(part, dtypes.real_dtype(target)) for part in parts]
        return [*parts, zeros(parts[0])][:2]
    if target == dtypes.BOOL and len(parts) == 2:
        return [bitwise_or(*(convert(part, target) for part in parts))]
    if target in dtypes.LOW_PRECISION:
        return [codes.encode(Tracer(convert(parts[0], dtypes.widened(target))), target).value]
    return [convert(parts[0], target)]


def _bits(x: Var, dtype: DType) -> Var:
    is_code = dtype in dtypes.LOW_PRECISION
    held = dtypes.UINT8 if is_code else dtype
    x = x if x.dtype == held else Bitcast(held)(x)
    return bitwise_and(x, 2 ** dtypes.bit_width(dtype) - 1) if layout.per_byte(dtype) > 1 else x


def _product(product: DotGeneral, x: Parts, y: Parts) -> Parts:
    if is_all(x[1], 0):
        return [product(x[0], part) for part in y]
    if is_all(y[1], 0):
        return [product(part, y[0]) for part in x]
    (a, b), (c, d) = x, y
    return [subtract(product(a, c), product(b, d)), add(product(a, d), product(b, c))]
