"""The types that make up the pass table in `pipeline.py`, and the loop that runs the passes."""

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
    """One step of a pass: a rule, a factory of a rule, or a function from program to program.

    The parameter names tell which: a rule takes `equation`, and a program function takes `program`.
    A factory or program function is also given `machine` or `failures` if it has such a parameter.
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
        """Returns the rule or the program function, with the `context` that it asks for bound."""
        if "equation" in (parameters := self._parameters):
            return self.function
        given = {key: value for key, value in context.items() if key in parameters}
        return self.function(**given) if self.is_rule else partial(self.function, **given)


@dataclass(frozen=True)
class Pass:
    """A row of the pass table. Its rules share one traversal of the program.

    The first rule to return a replacement wins, and no rule sees another's output.
    """

    name: str
    rewrites: Sequence[Rewrite]
    targets: Callable[[Machine], bool]
    #: The passes that must come before this one, each with a reason, in which "it" is that pass.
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
    """Runs the passes that apply to `machine`, and yields each one's name and result."""
    simplest = None
    for each in passes:
        if each.targets(machine):
            program = each.apply(program, machine=machine, **context)
            if each.simplifies and program is not simplest:
                program = simplest = simplify(program)
            yield each.name, program
