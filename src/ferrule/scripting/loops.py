"""`for` and `while`. A loop is traced as a loop if possible, and otherwise unrolled."""

import itertools
import sys
from collections.abc import Callable, Sized
from functools import partial
from typing import Any

from ferrule import dims
from ferrule.errors import FerruleError, TraceError
from ferrule.scripting import effects
from ferrule.scripting.blocks import Variable, Variables
from ferrule.scripting.branches import Thunk, both, branch, compared, negated, place, truth
from ferrule.scripting.staging import NO_STEP, FirstStepDiffers, Loop, Staged
from ferrule.scripting.steps import as_steps
from ferrule.source import is_users
from ferrule.trace import unrolling
from ferrule.trace.builder import is_tracing, state
from ferrule.trace.tracer import Tracer

#: Peel up to this many steps, as they may change a variable's type, say from None.
_MOST_PEELED = 2
#: Up to this many steps on only Python numbers run in Python, so their results are not traced.
_MOST_PLAIN_STEPS = 1000


def never() -> bool:
    return False


def for_loop(
    iterable: Any, body: Callable[[Any], None], stops: Thunk, variables: Variables
) -> None:
    if (steps := as_steps(iterable)) is None:
        _run_in_python(iterable, body, stops, variables)
        return

    def step(number: Any) -> Any:
        body(steps.item(number))
        return negated(stops())

    count = steps.count
    is_bound = type(count) is dims.Dim and dims.depends_on_data(count)
    _run(Loop(variables, step, dims.as_number(count) if is_bound else count), 0, True)


def while_loop(test: Thunk, body: Thunk, stops: Thunk, variables: Variables) -> None:
    def step(_: Any) -> Any:
        body()
        return both(negated(stops()), lambda: truth(test()))

    _run(Loop(variables, step, test=lambda: truth(test())), 0, truth(test()))


def _run(loop: Loop, start: int, goes_on: Any, peeled: int = 0) -> None:
    watch, next_try = _Watch(), start
    for number in itertools.count(start):
        is_going = goes_on
        if loop.count is not None:
            is_within = compared(("Lt",), number, loop.count)
            is_going = is_within is not False and both(goes_on, partial(truth, is_within))
        if (is_going := truth(is_going)) is False:
            return
        if is_tracing() and (number == next_try or type(is_going) is Tracer):
            # A traced `break` does not keep a loop of known length from being unrolled.
            is_known = type(loop.count) is int or (loop.count is None and is_going is True)
            try:
                if number == next_try or not is_known:
                    if _is_kept(
                        Staged(loop, number, is_going, peeled < _MOST_PEELED),
                        loop,
                        number,
                        is_going,
                        is_known,
                    ):
                        return
                    next_try = _MOST_PLAIN_STEPS
            except Exception as error:
                may_help = isinstance(error, FirstStepDiffers | NameError) and peeled < _MOST_PEELED
                watch.reason = error.__cause__ if isinstance(error, FirstStepDiffers) else error
                if not (may_help or is_known):
                    raise _cannot_unroll(watch.reason) from None
                peeled, next_try = peeled + may_help, number + may_help
            if not is_known:
                rest = partial(_after_step, loop, number, peeled)
                branch(is_going, rest, never, loop.variables, NO_STEP)
                return
        goes_on = _step_if(is_going, partial(loop.step, number), loop.variables)
        watch()


def _is_kept(staged: Staged, loop: Loop, number: int, is_going: Any, is_known: bool) -> bool:
    if is_known and staged.lost:
        raise TraceError(staged.lost)
    is_short = loop.count is None or (is_known and loop.count <= _MOST_PLAIN_STEPS)
    if is_going is True and is_short and number < _MOST_PLAIN_STEPS and staged.is_plain:
        return False
    staged.bind()
    return True


def _after_step(loop: Loop, number: int, peeled: int) -> None:
    _run(loop, number + 1, loop.step(number), peeled)


def _step_if(is_going: Any, step: Thunk, variables: Variables) -> Any:
    """Runs `step` if `is_going`, which may be traced, and returns whether the loop continues."""
    if is_going is True:
        return step()
    flag = Variable(".goes on")
    flag.value = False

    def flagged() -> None:
        flag.value = step()

    kept = dict.fromkeys([*variables.kept, *variables.carried, flag])
    branch(is_going, flagged, never, Variables([*variables.assigned, flag], list(kept), []))
    return flag.value


def _run_in_python(
    iterable: Any, body: Callable[[Any], None], stops: Thunk, variables: Variables
) -> None:
    goes_on, watch = True, _Watch()

    def step(item: Any) -> Any:
        body(item)
        return negated(stops())

    for item in effects.iterated(iterable):
        if (goes_on := _step_if(goes_on, partial(step, item), variables)) is False:
            return
        # Advancing an iterator is a side effect, unless it is over a container or a `Listed`.
        if goes_on is not True and not isinstance(iterable, Sized | Listed):
            raise TraceError(
                f"a traced test cannot end a loop over a {type(iterable).__name__}",
                "Loop over a range, an array or a list.",
            )
        watch()


class Listed:
    """Wraps a `zip`, `enumerate` or the like over containers, which only its loop can advance."""

    def __init__(self, iterator: Any) -> None:
        self._iterator = iterator

    def __iter__(self) -> Any:
        return self._iterator


def _cannot_unroll(error: Any) -> Any:
    if isinstance(error, TraceError):
        error.hint = (
            f"The loop on {place()} cannot be unrolled, as its length is not known while tracing. "
            f"{error.hint}"
        ).strip()
    return error


class _Watch:
    """Warns once, with the reason, if a loop has been unrolled into many operations."""

    def __init__(self) -> None:
        self._builder = state.builder
        self.reason: BaseException | None = None
        self._start = len(self._builder.equations) if self._builder else 0

    def __call__(self) -> None:
        if (
            not self._builder
            or len(self._builder.equations) - self._start <= unrolling.MOST_UNROLLED
        ):
            return
        self._builder, frame = None, sys._getframe()
        while frame.f_back and not is_users(frame):
            frame = frame.f_back
        error = self.reason
        why = f"{type(error).__name__}: {error}" if error else "it runs over Python's objects"
        if isinstance(error, FerruleError):
            why = f"{error.message}, at {error.location}"
        unrolling.warn(frame, frame.f_lineno, f"script could not keep it as a loop: {why}")
