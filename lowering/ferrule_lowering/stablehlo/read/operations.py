"""A module as plain data, and the reader of MLIR's generic syntax that makes it.

MLIR has verified and printed that text, so it is regular: one operation on each line.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ferrule.errors import UnsupportedError
from ferrule.source import Location
from ferrule_lowering.stablehlo.read.attributes import (
    STRING,
    Type,
    decode,
    entries,
    read_type,
    split,
)


@dataclass(eq=False, slots=True)
class Value:
    type: Type
    #: The name that MLIR prints for the value, as its parser drops the original name.
    number: str
    #: The defining operation, or None for a region's argument.
    owner: Operation | None = None


@dataclass(eq=False, slots=True)
class Region:
    arguments: list[Value] = field(default_factory=list)
    #: The last operation is the terminator, whose operands are the region's results.
    operations: list[Operation] = field(default_factory=list)

    def walk(self) -> Iterator[Operation]:
        for operation in self.operations:
            yield operation
            for region in operation.regions:
                yield from region.walk()


class _Attributed:
    __slots__ = ()
    attributes: dict[str, str]

    def get(self, key: str, default: Any = None) -> Any:
        return decode(self.attributes[key]) if key in self.attributes else default


@dataclass(eq=False, slots=True)
class Operation(_Attributed):
    name: str
    operands: list[Value]
    regions: list[Region] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    #: Each attribute's text. MLIR prints attributes canonically, so equal text means equal values.
    attributes: dict[str, str] = field(default_factory=dict)
    line: int | None = None
    column: int = 0

    def parts(self, key: str) -> list[str]:
        """Returns the text of each entry of a list or dictionary attribute."""
        text = self.attributes[key]
        return split(text[1:-1]) if text[0] in "[{" else [text]

    @property
    def callee(self) -> str | None:
        """The name of a call's callee or of a composite's decomposition, and otherwise None."""
        key = {"func.call": "callee", "stablehlo.composite": "decomposition"}.get(self.name)
        return self.get(key) if key else None


@dataclass(frozen=True)
class Port(_Attributed):
    """A parameter or a result of a function."""

    type: Type
    attributes: dict[str, str]


class Function(NamedTuple):
    operation: Operation
    parameters: list[Port]
    results: list[Port]

    @property
    def body(self) -> Region:
        """The function's region, which is empty for a declaration."""
        return self.operation.regions[0]


class Module:
    def __init__(self, operation: Operation, label: str, text: str) -> None:
        """`label` is the name of `text` in error messages."""
        self.operation, self.label, self.text = operation, label, text
        self.functions: dict[str, Function] = {}
        #: The user's line for a line of the text, where that is known.
        self.places: Mapping[int, Location] = {}
        #: The module itself, and all that it holds other than functions.
        self.declarations = [operation]
        for declaration in self.declarations:
            for each in (x for region in declaration.regions for x in region.operations):
                if each.name == "func.func":
                    if each.get("sym_name") in self.functions:
                        name = each.attributes["sym_name"]
                        raise UnsupportedError(f"{label} has {name} in more than one module")
                    self.functions[each.get("sym_name")] = _function(each)
                else:
                    self.declarations.append(each)

    @property
    def version(self) -> Any:
        """The version of Ferrule's text format, or None for unversioned or foreign text."""
        return self.operation.get("ferrule.version")

    @functools.cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def names(self) -> set[str]:
        return set(re.findall(_NAME, self.text))

    def name_of(self, value: Value, operation: Operation) -> str:
        """Returns the source text's name for a result or a region argument of `operation`."""
        line = self._lines[operation.line - 1] if operation.line else ""
        if value.owner is None:
            names = re.findall(rf"({_NAME}) *=", line[operation.column :])
            group = next((x.arguments for x in operation.regions if value in x.arguments), [])
        else:
            lists = re.findall(rf"{_NAME}(?::\d+|(?:, *{_NAME})*) *=", line[: operation.column - 1])
            names, group = re.findall(_NAME, "".join(lists[-1:])), operation.results
        if names and len(names) == len(group):
            return names[group.index(value)]
        return f"{names[0]}#{group.index(value)}" if names and value.owner else value.number


_NAME = r"%[\w.$-]+"
_OPENING = re.compile(rf"(?:(%\w+)(:\d+)? = )?({STRING})\(([^)]*)\)(.*)")
_LOCATION = re.compile(r' loc\((?:"-":(\d+):(\d+)|unknown)\)')


def read_generic(text: str, label: str) -> Operation:
    values: dict[str, Value] = {}
    unfinished: list[tuple[Operation, re.Match[str]]] = []
    top, described = Region(), functools.cache(_attributes_and_types)

    def finish(operation: Operation, opening: re.Match[str], rest: str) -> None:
        if (start := rest.rfind(" loc(")) >= 0 and (place := _LOCATION.fullmatch(rest, start)):
            rest = rest[:start]
            operation.line, operation.column = map(int, place.groups()) if place[1] else (None, 0)
        operation.attributes, types = described(rest)
        if operation.name == "func.call" and "ferrule.composite" in operation.attributes:
            _as_composite(operation)
        for index, kind in enumerate(types):
            name = f"{opening[1]}#{index}" if opening[2] else opening[1]
            values[name] = Value(kind, name, operation)
            operation.results.append(values[name])
        (unfinished[-1][0].regions[-1] if unfinished else top).operations.append(operation)

    for line in map(str.lstrip, text.rstrip().split("\n")):
        if line == "}, {":
            unfinished[-1][0].regions.append(Region())
        elif line.startswith("})"):
            operation, opening = unfinished.pop()
            finish(operation, opening, opening[5].removesuffix(" ({") + line[2:])
        elif line.startswith("^bb0"):
            for declaration in split(_LOCATION.sub("", line)[5:-2]):
                name, _, kind = declaration.partition(": ")
                values[name] = Value(read_type(kind), name)
                unfinished[-1][0].regions[-1].arguments.append(values[name])
        else:
            found = _OPENING.fullmatch(line)
            names = found[4].split(", ") if found and found[4] else []
            if not found or found[5].startswith("[") or not all(map(values.__contains__, names)):
                raise UnsupportedError(f"{label} has branches or cycles, which StableHLO has not")
            operation = Operation(found[3][1:-1], [values[name] for name in names])
            if line.endswith(" ({"):
                operation.regions.append(Region())
                unfinished.append((operation, found))
            else:
                finish(operation, found, found[5])
    return top.operations[0]


def _as_composite(call: Operation) -> None:
    """Turns a marked call back into a composite, which Ferrule writes so for symbolic sizes."""
    keys = {"callee": "decomposition", "ferrule.composite": "name"}
    call.name = "stablehlo.composite"
    call.attributes = {keys.get(key, key): text for key, text in call.attributes.items()}


def _attributes_and_types(text: str) -> tuple[dict[str, str], list[Type]]:
    """Parses ` <{properties}> {attributes} : (operand types) -> result types`."""
    dictionaries, signature = split(text, " : ")
    attributes: dict[str, str] = {}
    for part in split(dictionaries.strip(), " "):
        attributes |= entries(part[2:-2] if part[0] == "<" else part[1:-1])
    if attributes.get(hint := "known_nonexpanding_dimensions") == "array<i64>":
        del attributes[hint]  # as VHLO does
    return dict(sorted(attributes.items())), _types(split(signature, " -> ")[1])


def _types(text: str) -> list[Type]:
    return list(map(read_type, split(text[1:-1]) if text[0] == "(" else [text]))


def _function(operation: Operation) -> Function:
    def ports(types: str, key: str) -> list[Port]:
        kinds, given = _types(types), split(operation.attributes.get(key, "[]")[1:-1])
        return list(map(Port, kinds, [entries(each[1:-1]) for each in given] or [{}] * len(kinds)))

    parameters, results = split(operation.attributes["function_type"], " -> ")
    return Function(operation, ports(parameters, "arg_attrs"), ports(results, "res_attrs"))
