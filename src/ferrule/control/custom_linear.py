"""`custom_transpose` and `custom_vjp`, which both give a linear function a custom transpose."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.control.custom_primitives import CustomTranspose, CustomVjp, Pullback
from ferrule.control.custom_rules import Function, conforming, result_and_function, with_rule
from ferrule.errors import RuleError
from ferrule.ir import Program, Var
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build_open, is_tracing, located, share_captures
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.operands import spec_of, to_var
from ferrule.trace.tracer import Tracer
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.linearity import name_of


def _trace_backward(
    backward: Function,
    results: nesting.Structure,
    specs: Sequence[Spec],
    arguments: nesting.Structure,
    wanted: Sequence[Spec | None],
    what: str,
) -> tuple[Program, list[Var]]:
    def flat(*cotangents: Var) -> list[Var]:
        found = backward(results.unflatten(Tracer(x, read_only="a cotangent") for x in cotangents))
        if isinstance(found, tuple | list) and len(found) == arguments.num_children:
            found = tuple(map(_zero_for_none, found, arguments.children()))
        return conforming(arguments, found, wanted, what)

    with located(None):
        return build_open(flat, specs)


def _conjugated(nest: Any) -> Any:
    """Conjugates complex leaves: a user's pullback is an adjoint, but Ferrule's are transposes."""
    return nesting.mapped(lambda x: np.conj(x) if np.iscomplexobj(x) else x, nest)


def _zero_for_none(cotangent: Any, argument: nesting.Structure) -> Any:
    return argument.unflatten([...] * argument.num_leaves) if cotangent is None else cotangent


def _captures_first(program: Program, count: int) -> Program:
    own = len(program.inputs) - count
    return Program(program.inputs[own:] + program.inputs[:own], program.equations, program.outputs)


def custom_vjp(rule: Function) -> Function:
    """Returns a function whose reverse-mode derivative is defined by `rule`.

    `rule(*args)` returns `(result, pullback)`. `pullback(g)` takes the result's cotangent and
    returns a tuple with one cotangent per argument, in which None means zero.

    >>> clipped = fr.custom_vjp(lambda x: (x, lambda g: (np.clip(g, -1, 1),)))
    >>> float(fr.grad(lambda x: 5 * clipped(x))(2.0))
    1.0
    """
    name = name_of(rule)

    @functools.wraps(rule)
    def as_jvp_rule(*args: Any) -> tuple[Any, Function]:
        result, pullback = result_and_function(name, rule(*args))

        def tangent_map(*tangents: Any) -> Any:
            (leaves, arguments), (outputs, results) = nesting.flatten(args), nesting.flatten(result)
            wanted = [spec_of(leaf) if isinstance(leaf, Tracer) else None for leaf in leaves]
            what = f"the cotangents that {name} gives"
            backward, captured = _trace_backward(
                lambda g: _conjugated(pullback(_conjugated(g))),
                results,
                list(map(spec_of, outputs)),
                arguments,
                wanted,
                what,
            )
            seeds = [t.value for t in nesting.flatten(tangents)[0] if isinstance(t, Tracer)]
            primitive = Pullback(name, _captures_first(backward, len(captured)), len(captured))
            return results.unflatten(map(Tracer, bind(primitive, *captured, *seeds)))

        return result, tangent_map

    return with_rule(as_jvp_rule, CustomVjp)


def custom_transpose(f: Function, transpose: Function) -> Function:
    """Returns the linear function `f`, with `transpose` as its transpose in reverse mode.

    `transpose` takes a cotangent, which is a nest like the result of `f`. It returns the cotangent
    of the argument or, if `f` has several arguments, a tuple of cotangents.

    >>> sums = fr.custom_transpose(np.cumsum, lambda g: np.cumsum(g[::-1])[::-1])
    >>> fr.grad(lambda x: sums(x).sum())(np.ones(3))
    array([3., 2., 1.])
    """
    name = name_of(f)

    def backward(cotangent: Any, arguments: nesting.Structure) -> Any:
        found = transpose(cotangent)
        is_bare = arguments.num_children == 1 and nesting.flatten(found)[1] != arguments
        return (found,) if is_bare else found

    @functools.wraps(f)
    def function(*args: Any) -> Any:
        if not is_tracing():
            return f(*args)
        leaves, arguments = nesting.flatten(args)
        specs = list(map(spec_of, leaves))
        if not all(dtypes.is_inexact(spec.dtype) for spec in specs):
            raise RuleError(
                f"{name} is linear, so its arguments must be floats",
                "Capture the non-float arguments in a closure.",
            )
        forward = trace(keeping_writes(f), args)
        results, what = result_structure(forward[0]), f"the transpose of {name}"
        given = functools.partial(backward, arguments=arguments)
        other = _trace_backward(given, results, forward[0].output_specs, arguments, specs, what)
        programs, captured = share_captures([forward, other])
        body, transposed = (_captures_first(program, len(captured)) for program in programs)
        primitive = CustomTranspose(name, body, len(captured), transposed)
        return results.unflatten(map(Tracer, bind(primitive, *captured, *map(to_var, leaves))))

    return function
