"""Users' passes, and `Program.bind`."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.ir.verifier import verify
from support import assert_same, normal, operations, python_scan

W, XS = normal(3, 3), normal(4, 3)


def model(w, xs, bias, activation=np.tanh, scan=fr.scan):
    return scan(lambda h, x: (activation(h @ w + x + bias), h), xs[0], xs)[1]


PROGRAM = fr.program(model, W, XS, XS[0])


def test_an_empty_pass_copies_the_program():
    copy = fr.rewrite(PROGRAM, object())
    assert copy is not PROGRAM and str(copy) == str(PROGRAM)


class SineForTanh:
    def tanh(self, op):
        return np.sin(op.operands[0])


class DropZeros:
    def add(self, op):
        return op.operands[0] if op.is_zero(1) else None


def test_passes_reach_nested_programs_in_turn():
    bound = PROGRAM.bind(bias=np.zeros(3, np.float32))
    result = fr.rewrite(bound, SineForTanh(), DropZeros())
    verify(result)
    assert operations(result).count("add") == operations(bound).count("add") - 1
    assert_same(result(W, XS), model(W, XS, 0, np.sin, python_scan))


def test_a_pass_answers_for_parameters_scans_and_custom_calls():
    class Pass:
        def parameter(self, op):
            return op.operands[0] * 2 if op.params["name"] == "w" else None

        def scan(self, op):
            carry, rows, *shared = op.operands
            return python_scan(lambda c, x: op.params["body"](c, x, *shared), carry, rows)

        def callback(self, op):
            return np.negative(*op.operands)

        def multiply(self, op):
            constants.append(op.constant(1))

    constants = []
    function = lambda w, xs: fr.callback(np.negative, xs, model(w, xs, xs[1])) * 3
    result = fr.rewrite(fr.program(function, W, XS), Pass())
    assert not {"scan", "callback"} & set(operations(result))
    assert_same(result(W, XS), function(2 * W, XS))
    assert_same(constants, [np.full_like(XS, 3)])


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (
            {"tanh": lambda self, op: op.operands[0][:1]},
            r"Pass.tanh must be f32\[3\], not f32\[1\]",
        ),
        ({"tanh": lambda self, op: op.operands[0] > 0}, r"Pass.tanh .* not bool"),
        ({"tanh": lambda self, op: op.operands * 2}, "Pass.tanh has 2 values"),
        ({"tanhh": lambda self, op: None}, "(?s)Pass.tanhh names no operation.*tanh"),
        ({"pointwise": lambda self, op: None}, "names no operation"),
    ],
)
def test_a_wrong_pass_is_named(methods, message):
    with pytest.raises(fr.FerruleError, match=message):
        fr.rewrite(PROGRAM, type("Pass", (), methods)())


def test_bind_drops_parameters_from_the_signature():
    bound = PROGRAM.bind(w=W)
    assert str(bound).startswith("program 0(xs: f32[4,3], bias: f32[3]):")
    assert_same(bound.bind(bias=XS[1])(XS), model(W, XS, XS[1]))
    with pytest.raises(fr.FerruleError, match="no parameter 'w'"):
        bound.bind(w=W)
    with pytest.raises(fr.FerruleError, match="`w` must be"):
        PROGRAM.bind(w=XS)


def test_bind_settles_a_dim_for_the_other_parameters():
    spec = fr.Spec((fr.Dim("n"), 3), "float32")
    assert_same(fr.program(lambda a, b: a * b, spec, b=spec).bind(a=XS)(b=XS), XS * XS)
