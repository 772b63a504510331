"""Traces the step of a loop, and holds it to the types of its carries."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ferrule import dtypes, tree
from ferrule.errors import ShapeError, StructureError
from ferrule.ir import Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.pointwise import Convert
from ferrule.spec import Spec
from ferrule.trace.functions import trace
from ferrule.trace.operands import fit, spec_of
from ferrule.trace.tracer import is_weak


def trace_step(
    name: str, step: Callable[..., Any], init: Any, *others: Any
) -> tuple[Program, list[Var], list[Any]]:
    """Traces `carry, y = step(carry, *others)`. Gives its program, captures and first carries.

    A Python scalar in `init` takes the dtype that the step gives it, as it would in a Python
    loop. If that could change what the step does, the step is traced again.
    """
    carries, structure = tree.flatten(init)
    labels = tree.describe_leaves(structure, "carry")
    still_weak: list[bool] = []

    def checked(carry: Any, *rest: Any) -> tuple[Any, Any]:
        nonlocal still_weak
        result = step(carry, *rest)
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise StructureError(f"{name}: the step must return a pair (carry, y)")
        after = tree.leaves_like(structure, result[0], f"{name}: the step's new carry")
        still_weak = list(map(is_weak, after))
        after = [_adopt(new, spec_of(old).dtype) for new, old in zip(after, carries, strict=True)]
        return structure.unflatten(after), result[1]

    while True:
        arguments = [structure.unflatten(carries), *others]
        body, captured = trace(checked, arguments, role="a loop's carry or row")
        before, after = (chunks(s, len(carries))[0] for s in (body.input_specs, body.output_specs))
        adopted = [
            old if weak and new.dtype == spec_of(old).dtype else _adopt(old, new.dtype)
            for old, new, weak in zip(carries, after, still_weak, strict=True)
        ]
        # Weakness shows only in conversions.
        converts = any(isinstance(equation.primitive, Convert) for equation in body.walk())
        settled = all(a is b for a, b in zip(adopted, carries, strict=True))
        carries = adopted
        if settled or (before == after and not converts):
            break
    for label, old_spec, new_spec in zip(labels, before, after, strict=True):
        if old_spec != new_spec:
            raise _changed_carry(name, label, old_spec, new_spec, body, labels.index(label))
    return body, captured, carries


def _adopt(value: Any, dtype: dtypes.DType) -> Any:
    """A Python scalar at `dtype`, if NumPy would take it as that. Anything else as it is."""
    if is_weak(value) and np.result_type(spec_of(value).dtype.type(0).item(), dtype) == dtype:
        return fit(value, Spec((), dtype), "a carry")
    return value


def _changed_carry(
    name: str, label: str, old: Spec, new: Spec, body: Program, index: int
) -> ShapeError:
    output = body.outputs[index]
    lines = (equation.location for equation in body.equations if output in equation.results)
    hint = f"Something that it meets is {new.dtype}. Cast that with .astype(np.{old.dtype})."
    return ShapeError(
        f"{name}: the step changes {label} from {old} to {new}",
        hint if old.shape == new.shape else "Give the first carry the shape that the step returns.",
        next(lines, None),
    )
