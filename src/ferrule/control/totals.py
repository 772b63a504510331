"""Write-only sums, for metrics and auxiliary losses that arise deep inside a function."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ferrule import dtypes, nesting
from ferrule.control.carrier import Threading
from ferrule.dims import Size
from ferrule.errors import DTypeError, ShapeError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks
from ferrule.ops.base import Batched, Effect
from ferrule.ops.pointwise import add, convert
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast_to, with_lanes
from ferrule.spec import Spec
from ferrule.trace.builder import bind, build
from ferrule.trace.functions import trace
from ferrule.trace.operands import arrays_in, fit, spec_of, to_var
from ferrule.trace.running import as_results, stage
from ferrule.trace.tracer import is_weak
from ferrule.trace.writes import keeping_writes


@dataclass(frozen=True)
class TotalAdd(Effect):
    """Adds its operand to one leaf of a total. It does nothing outside a `collect`."""

    total: "Total" = field(repr=False)
    leaf: int

    def batch(self, lanes: Size, x: Batched) -> list[Batched]:
        bind(self, Reduce("sum", (0,))(with_lanes(x, lanes)))
        return []


@dataclass
class _Collector:
    """The type of a sum. If `zero` leaves it open, the first `add` sets it, as `np.sum` would."""

    structure: nesting.Structure | None = None
    specs: dict[int, Spec] = field(default_factory=dict)
    starts: list[Any] = field(default_factory=list)

    def fitted(self, nest: Any) -> list[Var]:
        if self.structure is None:
            self.structure = nesting.flatten(nest)[1]
            self.starts = [0] * self.structure.num_leaves
        leaves = nesting.leaves_like(self.structure, nest, "what is added to a total")
        return [self._fitted(position, leaf) for position, leaf in enumerate(leaves)]

    def _fitted(self, position: int, leaf: Any) -> Var:
        what, start = "what is added to a total", self.starts[position]
        found = spec_of(leaf, what)
        if position not in self.specs:
            summed = np.zeros(1, found.dtype).sum().dtype
            self.specs[position] = Spec(
                found.shape, np.result_type(summed, spec_of(start).dtype.type(0).item())
            )
        spec = self.specs[position]
        # A dtype chosen by the user may round, as `+=` does. An inferred dtype must be lossless.
        casting: Any = "safe" if is_weak(start) else "same_kind"
        x = to_var(fit(leaf, Spec((), spec.dtype), what) if is_weak(leaf) else leaf)
        if not np.can_cast(x.dtype, spec.dtype, casting) or spec.dtype == dtypes.BOOL:
            raise DTypeError(
                f"cannot add {found} to a total of {spec}", "Give collect a zero of that dtype."
            )
        try:
            return broadcast_to(convert(x, spec.dtype), spec.shape)
        except ShapeError:
            raise ShapeError(f"cannot add {found} to a total of {spec}") from None


class _Collecting(threading.local):
    def __init__(self) -> None:
        self.innermost: dict[Total, _Collector] = {}


_collecting = _Collecting()


class Total:
    """A write-only sum that code can add to from inside any loops, branches and transforms.

    >>> calls = fr.Total()
    >>> int(calls.collect(fr.vmap(lambda x: calls.add(1)), np.ones(4))[1])
    4
    """

    def add(self, x: Any) -> None:
        """Adds an array or a nest to the innermost `collect`. Does nothing outside a `collect`."""
        if collector := _collecting.innermost.get(self):
            for position, value in enumerate(collector.fitted(x)):
                bind(TotalAdd(self, position), value)

    def collect(self, f: Callable[..., Any], /, *args: Any, zero: Any = None) -> tuple[Any, Any]:
        """Calls `f(*args)`. Returns its result, and `zero` plus all that `f` added to this total.

        `zero` sets the sum's structure, shapes and dtypes. Where `zero` is a Python scalar or is
        omitted, the first `add` sets them.
        """
        collector, outer = _Collector(), _collecting.innermost
        if zero is not None:
            collector.starts, collector.structure = nesting.flatten(zero)
            collector.specs = {
                n: spec_of(x) for n, x in enumerate(collector.starts) if not is_weak(x)
            }
        arrays, restore = arrays_in(args)
        _collecting.innermost = {**outer, self: collector}
        try:
            program, captured = trace(lambda *values: keeping_writes(f)(*restore(values)), arrays)
        finally:
            _collecting.innermost = outer
        starts = collector.starts if collector.structure is not None else [0.0]
        specs = [collector.specs.get(n, spec_of(start)) for n, start in enumerate(starts)]

        def summed(*operands: Var) -> list[Var]:
            first, inputs = chunks(operands, len(starts))
            first = [
                broadcast_to(convert(x, s.dtype), s.shape)
                for x, s in zip(first, specs, strict=True)
            ]
            outputs, sums = _summing([TotalAdd(self, n) for n in range(len(first))]).through(
                program, inputs, first
            )
            return sums + outputs

        sums, results = chunks(stage(summed, [*starts, *arrays, *captured]), len(starts))
        total = sums[0] if collector.structure is None else collector.structure.unflatten(sums)
        return as_results(program, results), total


def _summing(effects: Sequence[Primitive]) -> Threading:
    """Returns a `Threading` whose state is one running sum for each of the effects."""

    def added(equation: Equation, operands: Sequence[Var], sums: Sequence[Var]) -> list[Var]:
        own = effects.index(equation.primitive)
        return [add(total, operands[0]) if n == own else total for n, total in enumerate(sums)]

    return Threading(
        lambda primitive: isinstance(primitive, TotalAdd) and primitive in effects, added
    )


def with_totals_in_signature(program: Program) -> Program:
    """Gives the program a trailing input and output for each total that it adds to."""
    specs = {
        e.primitive: e.operands[0].spec for e in program.walk() if isinstance(e.primitive, TotalAdd)
    }
    if not specs or program.signature is None:
        return program

    def summed(*inputs: Var) -> list[Var]:
        outputs, sums = _summing(list(specs)).through(program, *chunks(inputs, len(program.inputs)))
        return outputs + sums

    names = (*program.signature.names, *(f"total.{n}" for n in range(len(specs))))
    signature = program.signature._replace(names=names, totals=tuple(specs))
    return replace(build(summed, [*program.input_specs, *specs.values()]), signature=signature)
