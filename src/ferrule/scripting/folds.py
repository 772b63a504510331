"""`sum`, `min`, `max`, `any` and `all` over a generator, as loops."""

from collections.abc import Callable
from typing import Any

from ferrule.errors import ArgumentError
from ferrule.numpy.python_numbers import check
from ferrule.scripting import effects, forms, numbers
from ferrule.scripting.blocks import Variable, Variables
from ferrule.scripting.branches import branch, chosen, negated, truth
from ferrule.scripting.calls import call
from ferrule.scripting.loops import for_loop, never
from ferrule.scripting.steps import Steps, as_steps
from ferrule.trace.builder import is_tracing
from ferrule.trace.tracer import Tracer


def fold(
    function: Any,
    iterable: Any,
    test: Callable[..., Any],
    element: Callable[..., Any],
    has_one_name: bool,
    is_lazy: bool,
    *default: Any,
) -> Any:
    """Computes `function(element(x) for x in iterable if test(x))`, or its list form."""
    tests_values = is_tracing() and any(function is each for each in (min, max, any, all))
    options = dict(zip(["default"], default, strict=False))
    is_loop = tests_values or (function is sum and as_steps(iterable))
    if not is_loop or (default and function not in (min, max)):
        source = iterable.plain() if type(iterable) is Steps else effects.iterated(iterable)
        items = ((each,) if has_one_name else each for each in source)
        values = effects.fresh(element(*each) for each in items if test(*each))
        return call(function)(values if is_lazy else list(values), **options)
    total, stops = Variable(".total"), Variable(".stops")
    variables = Variables([total, stops], [total], [total])
    inner = variables._replace(kept=variables.assigned)
    total.value = {sum: 0, any: False, all: True}.get(function, forms.UNBOUND)

    def take(value: Any) -> None:
        old = total.value
        if function is sum:
            total.value = old + value
        elif function in (any, all):
            holds = truth(value)
            total.value = old | holds if function is any else old & holds
            stops.value = is_lazy and (holds if function is any else negated(holds))
        elif type(old) is forms.Unsettled and old.is_bound:
            _first_or_better(function, total, old, value)
        else:
            is_first = old is forms.UNBOUND
            total.value = value if is_first else numbers.extreme(function)(forms.read(old), value)

    def body(item: Any) -> None:
        given, stops.value = (item,) if has_one_name else tuple(item), False
        branch(test(*given), lambda: take(element(*given)), never, inner)

    for_loop(iterable, body, lambda: stops.value, variables)
    if total.value is forms.UNBOUND:
        return function([], **options)
    if type(found := total.value) is forms.Unsettled and found.is_bound:
        if default:
            return chosen(Tracer(found.is_bound), lambda: found.value, lambda: default[0])
        check(Tracer(found.is_bound), ArgumentError, function.__name__, "has no items")
        return found.value
    return forms.read(found)


def _first_or_better(function: Any, total: Variable, old: forms.Unsettled, value: Any) -> None:
    assert old.is_bound
    better = numbers.extreme(function)
    total.value = chosen(Tracer(old.is_bound), lambda: better(old.value, value), lambda: value)
