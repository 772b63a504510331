"""The table of passes, and the dump of the program after each."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import ArgumentError
from ferrule_lowering.pipeline import PASSES

X = np.arange(6, dtype=np.float32)


def test_each_pass_comes_after_those_that_it_must_follow():
    names = [each.name for each in PASSES]
    assert len(set(names)) == len(names)
    for position, each in enumerate(PASSES):
        assert each.follows.keys() <= set(names[:position]), each.name


def test_a_pass_over_a_whole_program_stands_alone_in_its_row():
    assert all(
        len(each.rewrites) == 1 for each in PASSES if not all(x.is_rule for x in each.rewrites)
    )


def test_the_dump_shows_the_program_after_each_pass_even_if_it_is_cached(tmp_path, monkeypatch):
    def function(x):
        return fr.nn.softmax(np.cumsum(x)) * 3

    fr.jit(function)(X)
    monkeypatch.setenv("FERRULE_DUMP_DIR", str(tmp_path / "dumps"))
    np.testing.assert_allclose(fr.jit(function)(X), function(X), 1e-6)
    (folder,) = (tmp_path / "dumps").iterdir()
    *files, plan, kernels = sorted(folder.iterdir())
    first, last = files[0], files[-1]
    found = [file.stem[4:].replace("-", " ") for file in files]
    assert found == [each.name for each in PASSES if each.name in found]
    assert "softmax(" in first.read_text() and "softmax(" not in last.read_text()
    assert "np.cumsum(x)" in plan.read_text() and "kernel loop(" in kernels.read_text()


def test_a_dump_folder_that_cannot_be_made_is_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FERRULE_DUMP_DIR", str(tmp_path / "file"))
    with pytest.raises(ArgumentError, match="FERRULE_DUMP_DIR"):
        fr.lower(np.negative, X, target="cpu")
