"""Puts the commands together."""

import typer

from ferrule.cli import building, hosts, profiling, reviewing, running

app = typer.Typer(
    help="Lower, compare and export NumPy functions, and inspect, run and verify bundles.\n\n"
    "The exit status is 0 for success, 1 if a verification or a run fails or two sides differ, "
    "and 2 for any other trouble.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich would take the brackets of f32[batch,8] for a style
    pretty_exceptions_enable=False,
)
for _command in (
    *(
        building.lower,
        building.export,
        reviewing.diff,
        hosts.recompile,
        hosts.to_c,
        profiling.profile,
    ),
    *(running.inspect, running.run, running.bench, running.verify, running.targets),
):
    app.command()(_command)


def main() -> None:
    app(prog_name="ferrule")
