"""`script`, and the function that it gives."""

import functools
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ferrule.errors import ArgumentError
from ferrule.reach.code import is_own
from ferrule.reach.walk import Reach
from ferrule.scripting import calls, effects, sources
from ferrule.trace.builder import is_tracing
from ferrule.trace.functions import require_function

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Script(calls.Wrapper):
    _reaches = ("function",)

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        functools.update_wrapper(self, function, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not is_tracing():
            return self.function(*args, **kwargs)
        with effects.running():
            return calls.entry(self.function)(*args, **kwargs)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        from ferrule.pickling import reduced

        return reduced(self)

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickles the source too, as another process may lack a notebook's or a script's."""
        reached = Reach([("the function", self.function)]).functions
        return self.function, sources.packed(each.__code__ for each in reached)

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        Script.__init__(self, saved[0])
        sources.unpack(saved[1])


def script(f: _Function) -> _Function:
    """Returns `f` with its `for`, `while` and `if` traced as loops and branches.

    It rewrites the source of `f`, and of your functions that `f` calls. Outside a trace, the result
    simply calls `f`.

    >>> @fr.script
    ... def halvings(x):
    ...     count = 0
    ...     while x > 1:
    ...         x, count = x / 2, count + 1
    ...     return count
    >>> halvings(10.0)
    4
    """
    require_function("script: f", f)
    if isinstance(f, Script):
        return cast(_Function, f)
    if is_own(getattr(f, "__globals__", {}).get("__name__", type(f).__module__)):
        raise ArgumentError(
            "script: takes your own function, not one that Ferrule has made",
            "Put it innermost, as in fr.jit(fr.grad(fr.script(f))).",
        )
    return cast(_Function, Script(f))
