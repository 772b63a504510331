"""The branches that users call."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ferrule import dtypes, tree
from ferrule.control.checks import require
from ferrule.control.switch import choose
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError
from ferrule.ir import Program, Var
from ferrule.ops.indexing import in_range
from ferrule.ops.pointwise import convert
from ferrule.spec import Spec
from ferrule.trace.builder import inline
from ferrule.trace.staging import spec_of, stage, trace
from ferrule.trace.tracer import Tracer, is_weak


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fn(*operands)` if the scalar `pred` is true, and otherwise `false_fn(*operands)`."""
    if (spec := spec_of(pred, "cond: pred")).shape:
        raise ShapeError(f"cond: pred must be a scalar, not {spec}", "Use np.where, or fr.vmap.")
    branches = {"false_fn": false_fn, "true_fn": true_fn}
    return _branch("cond", pred, lambda x: convert(x, dtypes.BOOL), branches, operands)


def switch(index: Any, branches: Sequence[Callable[..., Any]], *operands: Any) -> Any:
    """`branches[index](*operands)`. An index below 0 or past the last raises IndexError."""
    spec, named = (
        spec_of(index, "switch: index"),
        {f"branch {n}": f for n, f in enumerate(branches)},
    )
    if spec.shape or dtypes.is_float(spec.dtype):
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
    structures: list[tree.Structure] = []
    weakness: list[list[bool]] = []

    def flat(label: str, *args: Any) -> list[Any]:
        result = branches[label](*args)
        structures.append(tree.flatten(result)[1])
        leaves = tree.leaves_like(structures[0], result, f"{name}: the result of {label}")
        weakness.append(list(map(is_weak, leaves)))
        return leaves

    traced = [
        trace(partial(flat, label), operands, role="a branch's operand") for label in branches
    ]
    specs = _common_specs(
        name, list(branches), [program for program, _ in traced], weakness, structures[0]
    )
    leaves = tree.flatten(operands)[0]

    def chosen(number: Var, *inputs: Var) -> list[Var]:
        def run(program: Program, captured: list[Var]) -> list[Var]:
            return list(
                map(convert, inline(program, [*inputs, *captured]), (s.dtype for s in specs))
            )

        return choose(as_number(number), [partial(run, *each) for each in traced])

    return structures[0].unflatten(stage(chosen, [index, *leaves]))


def _common_specs(
    name: str,
    labels: list[str],
    programs: list[Program],
    weakness: list[list[bool]],
    structure: tree.Structure,
) -> list[Spec]:
    """The branches must agree, but a Python scalar takes on the dtype of the others."""
    common = []
    for position, leaf in enumerate(tree.describe_leaves(structure, "result")):
        found = [
            (program.outputs[position].spec, weak[position])
            for program, weak in zip(programs, weakness, strict=True)
        ]
        dtype = np.result_type(
            *(spec.dtype.type(0).item() if weak else spec.dtype for spec, weak in found)
        )
        common.append(Spec(found[0][0].shape, dtype))
        if any(
            spec.shape != common[-1].shape or not (weak or spec.dtype == dtype)
            for spec, weak in found
        ):
            kinds = ", ".join(
                f"{spec} from {label}" for (spec, _), label in zip(found, labels, strict=True)
            )
            raise ShapeError(f"{name}: the branches must agree, and {leaf} is {kinds}")
    return common
