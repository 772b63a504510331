"""Appends the operations of a module to the current trace, each by its entry in `READERS`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ferrule import dims
from ferrule.dims import Dim, Size
from ferrule.errors import FerruleError, ShapeError, UnsupportedError
from ferrule.ir import Primitive, Program, Var
from ferrule.ops.base import Batched
from ferrule.ops.shape import reshape, with_lanes
from ferrule.source import Location
from ferrule.spec import Spec
from ferrule.trace.builder import build_open, located, state
from ferrule.transforms.batch import map_lanes
from ferrule.transforms.simplify import simplify
from ferrule_lowering.stablehlo.read.attributes import Type
from ferrule_lowering.stablehlo.read.operations import Module, Operation, Region, Value
from ferrule_lowering.stablehlo.write.composites import PortableWriter

#: A rule that takes the reader, the operation and its operands, and returns the result or results.
Read = TypeVar("Read", bound=Callable[..., Any])
READERS: dict[str, Callable[..., Any]] = {}


def reads(*names: str) -> Callable[[Read], Read]:
    def register(function: Read) -> Read:
        READERS.update({name if "." in name else f"stablehlo.{name}": function for name in names})
        return function

    return register


class ScalarFunction(NamedTuple):
    """The region of a reduction, a sort or a scatter."""

    program: Program
    captured: list[Var]

    def __call__(self, *arrays: Var) -> list[Var]:
        """Applies the function elementwise to `arrays`."""
        shape, count = arrays[0].shape, arrays[0].spec.size
        operands = [Batched(reshape(x, [count]), True) for x in arrays]
        operands += [Batched(x, False) for x in self.captured]
        results = map_lanes(self.program, count, operands)
        return [reshape(with_lanes(result, count), shape) for result in results]


class Reader:
    def __init__(
        self,
        module: Module,
        is_own: bool,
        known: Mapping[str, Dim],
        writers: Sequence[type[PortableWriter]] = (),
    ) -> None:
        self.module, self.dims = module, known
        #: A composite becomes a primitive if one of these writers gives the same decomposition.
        self.writers = writers
        #: Whether Ferrule wrote the text, in which case its indices and sizes are already guarded.
        self.is_own = is_own
        #: The traced value of each value in the text. A StableHLO tuple is a Python tuple.
        self.values: dict[Value, Any] = {}
        #: What each composite stands for, or None if it is to be read as its decomposition.
        self.composites: dict[Hashable, Primitive | None] = {}
        self._calls: list[str] = []
        self._placed: FerruleError | None = None

    def call(self, name: str, operands: Sequence[Var]) -> list[Var]:
        function = self.module.functions.get(name)
        if function is None or not function.body.operations:
            raise UnsupportedError(f"@{name} is not defined in the module")
        if name in self._calls:
            raise UnsupportedError(f"@{name} calls itself, and Ferrule has no recursion")
        self._calls.append(name)
        results = self.region(function.body, operands)
        self._calls.pop()
        return results

    def region(self, region: Region, arguments: Sequence[Var]) -> list[Var]:
        self.values.update(zip(region.arguments, arguments, strict=True))
        for operation in region.operations[:-1]:
            self.values.update(zip(operation.results, self._read(operation), strict=True))
        return list(map(self.operand, region.operations[-1].operands))

    def scalar_function(self, region: Region) -> ScalarFunction:
        specs = [Spec((), argument.type.dtype) for argument in region.arguments]
        program, captured = build_open(lambda *inputs: self.region(region, inputs), specs)
        return ScalarFunction(simplify(program), captured)

    def operand(self, value: Value) -> Any:
        """Returns a traced value. Scalar constants are remade at each use, to avoid captures."""
        owner = value.owner
        if owner and owner.name == "stablehlo.constant" and not value.type.shape:
            return self._read(owner)[0]
        return self.values[value]

    def clamped(self, size: Size, greatest: Size | None = None) -> Size:
        """Clamps `size` to [0, `greatest`]. Symbolic sizes in Ferrule's own text need no clamp."""
        if self.is_own and not (isinstance(size, int) and isinstance(greatest, int | None)):
            return size
        return dims.maximum(size if greatest is None else dims.minimum(size, greatest), 0)

    def _location(self, line: int) -> Location | None:
        if places := self.module.places:  # a decomposition has the line of its call
            return places.get(line, state.location)
        return Location(self.module.label, line)

    def _read(self, operation: Operation) -> list[Any]:
        label, line = self.module.label, operation.line
        try:
            if operation.name not in READERS:
                raise UnsupportedError("Ferrule lacks this operation")
            with located(self._location(line) if line else None):
                operands = map(self.operand, operation.operands)
                found = READERS[operation.name](self, operation, *operands)
            results = found if isinstance(found, list) else [found]
            for result, value in zip(results, operation.results, strict=True):
                if isinstance(result, Var):
                    _check_type(result.spec, value.type)
            return results
        except FerruleError as error:
            # An operation nested in this one has not added its location.
            if error is not self._placed:
                place = f"{label}, line {line}" if line else label
                error.message, self._placed = f"{place}: {operation.name}: {error.message}", error
            raise


def fits_type(spec: Spec, declared: Type) -> bool:
    sizes = zip(spec.shape, declared.shape, strict=False)
    is_alike = (spec.dtype, spec.ndim) == (declared.dtype, len(declared.shape))
    return is_alike and all(n is None or dims.same(n, size) for size, n in sizes)


def _check_type(found: Spec, declared: Type) -> None:
    if not fits_type(found, declared):
        raise ShapeError(f"its operands give {found}, where the text has {declared.text}")


def result_shape(result: Value) -> tuple[int, ...]:
    """Returns the declared shape of a result, which must be static."""
    if None in result.type.shape:
        raise UnsupportedError(f"nothing gives the sizes of {result.type.text}")
    return tuple(size or 0 for size in result.type.shape)
