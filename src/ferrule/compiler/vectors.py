"""A bundle's test vectors: inputs, the interpreter's results, and their error bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule.bundle import tolerances
from ferrule.bundle.signatures import EntrySignature, draw
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError, StructureError
from ferrule.ir import Program
from ferrule.rounding import Reference
from ferrule.rounding.exact_work import ExactWork
from ferrule.shapes import sized
from ferrule.source import warn
from ferrule.trace.interpreter import specialize

Vector = dict[str, NumPyArray]

#: Limits loops on drawn inputs, for which a loop may never end.
MOST_STEPS = 2**15


class Vectors:
    def __init__(self, weights: Sequence[NumPyArray], state: Sequence[NumPyArray]) -> None:
        self._weights, self._state, self._widened = weights, state, ExactWork(weights)

    def of_entry(
        self, program: Program, signature: EntrySignature, examples: Sequence[Any] | None
    ) -> list[Vector]:
        """Returns an entry point's test vectors, for `examples` or else for seeded inputs."""

        def vector(inputs: Sequence[NumPyArray], most_steps: float) -> Vector:
            sizes = signature.sizes([x.shape for x in inputs])
            return self._vector(specialize(program, sizes), inputs, most_steps)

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
            # If signed inputs fail a check, try again with positive floats and zero integers.
            found += drawn(odd=True, signed=True) or drawn(odd=True, signed=False)
        if not found:
            message = (
                f"export: stored no test vectors for {signature.name}, as it fails on inputs drawn "
                f"from a seed: {failures[0]}. To add some, give examples=[(...)] with inputs that "
                "you are willing to ship. Pass examples=() to store none without a warning."
            )
            warn(message)
        return found

    def _vector(self, program: Program, inputs: Sequence[NumPyArray], most_steps: float) -> Vector:
        arguments = [*self._weights, *self._state, *inputs]
        reference = Reference(program, arguments, most_steps, self._widened)
        vector = {f"input.{n}": x for n, x in enumerate(inputs)}
        for n, (y, bound) in enumerate(zip(reference.results, reference.bounds(), strict=True)):
            if n < len(self._state):
                places = np.union1d(
                    tolerances.changed(y, self._state[n]), np.flatnonzero(bound != 0)
                )
                if places.nbytes < y.nbytes // 2:
                    vector[f"places.{n}"], y, bound = places, y.flat[places], bound.flat[places]
            vector |= {f"output.{n}": y, f"bound.{n}": tolerances.pack(bound)}
        return vector


def _inputs(signature: EntrySignature, example: Any) -> list[NumPyArray]:
    if not isinstance(example, tuple | list):
        raise StructureError(
            f"export: an example must be a tuple of arguments, not a {type(example).__name__}",
            "Write examples=[(x,)] for one example of one argument.",
        )
    return list(map(np.asarray, signature.arrays(example, {})))
