"""Writes the functions of a module for IREE, which check the sizes that they are given."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ferrule import dims, dtypes, shapes
from ferrule.errors import UnsupportedError
from ferrule.ir import Constant, Primitive, Program, Signature
from ferrule.ir.dataflow import used_inputs
from ferrule.ops.pointwise import convert
from ferrule.spec import Spec, is_static
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.iree.booleans import has_wide_booleans
from ferrule_lowering.iree.dynamic_shapes import emit_if_dynamic
from ferrule_lowering.iree.flags import IN_ORDER, NO_HOISTING
from ferrule_lowering.iree.host_control import is_portable_control
from ferrule_lowering.iree.host_values import LARGEST_SIZE, assumed, index, shaped
from ferrule_lowering.iree.signless import as_signless, restored, signless
from ferrule_lowering.iree.timing import Timing
from ferrule_lowering.iree.updates import UPDATES
from ferrule_lowering.iree.workarounds.reads import finish_reads
from ferrule_lowering.stablehlo.write.module import (
    declared,
    function_text,
    large_constants,
    module_text,
    with_constants,
)
from ferrule_lowering.stablehlo.write.sizes import axes_of
from ferrule_lowering.stablehlo.write.syntax import storing_booleans_as, string, tensor_type
from ferrule_lowering.stablehlo.write.writer import HostCall, Value, Writer
from ferrule_lowering.target import Machine

_BUNDLE_FLAGS = (
    NO_HOISTING,
    # These leave out the user's paths and lines.
    "--iree-vm-bytecode-module-strip-source-map=true",
    "--iree-hal-executable-debug-level=0",
)


class Module(NamedTuple):
    text: str
    #: The large constants: trailing parameters, or in a bundle the parameter scope "constants".
    constants: list[Constant]
    host_calls: list[HostCall]
    #: Flags for IREE's compiler, in addition to the target's.
    flags: list[str]


class Function(NamedTuple):
    program: Program
    signature: Signature


class TargetWriter(Writer):
    def __init__(
        self, declarations: dict[str, str], machine: Machine, timing: Timing | None = None
    ) -> None:
        super().__init__(declarations, is_portable=False)
        self.machine, self.timing = machine, timing

    def body(self, program: Program, inputs: Sequence[Value]) -> None:
        self.machine = replace(self.machine, wide_booleans=has_wide_booleans(program))
        with storing_booleans_as(dtypes.INT32 if self.machine.wide_booleans else dtypes.BOOL):
            self.finish("return", self.program(finish_reads(program), inputs))

    def equation(self, primitive: Primitive, operands: Sequence[Value]) -> Any:
        if is_portable_control(primitive):
            raise UnsupportedError(f"{primitive.name} has no form for the host")
        if isinstance(primitive, UPDATES):
            self.flags.add(IN_ORDER)
        if result := emit_if_dynamic(primitive, self, operands):
            return result
        if isinstance(primitive, Barrier) and not is_static((x := operands[0]).spec.shape):
            # Bitcast before the barrier. A bitcast after it would need the sizes before `tie_shape`
            # restores them.
            stored = super().equation(primitive, [as_signless(self, x)])
            return restored(self, self._with_shape(stored), x.spec.dtype)
        result = super().equation(primitive, operands)
        if primitive.multiple_results and not primitive.programs:
            return list(map(self._with_shape, result))
        return result

    def _with_shape(self, x: Value) -> Value:
        """Reattaches the run-time sizes of `x`, which IREE loses at a barrier or a call."""
        if is_static(x.spec.shape):
            return x
        plain = as_signless(self, x)
        text = f"flow.tensor.tie_shape {self.use(plain)} : {shaped(self, plain.spec)}"
        return restored(self, self.assign(text, plain.spec), x.spec.dtype)


def write_main(
    program: Program,
    signature: Signature,
    donated: Mapping[int, int],
    machine: Machine,
    timing: Timing | None = None,
) -> Module:
    """Writes the module for `jit`. `donated` maps inputs to the outputs that overwrite them."""
    writer = TargetWriter({}, machine, timing)
    if timing:
        timing.plans["main"] = program
    arguments = list(map(writer.parameter, signature.names, program.input_specs))
    parameters = [
        declared(x, name, *[f"iree.abi.output = {donated.get(n)} : index"] * (n in donated))
        for n, (x, name) in enumerate(zip(arguments, signature.names, strict=True))
    ]
    parameters += with_constants(writer, program)
    writer.body(program, _with_sizes(writer, arguments))
    text = module_text(writer, [function_text(writer, "main", parameters, program, signature)])
    return Module(text, large_constants(program), writer.host_calls, sorted(writer.flags))


def write_entries(
    entries: Mapping[str, Function],
    weights: Sequence[str],
    machine: Machine,
    timing: Timing | None = None,
) -> Module:
    """Writes the module for a bundle. Each program's first inputs are the named `weights`."""
    declarations = {"guard": _processor_guard(machine)} if machine.features else {}
    functions, flags, constants = [], set(_BUNDLE_FLAGS), {}
    known: dict[Hashable, Any] = {}
    for name, (program, signature) in entries.items():
        writer, specs = TargetWriter(declarations, machine, timing), program.input_specs
        if timing:
            timing.plans[name] = program
        writer.known, names = known, signature.names[len(weights) :]
        arguments = list(map(writer.parameter, names, specs[len(weights) :]))
        loaded = [
            _load(writer, "weights", key, spec) if is_used else Value("", spec)
            for key, spec, is_used in zip(weights, specs, used_inputs(program), strict=False)
        ]
        for each in large_constants(program):
            constants[each.digest] = each
            writer.parameters[each.digest] = _load(writer, "constants", each.digest, each.infer())
        writer.body(program, loaded + _with_sizes(writer, arguments))
        parameters = list(map(declared, arguments, names))
        functions.append(function_text(writer, name, parameters, program, signature))
        flags |= writer.flags
    return Module(module_text(writer, functions), list(constants.values()), [], sorted(flags))


def _processor_guard(machine: Machine) -> str:
    """Returns an initializer that fails on a CPU where the code would hit an illegal instruction.

    IREE detects the CPU's features when it first loads machine code. In a module without any, even
    SSE3 may seem to be missing, and the checks then pass.
    """
    lines = ["%first = arith.constant 0 : index", "%device = hal.devices.get %first : !hal.device"]
    for n, feature in enumerate(["sse3", *machine.features]):
        lines += [
            f"%known{n}, %has{n} = hal.device.query<%device : !hal.device> "
            f'key("hal.cpu" :: "{feature}") : i1, i1 = false',
            f"%ok{n} = arith.cmpi uge, %has{n}, %has0 : i1",
            f'cf.assert %ok{n}, "this module is for {machine.arch}, and the CPU lacks {feature}"',
        ]
    return "\n    ".join(["  util.initializer {", *lines, "util.return\n  }"])


def _load(writer: Writer, scope: str, key: str, spec: Spec) -> Value:
    """Declares and loads a parameter: an array that the host provides when it loads the module."""
    stored = Spec(spec.shape, "int8" if spec.dtype == dtypes.BOOL else signless(spec.dtype))
    symbol, kind = f"@{string(f'{scope}.{key}')}", tensor_type(stored)
    source = f"#flow.parameter.named<{string(scope)}::{string(key)}>"
    writer.declarations[symbol] = f"  util.global private {symbol} = {source} : {kind}"
    value = writer.parameter(f"{scope}.{key}", stored)
    writer.line(f"{value.name} = util.global.load immutable {symbol} : {kind}")
    if spec.dtype == dtypes.BOOL:
        return writer.compose(lambda x: convert(x, dtypes.BOOL), value)
    return restored(writer, value, spec.dtype)


def _with_sizes(writer: Writer, arguments: Sequence[Value]) -> list[Value]:
    """Derives each `Dim` from the arguments and checks their shapes, which IREE does not do."""
    dynamic = {x.name: as_signless(writer, x) for x in arguments if not is_static(x.spec.shape)}
    axes = [(x, a) for x, a in axes_of(arguments) if not isinstance(x.spec.shape[a], int)]
    expected = [x.spec.shape[axis] for x, axis in axes]

    def measured(x: Value, axis: int) -> str:
        return writer.host(f"tensor.dim {x.name}, {index(writer, axis)} : {x.type}")

    actual = [measured(dynamic[x.name], axis) for x, axis in axes]

    def require(predicate: str, left: str, right: dims.Size, message: str) -> None:
        holds = writer.host(f"arith.cmpi {predicate}, {left}, {index(writer, right)} : index")
        writer.line(f"cf.assert {holds}, {string(f'ShapeError: {message}')}")

    for symbol, position, slope, offset in shapes.solutions(expected):
        size = actual[position]
        if not dims.same((slope, offset), (1, 0)):
            size = writer.host(f"arith.subi {size}, {index(writer, offset)} : index")
            size = writer.host(f"arith.floordivsi {size}, {index(writer, slope)} : index")
        least, greatest = symbol.least, int(min(symbol.bounds()[1], LARGEST_SIZE))
        require("sge", size, least, f"Dim {symbol} must be at least {least}")
        require("sle", size, greatest, f"Dim {symbol} must be at most {greatest}")
        writer.host_sizes[symbol.name] = assumed(writer, size, symbol.bounds())
    for (x, axis), wanted, found in zip(axes, expected, actual, strict=True):
        require("eq", found, wanted, f"axis {axis} of {x.name[1:]} must have the size {wanted}")

    def tied(x: Value) -> Value:
        """Reshapes `x` to the shared size values, so IREE can tell that shapes are equal."""
        source = dynamic[x.name]
        own = [found for (y, _), found in zip(axes, actual, strict=True) if y is x]
        types = f"{source.type}{{{', '.join(own)}}} -> {shaped(writer, source.spec)}"
        result = writer.assign(f"flow.tensor.reshape {source.name} : {types}", source.spec)
        return replace(restored(writer, result, x.spec.dtype), anchor=x.anchor)

    return [tied(x) if x.name in dynamic else x for x in arguments]
