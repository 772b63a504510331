"""Looks at a function without running it."""

import inspect
from collections.abc import Callable
from typing import Any, cast

from ferrule import tree
from ferrule.control.totals import with_totals_in_signature
from ferrule.errors import ArgumentError, TraceError
from ferrule.ir import Program
from ferrule.spec import Spec
from ferrule.trace.staging import flat_signature, result_structure, spec_of, trace
from ferrule.transforms.simplify import simplify


def program(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Program:
    """The simplified program of `f`. A `Spec` can stand in for any array."""
    traced, captured = trace(f, args, kwargs)
    if captured:
        raise TraceError(
            f"the function captures a traced {captured[0].spec}, so it has no program of its own",
            "Pass that value as an argument.",
        )
    return simplify(with_totals_in_signature(traced))


def eval_shape(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The `Spec` of each result of `f`, which runs once and computes nothing."""
    traced, _ = trace(f, args, kwargs)
    devices = (spec_of(leaf).device for leaf in tree.flatten((args, kwargs))[0])
    device = next(filter(None, devices), None)
    specs = [Spec(spec.shape, spec.dtype, device=device) for spec in traced.output_specs]
    return result_structure(traced).unflatten(specs)


def bind_parameters(whole: Program, constants: dict[str, Any]) -> Program:
    signature = whole.signature or flat_signature(whole)
    args, kwargs = cast(
        Any, signature.arguments.unflatten(whole.input_specs[: signature.arguments.num_leaves])
    )
    if unknown := constants.keys() - {*signature.parameters, *kwargs}:
        known = ", ".join([*signature.parameters, *kwargs])
        raise ArgumentError(
            f"bind: the program has no parameter {min(unknown)!r}", f"It has {known}."
        )
    free = {
        name: arg
        for name, arg in zip(signature.parameters, args, strict=True)
        if name not in constants
    }

    def rest(*values: Any, **named: Any) -> Any:
        given = {**constants, **dict(zip(free, values, strict=True)), **named}
        return whole(
            *map(given.get, signature.parameters), **{name: given[name] for name in kwargs}
        )

    kind = inspect.Parameter.POSITIONAL_ONLY
    cast(Any, rest).__signature__ = inspect.Signature(
        [inspect.Parameter(name, kind) for name in free]
    )
    return program(rest, *free.values(), **{k: v for k, v in kwargs.items() if k not in constants})
