"""Expresses a product's operand as elementwise work on views, for its kernel to do in registers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ferrule.ir import Constant, Equation, Var
from ferrule.ops.pointwise import Pointwise
from ferrule_lowering import cost
from ferrule_lowering.kernels.views import Source, Step, View, steps_of, view_chain, views_of

#: In operations. Enough to decode any narrow dtype, and to scale it.
_DEEPEST = 24
_MOST_ARRAYS = 4


@dataclass(frozen=True, eq=False)
class Computed:
    equation: Equation
    operands: "tuple[Formula, ...]"


Formula = View | Constant | Computed


def leaves(formula: Formula) -> list[View]:
    def walk(node: Formula) -> Iterator[View]:
        if isinstance(node, View):
            yield node
        elif isinstance(node, Computed) and node not in seen:
            seen.add(node)
            for operand in node.operands:
                yield from walk(operand)

    seen: set[Computed] = set()
    return list(walk(formula))


def stored_bytes(x: Var) -> int:
    return cost.elements(x) * x.dtype.itemsize


class Widenings:
    """Finds the values that are cheaper to recompute from smaller arrays than to store."""

    def __init__(self, source: Source) -> None:
        self._source, self._sources = source, dict[Var, frozenset[Var]]()

    def _arrays(self, x: Var, depth: int = _DEEPEST) -> frozenset[Var]:
        """Returns the smallest arrays from which `x` can be cheaply recomputed, or `x` itself."""
        x = view_chain(x, self._source)[0]
        if x not in self._sources:
            found, equation = frozenset([x]), self._source(x)
            if equation and isinstance(equation.primitive, Constant) and not x.ndim:
                found = frozenset()
            elif equation and depth and _is_cheap(equation):
                read = frozenset[Var]().union(
                    *(self._arrays(y, depth - 1) for y in equation.operands)
                )
                if len(read) <= _MOST_ARRAYS and sum(map(stored_bytes, read)) <= stored_bytes(x):
                    found = read
            self._sources[x] = found
        return self._sources[x]

    def is_widened(self, x: Var) -> bool:
        root = view_chain(x, self._source)[0]
        return 0 < 3 * sum(map(stored_bytes, self._arrays(x))) < 2 * stored_bytes(root)

    def is_recomputed(self, equation: Equation) -> bool:
        return equation.results[0] not in self._arrays(equation.results[0])


def _is_cheap(equation: Equation) -> bool:
    return isinstance(equation.primitive, Pointwise) and cost.operations(equation.primitive) == 1


def formula_of(
    x: Var,
    source: Source,
    steps: tuple[Step, ...],
    is_fused: Callable[[Equation], bool],
    is_usable: Callable[[View], bool],
) -> Formula | None:
    """Returns the formula of `x` viewed through `steps`, or None if no usable view exists.

    The steps are pushed through the operations that `is_fused` accepts, down to the arrays they
    read.
    """
    known: dict[tuple[Var, tuple[Step, ...]], Formula | None] = {}

    def find(x: Var, later: tuple[Step, ...]) -> Formula | None:
        if (x, later) not in known:
            known[x, later] = computed(x, later) or next(
                filter(is_usable, views_of(x, source, later)), None
            )
        return known[x, later]

    def computed(x: Var, later: tuple[Step, ...]) -> Formula | None:
        root, views = view_chain(x, source)
        if not (equation := source(root)):
            return None
        if isinstance(equation.primitive, Constant) and not root.ndim:
            return equation.primitive
        if not (isinstance(equation.primitive, Pointwise) and is_fused(equation)):
            return None
        operands = [find(each, (*steps_of(views), *later)) for each in equation.operands]
        return Computed(equation, tuple(filter(None, operands))) if all(operands) else None

    return find(x, steps)
