"""IREE rejects every `custom_call`, so foreign code becomes an import, a function or an object."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from ferrule.control.foreign import Callback, CKernel, CustomCall, Foreign, MlirKernel
from ferrule.dtypes import NumPyArray
from ferrule.errors import RuleError, TargetError
from ferrule.ir import Program, Var
from ferrule.ops.base import Operation
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, bind, current_location
from ferrule_lowering.iree.c_objects import write_c_call
from ferrule_lowering.iree.signless import as_signless, restored, signless_spec
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.write.syntax import joined, tensor_type
from ferrule_lowering.stablehlo.write.writer import HostCall, Value, Writer, emit
from ferrule_lowering.target import Machine


@dataclass(frozen=True)
class Linked(Operation):
    call: Foreign
    machine: Machine = field(repr=False)
    multiple_results = True

    @property
    def has_effect(self) -> bool:
        return self.call.has_effect

    def infer(self, *operands: Spec) -> list[Spec]:
        return self.call.infer(*operands)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        return self.call.evaluate(*operands)

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        return replace(self, call=self.call.specialized(on_sizes, on_programs))


def link_foreign_code(machine: Machine) -> Rule:
    @on(Foreign)
    def rule(call: Foreign, *operands: Var) -> list[Var]:
        if isinstance(call, CustomCall) and isinstance(call.kernel, CKernel) and machine.is_gpu:
            raise TargetError(
                f"the C kernel {call.target} runs only on the target cpu, not on {machine.name}",
                "Write it as an MlirKernel, which runs on every target.",
                current_location(),
            )
        return bind(Linked(call, machine), *operands)

    return rule


@emit.register
def _linked(primitive: Linked, writer: Writer, *operands: Value) -> list[Value]:
    call, specs = primitive.call, [operand.spec for operand in operands]
    if isinstance(call, CustomCall) and isinstance(call.kernel, MlirKernel):
        symbol = _declare_function(writer, call.kernel, specs, call.results)
        return writer.invoke("func.call", symbol, operands, call.results)
    inputs, results = (
        [as_signless(writer, x) for x in operands],
        list(map(signless_spec, call.results)),
    )
    if isinstance(call, Callback):
        name = f"callback{len(writer.host_calls)}"
        writer.host_calls.append(
            HostCall(name, partial(call.evaluate_as, specs), specs, call.results, writer.location)
        )
        types = f"({joined(x.type for x in inputs)}) -> ({joined(map(tensor_type, results))})"
        writer.declarations[name] = f"  func.func private @host.{name}{types}"
        values = writer.invoke("func.call", f"host.{name}", inputs, results)
    else:
        assert isinstance(call, CustomCall) and isinstance(call.kernel, CKernel)
        values = write_c_call(writer, call.kernel, primitive.machine, inputs, results)
    return [
        restored(writer, value, spec.dtype)
        for value, spec in zip(values, call.results, strict=True)
    ]


def _declare_function(
    writer: Writer, kernel: MlirKernel, operands: Sequence[Spec], results: Sequence[Spec]
) -> str:
    """Copies the user's module into ours under unique symbols, and returns the kernel's symbol."""
    from iree.compiler import ir

    def refuse(problem: str) -> RuleError:
        return RuleError(f"the MLIR kernel {kernel.name} {problem}", location=writer.location)

    prefix = f"kernel_{hashlib.sha256(kernel.text.encode()).hexdigest()[:12]}"
    with ir.Context():
        try:
            module = ir.Module.parse(kernel.text)
        except ir.MLIRError as error:
            raise refuse(f"does not parse: {error}") from None
        named = {
            each.attributes["sym_name"].value: each
            for each in module.body
            if "sym_name" in each.attributes
        }
        if kernel.name not in named or "function_type" not in named[kernel.name].attributes:
            raise refuse(f"is not a function in its text, which defines {list(named)}")
        found = named[kernel.name].attributes["function_type"].value
        wanted = ir.Type.parse(
            f"({joined(map(tensor_type, operands))}) -> ({joined(map(tensor_type, results))})"
        )
        if found != wanted:
            raise refuse(f"has the type {found}, and is called as {wanted}")
        for number, (name, each) in enumerate(named.items()):
            for user in named.values():
                ir.SymbolTable.replace_all_symbol_uses(name, f"{prefix}_{number}", user)
            ir.SymbolTable.set_symbol_name(each, f"{prefix}_{number}")
            each.attributes["sym_visibility"] = ir.StringAttr.get("private")
        writer.declarations[prefix] = "\n".join(
            each.get_asm(use_local_scope=True) for each in named.values()
        )
    return f"{prefix}_{list(named).index(kernel.name)}"
