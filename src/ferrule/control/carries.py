"""Traces the step of a loop, and checks that it preserves the types of the carries."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dims, dtypes, nesting
from ferrule.control import counters
from ferrule.control.checks import Check
from ferrule.control.sizes import with_usual_results
from ferrule.errors import RangeError, ShapeError, StructureError
from ferrule.ir import Constant, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.pointwise import Convert, Elementwise
from ferrule.spec import Spec
from ferrule.trace import intervals
from ferrule.trace.operands import fit, spec_of
from ferrule.trace.repeated import trace_repeated
from ferrule.trace.tracer import is_weak
from ferrule.trace.writes import keeping_writes


def trace_step(
    name: str, step: Callable[..., Any], init: Any, *others: Any
) -> tuple[Program, list[Var], list[Any]]:
    """Traces `carry, y = step(carry, *others)`. Returns its program, captures and initial carries.

    A Python scalar in `init` takes the dtype that the step gives it, as in a Python loop. The step
    is traced again if that could change what it does, or if the bounds guessed for a Python integer
    carry turn out to be wrong.
    """
    carries, structure = nesting.flatten(init)
    labels = nesting.describe_leaves(structure, "carry")
    still_weak: list[bool] = []
    bounds = list(map(counters.first_guess, carries))

    def checked(carry: Any, *rest: Any) -> tuple[Any, Any]:
        nonlocal still_weak, bounds
        olds = nesting.flatten(carry)[0]
        for old, guess in zip(olds, bounds, strict=True):
            old.bounds = guess if old.weak else None
        result = keeping_writes(step)(carry, *rest)
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise StructureError(f"{name}: the step must return a pair (carry, y)")
        after = nesting.leaves_like(structure, result[0], f"{name}: the step's new carry")
        still_weak = list(map(is_weak, after))
        bounds = [counters.next_guess(old, new) for old, new in zip(olds, after, strict=True)]
        after = [_adopt(new, spec_of(old).dtype) for new, old in zip(after, carries, strict=True)]
        return structure.unflatten(after), result[1]

    while True:
        arguments = [structure.unflatten(carries), *others]
        guesses = [guess if is_weak(x) else None for guess, x in zip(bounds, carries, strict=True)]
        body, captured = trace_repeated(name, checked, arguments, role="a loop's carry or row")
        body = with_usual_results(name, body)
        before, after = (chunks(s, len(carries))[0] for s in (body.input_specs, body.output_specs))
        adopted = [
            old if weak and new.dtype == spec_of(old).dtype else _adopt(old, new.dtype)
            for old, new, weak in zip(carries, after, still_weak, strict=True)
        ]
        for position, (label, old, new) in enumerate(zip(labels, carries, adopted, strict=True)):
            if type(old) is int and new is not old:
                require_same_first_step(f"{name}: {label}", body, position, old, new.dtype)
        shows = any(_shows_weakness(equation.primitive) for equation in body.walk())
        settled = all(a is b for a, b in zip(adopted, carries, strict=True))
        carries = adopted
        if bounds == guesses and (settled or (before == after and not shows)):
            break
    for label, old_spec, new_spec in zip(labels, before, after, strict=True):
        if old_spec != new_spec:
            raise _changed_carry(name, label, old_spec, new_spec, body, labels.index(label))
    return body, captured, carries


def _shows_weakness(primitive: Primitive) -> bool:
    """Whether this operation may be in the step only because a carry was a Python scalar."""
    if isinstance(primitive, Check):
        return primitive.message.startswith(intervals.CHECK_PREFIX)
    return isinstance(primitive, Convert)


def require_same_first_step(
    what: str, body: Program, position: int, first: int, dtype: dtypes.DType
) -> None:
    """Raises if the first step would overflow `dtype`, where Python's unbounded int would not."""
    if not dtypes.is_integer(dtype):
        return
    known, derived = {body.inputs[position]: np.asarray(first)}, {body.inputs[position]}
    for primitive, operands, results, location in body.equations:
        if not isinstance(primitive, Constant | Elementwise) or not known.keys() >= set(operands):
            continue
        if results[0].spec != Spec((), dtypes.INT64):
            continue
        with np.errstate(all="ignore"):
            value = np.asarray(primitive.evaluate(*(known[x] for x in operands)))
        known[results[0]] = value
        if not derived.isdisjoint(operands):
            derived.add(results[0])
            if not intervals.holds(dtypes.extremes(dtype), int(value)):
                raise RangeError(
                    f"{what} starts as the Python integer {first} and becomes {dtype}, which "
                    f"cannot hold the {value} that the first step computes from it",
                    f"Start from np.{dtype}({first}), or take the first step before the loop.",
                    location,
                )


def _adopt(value: Any, dtype: dtypes.DType) -> Any:
    """Casts a Python scalar to `dtype` if promotion would. Returns other values unchanged."""
    if is_weak(value) and np.result_type(spec_of(value).dtype.type(0).item(), dtype) == dtype:
        return fit(value, Spec((), dtype), "a carry")
    return value


def _changed_carry(
    name: str, label: str, old: Spec, new: Spec, body: Program, index: int
) -> ShapeError:
    output = body.outputs[index]
    lines = (equation.location for equation in body.equations if output in equation.results)
    hint = f"The step mixes in a {new.dtype} value. Cast it with .astype(np.{old.dtype})."
    if not dims.same(old.shape, new.shape):
        hint = "Give the initial carry the shape that the step returns."
    return ShapeError(
        f"{name}: the step changes {label} from {old} to {new}",
        hint,
        next(lines, None),
    )
