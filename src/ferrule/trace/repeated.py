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
    """As `trace`. It raises, and names `repeater`, if the function draws random numbers."""
    return refusing_draws(
        repeater, function, lambda: trace(function, args, kwargs, **options), _fingerprint
    )


def _fingerprint(traced: tuple[Program, list[Var]]) -> Any:
    """Programs themselves differ if each trace makes a callback or a custom rule anew."""
    primitives = [equation.primitive for equation in traced[0].walk()]
    return str(traced[0]), [each for each in primitives if isinstance(each, Constant)]
