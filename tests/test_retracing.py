"""The log says why a function is traced again."""

import logging

import numpy as np
import pytest

import ferrule as fr

X = np.ones(3, np.float32)


@pytest.fixture(autouse=True)
def without_compiling(monkeypatch):
    monkeypatch.setattr("ferrule.compiler.jit.compiled_call", lambda *_: lambda leaves: [None])


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ([X], [X[:2]], "`x` was f32[3] and is f32[2]"),
        ([{"w": [X]}], [{"w": [X.astype("f8")]}], "`x.w.0` was f32[3] and is f64[3]"),
        ([1.0], [np.float64(1)], "`x` was a Python float and is f64[]"),
        ([X, 1], [X, 1.0], "the static `mode` was 1 and is 1.0"),
        ([X, (0.0, "a")], [X, (-0.0, "a")], "the static `mode` was (0.0, 'a') and is (-0.0, 'a')"),
        ([[X]], [[X, X]], "`x.1` was absent and is f32[3]"),
        ([[X]], [(X,)], "the arguments were ([*],) and are ((*,),)"),
        ([{"a": X, "b": X}], [{"b": X, "a": X}], "the arguments were"),
    ],
)
def test_the_log_names_what_changed_and_the_line(first, second, cause, caplog):
    compiled = fr.jit(lambda x, mode=None: 1.0, static_argnums=1)
    with caplog.at_level(logging.INFO, "ferrule.jit"):
        compiled(*first), compiled(*first)
        assert not caplog.messages
        compiled(*second), compiled(*second)
    (message,) = caplog.messages
    assert cause in message and "compiled(*second)" in message


def test_a_function_that_is_wrapped_anew_shows_as_traced_for_the_first_time(caplog):
    with caplog.at_level(logging.DEBUG, "ferrule.jit"):
        for _ in range(2):
            fr.jit(lambda x: 1.0)(X)
    assert ["for the first time" in message for message in caplog.messages] == [True, True]


@pytest.mark.parametrize(("count", "ending"), [(5, "is f64[3]"), (6, "and 1 more")])
def test_the_log_lists_five_changes_and_counts_the_rest(count, ending, caplog):
    compiled = fr.jit(lambda x: 1.0)
    with caplog.at_level(logging.INFO, "ferrule.jit"):
        compiled([X] * count), compiled([X.astype("f8")] * count)
    assert caplog.messages[0].splitlines()[0].endswith(ending)
