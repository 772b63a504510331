"""`program` and `eval_shape`, which trace a function without running it."""

import inspect
import linecache
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from ferrule import nesting
from ferrule.control.float_errors import with_plain_checks
from ferrule.control.totals import with_totals_in_signature
from ferrule.errors import ArgumentError, TraceError
from ferrule.ir import Program
from ferrule.ir.program import bind_parameters, call
from ferrule.spec import Spec
from ferrule.trace.functions import flat_signature, refuse_modules, result_structure, trace
from ferrule.trace.operands import spec_of
from ferrule.trace.repeated import trace_repeated
from ferrule.trace.running import at_sizes_of, call_program
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.simplify import simplify


def program(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Program:
    """Traces `f(*args, **kwargs)` into a simplified `Program`. A `Spec` can replace any array.

    >>> "sin(x)" in str(fr.program(lambda x: np.sin(x), fr.Spec((4,), "float32")))
    True
    """
    return with_source(simplify(closed_program("a Program", f, args, kwargs)))


def with_source(traced: Program) -> Program:
    """Stores the text of the program's source lines, as their files may be edited before a diff."""
    assert traced.signature is not None
    places = dict.fromkeys(each.location for each in traced.walk() if each.location)
    for path in {place.path for place in places}:
        linecache.checkcache(path)
    source = tuple(place._replace(text=place.code) for place in places)
    return replace(traced, signature=traced.signature._replace(source=source))


def closed_program(
    repeater: str, f: Callable[..., Any], args: Any, kwargs: Any, keeps_bools: bool = False
) -> Program:
    """Traces `f` into an unsimplified program. Raises if `f` captures a traced value."""
    refuse_modules(f)
    traced, captured = trace_repeated(
        repeater, keeping_writes(f), args, kwargs, keeps_bools=keeps_bools
    )
    if captured:
        raise TraceError(
            f"the function captures a traced {captured[0].spec}, so it has no program of its own",
            "Pass that value as an argument.",
        )
    return with_totals_in_signature(with_plain_checks(traced))


def eval_shape(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Returns the `Spec` of each result of `f(*args, **kwargs)`, by tracing alone.

    >>> fr.eval_shape(np.matmul, fr.Spec((2, 3), "float32"), fr.Spec((3,), "float32")).shape
    (2,)
    """
    traced, _ = trace(f, args, kwargs)
    devices = (spec_of(leaf).device for leaf in nesting.flatten((args, kwargs))[0])
    device = next(filter(None, devices), None)
    specs = [Spec(spec.shape, spec.dtype, device=device) for spec in traced.output_specs]
    return result_structure(traced).unflatten(specs)


call.register(Program, call_program)


@bind_parameters.register
def _bind_parameters(whole: Program, constants: dict[str, Any]) -> Program:
    signature = whole.signature or flat_signature(whole)

    def types(program: Program) -> dict[str, Any]:
        args, kwargs = cast(
            Any,
            signature.arguments.unflatten(program.input_specs[: signature.arguments.num_leaves]),
        )
        return {**dict(zip(signature.parameters, args, strict=True)), **kwargs}

    if unknown := constants.keys() - types(whole):
        known = ", ".join(types(whole))
        raise ArgumentError(
            f"bind: the program has no parameter {min(unknown)!r}", f"Its parameters are {known}."
        )
    # A bound constant fixes the size of its Dims in the other parameters too.
    specs, structure = nesting.flatten({name: types(whole)[name] for name in constants})
    whole = at_sizes_of(
        whole, specs, nesting.leaves_like(structure, constants, "bind: the constants")
    )
    free = {name: nest for name, nest in types(whole).items() if name not in constants}
    positional = [name for name in signature.parameters if name in free]

    def rest(*values: Any, **named: Any) -> Any:
        given = {**constants, **dict(zip(positional, values, strict=True)), **named}
        return whole(*[given.pop(name) for name in signature.parameters], **given)

    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in positional]
    cast(Any, rest).__signature__ = inspect.Signature(parameters)
    return program(rest, *[free.pop(name) for name in positional], **free)
