"""Traces a Python function on nests into a flat program.

Every transform has the same three steps: `trace` the function, change its program, and `run` that.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ferrule import dims, nesting
from ferrule.errors import DTypeError, FerruleError, StructureError, TraceError
from ferrule.ir import Program, Signature, Var
from ferrule.source import location_of
from ferrule.trace import builder
from ferrule.trace.faults import reporting_faults
from ferrule.trace.operands import argument_like, spec_of, to_var
from ferrule.trace.tracer import Tracer, is_weak
from ferrule.trace.unrolling import LoopWatch


def trace(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: dict[str, Any] | None = None,
    *,
    role: str = "an argument",
    keeps_bools: bool = False,
) -> tuple[Program, list[Var]]:
    """Traces `function`. Returns its program, and the captured values that follow its arguments.

    With `keeps_bools`, Python bools are passed untraced, so the program is valid only for them.
    """
    refuse_modules(function)
    leaves, arguments = nesting.flatten((tuple(args), kwargs or {}))
    parameters = tuple(parameter_names(function, len(args)))
    names = tuple(
        nesting.dotted([key if is_keyword else parameters[key], *rest])
        for is_keyword, key, *rest in arguments.paths()
    )
    specs = [spec_of(leaf, f"`{name}`") for leaf, name in zip(leaves, names, strict=True)]
    dims.symbols(size for spec in specs for size in spec.shape)
    results: list[nesting.Structure] = []
    weak: list[bool] = []

    def flat(*inputs: Var) -> list[Var]:
        positional, named = arguments.unflatten(
            leaf if keeps_bools and type(leaf) is bool else argument_like(leaf, var, role)
            for var, leaf in zip(inputs, leaves, strict=True)
        )
        assert builder.state.builder is not None
        builder.state.builder.loop_watch = LoopWatch(sys._getframe())
        outputs, structure = nesting.flatten(_call_user(function, positional, named))
        for name, value in nesting.static_attributes(structure).items():
            if any(type(leaf) is Tracer for leaf in nesting.flatten(value)[0]):
                raise StructureError(
                    f"the result's attribute `{name}` holds a traced array, but is not a field",
                    "Make the attribute a field, as with `field(init=False)`, or a property.",
                )
        results.append(structure)
        weak.extend(map(is_weak, outputs))
        return [to_var(output, "a result") for output in outputs]

    with builder.located(None):
        program, captured = builder.build_open(flat, specs)
    signature = Signature(arguments, results[0], names, parameters, tuple(weak))
    return replace(program, signature=signature), captured


@reporting_faults  # applied here so that a report can include the partial trace
def _call_user(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except (ValueError, TypeError, IndexError) as error:
        # NumPy wraps an error from a conversion in its own error, which hides Ferrule's hint.
        if isinstance(error.__cause__, FerruleError) and not isinstance(error, FerruleError):
            raise error.__cause__.with_traceback(error.__traceback__) from None
        if "a single integer, got 'Tracer(" in str(error):  # NumPy discarded Ferrule's error
            raise TraceError(
                "the size of a new array needs the value of a traced number",
                "Make the argument static, or take the size from an array's shape.",
                location_of(error),
            ) from error
        raise


def refuse_modules(function: Any) -> None:
    if any(kind.__module__ == "torch.nn.modules.module" for kind in type(function).__mro__):
        raise DTypeError(
            f"{type(function).__name__} is a module of PyTorch, which cannot be traced directly",
            "Use function, weights, state = fr.from_torch(module, *examples).",
        )


def require_function(what: str, value: Any) -> None:
    if not callable(value):
        raise DTypeError(f"{what} must be a function, not a {type(value).__name__}")


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    """Returns the names of the first `count` positional parameters."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # built-in functions have no signature
        return [f"arg{position}" for position in range(count)]
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "arg")
    return [*names, *(f"{rest}{position}" for position in range(count - len(names)))][:count]


def result_structure(program: Program) -> nesting.Structure:
    assert program.signature is not None
    return program.signature.results


def flat_signature(program: Program) -> Signature:
    """Returns the signature of a nested program: positional arguments and a tuple of results."""
    names = tuple(f"arg{position}" for position in range(len(program.inputs)))
    return Signature(
        nesting.flatten((program.inputs, {}))[1],
        nesting.flatten(program.outputs)[1],
        names,
        names,
    )
