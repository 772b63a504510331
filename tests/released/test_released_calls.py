"""The array functions of 2cbfd55 give what they gave, and pass against the texts that it wrote."""

import functools
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from released_calls import NUMPY, OWN, call, leaves, lowered

import ferrule as fr


@functools.cache
def stored(name):
    return json.loads(lzma.decompress((Path(__file__).parent / "stored" / name).read_bytes()))


@pytest.mark.parametrize("expression", NUMPY + OWN)
def test_a_call_gives_the_same_values(expression):
    function, arrays = call(expression)
    if expression in OWN:
        expected = [np.array(x).astype(dtype) for dtype, x in stored("values.json.xz")[expression]]
    else:
        expected = map(np.asarray, leaves(call(expression, np)[0](*arrays)))
    results = map(np.asarray, leaves(fr.program(function, *arrays)(*arrays)))
    for found, wanted in zip(results, expected, strict=True):
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        tolerance = 2e-3 if wanted.dtype == "float16" else 1e-4
        np.testing.assert_allclose(found.astype(complex), wanted.astype(complex), tolerance, 1e-5)


@pytest.mark.parametrize("expression", NUMPY + OWN)
def test_an_unchanged_call_passes_against_its_stored_text(expression):
    found = fr.diff(stored("texts.json.xz")[expression]["value"], lowered(expression, "value"))
    assert not found, str(found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "variant"),
    [(key, x) for key, texts in stored("texts.json.xz").items() for x in texts if x != "value"],
)
def test_so_do_its_gradient_and_its_symbolic_form(expression, variant):
    found = fr.diff(stored("texts.json.xz")[expression][variant], lowered(expression, variant))
    assert not found, str(found)


def test_a_changed_call_does_not_pass():
    text = stored("texts.json.xz")["np.log10(p)"]["value"]
    assert fr.diff(text, lowered("np.log2(p)", "value"))
