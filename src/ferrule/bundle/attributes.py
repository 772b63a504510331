"""A dataclass's non-field attributes. Export freezes their values, and each call checks them."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Any

from ferrule import nesting
from ferrule.errors import StructureError
from ferrule.reach.digests import digest

_ABSENT = object()


def fixed_attributes(structure: nesting.Structure, read: Collection[str]) -> dict[str, str] | None:
    """Hashes each non-field attribute, of the instance or its class, whose name is in `read`."""
    kind, held = nesting.nodes(structure)[-1]
    if not dataclasses.is_dataclass(kind):
        return None
    values = {
        name: value
        for base in reversed(kind.__mro__)
        for name, value in vars(base).items()
        if not (name.startswith("__") or hasattr(type(value), "__get__"))
    }
    values |= held.value if held else {}
    names = sorted(values.keys() & set(read) - set(nesting.keys(structure)))
    return {name: digest(values[name]) for name in names} or None


def require_fixed(instance: Any, fixed: Mapping[str, str], what: str) -> None:
    """Raises if an attribute differs from its hash. A dict or named tuple has none, and passes."""
    for name, expected in fixed.items():
        value = getattr(instance, name, _ABSENT) if dataclasses.is_dataclass(instance) else _ABSENT
        if value is not _ABSENT and digest(value) != expected:
            raise StructureError(
                f"{what}.{name} is not a field, so export fixed its value, and this value differs",
                "Make it a field, or export an entry point for each value.",
            )
