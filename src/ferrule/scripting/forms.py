"""What a trace knows of a variable where two paths meet: after a branch, or at a loop's start."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ferrule import dims, dtypes, errors, nesting
from ferrule.control.checks import require
from ferrule.dims import Dim
from ferrule.errors import FerruleError, TraceError
from ferrule.ir import Var
from ferrule.numpy.promotion import cast, traced
from ferrule.ops.shape import zeros
from ferrule.quantized import Quantized
from ferrule.scripting import effects
from ferrule.spec import Spec
from ferrule.trace import intervals
from ferrule.trace.builder import constant, state
from ferrule.trace.memory_order import unusual_order
from ferrule.trace.operands import is_array, to_var
from ferrule.trace.scopes import names_in
from ferrule.trace.storage import Storage
from ferrule.trace.tracer import Tracer, is_weak
from ferrule.trace.writes import containers

UNBOUND: Any = type("Unbound", (), {})()
#: The traced values of some variables, keyed by variable and leaf index.
Slots = dict[Hashable, Var]
_FLAG = "is bound"


class Unsettled(NamedTuple):
    """The value of a variable that is unbound on some path, or has no single traced type."""

    value: Any
    #: The error for reading the variable: while tracing, or at run time where `is_bound` is false.
    problem: str
    is_bound: Var | None = None


def read(value: Any) -> Any:
    if type(value) is not Unsettled:
        return value
    if value.is_bound is None:
        raise TraceError(value.problem, "Give it one shape and dtype, or use another variable.")
    require(value.is_bound, errors.raised(UnboundLocalError), value.problem)
    return value.value


class Same:
    """An object that is the same on every path."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, Same) or type(self.value) is not type(other.value):
            return False
        is_plain = issubclass(type(self.value), int | float | complex | str | np.generic)
        return self.value is other.value or (is_plain and repr(self.value) == repr(other.value))

    __hash__ = None  # type: ignore[assignment]


@dataclass(frozen=True)
class Leaf:
    same: Same | None
    #: None for a value that is not a number or an array.
    spec: Spec | None = None
    weak: bool = False
    is_array: bool = False
    order: tuple[int, ...] | None = ()
    read_only: str = ""
    bounds: intervals.Interval | None = None

    def __str__(self) -> str:
        if self.spec is None:
            return f"a {type(self.same and self.same.value).__name__}"
        return (
            f"a Python {type(self.spec.dtype.type().item()).__name__}"
            if self.weak
            else str(self.spec)
        )


@dataclass(frozen=True)
class Form:
    #: None if the variable is unbound, or has a `problem`.
    structure: nesting.Structure | None = None
    leaves: tuple[Leaf, ...] = ()
    same: Same | None = None
    #: Why reading the variable fails. With a `structure`, it fails only on some paths.
    problem: str = ""
    #: The lists and dicts that the variable may refer to, and that may have other references.
    shared: tuple[Any, ...] = field(default=(), compare=False)

    @property
    def is_lost(self) -> bool:
        return self.structure is None and bool(self.problem)

    def __str__(self) -> str:
        if self.structure is None or not self.structure.is_leaf():
            return nesting.show(self.structure) if self.structure else "unbound"
        return str(self.leaves[0])


class Snapshot(NamedTuple):
    """A variable at the end of one path."""

    form: Form
    #: The traced values, by leaf index.
    variables: dict[Hashable, Var]
    storages: dict[int, Storage]


def snapshot(name: str, value: Any, before: Any) -> Snapshot:
    """Records a variable at the end of a path. `before` is its value before the current block."""
    same, problem = Same(value) if value is before else None, ""
    variables: dict[Hashable, Any] = {}
    if type(value) is Unsettled:
        if value.is_bound is None:
            return Snapshot(Form(same=same, problem=value.problem), {}, {})
        value, problem, variables[_FLAG] = value
    if value is UNBOUND:
        return Snapshot(Form(same=same), {}, {})
    try:
        items, structure = nesting.flatten(value, sort_keys=False)
        found = [_leaf(each, is_outer=same is not None) for each in items]
    except (FerruleError, OverflowError) as error:
        why = getattr(error, "message", error)
        return Snapshot(
            Form(same=same, problem=f"{name} cannot leave a loop or branch: {why}"), {}, {}
        )
    variables |= {n: var for n, (_, var) in enumerate(found) if var}
    storages = {n: x.storage for n, x in enumerate(items) if type(x) is Tracer}
    shared = tuple(x for _, x, _ in containers({"": value}) if not effects.is_fresh(x))
    form = Form(structure, tuple(leaf for leaf, _ in found), same, problem, shared)
    return Snapshot(form, variables, {n: x for n, x in storages.items() if not x.read_only})


def _leaf(value: Any, is_outer: bool) -> tuple[Leaf, Var | None]:
    kind = type(value)
    is_number = kind in dtypes.PYTHON_SCALARS or issubclass(kind, np.number | np.bool_ | Dim)
    is_numeric = is_array(value) and getattr(value, "dtype", np.dtype(object)).kind not in "OSUMm"
    if kind is Quantized or not (is_number or is_numeric):
        return Leaf(Same(value)), None
    x = dims.as_number(value) if kind is Dim else value if is_number else traced(value)
    var, builder = to_var(x), state.builder
    assert builder is not None
    if not is_outer and builder.sizes.keys() & names_in([var, value]):
        if kind is not Dim:
            raise TraceError("its length depends on data")
        value = x
    is_made_here = type(value) is Tracer and value.maker is builder and not is_outer
    is_counted = is_weak(x) and var.dtype == dtypes.INT64
    leaf = Leaf(None if is_made_here else Same(value), var.spec, is_weak(x))
    if type(x) is Tracer and not x.is_scalar:
        return replace(leaf, is_array=True, order=unusual_order(value), read_only=x.read_only), var
    return replace(leaf, bounds=intervals.of(x) if is_counted else None), var


def joined(name: str, first: Form, second: Form, where: str) -> Form:
    """Returns a form that covers both `first` and `second`, or one that `is_lost` if none does."""
    if first.same and first.same == second.same:
        return first
    if first.is_lost or second.is_lost:
        return Form(problem=(first if first.is_lost else second).problem)
    if first.structure is None or second.structure is None:
        bound = first if second.structure is None else second
        return (
            optional(bound, f"{name} is not assigned on this path") if bound.structure else Form()
        )
    leaves = list(map(_joined_leaf, first.leaves, second.leaves))
    if first.structure != second.structure or None in leaves:
        return Form(problem=f"{name} is {first} or {second}, depending on {where}")
    problem, shared = first.problem or second.problem, first.shared + second.shared
    return Form(first.structure, tuple(filter(None, leaves)), None, problem, shared)


def optional(form: Form, problem: str) -> Form:
    return replace(form, same=None, problem=form.problem or problem)


def _joined_leaf(x: Leaf, y: Leaf) -> Leaf | None:
    if x.same and x.same == y.same:
        return x
    if x.spec is None or y.spec is None or not dims.same(x.spec.shape, y.spec.shape):
        return None
    both = [(each.weak, spec.dtype) for each, spec in ((x, x.spec), (y, y.spec))]
    dtype = dtypes.promoted(*(own.type().item() if weak else own for weak, own in both))
    if not (x.weak or y.weak) and x.spec != y.spec:
        return None
    # A Python float joined with a NumPy integer stays a Python float, as no integer dtype holds it.
    if weak := not any(own == dtype for is_weak_one, own in both if not is_weak_one):
        dtype = dtypes.promoted(*(own for _, own in both)) if x.weak and y.weak else dtype
        dtype = dtypes.PYTHON_SCALARS[type(dtype.type().item())]
    ends = [*(x.bounds or (-math.inf,)), *(y.bounds or (-math.inf,))]
    return Leaf(
        None,
        Spec(x.spec.shape, dtype),
        weak,
        x.is_array and y.is_array,
        x.order if x.order == y.order else None,
        x.read_only or y.read_only,
        (min(ends), max(ends)) if min(ends) > -math.inf else None,
    )


def slots(key: Hashable, found: Snapshot, form: Form, moved: Callable[[Var], Var]) -> Slots:
    """Returns one path's values, cast to `form`. `moved` maps them into the current trace."""
    if form.same or form.structure is None:
        return {}
    given: Slots = {}
    is_bound = found.form.structure is not None
    for n, leaf in enumerate(form.leaves):
        if leaf.spec is not None and not leaf.same:
            x = moved(found.variables[n]) if is_bound else zeros(leaf.spec)
            is_other = x.dtype != leaf.spec.dtype
            given[key, n] = (
                cast(Tracer(x, weak=found.form.leaves[n].weak), leaf.spec.dtype) if is_other else x
            )
    if form.problem:
        flag = found.variables.get(_FLAG)
        given[key, _FLAG] = moved(flag) if flag else constant(is_bound)
    return given


def made(key: Hashable, form: Form, given: Slots, arrays: dict[Hashable, Storage]) -> Any:
    """Builds a value of `form` from the slots `given`, adding each new storage to `arrays`."""
    if form.same:
        return form.same.value
    if form.structure is None:
        return Unsettled(None, form.problem) if form.problem else UNBOUND
    items = []
    for n, leaf in enumerate(form.leaves):
        if leaf.same:
            items.append(leaf.same.value)
            continue
        x = Tracer(given[key, n], weak=leaf.weak, read_only=leaf.read_only, as_array=leaf.is_array)
        x.bounds, arrays[key, n] = leaf.bounds, x.storage
        if leaf.order != ():
            x.lay_out(leaf.order)
        items.append(x)
    value = form.structure.unflatten(items)
    for _, container, _ in containers({"": value}):
        (effects.freeze if form.shared else effects.fresh)(container)
    for container in form.shared:
        effects.freeze(container)
    return Unsettled(value, form.problem, given[key, _FLAG]) if form.problem else value


def specs(key: Hashable, form: Form) -> list[tuple[Hashable, Spec]]:
    """Returns the key and type of each slot of `form`."""
    if form.same or form.structure is None:
        return []
    own = [
        ((key, n), x.spec) for n, x in enumerate(form.leaves) if x.spec is not None and not x.same
    ]
    return [*own, *[((key, _FLAG), Spec((), dtypes.BOOL))] * bool(form.problem)]
