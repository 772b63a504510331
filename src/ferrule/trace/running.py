"""Applies a program to arrays: it is inlined inside a trace, and interpreted outside one."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ferrule import nesting, shapes
from ferrule.conversion import to_numpy
from ferrule.ir import Program
from ferrule.ir.dataflow import chunks
from ferrule.spec import Spec, is_static, static
from ferrule.trace import builder, errstate
from ferrule.trace.faults import reporting_faults
from ferrule.trace.functions import flat_signature, trace
from ferrule.trace.interpreter import interpret, specialize
from ferrule.trace.operands import fit, spec_of, to_var, weakened
from ferrule.trace.scopes import renumbered
from ferrule.trace.tracer import Tracer


def run(program: Program, operands: Sequence[Any]) -> list[Any]:
    """Inlines `program` into the current trace or, outside one, interprets it."""
    if builder.is_tracing():
        return [Tracer(var) for var in builder.inline(program, list(map(to_var, operands)))]
    outputs = interpret(program, list(map(to_numpy, operands)))
    return [output.copy() if output.ndim else output[()] for output in outputs]


def as_results(program: Program, values: Sequence[Any]) -> Any:
    """Packs flat `values` into the nest that the program's function would return."""
    assert program.signature is not None
    return program.signature.results.unflatten(weakened(values, program.signature.weak))


@reporting_faults
def stage(function: builder.Function, operands: Sequence[Any]) -> list[Any]:
    """Applies a function on `Var`s to arrays, traced or plain."""
    if builder.is_tracing():
        return [Tracer(var) for var in function(*map(to_var, operands))]
    program = builder.build(function, list(map(spec_of, operands)))
    return run(program, operands)


def staged(function: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function of traced arrays so that, outside a trace, the interpreter runs it."""

    def traced(args: Any, kwargs: Any) -> Any:
        call = functools.partial(function, *args, **kwargs)
        is_library = function.__module__.startswith("ferrule.nn")
        if is_library and errstate.applies():
            return errstate.traced_call(function, args, kwargs, call)
        return call()

    @reporting_faults
    def interpreted(args: Any, kwargs: Any) -> Any:
        program, _ = trace(lambda: traced(args, kwargs), ())
        return as_results(program, run(program, []))

    @functools.wraps(function)
    def anywhere(*args: Any, **kwargs: Any) -> Any:
        return traced(args, kwargs) if builder.is_tracing() else interpreted(args, kwargs)

    return anywhere


def at_sizes_of(program: Program, specs: Sequence[Spec], values: Sequence[Any]) -> Program:
    """Specializes `program` to the `Dim` sizes found by matching `specs` against `values`."""
    if all(is_static(spec.shape) for spec in specs):
        return program
    both = zip(specs, map(spec_of, values), strict=False)
    return specialize(program, shapes.solve_shapes((x.shape, y.shape) for x, y in both))


@reporting_faults
def call_program(program: Program, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a program as its function was called, at any sizes that its `Dim`s allow."""
    signature = program.signature or flat_signature(program)
    positional, named = signature.arguments.children()
    rest = signature.parameters[len(args) :]
    if rest and kwargs.keys() >= set(rest):
        args = *args, *(kwargs[name] for name in rest)
        kwargs = {name: value for name, value in kwargs.items() if name not in rest}
    leaves = nesting.leaves_for(positional, args, "the program's args")
    leaves += nesting.leaves_for(named, kwargs, "the program's kwargs")
    program = renumbered(program, builder.unused_size_number())
    program = at_sizes_of(program, program.input_specs, leaves)
    labels = [f"the program's argument `{name}`" for name in signature.names]
    operands = list(map(fit, leaves, program.input_specs, labels))
    starts = program.input_specs[len(operands) :]
    outputs = run(program, operands + [np.zeros(static(spec.shape), spec.dtype) for spec in starts])
    results, sums = chunks(outputs, signature.results.num_leaves)
    for effect, total in zip(signature.totals, sums, strict=True):
        if builder.is_tracing():
            builder.bind(effect, to_var(total))
    return signature.results.unflatten(results)
