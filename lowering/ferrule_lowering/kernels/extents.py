"""Turns the sizes of a program into extents of its kernel, and finds the memory that they need."""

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
    """No less than `size`, and known before the kernel that binds these sizes starts."""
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
    #: The size that it binds. The outermost binds none.
    name: str
    #: Where arithmetic on that size goes, so that the whole scope can see it.
    block: list[Statement]
    atoms: dict[Atom, Index]


class Sizes:
    """A `Dim` becomes a parameter when it is first needed. The kernel computes all else itself."""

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
        """Binds a size, until `leave`, to a value that is one variable."""
        (((atom,), _),), (variable,) = dims.terms(size), value.variables
        self._meanings[variable], self.code.typicals[variable] = size, cost.count(size)
        self._scopes.append(_Scope(str(size), self.code.block, {atom: value}))

    def at_most(self, value: Index, bound: Size) -> Index:
        """Makes a variable an extent, whose memory is sized by `bound`."""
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
        """The size of the program that an extent stands for."""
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
