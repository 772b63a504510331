"""What the primitives that carry programs have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ferrule.errors import ShapeError, UnsupportedError
from ferrule.ir import Program, Var
from ferrule.ops.base import Operation
from ferrule.spec import Spec

#: Appends a program with some state threaded through it: (program, operands, state) gives
#: (outputs, state).
Threader = Callable[[Program, Sequence[Var], Sequence[Var]], tuple[list[Var], list[Var]]]


@dataclass(frozen=True)
class Carrier(Operation):
    """Its programs are those of its parameters that are a `Program` or a tuple of them."""

    multiple_results = True

    def _carried(self) -> dict[str, Program | tuple[Program, ...]]:
        return {
            key: value
            for key, value in self.params.items()
            if isinstance(value[0] if isinstance(value, tuple) and value else value, Program)
        }

    @property
    def programs(self) -> list[Program]:
        groups = self._carried().values()
        return [
            each for group in groups for each in (group if isinstance(group, tuple) else [group])
        ]

    def map_programs(self, function: Callable[[Program], Program]) -> Self:
        changes = {
            key: tuple(map(function, value)) if isinstance(value, tuple) else function(value)
            for key, value in self._carried().items()
        }
        return replace(self, **changes)

    def thread(
        self, operands: Sequence[Var], state: Sequence[Var], through: Threader
    ) -> tuple[list[Var], list[Var]]:
        """Binds itself with `state` passed through each run of its programs."""
        raise UnsupportedError(f"{self.name} cannot hold an effect")

    def require(self, what: str, found: Sequence[Spec], expected: Sequence[Spec]) -> None:
        if list(found) != list(expected):
            raise ShapeError(f"{self.name}: {what} must be {list(expected)}, not {list(found)}")
