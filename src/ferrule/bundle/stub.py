"""The `.pyi` of a bundle's entry points, for editors and type checkers."""

from collections.abc import Sequence

from ferrule import nesting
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


def _annotation(structure: nesting.Structure, leaf: str) -> str:
    if structure.is_leaf():
        return leaf
    parts = [_annotation(child, leaf) for child in structure.children()]
    common = parts[0] if len(set(parts)) == 1 and parts[0] != "ArrayLike" else "Any"
    key = " | ".join(sorted({type(key).__name__ for key in nesting.keys(structure)})) or "str"
    return {
        "none": "None",
        "record": "Any",
        "tuple": f"tuple[{', '.join(parts) or '()'}]",
        "list": f"list[{common}]",
        "dict": f"dict[{key}, {common}]",
    }[nesting.kind(structure.type)]


def stub(signatures: Sequence[EntrySignature], state: nesting.Structure) -> str:
    lines = [_OPENING.format(state=_annotation(state, "Array"))]
    for each in signatures:
        own = "self"
        while own in each.parameters:
            own += "_"
        parameters = [
            f"{name}: {_annotation(x.structure, 'ArrayLike')}"
            for name, x in each.parameters.items()
        ]
        lines.append(
            f"    def {each.name}({', '.join([own, *parameters])}) -> "
            f"{_annotation(each.result.structure, 'Array')}:\n        {str(each)!a}\n"
        )
    return "".join(lines)
