"""`debug.print` prints what plain Python would, in the same order."""

import numpy as np
import pytest

import ferrule as fr


@fr.script
def chatty(x, name="step"):
    fr.debug.print("start")
    for i in range(len(x)):
        fr.debug.print("{} {:d}: {x:.2f}", name, i, x=x[i])
        if x[i] > 1:
            fr.debug.print("large {}", {"rest": x * 2})
    total = x.sum()
    while total > 1:
        total = total / 2
        fr.debug.print("halved to {}", total)
    fr.debug.print("{{end}}")
    return total


X = np.array([0.5, 3.0, 1.0], np.float32)


@pytest.mark.parametrize("transform", [fr.jit, fr.grad, lambda f: fr.jit(fr.grad(fr.remat(f)))])
def test_it_prints_as_python_does(transform, capsys):
    chatty(X)
    expected, function = capsys.readouterr().out, transform(chatty)
    assert expected.count("\n") == 9
    for _ in range(2):
        function(X)
        assert capsys.readouterr().out == expected


def test_vmap_prints_for_each_active_batch_element(capsys):
    def function(x):
        fr.debug.print("a {}", x)
        fr.cond(x > 0.7, lambda: fr.debug.print("b {}", x), lambda: None)
        return x

    fr.jit(fr.vmap(function))(X)
    assert capsys.readouterr().out.split("\n") == ["a 0.5", "a 3.0", "a 1.0", "b 3.0", "b 1.0", ""]


def test_it_prints_an_array_whose_length_depends_on_data(capsys):
    fr.jit(lambda x: fr.debug.print("{}", x[x > 0.7]))(X)
    assert capsys.readouterr().out == "[3. 1.]\n"


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="format first"):
        fr.debug.print(X)
    with pytest.raises(fr.FerruleError, match=r"debug\.print"):
        fr.export(chatty, X, path=tmp_path)
