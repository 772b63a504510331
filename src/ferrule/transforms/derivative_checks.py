"""Checks for NaN and infinity in the derivatives of lines traced under a raising `np.errstate`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import FloatError
from ferrule.ir import Equation, Var
from ferrule.ops.base import Batched, Effect, Tangent
from ferrule.source import Location
from ferrule.trace.builder import bind, located


@dataclass(frozen=True)
class DerivativeCheck(Effect):
    """Fails if the outgoing derivatives hold a NaN or infinity that the incoming ones do not.

    The first `incoming` operands are the incoming derivatives, and the rest are outgoing. The check
    is one operation without results, so a linear program that has it can still be transposed.
    """

    incoming: int
    #: The messages for NaN and for infinity. An empty message turns that check off.
    messages: tuple[str, str]

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        before, after = operands[: self.incoming], operands[self.incoming :]
        nan, infinity = self.messages
        if nan and _has(np.isnan, after) and not _has(np.isnan, before):
            raise FloatError(nan)
        if infinity and _has(np.isinf, after) and all(np.isfinite(x).all() for x in before):
            raise FloatError(infinity)
        return []

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        bind(self, *(each.var for each in operands))
        return []


def _has(test: np.ufunc, arrays: Sequence[NumPyArray]) -> bool:
    return any(test(x).any() for x in arrays)


def by_line(equations: Iterable[Equation]) -> Iterator[tuple[Location | None, list[Equation]]]:
    """Groups consecutive equations by source line. The line is None unless it must be checked."""
    for location, run in groupby(equations, attrgetter("location")):
        yield location if location and location.raises else None, list(run)


def check_derivative(
    location: Location, incoming: Sequence[Tangent], outgoing: Sequence[Tangent]
) -> None:
    before = list(dict.fromkeys(x for x in incoming if x))
    after: list[Var] = list(dict.fromkeys(x for x in outgoing if x and x not in before))
    kinds = set(location.raises.split())
    messages = (
        "invalid value encountered in the derivative of this line" * ("invalid" in kinds),
        "infinity encountered in the derivative of this line" * bool(kinds - {"invalid"}),
    )
    if after:
        with located(location):
            bind(DerivativeCheck(len(before), messages), *before, *after)
