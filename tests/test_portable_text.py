"""The portable text means what `jit` computes, and only unversioned text is ever migrated."""

import re

import numpy as np
import pytest

import ferrule as fr
from ferrule import nn
from ferrule.control.checks import Check
from ferrule.errors import ParseError
from ferrule.ops.running import Running
from ferrule_lowering.migration import unversioned as migration
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.write.syntax import VERSION
from support import leaves, normal, operations, together
from test_diff import changed_lines
from test_from_stablehlo import bits

N = fr.Dim("n", 2, 9)
X, HALVES = np.abs(normal(4, 3)) + np.eye(4, 3, dtype="f4"), np.abs(normal(4, 3, dtype="f2"))
#: What StableHLO lacks: the name of a composite, a function that reaches it, and its argument.
LACKING = {
    "log2": (np.log2, X),
    "log10": (np.log10, X.astype(float) * 1e15),
    "erf": (nn.erf, HALVES),
    "normal_cdf": (lambda x: nn.gelu(x, approximate=False), X),
    "sign": (lambda x: np.sign(-0.0 * x), X),
    "scale": (fr.grad(lambda x: np.sin(x * x).sum()), X),
    "softmax": (nn.softmax, X),
    "running_sum": (lambda x: x.cumsum(0), HALVES),
    "reduce_sum": (fr.grad(lambda x: (x[:, :1] * x).max()), HALVES),
    "scatter_add": (lambda x: fr.at(x)[np.array([0, 0])].add(x[:2]), HALVES),
    "windows": (lambda x: nn.windows(x, 2), X),
    "fold": (fr.grad(lambda x: (nn.windows(x, 2) ** 2).sum()), X),
    "lu": (lambda x: np.linalg.solve(x.T @ x, x.T), X),
}


def symbolic(x):
    return fr.Spec((N, *x.shape[1:]), x.dtype)


@pytest.mark.parametrize("sized", [np.asarray, symbolic])
@pytest.mark.parametrize("name", LACKING)
def test_what_stablehlo_lacks_comes_back_by_name_with_the_same_bits(name, sized):
    function, x = LACKING[name]
    program = fr.program(function, sized(x))
    again = fr.from_stablehlo(text := fr.lower(program))
    assert f'"ferrule.{name}"' in text and name in operations(again)
    assert bits(again(x)) == bits(program(x)) and fr.lower(again) == text


@pytest.mark.slow
def test_what_was_read_compiles_to_the_same_bits():
    calls = [(function, [x]) for name, (function, x) in LACKING.items() if name != "lu"]
    function, arguments = together(calls)
    again = fr.from_stablehlo(fr.lower(function, arguments))
    assert bits(fr.jit(again)(*leaves(arguments))) == bits(fr.jit(function)(arguments))


def as_others_read(function, *args):
    """With every composite taken for its decomposition."""
    text = re.sub(r'(composite |composite = )"ferrule\.', r'\1"other.', fr.lower(function, *args))
    return fr.from_stablehlo(text)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("log", "base"), [(np.log2, 2), (np.log10, 10)])
def test_the_logarithm_of_a_power_is_whole_by_name_and_by_decomposition(log, base, dtype):
    exponents = np.arange(-30, 31)
    powers = (float(base) ** exponents).astype(dtype)
    limits = np.finfo(dtype)
    odd = np.array([0, -1, np.inf, np.nan, limits.max, limits.tiny / 8, 1 + limits.eps, 3], dtype)
    for read in (as_others_read, lambda *call: fr.from_stablehlo(fr.lower(*call))):
        program = read(log, fr.Spec((fr.Dim("n"),), dtype))
        # By name the interpreter runs NumPy's own, which with AVX-512 is not whole in float32.
        whole = exponents if read is as_others_read else log(powers)
        assert program(powers).tolist() == whole.tolist()
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(program(odd), log(odd), 2 * limits.eps)
        slopes = fr.grad(lambda x, program=program: program(x).sum())(powers[28:33])
        np.testing.assert_allclose(slopes, 1 / powers[28:33] / np.log(base), 8 * limits.eps)


def test_other_consumers_sum_narrow_floats_widely_and_get_numpys_sign():
    ones = np.ones(2100, np.float16)  # a sum in float16 would stop at 2048
    assert as_others_read(np.cumsum, ones)(ones)[-1] == 2100
    text = fr.lower(fr.grad(lambda k: (k * ones).max()), np.float16(1))
    assert re.search(r"applies stablehlo.add .*f32>", text)
    assert not re.search(r"applies stablehlo.add .*f16>", text)
    x = np.float32([-0.0, 0, np.nan, -2, 3])
    assert bits(as_others_read(np.sign, x)(x)) == bits(np.sign(x))


def test_a_gradient_that_was_read_has_the_right_derivative_at_zero():
    gradient = fr.from_stablehlo(fr.lower(fr.grad(lambda x: np.sin(np.cos(x))), np.float32(0)))
    np.testing.assert_allclose(fr.grad(gradient)(np.float32(0)), -np.cos(1), 1e-6)


def test_products_ask_for_full_precision():
    assert "precision = [HIGHEST, HIGHEST]" in fr.lower(lambda x: x @ x.T, X)
    images, kernel = normal(2, 5, 2), normal(3, 2, 4)
    assert fr.lower(nn.conv, images, kernel).count("precision HIGHEST") == 2
    again = fr.from_stablehlo(fr.lower(nn.conv, symbolic(images), kernel))
    assert operations(again) == ["conv"]


def test_a_later_or_damaged_version_is_refused():
    text = fr.lower(np.sin, X)
    for version, message in [(VERSION + 1, "Upgrade Ferrule"), (0, "damaged"), ('"1"', "damaged")]:
        other = text.replace(f"ferrule.version = {VERSION}", f"ferrule.version = {version}")
        for read in (fr.from_stablehlo, lambda other: fr.diff(text, other)):
            with pytest.raises(ParseError, match=message):
                read(other)


def unversioned(text):
    return re.sub(r", precision = \[.*?\]", "", re.sub(r"ferrule.version = \d+(, )?", "", text))


def by_hand(x):
    return np.log(x) / np.log(10).item()


@pytest.mark.parametrize("spec", [X, symbolic(X)], ids=["static", "symbolic"])
def test_an_edited_decomposition_is_read_and_compared_as_it_stands(spec):
    text, old = fr.lower(np.log10, spec), unversioned(fr.lower(by_hand, spec))
    edited = re.sub(r"stablehlo.add(.*\n +return)", r"stablehlo.subtract\1", text, count=1)
    assert "subtract" in str(fr.diff(text, edited))
    assert fr.diff(old, edited) and fr.diff(unversioned(edited), text)
    x = np.full_like(X, 20)
    np.testing.assert_allclose(fr.from_stablehlo(edited)(x), 1 - np.log10(x / 10), 1e-6)


@pytest.mark.parametrize("name", ["log2", "softmax", "windows", "running_sum", "scale", "svd"])
def test_a_composite_that_only_has_one_of_our_names_is_its_decomposition(name):
    text = fr.lower(np.log10, X)
    renamed = text.replace("ferrule.log10", f"ferrule.{name}")
    np.testing.assert_allclose(fr.from_stablehlo(renamed)(X), np.log10(X), 1e-6)
    assert fr.diff(renamed, text) and fr.diff(renamed, fr.lower(np.log2, X))


def test_a_composite_is_one_line_of_a_report_and_one_operation_of_its_costs():
    for spec in (X, symbolic(X)):
        for old in (np.log, np.log2, nn.softmax):
            found = fr.diff(*(fr.lower(lambda x, f=f: -f(x), spec) for f in (old, np.log10)))
            lines = [line["text"] for line in changed_lines(found) if "(x)" not in line["text"]]
            assert "ferrule.log10" in str(found) and not any("divide" in line for line in lines)
    found = fr.diff(fr.lower(np.log, X), fr.lower(np.log10, X))
    assert len(changed_lines(found)) == 2 and re.search(r"FLOPs +12 -> 12", str(found))


@pytest.mark.parametrize("spec", [X, symbolic(X)], ids=["static", "symbolic"])
def test_unversioned_text_stands_for_either_function_that_was_written_so(spec):
    def looped(f):
        return fr.lower(lambda x: fr.fori_loop(0, 3, lambda _, y: f(y @ x.T @ x), x), spec)

    old, named, spelled = unversioned(looped(by_hand)), looped(np.log10), looped(by_hand)
    assert not (fr.diff(old, named) or fr.diff(named, old) or fr.diff(old, spelled))
    assert fr.diff(named, spelled)
    changed = fr.diff(old, looped(lambda y: np.log10(np.sin(y))))
    assert [line["sign"] for line in changed_lines(changed)].count("+") <= 2
    assert "sine" in str(changed) and fr.diff(old, looped(np.log2))


def test_precision_counts_except_in_ferrules_unversioned_text():
    text = fr.lower(lambda x: x @ x.T, X)
    assert fr.diff(text, text.replace(", precision = [HIGHEST, HIGHEST]", ""))
    assert not fr.diff(text, unversioned(text))
    foreign = re.sub(r" \{ferrule.name.*?\}", "", text)
    assert "precision" in str(fr.diff(foreign, unversioned(foreign)))


def test_a_changed_trace_is_undone_for_unversioned_text_alone(monkeypatch):
    @on(Check)
    def drop_new_check(check, *operands):
        return [] if check.message == "new" else None

    @on(Running)
    def reverse_sums(running, x):
        return Running(running.kind, running.axis, True)(x)

    def lowered(*messages):
        def step(_, y):
            for message in messages:
                fr.check(y > len(message), message)
            return y.cumsum(0)

        return fr.lower(lambda x: fr.fori_loop(0, 3, step, x), X)

    monkeypatch.setattr(migration, "FORMER_TRACES", [reverse_sums, drop_new_check])
    assert not fr.diff(unversioned(lowered("older")), lowered("new", "older"))
    assert not fr.diff(unversioned(lowered()), lowered("new"))
    assert fr.diff(lowered(), lowered("new")) and fr.diff(unversioned(lowered()), lowered("other"))
