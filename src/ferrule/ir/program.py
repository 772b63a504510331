"""Values, equations and programs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, NamedTuple

from ferrule.dims import Shape
from ferrule.dtypes import DType
from ferrule.ir.primitive import Primitive
from ferrule.ir.printer import show
from ferrule.nesting import Structure
from ferrule.source import Location
from ferrule.spec import Spec


class Var:
    """An SSA value. `scope` is the builder that created it."""

    __slots__ = ("scope", "spec")

    def __init__(self, spec: Spec, scope: Any = None) -> None:
        self.spec = spec
        self.scope = scope

    @property
    def shape(self) -> Shape:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def ndim(self) -> int:
        return len(self.spec.shape)

    def __repr__(self) -> str:
        return f"Var({self.spec})"


class Equation(NamedTuple):
    primitive: Primitive
    operands: tuple[Var, ...]
    results: tuple[Var, ...]
    location: Location | None

    def walk(self) -> Iterator[Equation]:
        """Yields this equation, and then every equation of its nested programs."""
        yield self
        for program in self.primitive.programs:
            yield from program.walk()


class Signature(NamedTuple):
    """Describes how a program's flat inputs and outputs map to Python arguments and results."""

    arguments: Structure  # of (args, kwargs)
    results: Structure
    names: tuple[str, ...]
    #: The names of the positional parameters.
    parameters: tuple[str, ...] = ()
    #: Which results were Python scalars.
    weak: tuple[bool, ...] = ()
    #: The effect behind each trailing input/output pair that holds a running `Total`.
    totals: tuple[Primitive, ...] = ()
    #: Result names read from StableHLO text. They replace the names derived from result paths.
    result_names: tuple[str, ...] = ()
    #: The user's lines as they were when the program was made.
    source: tuple[Location, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """A traced function, as returned by `fr.program`. It can be printed and called.

    >>> traced = fr.program(lambda x: x + 1, np.zeros(2))
    >>> traced(np.ones(2))
    array([2., 2.])
    """

    inputs: tuple[Var, ...]
    equations: tuple[Equation, ...]
    outputs: tuple[Var, ...]
    signature: Signature | None = None

    @property
    def input_specs(self) -> list[Spec]:
        return [var.spec for var in self.inputs]

    @property
    def output_specs(self) -> list[Spec]:
        return [var.spec for var in self.outputs]

    @cached_property
    def has_effect(self) -> bool:
        return any(equation.primitive.has_effect for equation in self.equations)

    def walk(self) -> Iterator[Equation]:
        """Yields every equation, including those of nested programs."""
        for equation in self.equations:
            yield from equation.walk()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return call(self, args, kwargs)

    def bind(self, /, **constants: Any) -> Program:
        """Returns a program with the named parameters fixed as constants and no longer accepted."""
        return bind_parameters(self, constants)

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        """A structural key, equal for programs that differ only in the identity of their `Var`s."""
        defined = [*self.inputs, *(var for equation in self.equations for var in equation.results)]
        number = {var: position for position, var in enumerate(defined)}.__getitem__
        steps = [(each.primitive, *map(number, each.operands)) for each in self.equations]
        return tuple(self.input_specs), tuple(steps), tuple(map(number, self.outputs))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and (self is other or self._key == other._key)

    def __hash__(self) -> int:
        return hash((len(self.inputs), len(self.equations), *self.output_specs))

    def __repr__(self) -> str:
        return show(self)


# These two functions need the tracing layer above this one, so `ferrule.inspection` registers their
# implementations.


@singledispatch
def call(program: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    raise NotImplementedError


@singledispatch
def bind_parameters(program: Any, constants: dict[str, Any]) -> Program:
    raise NotImplementedError
