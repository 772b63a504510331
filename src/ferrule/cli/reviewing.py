"""The command that compares: `diff`."""

import enum
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ferrule.cli.reporting import FAILED, AsJson, command
from ferrule.errors import ArgumentError, ParseError
from ferrule.review.comparison import Diff, compare_sides
from ferrule.review.sources import Side, gather

#: How many arguments git gives a diff driver: for a file, and for one that was renamed.
_FROM_GIT = 7, 9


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
    format: Annotated[Format, typer.Option(help="The form of the report.")] = Format.terminal,
    as_json: AsJson = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
) -> None:
    """Compare StableHLO as dataflow graphs. The exit status is 1 if the sides differ."""
    is_driver, format = len(sides) in _FROM_GIT, Format.json if as_json else format
    if not is_driver and len(sides) != 2:
        raise ArgumentError(f"diff compares two sides, not {len(sides)}")
    paths = (sides[1], sides[4]) if is_driver else sides
    with ExitStack() as cleanup:
        before, after = (gather(Path(path), path, cleanup) for path in paths)
        if is_driver:
            new_name = sides[7] if len(sides) > 7 else sides[0]
            before, after = _named(before, f"a/{sides[0]}"), _named(after, f"b/{new_name}")
        try:
            found = compare_sides(before, after, run)
        except ParseError as error:
            if not is_driver:
                raise
            typer.echo(error.message)  # git stops at a driver that fails
            return
    _write(found, format, output)
    if found and not is_driver:
        raise typer.Exit(FAILED)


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
