"""The way into the back end, which is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from ferrule.compiler.targets import CPU_LEVELS, Target, as_target, usable_cores
from ferrule.inspection import program as program_of
from ferrule.ir import Program

if TYPE_CHECKING:
    from ferrule_lowering.pipeline import Lowered


def lower(
    f: Callable[..., Any], /, *args: Any, target: str | Target | None = None, **kwargs: Any
) -> str:
    """The portable StableHLO of `f` or, with a target, the text that IREE is given for it."""
    from ferrule_lowering.pipeline import portable_text

    program = (
        f if isinstance(f, Program) and not (args or kwargs) else program_of(f, *args, **kwargs)
    )
    return (
        portable_text(program)
        if target is None
        else lower_for(program, as_target(target)).module.text
    )


def lower_for(program: Program, target: Target, donated: Collection[int] = ()) -> Lowered:
    from ferrule_lowering import pipeline
    from ferrule_lowering.machine import Machine

    machine = Machine(target.name)
    if target.name == "cpu":
        machine = Machine(
            "cpu", target.kernels, target.arch, *CPU_LEVELS[target.arch][1:], usable_cores()
        )
    return pipeline.lower_for(program, machine, donated)
