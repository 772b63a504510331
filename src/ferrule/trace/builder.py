"""Appends equations to the program that is being built.

Builders nest. A value of an outer builder becomes an extra input of the inner program when that
uses it, so every program is closed and no value needs to know its depth.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ferrule.dims import Size
from ferrule.errors import TraceError
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.source import Location, user_location
from ferrule.spec import Spec
from ferrule.trace import scopes, unrolling

#: Takes over from `bind` in one builder.
Interceptor = Callable[[Primitive, tuple[Var, ...]], Sequence[Var]]


class Builder:
    def __init__(self, parent: Builder | None) -> None:
        self.parent = parent
        self.inputs: list[Var] = []
        self.equations: list[Equation] = []
        self.producers: dict[Var, Equation] = {}
        self.captures: dict[Var, Var] = {}
        self.stand_ins: dict[Var, Var] = {}
        self.interceptor: Interceptor | None = None
        #: For each size that a traced integer binds here, the operation that will, and its value.
        self.sizes: dict[str, tuple[Primitive, Var]] = {}
        #: The same sizes, by what they were computed from.
        self.sizes_by_key: dict[Hashable, Size] = {}
        #: The least and the greatest value of the indices of `script`'s loops, as formulas.
        self.ranges: dict[str, tuple[Size, Size]] = {}
        #: Formulas that are not negative here, and more that are not where some test is true.
        self.facts: list[Size] = []
        self.implied: dict[Var, list[Size]] = {}
        #: Keeps the values that formulas name by their ids.
        self.named: dict[int, Var] = {}
        #: For the places where a traced mask is true, that mask.
        self.masks: dict[Var, Var] = {}
        #: If not, the caller cuts the program up first, and closes the sizes of each part.
        self.closes_sizes = True
        #: Set while the user's code runs.
        self.loop_watch: unrolling.LoopWatch | None = None

    def local(self, var: Var) -> Var:
        """`var` as a value of this program, which captures it if need be."""
        if var.scope is self:
            return var
        if var in self.stand_ins:
            return self.stand_ins[var]
        if var not in self.captures:
            if not self.can_see(var):
                raise leaked(var)
            self.captures[var] = Var(var.spec, self)
        return self.captures[var]

    def can_see(self, var: Var) -> bool:
        if var.scope is self or var in self.stand_ins:
            return True
        return self.parent is not None and self.parent.can_see(var)


class _State(threading.local):
    builder: Builder | None = None
    #: Set while a pass runs, so that what it writes keeps the line of what it replaces.
    location: Location | None = None
    #: The innermost of the loops and branches of `script` that are being traced, a `Block`.
    block: Any = None


state = _State()


def is_tracing() -> bool:
    return state.builder is not None


def enclosing_builders() -> Iterator[Builder]:
    """The current builder, and then those round it."""
    builder = state.builder
    while builder:
        yield builder
        builder = builder.parent


def unused_size_number() -> int:
    """No size that the current trace can see has this number or a larger one."""
    names = (name for b in enclosing_builders() for name in (*b.sizes, *scopes.names_in(b.inputs)))
    return max((n + 1 for n in map(scopes.size_number, names) if n is not None), default=0)


def leaked(var: Var) -> TraceError:
    return TraceError(
        f"a traced {var.spec} was used outside the trace that made it",
        "Return it from the traced function; do not keep it in a global, a list or an attribute.",
    )


@contextmanager
def located(location: Location | None) -> Iterator[None]:
    outer, state.location = state.location, location
    try:
        yield
    finally:
        state.location = outer


def intercept(interceptor: Interceptor) -> None:
    """Hands all that the current builder is asked to bind to `interceptor`, which may `append`."""
    assert state.builder is not None
    state.builder.interceptor = interceptor


def stand_in(values: Mapping[Var, Var]) -> None:
    """Lets the current trace use values of one that has ended, as these values of its own."""
    assert state.builder is not None
    state.builder.stand_ins.update(values)


def current_location() -> Location | None:
    return state.location or user_location()


def bind(primitive: Primitive, *operands: Var) -> list[Var]:
    """Applies a primitive in the current trace, and gives its results."""
    if state.builder and state.builder.interceptor:
        return list(state.builder.interceptor(primitive, operands))
    return append(primitive, operands)


def append(primitive: Primitive, operands: tuple[Var, ...]) -> list[Var]:
    builder = state.builder
    if builder is None:
        raise leaked(operands[0] if operands else Var(primitive.infer()))
    specs = primitive.listed(primitive.infer(*[var.spec for var in operands]))
    if primitive.multiple_results and (reopened := _with_sizes(builder, primitive, operands)):
        return reopened
    results = [Var(spec, builder) for spec in specs]
    equation = Equation(primitive, operands, tuple(results), current_location())
    for result in results:
        builder.producers[result] = equation
    if (local := tuple(map(builder.local, operands))) != operands:
        equation = equation._replace(operands=local)
    builder.equations.append(equation)
    if builder.loop_watch and not len(builder.equations) % unrolling.INTERVAL:
        builder.loop_watch(len(builder.equations))
    return results


def _with_sizes(
    builder: Builder, primitive: Primitive, operands: tuple[Var, ...]
) -> list[Var] | None:
    """Notes a size that is opened. Gives the results of an operation that it opens again."""
    if isinstance(primitive, scopes.OpenSize):
        builder.sizes.setdefault(primitive.scope.binds, (primitive.scope, operands[0]))
    elif scopes.escaping_names(primitive):
        append(scopes.OpenSize(primitive.map_programs(lambda _: Program((), (), ()))), operands[:1])
        return inline(primitive.programs[0], operands[1:])
    elif any(map(scopes.ragged_names, primitive.programs)):
        raise scopes.ragged_error(primitive.name)
    return None


def constant(value: Any) -> Var:
    return bind(Constant.of(value))[0]


def producer(var: Var) -> Equation | None:
    """The equation that defines a value of a program still being built."""
    return var.scope.producers.get(var)


Function = Callable[..., Sequence[Var]]


def build_open(function: Function, specs: Sequence[Spec]) -> tuple[Program, list[Var]]:
    """The program of `function`, and the outer values that it takes as its last inputs."""
    builder = state.builder = Builder(state.builder)
    if (location := state.location) and location.raises:
        # This is the inside of one operation, which `np.errstate` does not see.
        state.location = location._replace(raises="")
    try:
        inputs = builder.inputs = [Var(spec, builder) for spec in specs]
        outputs = tuple(map(builder.local, function(*inputs)))
        program = Program((*inputs, *builder.captures.values()), tuple(builder.equations), outputs)
        if builder.sizes and builder.closes_sizes:
            program = scopes.close_sizes(program)
        return program, list(builder.captures)
    finally:
        state.builder, builder.parent, builder.interceptor = builder.parent, None, None
        state.location = location
        builder.loop_watch, builder.masks, builder.sizes_by_key = None, {}, {}
        builder.implied, builder.named = {}, {}
        builder.inputs, builder.equations, builder.producers, builder.captures = [], [], {}, {}


def build(function: Function, specs: Sequence[Spec]) -> Program:
    """The program of a function that captures nothing."""
    program, captured = build_open(function, specs)
    if captured:
        raise leaked(captured[0])
    return program


def build_together(
    functions: Sequence[Function], specs: Sequence[Sequence[Spec]]
) -> tuple[list[Program], list[Var]]:
    """Like `build_open`, but every program takes all that any of them captures."""
    return share_captures(list(map(build_open, functions, specs)))


def share_captures(traced: Sequence[tuple[Program, list[Var]]]) -> tuple[list[Program], list[Var]]:
    captured = list(dict.fromkeys(var for _, outer in traced for var in outer))
    programs = []
    for program, outer in traced:
        count = len(program.inputs) - len(outer)
        own = dict(zip(outer, program.inputs[count:], strict=True))
        inputs = (*program.inputs[:count], *(own.get(var) or Var(var.spec) for var in captured))
        programs.append(Program(inputs, program.equations, program.outputs))
    return programs, captured


#: Answers for one equation, given its new operands. None keeps the equation.
Rule = Callable[[Equation, Sequence[Var]], Sequence[Var] | None]


def inline(program: Program, operands: Sequence[Var], rule: Rule | None = None) -> list[Var]:
    """Appends the equations of `program`, each as `rule` replaces it."""
    values = dict(zip(program.inputs, operands, strict=True))
    # Entering `located` for each equation would take a tenth of the time of every pass.
    with located(None):
        for equation in program.equations:
            arguments = [values[var] for var in equation.operands]
            state.location = equation.location
            results = rule(equation, arguments) if rule else None
            if results is None:
                results = bind(equation.primitive, *arguments)
            values.update(zip(equation.results, results, strict=True))
    return [values[var] for var in program.outputs]
