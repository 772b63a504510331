"""A bundle's test vectors: inputs, the interpreter's results, and their error bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import tree
from ferrule.bundle import tolerances
from ferrule.bundle.signatures import EntrySignature, draw, sized
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError, StructureError
from ferrule.ir import Program
from ferrule.rounding import Reference, narrowest_float
from ferrule.spec import Spec
from ferrule.trace.interpreter import specialize

__all__ = ["Vector", "narrowest_float", "vectors_for"]

Vector = dict[str, NumPyArray]


def vectors_for(
    program: Program,
    signature: EntrySignature,
    shared: Sequence[NumPyArray],
    args: Sequence[Any],
    examples: Sequence[Any] | None,
) -> list[Vector]:
    """`shared` holds the weights and the state. Without `examples`, each `Spec` is drawn."""

    def vector(example: Sequence[Any]) -> Vector:
        if not isinstance(example, tuple | list):
            raise StructureError(
                f"export: an example must be a tuple of arguments, not a {type(example).__name__}",
                "Write examples=[(x,)] for one example of one argument.",
            )
        inputs = list(map(np.asarray, signature.arrays(example, {})))
        sizes = signature.sizes([x.shape for x in inputs])
        reference = Reference(specialize(program, sizes), [*shared, *inputs])
        bounds = list(map(tolerances.pack, reference.bounds()))
        named = ("input", inputs), ("output", reference.results), ("bound", bounds)
        return {f"{role}.{n}": x for role, arrays in named for n, x in enumerate(arrays)}

    def drawn(odd: bool, signed: bool) -> Vector:
        rng, sizes = np.random.default_rng(int(odd)), signature.small_sizes(odd)
        return vector(
            tree.mapped(lambda x: draw(sized(x, sizes), rng, signed) if _is_spec(x) else x, args)
        )

    if examples is not None:
        return list(map(vector, examples))
    if not any(map(_is_spec, tree.flatten(args)[0])):
        return [vector(args)]
    try:
        first = drawn(odd=False, signed=False)
        try:
            return [first, drawn(odd=True, signed=True)]
        except FerruleError:  # a check may want positive values, and an index 0
            return [first, drawn(odd=True, signed=False)]
    except FerruleError as error:
        error.hint = (
            f"{signature.name} fails on inputs that were drawn for its test vectors. "
            "Give examples=[(...)], or examples=() for none."
        )
        raise


def _is_spec(leaf: Any) -> bool:
    return isinstance(leaf, Spec)
