"""A function that has not changed passes against the text that an earlier release wrote for it."""

import json
import lzma

import numpy as np
import pytest

import ferrule as fr
from former_calls import CALLS, STORED, V, lowered
from support import slow

TEXTS = json.loads(lzma.decompress(STORED.read_bytes()))


@pytest.mark.parametrize("variant", ["value", slow("gradient")])
@pytest.mark.parametrize("name", CALLS)
def test_a_mended_function_passes_against_its_former_text(name, variant):
    found = fr.diff(TEXTS[name][variant], lowered(name, variant))
    assert not found, str(found)


def test_a_changed_call_of_a_mended_function_does_not_pass():
    changed = fr.lower(lambda *args: np.correlate(*args, "full"), V, V)
    assert fr.diff(TEXTS["convolve"]["value"], changed)
