"""The form of a manifest. A checksum does not vouch for one that another tool wrote."""

import keyword
import re
from typing import Any

from ferrule.bundle import nests

#: Of nests within each other. Every function on a nest is recursive.
MOST_DEPTH = 100


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.isidentifier() and not keyword.iskeyword(value)


def _is_nest(value: Any, depth: int = 0) -> bool:
    def inner(child: Any) -> bool:
        return depth < MOST_DEPTH and _is_nest(child, depth + 1)

    match value:
        case None | {"name": str(), "type": str()}:
            return True
        case {"tuple": list(children)} | {"list": list(children)}:
            return len(value) == 1 and all(map(inner, children))
        case {"dict": pairs} if len(value) == 1:
            return _are_pairs(pairs, lambda key: type(key) in (str, int), inner)
        case {"record": str(name), "fields": pairs} if len(value) == 2 and name.isprintable():
            return _are_pairs(pairs, _is_name, inner)
    return False


def _are_pairs(pairs: Any, is_key: Any, is_value: Any) -> bool:
    return (
        isinstance(pairs, list)
        and all(
            isinstance(x, list) and len(x) == 2 and is_key(x[0]) and is_value(x[1]) for x in pairs
        )
        and len(dict(pairs)) == len(pairs)
    )


#: A class or a predicate, a list of one form, or a dict in which the key `str` stands for any.
_FORM = {
    "iree": lambda value: isinstance(value, str) and re.match(r"\d{1,9}\.\d{1,9}(\.|$)", value),
    "weights": _is_nest,
    "state": _is_nest,
    "entries": {
        str: {
            "dims": {str: lambda value: isinstance(value, dict) and value.keys() == {"min", "max"}},
            "parameters": lambda value: _are_pairs(value, _is_name, _is_nest),
            "result": _is_nest,
            "precision": lambda value: value in ("float64", "float32", "float16", "bfloat16"),
            "stablehlo": str,
            "vectors": [str],
        }
    },
    "modules": [
        {
            "target": str,
            "arch": str,
            "file": str,
            "threads": bool,
            "checks": {str: [{"error": str, "message": str}]},
        }
    ],
    "files": {str: {"bytes": int, "sha256": str}},
}


def _misfit(value: Any, form: Any, path: str) -> str | None:
    if callable(form):
        fits = isinstance(value, form) if isinstance(form, type) else form(value)
        return None if fits else path
    if type(value) is not type(form):
        return path
    if isinstance(form, list):
        parts = [(key, each, form[0]) for key, each in enumerate(value)]
    elif str in form:
        parts = [(key, each, form[str]) for key, each in value.items()]
    else:
        parts = [(key, value.get(key, ...), inner) for key, inner in form.items()]
    return next(filter(None, (_misfit(x, inner, f"{path}.{key}") for key, x, inner in parts)), None)


def wrong_field(fields: dict[str, Any]) -> str | None:
    """The path of the first that is missing or malformed."""
    if path := _misfit(fields, _FORM, ""):
        return path[1:]
    if not all(_is_name(name) and name[0] != "_" for name in fields["entries"]):
        return "entries"
    if any(module["checks"].keys() != fields["entries"].keys() for module in fields["modules"]):
        return "modules"
    for part in ("weights", "state"):
        if bool(nests.leaves(fields[part])) != (f"{part}.safetensors" in fields["files"]):
            return part
    return None
