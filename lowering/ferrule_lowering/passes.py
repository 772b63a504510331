"""What the table in `pipeline.py` is made of, and how it is run."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from ferrule.ir import Program
from ferrule.transforms.simplify import simplify
from ferrule_lowering.rules import run_pass
from ferrule_lowering.target import Machine


@dataclass(frozen=True)
class Rewrite:
    """A rule, a function that makes a rule, or a function from a program to a program.

    A function's parameters tell which. It gets the `machine` or the `failures` if it names them.
    """

    function: Callable[..., Any]

    @property
    def _definition(self) -> Any:
        return inspect.unwrap(getattr(self.function, "func", self.function))

    @property
    def module(self) -> str:
        return str(self._definition.__module__)

    @property
    def name(self) -> str:
        return f"{self.module.rpartition('.')[2]}.{self._definition.__name__}"

    @cached_property
    def _parameters(self) -> Mapping[str, Any]:
        return inspect.signature(self.function, follow_wrapped=False).parameters

    @property
    def is_rule(self) -> bool:
        return "program" not in self._parameters

    def prepared(self, **context: Any) -> Callable[..., Any]:
        """The rule, or the function of a program."""
        if "equation" in (parameters := self._parameters):
            return self.function
        given = {key: value for key, value in context.items() if key in parameters}
        return self.function(**given) if self.is_rule else partial(self.function, **given)


@dataclass(frozen=True)
class Pass:
    """One traversal. Of its rules the first to answer counts, and none sees what another wrote."""

    name: str
    rewrites: Sequence[Rewrite]
    targets: Callable[[Machine], bool]
    #: The passes that must come before it, each with the reason.
    follows: Mapping[str, str] = field(default_factory=dict)
    simplifies: bool = False

    def apply(self, program: Program, **context: Any) -> Program:
        rules = [each.prepared(**context) for each in self.rewrites if each.is_rule]
        for each in self.rewrites:
            if not each.is_rule:
                program = each.prepared(**context)(program)
        return run_pass(program, *rules) if rules else program


def everywhere(machine: Machine) -> bool:
    return True


def row(
    name: str,
    *functions: Callable[..., Any],
    targets: Callable[[Machine], bool] = everywhere,
    follows: Mapping[str, str] | None = None,
    simplifies: bool = False,
) -> Pass:
    return Pass(name, tuple(map(Rewrite, functions)), targets, follows or {}, simplifies)


def only_for(targets: Callable[[Machine], bool], *passes: Pass) -> tuple[Pass, ...]:
    def narrowed(each: Pass) -> Pass:
        return replace(each, targets=lambda machine: targets(machine) and each.targets(machine))

    return tuple(map(narrowed, passes))


def run_passes(
    passes: Sequence[Pass], program: Program, machine: Machine, **context: Any
) -> Iterator[tuple[str, Program]]:
    """The name of each pass that is for `machine`, and the program after it."""
    simplest = None
    for each in passes:
        if each.targets(machine):
            program = each.apply(program, machine=machine, **context)
            if each.simplifies and program is not simplest:
                program = simplest = simplify(program)
            yield each.name, program
