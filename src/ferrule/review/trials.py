"""The inputs that both sides run on: the user's, a bundle's test vectors, or seeded ones."""

import functools
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes, nesting
from ferrule.bundle import tensors
from ferrule.bundle.signatures import draw
from ferrule.conversion import coerce
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError
from ferrule.review.sources import Document
from ferrule.spec import Spec, static
from ferrule.trace.operands import spec_of

#: A larger array repeats this many drawn values, as drawing all would dominate the time.
_MOST_DRAWN = 2**18 + 3
#: A larger matrix is scaled down like weights, or deep models would overflow.
_LARGEST_UNSCALED = 4096


class Trial(NamedTuple):
    label: str
    #: The given inputs, by parameter name. The others are drawn.
    given: Mapping[str, Any] = {}
    scale: float = 1
    #: Drawn integers are below this. At 1, floats are positive too, to suit logarithms and checks.
    integers: int = 2

    def value(
        self, name: str, spec: Spec, drawn: Callable[[str, Spec, int], NumPyArray]
    ) -> NumPyArray:
        if name in self.given:
            return coerce(self.given[name], spec, f"diff: the input `{name}`")
        if not dtypes.is_inexact(spec.dtype):
            return np.resize(drawn(name, spec, self.integers), static(spec.shape))
        values, shape = drawn(name, spec, min(self.integers, 2)), static(spec.shape)
        is_weight = len(shape) > 1 and math.prod(shape) > _LARGEST_UNSCALED
        scale = self.scale / (math.sqrt(min(shape[-2:])) if is_weight else 1)
        with np.errstate(all="ignore"):
            return np.resize(
                (values.astype(dtypes.widened(spec.dtype)) * scale).astype(spec.dtype), shape
            )


SEEDED = [
    Trial("at scale 1", integers=10),
    Trial("at scale 1"),
    Trial("at scale 0.001", scale=0.001),
    Trial("at scale 30", scale=30),
    Trial("at positive values", integers=1),
]


def drawer() -> Callable[[str, Spec, int], NumPyArray]:
    """Returns a function that draws inputs by parameter name and type, the same for both sides."""

    @functools.cache
    def drawn(name: str, spec: Spec, integers: int) -> NumPyArray:
        rng = np.random.default_rng([zlib.crc32(name.encode()), integers])
        count = min(int(spec.size), _MOST_DRAWN)
        if integers > 2 and dtypes.is_integer(spec.dtype):
            return np.asarray(rng.integers(0, integers, count), spec.dtype)
        return draw(Spec([count], spec.dtype), rng, signed=integers > 1)

    return drawn


def of_inputs(inputs: Any, names: Sequence[str]) -> Iterator[Trial]:
    """Yields a trial for each call in `inputs`. `names` omits a bundle's weights and state."""
    calls = inputs if isinstance(inputs, list) else [inputs]
    for number, call in enumerate(calls):
        if not isinstance(call, tuple | Mapping):
            raise ArgumentError(
                f"diff: inputs must be a tuple of arguments, a dict of names, or a list of those, "
                f"and not a {type(call).__name__}"
            )
        leaves, structure = nesting.flatten(call)
        keys = list(map(nesting.dotted, nesting.named_paths(structure)))
        if isinstance(call, tuple) and len(leaves) != len(names):
            raise ArgumentError(
                f"the inputs have {len(leaves)} arrays, and the function takes {len(names)}"
            )
        if isinstance(call, Mapping) and (unknown := [key for key in keys if key not in names]):
            raise ArgumentError(f"the function has no parameter {unknown[0]!r}")
        given = dict(zip(names if isinstance(call, tuple) else keys, leaves, strict=True))
        for leaf in leaves:
            spec_of(leaf, "diff: an input")
        yield Trial(f"on inputs[{number}]" * (len(calls) > 1), given)


def of_vectors(document: Document, names: Sequence[str]) -> Iterator[Trial]:
    if manifest := document.manifest:
        signature = manifest.signature(document.entry)
        for file in manifest.contents.entries[document.entry].vectors:
            arrays = signature.inputs_in(tensors.read(manifest.path(file)), file)
            yield Trial(f"on {file}", dict(zip(names, arrays, strict=True)))
