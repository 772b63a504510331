"""The commands that build from a bundle's StableHLO: `recompile` and `to-c`."""

from pathlib import Path
from typing import Annotated

import typer

from ferrule.cli.reporting import command
from ferrule.cli.running import Folder
from ferrule.compiler.recompile import recompile as recompile_bundle
from ferrule.compiler.to_c import to_c as write_c


@command
def recompile(
    bundle: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", help="The new bundle's folder.")],
    targets: Annotated[
        list[str] | None,
        typer.Option(
            "--target", help="A target, as for export. Defaults to the bundle's. Repeatable."
        ),
    ] = None,
) -> None:
    """Build a bundle's modules again, and check them against its test vectors."""
    typer.echo(f"{recompile_bundle(bundle, output, targets or None)}\nWrote {output}")


@command
def to_c(
    bundle: Folder,
    output: Annotated[Path, typer.Option("--output", "-o", help="The library's folder.")],
    name: Annotated[
        str | None, typer.Option(help="The prefix of the C names. Defaults to the bundle's name.")
    ] = None,
    archs: Annotated[
        list[str] | None,
        typer.Option("--arch", help="x86-64, aarch64, or a level such as x86-64-v3. Repeatable."),
    ] = None,
) -> None:
    """Write a bundle as a C library that needs only libc."""
    write_c(bundle, output, name=name, arch=archs or None)
    typer.echo(f"Wrote {output}")
