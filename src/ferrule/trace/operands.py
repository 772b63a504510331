"""Turns what users pass, traced or plain, into types and `Var`s."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, zip_longest
from typing import Any, NamedTuple

import numpy as np

from ferrule import dims, dtypes, nesting
from ferrule.conversion import coerce, mismatch, takes_on, to_numpy
from ferrule.dims import Dim
from ferrule.errors import ShapeError
from ferrule.ir import Var
from ferrule.ir.dataflow import merge, separate
from ferrule.spec import Spec
from ferrule.trace import builder, intervals
from ferrule.trace.dispatch import dispatch
from ferrule.trace.memory_order import unusual_order
from ferrule.trace.tracer import Tracer, is_weak


def is_array(value: Any) -> bool:
    """Whether `value` is a traced value or any library's array. Plain scalars are not."""
    converts = hasattr(value, "__array__") or hasattr(value, "__dlpack__")
    return converts and not issubclass(type(value), np.generic | type)


def spec_of(value: Any, what: str = "an argument") -> Spec:
    if isinstance(value, Dim):
        return Spec((), dtypes.INT64)
    if isinstance(spec := getattr(value, "spec", None), Spec):  # a Var, or an Array on its device
        return spec
    if isinstance(value, Spec):
        return value
    if not isinstance(value, Tracer):
        value = to_numpy(value, what)
    return Spec(value.shape, value.dtype)


def to_var(value: Any, what: str = "an operand") -> Var:
    if isinstance(value, Dim):
        return dispatch(Dim, (value,), {})
    if isinstance(value, Tracer):
        return value.value
    return value if isinstance(value, Var) else builder.constant(to_numpy(value, what))


@dims.as_number.register
def _traced_size(size: Dim) -> Tracer:
    if not builder.is_tracing():
        raise ShapeError(f"the size {size} is symbolic, so it has a value only inside a trace")
    number = Tracer(to_var(size), weak=True)
    number.bounds = intervals.of_size(size)
    return number


class Form(NamedTuple):
    """The properties of an argument, other than its `Spec` and values, that a function can see."""

    weak: bool = False
    is_0d_array: bool = False
    #: The axes from outermost to innermost in memory: () for C order, and None if unknown.
    order: tuple[int, ...] | None = ()


def form_of(value: Any) -> Form:
    if not isinstance(value, np.ndarray):  # a traced array also passes for an ndarray
        return Form(weak=is_weak(value))
    return Form(is_0d_array=not value.ndim, order=unusual_order(value))


def argument_like(value: Any, var: Var, role: str) -> Tracer:
    """Returns the read-only tracer that a traced function receives in place of `value`."""
    form = form_of(value)
    argument = Tracer(var, weak=form.weak, read_only=role)
    argument.is_0d_array = form.is_0d_array
    if form.order != ():
        argument.lay_out(form.order)
    return argument


def weakened(values: Sequence[Any], weak: Iterable[bool]) -> list[Any]:
    """Marks the flagged tracers as weakly typed, so that they promote like Python scalars."""
    pairs = zip_longest(values, weak)
    return [
        Tracer(x.value, weak=True) if flag and isinstance(x, Tracer) else x for x, flag in pairs
    ]


def arrays_in(nest: Any) -> tuple[list[Any], Callable[[Sequence[Any]], Any]]:
    """Returns the array leaves of a nest, and a function that rebuilds it with other arrays."""
    leaves, structure = nesting.flatten(nest)
    mask = list(map(is_array, leaves))
    others = separate(leaves, mask)[0]
    return list(compress(leaves, mask)), lambda new: structure.unflatten(merge(others, new, mask))


def fit(value: Any, spec: Spec, what: str) -> Any:
    """Returns `value` with the type `spec`, or raises. Like `coerce`, but accepts traced values."""
    if isinstance(value, Tracer | Dim):
        if is_weak(value) and takes_on(spec_of(value).dtype, spec.dtype):
            value = dispatch(np.asarray, (value, spec.dtype), {})
    elif is_weak(value) or isinstance(value, list | tuple):
        value = coerce(value, spec, what)[()]
    if (found := spec_of(value, what)) != spec:
        raise mismatch(found, spec, what)
    return value
