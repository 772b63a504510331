"""Reads composites. One becomes a primitive only if its decomposition matches Ferrule's own."""

import importlib
import pkgutil
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import ferrule.composites
from ferrule.composites.base import Composite
from ferrule.composites.matrices import MatrixOperation
from ferrule.ir import Primitive, Var
from ferrule.ops.indexing import Scatter
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.ops.reduce import Reduce
from ferrule.ops.running import ACCUMULATORS, Recurrence, Running
from ferrule.shapes import parse_spec
from ferrule.spec import Spec
from ferrule.trace.builder import bind
from ferrule_lowering.stablehlo.read.operations import Module, Operation, Region, Value
from ferrule_lowering.stablehlo.read.parser import parse
from ferrule_lowering.stablehlo.read.reader import Reader, reads
from ferrule_lowering.stablehlo.write.decompositions import ELEMENTARY
from ferrule_lowering.stablehlo.write.sizes import folded_size

for _module in pkgutil.iter_modules(ferrule.composites.__path__, "ferrule.composites."):
    importlib.import_module(_module.name)  # so that every composite is a known subclass

_PLAIN: dict[str, Callable[..., Primitive]] = {
    **{name: partial(ELEMENTWISE.__getitem__, name) for name in ELEMENTARY},
    **{f"running_{kind}": partial(Running, kind) for kind in ACCUMULATORS},
    **{f"reduce_{kind}": partial(Reduce, kind) for kind in ("sum", "prod")},
    "scatter_add": partial(Scatter, "add"),
    "recurrence": Recurrence,
}


@reads("composite")
def _composite(reader: Reader, operation: Operation, *operands: Var) -> Var | list[Var]:
    sizes = operation.get("ferrule.sizes")
    arrays = operands[sizes:] if isinstance(sizes, int) else operands
    specs = [x.spec for x in arrays if isinstance(x, Var)]
    key = *operation.attributes.items(), str(specs)
    if key not in reader.composites:
        reader.composites[key] = _recognized(reader, operation, specs)
    if (primitive := reader.composites[key]) is None:
        return reader.call(str(operation.callee), operands)
    return folded_size(primitive, arrays) or bind(primitive, *arrays)


def _recognized(reader: Reader, operation: Operation, specs: Sequence[Spec]) -> Primitive | None:
    for make in _named(str(operation.get("name"))):
        for writer in (kind({}) for kind in reader.writers):
            try:
                params = operation.get("composite_attributes", {}).items()
                primitive = make(**{key: _parameter(value, reader) for key, value in params})
                primitive.infer(*specs)
                symbol = writer.declare(primitive, specs)
            except Exception:  # another producer's attributes and operands can be anything
                continue
            if symbol is not None:
                ours = parse("\n".join(writer.declarations.values()), f"@{symbol}")
                numbers = _Numbers()
                theirs = numbers.of_function(reader.module, str(operation.callee))
                if theirs == numbers.of_function(ours, symbol):
                    return primitive
    return None


def _named(name: str) -> Iterator[Callable[..., Primitive]]:
    if name.startswith("ferrule."):
        name, kinds = name.removeprefix("ferrule."), [Composite, MatrixOperation]
        if name in _PLAIN:
            yield _PLAIN[name]
        for kind in kinds:
            kinds += kind.__subclasses__()
            if kind._class_name == name:
                yield kind


def _parameter(value: Any, reader: Reader) -> Any:
    match value:
        case tuple():
            return tuple(_parameter(part, reader) for part in value)
        case {"size": text}:
            return parse_spec(f"i64[{text}]", reader.dims).shape[0]
        case {"dtype": name}:
            return np.dtype(name)
        case {"float": text}:
            return float.fromhex(text)
    return value


class _Numbers:
    """Value numbering: two functions get the same number if they run the same operations."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._values: dict[Value, int] = {}
        self._functions: dict[tuple[Module, str], int] = {}

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def of_function(self, module: Module, name: str) -> int:
        if (module, name) not in self._functions:
            self._functions[module, name] = -1  # for a recursive call
            if function := module.functions.get(name):
                self._functions[module, name] = self._of_region(module, function.body, 0)
        return self._functions[module, name]

    def _of_region(self, module: Module, region: Region, depth: int) -> int:
        for place, value in enumerate(region.arguments):
            self._values[value] = self._number("argument", depth, place, value.type.text)
        number = -1
        for operation in region.operations:
            # Products are read at full precision, whatever they ask for.
            ignored = "callee", "decomposition", "precision_config"
            number = self._number(
                operation.name,
                tuple(item for item in operation.attributes.items() if item[0] not in ignored),
                tuple(self._values[operand] for operand in operation.operands),
                tuple(self._of_region(module, inner, depth + 1) for inner in operation.regions),
                operation.callee and self.of_function(module, operation.callee),
            )
            for place, value in enumerate(operation.results):
                self._values[value] = self._number("result", number, place, value.type.text)
        return self._number("region", number, *(self._values[x] for x in region.arguments))
