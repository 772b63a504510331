"""A bundle's test vectors: inputs, the interpreter's results, and their error bounds."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule.bundle import tolerances
from ferrule.bundle.signatures import EntrySignature, draw, sized
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError, StructureError
from ferrule.ir import Program
from ferrule.rounding import Reference
from ferrule.source import user_location
from ferrule.trace.interpreter import specialize

Vector = dict[str, NumPyArray]

#: Drawn inputs may be ones for which a loop never ends.
MOST_STEPS = 2**15


def vectors_for(
    program: Program,
    signature: EntrySignature,
    shared: Sequence[NumPyArray],
    examples: Sequence[Any] | None,
) -> list[Vector]:
    """`shared` holds the weights and the state. Without `examples`, all inputs are drawn."""

    def vector(inputs: Sequence[NumPyArray], most_steps: float) -> Vector:
        sizes = signature.sizes([x.shape for x in inputs])
        reference = Reference(specialize(program, sizes), [*shared, *inputs], most_steps)
        bounds = list(map(tolerances.pack, reference.bounds()))
        named = ("input", inputs), ("output", reference.results), ("bound", bounds)
        return {f"{role}.{n}": x for role, arrays in named for n, x in enumerate(arrays)}

    def drawn(odd: bool, signed: bool) -> list[Vector]:
        rng, sizes = np.random.default_rng(int(odd)), signature.small_sizes(odd)
        inputs = [draw(sized(spec, sizes), rng, signed) for _, spec in signature.arguments]
        try:
            return [vector(inputs, MOST_STEPS)]
        except FerruleError as error:
            failures.append(error.message)
            return []

    if examples is not None:
        return [vector(_inputs(signature, example), np.inf) for example in examples]
    failures: list[str] = []
    found = drawn(odd=False, signed=False)
    if signature.arguments:
        # A check may want positive values, and an index 0.
        found += drawn(odd=True, signed=True) or drawn(odd=True, signed=False)
    if not found:
        message = (
            f"export: stored no test vectors for {signature.name}, as it fails on inputs drawn "
            f"from a seed: {failures[0]}. To add some, give examples=[(...)] with inputs that you "
            "are willing to ship. examples=() stores none, and is silent."
        )
        warnings.warn_explicit(message, UserWarning, *(user_location() or ("", 0)))
    return found


def _inputs(signature: EntrySignature, example: Any) -> list[NumPyArray]:
    if not isinstance(example, tuple | list):
        raise StructureError(
            f"export: an example must be a tuple of arguments, not a {type(example).__name__}",
            "Write examples=[(x,)] for one example of one argument.",
        )
    return list(map(np.asarray, signature.arrays(example, {})))
