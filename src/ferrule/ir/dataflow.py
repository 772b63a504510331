"""Dataflow analysis: forward dependence, dead-code elimination and helpers for boolean masks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TypeVar

from ferrule.ir.program import Equation, Program, Var

T = TypeVar("T")

#: Tells whether a dependence propagates into the given result of the given equation.
Follow = Callable[[Equation, Var], bool]
#: Maps a mask over a program's inputs to the mask of the outputs that those inputs affect.
Flow = Callable[[Program, Sequence[bool]], list[bool]]


def always(equation: Equation, result: Var) -> bool:
    return True


def sources_of(equations: Iterable[Equation]) -> dict[Var, Equation]:
    """Maps each result to the equation that computes it."""
    return {var: equation for equation in equations for var in equation.results}


def reached(program: Program, marked: Sequence[bool], follow: Follow = always) -> set[Var]:
    """Returns every value that depends on the marked inputs."""
    found = set(compress(program.inputs, marked))
    for equation in program.equations:
        if not found.isdisjoint(equation.operands):
            marks = [var in found for var in equation.operands]
            mask = equation.primitive.reach(marks, partial(reach, follow=follow))
            results = equation.results if mask is None else compress(equation.results, mask)
            found.update(var for var in results if follow(equation, var))
    return found


def reach(program: Program, marked: Sequence[bool], follow: Follow = always) -> list[bool]:
    """Returns a mask of the outputs that depend on the marked inputs."""
    found = reached(program, marked, follow)
    return [var in found for var in program.outputs]


def prune(program: Program, used: Sequence[bool] | None = None) -> Program:
    """Removes code that no used output and no effect needs. All inputs are kept."""
    outputs = program.outputs if used is None else tuple(compress(program.outputs, used))
    live = set(outputs)
    kept = []
    for primitive, operands, results, location in reversed(program.equations):
        if live.isdisjoint(results) and not primitive.has_effect:
            continue
        if smaller := primitive.prune([var in live for var in results]):
            primitive = smaller[0]
            operands = tuple(compress(operands, smaller[1]))
            results = tuple(compress(results, smaller[2]))
        live.update(operands)
        kept.append(Equation(primitive, operands, results, location))
    return replace(program, equations=tuple(reversed(kept)), outputs=outputs)


def used_inputs(program: Program) -> list[bool]:
    read = {var for equation in program.equations for var in equation.operands}
    read.update(program.outputs)
    return [var in read for var in program.inputs]


def keep_inputs(program: Program, mask: Sequence[bool]) -> Program:
    return Program(tuple(compress(program.inputs, mask)), program.equations, program.outputs)


def either(*masks: Iterable[bool]) -> list[bool]:
    return [any(flags) for flags in zip(*masks, strict=True)]


def separate(items: Iterable[T], mask: Iterable[bool]) -> tuple[list[T], list[T]]:
    """Splits `items` into the unmarked items and the marked items."""
    groups: tuple[list[T], list[T]] = [], []
    for item, flag in zip(items, mask, strict=True):
        groups[flag].append(item)
    return groups


def merge(unmarked: Iterable[T], marked: Iterable[T], mask: Iterable[bool]) -> list[T]:
    """Undoes `separate`."""
    groups = iter(unmarked), iter(marked)
    return [next(groups[flag]) for flag in mask]


def expand(marked: Iterable[T], mask: Iterable[bool]) -> list[T | None]:
    """Returns the items at the positions where `mask` is true, with None elsewhere."""
    items = iter(marked)
    return [next(items) if flag else None for flag in mask]


def chunks(items: Sequence[T], *sizes: int) -> list[list[T]]:
    """Splits `items` into groups of the given sizes, plus a last group with the remainder."""
    groups, start = [], 0
    for size in sizes:
        groups.append(list(items[start : start + size]))
        start += size
    return [*groups, list(items[start:])]
