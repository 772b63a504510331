"""Traces an exported graph node by node, and finds unsupported nodes beforehand."""

import functools
import inspect
import math
import operator
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg

from ferrule import dims
from ferrule.control.branches import cond
from ferrule.control.checks import require
from ferrule.control.loops import scan, while_loop
from ferrule.dims import Size
from ferrule.errors import CheckError, ShapeError, UnsupportedError
from ferrule.numpy.promotion import traced
from ferrule.pytorch import (  # noqa: F401 (importing them fills in the table)
    images,
    indexing,
    layers,
    pointwise,
    reductions,
    resampling,
    structure,
)
from ferrule.pytorch.table import OPERATORS, as_array, aten
from ferrule.pytorch.values import dtype_of, shared_array, size_of
from ferrule.source import Location
from ferrule.trace import errstate
from ferrule.trace.builder import located
from ferrule.trace.tracer import Tracer

_TORCH = os.path.dirname(torch.__file__) + os.sep
#: These operators depend on the example's memory layout, so their recorded values are used.
_BY_LAYOUT = "sym_stride.int", "sym_storage_offset.default", "sym_is_contiguous.default"


def decided(function: Callable[..., Any], *operands: Any) -> Any:
    """Compares sizes, at run time if their bounds cannot decide."""
    try:
        return function(*operands)
    except ShapeError:
        return function(*map(dims.as_number, operands))


@aten("_assert_scalar", "_assert_async.msg")
def holds(condition: Any, message: str) -> None:
    require((traced(condition) != 0).value, CheckError, message)


aten("_assert_tensor_metadata", "sym_constrain_range", "sym_constrain_range_for_size")(
    lambda *_: None
)


def _whole(function: Callable[..., Any], plain: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: (
        function(x).astype(np.int64)
        if isinstance(x, Tracer)
        else x
        if dims.is_size(x)
        else plain(x)
    )


def _extreme(on_sizes: Callable[..., Any], on_numbers: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *both: (on_sizes if all(map(dims.is_size, both)) else on_numbers)(*both)


#: The operations that a graph applies to Python numbers.
_ON_NUMBERS: dict[Any, Callable[..., Any]] = {
    **{x: x for x in (operator.add, operator.sub, operator.mul, operator.neg, operator.pos)},
    **{x: x for x in (operator.floordiv, operator.mod, operator.truediv, operator.pow)},
    **{x: x for x in (operator.and_, operator.or_)},
    **{
        x: functools.partial(decided, x)
        for x in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
    },
    **{x: _whole(getattr(np, x.__name__), x) for x in (math.floor, math.ceil, math.trunc)},
    torch.sym_int: _whole(np.trunc, int),
    torch.sym_float: lambda x: x * 1.0,
    torch.sym_not: np.logical_not,
    torch.sym_max: _extreme(dims.maximum, np.maximum),
    torch.sym_min: _extreme(dims.minimum, np.minimum),
    torch.sym_sum: sum,
    torch.sym_sqrt: lambda x: x**0.5,
    torch._sym_sqrt: lambda x: x**0.5,
}


def _cond(test: Any, first: Any, second: Any, operands: Sequence[Any]) -> Any:
    return cond(traced(test).reshape(()), lambda: first(*operands), lambda: second(*operands))


def _while(test: Any, step: Any, carries: Sequence[Any], shared: Sequence[Any]) -> Any:
    def goes_on(state: Sequence[Any]) -> Any:
        found = test(*state, *shared)
        return traced(found[0] if isinstance(found, list) else found).reshape(())

    return while_loop(goes_on, lambda state: step(*state, *shared), list(carries))


def _scan(step: Any, first: Sequence[Any], stacks: Sequence[Any], shared: Sequence[Any]) -> Any:
    def each(carries: Sequence[Any], rows: Sequence[Any]) -> Any:
        found = step(*carries, *rows, *shared)
        return found[: len(first)], found[len(first) :]

    return operator.add(*scan(each, list(first), list(stacks)))


_CONTROL: dict[str, Callable[..., Any]] = {
    **{"cond": _cond, "while_loop": _while, "scan": _scan},
    "map_impl": lambda step, stacks, shared: _scan(step, [], stacks, shared),
}


def name_of(target: Any) -> str:
    """Returns a name such as "add.Tensor". An operator outside ATen keeps its namespace."""
    if isinstance(target, torch._ops.OpOverload):
        return str(target).removeprefix("aten.")
    return str(getattr(target, "__name__", target))


def location_of(node: Node) -> Location | None:
    """Returns the model's source line for `node`, with the path of the enclosing module."""
    frames = re.findall(r'File "(.*)", line (\d+), in (\S+)', node.meta.get("stack_trace") or "")
    own = [each for each in frames if not each[0].startswith(_TORCH)] or frames
    modules = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values() if path]
    if not own:
        return None
    path, line, function = own[-1]
    return Location(path, int(line), modules[-1] if modules else function)


def calls(module: GraphModule) -> Iterator[Node]:
    graphs = (x.graph for x in module.modules() if isinstance(x, GraphModule))
    return (node for graph in graphs for node in graph.nodes if node.op == "call_function")


def is_known(node: Node) -> bool:
    if isinstance(node.target, torch._ops.HigherOrderOperator):
        return name_of(node.target) in _CONTROL
    is_aten = isinstance(node.target, torch._ops.OpOverload)
    is_listed = name_of(node.target) in (*OPERATORS, *_BY_LAYOUT)
    return is_listed if is_aten else node.target is operator.getitem or node.target in _ON_NUMBERS


def is_random(node: Node) -> bool:
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    given = _by_name(node, node.args, node.kwargs)
    is_dropout = "dropout" in name_of(node.target) or "dropout_p" in given
    return not is_dropout or (
        given.get("train") is not False and bool(given.get("dropout_p", given.get("p")))
    )


def _by_name(node: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    parameters = enumerate(node.target._schema.arguments)
    return {
        x.name: args[n] if n < len(args) else kwargs.get(x.name, x.default_value)
        for n, x in parameters
    }


@functools.cache
def _keywords(row: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(row).parameters)


class Tracing:
    def __init__(self, symbols: Mapping[Any, Size]) -> None:
        """`symbols` has the value of each of PyTorch's symbolic sizes."""
        self._symbols = symbols

    def run(self, module: GraphModule, *inputs: Any) -> Any:
        values: dict[Node, Any] = {}
        given = iter(inputs)
        for node in module.graph.nodes:
            if node.op == "placeholder":
                values[node] = next(given)
            elif node.op == "get_attr":
                found = operator.attrgetter(str(node.target))(module)
                is_graph = isinstance(found, GraphModule)
                values[node] = (
                    functools.partial(self.run, found) if is_graph else traced(shared_array(found))
                )
            elif node.op == "output":
                found = map_arg(node.args[0], values.__getitem__)
                return list(found) if isinstance(found, list | tuple) else found
            else:
                args, kwargs = map_arg((node.args, node.kwargs), values.__getitem__)
                call = functools.partial(self._call, node, args, kwargs)
                with located(location_of(node)):
                    if errstate.raised_errors() and isinstance(node.target, torch._ops.OpOverload):
                        name = name_of(node.target).partition(".")[0]
                        call = functools.partial(errstate.traced_call, name, args, kwargs, call)
                    values[node] = call()
        raise AssertionError("a graph ends in its output")

    def _call(self, node: Node, args: Any, kwargs: Any) -> Any:
        target, example = node.target, node.meta.get("val")
        if target is operator.getitem:
            if (found := args[0][args[1]]) is None and node.users:
                source = name_of(node.all_input_nodes[0].target)
                raise UnsupportedError(f"from_torch: result {args[1]} of {source} is not supported")
            return found
        if target in _ON_NUMBERS:
            return _ON_NUMBERS[target](*args)
        if name_of(target) in _CONTROL:
            return _CONTROL[name_of(target)](*args)
        if name_of(target) in _BY_LAYOUT:
            return (
                bool(example)
                if isinstance(example, bool | torch.SymBool)
                else size_of(example, self._symbols)
            )
        row, named = OPERATORS[name_of(target)], _by_name(node, args, kwargs)
        positional = [named.pop(x.name) for x in node.target._schema.arguments if not x.kwarg_only]
        first = example[0] if isinstance(example, list | tuple) else example
        named |= {
            "node": node,
            "dtype": dtype_of(first.dtype) if isinstance(first, torch.Tensor) else None,
        }
        wanted = _keywords(row) if inspect.isfunction(row) else frozenset()
        if "common" in wanted:
            operands = map_arg(node.args[:2], lambda x: _for_promotion(x.meta["val"]))
            named["common"] = dtype_of(torch.result_type(*operands))
        return _typed(row(*positional, **{k: named[k] for k in wanted & named.keys()}), example)


def _for_promotion(example: Any) -> Any:
    if isinstance(example, torch.Tensor):
        return torch.empty([1] * min(example.ndim, 1), dtype=example.dtype)
    return {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}.get(type(example), example)


def _typed(found: Any, example: Any) -> Any:
    if isinstance(example, list | tuple):
        return [_typed(*pair) for pair in zip(found, example, strict=True)]
    is_array = isinstance(example, torch.Tensor) and found is not None
    return as_array(found, dtype_of(example.dtype)) if is_array else found
