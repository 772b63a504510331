"""Loops of unknown length, branches, checks and totals."""

import numpy as np
import pytest

import ferrule as fr
from support import assert_same, assert_target_matches_interpreter, normal, operations, python_vmap

X = np.float32([4, -1, 0.25, 100, 0])


def newton_root(a, max_steps=50):
    close = lambda x: abs(x * x - a) <= 1e-6 * a
    return fr.iterate(lambda x: (x + a / x) / 2, a + 1, until=close, max_steps=max_steps)


def guarded_root(a):
    def root(a):
        fr.check(a > 0, "not positive")
        return newton_root(a)

    return fr.cond(a > 0, root, lambda a: -a, a)


def test_iterate_tests_before_each_step_and_raises_past_its_bound(target):
    count = lambda limit: fr.iterate(lambda n: n + 1, 0, until=lambda n: n >= limit, max_steps=3)
    for function in (count, fr.jit(count, target=target)):
        assert [function(0), function(3)] == [0, 3]
        with pytest.raises(fr.CheckError, match=r"(?s)max_steps=3.*count = lambda"):
            function(4)


def test_the_gradient_of_iterate_does_not_depend_on_its_bound():
    short, long = (
        fr.lower(fr.grad(lambda a, n=n: newton_root(a, n)), X[0]) for n in (123, 1_000_000)
    )
    assert short.replace("123", "1000000") == long


def test_fori_loop_counts_like_range():
    add_up = lambda low, high: fr.fori_loop(low, high, lambda i, c: c + i * X[0], np.float32(0))
    assert "scan" in operations(fr.program(lambda: add_up(2, 5)))
    for bounds in [(2, 5), (3, 3), (4, 1), (-2, 1)]:
        expected = np.float32(4 * sum(range(*bounds)))
        assert_same([add_up(*bounds), fr.program(add_up, *bounds)(*bounds)], [expected] * 2)


def test_lanes_go_their_own_way_and_leak_nothing():
    values, slopes = fr.vmap(fr.value_and_grad(guarded_root))(X)
    assert_same(
        [values, slopes],
        [np.float32([2, 1, 0.5, 10, 0]), np.float32([0.25, -1, 1, 0.05, -1])],
        1e-4,
    )
    assert_same(fr.grad(lambda x: fr.vmap(guarded_root)(x).sum())(X), slopes)
    assert_same(fr.vmap(guarded_root)(-abs(X)), abs(X))
    assert fr.vmap(guarded_root)(X[:0]).shape == (0,)


def shared_weights(w, xs):
    lane = lambda x: fr.cond(x[0] > 0, lambda: np.sum(np.sqrt(x) @ w), lambda: np.sum(x))
    return fr.vmap(lane)(xs).sum()


def test_a_branch_not_taken_leaks_no_nan_into_shared_weights():
    xs = np.float32([[-1, -4], [4, 9]])
    assert_same(fr.grad(shared_weights)(normal(2, 2), xs), np.float32([[2, 2], [3, 3]]))


def search(table, start):
    return fr.while_loop(lambda i: table[i] != 0, lambda i: i + 1, start)


def test_a_failed_check_ends_a_loop_that_would_not_end(target):
    compiled = fr.jit(search, target=target)
    assert compiled(X, 1) == 4
    with pytest.raises(IndexError, match=r"table\[i\]"):
        compiled(X + 5, 1)


def test_check_gives_the_first_failure_with_its_message_and_line(target):
    def function(x):
        fr.check(x < 1000, 'too "large"\n%s \\')
        fr.check(x[0] > 0, "not positive")

    for run in (function, fr.program(function, X), fr.jit(function, target=target)):
        run(X)
        with pytest.raises(fr.CheckError, match=r"(?s)not positive.*x\[0\] > 0"):
            run(-X)
        with pytest.raises(fr.CheckError) as caught:
            run(X * -2000)
        assert caught.value.message == 'too "large"\n%s \\'


def test_a_python_scalar_from_a_branch_takes_the_others_dtype():
    assert_same(fr.cond(False, lambda x: x, lambda x: 0, X[0]), np.float32(0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fr.cond(X > 0, np.sin, np.cos, X), "scalar"),
        (
            lambda: fr.cond(True, np.sum, np.cos, X),
            "f32\\[5\\] from false_fn, f32\\[\\] from true_fn",
        ),
        (lambda: fr.cond(True, lambda: (X,), lambda: X), "structure"),
        (lambda: fr.switch(2, [np.sin, np.cos], X), "out of range"),
        (
            lambda: fr.vmap(lambda i: fr.switch(i, [np.sin, np.cos], X))(np.array([0, -1])),
            "out of range",
        ),
        (lambda: fr.switch(0.5, [np.sin], X), "integer"),
        (lambda: fr.while_loop(lambda x: x > 0, np.sin, X), "one scalar"),
        (lambda: fr.while_loop(np.any, np.sum, X), "changes carry"),
        (lambda: fr.fori_loop(0, 2.0, lambda i, x: x, X), "integer"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(fr.FerruleError, match=message):
        call()


def test_python_scalars_stay_weak_through_control_flow():
    def function(x):
        scalars = [
            fr.cond(x[0] > 0, lambda: 1, lambda: 2.0),
            fr.fori_loop(0, 2, lambda i, c: c + i, 0.5),
        ]
        return [
            x * scalar
            for scalar in [*scalars, fr.remat(lambda: 2.0)(), fr.jit(lambda a: a * 2)(3.0)]
        ]

    assert_same(fr.program(function, X)(X), [X, X * 1.5, X * 2, X * 6])


def test_a_python_integer_that_does_not_fit_a_branch_or_carry_raises():
    with pytest.raises(OverflowError, match="does not fit uint8"):
        fr.cond(True, lambda: -1, lambda: np.uint8(1))
    with pytest.raises(fr.FerruleError, match="-1 does not fit uint8"):
        fr.fori_loop(0, 1, lambda i, c: -1, np.uint8(1))


STEPS = fr.Total()


def halvings(x):
    def halve(x):
        STEPS.add(1)
        return x / 2

    return fr.cond(
        x > 0, lambda: fr.while_loop(lambda x: x > 1, fr.remat(fr.jit(halve)), x), lambda: x
    )


def test_a_total_counts_each_step_once_under_any_transform():
    counts = [2, 0, 0, 7, 0]
    count = lambda function, x: STEPS.collect(function, x, zero=0)[1]
    for transform in (
        lambda f: f,
        fr.grad,
        fr.remat,
        fr.jacfwd,
        fr.hessian,
        lambda f: fr.grad(fr.remat(f)),
    ):
        assert count(transform(halvings), X[3]) == 7
        assert count(fr.vmap(transform(halvings)), X) == sum(counts)
    np.testing.assert_array_equal(fr.vmap(lambda x: count(halvings, x))(X), counts)
    assert halvings(X[0]) == 1


def test_add_reaches_only_the_innermost_collect_of_its_total():
    other = fr.Total()

    def outer():
        STEPS.add(1)
        return STEPS.collect(lambda: (STEPS.add(10), other.add({"a": X})), zero=0)[1]

    assert_same(
        other.collect(lambda: STEPS.collect(outer, zero=100)),
        ((np.int64(10), np.int64(101)), {"a": X}),
    )
    with pytest.raises(fr.FerruleError, match=r"f32\[5\] to a total of f32\[2\]"):
        STEPS.collect(STEPS.add, X, zero=X[:2])


def test_a_total_loses_nothing_to_a_narrow_dtype():
    assert STEPS.collect(fr.vmap(STEPS.add), np.uint8([200, 100]), zero=0)[1] == 300
    with pytest.raises(fr.FerruleError, match="cannot add f64"):
        STEPS.collect(lambda: [STEPS.add(x) for x in (np.float32(1), np.float64(1e300))])


def test_an_idle_lane_runs_no_pullback_and_no_callback():
    seen = []

    @fr.custom_vjp
    def normalized(x):
        def pullback(g):
            STEPS.add(1)
            fr.check(g != 0, "a cotangent of zero")
            return (g / abs(g),)

        fr.callback(seen.append, (), x, batch="loop")
        return x, pullback

    lane = lambda w, x: fr.cond(x > 0, lambda: 3 * normalized(w * x), lambda: x)
    loss = lambda w: fr.vmap(lane, (None, 0))(w, X).sum()
    assert STEPS.collect(fr.grad(loss), np.float32(1)) == (X[X > 0].sum(), 3)
    assert seen == list(X[X > 0])


def penalized(x):
    def step(c, item):
        STEPS.add(item**2)
        return c + item, None

    result, penalty = STEPS.collect(lambda: fr.scan(step, np.float32(0), x)[0], zero=np.float32(0))
    return result + penalty


def test_a_collect_inside_grad_is_differentiable():
    assert_same(fr.grad(penalized)(X), 1 + 2 * X)


def test_a_program_traced_inside_a_collect_shows_its_totals():
    programs = []

    def function(x):
        programs.append(fr.program(lambda x: STEPS.add(x) or -x, x))
        return programs[0](x) + programs[0](x)

    assert_same(STEPS.collect(function, X), (-2 * X, 2 * X))
    lines = str(programs[0]).splitlines()
    assert (lines[0], lines[-1].count("%")) == ("program 0(x: f32[5], total.0: f32[5]):", 2)


def square_until(x):
    return fr.while_loop(lambda x: x < 20, lambda x: x * x, x)


def fill_in(x, n):
    return fr.fori_loop(1, n, lambda i, y: fr.at(y)[i].add(np.sin(y[i - 1])), x).sum()


def bubble(x):
    swap = lambda j, y: fr.cond(y[0] > y[1], lambda: y[::-1], lambda: y)
    return fr.fori_loop(0, 3, lambda i, y: fr.fori_loop(0, 2 - i, swap, y), x)[0]


CALLS = {
    "lanes": (fr.vmap(fr.value_and_grad(guarded_root)), [X]),
    "shared weights": (fr.grad(shared_weights), [normal(2, 2), np.float32([[-1, -4], [4, 9]])]),
    "totals": (lambda x: STEPS.collect(fr.vmap(fr.grad(halvings)), x), [X]),
    "penalty": (fr.grad(penalized), [X]),
    "no steps": (fr.value_and_grad(square_until), [X[3]]),
    "second order": (fr.hessian(lambda x: square_until(x.sum())), [np.float32([1, 2])]),
    "callback as carry": (
        lambda a: fr.while_loop(lambda v: v < 9, lambda v: fr.callback(np.square, v, v), a),
        [X[0]],
    ),
    "loops of no steps in a loop": (fr.grad(bubble), [X[:3]]),
    "remat round a branch round a loop": (
        fr.grad(lambda x: fr.scan(fr.remat(lambda c, r: (guarded_root(c + r), None)), x[0], x)[0]),
        [X],
    ),
    "writes": (fr.grad(fill_in), [X, 4]),
    "unsigned": (
        lambda u: fr.while_loop(
            lambda u: u[0] < 200,
            lambda u: fr.switch(u[0] % 2, [np.invert, lambda u: u * 3 + 2], u),
            u,
        ),
        [np.uint8([3, 5])],
    ),
}


@pytest.mark.slow_on("vulkan")
def test_control_flow_on_every_target(target):
    assert_target_matches_interpreter(CALLS, target)


@pytest.mark.slow
def test_control_flow_without_the_loop_kernel():
    assert_target_matches_interpreter(CALLS, fr.Target("cpu", kernels=False))


def test_small_loops_and_branches_join_the_kernel():
    nested = lambda xs: fr.scan(lambda c, x: (c + guarded_root(x + c), None), xs[0], xs)[0]
    text = fr.lower(nested, X, target="cpu")
    assert (
        text.count("flow.dispatch @loop") == 1
        and "stablehlo.while" not in text
        and "stablehlo.case" not in text
    )
    assert fr.lower(fr.grad(fill_in), X, 4, target="cpu").count("flow.dispatch @loop") == 3
    assert_same(fr.jit(fr.vmap(nested))(np.stack([X, -X])), python_vmap(nested)(np.stack([X, -X])))


@pytest.mark.slow
def test_control_flow_frees_no_memory_that_it_only_passes_on(target):
    def passes_on(x, n):
        y = fr.cond(n > 0, np.sin, lambda x: x, x)
        y = fr.fori_loop(0, n, lambda i, y: y[::-1] + 1, y)
        return (
            fr.scan(lambda c, _: (fr.cond(n > 0, np.cos, lambda c: c, c), None), y, length=2)[0] * 2
        )

    on_host = fr.Target(target, kernels=False)
    compiled, x = fr.jit(passes_on, target=on_host), normal(100_000)
    argument = fr.jit(np.negative, target=on_host)(x)  # memory that IREE itself allocated
    assert_same([*(compiled(argument, 0) for _ in range(3)), argument], [-2 * x] * 3 + [-x])
