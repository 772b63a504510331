"""The commands that trace a function: `lower` and `export`."""

import importlib
import operator
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ferrule import dims, nesting, shapes
from ferrule.cli import files
from ferrule.cli.reporting import command
from ferrule.compiler import lowering
from ferrule.compiler.export import Exporter
from ferrule.dims import Dim
from ferrule.errors import ArgumentError
from ferrule.pytorch.entry import from_torch
from ferrule.spec import Spec

Function = Annotated[str, typer.Argument(help="file.py:function or module:function.")]
Types = Annotated[
    list[str] | None,
    typer.Argument(help="For each argument, a type such as 'f32[batch,8]', or a file of arrays."),
]
Bounds = Annotated[
    list[str] | None,
    typer.Option("--dim", help="The bounds of a Dim, as in batch=1:4096. By default, 1 or more."),
]


def _find(reference: str, allowed: Any = Callable) -> Any:
    where, _, name = reference.rpartition(":")
    if not where or not name or (where.startswith(".") and not where.lower().endswith(".py")):
        raise ArgumentError(f"{reference!r} is neither file.py:function nor module:function")
    if where.lower().endswith(".py"):
        sys.path.insert(0, str(Path(where).resolve().parent))
        names = runpy.run_path(where, run_name="__ferrule__")
    else:
        sys.path.insert(0, str(Path.cwd()))
        try:
            names = vars(importlib.import_module(where))
        except ModuleNotFoundError as error:
            raise ArgumentError(f"cannot import {where}: {error}") from None
    first, _, rest = name.partition(".")
    try:
        found = operator.attrgetter(rest)(names[first]) if rest else names[first]
    except (KeyError, AttributeError):
        raise ArgumentError(f"{where} has no {name!r}") from None
    if not isinstance(found, allowed):
        raise ArgumentError(f"{reference} is a {type(found).__name__}, not a function")
    return found


def _arguments(types: Sequence[str] | None, bounds: Sequence[str] | None) -> list[Any]:
    known = {}
    for text in bounds or ():
        if not (found := re.fullmatch(r"(\w+)=(\d*):(\d*)", text)):
            raise ArgumentError(f"cannot read --dim {text}", "Write it as batch=1:4096.")
        known[found[1]] = Dim(found[1], int(found[2] or 1), int(found[3]) if found[3] else None)
    arguments = [
        files.read(Path(text))
        if Path(text).suffix and not text.endswith("]")
        else shapes.parse_spec(text, known)
        for text in types or ()
    ]
    specs = [leaf for leaf in nesting.flatten(arguments)[0] if isinstance(leaf, Spec)]
    if unused := known.keys() - dims.symbols(size for spec in specs for size in spec.shape):
        raise ArgumentError(f"--dim names {min(unused)}, which no argument's type has")
    return arguments


@command
def lower(
    function: Function,
    types: Types = None,
    bounds: Bounds = None,
    target: Annotated[
        str | None, typer.Option(help="Print the text that IREE compiles for this target.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    vhlo: Annotated[
        bool, typer.Option("--vhlo", help="Write versioned StableHLO bytecode (VHLO).")
    ] = False,
) -> None:
    """Print a function's portable StableHLO."""
    options: dict[str, Any] = {"target": target, "vhlo": vhlo}
    text = lowering.lower(_find(function), *_arguments(types, bounds), **options)
    if output:
        output.write_bytes(text.encode() if isinstance(text, str) else text)
    else:
        typer.echo(text, nl=False)


@command
def export(
    function: Annotated[
        str,
        typer.Argument(
            help="file.py:name or module:name, of a function or an Exporter. "
            "Or a .pt2 file from PyTorch, which can run code as it loads."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The bundle's folder.")],
    types: Types = None,
    bounds: Bounds = None,
    targets: Annotated[
        list[str] | None,
        typer.Option("--target", help="cpu (the default), vulkan, cuda or aarch64. Repeatable."),
    ] = None,
    weights: Annotated[
        Path | None,
        typer.Option(
            help="A file of arrays to store as weights, and to pass as the first argument."
        ),
    ] = None,
    vectors: Annotated[bool, typer.Option(help="Whether to store test vectors.")] = True,
    source: Annotated[
        bool, typer.Option("--source", help="Also store the Python source lines.")
    ] = False,
) -> None:
    """Compile a function, an Exporter or a PyTorch .pt2 file, and write it as a bundle."""
    if function.lower().endswith(".pt2"):
        if weights:
            raise ArgumentError("a .pt2 file has its own weights", "Leave out --weights.")
        typer.echo(
            f"Loading {function}. A .pt2 file can run code: load only one you trust.", err=True
        )
        imported, arrays, state = from_torch(function)
        given, exporter = _arguments(types, bounds), Exporter(arrays, state)
        exporter.add("main", imported, *(given or imported.args), examples=None if vectors else ())
    elif not isinstance(exporter := (found := _find(function, (Callable, Exporter))), Exporter):
        exporter = Exporter(weights=files.read(weights) if weights else None)
        exporter.add("main", found, *_arguments(types, bounds), examples=None if vectors else ())
    elif types or bounds or weights or not vectors:
        raise ArgumentError(
            "an Exporter has its own arguments, weights and test vectors",
            "Leave out the argument types, --dim, --weights and --no-vectors.",
        )
    exporter.save(output, targets or ["cpu"], source=source)
    typer.echo(f"Wrote {output}")
