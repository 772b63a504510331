"""Tells a call's static and donated arguments from the others."""

import inspect
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ferrule import tree
from ferrule.errors import ArgumentError
from ferrule.trace.operands import is_array


def positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # many built-in functions do not tell
        return []
    return [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]


class Selection:
    """Some parameters of a function, whether a call passes them by position or by name."""

    def __init__(
        self, function: Callable[..., Any], what: str, numbers: Any, names: Any = ()
    ) -> None:
        self.numbers = set(numbers if isinstance(numbers, Iterable) else [numbers])
        self.names = {names} if isinstance(names, str) else set(names)
        if not self:
            return
        parameters = inspect.signature(function).parameters.values()
        kinds = {parameter.kind for parameter in parameters}
        positional = positional_names(function)
        unknown: list[Any] = []
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            unknown += [
                n for n in self.numbers if n not in range(-len(positional), len(positional))
            ]
            self.numbers = {n + len(positional) if n < 0 else n for n in self.numbers}
        if inspect.Parameter.VAR_KEYWORD not in kinds:
            unknown += self.names - {parameter.name for parameter in parameters}
        if unknown:
            raise ArgumentError(f"jit: the function has no parameter {unknown[0]!r} to make {what}")
        for number, name in enumerate(positional):
            if number in self.numbers or name in self.names:
                self.numbers.add(number)
                self.names.add(name)

    def __bool__(self) -> bool:
        return bool(self.numbers or self.names)

    def pick(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[Any, Any]:
        """The selected arguments, by position or name."""
        chosen = {
            n: x for n, x in enumerate(args) if n in self.numbers or n - len(args) in self.numbers
        }
        return {**chosen, **{name: x for name, x in kwargs.items() if name in self.names}}


def replaced(args: tuple[Any, ...], kwargs: dict[str, Any], new: dict[Any, Any]) -> tuple[Any, Any]:
    return tuple(new.get(n, x) for n, x in enumerate(args)), {
        k: new.get(k, x) for k, x in kwargs.items()
    }


def static_key(statics: dict[Any, Any]) -> tuple[Any, ...]:
    """Keeps apart values that are equal but act differently: 1, 1.0 and True, or 0.0 and -0.0."""
    leaves, structure = tree.flatten(statics, sort_keys=False)
    for leaf in leaves:
        if is_array(leaf) or not isinstance(leaf, Hashable):
            raise ArgumentError(
                f"jit: a static argument must be hashable, and a {type(leaf).__name__} is not",
                "Pass a tuple, or leave the argument out of static_argnums.",
            )
    return structure, tuple((type(x), x if x == x and x != 0 else repr(x)) for x in leaves)
