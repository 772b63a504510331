"""The public branching functions, `cond` and `switch`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.control.checks import require
from ferrule.control.sizes import with_usual_results
from ferrule.control.switch import choose
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError
from ferrule.ir import Program, Var
from ferrule.ops.indexing import in_range
from ferrule.ops.pointwise import convert
from ferrule.spec import Spec
from ferrule.trace.builder import inline
from ferrule.trace.functions import require_function, trace
from ferrule.trace.operands import fit, spec_of, to_var, weakened
from ferrule.trace.running import as_results, stage
from ferrule.trace.tracer import Tracer, is_weak
from ferrule.trace.writes import keeping_writes


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any
) -> Any:
    """Returns `true_fn(*operands)` if the scalar `pred` is true, and else `false_fn(*operands)`.

    >>> float(fr.cond(True, np.sqrt, np.negative, 9.0))
    3.0
    """
    if (spec := spec_of(pred, "cond: pred")).shape:
        raise ShapeError(f"cond: pred must be a scalar, not {spec}", "Use np.where, or fr.vmap.")
    branches = {"false_fn": false_fn, "true_fn": true_fn}
    return _branch("cond", pred, lambda x: convert(x, dtypes.BOOL), branches, operands)


def switch(index: Any, branches: Sequence[Callable[..., Any]], *operands: Any) -> Any:
    """Returns `branches[index](*operands)`. A negative or too large index raises IndexError.

    >>> float(fr.switch(1, [np.sqrt, np.square], 4.0))
    16.0
    """
    spec, named = (
        spec_of(index, "switch: index"),
        {f"branch {n}": f for n, f in enumerate(branches)},
    )
    if spec.shape or dtypes.is_inexact(spec.dtype):
        raise DTypeError(f"switch: the index must be an integer scalar, not {spec}")
    if not named:
        raise ArgumentError("switch: needs at least one branch")
    message = f"switch: the index is out of range for {len(named)} branches"
    if not isinstance(index, Tracer) and not 0 <= index < len(named):
        raise IndexingError(message)

    def checked(x: Var) -> Var:
        require(in_range([convert(x, dtypes.INT64)], (len(named),)), IndexingError, message)
        return x

    return _branch("switch", index, checked, named, operands)


def _branch(
    name: str,
    index: Any,
    as_number: Callable[[Var], Var],
    branches: dict[str, Callable[..., Any]],
    operands: Any,
) -> Any:
    structures: list[nesting.Structure] = []
    for label, branch in branches.items():
        require_function(f"{name}: {label}", branch)

    def flat(label: str, *args: Any) -> list[Any]:
        result = keeping_writes(branches[label])(*args)
        structures.append(nesting.flatten(result)[1])
        return nesting.leaves_like(structures[0], result, f"{name}: the result of {label}")

    traced = [
        trace(partial(flat, label), operands, role="a branch's operand") for label in branches
    ]
    traced = [(with_usual_results(name, program), captured) for program, captured in traced]
    # For each result, its type in each branch: a `Spec`, or a Python scalar if weakly typed.
    columns = list(zip(*(_result_types(program) for program, _ in traced), strict=True))
    leaves = nesting.describe_leaves(structures[0], "result")
    specs = [
        _common_spec(name, leaf, dict(zip(branches, column, strict=True)))
        for leaf, column in zip(leaves, columns, strict=True)
    ]

    def chosen(number: Var, *inputs: Var) -> list[Var]:
        def run(program: Program, captured: list[Var]) -> list[Var]:
            results = as_results(program, list(map(Tracer, inline(program, [*inputs, *captured]))))
            return list(map(to_var, map(fit, results, specs, leaves)))

        return choose(as_number(number), [partial(run, *each) for each in traced])

    results = stage(chosen, [index, *nesting.flatten(operands)[0]])
    return structures[0].unflatten(weakened(results, (all(map(is_weak, c)) for c in columns)))


def _result_types(program: Program) -> list[Any]:
    assert program.signature is not None
    pairs = zip(program.output_specs, program.signature.weak, strict=True)
    return [spec.dtype.type(0).item() if weak else spec for spec, weak in pairs]


def _common_spec(name: str, leaf: str, found: dict[str, Any]) -> Spec:
    """Returns the type that all branches must share. A Python scalar takes the others' dtype."""
    dtype = np.result_type(*(x if is_weak(x) else x.dtype for x in found.values()))
    specs = {Spec((), dtype) if is_weak(x) else x for x in found.values()}
    if len(specs) > 1 or next(iter(specs)).dtype != dtype:
        kinds = ", ".join(f"{spec_of(x)} from {label}" for label, x in found.items())
        raise ShapeError(
            f"{name}: the branches must agree in shape and dtype, but {leaf} is {kinds}"
        )
    return specs.pop()
