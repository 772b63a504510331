"""Logs why a function is traced, to the logger `ferrule.jit`."""

import logging
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from ferrule import nesting
from ferrule.compiler.signature import positional_names
from ferrule.exact import Exact
from ferrule.runtime.array import Placement
from ferrule.source import user_location
from ferrule.trace.operands import Form

_log = logging.getLogger("ferrule.jit")
_MOST_LISTED = 5


class Key(NamedTuple):
    """The signature of a call, by which `jit` looks up compiled code."""

    #: The structure of (args, kwargs), with None for each static argument.
    structure: nesting.Structure
    #: The exact dict keys, as `structure` treats 1 and 1.0 as the same key.
    keys: Exact
    placements: tuple[Placement, ...]
    #: For each leaf: the type of a Python number, the value of a bool, or None for an array.
    scalars: tuple[type | bool | None, ...]
    forms: tuple[Form, ...]
    #: From `static_key`.
    statics: tuple[Any, ...]
    #: The floating-point errors that `np.errstate` raises.
    raises: str


def log_trace(function: Callable[..., Any], key: Key, earlier: Collection[Key]) -> None:
    if not _log.isEnabledFor(logging.INFO):
        return
    name, place = getattr(function, "__qualname__", repr(function)), user_location()
    if not earlier:
        _log.debug("tracing %s for the first time, at %s", name, place)
        return
    names = positional_names(function)
    # Compare with the closest earlier signature, preferring the latest.
    changes = min((list(_changes(old, key, names)) for old in reversed(list(earlier))), key=len)
    listed = _listed(changes)
    _log.info("tracing %s again, as signature %d: %s\n  %s", name, len(earlier) + 1, listed, place)


def log_stale(function: Callable[..., Any], labels: list[str]) -> None:
    name = getattr(function, "__qualname__", repr(function))
    listed = _listed([f"`{label}` has changed" for label in labels])
    _log.info("tracing %s again: %s\n  %s", name, listed, user_location())


def _listed(changes: list[str]) -> str:
    more = [f"and {len(changes) - _MOST_LISTED} more"] * (len(changes) > _MOST_LISTED)
    return "; ".join(changes[:_MOST_LISTED] + more)


def _changes(old: Key, new: Key, names: list[str]) -> Iterator[str]:
    if old.raises != new.raises:
        yield f"np.errstate raises {new.raises or 'nothing'}, and raised {old.raises or 'nothing'}"
    before, after = _described(old, names), _described(new, names)
    differing = [name for name in before | after if before.get(name) != after.get(name)]
    for name in differing:
        yield f"{name} was {before.get(name, 'absent')} and is {after.get(name, 'absent')}"
    if old.structure != new.structure and before.keys() == after.keys():
        yield f"the arguments were {_layout(old)} and are {_layout(new)}"
    elif not differing:
        yield "a static argument is not equal to an earlier one that prints the same"


def _layout(key: Key) -> str:
    args, kwargs = key.structure.children()
    return nesting.show(args) + (f" with {nesting.show(kwargs)}" if kwargs.num_children else "")


def _described(key: Key, names: list[str]) -> dict[str, str]:
    def named(parameter: int | str) -> str:
        if isinstance(parameter, str):
            return parameter
        return names[parameter] if parameter < len(names) else f"argument {parameter}"

    found = {}
    leaves = zip(key.structure.paths(), key.placements, key.scalars, key.forms, strict=True)
    for path, where, scalar, form in leaves:
        kind = f"a Python {scalar.__name__}" if isinstance(scalar, type) else scalar
        name = nesting.dotted([named(path[1]), *path[2:]])
        notes = " as an ndarray" * form.is_0d_array + " not in C order" * bool(form.order)
        found[f"`{name}`"] = f"{where.spec if kind is None else kind}{notes}"
    for name, value in nesting.static_attributes(key.structure).items():
        found[f"`{name}`"] = repr(value)
    for parameter, value in key.statics:
        found[f"the static `{named(parameter)}`"] = repr(value)
    return found
