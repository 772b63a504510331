"""Prints values while compiled code runs."""

import builtins
from typing import Any

from ferrule import nesting
from ferrule.control.foreign import callback
from ferrule.dims import Dim
from ferrule.errors import ArgumentError
from ferrule.ir.dataflow import merge, separate
from ferrule.trace.builder import is_tracing
from ferrule.trace.operands import is_array
from ferrule.trace.tracer import is_weak

__all__ = ["print"]


def print(format: str, /, *args: Any, **kwargs: Any) -> None:
    """Prints `format.format(*args, **kwargs)` each time the program reaches this call.

    Under `vmap` it prints once per batch element. A function that calls it cannot be exported.

    >>> _ = fr.jit(lambda x: fr.debug.print("sum {:.1f}", x.sum()))(np.ones(3))
    sum 3.0
    """
    if not isinstance(format, str):
        raise ArgumentError("debug.print takes a format first", 'Write debug.print("x = {}", x).')
    leaves, structure = nesting.flatten((args, kwargs))
    is_data = [is_array(x) or isinstance(x, Dim) for x in leaves]
    fixed, arrays = separate(leaves, is_data)
    weak = list(map(is_weak, arrays))

    def debug_print(*values: Any) -> None:
        shown = [x.item() if flag else x[()] for x, flag in zip(values, weak, strict=True)]
        positional, named = structure.unflatten(merge(fixed, shown, is_data))
        builtins.print(format.format(*positional, **named), flush=True)

    if is_tracing():
        callback(debug_print, (), *arrays, batch="loop")
    else:
        builtins.print(format.format(*args, **kwargs), flush=True)
