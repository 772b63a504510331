"""Both sides of each size in thresholds.py: the way changes there, and the results are NumPy's."""

import math

import pytest

import ferrule as fr
from ferrule.compiler.targets import host_levels
from ferrule.control import custom_rules
from ferrule_lowering.iree.workarounds import vulkan_commands
from ferrule_lowering.schedule.threads import gain_from_threads
from legalized import CPU, Legalized
from support import assert_same, slow, together
from thresholds import THRESHOLDS, most


def legalized(threshold, function, args):
    if threshold.is_symbolic:
        n = fr.Dim("n", max=len(args[0]))
        args = [fr.Spec((n, *x.shape[1:]), x.dtype) for x in args]
    with threshold.in_force():
        legal = Legalized(function, *args, machine=threshold.machine)
        return legal, (legal.text, gain_from_threads(legal.program) > 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", THRESHOLDS)
def test_the_way_changes_between_the_two_sizes_and_both_are_right(name):
    """Doubling the constant must change what is made of the larger size, and only of that."""
    threshold = THRESHOLDS[name]
    for is_above, (function, args) in enumerate(threshold.cases):
        legal, way = legalized(threshold, function, args)
        has_changed = way != legalized(threshold.doubled(), function, args)[1]
        assert has_changed == is_above
        if not threshold.needs_compile:
            sizes = {"n": len(args[0])} if threshold.is_symbolic else {}
            assert_same(legal(*args, **sizes), function(*args))


def assert_compiled_rightly(target):
    cases = {
        f"{name}, {side}": case
        for name, threshold in THRESHOLDS.items()
        if threshold.needs_compile and threshold.machine.name == target.name
        if target.name == "cpu" or threshold.machine.kernels == target.kernels
        for side, case in zip(["below", "above"], threshold.cases, strict=True)
    }
    everything, arguments = together(cases.values())
    results = fr.jit(everything, target=target)(arguments)
    for (label, (function, args)), found in zip(cases.items(), results, strict=True):
        assert_same(found, function(*args), label=label)


@pytest.mark.slow
def test_generated_code_is_right_on_both_sides_on_the_cpu():
    assert_compiled_rightly(fr.Target("cpu", arch=CPU.arch if CPU.arch in host_levels() else ""))


@pytest.mark.parametrize("kernels", [True, slow(False)])
def test_generated_code_is_right_on_both_sides_on_vulkan(kernels, vulkan):
    assert_compiled_rightly(fr.Target(vulkan, kernels=kernels))


def test_a_dispatch_may_have_as_many_push_constants_as_every_device_takes():
    def dispatch(count):
        return f"hal.command_buffer.dispatch<%commands> constants([{', '.join(['%c0'] * count)}])"

    most = vulkan_commands._MOST_CONSTANTS
    assert not vulkan_commands.has_too_many_constants(dispatch(most))
    assert vulkan_commands.has_too_many_constants(dispatch(most + 1))


@pytest.mark.parametrize("order", most(custom_rules._DEEPEST_EAGER))
def test_a_rule_that_makes_a_new_rule_is_right_where_its_tracing_is_put_off(order):
    traced = []

    def power(n):
        def rule(x):
            def tangent_map(change):
                traced.append(n)
                return n * power(n - 1)(x) * change

            return x**n, tangent_map

        return fr.custom_jvp(rule)

    fr.program(function := power(9), 2.0)
    assert (10 - order in traced) == (order <= custom_rules._DEEPEST_EAGER)
    for _ in range(order):
        function = fr.grad(function)
    assert function(2.0) == math.perm(9, order) * 2.0 ** (9 - order)
