"""Validates the arguments, tangents and cotangents passed to the derivative transforms."""

from collections.abc import Callable, Sequence
from typing import Any

from ferrule import dtypes, nesting
from ferrule.errors import ArgumentError, DTypeError
from ferrule.spec import Spec
from ferrule.trace.operands import fit, spec_of
from ferrule.trace.writes import keeping_writes


def choose_arguments(
    fun: Callable[..., Any],
    argnums: int | Sequence[int],
    args: Sequence[Any],
    kwargs: dict[str, Any],
) -> tuple[Callable[..., Any], list[Any], tuple[Any, Any]]:
    """Returns `fun` as a function of (*chosen, others, kwargs), `chosen`, and (others, kwargs)."""
    numbers = list(argnums) if isinstance(argnums, Sequence) else [argnums]
    positions = [number % len(args) for number in numbers if -len(args) <= number < len(args)]
    if len(set(positions)) != len(numbers):
        raise ArgumentError(
            f"argnums {argnums} must be distinct positions among the {len(args)} positional "
            "arguments"
        )
    for position in positions:
        _require_floats(args[position], f"args[{position}]")

    def of_chosen(*values: Any) -> Any:
        *chosen, others, named = values
        replaced = dict(zip(positions, chosen, strict=True))
        return keeping_writes(fun)(
            *(replaced.get(n, other) for n, other in enumerate(others)), **named
        )

    others = [None if position in positions else arg for position, arg in enumerate(args)]
    return of_chosen, [args[position] for position in positions], (others, kwargs)


def _require_floats(argument: Any, name: str) -> None:
    leaves, structure = nesting.flatten(argument)
    for leaf, label in zip(leaves, nesting.describe_leaves(structure, name), strict=True):
        if not dtypes.is_inexact((spec := spec_of(leaf, label)).dtype):
            raise DTypeError(
                f"{label} is {spec}, and only floats have derivatives",
                "Cast it with .astype(np.float32), or choose other arguments with argnums.",
            )


def fitted(structure: nesting.Structure, nest: Any, specs: Sequence[Spec], what: str) -> list[Any]:
    """Flattens a nest of tangents and fits it to `specs`. Non-float leaves are not checked."""
    leaves = nesting.leaves_like(structure, nest, f"the {what}", only_fields=True)
    labels = nesting.describe_leaves(structure, what)
    return [
        fit(leaf, spec, label) if dtypes.is_inexact(spec.dtype) else leaf
        for leaf, spec, label in zip(leaves, specs, labels, strict=True)
    ]
