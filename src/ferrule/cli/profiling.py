"""The command `profile`."""

from pathlib import Path
from typing import Annotated

import typer

from ferrule.bundle.loading import Entry, instantiate
from ferrule.cli import running
from ferrule.cli.reporting import AsJson, command
from ferrule.compiler.profiling import measuring


@command
def profile(
    bundle: running.Folder,
    inputs: running.Inputs = None,
    name: running.EntryName = None,
    weights: running.Weights = None,
    sizes: running.Sizes = None,
    trace: Annotated[
        Path | None, typer.Option(help="Write a trace for Perfetto to this file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Time each kernel of an entry point on cpu. The inputs default to those of a test vector."""
    model = instantiate(bundle, "cpu", weights)
    signature = running.signature_of(model, name)
    arrays = running.arguments_to_time(model, signature, inputs, sizes)
    found = measuring.profile(Entry(model, signature.name), *signature.nested(arrays))
    if trace:
        trace.write_text(found.to_trace())
    typer.echo(found.to_json() if as_json else found)
