"""Converts a program's symbolic sizes to kernel extents, and bounds them for allocation."""

from collections.abc import Collection
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Size
from ferrule.polynomials import Atom, Symbol, Terms, alone, occurrences
from ferrule_lowering import cost
from ferrule_lowering.codegen.builder import Code
from ferrule_lowering.codegen.indices import Extent, Index, product, simplest
from ferrule_lowering.codegen.ir import Statement


def capacity(size: Size, bound: Collection[str]) -> Size | None:
    """Returns an upper bound on `size` that is free of the symbols in `bound`, or None."""
    inner = {name: each for name, each in dims.symbols([size]).items() if name in bound}
    if not inner:
        return size
    if (greatest := dims.bounds(size)[1]) != float("inf"):
        return int(greatest)
    only_grows = all(
        factor > 0 and all(isinstance(atom, Symbol) for atom in monomial)
        for monomial, factor in dims.terms(size)
    )
    if only_grows and all(each.greatest is not None for each in inner.values()):
        return dims.with_symbols(size, lambda each: each.greatest if each.name in inner else None)
    return None


class _Scope(NamedTuple):
    #: The name of the size that the scope binds. Empty for the outermost scope.
    name: str
    #: The block for arithmetic on that size, so that the whole scope can use the results.
    block: list[Statement]
    atoms: dict[Atom, Index]


class Sizes:
    """Maps sizes to extents. A `Dim` becomes a parameter on first use; the rest is computed."""

    def __init__(self, code: Code) -> None:
        self.code = code
        #: The value of each index parameter, in order.
        self.parameters: list[Size] = []
        self._scopes = [_Scope("", code.prologue, {})]
        self._meanings: dict[int, Size] = {}

    def parameter(self, value: Size) -> Index:
        self.parameters.append(value)
        return self.code.index_parameter(cost.count(value))

    def enter(self, size: Size, value: Index) -> None:
        """Binds `size` to `value`, which must be a single variable, until `leave`."""
        (((atom,), _),), (variable,) = dims.terms(size), value.variables
        self._meanings[variable], self.code.typicals[variable] = size, cost.count(size)
        self._scopes.append(_Scope(str(size), self.code.block, {atom: value}))

    def at_most(self, value: Index, bound: Size) -> Index:
        """Records `bound` as an upper bound of the variable `value`, for sizing memory."""
        (variable,) = value.variables
        self._meanings[variable], self.code.typicals[variable] = bound, cost.count(bound)
        return value

    def leave(self) -> None:
        self._scopes.pop()

    def extent(self, size: Size) -> Extent:
        return size if isinstance(size, int) else self._polynomial(dims.terms(size))

    def _polynomial(self, terms: Terms) -> Extent:
        total: Extent = 0
        for monomial, factor in terms:
            total += product(map(self._atom, monomial)) * factor
        return simplest(total)

    def _atom(self, atom: Atom) -> Index:
        names = {"", *(each.name for each in occurrences(alone(atom)))}
        scope = next(each for each in reversed(self._scopes) if each.name in names)
        if atom not in scope.atoms:
            size = dims.from_terms(alone(atom))
            with self.code.within(scope.block):
                value = self.parameter(size) if isinstance(atom, Symbol) else self._computed(atom)
            scope.atoms[atom] = value
            self._meanings[min(value.variables)] = size
        return scope.atoms[atom]

    def _computed(self, atom: Atom) -> Index:
        assert not isinstance(atom, Symbol)
        left, right, code = self._polynomial(atom.left), self._polynomial(atom.right), self.code
        if atom.function in ("min", "max"):
            return code.on_indices("minimum" if atom.function == "min" else "maximum", left, right)
        return code.on_indices(
            "floor_divide" if atom.function == "floordiv" else "modulo", left, right
        )

    def meaning(self, extent: Extent) -> Size:
        """Returns the symbolic size that `extent` stands for, or its bound from `at_most`."""
        if isinstance(extent, int):
            return extent
        terms = (n * dims.product(self._meanings[each] for each in m) for m, n in extent.terms)
        return sum(terms, extent.constant)

    def least(self, extent: Extent) -> int:
        return int(max(dims.bounds(self.meaning(extent))[0], 0))

    def capacity(self, extent: Extent) -> Size:
        found = capacity(self.meaning(extent), [scope.name for scope in self._scopes])
        assert found is not None
        return found
