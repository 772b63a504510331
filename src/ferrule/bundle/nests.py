"""Nests of named, typed arrays as JSON, so that loading needs none of the user's classes."""

import dataclasses
import functools
from collections import namedtuple
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ferrule import tree
from ferrule.errors import StructureError
from ferrule.spec import Spec

#: None, {"name", "type"}, {"tuple": nests}, {"list": nests}, {"dict": pairs}, or for a named tuple
#: or a dataclass {"record": name, "fields": pairs}.
Nest = Any


def describe(value: Any, specs: Iterator[Spec], path: Sequence[Any], unnamed: str = "") -> Nest:
    """`value`, with the next of `specs` for each leaf. A leaf's name is its dotted path."""

    def part(key: Any, child: Any) -> Nest:
        return describe(child, specs, [*path, key])

    if value is None:
        return None
    if (fields := _fields(value)) is not None:
        pairs = [[field, part(field, getattr(value, field))] for field in fields]
        return {"record": type(value).__name__, "fields": pairs}
    structure = tree.flatten(value)[1]
    if structure.is_leaf():
        return {"name": tree.dotted(path) or unnamed, "type": str(next(specs))}
    if not isinstance(value, Mapping):
        kind = "list" if isinstance(value, list) else "tuple"
        return {kind: [part(*each) for each in enumerate(value)]}
    if odd := [key for key in value if type(key) not in (str, int)]:
        raise StructureError(f"export: a dict's keys must be strings or integers, not {odd[0]!r}")
    return {"dict": [[key, part(key, value[key])] for key in structure.entries()]}


def _fields(value: Any) -> Sequence[str] | None:
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return getattr(value, "_fields", None) if isinstance(value, tuple) else None


def children(nest: Nest) -> list[tuple[Any, Nest]]:
    if "dict" in nest or "record" in nest:
        return list(map(tuple, nest.get("dict", nest.get("fields"))))
    return list(enumerate(nest.get("tuple", nest.get("list"))))


def leaves(nest: Nest) -> list[dict[str, str]]:
    if nest is None:
        return []
    return [nest] if "type" in nest else [x for _, child in children(nest) for x in leaves(child)]


def flatten(nest: Nest, value: Any, what: str) -> list[Any]:
    """A tuple and a list stand for each other, and so do a record and a dict."""
    if nest is None:
        if value is not None:
            raise StructureError(f"{what} must be None, not a {type(value).__name__}")
        return []
    if "type" in nest:
        return [value]
    expected = dict(children(nest))
    if "tuple" in nest or "list" in nest:
        if not isinstance(value, tuple | list) or len(value) != len(expected):
            found = len(value) if isinstance(value, tuple | list) else f"a {type(value).__name__}"
            raise StructureError(f"{what} must be a sequence of {len(expected)}, not {found}")
        value = dict(enumerate(value))
    elif (fields := _fields(value)) is not None:
        value = {field: getattr(value, field) for field in fields}
    elif not isinstance(value, Mapping):
        raise StructureError(
            f"{what} must have the keys {list(expected)}, but is a {type(value).__name__}"
        )
    require_keys(list(expected), list(value), what)
    return [
        x for key, child in expected.items() for x in flatten(child, value[key], f"{what}.{key}")
    ]


def require_keys(expected: Sequence[Any], found: Sequence[Any], what: str) -> None:
    problems = []
    for keys, others, verb in ((expected, set(found), "lacks"), (found, set(expected), "has no")):
        if odd := [repr(key) for key in keys if key not in others]:
            listed = ", ".join(odd[:5]) + f" and {len(odd) - 5} more" * (len(odd) > 5)
            problems.append(f"{verb}{' place for' * (keys is found)} {listed}")
    if problems:
        raise StructureError(f"{what} {', and '.join(problems)}")


def unflatten(nest: Nest, values: Iterator[Any]) -> Any:
    """A record comes back as a named tuple."""
    if nest is None or "type" in nest:
        return nest and next(values)
    parts = {key: unflatten(child, values) for key, child in children(nest)}
    if "record" in nest:
        return _record(nest["record"], tuple(parts), parts.values())
    return parts if "dict" in nest else (list if "list" in nest else tuple)(parts.values())


@functools.cache
def _record_class(name: str, fields: tuple[str, ...]) -> Any:
    record: Any = namedtuple("Record", fields, rename=True)  # type: ignore[misc]
    # A dataclass may have fields that start with an underscore, which a named tuple renames.
    aliases = {field: getattr(record, record._fields[n]) for n, field in enumerate(fields)}
    own = {"_fields": fields, "__reduce__": lambda self: (_record, (name, fields, tuple(self)))}
    return type(name, (record,), {"__slots__": (), **aliases, **own})


def _record(name: str, fields: tuple[str, ...], values: Iterable[Any]) -> Any:
    return _record_class(name, fields)(*values)


def show(nest: Nest) -> str:
    if nest is None or "type" in nest:
        return nest["type"] if nest else "None"
    if "tuple" in nest or "list" in nest:
        inside = ", ".join(show(child) for _, child in children(nest))
        return f"[{inside}]" if "list" in nest else f"({inside})"
    if "dict" in nest:
        return f"{{{', '.join(f'{key!r}: {show(child)}' for key, child in children(nest))}}}"
    return f"{nest['record']}({', '.join(f'{k}={show(child)}' for k, child in children(nest))})"
