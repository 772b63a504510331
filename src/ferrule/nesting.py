"""Nests of tuples, lists, dicts, named tuples and dataclasses."""

import contextlib
import dataclasses
import functools
import threading
from collections import deque, namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import optree

from ferrule import exact
from ferrule.errors import StructureError

Structure = optree.PyTreeSpec

_SORTED, _AS_WRITTEN = "ferrule", "ferrule.as_written"
_settings = contextlib.ExitStack()
_settings.enter_context(optree.dict_insertion_ordered(True, namespace=_AS_WRITTEN))
_seen_types: set[type] = set()
_registering = threading.Lock()


def flatten(nest: Any, *, sort_keys: bool = True) -> tuple[list[Any], Structure]:
    """Returns the leaves and the structure.

    Without `sort_keys`, key order is part of the latter.
    """
    while True:
        seen = len(_seen_types)
        try:
            leaves, structure = optree.tree_flatten(
                nest, namespace=_SORTED if sort_keys else _AS_WRITTEN
            )
        except RecursionError:
            raise StructureError("a nest contains itself, or is too deep") from None
        if not _seen_types.issuperset(map(type, leaves)):
            _register_dataclasses(set(map(type, leaves)))
        if len(_seen_types) == seen:
            return leaves, structure


def _register_dataclasses(types: set[type]) -> None:
    with _registering:
        for new in types - _seen_types:
            if dataclasses.is_dataclass(new):
                _register(new)
            _seen_types.add(new)


def _register(cls: Any) -> None:
    """Registers a dataclass with optree. Attributes that are not fields go into the structure."""
    names = tuple(field.name for field in dataclasses.fields(cls))
    fields, has_slots = frozenset(names), any(vars(base).get("__slots__") for base in cls.__mro__)

    def take_apart(instance: Any) -> tuple[list[Any], exact.Exact | None, tuple[str, ...]]:
        if _noted.dataclasses is not None:
            _noted.dataclasses.add(id(instance))
        static = None
        # A fast path: this runs on every `jit` call, and most instances have only their fields.
        if has_slots or not fields.issuperset(getattr(instance, "__dict__", ())):
            others = {k: x for k, x in exact.attributes(instance).items() if k not in fields}
            static = exact.Exact(dict(sorted(others.items()))) if others else None
        return [getattr(instance, name) for name in names], static, names

    def rebuild(static: Any, values: Iterable[Any]) -> Any:
        # Skip __init__: it may validate or convert, and the values may be tracers or Specs.
        instance = object.__new__(cls)
        others = static.value.items() if static else ()
        for name, value in (*zip(names, values, strict=True), *others):
            object.__setattr__(instance, name, value)
        return instance

    for namespace in (_SORTED, _AS_WRITTEN):
        optree.register_pytree_node(
            cls, take_apart, rebuild, path_entry_type=optree.GetAttrEntry, namespace=namespace
        )


class _Noted(threading.local):
    dataclasses: set[int] | None = None


_noted = _Noted()


@contextlib.contextmanager
def noting_dataclasses() -> Iterator[set[int]]:
    """Collects the ids of the dataclass instances that are flattened inside the `with` block."""
    outer, _noted.dataclasses = _noted.dataclasses, set()
    try:
        yield _noted.dataclasses
    finally:
        _noted.dataclasses = outer


def is_leaf(value: Any) -> bool:
    return flatten(value)[1].is_leaf()


def mapped(function: Callable[[Any], Any], nest: Any) -> Any:
    leaves, structure = flatten(nest)
    return structure.unflatten(map(function, leaves))


def leaves_like(
    structure: Structure, nest: Any, what: str, *, only_fields: bool = False
) -> list[Any]:
    """Returns the leaves of `nest`, and raises unless it has the given `structure`.

    With `only_fields`, the non-field attributes of dataclasses may differ, as they may in a
    tangent.
    """
    leaves, found = flatten(nest)
    if found != structure and not (only_fields and _outline(found) == _outline(structure)):
        raise StructureError(f"{what} must have the structure {show(structure)}, not {show(found)}")
    return leaves


def _outline(structure: Structure) -> Any:
    return structure.paths(), [kind for kind, _ in nodes(structure)]


def leaves_for(structure: Structure, nest: Any, what: str) -> list[Any]:
    """Returns the part of `nest` at each leaf of `structure`. A part may be a list of numbers.

    Tuples and lists are interchangeable, and so are dicts, named tuples and dataclasses.
    """
    if structure.is_leaf():
        return [nest]
    expected, wanted = keys(structure), kind(structure.type)
    if wanted == "none":
        if nest is not None:
            raise StructureError(f"{what} must be None, not a {type(nest).__name__}")
        return []
    if wanted in ("tuple", "list"):
        if not isinstance(nest, tuple | list) and type(nest) in (structure.type, deque):
            nest = optree.tree_flatten_one_level(nest)[0]
        if not isinstance(nest, tuple | list) or len(nest) != len(expected):
            found = len(nest) if isinstance(nest, tuple | list) else f"a {type(nest).__name__}"
            raise StructureError(f"{what} must be a sequence of {len(expected)}, not {found}")
        parts = nest
    else:
        if type(nest) is structure.type and dataclasses.is_dataclass(nest):
            held, found = nodes(structure)[-1][1], nodes(flatten(nest)[1])[-1][1]
            if found != held:
                raise StructureError(
                    f"{what} must have the attributes {held or {}}, not {found or {}}"
                )
        if (fields := _fields(nest.__class__)) is not None:
            nest = {field: getattr(nest, field) for field in fields}
        if not isinstance(nest, Mapping):
            found = f"a {type(nest).__name__}"
            raise StructureError(f"{what} must have the keys {expected}, but is {found}")
        require_keys(expected, list(nest), what)
        parts = [nest[key] for key in expected]
    children = zip(expected, structure.children(), parts, strict=True)
    return [x for key, child, part in children for x in leaves_for(child, part, f"{what}.{key}")]


def require_keys(expected: Sequence[Any], found: Sequence[Any], what: str) -> None:
    def listed(verb: str, these: Sequence[Any], others: set[Any]) -> str:
        odd = [repr(key) for key in these if key not in others]
        rest = f" and {len(odd) - 5} more" if len(odd) > 5 else ""
        return f"{verb} {', '.join(odd[:5])}{rest}" if odd else ""

    if (wanted := set(expected)) != (present := set(found)):
        problems = listed("lacks", expected, present), listed("has no place for", found, wanted)
        raise StructureError(f"{what} {', and '.join(filter(None, problems))}")


@functools.lru_cache(maxsize=256)
def kind(cls: Any) -> Literal["none", "record", "dict", "list", "tuple"]:
    """Classifies a container class. A record is a named tuple or a dataclass."""
    if cls is type(None):
        return "none"
    if _fields(cls) is not None:
        return "record"
    return "dict" if issubclass(cls, Mapping) else "list" if issubclass(cls, list) else "tuple"


def keys(structure: Structure) -> list[Any]:
    """Returns the keys of the root's children: dict keys, record fields or positions."""
    return list(_fields(structure.type) or structure.entries())


@functools.lru_cache(maxsize=256)
def _fields(cls: Any) -> Sequence[str] | None:
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return getattr(cls, "_fields", None) if issubclass(cls, tuple) else None


def record(name: str, fields: tuple[str, ...], values: Iterable[Any]) -> Any:
    """Makes a picklable named tuple, to stand in for a class that is not available."""
    return _record_class(name, fields)(*values)


@functools.cache
def _record_class(name: str, fields: tuple[str, ...]) -> Any:
    base: Any = namedtuple("Record", fields, rename=True)  # type: ignore[misc]
    # A dataclass may have fields that start with an underscore, which a named tuple renames.
    renamed: dict[str, str] = dict(zip(fields, base._fields, strict=True))
    aliases = {field: getattr(base, renamed[field]) for field in fields if not hasattr(base, field)}
    own = {
        "__slots__": (),
        "_fields": fields,
        "__reduce__": lambda self: (record, (name, fields, tuple(self))),
        "__repr__": lambda self: f"{name}({', '.join(map('{}={!r}'.format, fields, self))})",
    }
    return type(name, (base,), aliases | own)


def spread(prefix: Any, nest: Any, what: str) -> list[Any]:
    """Broadcasts the prefix nest `prefix` to one value per leaf of `nest`.

    None counts as a leaf.
    """
    structure = flatten(nest)[1]
    leaves, top = optree.tree_flatten(prefix, none_is_leaf=True, namespace=_SORTED)
    try:
        parts = top.flatten_up_to(nest)
    except ValueError:
        raise StructureError(f"{what} {prefix} does not fit {show(structure)}") from None
    return [leaf for leaf, part in zip(leaves, parts, strict=True) for _ in flatten(part)[0]]


def nodes(structure: Structure) -> list[tuple[type, Any]]:
    """Lists each container's class and metadata, such as a dict's keys, in post-order."""
    found: list[tuple[type, Any]] = []
    structure.walk(range(structure.num_leaves), lambda kind, data, _: found.append((kind, data)))
    return found


def static_attributes(structure: Structure) -> dict[str, Any]:
    """Returns the non-field attributes of all dataclasses, by names such as `Model.training`."""
    held = ((kind, data.value) for kind, data in nodes(structure) if isinstance(data, exact.Exact))
    return {f"{kind.__name__}.{name}": x for kind, each in held for name, x in each.items()}


def show(structure: Structure) -> str:
    text = repr(structure.unflatten([...] * structure.num_leaves)).replace("Ellipsis", "*")
    attributes = [f"{name}={value!r}" for name, value in static_attributes(structure).items()]
    return f"{text} with {', '.join(attributes)}" if attributes else text


def describe_leaves(structure: Structure, root: str) -> list[str]:
    """Returns a Python expression for each leaf, such as carry['h']."""
    return [accessor.codify(root) for accessor in structure.accessors()]


def named_paths(structure: Structure) -> list[list[Any]]:
    """Returns the keys that lead to each leaf, with field names for named tuples."""
    return [[getattr(x, "field", x.entry) for x in path] for path in structure.accessors()]


def dotted(path: Sequence[Any]) -> str:
    """Returns a leaf's name in the IR, such as layers.3.

    A key that is not a string or an integer gives its type's name, as its repr may hold an address.
    """
    return ".".join(str(key) if isinstance(key, str | int) else type(key).__name__ for key in path)
