"""Calls the back end's StableHLO reader, which is imported on first use."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ferrule import nesting
from ferrule.bundle import schema, tensors
from ferrule.compiler import versioned
from ferrule.compiler.toolchain import require_compiler
from ferrule.conversion import to_numpy
from ferrule.errors import ArgumentError, StructureError
from ferrule.inspection import program
from ferrule.ir import Constant, Program
from ferrule.spec import Spec
from ferrule.trace.operands import spec_of

if TYPE_CHECKING:
    from ferrule_lowering.stablehlo.read.operations import Module


def from_stablehlo(text: Any, constants: Any = None, *, args: Any = None) -> Program:
    """Reads the `main` function of a StableHLO module as a `Program`.

    `text` is StableHLO text, bytecode, VHLO, a `jax.export.Exported` or its serialized bytes, or
    the `Path` of a file.

    `constants` supplies the large constants of a text that Ferrule wrote, matched by hash: a nest
    of arrays or the path of a safetensors file. Without it, they remain trailing parameters.

    `args` gives the parameters their nesting and `Dim`s. It has a nest of `Spec`s for each
    argument, in a tuple or in a dict by name. The leaves match the module's parameters in order.

    >>> fr.from_stablehlo(fr.lower(np.square, np.ones(2)))(np.array([2.0, 3.0]))
    array([4., 9.])
    """
    require_compiler("reading StableHLO")
    from ferrule_lowering.stablehlo.read.programs import entry_point

    if isinstance(text, str) and os.path.isfile(text):
        raise ArgumentError(
            f"from_stablehlo: {text!r} is the name of a file, not StableHLO", "Pass it as a Path."
        )
    label = str(text) if isinstance(text, os.PathLike) else "the text"
    if versioned.is_exported(text := contents(text)):
        return _from_exported(versioned.deserialized(text, label), label, args)
    if not isinstance(text, str | bytes):
        raise ArgumentError(
            f"from_stablehlo: a {type(text).__name__} is not text, bytecode or a Path"
        )
    module = parse(text, label)
    if args is None:
        return read_function(module, entry_point(module), constants)
    named = _named(args)
    flat = read_function(
        module, entry_point(module), constants, nesting.flatten([*named.values()])[0]
    )
    return _with_parameters(lambda *values: flat(*nesting.flatten(values)[0]), named, {})


def _named(args: Any) -> dict[str, Any]:
    if not isinstance(args, dict):
        listed = args if type(args) in (tuple, list) else [args]
        args = {f"arg{n}": each for n, each in enumerate(listed)}
    if odd := [key for key in args if not (isinstance(key, str) and schema.is_name(key))]:
        raise ArgumentError(f"from_stablehlo: {odd[0]!r} of `args` cannot name a parameter")
    return {name: nesting.mapped(spec_of, nest) for name, nest in args.items()}


def _with_parameters(function: Any, named: dict[str, Any], kwargs: dict[str, Any]) -> Program:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    function.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in named])
    return program(function, *named.values(), **kwargs)


def _from_exported(exported: Any, label: str, args: Any) -> Program:
    module = parse(exported.mlir_module_serialized, label)
    own = versioned.interface_of(exported, module.text)
    places = nesting.flatten((own.args, own.kwargs))[0]
    nests, kwargs = nesting.mapped(own.specs.__getitem__, (own.args, own.kwargs))
    named = _named(nests if args is None else args)
    if len(specs := nesting.flatten(([*named.values()], kwargs))[0]) != len(places):
        raise StructureError(f"from_stablehlo: `args` has {len(specs)} arrays, not {len(places)}")
    first = [] if own.platform is None else [np.int32(own.platform)]

    def taken(leaves: Sequence[Any]) -> list[Any]:
        by_place = dict(zip(places, leaves, strict=True))
        return [*first, *(by_place[n] for n in own.kept)]

    flat = read_function(module, "main", None, list(map(spec_of, taken(specs))))

    def function(*args: Any, **kwargs: Any) -> Any:
        results = nesting.flatten(flat(*taken(nesting.flatten((args, kwargs))[0])))[0]
        return nesting.mapped(results.__getitem__, own.result)

    return _with_parameters(function, named, kwargs)


def contents(source: Any) -> Any:
    require_compiler("reading StableHLO")
    from ferrule_lowering.stablehlo.read.parser import MOST_BYTES

    if isinstance(source, os.PathLike):
        with Path(source).open("rb") as file:
            return file.read(MOST_BYTES + 1)
    return bytes(source) if isinstance(source, bytearray) else source


def parse(source: str | bytes | os.PathLike[str], label: str) -> Module:
    require_compiler("reading StableHLO")
    from ferrule_lowering.stablehlo.read import parser

    if len(data := contents(source)) <= parser.MOST_BYTES:  # the parser rejects anything larger
        data = versioned.as_stablehlo(data, label)
    return parser.parse(data, label)


def migrate(unversioned: Module, guide: Module, distance: Callable[[Module], int]) -> Module:
    from ferrule_lowering.migration import unversioned as migration

    return migration.migrate(unversioned, guide, distance)


def read_function(
    module: Module, name: str, constants: Any, specs: Sequence[Spec] | None = None
) -> Program:
    from ferrule_lowering.migration.writing import possible_writers
    from ferrule_lowering.stablehlo.read.programs import read_program

    writers = possible_writers(module.version)
    if constants is None:
        return read_program(module, name, None, writers, specs)
    if isinstance(constants, str | os.PathLike):
        constants = tensors.read(Path(constants))
    given = (Constant.of(to_numpy(leaf, "a constant")) for leaf in nesting.flatten(constants)[0])
    return read_program(
        module, name, {constant.digest: constant for constant in given}, writers, specs
    )
