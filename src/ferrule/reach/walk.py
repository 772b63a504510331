"""Finds all that a function's code can reach: globals, closure cells, attributes and items."""

import inspect
import sys
import types
import weakref
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ferrule.reach import objects
from ferrule.reach.code import is_library, is_own, names_in, package_of
from ferrule.reach.objects import MISSING
from ferrule.source import LIBRARIES

#: Code that names one of these may read any attribute.
REFLECTIVE = frozenset(["getattr", "vars", "__dict__", "attrgetter", "asdict", "astuple"])
#: Methods not to follow: they tend to name every attribute, and compute no arrays.
_IDLE_METHODS = frozenset(["__repr__", "__str__", "__eq__", "__hash__", "__setattr__", "__del__"])
#: A larger container is compared as a whole, as a place for each item would take much memory.
MOST_ITEMS = 256


class Place(NamedTuple):
    """A location that code can read, such as a global, a closure cell, an attribute or an item."""

    label: str
    owner: Any
    read: Callable[[], Any]
    #: What `read` gave: any object or, if `is_whole`, an array or a list of objects.
    value: Any
    is_whole: bool = False


class Reach:
    """The places that can be reached from `roots`, whose names start the places' labels.

    Ferrule's own objects count as constant, except for the attributes listed in their `_reaches`.
    """

    def __init__(self, roots: Sequence[tuple[str, Any]], read_whole: Collection[int] = ()) -> None:
        """`read_whole` has the ids of the dataclasses that were read as nests."""
        #: Keyed by the id of the owner and a key within the owner.
        self.places: dict[tuple[int, Hashable], Place] = {}
        self.generators: dict[str, Any] = {}
        #: The attribute names in the user's code, and the names of the library functions it
        #: reaches.
        self.names: set[str] = set()
        self._read_whole, self._seen = read_whole, dict[int, Any]()
        self._pending = [root for root in roots if type(root[1]) not in objects.PLAIN]
        self._namespaces: list[tuple[str, Any, Mapping[str, Any]]] = []
        # The package of the function itself is the user's, even if it is installed.
        functions = [inspect.unwrap(x) for _, x in roots if inspect.isroutine(x)]
        self._users = {package_of(getattr(x, "__module__", None)) for x in functions} - LIBRARIES
        while self._pending:
            while self._pending:
                self._visit(*self._pending.pop())
            # A method that was found may name more attributes of an object that was found earlier.
            for label, owner, namespace in self._namespaces:
                for name in self._named(owner, namespace):
                    read = partial(namespace.get, name, MISSING)
                    self._place(f"{label}.{name}", owner, (name,), read)
        for label, owner, namespace in self._namespaces:
            if absent := self.names.difference(namespace):
                are_absent = partial(namespace.keys().isdisjoint, absent)
                self._place(f"the attributes of {label}", owner, (), are_absent)

    @property
    def functions(self) -> list[types.FunctionType]:
        """The user's functions that were reached."""
        found = (each for each in self._seen.values() if type(each) is types.FunctionType)
        return [each for each in found if not self._is_library(each.__globals__.get("__name__"))]

    def _is_library(self, module: object) -> bool:
        return is_library(module) and package_of(module) not in self._users

    def _is_transparent(self, kind: type) -> bool:
        """Whether only the user's code reads the attributes of instances of `kind`."""
        return all(
            objects.is_passive(x) or not self._is_library(x.__module__) for x in kind.__mro__
        )

    def _place(self, label: str, owner: Any, key: Hashable, read: Callable[[], Any]) -> None:
        if (id(owner), key) not in self.places:
            self.places[id(owner), key] = place = Place(label, owner, read, read())
            self._follow(label, [place.value])

    def _whole(self, label: str, owner: Any, key: Hashable, read: Callable[[], Any]) -> None:
        self.places[id(owner), key] = place = Place(label, owner, read, read(), is_whole=True)
        if type(place.value) is list:
            self._follow(label, place.value)

    def _follow(self, label: str, values: Iterable[Any]) -> None:
        self._pending += [(label, x) for x in values if type(x) not in objects.PLAIN]

    def _visit(self, label: str, value: Any) -> None:
        kind = type(value)
        if id(value) in self._seen or value is MISSING or issubclass(kind, objects.OPAQUE):
            return
        self._seen[id(value)] = value
        if issubclass(kind, objects.GENERATORS):
            self.generators[label] = value
        elif kind is types.FunctionType:
            self._function(label, value)
        elif issubclass(kind, types.ModuleType):
            self.names.add(name := str(vars(value).get("__name__")))
            if not self._is_library(name):
                self._namespaces.append((label, value, vars(value)))
        elif issubclass(kind, type):
            self.names.add(value.__name__)
            if not self._is_library(value.__module__):
                self._namespaces.append((value.__name__, value, vars(value)))
                self._follow(label, [*value.__bases__, kind])
        elif is_own(kind.__module__) and not issubclass(kind, tuple):
            for name in getattr(kind, "_reaches", ()):
                self._place(label, value, name, partial(getattr, value, name))
        elif objects.is_module_member(value) and self._is_library(
            getattr(value, "__module__", "numpy")
        ):
            self.names.add(value.__name__)
            self._follow(label, [getattr(value, "__self__", None)])  # as for np.random.normal
        else:
            self._instance(label, value)

    def _function(self, label: str, function: types.FunctionType) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__
        if self._is_library(scope.get("__name__")):
            self.names.add(function.__name__)
            # A library's closure may hold the user's function, as `grad(f)` does.
            if not (objects.is_module_member(function) and self._is_library(function.__module__)):
                self._follow(label, [objects.contents(cell) for _, cell in cells])
            return
        names = names_in(function.__code__)
        self.names |= names.attributes | (names.globals & REFLECTIVE)
        for name, cell in cells:
            is_bound = objects.contents(cell) is not MISSING
            read = (
                partial(getattr, cell, "cell_contents")
                if is_bound
                else partial(objects.contents, cell)
            )
            self._place(name, cell, None, read)
        by_string = names.attributes if names.globals & {"globals", "eval"} else frozenset()
        for name in sorted(names.globals | by_string):
            self._place(name, scope, name, partial(scope.get, name, MISSING))
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                read = partial(getattr, function, name)
                self._place(f"{function.__name__}.{name}", function, name, read)
        if vars(function):
            self._namespaces.append((function.__name__, function, vars(function)))
        for name in names.imports:
            relative = ".".join(filter(None, [scope.get("__package__"), name]))
            self._follow(name, map(sys.modules.get, (name, package_of(name), relative)))

    def _instance(self, label: str, value: Any) -> None:
        kind = type(value)
        self._follow(label, [kind])
        if issubclass(kind, np.ndarray):
            self._whole(
                label,
                value,
                None,
                partial(_elements if value.dtype.hasobject else np.asarray, value),
            )
        elif issubclass(kind, objects.FROZEN):
            self._follow(label, objects.held_by(value))
        elif issubclass(kind, dict | list):
            self._items(label, value)
        elif issubclass(kind, weakref.ref):
            self._follow(label, [value()])
        elif objects.memory_of(value) is not None:
            self._whole(label, value, None, partial(objects.memory_of, value))
        elif not self._is_transparent(kind):
            self._whole(label, value, None, partial(objects.held_by, value))
        if (namespace := objects.namespace(value)) is not None:
            self._namespaces.append((label, value, namespace))
        for slot in objects.slots(kind):
            read = partial(objects.slot_value, slot, value)
            self._place(f"{label}.{slot.__name__}", value, slot, read)

    def _items(self, label: str, items: dict[Any, Any] | list[Any]) -> None:
        """Watches every item of a dict or list, as code need not name the item that it reads."""
        if isinstance(items, dict):
            self._whole(f"the keys of {label}", items, (), partial(list, items.keys()))
        if len(items) > MOST_ITEMS:
            values = dict.values(items) if isinstance(items, dict) else items
            self._whole(label, items, len, partial(list, values))
        elif isinstance(items, dict):
            for key in list(items):
                self._place(f"{label}[{key!r}]", items, key, partial(dict.get, items, key, MISSING))
        else:
            self._place(f"len({label})", items, len, partial(list.__len__, items))
            for position in range(len(items)):
                read = partial(list.__getitem__, items, position)
                self._place(f"{label}[{position}]", items, position, read)

    def _named(self, owner: Any, namespace: Mapping[str, Any]) -> list[str]:
        """Returns the attributes that the code names, or all if others may be read too."""
        kind, is_class = type(owner), issubclass(type(owner), type)
        is_whole = id(owner) in self._read_whole or not REFLECTIVE.isdisjoint(self.names)
        if kind not in (types.ModuleType, types.FunctionType):
            is_whole |= not self._is_transparent(owner if is_class else kind)

        def is_read(name: str) -> bool:
            if name in self.names or not name.startswith("__"):
                return is_whole or name in self.names
            return name not in _IDLE_METHODS and callable(namespace[name])

        return [name for name in list(namespace) if isinstance(name, str) and is_read(name)]


def _elements(array: np.ndarray[Any, Any]) -> list[Any]:
    return list(np.asarray(array).flat)
