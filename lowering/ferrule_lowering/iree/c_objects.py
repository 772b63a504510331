"""Compiles a user's C function with the system's compiler, and embeds the object in the module."""

import functools
import hashlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ferrule.control.foreign import CKernel
from ferrule.dims import Dim, Size
from ferrule.errors import CompileError
from ferrule.spec import Spec, is_static
from ferrule_lowering.iree.host_values import index, shaped
from ferrule_lowering.iree.signless import signless_type
from ferrule_lowering.stablehlo.write.syntax import joined
from ferrule_lowering.stablehlo.write.writer import Value, Writer
from ferrule_lowering.target import Machine

# IREE's loader has no C library, and loads position-independent code.
_FLAGS = (
    "-O2",
    "-fPIC",
    "-ffreestanding",
    "-fno-stack-protector",
    "-fvisibility=hidden",
    "-fno-math-errno",
)
_SECONDS = 120
_MOST_ELEMENTS = 2**40


def write_c_call(
    writer: Writer,
    kernel: CKernel,
    machine: Machine,
    operands: Sequence[Value],
    results: Sequence[Spec],
) -> list[Value]:
    arrays = [*(operand.spec for operand in operands), *results]
    source = f"{kernel.source}\n{_entry_point(kernel.name, arrays)}"
    command = (
        *shlex.split(os.environ.get("CC") or "cc"),
        *_FLAGS,
        f"-march={machine.arch.replace('aarch64', 'armv8-a')}",
    )
    try:
        data = _compile(source, command)
    except CompileError as error:
        raise CompileError(
            f"the C kernel {kernel.name} {error.message}", error.hint, writer.location
        ) from None
    symbol = f"c_{hashlib.sha256(source.encode()).hexdigest()[:12]}"
    writer.declarations[symbol] = _executable(symbol, data, machine, arrays)
    # Two objects may define functions of the same name, which would clash in one library.
    writer.flags.add("--iree-hal-link-executables=false")
    sizes = [index(writer, size) for size in _symbolic_sizes(arrays)]
    names = joined([*sizes, writer.use(*operands)] if operands else sizes)
    taken = joined(["index"] * len(sizes) + [shaped(writer, x.spec) for x in operands])
    given = joined(shaped(writer, spec) for spec in results)
    values = [writer.value("dispatch", spec) for spec in results]
    assigned = f"{writer.use(*values)} = " if values else ""
    types = f"({taken}) -> ({given})"
    writer.statement(f"{assigned}flow.dispatch @{symbol}::@{symbol}({names}) : {types}")
    return values


def _symbolic_sizes(arrays: Sequence[Spec]) -> list[Dim]:
    return list(dict.fromkeys(n for spec in arrays for n in spec.shape if isinstance(n, Dim)))


def _entry_point(name: str, arrays: Sequence[Spec]) -> str:
    """Returns a C wrapper that turns IREE's base and offset for each array into a pointer.

    The wrapper calls through a cast function pointer, so the user's pointer types do not matter.
    """
    names: dict[Size, str] = {size: f"size{n}" for n, size in enumerate(_symbolic_sizes(arrays))}
    parameters = joined(
        [f"__SIZE_TYPE__ {name}" for name in names.values()]
        + [f"char *base{n}, __SIZE_TYPE__ offset{n}" for n in range(len(arrays))]
    )
    pointers = [f"base{n} + offset{n} * {spec.dtype.itemsize}" for n, spec in enumerate(arrays)]
    sizes = [names.get(size, str(size)) for spec in arrays for size in spec.shape]
    types = joined(["void *"] * len(pointers) + ["__SIZE_TYPE__"] * len(sizes))
    kind = f"typedef void (*Kernel)({types});"
    call = f"Kernel volatile kernel = (Kernel){name}; kernel({joined(pointers + sizes)});"
    return f"void ferrule_entry({parameters}) {{ {kind} {call} }}\n"


@functools.lru_cache(maxsize=64)
def _compile(source: str, command: tuple[str, ...]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.o")
        arguments = [*command, "-xc", "-c", "-", "-o", str(path)]
        try:
            done = subprocess.run(
                arguments, input=source, text=True, capture_output=True, timeout=_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CompileError(
                f"needs a C compiler, and {command[0]} did not run: {error}",
                "Install one, or name it in CC.",
            ) from None
        if done.returncode:
            raise CompileError(f"does not compile:\n{done.stderr.strip()}")
        return path.read_bytes()


def _executable(symbol: str, data: bytes, machine: Machine, arrays: Sequence[Spec]) -> str:
    elements = ["i8" if spec.dtype.kind == "b" else signless_type(spec.dtype) for spec in arrays]
    sizes = [f"%length{n}" for n in range(len(_symbolic_sizes(arrays)))]
    types = joined(["index"] * len(sizes) + [f"memref<{element}>, index" for element in elements])
    parameters = [f"{size}: index" for size in sizes]
    parameters += [f"%binding{n}: !stream.binding" for n in range(len(arrays))]
    lines = []
    for n, (spec, element) in enumerate(zip(arrays, elements, strict=True)):
        whole = f"memref<{spec.size if is_static(spec.shape) else _MOST_ELEMENTS}x{element}>"
        lines += [
            f"%array{n} = stream.binding.subspan %binding{n}[%zero] : !stream.binding -> {whole}",
            f"%base{n}, %offset{n}, %size{n}, %stride{n} = iree_codegen.extract_strided_metadata "
            f"%array{n} : {whole} -> memref<{element}>, index, index, index",
        ]
    pointers = joined(sizes + [f"%base{n}, %offset{n}" for n in range(len(arrays))])
    body = "\n        ".join(lines)
    target = f"embedded-elf-{'arm_64' if machine.arch == 'aarch64' else 'x86_64'}"
    return f"""\
  stream.executable private @{symbol} attributes {{
    hal.executable.objects = #hal.executable.objects<{{
    #hal.executable.target<"llvm-cpu", "{target}"> = [#hal.executable.object<{{
      path = "{symbol}.o", data = dense<"0x{data.hex()}"> : vector<{len(data)}xi8>}}>]}}>}} {{
    stream.executable.export public @{symbol} workgroups() -> (index, index, index) {{
      %one = arith.constant 1 : index
      stream.return %one, %one, %one : index, index, index
    }}
    builtin.module {{
      func.func private @ferrule_entry({types})
          attributes {{hal.import.static, llvm.bareptr = true}}
      func.func @{symbol}({joined(parameters)}) {{
        %zero = arith.constant 0 : index
        {body}
        func.call @ferrule_entry({pointers}) : ({types}) -> ()
        return
      }}
    }}
  }}"""
