"""The hooks that rewritten code calls."""

import functools
import itertools
import sys
import types
from collections.abc import Sized
from typing import Any

from ferrule import errors
from ferrule.control.checks import require
from ferrule.errors import CheckError, TraceError
from ferrule.scripting import effects, steps
from ferrule.scripting.access import attributes, items
from ferrule.scripting.blocks import Failed, variables
from ferrule.scripting.branches import Thunk, both, branch, chosen, compared, either, negated, truth
from ferrule.scripting.calls import call
from ferrule.scripting.effects import effect, entered, fresh, iterated
from ferrule.scripting.folds import fold
from ferrule.scripting.forms import UNBOUND, Unsettled, read
from ferrule.scripting.loops import Listed, for_loop, never, while_loop
from ferrule.scripting.numbers import modulo, shown
from ferrule.scripting.rewriting import is_rewritten
from ferrule.trace.builder import constant, is_tracing, state

__all__ = [
    "UNBOUND",
    "asserted",
    "attributes",
    "both",
    "branch",
    "call",
    "chosen",
    "compared",
    "effect",
    "either",
    "entered",
    "fold",
    "for_loop",
    "fresh",
    "handling",
    "items",
    "iterated",
    "loop_call",
    "modulo",
    "negated",
    "never",
    "raised",
    "read",
    "rebinding",
    "result",
    "shown",
    "statement_call",
    "truth",
    "updated",
    "variables",
    "while_loop",
]


def loop_call(function: Any) -> Any:
    """Does `call` for a function that makes a loop's iterable, such as `range`."""

    def made(*args: Any, **options: Any) -> Any:
        if is_tracing() and (found := steps.made_by(function, args, options)):
            return found
        is_ours = function in (zip, enumerate, reversed, itertools.product)
        are_listed = all(isinstance(x, Sized | int | Listed | steps.Steps) for x in args)
        given = [x.plain() if type(x) is steps.Steps else x for x in args]
        iterable = call(function)(*given, **options)
        return Listed(iterable) if is_ours and are_listed else iterable

    return made


def statement_call(function: Any) -> Any:
    """Does `call` for a call whose result is unused."""
    found = call(function)
    is_as_written = found is function and not (
        type(found) is types.FunctionType and is_rewritten(found)
    )
    return found if is_as_written else functools.partial(_discard, found)


def _discard(function: Any, /, *args: Any, **options: Any) -> None:
    function(*args, **options)


def updated(value: Any) -> Any:
    """Is called on a variable's value before `+=` or the like, to detect mutation."""
    value = read(value)
    if hasattr(type(value), "__iadd__") or hasattr(type(value), "__ior__"):
        effects.changing(value)
    return value


def rebinding(closure: Any) -> None:
    """Is called before a `nonlocal` assignment, and raises if a traced block cannot carry it."""
    block = state.block
    while block:
        if id(closure.__closure__[0]) not in block.cells:
            effect(f"assigns `{closure.__code__.co_freevars[0]}` outside its function")
        block = block.parent


def result(value: Any, always_returns: bool) -> Any:
    if sys._getframe(2).f_code is _discard.__code__:  # an unused result need not have one type
        return None
    if type(value) is Unsettled and value.is_bound:
        if always_returns or value.value is None:
            return value.value
        require(value.is_bound, CheckError, "the function ends without a result on this path")
        return value.value
    return None if value is UNBOUND else read(value)


def handling() -> None:
    """Starts each `except` block, and re-raises tracing errors past the user's handler."""
    if isinstance(error := sys.exception(), TraceError | Failed):
        raise error


def _text(message: Thunk, source: str) -> str:
    """Evaluates a message, or returns its `source` text if it would show traced values."""
    try:
        text = str(message())
    except TraceError:
        return source
    return source if "Tracer(" in text else text


def _is_conditional() -> bool:
    return bool(state.block) and state.block.builder is state.builder


def asserted(test: Any, message: Thunk | None, source: str) -> None:
    if (holds := truth(test)) is True:
        return
    if holds is False and not _is_conditional():
        raise AssertionError(message()) if message else AssertionError
    text = _text(message, source) if message else source
    require(constant(False) if holds is False else holds.value, errors.raised(AssertionError), text)
    if holds is False:
        raise Failed


def raised(error: Thunk, kind: Thunk | None, source: str) -> Any:
    """Returns the exception to raise.

    In a traced block, emits a failing check and ends the block.
    """
    if not _is_conditional():
        return error()
    try:
        found = error()
    except TraceError:
        found = kind() if kind else Exception
        found = found if isinstance(found, type) and issubclass(found, Exception) else Exception
    own = found if isinstance(found, type) else type(found)
    text = source if found is own else _text(lambda: found, source)
    is_built_in = own.__module__ == "builtins" or text is source
    require(constant(False), errors.raised(own), text if is_built_in else f"{own.__name__}: {text}")
    raise Failed
