"""`custom_jvp`, and the tracing of custom rules that `custom_vjp` shares with it."""

import functools
import inspect
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.control.carrier import without_effects
from ferrule.control.custom_primitives import CustomDerivative, CustomJvp, OnDemand
from ferrule.errors import FerruleError, RuleError
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.shape import zeros
from ferrule.spec import Spec
from ferrule.trace import builder
from ferrule.trace.builder import bind, build, build_open, inline
from ferrule.trace.operands import arrays_in, fit, is_array, spec_of, to_var
from ferrule.trace.scopes import close_sizes
from ferrule.trace.tracer import Tracer, is_weak
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.jvp import ORDER, at_order
from ferrule.transforms.linearity import name_of, transposed

Function = Callable[..., Any]

#: Tangent maps nested deeper than this are traced lazily, which stops the recursion of a rule that
#: creates a new rule each time it runs.
_DEEPEST_EAGER = 3


class _TangentMaps(threading.local):
    def __init__(self) -> None:
        #: The calls whose tangent maps are being traced, outermost first.
        self.calls: list[_Call] = []


_open = _TangentMaps()


def conforming(
    structure: nesting.Structure, nest: Any, specs: Sequence[Spec | None], what: str
) -> list[Var]:
    """Flattens a rule's output and fits it to `specs`. `...` is zero; a None spec is skipped."""
    try:
        leaves = nesting.leaves_like(structure, nest, what, only_fields=True)
        labels = (f"{what}{label}" for label in nesting.describe_leaves(structure, ""))
        return [
            zeros(spec)
            if leaf is ... or not dtypes.is_inexact(spec.dtype)
            else to_var(fit(leaf, spec, label))
            for leaf, spec, label in zip(leaves, specs, labels, strict=True)
            if spec is not None
        ]
    except FerruleError as error:
        raise RuleError(error.message, error.hint) from None


class _Call:
    """One call of a `custom_jvp` function. It traces the rule, with or without its tangent map."""

    def __init__(self, rule: Function, name: str, args: tuple[Any, ...]) -> None:
        self.rule, self.name, self.args = rule, name, args
        self.arrays, self.restore = arrays_in(args)
        self.specs = list(map(spec_of, self.arrays))
        #: The outer values that the rule and its tangent map capture, as far as they are known.
        self.captured: list[Var] = []
        self.is_recursive = False

    def _run_rule(self, inputs: Sequence[Var]) -> tuple[list[Var], Function]:
        pairs = zip(inputs, self.arrays, strict=True)
        answer = keeping_writes(self.rule)(
            *self.restore([Tracer(x, weak=is_weak(a), read_only="an argument") for x, a in pairs])
        )
        result, tangent_map = result_and_function(self.name, answer)
        leaves, self.results = nesting.flatten(result)
        return [to_var(leaf, f"the result of {self.name}") for leaf in leaves], tangent_map

    def _run_both(self, order: int, *inputs: Var) -> list[Var]:
        """Returns the results followed by their tangents. Saves any error from the tangent map.

        `order` is how many derivatives will be taken of the tangent map.
        """
        primals, seeds = chunks(inputs, len(self.specs))
        results, tangent_map = self._run_rule(primals)
        assert builder.state.builder is not None
        builder.state.builder.closes_sizes = False  # the two halves may share a size
        self.primal_equations, self.error = len(builder.state.builder.equations), None
        leaves, structure = nesting.flatten(self.args)
        given = (Tracer(seed, read_only="a tangent") for seed in seeds)
        tangents = [
            next(given) if is_array(leaf) else _tangent_of_constant(leaf) for leaf in leaves
        ]
        _open.calls.append(self)
        try:
            with at_order(order):
                found = tangent_map(*structure.unflatten(tangents))
            what = f"the tangent that {self.name} gives"
            return results + conforming(self.results, found, [y.spec for y in results], what)
        except Exception as error:
            self.error = error
            return results + list(map(zeros, results))
        finally:
            _open.calls.pop()

    def _traced(self, function: builder.Function, specs: Sequence[Spec]) -> Program:
        """Returns the program of `function`, with the captured values as its first inputs."""
        with builder.located(None):
            program, found = build_open(function, specs)
        self.captured = list(dict.fromkeys([*self.captured, *found]))
        own = dict(zip(found, program.inputs[len(specs) :], strict=True))
        inputs = (
            *(own.get(var) or Var(var.spec) for var in self.captured),
            *program.inputs[: len(specs)],
        )
        return Program(inputs, program.equations, program.outputs)

    def _halves(self, joint: Program) -> tuple[Program, Callable[[], Program]]:
        operands, seeds = chunks(joint.inputs, len(joint.inputs) - len(self.specs))
        results, tangents = chunks(joint.outputs, len(joint.outputs) // 2)
        primal, linear = chunks(joint.equations, self.primal_equations)
        body, error = Program(tuple(operands), tuple(primal), tuple(results)), self.error

        def derivative() -> Program:
            if error:
                raise error
            return _derivative(self.name, body, linear, seeds, tangents)

        return prune(close_sizes(body)), derivative

    def primitive(self, kind: type[CustomDerivative]) -> CustomDerivative:
        outer = next((call for call in _open.calls if call.rule is self.rule), None)
        if outer or len(_open.calls) >= _DEEPEST_EAGER:
            outer = outer or _open.calls[-1]
            outer.is_recursive, self.captured = True, list(outer.captured)
            return self.deferred(kind)
        # Recursive calls inside a tangent map need its captures, which are known only after it has
        # been traced. So such a rule is traced twice.
        both = functools.partial(self._run_both, ORDER.get() - 1)
        joint = self._traced(both, self.specs * 2)
        if self.is_recursive and self.captured:
            joint = self._traced(both, self.specs * 2)
        body, derivative = self._halves(joint)
        try:
            return kind(self.name, body, len(self.captured), derivative())
        except Exception:  # raised again if the derivative is ever needed
            return kind(self.name, body, len(self.captured), OnDemand(derivative))

    def deferred(self, kind: type[CustomDerivative]) -> CustomDerivative:
        """Leaves the tangent map untraced until it is needed."""
        body = self._traced(lambda *inputs: self._run_rule(inputs)[0], self.specs)
        return kind(self.name, prune(body), len(self.captured), OnDemand(self._later))

    def _later(self) -> Program:
        def both(*inputs: Var) -> list[Var]:
            outer, own = chunks(inputs, len(self.captured))
            builder.stand_in(dict(zip(self.captured, outer, strict=True)))
            return self._run_both(ORDER.get(), *own)

        with builder.located(None):
            joint = build(both, [*(var.spec for var in self.captured), *self.specs * 2])
        return self._halves(joint)[1]()


def _tangent_of_constant(value: Any) -> Any:
    kind: Any = type(value)
    return kind(0) if issubclass(kind, Number | np.bool_) else None


def _derivative(
    name: str,
    body: Program,
    linear: Sequence[Equation],
    seeds: Sequence[Var],
    tangents: Sequence[Var],
) -> Program:
    """The tangent map, with the rule's results as inputs and its other values computed again."""
    own = [var for equation in body.equations for var in equation.results]
    primal = without_effects(close_sizes(replace(body, outputs=tuple(own))))
    tangent_map = Program((*body.inputs, *own, *seeds), tuple(linear), tuple(tangents))

    def derivative(*inputs: Var) -> list[Var]:
        operands, results, given = chunks(inputs, len(body.inputs), len(body.outputs))
        known = dict(zip(body.outputs, results, strict=True))
        values = [
            known.get(var, value) for var, value in zip(own, inline(primal, operands), strict=True)
        ]
        return inline(tangent_map, operands + values + given)

    specs = [*body.input_specs, *body.output_specs, *(seed.spec for seed in seeds)]
    program = prune(build(derivative, specs))
    is_linear = [
        n >= len(specs) - len(seeds) and dtypes.is_inexact(spec.dtype)
        for n, spec in enumerate(specs)
    ]
    transposed(program, is_linear, f"the tangent map of {name}")
    return program


def result_and_function(name: str, answer: Any) -> tuple[Any, Function]:
    if not (isinstance(answer, tuple | list) and len(answer) == 2 and callable(answer[1])):
        raise RuleError(
            f"the rule {name} must return its result and a function (the tangent map or "
            "pullback), as a pair"
        )
    return answer[0], answer[1]


def custom_jvp(rule: Function) -> Function:
    """Returns a function whose derivative is defined by `rule`.

    `rule(*args)` returns `(result, tangent_map)`. `tangent_map(*tangents)` takes one tangent per
    argument, returns the result's tangent, and must be linear.

    >>> straight_through = fr.custom_jvp(lambda x: (np.round(x), lambda tangent: tangent))
    >>> float(fr.grad(straight_through)(0.3))
    1.0
    """
    return with_rule(rule, CustomJvp)


def deferred_jvp(rule: Function) -> Function:
    """Like `custom_jvp`, but traces the tangent map only when needed. `rule` may not capture."""
    return with_rule(rule, CustomJvp, is_deferred=True)


def with_rule(rule: Function, kind: type[CustomDerivative], is_deferred: bool = False) -> Function:
    @functools.wraps(rule)
    def function(*args: Any, **kwargs: Any) -> Any:
        args = _by_position(rule, args, kwargs) if kwargs else args
        if not builder.is_tracing():
            return result_and_function(name_of(rule), rule(*args))[0]
        call = _Call(rule, name_of(rule), args)
        primitive = call.deferred(kind) if is_deferred else call.primitive(kind)
        results = bind(primitive, *call.captured, *map(to_var, call.arrays))
        return call.results.unflatten(map(Tracer, results))

    return function


def _by_position(rule: Function, args: Any, kwargs: dict[str, Any]) -> tuple[Any, ...]:
    bound = inspect.signature(rule).bind(*args, **kwargs)
    if bound.kwargs:
        bound.apply_defaults()
    if bound.kwargs:
        raise RuleError(f"the rule {name_of(rule)} cannot have keyword-only parameters")
    return bound.args
