"""Renders a kernel as an IREE `stream.executable`."""

import functools
import hashlib
from collections.abc import Sequence

from ferrule_lowering.codegen import clock, ir, mlir_control, mlir_values  # noqa: F401 (their rules)
from ferrule_lowering.codegen.mlir import OWN_SYMBOL, Renderer, type_of
from ferrule_lowering.codegen.rounding import keeping_denormals
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.target import Machine


def executable(kernel: ir.Kernel, machine: Machine, is_timed: bool = False) -> tuple[str, str]:
    """Returns the symbol and the MLIR of the kernel's executable."""
    parameters = [f"%v{each}: index" for each in kernel.indices] + clock.PARAMETERS * is_timed
    parameters += [f"%binding{each.number}: !stream.binding" for each in kernel.bindings]
    parameters += ["%scratch: !stream.binding"] * kernel.has_scratch
    symbol, functions = function_of(kernel, Renderer(machine), joined(parameters), is_timed)
    workload, count = "%groups: index", ""
    if isinstance(kernel.groups, int):
        workload, count = "", f"%groups = arith.constant {kernel.groups} : index\n      "
    text = f"""\
  stream.executable private @{symbol} {{
    stream.executable.export public @{symbol} workgroups({workload}) -> (index, index, index) {{
      {count}%one = arith.constant 1 : index
      stream.return %groups, %one, %one : index, index, index
    }}
    builtin.module {{
{functions}
    }}
  }}"""
    return symbol, text


def function_of(
    kernel: ir.Kernel, renderer: Renderer, parameters: str, is_timed: bool = False
) -> tuple[str, str]:
    """Returns a kernel's symbol and its MLIR, callees included. Equal kernels share a symbol."""
    machine = renderer.machine
    renderer.declare(kernel)
    renderer.block(kernel.body)
    enter, leave = keeping_denormals(machine)
    start, end = clock.recording(machine) if is_timed else ([], [])
    body = _indented([*start, *enter, *renderer.entry, *renderer.lines, *leave, *end, "return"])
    functions = "".join(
        _function(each, each.name in kernel.inlined, machine) for each in kernel.functions
    )
    header = f"({parameters}){_as_it_stands(kernel.threads)}"
    digest = hashlib.sha256(f"{kernel.groups}{header}{body}".encode()).hexdigest()
    symbol = f"{kernel.name}_{digest[:12]}"
    text = f"      func.func @{symbol}{header} {{\n{body}\n      }}{functions}"
    return symbol, text.replace(OWN_SYMBOL, f"@{symbol}_")


def _as_it_stands(threads: int, *others: str) -> str:
    size = f" workgroup_size = [{threads}, 1, 1]" * (threads > 1)
    pipeline = f"#iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline{size}>"
    return f" attributes {{{joined([f'translation_info = {pipeline}', *others])}}}"


def _indented(lines: Sequence[str]) -> str:
    return "\n".join(f"        {line}" for line in lines)


@functools.lru_cache(256)
def _function(function: ir.Function, is_inlined: bool, machine: Machine) -> str:
    renderer, kind = Renderer(machine), type_of(function.result)
    renderer.block(function.body)
    result = f"return {renderer.names(function.result)} : {kind}"
    parameters = joined(f"%v{x.number}: {type_of(x)}" for x in function.parameters)
    header = f"func.func private {OWN_SYMBOL}{function.name}({parameters}) -> {kind}"
    header += _as_it_stands(1, *["no_inline"] * (not is_inlined))
    return f"\n      {header} {{\n{_indented([*renderer.entry, *renderer.lines, result])}\n      }}"
