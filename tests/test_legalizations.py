"""The fuzzer can switch off each legalization, which changes the text of a program that needs it."""

import numpy as np
import pytest

import ferrule as fr
from cases import MASK, PLACES, ROW, SQUARE, WHOLE, X
from fuzz import legalizations
from fuzz.aimed import AIMED
from fuzz.campaign import traced
from fuzz.generator import generate
from support import normal

PLAIN_CPU, PLAIN_VULKAN = (fr.Target(name, kernels=False) for name in ("cpu", "vulkan"))
#: Each is (target, function, *arguments). fuzz/aimed.py has statements for the others.
NEEDED_BY = {
    "slices.unsafe_slice_by_indices": ("cpu", lambda x, i: (x * 1j)[i[0] : i[0] + 2] @ x[:2], ROW, PLACES),
    "slices.slice_by_indices": (PLAIN_CPU, lambda x, i: x[i[0] : i[0] + 2] @ x[:2], ROW, PLACES),
    "aliases.protect_aliases": (PLAIN_CPU, lambda x, i: ((y := x * 2)[::-1], fr.at(y)[i].set(7), y), SQUARE, PLACES),
    "arithmetic.convert_booleans_by_select": ("cpu", np.multiply, MASK, X),
    "arithmetic.divide_as_signed": (PLAIN_VULKAN, np.floor_divide, *[WHOLE.astype(np.uint32)] * 2),
    "booleans.widen_large_mask": ("vulkan", lambda x: np.where(normal(99) > 0, x, 0), normal(99)),
    "functions.expand_gaussians": ("cpu", fr.nn.erf, X),
    "functions.expand_quick_cdf": ("cpu", lambda x: fr.nn.gelu(x, approximate=False), X),
    "guards.guard_integer_division": ("cpu", np.fmod, WHOLE, WHOLE),
    "functions.own_functions": (PLAIN_CPU, np.sin, X),
    "functions.spell_out": ("cpu", np.sign, X),
    "host_control.control_on_host": (PLAIN_VULKAN, lambda x: fr.cond(x[0, 0] > 0, np.flip, np.negative, x), X),
    "indexing.clamp_gather": (PLAIN_CPU, lambda x, i: x[i, i], SQUARE, PLACES),
    "indexing.mask_scatter": (PLAIN_CPU, lambda x, i: fr.at(x)[i].add(1), ROW, PLACES),
    "arithmetic.reshape_unit_axes": (PLAIN_CPU, np.transpose, X[:1]),
    "indexing.separate_update": (PLAIN_CPU, lambda x: fr.at(x)[1:].set(x[:-1]), X),
    "arithmetic.reverse_as_signed": (PLAIN_CPU, np.flip, WHOLE.astype(np.uint8)),
    "fences.fence_groups": (PLAIN_CPU, lambda x: x - x.sum(0), X),
    "inlining.decompose": (PLAIN_CPU, fr.nn.softmax, X),
    "inlining.drop_derivative_marks": ("cpu", lambda x: x * fr.detach(x), X),
    "inlining.inline_remat": ("cpu", fr.value_and_grad(fr.remat(np.square)), X[0, 0]),
    "matrices.fourier_as_products": ("cpu", np.fft.rfft, ROW),
    "matrices.own_factorizations": ("cpu", np.linalg.cholesky, SQUARE),
    "narrow.compute_widened": ("cpu", np.sum, X.astype(np.float16)),
    "narrow.convert_by_bits": ("cpu", lambda x: x.astype(np.float16), X),
    "ordering.bitonic_network": (PLAIN_VULKAN, np.argsort, ROW),
    "ordering.running_as_loop": (PLAIN_VULKAN, np.cumsum, ROW),
    "ordering.sort_by_order": (PLAIN_VULKAN, np.sort, ROW),
    "parts.without_special_dtypes": ("cpu", np.negative, X.astype(np.complex64)),
    "ordering.arg_reduce_in_two_passes": ("cpu", np.argmax, ROW),
    "reductions.multiply_in_stages": (PLAIN_VULKAN, np.dot, normal(5000), normal(5000)),
    "reductions.reduce_in_stages": (PLAIN_VULKAN, np.sum, normal(5000)),
    "submissions.split_submissions": ("cpu", lambda xs: [-x for x in xs], [X] * 100),
}  # fmt: skip


def changes_the_text(name, program, target):
    text = fr.lower(program, target=target)
    with legalizations.switched_off(name):
        try:
            return fr.lower(program, target=target) != text
        except fr.errors.UnsupportedError:  # the writer has no form for what it would have removed
            return True


def test_each_legalization_has_a_program_that_needs_it():
    assert sorted([*NEEDED_BY, *AIMED]) == sorted(legalizations.names())


@pytest.mark.parametrize("name", NEEDED_BY)
def test_switching_one_off_changes_a_program_that_needs_it(name):
    target, function, *args = NEEDED_BY[name]
    assert changes_the_text(name, fr.program(function, *args), target)


@pytest.mark.slow
@pytest.mark.parametrize("name", AIMED)
def test_an_aimed_statement_gives_programs_that_need_its_legalization(name):
    oracles = filter(None, (traced(generate(seed, name))[0] for seed in range(5)))
    assert any(
        changes_the_text(name, oracle.program, target)
        for oracle in oracles
        for target in (PLAIN_VULKAN, PLAIN_CPU, "cpu", "cuda")
    )


@pytest.mark.parametrize("name", legalizations.names())
def test_switching_one_off_leaves_other_programs_alone(name):
    text = fr.lower(program := fr.program(np.add, X, X), target=PLAIN_VULKAN)
    with legalizations.switched_off(name):
        assert fr.lower(program, target=PLAIN_VULKAN) == text and "stablehlo.add" in text
