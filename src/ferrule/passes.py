"""`rewrite`: runs passes that users write in NumPy, with the same rewriter as Ferrule's passes."""

import difflib
import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from ferrule import nesting
from ferrule.dtypes import NumPyArray
from ferrule.errors import FerruleError, RuleError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.indexing import COMBINERS
from ferrule.ops.pointwise import ELEMENTWISE
from ferrule.ops.reduce import REDUCERS
from ferrule.ops.running import ACCUMULATORS
from ferrule.ops.shape import is_all, known_array
from ferrule.spec import Spec
from ferrule.trace.builder import Rule, build, inline, located
from ferrule.trace.functions import flat_signature
from ferrule.trace.operands import fit, to_var
from ferrule.trace.scopes import OpenSize
from ferrule.trace.tracer import Tracer
from ferrule.transforms.rewrite import apply_rules


class Op:
    """An operation as a pass sees it: `name`, `operands`, `params`, and `results` as `Spec`s."""

    def __init__(
        self, name: str, operands: Sequence[Var], params: dict[str, Any], results: Sequence[Spec]
    ) -> None:
        self.name, self.params, self.results = name, params, tuple(results)
        self.operands = tuple(Tracer(var, read_only="an operand") for var in operands)
        self._values = operands

    def is_zero(self, i: int) -> bool:
        """Whether operand `i` is known to be all zeros."""
        return is_all(self._values[i], 0)

    def constant(self, i: int) -> NumPyArray | None:
        """Returns the value of operand `i`, or None if it is not a known constant."""
        return known_array(self._values[i])


def rewrite(program: Program, *passes: Any) -> Program:
    """Applies each of `passes` in turn to `program`, including its loop bodies and branches.

    A pass has methods named after operations. Each takes an `Op` and returns a replacement, or None
    to keep the operation. A method named `parameter` is called for each input of `program`.

    >>> class AddToSubtract:
    ...     def add(self, op):
    ...         return op.operands[0] - op.operands[1]
    >>> float(fr.rewrite(fr.program(np.add, 5.0, 2.0), AddToSubtract())(5.0, 2.0))
    3.0
    """
    if not isinstance(program, Program):
        raise RuleError(f"rewrite: needs a Program, not {program!r}", "Make one with fr.program.")
    for each in passes:
        _check_methods(each)
        program = _with_parameters(apply_rules(program, _as_rule(each)), each)
    return prune(program)


def _answer(owner: Any, op: Op) -> list[Var] | None:
    with located(None):  # so that the pass's new operations and errors get its own line
        answer = getattr(owner, op.name)(op)
    if answer is None:
        return None
    what, leaves = f"the replacement from {_name(owner)}.{op.name}", nesting.flatten(answer)[0]
    if len(leaves) != len(op.results):
        raise RuleError(f"rewrite: {what} has {len(leaves)} values, not {len(op.results)}")
    try:
        return [
            to_var(fit(leaf, spec, what)) for leaf, spec in zip(leaves, op.results, strict=True)
        ]
    except FerruleError as error:
        raise RuleError(f"rewrite: {error.message}") from None


def _as_rule(owner: Any) -> Rule:
    def rule(equation: Equation, operands: Sequence[Var]) -> list[Var] | None:
        primitive = equation.primitive
        if not hasattr(owner, primitive.name):
            return None
        return _answer(
            owner,
            Op(primitive.name, operands, primitive.params, [v.spec for v in equation.results]),
        )

    return rule


def _with_parameters(program: Program, owner: Any) -> Program:
    if not hasattr(owner, "parameter"):
        return program
    names = (program.signature or flat_signature(program)).names

    def body(*inputs: Var) -> list[Var]:
        ops = (
            Op("parameter", [x], {"name": names[n], "index": n}, [x.spec])
            for n, x in enumerate(inputs)
        )
        return inline(
            program, [(_answer(owner, op) or [x])[0] for op, x in zip(ops, inputs, strict=True)]
        )

    return replace(build(body, program.input_specs), signature=program.signature)


def _concrete(kind: type[Primitive]) -> Iterator[type[Primitive]]:
    """Yields the leaf subclasses of `kind` that a program can hold and that have a fixed name."""
    children = [each for each in kind.__subclasses__() if each.__module__.startswith("ferrule.")]
    is_internal = kind.__name__.startswith("_") or kind is OpenSize
    if not children and kind.name is Primitive.name and not is_internal:
        yield kind
    for child in children:
        yield from _concrete(child)


def operation_names() -> set[str]:
    families = {
        "reduce_": REDUCERS,
        "running_": ACCUMULATORS,
        "arg": ("max", "min"),
        "scatter_": ("set", *COMBINERS),
    }
    members = {prefix + kind for prefix, kinds in families.items() for kind in kinds}
    return {
        "parameter",
        *ELEMENTWISE,
        *members,
        *(kind._class_name for kind in _concrete(Primitive)),
    } - {"derivative_check"}  # which becomes a plain check before any pass could see it


def _check_methods(owner: Any) -> None:
    names = operation_names()
    for method in dir(owner):
        # A function in an instance attribute is not a method, unless the pass is a SimpleNamespace.
        holder = owner if isinstance(owner, type | SimpleNamespace) else type(owner)
        is_method = inspect.isroutine(getattr(holder, method, None))
        if is_method and method not in names and not method.startswith("_"):
            close = difflib.get_close_matches(method, names, 3, 0.4)
            raise RuleError(
                f"rewrite: {_name(owner)}.{method} names no operation",
                f"Similar names: {', '.join(close)}. Start a helper's name with an underscore.",
            )


def _name(owner: Any) -> str:
    return (owner if isinstance(owner, type) else type(owner)).__name__
