"""The public loop functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ferrule import dims, dtypes, nesting
from ferrule.control.carries import trace_step
from ferrule.control.checks import require
from ferrule.control.counters import index_bounds
from ferrule.control.loop import row_of
from ferrule.control.scan import Scan, scan_over
from ferrule.control.while_loop import loop_while
from ferrule.dims import Dim, Size
from ferrule.errors import ArgumentError, CheckError, DTypeError, ShapeError
from ferrule.ir import Var
from ferrule.ops.elementwise import bitwise_and, invert, less
from ferrule.ops.pointwise import add, convert
from ferrule.ops.shape import size_value
from ferrule.spec import Spec
from ferrule.trace.builder import bind, inline
from ferrule.trace.functions import require_function, result_structure
from ferrule.trace.operands import spec_of, weakened
from ferrule.trace.repeated import trace_repeated
from ferrule.trace.running import stage
from ferrule.trace.tracer import Tracer, is_weak
from ferrule.trace.writes import keeping_writes


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: Size | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` for each `x` along the first axis of `xs`.

    Returns the final carry and the stacked `y`s. The initial carry is `init`. `length` is the
    number of steps, and is needed only without `xs`. With `reverse`, the loop runs from the last
    `x` to the first.

    >>> fr.scan(lambda total, x: (total + x, total), 0, np.array([1, 2, 3]))[1]
    array([0, 1, 3])
    """
    require_function("scan: f", f)
    stacks, stack_structure = nesting.flatten(xs)
    stack_specs = [spec_of(stack, "scan: xs") for stack in stacks]
    length = _length(stack_specs, length)
    rows = stack_structure.unflatten(map(row_of, stack_specs))
    body, captured, carries = trace_step("scan", f, init, rows)
    primitive = Scan(
        replace(body, signature=None), len(carries), len(stacks), length, bool(reverse)
    )
    results = stage(lambda *operands: bind(primitive, *operands), [*carries, *stacks, *captured])
    carry, ys = cast(
        Any, result_structure(body).unflatten(weakened(results, map(is_weak, carries)))
    )
    return carry, ys


def while_loop(cond: Callable[[Any], Any], body: Callable[[Any], Any], init: Any) -> Any:
    """Runs `while cond(carry): carry = body(carry)` from `init`, and returns the final carry.

    >>> int(fr.while_loop(lambda n: n < 100, lambda n: 2 * n, 1))
    128
    """
    step, test, carries = _trace_while("while_loop", cond, body, init)

    def looped(*first: Var) -> list[Var]:
        def advance(state: list[Var]) -> list[Var]:
            after = step(state[1:])
            return [test(after), *after]

        return loop_while(advance, [test(first), *first])[1:]

    return _last_carry(init, carries, stage(looped, carries))


def iterate(
    f: Callable[[Any], Any], init: Any, *, until: Callable[[Any], Any], max_steps: Any
) -> Any:
    """Repeats `carry = f(carry)` from `init` until `until(carry)` is true, and returns the carry.

    `until` is tested before each step. If it is still false after `max_steps` steps, the call
    raises `CheckError`.

    >>> float(fr.iterate(lambda x: x / 2, 40.0, until=lambda x: x < 1, max_steps=10))
    0.625
    """
    _require_integer("iterate: max_steps", max_steps)
    if not isinstance(max_steps, Tracer) and max_steps < 0:
        raise ArgumentError(f"iterate: max_steps cannot be negative, but is {max_steps}")
    step, test, carries = _trace_while("iterate", until, f, init)
    limit_text = "max_steps" if isinstance(max_steps, Tracer) else f"max_steps={max_steps}"

    def looped(limit: Var, *first: Var) -> list[Var]:
        def tested(count: Var, values: Sequence[Var]) -> list[Var]:
            is_done = test(values)
            goes_on = bitwise_and(invert(is_done), less(count, convert(limit, dtypes.INT64)))
            return [goes_on, is_done, count, *values]

        start = tested(size_value(0), first)
        _, is_done, _, *final = loop_while(lambda s: tested(add(s[2], 1), step(s[3:])), start)
        require(is_done, CheckError, f"iterate: until is still false after {limit_text} steps")
        return final

    return _last_carry(init, carries, stage(looped, [max_steps, *carries]))


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, Any], Any], init: Any) -> Any:
    """Runs `for i in range(lower, upper): carry = body(i, carry)`, and returns the final carry.

    The initial carry is `init`. The bounds may be traced. `i` acts as a Python integer.

    >>> int(fr.fori_loop(0, 5, lambda i, total: total + i, 0))
    10
    """
    require_function("fori_loop: body", body)
    _require_integer("fori_loop: lower", lower)
    _require_integer("fori_loop: upper", upper)

    def indexed(carry: Any, i: Tracer) -> tuple[Any, None]:
        i.bounds = index_bounds(lower, upper)
        return body(i, carry), None

    step, captured, carries = trace_step("fori_loop", indexed, init, 0)

    def looped(start: Var, stop: Var, *first: Var) -> list[Var]:
        start, stop = convert(start, dtypes.INT64), convert(stop, dtypes.INT64)

        def advance(number: Var, *values: Var) -> list[Var]:
            return [add(number, 1), *inline(step, [*values, number, *captured])]

        def tested(state: list[Var]) -> list[Var]:
            return [less(state[0], stop), *state]

        if isinstance(lower, Tracer) or isinstance(upper, Tracer):
            return loop_while(lambda s: tested(advance(*s[1:])), tested([start, *first]))[2:]
        low, high = (bound if isinstance(bound, Dim) else int(bound) for bound in (lower, upper))
        length = dims.maximum(high - low, 0)
        return scan_over(lambda s, _: (advance(*s), []), [start, *first], [], length)[0][1:]

    return _last_carry(init, carries, stage(looped, [lower, upper, *carries]))


def _last_carry(init: Any, first: Sequence[Any], last: Sequence[Any]) -> Any:
    return nesting.flatten(init)[1].unflatten(weakened(last, map(is_weak, first)))


def _require_integer(what: str, value: Any) -> None:
    if (spec := spec_of(value, what)).shape or not dtypes.is_integer(spec.dtype):
        raise DTypeError(f"{what} must be an integer scalar, not {spec}")


def _trace_while(
    name: str, condition: Callable[[Any], Any], body: Callable[[Any], Any], init: Any
) -> tuple[Callable[[Sequence[Var]], list[Var]], Callable[[Sequence[Var]], Var], list[Any]]:
    """Returns the step and the condition as functions of flat carries, and the initial carries."""
    require_function(f"{name}: the condition", condition)
    require_function(f"{name}: the step", body)
    step, step_captures, carries = trace_step(name, lambda carry: (body(carry), None), init)
    first = nesting.flatten(init)[1].unflatten(carries)
    test, test_captures = trace_repeated(
        name, keeping_writes(condition), [first], role="a loop's carry"
    )
    if not result_structure(test).is_leaf() or test.outputs[0].shape:
        found = result_structure(test).unflatten(test.output_specs)
        raise ShapeError(
            f"{name}: the condition must give one scalar, not {found}", "Use np.all or np.any."
        )
    return (
        lambda values: inline(step, [*values, *step_captures]),
        lambda values: convert(inline(test, [*values, *test_captures])[0], dtypes.BOOL),
        carries,
    )


def _length(stacks: Sequence[Spec], length: Any) -> Size:
    is_size = issubclass(type(length), Dim | int | np.integer)
    if length is not None and not (is_size and length >= 0):
        raise ArgumentError(
            "scan: length must be a non-negative integer that is known while tracing, not "
            f"{length!r}"
        )
    if any(not stack.shape for stack in stacks):
        raise ShapeError(
            f"scan: every array of xs needs an axis to scan, but the types are {stacks}"
        )
    lengths: set[Any] = {stack.shape[0] for stack in stacks} | ({length} - {None})
    if len(lengths) != 1:
        raise ShapeError(
            "scan: needs one length, from `length` or the leading axes of xs, but got xs "
            f"{list(stacks)} and length={length}"
        )
    size = lengths.pop()
    return size if isinstance(size, Dim) else int(size)
