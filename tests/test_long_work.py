"""What a user is told when tracing or compiling takes long."""

import io
import sys
import warnings

import numpy as np
import pytest

import ferrule as fr
from ferrule.compiler import progress
from support import alone

X = np.ones(3, np.float32)


def counted(x, steps):
    for _ in range(steps // 10):
        for _ in range(10):
            x = -x
    return x


def conditional(x, steps):
    while steps:
        x, steps = -x, steps - 1
    return x


def listed(x, steps):
    return [-x for _ in range(steps)][-1]


def warnings_of(function, steps):
    with warnings.catch_warnings(record=True, action="always") as caught:
        fr.eval_shape(lambda x: function(x, steps), X)
    return [(each.filename, each.lineno, str(each.message)) for each in caught]


@pytest.mark.slow
@pytest.mark.parametrize("function", [counted, conditional, listed])
def test_a_loop_that_unrolls_past_5000_operations_warns_once_with_its_line(function):
    assert not warnings_of(function, 4900)
    ((file, line, message),) = warnings_of(function, 5100)
    assert (file, line) == (__file__, function.__code__.co_firstlineno + 1)
    assert "5,000 operations" in message and "fr.fori_loop" in message


def test_neither_two_shorter_loops_nor_a_loop_round_the_trace_is_blamed():
    for _ in range(1):
        assert not warnings_of(lambda x, steps: counted(counted(x, steps), steps), 2700)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stream", "seconds", "is_shown"),
    [(Terminal, 0, True), (Terminal, 60, False), (io.StringIO, 0, False)],
)
def test_a_long_compile_or_export_shows_its_stage_on_a_terminal(
    stream, seconds, is_shown, monkeypatch, tmp_path
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FERRULE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(progress, "QUIET_SECONDS", seconds)
    monkeypatch.setattr(sys, "stderr", stream())
    fr.jit(np.negative)(X)
    fr.export(np.negative, X, path=tmp_path / "bundle", targets=alone("cpu"))
    shown = sys.stderr.getvalue()
    assert bool(shown) == is_shown
    assert not is_shown or ("compiling for cpu: IREE" in shown and "Ferrule is exporting" in shown)
