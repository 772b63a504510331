"""The command that compares: `diff`."""

import enum
import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ferrule import review
from ferrule.cli import files
from ferrule.cli.reporting import FAILED, AsJson, command
from ferrule.errors import ArgumentError, FerruleError
from ferrule.review.comparison import Diff, compare_sides
from ferrule.review.sources import Side, gather

#: Matches what git passes to a diff driver after each file: its hash and mode, or two dots.
_HASH_AND_MODE = re.compile(r"[0-9a-f]{40,64} [0-7]{6}|\. \.")


class Format(enum.StrEnum):
    terminal = "terminal"
    markdown = "markdown"
    json = "json"
    html = "html"


@command
def diff(
    sides: Annotated[
        list[str],
        typer.Argument(metavar="A B", help="Files, bundles, folders, or REVISION:PATH in git."),
    ],
    run: Annotated[
        bool, typer.Option("--run", help="Also compare results on seeded inputs.")
    ] = False,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(help="A .npz or .safetensors of named inputs to run on. Repeatable."),
    ] = None,
    format: Annotated[Format, typer.Option(help="The form of the report.")] = Format.terminal,
    as_json: AsJson = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
) -> None:
    """Compare StableHLO as dataflow graphs. The exit status is 1 if the sides differ."""
    format = Format.json if as_json else format
    if _are_from_git(sides):
        _drive(sides, run, format)
        return
    if len(sides) != 2:
        raise ArgumentError(
            f"diff compares two sides, not {len(sides)}", "To compare many files, give two folders."
        )
    given = (
        [x if isinstance(x, dict) else (x,) for x in map(files.read, inputs)] if inputs else None
    )
    _write(found := review.diff(*map(Path, sides), run=run, inputs=given), format, output)
    if found:
        raise typer.Exit(FAILED)


def _are_from_git(given: list[str]) -> bool:
    """Whether these are a git diff driver's arguments.

    Git passes a path, three words for each version, and up to two more after a rename.
    """
    if len(given) == 1:  # a file that is not merged
        return "GIT_DIFF_PATH_COUNTER" in os.environ
    versions = " ".join(given[2:4]), " ".join(given[5:7])
    return len(given) <= 9 and all(map(_HASH_AND_MODE.fullmatch, versions))


def _drive(given: list[str], run: bool, format: Format) -> None:
    """Runs as git's diff driver. Errors are only printed, as git stops if a driver fails."""
    if len(given) == 1:
        typer.echo(f"{given[0]} is not merged yet.")
        return
    labels = f"a/{given[0]}", f"b/{given[7] if len(given) > 7 else given[0]}"
    try:
        with ExitStack() as cleanup:
            sides = (gather(Path(path), path, cleanup) for path in (given[1], given[4]))
            before, after = map(_named, sides, labels)
            _write(compare_sides(before, after, run), format, None)
    except FerruleError as error:
        typer.echo(error.message)


def _named(side: Side, label: str) -> Side:
    return Side(label, {key: each._replace(label=label) for key, each in side.documents.items()})


def _write(found: Diff, format: Format, output: Path | None) -> None:
    if format == Format.terminal and not output:
        for style, text in found._styled():
            typer.secho(text, bold=style == "bold", fg=None if style == "bold" else style or None)
        return
    text = str(found) if format == Format.terminal else getattr(found, f"to_{format}")()
    data = f"{text.rstrip()}\n".encode()
    if output:
        output.write_bytes(data)
    else:
        typer.echo(data, nl=False)
