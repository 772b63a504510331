"""The border between Python functions on nests and flat programs.

Every transform has the same three steps: `trace` the function, change its program, and `run` that.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress, zip_longest
from typing import Any

import numpy as np

from ferrule import dims, dtypes, shapes, tree
from ferrule.conversion import scalar_as, to_numpy
from ferrule.dims import Dim
from ferrule.errors import DTypeError, FerruleError, ShapeError, TraceError
from ferrule.ir import Program, Signature, Var
from ferrule.ir.dataflow import chunks, merge, separate
from ferrule.source import location_of
from ferrule.spec import Spec, is_static, static
from ferrule.trace import builder
from ferrule.trace.dispatch import dispatch
from ferrule.trace.interpreter import interpret, specialize
from ferrule.trace.tracer import Tracer, is_weak


def is_array(value: Any) -> bool:
    """True for NumPy's arrays, ours and other libraries', but not for scalars."""
    converts = hasattr(value, "__array__") or hasattr(value, "__dlpack__")
    return converts and not isinstance(value, np.generic | type)


def spec_of(value: Any, what: str = "an argument") -> Spec:
    if isinstance(value, Dim):
        return Spec((), dtypes.INT64)
    if isinstance(spec := getattr(value, "spec", None), Spec):  # a Var, or an Array on its device
        return spec
    if isinstance(value, Spec):
        return value
    if not isinstance(value, Tracer):
        value = to_numpy(value, what)
    return Spec(value.shape, value.dtype)


def to_var(value: Any, what: str = "an operand") -> Var:
    if isinstance(value, Dim):
        value = dispatch(np.asarray, (value,), {})
    if isinstance(value, Tracer):
        return value.value
    return value if isinstance(value, Var) else builder.constant(to_numpy(value, what))


def traced_size(size: Dim) -> Tracer:
    if not builder.is_tracing():
        raise ShapeError(f"the size {size} is symbolic, so it has a value only inside a trace")
    return Tracer(to_var(size), weak=True)


def trace(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any] | None = None,
    *,
    role: str = "an argument",
) -> tuple[Program, list[Var]]:
    """The program of `function`, and the outer values that it takes after its arguments."""
    leaves, arguments = tree.flatten((tuple(args), kwargs or {}))
    parameters = tuple(parameter_names(function, len(args)))
    names = tuple(
        tree.dotted([key if is_keyword else parameters[key], *rest])
        for is_keyword, key, *rest in arguments.paths()
    )
    specs = [spec_of(leaf, f"`{name}`") for leaf, name in zip(leaves, names, strict=True)]
    dims.symbols(size for spec in specs for size in spec.shape)
    results: list[tree.Structure] = []
    weak: list[bool] = []

    def flat(*inputs: Var) -> list[Var]:
        positional, named = arguments.unflatten(
            Tracer(var, weak=is_weak(leaf), read_only=role)
            for var, leaf in zip(inputs, leaves, strict=True)
        )
        outputs, structure = tree.flatten(_call_user(function, positional, named))
        results.append(structure)
        weak.extend(map(is_weak, outputs))
        return [to_var(output, "a result") for output in outputs]

    with builder.located(None):
        program, captured = builder.build_open(flat, specs)
    signature = Signature(arguments, results[0], names, parameters, tuple(weak))
    return replace(program, signature=signature), captured


def _call_user(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except (ValueError, TypeError, IndexError) as error:
        # NumPy wraps what a conversion raises in an error of its own, which hides the way out.
        if isinstance(error.__cause__, FerruleError) and not isinstance(error, FerruleError):
            raise error.__cause__.with_traceback(error.__traceback__) from None
        if "a single integer, got 'Tracer(" in str(error):  # here NumPy even drops ours
            raise TraceError(
                "the size of a new array needs the value of a traced number",
                "Make the argument static, or take the size from an array's shape.",
                location_of(error),
            ) from error
        raise


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """The names of the first `count` positional parameters."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # built-in functions have no signature
        return [f"arg{position}" for position in range(count)]
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "arg")
    return [*names, *(f"{rest}{position}" for position in range(count - len(names)))][:count]


def result_structure(program: Program) -> tree.Structure:
    assert program.signature is not None
    return program.signature.results


def weakened(values: Sequence[Any], weak: Iterable[bool]) -> list[Any]:
    """Inside a trace, what was a Python scalar goes on yielding to an array's dtype."""
    pairs = zip_longest(values, weak)
    return [
        Tracer(x.value, weak=True) if flag and isinstance(x, Tracer) else x for x, flag in pairs
    ]


def as_results(program: Program, values: Sequence[Any]) -> Any:
    """The nest that the program's function would give."""
    assert program.signature is not None
    return program.signature.results.unflatten(weakened(values, program.signature.weak))


def run(program: Program, operands: Sequence[Any]) -> list[Any]:
    """Inlines `program` into the current trace or, outside one, interprets it."""
    if builder.is_tracing():
        return [Tracer(var) for var in builder.inline(program, list(map(to_var, operands)))]
    outputs = interpret(program, list(map(to_numpy, operands)))
    return [output.copy() if output.ndim else output[()] for output in outputs]


def stage(function: builder.Function, operands: Sequence[Any]) -> list[Any]:
    """Applies a function on `Var`s to arrays, traced or plain."""
    if builder.is_tracing():
        return [Tracer(var) for var in function(*map(to_var, operands))]
    program = builder.build(function, list(map(spec_of, operands)))
    return run(program, operands)


def arrays_in(nest: Any) -> tuple[list[Any], Callable[[Sequence[Any]], Any]]:
    """The arrays of a nest that may hold anything, and a function that puts others in."""
    leaves, structure = tree.flatten(nest)
    mask = list(map(is_array, leaves))
    others = separate(leaves, mask)[0]
    return list(compress(leaves, mask)), lambda new: structure.unflatten(merge(others, new, mask))


def staged(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function of traced arrays run outside a trace too, on the interpreter."""

    @functools.wraps(function)
    def anywhere(*args: Any, **kwargs: Any) -> Any:
        if builder.is_tracing():
            return function(*args, **kwargs)

        program, _ = trace(lambda: function(*args, **kwargs), ())
        return as_results(program, run(program, []))

    return anywhere


def fit(value: Any, spec: Spec, what: str) -> Any:
    """`value`, which must have the type `spec`. A Python scalar takes on its dtype."""
    found = spec_of(value, what)
    if is_weak(value) and dtypes.promoted(found.dtype.type(0).item(), spec.dtype) == spec.dtype:
        if isinstance(value, Tracer | Dim):
            value = dispatch(np.asarray, (value, spec.dtype), {})
        else:
            value = scalar_as(value, spec.dtype)[()]
        found = spec_of(value)
    if found != spec:
        kind = DTypeError if found.shape == spec.shape else ShapeError
        raise kind(f"{what} must be {spec}, not {found}")
    return value


def at_sizes_of(program: Program, specs: Sequence[Spec], values: Sequence[Any]) -> Program:
    """`program` at the sizes that these values, of these types, give its `Dim`s."""
    if all(is_static(spec.shape) for spec in specs):
        return program
    both = zip(specs, map(spec_of, values), strict=False)
    pairs = (pair for spec, found in both for pair in zip(spec.shape, found.shape, strict=False))
    return specialize(program, shapes.solve(pairs))


def call_program(program: Program, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls a program as its function was called, at any sizes that its `Dim`s allow."""
    signature = program.signature or flat_signature(program)
    leaves = tree.leaves_like(signature.arguments, (args, kwargs), "the program's (args, kwargs)")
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


def flat_signature(program: Program) -> Signature:
    """That of a nested program: positional arguments, and a tuple of results."""
    names = tuple(f"arg{position}" for position in range(len(program.inputs)))
    return Signature(
        tree.flatten((program.inputs, {}))[1],
        tree.flatten(program.outputs)[1],
        names,
        names,
    )
