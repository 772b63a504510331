"""StableHLO stays what is compiled: IREE alone can take each of the benchmark's programs."""

import subprocess

import pytest

import ferrule as fr
from ferrule.compiler.toolchain import compiler_path
from libraries import ferrule_library
from numerical import FLOAT64, SCALARS
from sample_programs import SAMPLES
from support import assert_same
from workloads import USUAL, WORKLOADS

pytestmark = pytest.mark.slow
#: All that a user of stock IREE has to say.
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]


@pytest.mark.parametrize("name", WORKLOADS | FLOAT64)
def test_it_gives_the_same_results_without_kernels(name):
    function, arguments = (WORKLOADS | FLOAT64)[name](ferrule_library(), USUAL)
    targets = "cpu", fr.Target("cpu", kernels=False)
    assert_same(*(fr.jit(function, target=each)(*arguments) for each in targets), 1e-3)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_the_interpreters_results_with_kernels_and_without(name):
    function, *arguments = SAMPLES[name]()
    expected = fr.program(function, *arguments)(*arguments)
    for target in "cpu", fr.Target("cpu", kernels=False):
        assert_same(fr.jit(function, target=target)(*arguments), expected, 1e-4)


CRASHES = pytest.mark.xfail(
    raises=subprocess.CalledProcessError, reason="IREE crashes on an unused carry", strict=True
)


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[CRASHES] * (x == "newton")) for x in WORKLOADS]
)
def test_stock_iree_compiles_its_portable_text(name):
    function, arguments = WORKLOADS[name](ferrule_library(), USUAL)
    text = fr.lower(function, *arguments).encode()
    assert subprocess.check_output([compiler_path(), *FLAGS, "-"], input=text)


@pytest.mark.parametrize("name", ["kalman_filter of a quadrotor", "ilqr_step of a cart_pole"])
def test_a_program_of_scalars_matches_the_interpreter(name):
    function, arguments = SCALARS[name](ferrule_library(), USUAL)
    assert_same(fr.jit(function)(*arguments), fr.program(function, *arguments)(*arguments), 1e-9)
