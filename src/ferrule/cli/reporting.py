"""Tables, JSON, errors and exit statuses."""

import functools
import json
import math
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ferrule.errors import FerruleError
from ferrule.source import user_location
from ferrule.trace.faults import reporting_faults

FAILED, TROUBLE = 1, 2
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def command(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def guarded(**options: Any) -> None:
        outside = user_location()
        try:
            reporting_faults(function)(**options)
        except typer.Exit:
            raise
        except FerruleError as error:
            error.location = None if error.location == outside else error.location
            typer.echo(f"{type(error).__name__}: {error}", err=True)
            raise typer.Exit(TROUBLE) from None
        except OSError as error:
            typer.echo(error, err=True)
            raise typer.Exit(TROUBLE) from None
        except Exception:  # from the user's own code
            traceback.print_exc()
            raise typer.Exit(TROUBLE) from None

    return guarded


def print_json(value: Any) -> None:
    """Prints `value` as JSON, with NaN and infinity as strings, and complex numbers as pairs."""

    def finite(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: finite(each) for key, each in part.items()}
        if isinstance(part, complex):
            part = part.real, part.imag
        if isinstance(part, list | tuple):
            return list(map(finite, part))
        return str(part) if isinstance(part, float) and not math.isfinite(part) else part

    typer.echo(json.dumps(finite(value), indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    def cell(value: Any) -> Text:
        text = f"{value:.3g}" if isinstance(value, float) else str(value)
        return Text("" if value is None else text)

    table = Table(*(Column(Text(heading), overflow="fold") for heading in headings), box=None)
    for row in rows:
        table.add_row(*map(cell, row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # a row stays one line, for grep
    console.print(table)
