"""The back end's two results: a program's portable text, and its module for IREE."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ferrule.control.checks import Failure
from ferrule.ir import Constant, Program, Signature
from ferrule.source import Location
from ferrule.trace.functions import flat_signature
from ferrule.transforms.simplify import simplify
from ferrule_lowering import pipeline
from ferrule_lowering.decompose import inlining
from ferrule_lowering.entries import Entry, entry
from ferrule_lowering.iree import arguments
from ferrule_lowering.iree.module import Module, write_entries, write_main
from ferrule_lowering.iree.timing import Timing
from ferrule_lowering.pipeline import Watch
from ferrule_lowering.rules import run_pass
from ferrule_lowering.schedule.probes import Judge, with_probes
from ferrule_lowering.schedule.report import Report, report
from ferrule_lowering.schedule.threads import wants_threads
from ferrule_lowering.stablehlo.portable import portable_form
from ferrule_lowering.stablehlo.write.composites import PortableWriter
from ferrule_lowering.stablehlo.write.module import large_constants, write_portable
from ferrule_lowering.target import Machine


class Lowered(NamedTuple):
    module: Module
    #: The error that each number in a failed assertion stands for.
    failures: list[Failure]
    #: Whether the work is worth waking other threads for.
    wants_threads: bool
    #: Maps each input that is overwritten to the output that then owns its memory.
    reuse: dict[int, int]


class Entries(NamedTuple):
    module: Module
    wants_threads: bool
    by_name: dict[str, Entry]


class Portable(NamedTuple):
    """StableHLO that any consumer can run."""

    text: str
    #: The values of the text's trailing parameters, which stand for large constants.
    constants: list[Constant]
    #: The user's line for each line of the text that has one.
    places: dict[int, Location]


def portable(program: Program) -> Portable:
    (defined, failures), writer = portable_form(_without_marks(program)), PortableWriter({})
    text = write_portable(defined, _signature(program), failures, writer)
    first = text.count("\n") - 1 - len(writer.places)  # `main` comes last, before two braces
    known = {place[:2]: place.text for place in _signature(program).source}
    quoted = {
        x: x._replace(raises="", text=known.get(x[:2]) or x.code) for x in {*writer.places} if x
    }
    places = {number: quoted[x] for number, x in enumerate(writer.places, first) if x}
    return Portable(text, large_constants(defined), places)


def portable_constants(program: Program) -> list[Constant]:
    return large_constants(portable_form(_without_marks(program))[0])


def lower_for(
    program: Program,
    machine: Machine,
    donated: Collection[int],
    watch: Watch | None = None,
    timing: Timing | None = None,
) -> Lowered:
    """Lowers a program to a module for IREE, which may overwrite the `donated` inputs."""
    legal, failures = _legalize(program, machine, watch)
    legal, reuse = arguments.protect_arguments(legal, donated)
    module = write_main(legal, _signature(program), reuse.tied, machine, timing)
    return Lowered(module, failures, wants_threads(legal), reuse.tied | reuse.updated)


def plan_for(program: Program, machine: Machine) -> Report:
    return report(pipeline.legalize(program, machine)[0], _signature(program).names)


def lower_probed(program: Program, machine: Machine, judge: Judge) -> Lowered:
    """Lowers a program to a module that calls `judge` after each kernel."""
    legal, failures = pipeline.legalize(program, machine)
    probed = arguments.protect_arguments(with_probes(legal, machine, judge), ())[0]
    return Lowered(write_main(probed, _signature(program), {}, machine), failures, False, {})


def lower_entries(
    programs: Mapping[str, Program],
    weights: Sequence[str],
    states: int,
    machine: Machine,
    watch: Watch | None = None,
    timing: Timing | None = None,
) -> Entries:
    """Lowers the entry points of a bundle to one module.

    The first inputs of each program are the weights, whose keys are `weights`. The next `states`
    inputs are the state.
    """
    state = range(len(weights), len(weights) + states)
    legalize = partial(_legalize, machine=machine, watch=watch)
    entries = {
        name: entry(name, program, _signature(program), state, legalize)
        for name, program in programs.items()
    }
    functions = {name: f for each in entries.values() for name, f in each.functions.items()}
    threads = any(wants_threads(each.legal) for each in entries.values())
    return Entries(write_entries(functions, weights, machine, timing), threads, entries)


def _legalize(
    program: Program, machine: Machine, watch: Watch | None
) -> tuple[Program, list[Failure]]:
    legal, failures = pipeline.legalize(program, machine, watch)
    if watch:
        text, kernels = report(legal)
        watch("plan", text)
        watch("kernels", "\n\n".join(kernels))
    return legal, failures


def _signature(program: Program) -> Signature:
    return program.signature or flat_signature(program)


def _without_marks(program: Program) -> Program:
    return simplify(run_pass(replace(program, signature=None), inlining.drop_derivative_marks))
