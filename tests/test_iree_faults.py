"""What a stock IREE gets wrong in the portable text. Each is expected to fail.

These are why groups are fenced and functions decomposed. test_workarounds.py has the other faults.
"""

import numpy as np
import pytest

import cases_library
import ferrule as fr
from cases import BYTES, X
from ferrule.compiler.toolchain import compile_text
from ferrule.errors import CompileError, ExecutionError
from ferrule.runtime.devices import get_device
from ferrule.runtime.executable import Executable
from ferrule.runtime.modules import LoadedModule
from support import assert_same, leaves, normal


def floats(*values):
    return np.array(values, np.float32)


def one_element(x):
    return fr.vjp(lambda y: y[:1, 0], np.zeros_like(x, shape=(3, 4)))[1]((x + 1)[:1])[0]


ON_CPU = {
    "an update overwrites the argument": (lambda x: fr.at(x)[1:, :2].set(1), X),
    "unsigned operands of a product": (lambda u, x: u @ x.T, BYTES, X),
    "a reshaped element": (one_element, floats(1, 2)),
    "a reversed slice": (lambda x: x[::-2], X.reshape(12, 1, 1)[:4]),
    "a gather of a slice": (lambda x, i: x[:, :, 0][i], normal(3, 4, 2), np.array([2, 0])),
    "a sum that meets itself": (lambda x: np.subtract.outer(*[x.sum(1)] * 2), normal(12, 3)),
    "a padded scatter": (lambda x, i: np.pad(fr.at(x)[i].add(1), 1), normal(50_000), np.arange(3)),
    "steps of a slice of a slice": (fr.grad(lambda x: np.sum((x[1:] + 1)[::2] ** 2)), normal(7)),
    "a negative base": (np.power, floats(-2, 0), floats(3, 0)),
    "the sine of a large argument": (np.sin, floats(1e9, 1e4)),
    "atan2 at zero": (np.arctan2, floats(0, 0), floats(0, 1)),
    "float64 expm1 near zero": (np.expm1, np.array([1e-20, 1e-12])),
    "float64 tanh": (np.tanh, np.array([0.5, 2])),
    "float64 remainder": (np.fmod, np.array([5.5, 2]), np.array([2.0, 3])),
    "more than 32 buffers": (lambda *xs: sum(xs), *[X + n for n in range(40)]),
}
ON_VULKAN = {
    "int8 products": (
        lambda a: a.astype(np.int32) @ a.T.astype(np.int32),
        np.full((16, 32), -1, np.int8),
    ),
    "a sum over the first axis, repeated": (lambda x: x - x.sum(0), normal(40, 70)),
    "log1p of a small input": (np.log1p, floats(1e-6, 1e-5, 1e-4)),
    "a remainder with a large quotient": (np.fmod, floats(1e9, 3e8), floats(7, 11)),
    "a widened value read twice": cases_library.DISCRETE["a_widened_value_read_twice"],
}
is_still_wrong = pytest.mark.xfail(
    raises=(AssertionError, CompileError, ExecutionError), reason="a fault of IREE 3.14"
)


def assert_right_without_legalization(target, function, *args, text=None):
    program, placed = fr.program(function, *args), fr.device_put(args, target)
    binary = compile_text(text or fr.lower(program), fr.Target(target))
    loaded = LoadedModule(binary, get_device(target), threads=False)
    run = Executable(loaded, "main", program.output_specs, ValueError)
    assert_same([*run(placed), *placed], [*leaves(program(*args)), *args])


@pytest.mark.slow
@is_still_wrong
@pytest.mark.parametrize("name", ON_CPU)
def test_the_plain_form_on_cpu(name):
    assert_right_without_legalization("cpu", *ON_CPU[name])


@is_still_wrong
@pytest.mark.parametrize("name", ON_VULKAN)
def test_the_plain_form_on_vulkan(name, vulkan):
    assert_right_without_legalization(vulkan, *ON_VULKAN[name])


#: The portable text already sums float16 in float32.
FLOAT16_SUM = """
func.func @main(%x: tensor<50000xf16>) -> tensor<f16> {
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
    : (tensor<50000xf16>, tensor<f16>) -> tensor<f16>
  return %sum : tensor<f16>
}"""


@pytest.mark.xfail(raises=AssertionError, reason="a fault of IREE 3.14")
def test_the_plain_form_of_a_float16_sum():
    assert_right_without_legalization("cpu", np.sum, np.ones(50_000, np.float16), text=FLOAT16_SUM)


@is_still_wrong
def test_a_slice_of_work_on_a_constant_compiles_for_cuda():
    function = lambda x: (x * normal(7, 5))[1:, :4]
    compile_text(fr.lower(function, normal(7, 5)), fr.Target("cuda"))


def test_the_harness_passes_a_form_that_is_right():
    assert_right_without_legalization("cpu", np.negative, X)
