"""A hash of a Python value or function that is the same on every machine and in every process.

A user's function is hashed by its source and the values that it refers to, a library's by name.
"""

import hashlib
import pathlib
import re
import types
from collections.abc import Iterator, Sized
from typing import Any

import numpy as np

from ferrule import exact
from ferrule.reach import objects
from ferrule.reach.code import is_library, is_own, names_in, package_of
from ferrule.reach.definitions import WRITING_METHODS, source_of
from ferrule.reach.walk import REFLECTIVE, Reach

#: Deeper objects are hashed by type alone, to stay within Python's recursion limit.
_MOST_DEPTH = 100
#: Attributes that Python adds to classes and modules. Some hold paths, or vary by version.
_IS_SPECIAL = re.compile(r"__\w+__$|_abc_impl$")


def digest(value: Any) -> str:
    hasher = _Hasher(value)
    # The first pass finds the places that the code writes to, so that the second can skip them.
    hasher.digest(value)
    hasher.seen.clear()
    return hasher.digest(value)


class _Hasher:
    def __init__(self, root: Any) -> None:
        self._names = Reach([("", root)]).names
        self._depth = 0
        #: Digests by id. Each entry keeps its object alive, so that the id is not reused.
        self.seen: dict[int, tuple[Any, str]] = {}
        #: The places that the code assigns, and those that it fills. Attributes have the owner
        #: None.
        self._assigned: set[tuple[int | None, str]] = set()
        self._filled: set[tuple[int | None, str]] = set()

    def digest(self, value: Any) -> str:
        if type(value) in objects.PLAIN:
            return _hash(hex(value) if type(value) is int else repr(value))
        if id(value) not in self.seen:
            self.seen[id(value)] = value, _name(type(value))  # stands in during a cycle
            if self._depth < _MOST_DEPTH:
                self._depth += 1
                parts = [_name(type(value)), *map(self.digest, self._parts(value))]
                self.seen[id(value)] = value, _hash(" ".join(parts))
                self._depth -= 1
        return self.seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            yield from (value.dtype.name, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, np.dtype | pathlib.PurePath):
            yield value.name
        elif isinstance(value, objects.OPAQUE + objects.GENERATORS):
            return
        elif isinstance(value, types.FunctionType):
            yield from self._function(value)
        elif isinstance(value, types.MethodType | types.BuiltinMethodType):
            yield getattr(value, "__func__", value.__name__)
            is_log = value.__name__ in WRITING_METHODS and isinstance(value.__self__, Sized)
            yield None if is_log else value.__self__
        elif isinstance(value, type | types.ModuleType):
            is_class = isinstance(value, type)
            yield _name(value) if is_class else package_of(value.__name__)
            if not is_library(value.__module__ if is_class else value.__name__):
                yield from (getattr(value, "__bases__", ()), self._named(vars(value)))
        elif isinstance(value, property | staticmethod | classmethod):
            yield value.fget if isinstance(value, property) else value.__func__
        elif isinstance(value, np.ufunc):
            yield value.__name__
        else:
            yield from self._instance(value)

    def _function(self, function: types.FunctionType) -> Iterator[Any]:
        scope, code = function.__globals__, function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        if is_library(scope.get("__name__")):
            yield _name(function)
            if not (objects.is_module_member(function) and is_library(function.__module__)):
                yield from map(objects.contents, cells.values())
            return
        source = source_of(function)
        yield from (source.text, function.__defaults__, function.__kwdefaults__)
        owners: dict[str, Any] = {name: scope for name in names_in(code).globals if name in scope}
        owners |= cells
        for places, names in (self._assigned, source.assigned), (self._filled, source.filled):
            places |= {(id(owners[name]), name) for name in names if name in owners}
            places |= {(None, name.rpartition(".")[2]) for name in names if "." in name}
        for name, owner in sorted(owners.items(), key=lambda pair: pair[0]):
            value = scope[name] if owner is scope else objects.contents(owner)
            if not (_IS_SPECIAL.match(name) or self._is_output((id(owner), name), value)):
                yield from (name, value)

    def _is_output(self, place: tuple[int | None, str], value: Any) -> bool:
        """Whether the code writes to `place`, as to a counter or cache. Those are not hashed."""
        is_container = isinstance(value, Sized) and is_library(type(value).__module__)
        return place in self._assigned or (is_container and place in self._filled)

    def _instance(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        yield kind
        if isinstance(value, set | frozenset):
            yield from sorted(map(self.digest, value))
        elif isinstance(value, dict):
            yield from (part for pair in dict.items(value) for part in pair)
        elif isinstance(value, tuple | list):
            yield from value
        elif hasattr(kind, "__array__") and is_own(kind.__module__):
            yield np.asarray(value)
        elif is_own(kind.__module__) and hasattr(kind, "_reaches"):
            yield from (getattr(value, name) for name in kind._reaches)
        elif is_own(kind.__module__) and "__repr__" in vars(kind):
            yield repr(value)  # a Program's fields hold file paths, but its repr does not
        elif any(is_library(x.__module__) and not objects.is_passive(x) for x in kind.__mro__[:-1]):
            yield from _state(value)
        if not is_library(kind.__module__) or objects.is_passive(kind):
            yield self._named(exact.attributes(value), everything=True)

    def _named(self, attributes: Any, everything: bool = False) -> list[tuple[str, Any]]:
        """Returns the attributes that the code can read, sorted by name."""
        everything |= not REFLECTIVE.isdisjoint(self._names)
        return [
            (name, value)
            for name, value in sorted(attributes.items(), key=lambda pair: pair[0])
            if not self._is_output((None, name), value)
            if (
                _is_users_method(value)
                if _IS_SPECIAL.match(name)
                else everything or name in self._names
            )
        ]


def _is_users_method(value: Any) -> bool:
    """Excludes the methods that `dataclass` generates, which differ between versions of Python."""
    return isinstance(value, types.FunctionType) and value.__code__.co_filename != "<string>"


def _state(value: Any) -> Iterator[Any]:
    """Yields what a pickle of a library's object would hold, or nothing if it cannot be pickled."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return
    if isinstance(reduced, str):
        yield from (reduced, getattr(value, "__wrapped__", None))
    else:
        yield from (*reduced[1:3], *(list(items or ()) for items in reduced[3:5]))


def _name(value: Any) -> str:
    """Returns a name without the module: libraries move code, and scripts are `__main__`."""
    module = value.__module__
    return f"{package_of(module) if is_library(module) else ''}.{value.__name__}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
