"""Writes a function that StableHLO lacks as one named operation, with its decomposition."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.dims import Dim
from ferrule.ir import Primitive
from ferrule.spec import Spec
from ferrule.trace.builder import Function
from ferrule_lowering.stablehlo.write.decompositions import decomposition
from ferrule_lowering.stablehlo.write.syntax import array, joined, string
from ferrule_lowering.stablehlo.write.writer import Value, Writer


class PortableWriter(Writer):
    def __init__(self, declarations: dict[str, str]) -> None:
        super().__init__(declarations, is_portable=True)

    def decomposition(self, primitive: Primitive, specs: Sequence[Spec]) -> Function | None:
        return decomposition(primitive, specs)

    def equation(self, primitive: Primitive, operands: Sequence[Value]) -> Any:
        specs = [operand.spec for operand in operands]
        if (symbol := self.declare(primitive, specs)) is None:
            return super().equation(primitive, operands)
        sizes = [self.sizes[name] for name in size_names(primitive, specs)]
        inputs, name = [*sizes, *operands], string(f"ferrule.{primitive.name}")
        used, wanted = self.use(*inputs), primitive.listed(primitive.infer(*specs))
        results = [self.value(primitive.name, spec) for spec in wanted]
        params = joined(f"{key} = {_attribute(value)}" for key, value in primitive.params.items())
        attributes = [f"composite_attributes = {{{params}}}"] * bool(params)
        if sizes:  # XLA refines symbolic shapes through a call, but not through a composite
            marks = f"ferrule.composite = {name}", f"ferrule.sizes = {len(sizes)}"
            text = f"func.call @{symbol}({used}) {{{joined([*attributes, *marks])}}}"
        else:
            attributes.append(f"decomposition = @{symbol}")
            text = f"stablehlo.composite {name} {used} {{{joined(attributes)}}}"
        types = f"({joined(each.type for each in inputs)}) -> {_result_types(results)}"
        self.statement(f"{self.use(*results)} = {text} : {types}")
        return results if primitive.multiple_results else results[0]

    def declare(self, primitive: Primitive, specs: Sequence[Spec]) -> str | None:
        """Declares the decomposition, which takes sizes first. Returns its symbol, or None."""
        if (decompose := self.decomposition(primitive, specs)) is None:
            return None
        digest = hashlib.sha256(f"{primitive.params}{list(specs)}".encode()).hexdigest()
        symbol = f"{primitive.name}_{digest[:8]}"
        if symbol not in self.declarations:
            inner = type(self)(self.declarations)
            for number, name in enumerate(size_names(primitive, specs)):
                inner.sizes[name] = inner.parameter(f"size{number}", Spec((), dtypes.INT64))
            inputs = [inner.parameter(f"arg{n}", spec) for n, spec in enumerate(specs)]
            parameters = joined(f"{x.name}: {x.type}" for x in (*inner.sizes.values(), *inputs))
            inner.finish("return", outputs := inner.compose_many(decompose, *inputs))
            opening = f"  func.func private @{symbol}({parameters}) -> {_result_types(outputs)} {{"
            self.declarations[symbol] = "\n".join([opening, *inner.lines, "  }"])
        return symbol


def size_names(primitive: Primitive, specs: Sequence[Spec]) -> list[str]:
    """Returns the names of the symbolic dimensions that a decomposition depends on."""

    def sizes(value: Any) -> Iterator[Dim]:
        if isinstance(value, Dim):
            yield value
        elif isinstance(value, tuple):
            yield from (size for part in value for size in sizes(part))

    return sorted(dims.symbols(sizes((*primitive.params.values(), *(x.shape for x in specs)))))


def _result_types(results: list[Value]) -> str:
    return results[0].type if len(results) == 1 else f"({joined(x.type for x in results)})"


def _attribute(value: Any) -> str:
    match value:
        case tuple():
            return array(map(_attribute, value))
        case str():
            return string(value)
        case Dim():
            return f"{{size = {string(str(value))}}}"
        case np.dtype():
            return f"{{dtype = {string(value.name)}}}"
        case float():
            return f"{{float = {string(value.hex())}}}"
    return str(value).lower()
