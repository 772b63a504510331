"""Calls into the back end, `ferrule_lowering`, which is imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from ferrule.compiler.dumps import dumper
from ferrule.compiler.targets import Target, as_target
from ferrule.compiler.versioned import as_vhlo
from ferrule.errors import ArgumentError
from ferrule.inspection import program as program_of
from ferrule.ir import Constant, Program
from ferrule.runtime.processors import CPU_LEVELS

if TYPE_CHECKING:
    from ferrule_lowering.iree.timing import Timing
    from ferrule_lowering.schedule.report import Report
    from ferrule_lowering.target import Machine
    from ferrule_lowering.texts import Entries, Lowered, Portable

#: The user's `np.errstate` must not apply to the back end's own constant arithmetic.
_own_arithmetic = np.errstate(all="ignore")


@overload
def lower(
    f: Callable[..., Any],
    /,
    *args: Any,
    target: str | Target | None = None,
    vhlo: Literal[False] = False,
    **kwargs: Any,
) -> str: ...
@overload
def lower(
    f: Callable[..., Any], /, *args: Any, vhlo: Literal[True] | str, **kwargs: Any
) -> bytes: ...
def lower(
    f: Callable[..., Any],
    /,
    *args: Any,
    target: str | Target | None = None,
    vhlo: bool | str = False,
    **kwargs: Any,
) -> str | bytes:
    """Returns the portable StableHLO text of `f(*args, **kwargs)`. A `Spec` can replace an array.

    With `target`, it returns the text that IREE compiles for that target. With `vhlo=True`, or a
    version such as "1.9.0", it returns the bytes of a versioned (VHLO) artifact.

    >>> "stablehlo.sine" in fr.lower(np.sin, fr.Spec((4,), "float32"))
    True
    """
    program = as_program(f, args, kwargs)
    if target is None:
        text = portable(program).text
        return as_vhlo(text, vhlo) if vhlo else text
    if vhlo:
        raise ArgumentError(
            "lower: VHLO is portable, and so has no target", "Pass either vhlo or target, not both."
        )
    return lower_for(program, as_target(target)).module.text


def as_program(f: Callable[..., Any], args: Any, kwargs: Any) -> Program:
    program = (
        f if isinstance(f, Program) and not (args or kwargs) else program_of(f, *args, **kwargs)
    )
    if isinstance(f, Program) and len(program.outputs) == len(f.outputs):
        program = replace(program, signature=f.signature)  # keeps the parameter and result names
    return program


@_own_arithmetic
def lower_for(
    program: Program, target: Target, donated: Collection[int] = (), timing: Timing | None = None
) -> Lowered:
    from ferrule_lowering import texts

    return texts.lower_for(program, machine_of(target), donated, dumper(target), timing)


@_own_arithmetic
def plan_for(program: Program, target: Target) -> Report:
    from ferrule_lowering import texts

    return texts.plan_for(program, machine_of(target))


@_own_arithmetic
def lower_entries(
    programs: Mapping[str, Program],
    weights: Sequence[str],
    states: int,
    target: Target,
    timing: Timing | None = None,
) -> Entries:
    from ferrule_lowering import texts

    return texts.lower_entries(
        programs, weights, states, machine_of(target), dumper(target), timing
    )


@_own_arithmetic
def portable(program: Program) -> Portable:
    from ferrule_lowering import texts

    return texts.portable(program)


def portable_constants(program: Program) -> list[Constant]:
    """Returns the constants that the portable text takes as trailing parameters."""
    from ferrule_lowering import texts

    return texts.portable_constants(program)


def machine_of(target: Target) -> Machine:
    from ferrule_lowering.target import Machine

    if target.name != "cpu":
        return Machine(
            target.name,
            bool(target.kernels),
            target.arch,
            4,
            small_loops=target.kernels is None,
            products=target.products,
        )
    _, features, width, registers, _ = CPU_LEVELS[target.arch]
    return Machine(
        "cpu", bool(target.kernels), target.arch, width, registers, features, target.fast_math
    )
