"""Nests of tuples, lists, dicts, named tuples and dataclasses."""

import dataclasses
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any

import optree

from ferrule.errors import StructureError

Structure = optree.PyTreeSpec

_SORTED, _AS_WRITTEN = "ferrule", "ferrule.as_written"
_settings = ExitStack()
_settings.enter_context(optree.dict_insertion_ordered(True, namespace=_AS_WRITTEN))
_seen_types: set[type] = set()
_registering = threading.Lock()


def flatten(nest: Any, *, sort_keys: bool = True) -> tuple[list[Any], Structure]:
    """The leaves and the structure. Unless keys are sorted, their order is part of it."""
    while True:
        seen = len(_seen_types)
        leaves, structure = optree.tree_flatten(
            nest, namespace=_SORTED if sort_keys else _AS_WRITTEN
        )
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
    names = tuple(field.name for field in dataclasses.fields(cls))

    def take_apart(instance: Any) -> tuple[list[Any], None, tuple[str, ...]]:
        return [getattr(instance, name) for name in names], None, names

    def rebuild(_: Any, values: Iterable[Any]) -> Any:
        # __init__ may validate or convert, and the values may be tracers, Specs or gradients.
        instance = object.__new__(cls)
        for name, value in zip(names, values, strict=True):
            object.__setattr__(instance, name, value)
        return instance

    for namespace in (_SORTED, _AS_WRITTEN):
        optree.register_pytree_node(
            cls, take_apart, rebuild, path_entry_type=optree.GetAttrEntry, namespace=namespace
        )


def mapped(function: Callable[[Any], Any], nest: Any) -> Any:
    leaves, structure = flatten(nest)
    return structure.unflatten(map(function, leaves))


def leaves_like(structure: Structure, nest: Any, what: str) -> list[Any]:
    """The leaves of a nest that must have the given structure."""
    leaves, found = flatten(nest)
    if found != structure:
        raise StructureError(f"{what} must have the structure {show(structure)}, not {show(found)}")
    return leaves


def spread(prefix: Any, nest: Any, what: str) -> list[Any]:
    """One leaf of `prefix`, in which None is a leaf too, for each leaf of `nest`."""
    structure = flatten(nest)[1]
    leaves, top = optree.tree_flatten(prefix, none_is_leaf=True, namespace=_SORTED)
    try:
        parts = top.flatten_up_to(nest)
    except ValueError:
        raise StructureError(f"{what} {prefix} does not fit {show(structure)}") from None
    return [leaf for leaf, part in zip(leaves, parts, strict=True) for _ in flatten(part)[0]]


def show(structure: Structure) -> str:
    return repr(structure.unflatten([...] * structure.num_leaves)).replace("Ellipsis", "*")


def describe_leaves(structure: Structure, root: str) -> list[str]:
    """How Python would spell each leaf, such as carry['h']."""
    return [accessor.codify(root) for accessor in structure.accessors()]


def dotted(path: Sequence[Any]) -> str:
    """A leaf's name in IR, such as layers.3. Other keys' text may hold an address."""
    return ".".join(str(key) if isinstance(key, str | int) else type(key).__name__ for key in path)
