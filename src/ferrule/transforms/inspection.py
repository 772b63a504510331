"""Looks at a function without running it."""

from collections.abc import Callable
from typing import Any

from ferrule import tree
from ferrule.errors import TraceError
from ferrule.ir import Program
from ferrule.spec import Spec
from ferrule.trace.staging import result_structure, spec_of, trace
from ferrule.transforms.simplify import simplify


def program(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Program:
    """The simplified program of `f`. A `Spec` can stand in for any array."""
    traced, captured = trace(f, args, kwargs)
    if captured:
        raise TraceError(
            f"the function captures a traced {captured[0].spec}, so it has no program of its own",
            "Pass that value as an argument.",
        )
    return simplify(traced)


def eval_shape(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """The `Spec` of each result of `f`, which runs once and computes nothing."""
    traced, _ = trace(f, args, kwargs)
    devices = (spec_of(leaf).device for leaf in tree.flatten((args, kwargs))[0])
    device = next(filter(None, devices), None)
    specs = [Spec(spec.shape, spec.dtype, device=device) for spec in traced.output_specs]
    return result_structure(traced).unflatten(specs)
