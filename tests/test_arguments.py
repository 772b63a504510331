"""No write to an argument, and no attribute of one, vanishes."""

import dataclasses
import functools

import numpy as np
import pytest

import ferrule as fr

X = np.ones(2)


@dataclasses.dataclass
class Layer:
    w: np.ndarray
    training = True

    def __call__(self, x):
        return x * self.w * (2 if self.training else 1)

    @functools.cached_property
    def square(self):
        return self.w**2


def evaluating():
    layer = Layer(X)
    layer.training = False
    return layer


TRANSFORMS = {
    "jit": lambda f, p: fr.jit(f)(p),
    "nested jit": lambda f, p: fr.program(lambda: fr.jit(f)(p)),
    "program": fr.program,
    "grad": lambda f, p: fr.grad(f)(p),
    "grad's other argument": lambda f, p: fr.grad(lambda x, p: x * f(p))(1.0, p),
    "jvp": lambda f, p: fr.jvp(f, (p,), (p,)),
    "vmap": lambda f, p: fr.vmap(f)(p),
    "remat": lambda f, p: fr.remat(f)(p),
    "cond": lambda f, p: fr.cond(True, f, f, p),
    "scan": lambda f, p: fr.scan(lambda c, row: (c, f(row)), 0.0, p),
    "while_loop": lambda f, p: fr.while_loop(lambda p: f(p) < 0, lambda p: p, p),
    "collect": lambda f, p: fr.Total().collect(f, p),
    "custom_jvp": lambda f, p: fr.program(lambda: fr.custom_jvp(lambda p: (f(p), f))(p)),
    "export": lambda f, p: fr.Exporter(state=X).add("main", lambda s, p: (s, f(p)), p),
}
WRITES = {
    "p.w": (lambda: {"w": X}, lambda p: p.update(w=p["w"] - 1)),
    "p.new": (lambda: {"w": X}, lambda p: p.setdefault("new", 1)),
    "p.a.1": (lambda: {"a": [X, X]}, lambda p: p["a"].pop()),
    "p.0.w": (lambda: (Layer(X),), lambda p: setattr(p[0], "w", p[0].w + 1)),
    "p.total": (lambda: Layer(X), lambda p: setattr(p, "total", p.w.sum())),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("path", WRITES)
def test_a_write_that_the_caller_would_not_see_raises(transform, path):
    make, write = WRITES[path]

    def function(p):
        write(p)
        return 1.0

    with pytest.raises(fr.errors.ReadOnlyError, match=rf"(?s){path[1:]}`.*test_arguments\.py"):
        TRANSFORMS[transform](function, make())


def test_a_container_that_is_returned_or_copied_may_be_changed():
    def step(p):
        p["inner"]["w"] = p["inner"]["w"] + 1
        return p

    def copying(p):
        p = dict(p["inner"])
        p["w"] = p["w"] * 3
        return p["w"].sum()

    def function(p):
        p = fr.fori_loop(0, 2, lambda i, p: step(p), step(p) | {})
        p = fr.cond(True, step, step, fr.vmap(step)(p))
        return p, fr.grad(copying)(p)

    p = {"inner": {"w": X}}
    program = fr.program(lambda p: function({"inner": dict(p["inner"])}), p)
    assert [each["inner"]["w"].tolist() for each in program(p)] == [[6, 6], [3, 3]]
    fr.Exporter(state=p).add("main", lambda state: (step(state), None))
    assert p["inner"]["w"] is X


def test_an_attribute_that_is_not_a_field_travels_with_its_instance():
    apply = fr.jit(lambda layer: (layer(X), layer))
    for layer, factor in [(Layer(X), 2), (evaluating(), 1), (Layer(X), 2)]:
        result, returned = apply(layer)
        assert result.tolist() == [factor] * 2 and returned.training == layer.training
    assert fr.grad(lambda layer: layer(X).sum())(evaluating()).w.tolist() == [1, 1]
    assert fr.vmap(lambda layer: layer(1.0))(evaluating()).tolist() == [1, 1]
    assert fr.scan(lambda layer, _: (layer, layer(X)), evaluating(), length=1)[1].sum() == 2
    assert fr.jvp(lambda layer: layer(X), (evaluating(),), (Layer(X),))[1].tolist() == [1, 1]


def test_a_program_and_a_loop_hold_such_an_attribute_fixed():
    with pytest.raises(fr.errors.StructureError, match="'training': False"):
        fr.program(lambda layer: layer(X), Layer(X))(evaluating())
    with pytest.raises(fr.errors.StructureError, match=r"Layer\.training=False"):
        fr.fori_loop(0, 2, lambda i, layer: Layer(layer.w), evaluating())


def test_a_traced_attribute_of_a_result_must_be_a_field():
    def function(x):
        layer = Layer(x)
        layer.total = x.sum()
        return layer

    with pytest.raises(fr.errors.StructureError, match=r"Layer\.total"):
        fr.program(function, X)


def test_a_cached_property_is_computed_again_from_the_traced_fields():
    layer = Layer(3 * X)
    assert layer.square.tolist() == [9, 9]
    assert fr.grad(lambda layer: layer.square.sum())(layer).w.tolist() == [6, 6]


@pytest.mark.parametrize(
    "call",
    [
        lambda: fr.scan(None, 0.0, X),
        lambda: fr.fori_loop(0, 1, 2, 3),
        lambda: fr.while_loop(True, abs, 0.0),
        lambda: fr.cond(True, X, X),
    ],
)
def test_a_step_or_a_branch_must_be_a_function(call):
    with pytest.raises(fr.FerruleError, match="must be a function"):
        call()
