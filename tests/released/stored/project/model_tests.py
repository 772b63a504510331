"""A user's tests, for which 2cbfd55 stored the snapshots. It runs as test_model.py."""

import pytest
from released_calls import ROWS, STATE, WEIGHTS, decibels, loss, predict, wave

import ferrule as fr


def test_the_model(stablehlo_snapshot):
    stablehlo_snapshot(predict, WEIGHTS, STATE, ROWS)
    stablehlo_snapshot(decibels, WEIGHTS, STATE, wave(80))
    stablehlo_snapshot(loss, WEIGHTS, ROWS, name="loss")


class TestGradient:
    @pytest.mark.parametrize("rows", [2, 3], ids=["Two", "three rows"])
    def test_it(self, stablehlo_snapshot, rows):
        stablehlo_snapshot(fr.grad(loss), WEIGHTS, wave(rows, 4))
