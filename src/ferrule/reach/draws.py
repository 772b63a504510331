"""Refuses a draw from NumPy's or Python's generators that a trace would freeze."""

import contextlib
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from ferrule.errors import TraceError
from ferrule.reach.code import is_library
from ferrule.reach.walk import Reach
from ferrule.source import Location, user_location

Result = TypeVar("Result")

#: Without a seed, these take one from the operating system.
_MAKERS = frozenset(
    [
        *(
            "default_rng",
            "RandomState",
            "SeedSequence",
            "seed",
            "Random",
            "SystemRandom",
            "secrets",
        ),
        *("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"),
    ]
)
#: With these, code can set a generator's state before it draws, and so always draw the same.
_SEEDERS = frozenset(["seed", "RandomState", "set_state", "setstate", "deepcopy"])
_ENTROPY = random.SystemRandom.getrandbits.__code__, random.SystemRandom.random.__code__


def refusing_draws(
    repeater: str, function: Any, trace: Callable[[], Result], fingerprint: Callable[[Result], Any]
) -> Result:
    """Returns `trace()`, but raises if `function` drew random numbers that would then be frozen.

    `repeater` names what will run the trace many times, such as "jit", for the error.
    """
    reach = Reach([("the function", function)])
    states = _states(reach)
    before = {source: state() for source, state in states.items()}
    is_system = any(isinstance(each, random.SystemRandom) for each in reach.generators.values())
    unseeded: list[Location | None] = []

    def note_entropy(frame: FrameType, event: str, _: Any) -> None:
        is_unseeded = frame.f_code is random.Random.seed.__code__ and frame.f_locals["a"] is None
        if event == "call" and (is_unseeded or frame.f_code in _ENTROPY):
            unseeded.append(user_location(frame))

    may_ask = is_system or _MAKERS & reach.names
    with _observing(note_entropy) if may_ask else contextlib.nullcontext():
        result = trace()
    source = next((source for source, state in states.items() if state() != before[source]), None)
    if not (source or unseeded):
        return result
    if _SEEDERS & reach.names and fingerprint(trace()) == fingerprint(result):
        return result
    raise TraceError(
        f"{repeater} traces its function once, so a draw from "
        f"{source or 'a generator that has no seed'} would be the same every time",
        "Draw with fr.random from a key, or draw outside and pass the values in. For values that "
        "are meant to be fixed, make np.random.default_rng(seed) inside the function.",
        _line_that_changes(states[source], trace) if source else unseeded[0],
    )


def _states(reach: Reach) -> dict[str, Callable[[], Any]]:
    """Returns a state getter for each generator that the function can draw from."""
    states: dict[str, Callable[[], Any]] = {}
    # Other threads may use the global generators, so then watch those only if the code names them.
    if threading.active_count() == 1 or reach.names & {"random", "rvs", "sample", "shuffle"}:
        states["np.random"] = lambda: pickle.dumps(np.random.get_state(legacy=False))
        states["Python's random"] = random.getstate
    for label, generator in reach.generators.items():
        if not isinstance(generator, random.SystemRandom):  # which has no state
            states[f"`{label}`"] = partial(pickle.dumps, generator)
    return states


@contextlib.contextmanager
def _observing(observer: Callable[[FrameType, str, Any], None]) -> Iterator[None]:
    """Calls `observer` on each Python call, through a free profile or trace hook."""
    hooks = (sys.getprofile, sys.setprofile), (sys.gettrace, sys.settrace)
    install: Any = next((put for get, put in hooks if get() is None), lambda _: None)
    install(observer)
    try:
        yield
    finally:
        install(None)


def _line_that_changes(state: Callable[[], Any], trace: Callable[[], Any]) -> Location | None:
    """Traces again, checking the generator after each user line, to find the line that draws."""
    before, lines = state(), list[Location | None]()

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        if is_library(frame.f_globals.get("__name__", "builtins")):
            return None
        if state() == before:
            lines.append(Location(frame.f_code.co_filename, frame.f_lineno))
            return on_line
        sys.settrace(None)
        return None

    debugger = sys.gettrace()
    sys.settrace(on_line)
    try:
        with contextlib.suppress(Exception):  # the draw is the error to report
            trace()
    finally:
        sys.settrace(debugger)
    return lines[-1] if lines else None
