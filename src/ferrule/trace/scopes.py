"""Scopes for run-time sizes, which are dimensions whose value is a traced integer.

In a finished program such a size exists only inside the operation that binds it, so no pass can
move a use away from the binding. While tracing, the last use is not yet known. So the trace marks
the binding with an `OpenSize`, and `close_sizes` later wraps the equations that use the size.

A program whose output types have such a size is called ragged, and the binding operation is its
last equation. A builder reopens that operation, so that more equations can follow.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ferrule import dims
from ferrule.dims import Dim, Size
from ferrule.errors import TraceError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.polynomials import Symbol
from ferrule.source import Location
from ferrule.spec import Spec
from ferrule.trace.interpreter import map_symbols

#: Limits nesting, as passes recurse into scopes and the StableHLO reader allows only 64 levels.
MOST_NESTED = 48


@dataclass(frozen=True)
class OpenSize(Primitive):
    """Binds a size to the operand's value for the rest of the program that is being built."""

    #: The operation that will bind the size. Its program is still empty.
    scope: Primitive
    multiple_results = True

    def infer(self, value: Spec) -> list[Spec]:
        return []


def names_in(value: Any) -> set[str]:
    """Returns the names of the dimensions in a size, `Spec` or `Var`, or in a sequence of them."""
    if isinstance(value, Dim):
        return set(dims.symbols([value]))
    if isinstance(value, Spec | Var):
        return names_in(value.shape)
    return set().union(*map(names_in, value)) if isinstance(value, tuple | list) else set()


def free_names(program: Program) -> set[str]:
    """Returns the names of the dimensions that `program` uses but does not bind."""
    return names_in(program.inputs).union(*map(_mentioned, program.equations))


def _mentioned(equation: Equation) -> set[str]:
    primitive, operands, results, _ = equation
    own = names_in(results)

    def note(value: Any) -> Any:
        own.update(names_in(value))
        return value

    def note_nested(program: Program) -> Program:
        own.update(free_names(program))
        return program

    primitive.specialized(note, note_nested)  # called only to visit parameters and programs
    bound = {primitive.binds}.union(*map(ragged_names, primitive.programs))
    return names_in(operands) | (own - bound)


def ragged_names(program: Program) -> set[str]:
    """Returns the sizes that `program` binds itself and that appear in its output types."""
    return escaping_names(program.equations[-1].primitive) if program.equations else set()


def escaping_names(primitive: Primitive) -> set[str]:
    """Returns the sizes in the result types that `primitive`, or an operation inside it, binds."""
    if not primitive.binds:
        return set()
    body = primitive.programs[-1]
    return ({primitive.binds} & names_in(body.outputs)) | ragged_names(body)


def ragged_error(name: str, location: Location | None = None) -> TraceError:
    return TraceError(
        f"{name}: the length of a result depends on data, but a fixed length is needed here",
        "Return the whole array and slice it afterwards, or reduce the slice, or write it into "
        "an array of a fixed shape.",
        location,
    )


def size_number(name: str) -> int | None:
    """Returns the number of a run-time size, such as 3 for "#3", or None for any other name."""
    return int(name[1:]) if name.startswith("#") and name[1:].isdigit() else None


def renumbered(program: Program, first: int) -> Program:
    """Adds `first` to the number of each run-time size, to avoid clashes with a trace's sizes."""

    def shifted(symbol: Symbol, is_bound: bool) -> Size | None:
        number = size_number(symbol.name)
        return None if number is None else dims.run_time_size(str(first + number), *symbol.bounds())

    return map_symbols(program, shifted) if first else program


def binding_none_of(names: set[str], program: Program) -> Program:
    """Renames the sizes that `program` binds under any of these names.

    A pass that brings an outer size into an inner scope, as vectorizing a loop does, would take two
    sizes of the same name for one.
    """
    if names.isdisjoint(bound := {each.primitive.binds for each in program.walk()}):
        return program
    numbers = map(size_number, names | bound | free_names(program))
    first = max(filter(None, numbers), default=0) + 1

    def renamed(symbol: Symbol, is_bound: bool) -> Size | None:
        if not (is_bound and symbol.name in names):
            return None
        return dims.run_time_size(str(first + sorted(names).index(symbol.name)), *symbol.bounds())

    return map_symbols(program, renamed)


@dataclass
class _Scope:
    opening: Equation | None
    equations: list[Equation] = field(default_factory=list)
    defined: set[Var] = field(default_factory=set)

    def add(self, equation: Equation) -> None:
        self.equations.append(equation)
        self.defined.update(equation.results)


def close_sizes(program: Program) -> Program:
    """Replaces each `OpenSize` by its operation, wrapped around the equations that use the size."""
    openings: dict[str, Equation] = {}
    for equation in program.equations:
        if isinstance(equation.primitive, OpenSize):
            openings.setdefault(equation.primitive.scope.binds, equation)
    if not openings:
        return program
    values = [opening.operands[0] for opening in openings.values()]
    # Dead code is removed first, so that an unused slice opens no scope.
    equations = prune(replace(program, outputs=(*program.outputs, *values))).equations
    mentions = [_mentioned(equation) & openings.keys() for equation in equations]
    last_use: dict[Var | str, int] = {}
    for position, (equation, names) in enumerate(zip(equations, mentions, strict=True)):
        uses: list[Var | str] = [
            *equation.operands,
            *names,
            *(openings[name].operands[0] for name in names),
        ]
        last_use.update(dict.fromkeys(uses, position))
    end = len(equations)
    last_use.update(dict.fromkeys([*program.outputs, *names_in(program.outputs)], end))

    order = {name: number for number, name in enumerate(openings)}
    free = {each.results[0]: each for each in equations if each.primitive.is_free}
    scopes = {"": _Scope(None)}  # the open scopes, outermost first

    def close_before(position: int) -> None:
        while (name := next(reversed(scopes))) and last_use[name] < position:
            scope = scopes.pop(name)
            used = (var for each in scope.equations for var in each.results)
            outputs = [var for var in used if last_use.get(var, -1) >= min(position, end)]
            next(reversed(scopes.values())).add(_wrapped(scope, outputs, free))

    for position, (equation, names) in enumerate(zip(equations, mentions, strict=True)):
        close_before(position)
        for name in sorted(names - scopes.keys(), key=order.__getitem__):
            scopes[name] = _Scope(openings[name])
        if len(scopes) > MOST_NESTED + 1:
            raise TraceError(
                f"more than {MOST_NESTED} slices of different traced lengths are in use at once",
                "Reduce or store each slice before you take the next, or take the slices in a "
                "fr.fori_loop.",
                equation.location,
            )
        # Effects, and loops that may rely on them, go in the innermost scope to keep their order.
        # Any other equation goes in the outermost scope that has its sizes and operands.
        next(
            scope
            for name, scope in reversed(scopes.items())
            if equation.primitive.multiple_results
            or name in ("", *names)
            or not scope.defined.isdisjoint(equation.operands)
        ).add(equation)
    close_before(end + 1)
    return prune(replace(program, equations=tuple(scopes[""].equations)))


def _wrapped(scope: _Scope, outputs: list[Var], free: dict[Var, Equation]) -> Equation:
    """Returns the equation that binds the scope's size, with the scope's equations as its body.

    Constants and broadcasts are copied into the body, so that rules there can see them.
    """
    repeated: list[Equation] = []
    captured: list[Var] = []
    known = set(scope.defined)

    def capture(operands: Iterable[Var]) -> None:
        for var in operands:
            if var not in known:
                known.add(var)
                if var in free:
                    capture(free[var].operands)
                    repeated.append(free[var])
                else:
                    captured.append(var)

    capture(var for equation in scope.equations for var in equation.operands)
    body = Program(tuple(captured), (*repeated, *scope.equations), tuple(outputs))
    assert scope.opening and isinstance(scope.opening.primitive, OpenSize)
    binding = scope.opening.primitive.scope
    # The body may hold a program that was traced before this scope was opened.
    body = binding_none_of({binding.binds}, _with_new_values(body))
    primitive = binding.map_programs(lambda _: body)
    operands = (*scope.opening.operands, *captured)
    return Equation(primitive, operands, tuple(outputs), scope.opening.location)


def _with_new_values(program: Program) -> Program:
    """Copies `program` with fresh `Var`s, so that it shares none with the enclosing program."""
    new = functools.cache(lambda var: Var(var.spec))
    equations = (
        each._replace(
            operands=tuple(map(new, each.operands)), results=tuple(map(new, each.results))
        )
        for each in program.equations
    )
    return Program(
        tuple(map(new, program.inputs)), tuple(equations), tuple(map(new, program.outputs))
    )
