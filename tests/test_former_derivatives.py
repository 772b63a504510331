"""Derivatives that gained a check or a term still pass against their unversioned texts."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from numpy import linalg

import ferrule as fr
from support import slow_except

TEXTS = Path(__file__).parent / "fixtures" / "former_derivatives.json.xz"
VECTOR, MATRIX = np.ones(3, np.float32), np.eye(3, dtype=np.float32)
FUNCTIONS = {
    "a squared norm": (fr.hessian(lambda x: linalg.norm(x) ** 2), VECTOR),
    "a product of sizes": (fr.hessian(lambda x: abs(x) @ abs(x)), VECTOR),
    "std": (fr.hessian(lambda x: np.sin(x / np.std(x)).sum()), VECTOR),
    "det": (fr.hessian(linalg.det), MATRIX),
    "eigh": (fr.grad(lambda a: linalg.eigh(a)[1].sum()), MATRIX),
    "qr": (fr.grad(lambda a: linalg.qr(a)[0].sum()), MATRIX),
    "lstsq": (fr.grad(lambda a: linalg.lstsq(a, a[0])[0].sum()), MATRIX),
}


@pytest.mark.parametrize("name", slow_except(["a squared norm", "std", "eigh", "qr"], FUNCTIONS))
def test_an_unchanged_derivative_passes_against_its_unversioned_text(name):
    former = json.loads(lzma.decompress(TEXTS.read_bytes()))[name]
    assert not fr.diff(former, fr.lower(*FUNCTIONS[name]))


def test_a_changed_one_does_not():
    former = json.loads(lzma.decompress(TEXTS.read_bytes()))["a squared norm"]
    assert fr.diff(former, fr.lower(fr.hessian(lambda x: linalg.norm(x) ** 4), VECTOR))
