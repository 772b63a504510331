"""Scans under every transform, on both loop paths."""

import itertools

import numpy as np
import pytest

import ferrule as fr
from ferrule.ir.verifier import verify
from support import (
    assert_compiles_for_cuda,
    assert_same,
    assert_target_matches_interpreter,
    central_difference,
    directions_like,
    normal,
    operations,
    python_scan,
    python_vmap,
    slow,
    together,
    tree_map,
    widened,
)

W, H, XS = normal(4, 4) / 2, normal(2, 4), normal(5, 2, 4)


def recurrent(scan, w, h, xs):
    return scan(lambda h, x: (np.tanh(h @ w + np.sin(x)), h * x), h, xs)


def backwards_with_a_counter(scan, w, h, xs):
    def step(carry, x):
        h, count, fixed = carry["h"], carry["count"], carry["fixed"]
        new = np.cos(h * fr.numpy.asarray(w)[count % 4] + fixed) + x[count % 2]
        return {"h": new, "count": count + 1, "fixed": fixed}, (x, w, new.max())

    carry, ys = scan(step, {"h": h, "count": np.int32(0), "fixed": h[0]}, xs, reverse=True)
    return carry["h"], ys


def nested(scan, w, h, xs):
    inner = lambda c, row: (np.sin(c @ w.T) * row, c.sum())
    return scan(lambda c, x: scan(inner, c, x), h[0], xs)


def rotating(scan, w, h, xs):
    """What the first carry holds reaches the last only after two steps."""
    return scan(
        lambda c, _: ((c[2] * w[0], c[0], c[1]), c[2]),
        (h, xs[0] * 0, np.ones_like(H, h.dtype)),
        length=4,
    )


LOOPS = [recurrent, backwards_with_a_counter, nested, rotating]


def summed(function):
    return lambda *args: sum(np.sin(leaf).sum() for leaf in fr.tree.leaves(function(*args)))


TRANSFORMS = {
    "jvp": lambda f: lambda *args: fr.jvp(f, args, tree_map(np.cos, args))[1],
    "grad": lambda f: fr.grad(summed(f), (0, 1, 2)),
    "vmap": lambda f: lambda w, h, xs: fr.vmap(f, (None, 0, None))(w, np.stack([h, h * 2]), xs),
}
ORDERS = [names for depth in (1, 2, 3) for names in itertools.product(TRANSFORMS, repeat=depth)]


def reference(name, f, args):
    if name == "jvp":
        return central_difference(f, args, tree_map(np.cos, args))
    if name == "vmap":
        return python_vmap(lambda h: f(args[0], h, args[2]))(np.stack([args[1], args[1] * 2]))
    return central_difference(summed(f), args, directions_like(args))


@pytest.mark.parametrize("loop", LOOPS)
def test_a_scan_is_its_python_loop(loop):
    assert_same(loop(fr.scan, W, H, XS), loop(python_scan, W, H, XS))


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("names", [n if len(n) < 3 else slow(n) for n in ORDERS], ids="-".join)
def test_transforms_compose_in_any_order(loop, names):
    function, args = lambda *args: loop(fr.scan, *args), widened((W, H, XS))
    for name in names[1:]:
        function = TRANSFORMS[name](function)
    inner = fr.program(function, *args)
    outer = fr.program(TRANSFORMS[names[0]](inner), *args)
    verify(outer)
    found = outer(*args)
    if names[0] == "grad":
        found = sum(np.sum(g * d) for g, d in zip(found, directions_like(args), strict=True))
    assert_same(found, reference(names[0], inner, args), 1e-4)


def test_a_transformed_scan_is_not_unrolled():
    function = TRANSFORMS["vmap"](TRANSFORMS["grad"](lambda *args: recurrent(fr.scan, *args)))
    short, long = (operations(fr.program(function, W, H, normal(n, 2, 4))) for n in (50, 5000))
    assert short == long and short.count("scan") == 2


def test_reverse_mode_stacks_only_what_changes_and_is_read():
    loss = lambda w, h, xs: fr.scan(lambda h, x: (h @ np.exp(w) + x, None), h, xs)[0].sum()
    stacks = lambda program: [v.shape for e in program.equations for v in e.results if v.ndim == 3]
    assert stacks(fr.program(fr.grad(loss), W, H, XS)) == [XS.shape]
    assert stacks(fr.program(fr.grad(loss, 1), W, H, XS)) == []


def test_the_step_is_traced_once():
    calls = []
    fr.grad(lambda xs: fr.scan(lambda c, x: calls.append(1) or (c + x, c), 0.0, xs)[0])(np.ones(9))
    assert len(calls) == 1


def test_a_python_scalar_carry_takes_the_steps_dtype():
    step = lambda c, x: ((c[0] * 0.5 + x, c[1] + 1, 0), c[1] * x)
    xs = normal(4)
    assert_same(
        fr.scan(step, (0, 0, np.float32(1)), xs)[0][:2], python_scan(step, (0, 0, 1), xs)[0][:2]
    )
    assert fr.scan(step, (0, 0, 0), xs)[1].dtype == np.float32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: fr.scan(lambda c, x: ({"h": c["h"] + np.ones(4)}, x), {"h": H}, XS),
            "carry\\['h'\\] from f32\\[2,4\\] to f64\\[2,4\\]",
        ),
        (lambda: fr.scan(lambda c, x: (c[0], x), H, XS), "from f32\\[2,4\\] to f32\\[4\\]"),
        (lambda: fr.scan(lambda c, x: ((c,), x), H, XS), "structure"),
        (lambda: fr.scan(lambda c, x: c, H, XS), "pair"),
        (lambda: fr.scan(lambda c, x: (c, x), H, (XS, H)), "one length"),
        (lambda: fr.scan(lambda c, x: (c, x), H), "one length"),
        (lambda: fr.scan(lambda c, x: (c, x), H, length=-1), "negative"),
        (lambda: fr.scan(lambda c, x: (c.__iadd__(x), x), H, XS), "copy"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(fr.FerruleError, match=message):
        call()


def all_calls():
    calls = {}
    for loop in LOOPS:
        function = lambda *args, loop=loop: loop(fr.scan, *args)
        calls[loop.__name__] = function, (W, H, XS)
        calls[f"vmap of grad of {loop.__name__}"] = (
            TRANSFORMS["vmap"](TRANSFORMS["grad"](function)),
            (W, H, XS),
        )
    narrow = (
        XS[:, 0, :3] > 0,
        np.arange(15, dtype=np.uint8).reshape(5, 3),
        XS[:, 0, 0].astype(np.float16),
    )
    step = lambda c, x: ((c[0] ^ x[0], c[1] + x[1], c[2] + x[2]), c)
    calls["narrow rows"] = lambda xs: fr.scan(step, tree_map(lambda x: x[0], xs), xs), (narrow,)
    calls["writes its carry"] = (
        lambda h, i: fr.scan(lambda c, i: (fr.at(c)[i].add(1), c), h, i),
        (H, np.array([0, 1, 1])),
    )
    return calls


@pytest.mark.slow_on("vulkan")
def test_scans_on_every_target(target):
    assert_target_matches_interpreter(all_calls(), target, 1e-3)


@pytest.mark.slow
def test_scans_without_the_loop_kernel():
    assert_target_matches_interpreter(all_calls(), fr.Target("cpu", kernels=False), 1e-3)


@pytest.mark.slow
def test_scans_compile_for_cuda():
    assert_compiles_for_cuda(*together(list(all_calls().values())))


def test_the_gradient_of_a_loop_that_only_holds_a_counted_one():
    def f(row):
        def add_to_rows(_, x):
            return fr.fori_loop(0, 2, lambda i, y: fr.at(y)[i].add(row), x)

        return fr.remat(lambda: fr.fori_loop(0, 3, add_to_rows, np.zeros((2, 4))))().sum()

    np.testing.assert_array_equal(fr.grad(f)(np.ones(4)), np.full(4, 6.0))
