"""Refuses a change to an argument's dict, list or attribute that the caller would not see."""

import dataclasses
import functools
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from ferrule import exact, nesting
from ferrule.errors import ReadOnlyError
from ferrule.trace.functions import parameter_names


def keeping_writes(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `function` to raise if it mutates a dict, list or dataclass among its arguments.

    Transforms flatten and rebuild the arguments, so the caller would not see such a change. The
    change is allowed if the function returns the changed container.
    """

    @functools.wraps(function, updated=())
    def checked(*args: Any, **kwargs: Any) -> Any:
        # Pass fresh copies, so that an outer `keeping_writes` does not see the same write again.
        leaves, structure = nesting.flatten((args, kwargs), sort_keys=False)
        positional, named = structure.unflatten(leaves)
        if not (before := list(containers({**dict(enumerate(positional)), **named}))):
            return function(*args, **kwargs)
        result = function(*positional, **named)
        returned = {id(container) for _, container, _ in containers({"": result})}
        for path, container, children in before:
            if id(container) not in returned and (key := _change(children, container)) is not None:
                first, *rest = *path, key
                if isinstance(first, int):
                    first = parameter_names(function, first + 1)[first]
                raise ReadOnlyError(
                    f"the function changes `{nesting.dotted([first, *rest])}` in a copy of its "
                    "argument, so the caller would not see the change",
                    f"Return the changed {type(container).__name__}, or change a copy of your own.",
                )
        return result

    return checked


def _children(value: Any) -> dict[Any, Any] | None:
    """Returns a container's children by key, or None for a leaf."""
    if nesting.is_leaf(value) or value is None:
        return None
    if dataclasses.is_dataclass(value):
        return exact.attributes(value)
    return dict(value) if isinstance(value, dict) else dict(enumerate(value))


def containers(
    children: dict[Any, Any], path: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Any, dict[Any, Any]]]:
    """Yields the path, the object and the current children of each mutable container."""
    for key, child in children.items():
        if (inner := _children(child)) is not None:
            if isinstance(child, dict | list | deque) or dataclasses.is_dataclass(child):
                yield (*path, key), child, inner
            yield from containers(inner, (*path, key))


def _change(before: dict[Any, Any], container: Any) -> Any:
    """Returns the first key that was set, added or deleted, or None if nothing changed."""
    after = _children(container) or {}
    is_kept = {key for key in before.keys() & after.keys() if before[key] is after[key]}
    return next((key for key in before | after if key not in is_kept), None)
