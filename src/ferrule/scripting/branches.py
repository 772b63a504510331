"""`if`, and the expressions that evaluate only some of their operands."""

import operator
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ferrule import dims, dtypes
from ferrule.control.switch import choose
from ferrule.dims import Dim, Size
from ferrule.errors import ShapeError, TraceError
from ferrule.numpy import formulas
from ferrule.ops.elementwise import invert
from ferrule.ops.pointwise import convert
from ferrule.ops.shape import reshape
from ferrule.scripting import effects, forms
from ferrule.scripting.blocks import Block, Failed, Traced, Variable, Variables, link, trace_block
from ferrule.scripting.forms import Form, Slots, Snapshot
from ferrule.source import user_location
from ferrule.trace.builder import enclosing_builders, is_tracing, state
from ferrule.trace.storage import Storage
from ferrule.trace.tracer import Tracer

Thunk = Callable[[], Any]
_RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    **{"Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le},
    **{"Gt": operator.gt, "GtE": operator.ge, "Is": operator.is_, "IsNot": operator.is_not},
}


def truth(value: Any) -> Any:
    """Returns `bool(value)`, as a traced bool if the value is not known while tracing."""
    if type(value) is Dim:
        value = _related("NotEq", value, 0)
    if type(value) is not Tracer:
        return bool(value)
    if not dims.same(value.size, 1):
        raise ShapeError(
            f"the truth value of {value.value.spec} is ambiguous", "Use .any() or .all()."
        )
    if (known := value.known()) is not None:
        return bool(known)
    if value.weak and value.dtype == dtypes.BOOL:
        return value
    return Tracer(convert(reshape(value.value, ()), dtypes.BOOL), weak=True)


def negated(value: Any) -> Any:
    holds = truth(value)
    return not holds if type(holds) is bool else Tracer(invert(holds.value), weak=True)


def place() -> str:
    return f"line {location.line}" if (location := user_location()) else "a line"


def branch(
    test: Any, then: Thunk, otherwise: Thunk, variables: Variables, mismatch: str = ""
) -> None:
    """Runs `then` or `otherwise`, or traces both into a branch if `test` is traced.

    With `mismatch`, a variable whose types conflict takes its type from `then`, and reading it
    after `otherwise` fails at run time with that message.
    """
    if type(holds := truth(test)) is bool:
        (then if holds else otherwise)()
        return
    where = f"the traced test on {place()}"
    taken, other = (
        trace_block(
            f"a branch of {where}",
            partial(_run, side, formulas.facts_of(holds.value, value)),
            variables.assigned,
            variables.kept,
        )
        for side, value in ((then, True), (otherwise, False))
    )
    going = [side for side in (taken, other) if not side.has_failed]
    merged = {each: _merged(each, going, where, mismatch) for each in variables.kept if going}
    arrays = list(dict.fromkeys(storage for side in going for storage in side.written))

    def replayed(side: Traced) -> list[Any]:
        moved, given = side.replay({}, {}), Slots()
        for variable, form in merged.items():
            given |= forms.slots(variable, side.ends.get(variable, _NOTHING), form, moved)
        given |= {x: moved(side.written[x]) if x in side.written else x.value for x in arrays}
        keys[:] = given
        return list(given.values())

    keys: list[Hashable] = []
    results = choose(holds.value, [partial(replayed, other), partial(replayed, taken)])
    if not going:
        if state.block and state.block.builder is state.builder:
            raise Failed
        raise TraceError(f"every branch of {where} raises, so the function has no result")
    settle(variables, merged, dict(zip(keys, results, strict=True)), going)


_NOTHING = Snapshot(Form(), {}, {})


def _run(side: Thunk, facts: list[Size], block: Block) -> None:
    block.builder.facts = facts
    side()


def _merged(variable: Variable, sides: list[Traced], where: str, mismatch: str) -> Form:
    first, *others = (side.ends[variable].form for side in sides)
    form = forms.joined(variable.name, first, others[0], where) if others else first
    if form.is_lost and mismatch and first.structure:
        sides[1].ends[variable] = _NOTHING
        return forms.optional(first, f"{variable.name} {mismatch}")
    return form


def settle(
    variables: Variables, found: dict[Variable, Form], given: Slots, paths: list[Traced]
) -> None:
    """Gives the variables and the arrays the values that a loop or a branch has left."""
    arrays: dict[Hashable, Storage] = {}
    for variable in variables.assigned:
        if variable in found:
            variable.value = forms.made(variable, found[variable], given, arrays)
        else:
            variable.drop()
    for path in paths:
        link(path.sharing, arrays)
        path.commit_doubts()
    for key, var in given.items():
        if isinstance(key, Storage):
            key.value = var


def chosen(test: Any, then: Thunk, otherwise: Thunk) -> Any:
    if type(holds := truth(test)) is bool:
        return then() if holds else otherwise()
    result = Variable(".value")
    first, second = (partial(_assign, result, each) for each in (then, otherwise))
    branch(holds, first, second, Variables([result], [result], []))
    return forms.read(result.value)


def _assign(variable: Variable, value: Thunk) -> None:
    variable.value = value()


def both(first: Any, second: Thunk) -> Any:
    facts: list[Size] = []

    def noted(value: Any) -> Any:
        if type(value) is Tracer and value.dtype == dtypes.BOOL and not value.ndim:
            facts.extend(formulas.facts_of(value.value))
        return value

    if type(holds := truth(first)) is bool:
        return second() if holds else first
    result = chosen(noted(holds), lambda: noted(second()), lambda: first)
    if (
        type(result) is Tracer
        and result.dtype == dtypes.BOOL
        and result.value.scope is state.builder
    ):
        next(enclosing_builders()).implied.setdefault(result.value, facts)
    return result


def either(first: Any, second: Thunk) -> Any:
    return chosen(first, lambda: first, second)


def compared(relations: tuple[str, ...], left: Any, right: Any, *later: Thunk) -> Any:
    holds = _related(relations[0], left, right)
    if not later:
        return holds
    return both(holds, lambda: compared(relations[1:], right, later[0](), *later[1:]))


def _related(relation: str, left: Any, right: Any) -> Any:
    if relation in ("In", "NotIn"):
        holds = _is_among(left, right)
        return holds if relation == "In" else negated(holds)
    try:
        return _RELATIONS[relation](left, right)
    except ShapeError:  # the bounds of a symbolic size cannot decide, so compare at run time
        if not (is_tracing() and Dim in (type(left), type(right))):
            raise
        return _RELATIONS[relation](dims.as_number(left), dims.as_number(right))


def _is_among(x: Any, items: Any) -> Any:
    if type(items) is Tracer:
        return truth((items == x).any())
    if not (type(x) is Tracer and type(items) in (tuple, list, set, frozenset)):
        return x in effects.iterated(items)
    tests = [truth(x == each) for each in items]
    return truth(sum(tests, False) > 0)
