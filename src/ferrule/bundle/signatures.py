"""What an entry point takes and gives, and the checks of its arguments."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ferrule import dims, dtypes, errors, layout, shapes
from ferrule.bundle import nests
from ferrule.conversion import scalar_as, to_numpy
from ferrule.dims import Dim, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import DTypeError, ShapeError, StructureError
from ferrule.runtime.array import Array
from ferrule.spec import Spec, static


def typed(nest: nests.Nest, known: Mapping[str, Dim]) -> list[tuple[str, Spec]]:
    return [(x["name"], shapes.parse_spec(x["type"], known)) for x in nests.leaves(nest)]


def sized(spec: Spec, sizes: Mapping[str, Size]) -> Spec:
    return Spec([dims.substitute(size, sizes) for size in spec.shape], spec.dtype)


def as_array(value: Any, spec: Spec, what: str) -> Array | NumPyArray:
    """`value`, which must have the dtype and rank of `spec`. Python's numbers take on the dtype."""
    try:
        array = value if isinstance(value, Array) else to_numpy(value, what)
    except ValueError as error:  # a ragged list
        raise ShapeError(f"{what} must be {spec}: {error}") from None
    if type(value) in (*dtypes.PYTHON_SCALARS, list):
        is_narrower = dtypes.promoted(array.dtype.type(0).item(), spec.dtype) == spec.dtype
        if is_narrower or not array.size:
            array = scalar_as(value, spec.dtype)
    if array.ndim != spec.ndim or array.dtype != spec.dtype:
        kind = DTypeError if array.ndim == spec.ndim else ShapeError
        raise kind(f"{what} must be {spec}, not {Spec(array.shape, array.dtype)}")
    return array


def exactly(nest: nests.Nest, value: Any, what: str) -> dict[str, Array | NumPyArray]:
    """The named leaves of a value that must fit a nest of static types."""
    arrays = {}
    for (name, spec), leaf in zip(typed(nest, {}), nests.flatten(nest, value, what), strict=True):
        arrays[name] = array = as_array(leaf, spec, label := f"`{name}` of {what}")
        if array.shape != spec.shape:
            raise ShapeError(f"{label} must be {spec}, not {Spec(array.shape, array.dtype)}")
    return arrays


class EntrySignature:
    def __init__(self, name: str, fields: Mapping[str, Any]) -> None:
        """`fields` is the manifest's entry."""
        self.name, self._fields = name, fields
        self.dims = {key: Dim(key, **bounds) for key, bounds in fields["dims"].items()}
        self.parameters: dict[str, nests.Nest] = dict(fields["parameters"])
        self.arguments = [x for nest in self.parameters.values() for x in typed(nest, self.dims)]
        self.result: nests.Nest = fields["result"]
        self.results = typed(self.result, self.dims)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.python = inspect.Signature([inspect.Parameter(key, kind) for key in self.parameters])
        self._solutions = shapes.solutions([n for _, spec in self.arguments for n in spec.shape])

    def __str__(self) -> str:
        parameters = (f"{name}: {nests.show(nest)}" for name, nest in self.parameters.items())
        return f"{self.name}({', '.join(parameters)}) -> {nests.show(self.result)}"

    def arrays(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Array | NumPyArray]:
        """The leaves of a call's arguments. `sizes` checks their shapes."""
        if kwargs or len(args) != len(self.parameters):
            try:
                if unknown := kwargs.keys() - self.parameters.keys():
                    raise TypeError(f"has no parameter {min(unknown)!r}")
                args = self.python.bind(*args, **kwargs).args
            except TypeError as error:
                raise StructureError(f"{self.name}: {error}", f"It is {self}.") from None
        leaves = [
            leaf
            for (name, nest), value in zip(self.parameters.items(), args, strict=True)
            for leaf in nests.flatten(nest, value, f"{self.name}: {name}")
        ]
        return [
            as_array(leaf, spec, f"{self.name}: `{name}`")
            for leaf, (name, spec) in zip(leaves, self.arguments, strict=True)
        ]

    def sizes(self, found: Sequence[tuple[int, ...]]) -> dict[str, Size]:
        """The size of each `Dim`, from the shapes of the arguments, which must agree."""
        actual = [size for shape in found for size in shape]
        owners = [name for name, spec in self.arguments for _ in spec.shape]
        sources = {step.symbol.name: owners[step.position] for step in self._solutions}
        sizes: dict[str, Size] = {}
        for count, step in enumerate(self._solutions, 1):
            try:
                sizes = shapes.solve_by(self._solutions[:count], actual)
            except ShapeError as error:
                source = sources[step.symbol.name]
                raise ShapeError(f"{self.name}: in `{source}`, {error.message}") from None
        for (name, spec), shape in zip(self.arguments, found, strict=True):
            if sized(spec, sizes).shape != shape:
                known = (f"{n} is {sizes[n]} in `{sources[n]}`" for n in dims.symbols(spec.shape))
                raise ShapeError(
                    f"{self.name}: `{name}` must be {spec}, not {Spec(shape, spec.dtype)}",
                    ", and ".join(known),
                )
        return sizes

    def nested(self, leaves: Sequence[Any]) -> list[Any]:
        """The arguments of a call, from their leaves."""
        values = iter(leaves)
        return [nests.unflatten(nest, values) for nest in self.parameters.values()]

    def small_sizes(self, odd: bool) -> dict[str, Size]:
        """The least size of each `Dim`, or an odd one that differs from those of the others."""
        sizes: dict[str, Size] = {}
        for number, (name, dim) in enumerate(self.dims.items()):
            least, greatest = dims.bounds(dim)
            sizes[name] = int(min((int(least) + 6 + 2 * number) | 1, greatest) if odd else least)
        return sizes


def draw(spec: Spec, rng: np.random.Generator, signed: bool = True) -> NumPyArray:
    """Integers are 0 or 1, as they may well be indices or counts."""
    shape = static(spec.shape)
    if dtypes.is_complex(spec.dtype):
        return layout.from_stored(draw(layout.stored_spec(spec), rng, signed), spec)
    if not dtypes.is_float(spec.dtype):
        return np.asarray(rng.integers(0, 1 + signed, shape)).astype(spec.dtype)
    values = rng.standard_normal(shape) if signed else rng.uniform(0.25, 0.75, shape)
    return np.asarray(values).astype(spec.dtype)


def check_failure(checks: Sequence[Mapping[str, str]], number: int) -> Exception:
    if number > len(checks):
        return errors.BundleError(f"check {number} failed, which the bundle's manifest lacks")
    check = checks[number - 1]
    return errors.class_named(check["error"])(check["message"])
