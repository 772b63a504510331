"""Traces the body of a Python loop until its variables keep their types, and binds the loop."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

from ferrule import dims, dtypes
from ferrule.control.counters import COUNTER_LIMIT, LARGEST_INCREMENT
from ferrule.control.scan import scan_over
from ferrule.control.sizes import bound_size
from ferrule.control.while_loop import loop_while
from ferrule.dims import Size
from ferrule.errors import TraceError
from ferrule.ir import Var
from ferrule.numpy import formulas
from ferrule.ops.elementwise import bitwise_and, less
from ferrule.ops.pointwise import add, subtract
from ferrule.ops.shape import size_value
from ferrule.scripting import forms
from ferrule.scripting.blocks import (
    Block,
    Sharing,
    Traced,
    Variable,
    Variables,
    link,
    sharing_among,
    trace_block,
)
from ferrule.scripting.branches import place, settle
from ferrule.scripting.forms import Form, Leaf, Slots, Snapshot
from ferrule.spec import Spec
from ferrule.trace import intervals
from ferrule.trace.operands import to_var
from ferrule.trace.storage import Storage
from ferrule.trace.tracer import Tracer

#: A loop that may be longer is a `While`, which Ctrl-C can end at any step.
_MOST_COUNTED = 2**30
_NUMBER = "the number of the step"


class FirstStepDiffers(Exception):
    """Tracing may succeed after peeling a step. The `__cause__` is the error to raise otherwise."""


@dataclass(frozen=True)
class Loop:
    variables: Variables
    #: Runs the step with this number, and returns whether to continue, apart from `count`.
    step: Callable[[Any], Any]
    #: The trip count, or None if only `step` ends the loop.
    count: Any = None
    #: The condition of a `while`, which holds whenever a step starts.
    test: Callable[[], Any] | None = None


class Staged:
    """A traced loop from step `start` on, which is entered if `is_going`."""

    def __init__(self, loop: Loop, start: int, is_going: Any, may_peel: bool) -> None:
        self._may_peel = may_peel
        self._loop, self._start, self._is_going = loop, start, is_going
        self._where = f"the loop on {place()}"
        _, kept, carried = loop.variables
        self._used = list(dict.fromkeys([*carried, *kept]))
        self._first = {x: forms.snapshot(x.name, x.value, x.value) for x in self._used}
        self._forms = {each: _first_guess(self._first[each].form) for each in carried}
        self._sharing: Sharing = sharing_among(self._first, lambda _: True)
        self._placeholders: Slots = {}
        self._goes_on: Var | None = None
        self._untouched: set[Variable] = set()
        self.traced = self._trace()
        try:
            while self._widen():
                self.traced = self._trace()
        except Exception as error:
            raise FirstStepDiffers from error

    def _trace(self) -> Traced:
        assigned = self._loop.variables.assigned
        return trace_block(self._where, self._step, assigned, self._used, repeats=True)

    def _step(self, block: Block) -> list[Var]:
        given = self._placeholders = {_NUMBER: block.placeholder(Spec((), dtypes.INT64))}
        arrays: dict[Hashable, Storage] = {}
        for variable in self._loop.variables.assigned:
            if (form := self._forms.get(variable)) is None:
                variable.drop()
                continue
            given |= {key: block.placeholder(spec) for key, spec in forms.specs(variable, form)}
            variable.value = forms.made(variable, form, given, arrays)
        link(self._sharing, arrays)
        began, number = {each: each.value for each in self._forms}, self._number(block)
        block.builder.facts = self._facts()
        goes_on = self._loop.step(number)
        self._untouched = {each for each, value in began.items() if each.value is value}
        self._goes_on = None if goes_on is True else to_var(goes_on)
        return [self._goes_on] if self._goes_on else []

    def _facts(self) -> list[Size]:
        """Traces the `while` test separately, for facts on sizes.

        A test with effects gives none.
        """
        test, assigned, facts = self._loop.test, self._loop.variables.assigned, list[Size]()
        before = [each.value for each in assigned]

        def run(_: Block) -> None:
            holds = test() if test else None
            is_same = all(x.value is value for x, value in zip(assigned, before, strict=True))
            if is_same and type(holds) is Tracer:
                facts.extend(formulas.facts_of(holds.value))

        try:
            return [] if not test or trace_block(self._where, run, assigned, []).written else facts
        except TraceError:  # the test reads a variable that is not carried, as no step reads it
            return []

    def _number(self, block: Block) -> Tracer:
        number, count = Tracer(self._placeholders[_NUMBER], weak=True), self._loop.count
        last = intervals.LARGEST_COUNT if count is None else intervals.of(count)[1] - 1
        number.bounds = self._start, max(min(last, intervals.LARGEST_COUNT), self._start)
        formula = formulas.of(count.value) if type(count) is Tracer else count
        high: Any = number.bounds[1] if count is None else formula - 1
        block.builder.ranges[str(formulas.of(number.value))] = self._start, high
        return number

    def _widen(self) -> bool:
        """Widens the carries' forms to cover the step's results. Returns whether any changed."""
        if self.traced.has_failed:
            raise TraceError(f"every step of {self._where} raises")
        before = dict(self._forms), self._among_carries()
        for variable, old in before[0].items():
            new = self.traced.ends[variable].form
            self._forms[variable] = form = _widened(variable.name, old, new, self._where)
            # If a step's result would need a cast, peeling may give the variable its final type.
            is_coerced = new.structure and _has_types_of(old, form) and not _has_types_of(new, form)
            if (form.is_lost and not (old.is_lost or new.is_lost)) or (
                is_coerced and self._may_peel
            ):
                raise TraceError(
                    f"a step of {self._where} changes {variable.name} from {old} to {new}"
                )
        self._sharing |= self.traced.sharing
        return before != (self._forms, self._among_carries())

    def _among_carries(self) -> Sharing:
        def is_made(node: Any) -> bool:
            form = None if isinstance(node, Storage) else self._forms.get(node[0], Form())
            return form is None or (node[1] < len(form.leaves) and not form.leaves[node[1]].same)

        return {pair for pair in self._sharing if all(map(is_made, pair))}

    @property
    def lost(self) -> str:
        """The reason why a variable that is read after the loop has no value there, or ""."""
        ends = (self.traced.ends[each].form for each in self._loop.variables.kept)
        return next((each.problem for each in ends if each.is_lost and not each.same), "")

    @property
    def is_plain(self) -> bool:
        """Whether the loop works only on Python numbers, and has no inner loop."""
        equations = list(self.traced.program.walk())
        starts = (leaf for x in self._forms for leaf in self._first[x].form.leaves)
        return (
            set(self.traced.captured) <= set(self._placeholders.values())
            and not any(leaf.same and type(leaf.same.value) is Tracer for leaf in starts)
            and not any(hasattr(each.primitive, "carries") for each in equations)
            and not any(var.ndim for each in equations for var in each.results)
        )

    def _results(self) -> tuple[dict[Variable, Form], dict[Variable, Form]]:
        """Returns the form of each variable in the loop's carries, and after the loop."""
        carried, final = dict(self._forms), {}
        for variable in self._used:
            first, end = self._first[variable].form, self.traced.ends[variable].form
            if variable in self._untouched:
                final[variable] = first
            elif variable in carried:
                is_sure = self._is_going is True and _has_types_of(end, carried[variable])
                final[variable] = end if is_sure else carried[variable]
            else:
                form = end
                if self._is_going is not True:
                    form = forms.joined(variable.name, first, end, self._where)
                if self._is_going is True or form.is_lost:
                    self._first[variable] = Snapshot(Form(), {}, {})
                if form.is_lost and end.structure:
                    form = forms.optional(end, f"{variable.name} {NO_STEP}")
                carried[variable] = final[variable] = form
        return carried, final

    def bind(self) -> None:
        (carried, final), traced = self._results(), self.traced
        first: Slots = {_NUMBER: size_value(self._start)}
        for variable, form in carried.items():
            first |= forms.slots(variable, self._first[variable], form, lambda var: var)
        first |= {storage: storage.value for storage in traced.written}

        def step(values: list[Var]) -> tuple[list[Var], Var | None]:
            state = dict(zip(first, values, strict=True))
            moved = traced.replay({x: state[key] for key, x in self._placeholders.items()}, state)
            after: Slots = {_NUMBER: add(state[_NUMBER], 1)}
            for variable, form in carried.items():
                after |= forms.slots(variable, traced.ends[variable], form, moved)
            after |= {storage: moved(var) for storage, var in traced.written.items()}
            return [after[key] for key in first], self._goes_on and moved(self._goes_on)

        if (length := self._length()) is None:
            last = self._as_while(step, list(first.values()))
        else:
            last = scan_over(lambda state, _: (step(state)[0], []), [*first.values()], [], length)[
                0
            ]
        sharing = traced.sharing if self._is_going is True else self._sharing
        kept = {each: final[each] for each in self._loop.variables.kept}
        results = dict(zip(first, last, strict=True))
        settle(self._loop.variables, kept, results, [traced._replace(sharing=sharing)])

    def _length(self) -> Size | None:
        count = self._loop.count
        if count is None or self._goes_on:
            return None
        if type(count) is not Tracer:
            return dims.maximum(count - self._start, 0)
        low, high = (max(end - self._start, 0) for end in intervals.of(count))
        if high > _MOST_COUNTED:
            return None
        if low == high:
            return int(low)
        key = str(formulas.of(count.value) - self._start), 1, low, high

        def value() -> Var:
            # Clip, as code runs on after a failed check, with integers outside their bounds.
            steps = subtract(count.value, self._start) if self._start else count.value
            return Tracer(steps).clip(low, high).value

        return bound_size(key, value, (low, high), None)

    def _as_while(self, step: Callable[[list[Var]], Any], first: list[Var]) -> list[Var]:
        count = None if self._loop.count is None else to_var(self._loop.count)

        def tested(state: list[Var]) -> list[Var]:
            after, goes_on = step(state[1:])
            tests = [x for x in (goes_on, count and less(after[0], count)) if x] or [to_var(True)]
            holds = functools.reduce(bitwise_and, tests)
            return [holds, *after]

        return loop_while(tested, [to_var(self._is_going), *first])[1:]


NO_STEP = "has another type or no value, as the loop took no step"


def _first_guess(form: Form) -> Form:
    """Guesses a carry's form: numbers change, while an array may stay the same object."""
    if not (form.structure and form.structure.is_leaf()):
        return form
    (leaf,) = form.leaves
    if leaf.is_array or leaf.spec is None:
        return form
    return replace(
        form, same=None, leaves=(replace(leaf, same=None, bounds=_counting(leaf.bounds)),)
    )


def _counting(bounds: intervals.Interval | None) -> intervals.Interval | None:
    """Widens bounds for a counter. No loop runs long enough for small steps to pass the limit."""
    if bounds is None:
        return None
    limit = COUNTER_LIMIT + LARGEST_INCREMENT
    low = max(bounds[0], -COUNTER_LIMIT) if bounds[0] >= -limit else intervals.INT64[0]
    return low, COUNTER_LIMIT if bounds[1] <= limit else intervals.INT64[1]


def _widened(name: str, old: Form, new: Form, where: str) -> Form:
    form = forms.joined(name, old, new, where)
    if form.same or form.structure is None:
        return old if old.is_lost else form
    if old.structure is None or new.structure is None:
        return replace(
            form, leaves=tuple(replace(x, bounds=_counting(x.bounds)) for x in form.leaves)
        )
    return replace(form, leaves=tuple(map(_with_wide_bounds, form.leaves, old.leaves)))


def _with_wide_bounds(leaf: Leaf, old: Leaf) -> Leaf:
    bounds = leaf.bounds if leaf.same else _counting(leaf.bounds)
    if bounds and old.bounds and bounds[0] < old.bounds[0]:
        bounds = 0 if bounds[0] >= 0 else min(bounds[0], -COUNTER_LIMIT), bounds[1]
    return replace(leaf, bounds=bounds)


def _has_types_of(form: Form, other: Form) -> bool:
    types = [[(x.spec, x.weak) for x in each.leaves] for each in (form, other)]
    return form.structure == other.structure and types[0] == types[1]
