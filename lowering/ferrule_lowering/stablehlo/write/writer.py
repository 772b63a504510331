"""Writes the operations of one function, and names their values.

A name is the operation, the nearest named argument and a count under those two, as in
`%add.layers.3.0`. An edit to a program therefore renames only values that share its anchor.
"""

from __future__ import annotations

import re
import zlib
from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from ferrule.dtypes import DType, NumPyArray
from ferrule.errors import UnsupportedError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.source import Location
from ferrule.spec import Spec
from ferrule.trace.builder import Function, build
from ferrule_lowering.stablehlo.write.anchors import UNANCHORED, Anchor, Anchors
from ferrule_lowering.stablehlo.write.syntax import dense, identifier, joined, string, tensor_type


@dataclass(frozen=True)
class Value:
    name: str
    spec: Spec
    anchor: Anchor = UNANCHORED
    #: Set for a constant. It is written at its first use, by `Writer.use`.
    literal: NumPyArray | None = None

    @property
    def type(self) -> str:
        return tensor_type(self.spec)


def literal(value: NumPyArray, spec: Spec) -> Value:
    """Returns a constant, named after its value so that the name is the same in any program."""
    text = dense(value)[6:-1]
    label = f"{zlib.crc32(text.encode()):08x}" if value.ndim else text.replace("+", "")
    name = re.sub("[()<>]", "", f"%constant.{label}.{tensor_type(spec)[7:-1]}").replace(",", "_")
    return Value(name, spec, literal=value)


def scalar(value: Any, dtype: DType) -> Value:
    return literal(np.asarray(value, dtype), Spec((), dtype))


class HostCall(NamedTuple):
    """A Python function that the module imports."""

    name: str
    function: Callable[..., Sequence[NumPyArray]]
    operands: Sequence[Spec]
    results: Sequence[Spec]
    location: Location | None


@singledispatch
def emit(primitive: Primitive, writer: Writer, /, *operands: Any) -> Any:
    """Writes one equation, and returns its result or its list of results."""
    raise UnsupportedError(f"{primitive.name} has no lowering", location=writer.location)


class Writer:
    def __init__(self, declarations: dict[str, str], is_portable: bool) -> None:
        #: The module-level declarations that the function needs, by symbol.
        self.declarations = declarations
        #: If false, the text is for IREE, and carries the user's source locations.
        self.is_portable = is_portable
        self.lines: list[str] = []
        self.location: Location | None = None
        self.anchor = UNANCHORED
        #: The equation that is being written.
        self.current: Equation | None = None
        #: The user's line for each of `lines`.
        self.places: list[Location | None] = []
        #: The values that stand for large constants, by digest, and for dimensions, by name.
        self.parameters: dict[str, Value] = {}
        self.sizes: dict[str, Value] = {}
        #: The same dimensions as `index` values in IREE's VM, in text for a target.
        self.host_sizes: dict[str, str] = {}
        #: Caches: `known` is for the whole module, and `computed` for the values in scope.
        self.known: dict[Hashable, Any] = {}
        self.computed: ChainMap[Hashable, Any] = ChainMap()
        #: The host functions and the compiler flags that the module needs.
        self.host_calls: list[HostCall] = []
        self.flags: set[str] = set()
        self._depth = 2
        self._anchors = Anchors()
        self._counts: Counter[str] = Counter()
        self._taken: set[str] = set()
        self._constants: ChainMap[str, NumPyArray] = ChainMap()

    def parameter(self, name: str, spec: Spec) -> Value:
        unique = identifier(name)
        while unique in self._taken or unique.startswith("constant."):
            unique = f"_{unique}"
        self._taken.add(unique)
        return Value(f"%{unique}", spec, Anchor(0, unique))

    def fresh(self, operation: str) -> str:
        stem = f"{operation}.{self.anchor.name}" if self.anchor.name else operation
        while True:
            name = f"{stem}.{self._counts[stem]}"
            self._counts[stem] += 1
            if name not in self._taken:
                return f"%{name}"

    def value(self, operation: str, spec: Spec) -> Value:
        return Value(self.fresh(operation), spec, self.anchor)

    def like(self, operation: str, other: Value) -> Value:
        """Returns a new value with the type and anchor of `other`, to stand for it in a region."""
        outer, self.anchor = self.anchor, other.anchor if other.anchor.name else self.anchor
        value = self.value(operation, other.spec)
        self.anchor = outer
        return value

    def use(self, *values: Value) -> str:
        """Returns the names of operands, after writing any constant that is not yet in scope."""
        for value in values:
            if value.literal is not None and value.name not in self._constants:
                self._constants[value.name] = value.literal
                self.line(
                    f"{value.name} = stablehlo.constant {dense(value.literal)} : {value.type}"
                )
        return joined(value.name for value in values)

    def line(self, text: str) -> None:
        self.lines.append("  " * self._depth + text)
        self.places.append(self.location)

    def statement(self, text: str) -> None:
        """Writes the last line of an operation, with the user's source location for a target."""
        where = None if self.is_portable else self.location
        self.line(f"{text} loc({string(where.path)}:{where.line}:0)" if where else text)

    def assign(self, text: str, spec: Spec, detail: str = "") -> Value:
        """Writes an operation with one result, whose name has `detail` after the operation's."""
        result = self.value(_stem(text) + detail, spec)
        self.statement(f"{result.name} = {text}")
        return result

    def host(self, text: str) -> str:
        """Writes an operation whose result is not a tensor, and returns the result's name."""
        name = self.fresh(_stem(text))
        self.line(f"{name} = {text}")
        return name

    def call(self, name: str, operands: Sequence[Value], spec: Spec, attributes: str = "") -> Value:
        """Writes an operation in StableHLO's usual form."""
        types = f"({joined(operand.type for operand in operands)}) -> {tensor_type(spec)}"
        return self.assign(f"stablehlo.{name} {self.use(*operands)}{attributes} : {types}", spec)

    def invoke(
        self,
        operation: str,
        symbol: str,
        operands: Sequence[Value],
        specs: Sequence[Spec],
        attributes: str = "",
    ) -> list[Value]:
        """Writes an operation that calls a symbol, with any number of results."""
        names, results = self.use(*operands), [self.value(_stem(operation), spec) for spec in specs]
        types = f"({joined(x.type for x in operands)}) -> ({joined(y.type for y in results)})"
        assigned = f"{self.use(*results)} = " if results else ""
        self.statement(f"{assigned}{operation} @{symbol}({names}){attributes} : {types}")
        return results

    def finish(self, terminator: str, values: Sequence[Value]) -> None:
        types = f" : {joined(value.type for value in values)}" if values else ""
        self.line(f"{terminator} {self.use(*values)}{types}".rstrip())

    @contextmanager
    def region(self) -> Iterator[None]:
        context = self.location, self.anchor, self._constants, self.computed
        self._depth += 1
        self._constants, self.computed = self._constants.new_child(), self.computed.new_child()
        yield
        self._depth -= 1
        self.location, self.anchor, self._constants, self.computed = context

    def equation(self, primitive: Primitive, operands: Sequence[Value]) -> Any:
        return emit(primitive, self, *operands)

    def program(self, program: Program, operands: Sequence[Value]) -> list[Value]:
        outer = self.location, self.anchor, self.current
        values = dict(zip(program.inputs, operands, strict=True))
        for self.current in program.equations:
            primitive, inputs, results, location = self.current
            arguments = [values[var] for var in inputs]
            anchors = [argument.anchor for argument in arguments]
            if primitive.programs:  # the text does not record the order of a region's captures
                anchors.sort(reverse=True)
            self.location = location or outer[0]
            self.anchor = self._anchors.of_result(anchors, outer[1])
            computed = primitive.listed(self.equation(primitive, arguments))
            values.update(zip(results, computed, strict=True))
        self.location, self.anchor, self.current = outer
        return [values[var] for var in program.outputs]

    def compose(self, function: Callable[..., Var], *operands: Value) -> Value:
        """Writes a function of primitives, as part of the current equation."""
        return self.compose_many(lambda *inputs: [function(*inputs)], *operands)[0]

    def compose_many(self, function: Function, *operands: Value) -> list[Value]:
        program = build(function, [value.spec for value in operands])
        equations = tuple(equation._replace(location=None) for equation in program.equations)
        return self.program(replace(program, equations=equations), operands)


def _stem(text: str) -> str:
    return text.lstrip('"').replace("(", " ").replace('"', " ").split()[0].rpartition(".")[2]
