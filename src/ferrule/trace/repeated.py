"""Traces a function whose program will run many times, as a loop's step does."""

from collections.abc import Callable, Sequence
from typing import Any

from ferrule.ir import Constant, Program, Var
from ferrule.reach.draws import refusing_draws
from ferrule.trace.functions import trace


def trace_repeated(
    repeater: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any] | None = None,
    **options: Any,
) -> tuple[Program, list[Var]]:
    """Like `trace`, but raises an error naming `repeater` if the function draws random numbers."""
    return refusing_draws(
        repeater, function, lambda: trace(function, args, kwargs, **options), _fingerprint
    )


def _fingerprint(traced: tuple[Program, list[Var]]) -> Any:
    """Returns a key for comparing two traces.

    `Program` equality is too strict: it fails if each trace creates a new callback or custom rule.
    """
    primitives = [equation.primitive for equation in traced[0].walk()]
    return str(traced[0]), [each for each in primitives if isinstance(each, Constant)]
