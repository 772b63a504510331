"""The way to the back end's reader of StableHLO, which is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ferrule import tree
from ferrule.bundle import tensors
from ferrule.compiler.toolchain import require_compiler
from ferrule.conversion import to_numpy
from ferrule.errors import ArgumentError
from ferrule.ir import Constant, Program

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.operations import Module


def from_stablehlo(text: str | bytes | os.PathLike[str], constants: Any = None) -> Program:
    """The program of a module's `main`. `text` may also be bytecode, or the `Path` of a file.

    `constants` holds the large constants of Ferrule's own text, as a nest of arrays or as the path
    of a safetensors file. They are found by their hashes. Without it, they stay last parameters.
    """
    require_compiler("reading StableHLO")
    from ferrule_lowering.stablehlo.read.programs import entry_point

    if not isinstance(text, str | bytes | os.PathLike):
        raise ArgumentError(f"from_stablehlo: a {type(text).__name__} is no text, bytecode or Path")
    if isinstance(text, str) and os.path.isfile(text):
        raise ArgumentError(
            f"from_stablehlo: {text!r} is the name of a file, not StableHLO", "Pass it as a Path."
        )
    is_path = isinstance(text, os.PathLike)
    module = parse(text, str(text) if is_path else "the text")
    return read_function(module, entry_point(module), constants)


def parse(source: str | bytes | os.PathLike[str], label: str) -> Module:
    require_compiler("reading StableHLO")
    from ferrule_lowering.stablehlo.read import parser

    if isinstance(source, os.PathLike):
        with Path(source).open("rb") as file:
            source = file.read(parser.MOST_BYTES + 1)
    return parser.parse(source, label)


def migrate(unversioned: Module, guide: Module, distance: Callable[[Module], int]) -> Module:
    from ferrule_lowering.migration import unversioned as migration

    return migration.migrate(unversioned, guide, distance)


def read_function(module: Module, name: str, constants: Any) -> Program:
    from ferrule_lowering.migration.writing import possible_writers
    from ferrule_lowering.stablehlo.read.programs import read_program

    writers = possible_writers(module.version)
    if constants is None:
        return read_program(module, name, None, writers)
    if isinstance(constants, str | os.PathLike):
        constants = tensors.read(Path(constants))
    given = (Constant.of(to_numpy(leaf, "a constant")) for leaf in tree.flatten(constants)[0])
    return read_program(module, name, {constant.digest: constant for constant in given}, writers)
