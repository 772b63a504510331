"""Appends equations to the program that is being built.

Builders nest. When an inner program uses a value of an outer builder, the value becomes an extra
input of the inner program. So every program is closed, and values need no trace level.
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

#: Replaces the default behaviour of `bind` in one builder.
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
        #: For each run-time size opened in this builder: the operation that will bind the size, and
        #: the traced integer that is its value.
        self.sizes: dict[str, tuple[Primitive, Var]] = {}
        #: The same sizes, keyed by the computation that produced them, so that they can be reused.
        self.sizes_by_key: dict[Hashable, Size] = {}
        #: The lower and upper bound, as formulas, of the index of each `script` loop.
        self.ranges: dict[str, tuple[Size, Size]] = {}
        #: `facts` are formulas known to be non-negative here. `implied` maps a boolean value to the
        #: formulas that are non-negative when it is true.
        self.facts: list[Size] = []
        self.implied: dict[Var, list[Size]] = {}
        #: Keeps alive the values that formulas refer to by `id`, so that no id is reused.
        self.named: dict[int, Var] = {}
        #: Maps the indices of a traced mask's true elements back to the mask.
        self.masks: dict[Var, Var] = {}
        #: Whether `build_open` runs `close_sizes`. If False, the caller splits the program first
        #: and closes the sizes of each part.
        self.closes_sizes = True
        #: Set while the user's code runs.
        self.loop_watch: unrolling.LoopWatch | None = None

    def local(self, var: Var) -> Var:
        """Returns `var` as a value of this program, capturing it from an outer one if needed."""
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
    #: Set while a pass runs, so that new equations keep the source line of the one they replace.
    location: Location | None = None
    #: The innermost `script` loop or branch that is being traced, as a `Block`.
    block: Any = None


state = _State()


def is_tracing() -> bool:
    return state.builder is not None


def enclosing_builders() -> Iterator[Builder]:
    """Yields the current builder, then its parents from the innermost outwards."""
    builder = state.builder
    while builder:
        yield builder
        builder = builder.parent


def unused_size_number() -> int:
    """Returns a number larger than that of any run-time size visible to the current trace."""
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
    """Routes every `bind` in the current builder to `interceptor`, which may call `append`."""
    assert state.builder is not None
    state.builder.interceptor = interceptor


def stand_in(values: Mapping[Var, Var]) -> None:
    """Maps values of a finished trace to values of the current trace that replace them."""
    assert state.builder is not None
    state.builder.stand_ins.update(values)


def current_location() -> Location | None:
    return state.location or user_location()


def bind(primitive: Primitive, *operands: Var) -> list[Var]:
    """Applies a primitive in the current trace and returns its results."""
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
    """Handles run-time sizes for `append`. Returns None if `append` should proceed as usual.

    An `OpenSize` is recorded. An operation whose results have a size that it binds is reopened: its
    body is inlined, and the body's outputs are returned.
    """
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
    """Returns the equation that defines `var`, if its program is still being built."""
    return var.scope.producers.get(var)


Function = Callable[..., Sequence[Var]]


def build_open(function: Function, specs: Sequence[Spec]) -> tuple[Program, list[Var]]:
    """Traces `function`. Returns its program, and the captured values that are its last inputs."""
    builder = state.builder = Builder(state.builder)
    if (location := state.location) and location.raises:
        # A nested program is the inside of one operation, so `np.errstate` does not apply to it.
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
    """Traces a function that captures nothing, and returns its program."""
    program, captured = build_open(function, specs)
    if captured:
        raise leaked(captured[0])
    return program


def build_together(
    functions: Sequence[Function], specs: Sequence[Sequence[Spec]]
) -> tuple[list[Program], list[Var]]:
    """Like `build_open` for several functions. Every program takes the union of the captures."""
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


#: Returns replacement results for an equation, given its new operands, or None to keep it.
Rule = Callable[[Equation, Sequence[Var]], Sequence[Var] | None]


def inline(program: Program, operands: Sequence[Var], rule: Rule | None = None) -> list[Var]:
    """Appends `program` to the current trace, letting `rule` replace each equation."""
    values = dict(zip(program.inputs, operands, strict=True))
    # Sets `state.location` directly: entering `located` per equation would take a tenth of the time
    # of every pass.
    with located(None):
        for equation in program.equations:
            arguments = [values[var] for var in equation.operands]
            state.location = equation.location
            results = rule(equation, arguments) if rule else None
            if results is None:
                results = bind(equation.primitive, *arguments)
            values.update(zip(equation.results, results, strict=True))
    return [values[var] for var in program.outputs]
