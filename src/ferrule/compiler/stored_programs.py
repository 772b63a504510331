"""Reads a bundle's entry points as programs, from its portable text and foreign kernels."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ferrule import nesting
from ferrule.bundle import source_maps, tensors
from ferrule.bundle.manifest import CONSTANTS, Manifest
from ferrule.compiler.reading import parse, read_function
from ferrule.control.foreign import CKernel, CustomCall, MlirKernel
from ferrule.errors import FerruleError, UnsupportedError
from ferrule.ir import Equation, Program, Var
from ferrule.trace.builder import bind, inline
from ferrule.transforms.rewrite import apply_rules


def foreign_files(programs: Iterable[Program]) -> dict[str, str]:
    """Returns the source of each foreign kernel, by a file name that holds the source's hash."""
    calls = (x.primitive for program in programs for x in program.walk())
    kernels = [each.kernel for each in calls if isinstance(each, CustomCall)]
    sources = [("c", x.source) if isinstance(x, CKernel) else ("mlir", x.text) for x in kernels]
    return {_file(hashlib.sha256(text.encode()).hexdigest(), kind): text for kind, text in sources}


def _file(digest: str, kind: str) -> str:
    return f"foreign/{digest}.{kind}"


def stored_programs(
    manifest: Manifest, command: str, inlines_mlir: bool = False, only: str | None = None
) -> dict[str, Program]:
    """Checks the bundle's files, and returns the program of each entry point, or of `only`.

    Each program takes the weights, the state and then the arguments.
    """
    from ferrule_lowering.stablehlo.write.foreign import AbsentCode

    def with_code(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        if not isinstance(absent := equation.primitive, AbsentCode):
            return None
        if (file := _file(absent.source.removeprefix("sha256:"), absent.kind)) not in manifest:
            raise UnsupportedError(
                f"{command}: {manifest.folder} lacks the source of its kernel {absent.target}",
                "Export the bundle again: older releases did not store kernel sources.",
            )
        text = manifest.path(file).read_text("utf-8-sig")
        if absent.kind == "mlir" and inlines_mlir:
            return inline(_as_program(MlirKernel(text, absent.target), command), operands)
        kernel = (CKernel if absent.kind == "c" else MlirKernel)(text, absent.target)
        nests = nesting.flatten(tuple(operands))[1], nesting.flatten(absent.results)[1]
        call = CustomCall(absent.target, absent.results, nests, None, None, kernel=kernel)
        return bind(call, *operands)

    manifest.check_files()
    constants = tensors.read(manifest.path(CONSTANTS)) if CONSTANTS in manifest else {}
    programs = {}
    for name, entry in manifest.contents.entries.items():
        if only not in (None, name):
            continue
        module = parse(manifest.path(entry.stablehlo), entry.stablehlo)
        module.places = source_maps.of_entry(manifest, entry)
        programs[name] = program = read_function(module, "main", constants)
        if any(isinstance(each.primitive, AbsentCode) for each in program.walk()):
            programs[name] = replace(apply_rules(program, with_code), signature=program.signature)
    return programs


def _as_program(kernel: MlirKernel, command: str) -> Program:
    try:
        return read_function(parse(kernel.text, "its text"), kernel.name, {})
    except FerruleError as error:
        raise UnsupportedError(
            f"{command}: the MLIR kernel {kernel.name} is not plain StableHLO: {error.message}",
            "Write it in NumPy, or as a CKernel.",
        ) from None
