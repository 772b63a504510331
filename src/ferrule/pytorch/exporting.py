"""Exports a model with PyTorch, and decomposes the operators that `OPERATORS` lacks."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch._decomp import decomposition_table
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree

from ferrule.dims import Dim
from ferrule.errors import ArgumentError, TraceError, UnsupportedError
from ferrule.pytorch import graphs, values
from ferrule.pytorch.function import TorchFunction
from ferrule.pytorch.table import OPERATORS
from ferrule.trace.functions import parameter_names

#: An error lists at most this many source locations for each operator.
_MOST_PLACES = 3


def imported(model: Any, args: Sequence[Any], dynamic_shapes: Any) -> TorchFunction:
    name, names = "forward", dict[tuple[int, int], str]()
    if isinstance(model, torch.nn.Module):
        name, examples = type(model).__name__, pytree.tree_map(values.as_tensor, tuple(args))
        shapes = pytree.tree_map(_as_torch_dim, dynamic_shapes)
        program, names = _exported(model, examples, shapes), _dim_names(model, examples, shapes)
    elif not isinstance(model, ExportedProgram | str | os.PathLike):
        raise ArgumentError(
            f"from_torch: a {type(model).__name__} is not a module, an ExportedProgram or "
            "a .pt2 file"
        )
    elif args or dynamic_shapes is not None:
        raise ArgumentError(
            "from_torch: an exported program has its own examples and shapes",
            "Leave out the example arguments and dynamic_shapes.",
        )
    else:
        program = model if isinstance(model, ExportedProgram) else _loaded(os.fspath(model))
    _refuse_random(program)
    return TorchFunction(_decomposed(program), name, names)


def _unknown(program: ExportedProgram) -> list[Any]:
    return [node for node in graphs.calls(program.graph_module) if not graphs.is_known(node)]


def _decomposed(program: ExportedProgram) -> ExportedProgram:
    """Applies PyTorch's default decompositions, and then others for operators still unsupported."""
    table = torch.export.default_decompositions()
    for operator in [x for x in table if graphs.name_of(x) in OPERATORS]:
        del table[operator]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # PyTorch's own
        unknown = _unknown(program := program.run_decompositions(table))
        while more := {x.target for x in _unknown(program)} & (
            decomposition_table.keys() - table.keys()
        ):
            table.update({each: decomposition_table[each] for each in more})
            program = program.run_decompositions(table)
    _refuse_random(program)
    if places := {graphs.location_of(node) for node in _unknown(program)}:
        # Name the model's original operators, which say more than their decompositions.
        named = [node for node in unknown if graphs.location_of(node) in places]
        raise UnsupportedError(
            f"from_torch: these operators are not supported:{_listed(named or _unknown(program))}",
            "Rewrite them with supported operators, or split the model around them.",
        )
    return program


def _exported(model: torch.nn.Module, examples: Any, shapes: Any) -> ExportedProgram:
    try:
        return torch.export.export(model, examples, dynamic_shapes=shapes)
    except Exception as error:
        raise TraceError(
            f"from_torch: torch.export cannot export {type(model).__name__}: {error}"
        ) from error


def _loaded(path: str) -> ExportedProgram:
    try:
        with open(path, "rb") as file:
            return torch.export.load(file)
    except Exception as error:
        raise ArgumentError(f"from_torch: cannot read {path} as a .pt2 file: {error}") from error


def _as_torch_dim(size: Any) -> Any:
    if not isinstance(size, Dim):
        return size
    return torch.export.Dim(str(size), min=size.min, max=size.max)


def _dim_names(model: torch.nn.Module, examples: Any, shapes: Any) -> dict[tuple[int, int], str]:
    """Takes `Dim` names from the user's `dynamic_shapes`, as PyTorch only numbers its symbols."""
    if isinstance(shapes, Mapping):
        shapes = list(map(shapes.get, parameter_names(model.forward, len(examples))))
    names = {}
    for position, (path, _) in enumerate(pytree.tree_flatten_with_path(examples)[0]):
        own = shapes
        for key in path:
            own = key.get(own) if isinstance(own, list | tuple | dict) else None
        sizes = own.items() if isinstance(own, Mapping) else enumerate(own or ())
        for axis, size in sizes:
            if name := getattr(getattr(size, "root", size), "__name__", None):
                names[position, axis] = name
    return names


def _refuse_random(program: ExportedProgram) -> None:
    if found := [node for node in graphs.calls(program.graph_module) if graphs.is_random(node)]:
        raise UnsupportedError(
            f"from_torch: the result would be random:{_listed(found)}",
            "Call model.eval() if it is in training mode, or pass the noise as an argument.",
        )


def _listed(nodes: Iterable[Any]) -> str:
    places: dict[str, dict[str, None]] = {}
    for node in nodes:
        where = graphs.location_of(node)
        own = places.setdefault(str(node.target), {})
        own[f"in {where.scope}, {where}" if where else "at an unknown line"] = None
    lines = []
    for name, own in places.items():
        lines += [f"\n    {name} {place}" for place in list(own)[:_MOST_PLACES]]
        lines += [f"\n    {name} in {len(own) - _MOST_PLACES} more places"] * (
            len(own) > _MOST_PLACES
        )
    return "".join(lines)
