"""What an entry point takes and gives, and the checks of its arguments."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ferrule import dims, dtypes, errors, layout, nesting, shapes
from ferrule.bundle.schema import Check, EntryPoint, Nest
from ferrule.conversion import coerce, mismatch
from ferrule.dims import Dim, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ShapeError, StructureError
from ferrule.runtime.array import Array
from ferrule.spec import Spec, static


class TypedNest:
    """A nest of the manifest, as a structure with a name and a type for each leaf."""

    def __init__(self, nest: Nest | None, known: Mapping[str, Dim] | None = None) -> None:
        self._nest = nest
        leaves, self.structure = nesting.flatten(nest and nest.template(), sort_keys=False)
        self.names: list[str] = [leaf.name for leaf in leaves]
        self.specs = [shapes.parse_spec(leaf.type, known or {}) for leaf in leaves]

    def __str__(self) -> str:
        return repr(self.unflatten(self.specs))

    def items(self) -> Iterator[tuple[str, Spec]]:
        return zip(self.names, self.specs, strict=True)

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        return self.structure.unflatten(leaves)

    def leaves(self, value: Any, what: str) -> list[Any]:
        leaves = nesting.leaves_for(self.structure, value, what)
        if self._nest and self._nest.has_fixed:
            self._nest.check_fixed(value, what)
        return leaves

    def checked(self, position: int, leaf: Any, what: str) -> Any:
        """Converts `leaf` to the static type at `position`, and raises if it does not match."""
        spec, label = self.specs[position], f"`{self.names[position]}` of {what}"
        if (array := coerce(leaf, spec, label)).shape != spec.shape:
            raise mismatch(Spec(array.shape, array.dtype), spec, label)
        return array

    def arrays(self, value: Any, what: str) -> dict[str, Array | NumPyArray]:
        """Returns the leaves of `value` by name, and raises unless they have these types."""
        leaves = enumerate(self.leaves(value, what))
        return {self.names[n]: self.checked(n, leaf, what) for n, leaf in leaves}


class EntrySignature:
    def __init__(self, name: str, entry: EntryPoint) -> None:
        self.name = name
        self.dims = {key: Dim(key, bounds.min, bounds.max) for key, bounds in entry.dims.items()}
        self.parameters = {key: TypedNest(nest, self.dims) for key, nest in entry.parameters}
        self.result = TypedNest(entry.result, self.dims)
        #: The name and type of each flat argument, and of each flat result.
        self.arguments = [pair for nest in self.parameters.values() for pair in nest.items()]
        self.results = list(self.result.items())
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.python = inspect.Signature([inspect.Parameter(key, kind) for key in self.parameters])
        self._labels = [f"{name}: `{key}`" for key, _ in self.arguments]
        self._specs = [spec for _, spec in self.arguments]
        self._is_flat = all(nest.structure.is_leaf() for nest in self.parameters.values())
        self._solutions = shapes.solutions([n for _, spec in self.arguments for n in spec.shape])

    def __str__(self) -> str:
        parameters = (f"{name}: {nest}" for name, nest in self.parameters.items())
        return f"{self.name}({', '.join(parameters)}) -> {self.result}"

    def arrays(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Array | NumPyArray]:
        """Returns a call's flat arguments, with dtypes and ranks checked. `sizes` checks shapes."""
        if kwargs or len(args) != len(self.parameters):
            try:
                if unknown := kwargs.keys() - self.parameters.keys():
                    raise TypeError(f"has no parameter {min(unknown)!r}")
                args = self.python.bind(*args, **kwargs).args
            except TypeError as error:
                raise StructureError(f"{self.name}: {error}", f"The signature is {self}.") from None
        if not self._is_flat:
            args = [
                leaf
                for (name, nest), value in zip(self.parameters.items(), args, strict=True)
                for leaf in nest.leaves(value, f"{self.name}: {name}")
            ]
        return list(map(coerce, args, self._specs, self._labels))

    def inputs_in(self, vector: Mapping[str, NumPyArray], file: str) -> list[NumPyArray]:
        """Returns the flat arguments stored in a test vector."""
        keys = [f"input.{n}" for n in range(len(self.arguments))]
        nesting.require_keys(keys, [key for key in vector if key.startswith("input.")], file)
        return [
            coerce(vector[key], spec, f"`{key}` of {file}")
            for key, (_, spec) in zip(keys, self.arguments, strict=True)
        ]

    def sizes(self, found: Sequence[tuple[int, ...]]) -> dict[str, Size]:
        """Infers the size of each `Dim` from the argument shapes, and raises if they disagree."""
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
            if shapes.sized(spec, sizes).shape != shape:
                known = (f"{n} is {sizes[n]} in `{sources[n]}`" for n in dims.symbols(spec.shape))
                raise ShapeError(
                    f"{self.name}: `{name}` must be {spec}, not {Spec(shape, spec.dtype)}",
                    ", and ".join(known),
                )
        return sizes

    def nested(self, leaves: Sequence[Any]) -> list[Any]:
        """Rebuilds a call's nested arguments from their leaves."""
        values = iter(leaves)
        return [
            nest.unflatten(islice(values, len(nest.specs))) for nest in self.parameters.values()
        ]

    def small_sizes(self, odd: bool) -> dict[str, Size]:
        """Returns each `Dim`'s minimum or, with `odd`, a distinct small odd size for each."""
        sizes: dict[str, Size] = {}
        for number, (name, dim) in enumerate(self.dims.items()):
            least, greatest = dims.bounds(dim)
            sizes[name] = int(min((int(least) + 6 + 2 * number) | 1, greatest) if odd else least)
        return sizes


def draw(spec: Spec, rng: np.random.Generator, signed: bool = True) -> NumPyArray:
    """Draws a random array. Integers are 0 or 1, as they may be indices or counts."""
    shape = static(spec.shape)
    if dtypes.is_complex(spec.dtype):
        return layout.from_stored(draw(layout.stored_spec(spec), rng, signed), spec)
    if not dtypes.is_float(spec.dtype):
        return np.asarray(rng.integers(0, 1 + signed, shape)).astype(spec.dtype)
    values = rng.standard_normal(shape) if signed else rng.uniform(0.25, 0.75, shape)
    return np.asarray(values).astype(spec.dtype)


def check_failure(checks: Sequence[Check], number: int) -> Exception:
    if not 0 < number <= len(checks):
        return errors.BundleError(f"check {number} failed, which the bundle's manifest lacks")
    check = checks[number - 1]
    return errors.class_named(check.error)(check.message)
