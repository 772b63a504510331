"""The `.pyi` of a bundle's entry points, for editors and type checkers."""

from collections.abc import Sequence

from ferrule.bundle import nests
from ferrule.bundle.signatures import EntrySignature

_OPENING = """\
# fmt: off
from typing import Any, Protocol

from numpy.typing import ArrayLike

from ferrule import Array

class Bundle(Protocol):
    @property
    def target(self) -> str: ...
    state: {state}
    def reset(self) -> None: ...
"""


def _annotation(nest: nests.Nest, leaf: str) -> str:
    if nest is None or "type" in nest:
        return leaf if nest else "None"
    if "record" in nest:
        return "Any"
    keys = {type(key).__name__ for key, _ in nests.children(nest)}
    parts = [_annotation(child, leaf) for _, child in nests.children(nest)]
    if "tuple" in nest:
        return f"tuple[{', '.join(parts) or '()'}]"
    common = parts[0] if len(set(parts)) == 1 and parts[0] != "ArrayLike" else "Any"
    key = " | ".join(sorted(keys)) or "str"
    return f"list[{common}]" if "list" in nest else f"dict[{key}, {common}]"


def stub(signatures: Sequence[EntrySignature], state: nests.Nest) -> str:
    lines = [_OPENING.format(state=_annotation(state, "Array"))]
    for each in signatures:
        own = "self"
        while own in each.parameters:
            own += "_"
        parameters = [
            f"{name}: {_annotation(x, 'ArrayLike')}" for name, x in each.parameters.items()
        ]
        lines.append(
            f"    def {each.name}({', '.join([own, *parameters])}) -> "
            f"{_annotation(each.result, 'Array')}:\n        {str(each)!a}\n"
        )
    return "".join(lines)
