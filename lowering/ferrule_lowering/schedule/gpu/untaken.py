"""Proves that a branch's results are used only for the batch elements that take the branch."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from ferrule.ir import Primitive, Var
from ferrule.ops.elementwise import bitwise_or, invert
from ferrule.ops.pointwise import Select
from ferrule.ops.shape import known_value, unbroadcast
from ferrule.trace.builder import producer

#: The value that each of some masks has for one batch element.
Case = Sequence[tuple[Var, bool]]


class Untaken:
    """Follows the results of branches through the selects that merge them, in the current trace."""

    def __init__(self) -> None:
        #: For each value, the cases in which it comes from a branch that was not taken.
        self._cases: dict[Var, list[Case]] = {}
        #: The stack of each row of a scan. Masks may have been computed for all steps at once.
        self.stacks: dict[Var, Var] = {}
        #: Whether the proof has failed.
        self.may_be_used = False

    def add(self, results: Iterable[Var], mask: Var) -> None:
        self._cases |= {y: [[(mask, False)]] for y in results}

    def use(self, values: Iterable[Var]) -> None:
        self.may_be_used |= any(self._cases.get(x) for x in values)

    def follow(self, primitive: Primitive, operands: Sequence[Var], results: Sequence[Var]) -> None:
        mask, axes = unbroadcast(operands[0]) if isinstance(primitive, Select) else (None, ())
        if mask is None or axes != (0,):
            self.use(operands)
            return
        self.use(operands[:1])
        sides = zip(operands[1:], (True, False), strict=True)
        cases = ([*case, (mask, side)] for x, side in sides for case in self._cases.get(x, ()))
        self._cases[results[0]] = [each for each in cases if _is_possible(each, self.stacks)]


def _is_possible(case: Case, stacks: Mapping[Var, Var]) -> bool:
    """False only if the masks contradict each other, given how `vmap` computes them."""
    case = [(stacks.get(x, x), side) for x, side in case]
    assumed = dict(case)

    def value(x: Var) -> bool | None:
        x = stacks.get(x, x)
        return assumed[x] if x in assumed else implied(x)

    @cache
    def implied(x: Var) -> bool | None:
        source, known = producer(x), known_value(x)
        if known is not None and not known.ndim:
            return bool(known)
        if not (source and source.primitive in (invert, bitwise_or)):
            return None
        parts = list(map(value, source.operands))
        is_any = True if any(parts) else None if None in parts else False
        return is_any if is_any is None or source.primitive is bitwise_or else not is_any

    return all(assumed[x] == side and implied(x) in (side, None) for x, side in case)
