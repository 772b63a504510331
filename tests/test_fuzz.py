"""A quick slice of the generated programs, and that the fuzzer sees the faults that it should."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from ferrule.ops.pointwise import Product
from ferrule.ops.shape import Reverse
from fuzz import layers, legalizations, planted
from fuzz.campaign import Campaign, shrunk
from fuzz.case import Case
from fuzz.families import FAMILIES
from fuzz.generator import generate
from fuzz.oracle import ROUNDED, Oracle
from fuzz.schedules import preferring
from support import slow

ROOT = Path(__file__).parents[1]


def assert_no_faults(targets, seeds):
    campaign = Campaign(targets)
    assert list(map(str, campaign.check(list(map(generate, seeds))))) == []
    # A program that is refused is no fault, but it tests nothing either.
    assert campaign.counts["tracing"]["traced"] >= 0.9 * len(seeds), campaign.counts
    assert all(campaign.counts[stage].total() > len(seeds) / 2 for stage in ("numpy", *targets))


@pytest.mark.parametrize("seeds", [range(100), slow(range(100, 400))], ids=str)
def test_the_interpreter_agrees_with_numpy_and_with_finite_differences(seeds):
    assert_no_faults([], seeds)


@pytest.mark.slow
@pytest.mark.parametrize("name", layers.FAMILIES)
def test_each_template_of_a_family_is_ever_written(name):
    """The generator drops a statement that raises in plain Python, so a broken one goes unseen."""
    family = layers.FAMILIES[name]
    for template in family.templates:
        alone = replace(family, templates={template: 1})
        with mock.patch.object(layers.tables, "BETWEEN", alone.templates):
            bodies = (alone(seed).body for seed in range(25))
            assert any(re.search(r"v\d+ = (?!fr.vjp\(g)", body) for body in bodies), template


def assert_the_command_finds_no_fault(target, count, *options):
    # The fuzzer forks its workers, which cannot use a GPU that this process has opened.
    command = [sys.executable, "-m", "fuzz", f"--count={count}", "--targets", target, "--no-shrink"]
    done = subprocess.run([*command, *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"\n{target}: " in done.stdout
    assert done.stdout.endswith(f"faults in {count} seeds: none\n")


def test_a_few_generated_programs_are_right_on_cpu():
    assert_the_command_finds_no_fault("cpu", 4, "--seed=25")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [[], ["--family=chains"]], ids=["programs", "chains"])
def test_generated_programs_are_right_on_each_target(target, kind):
    assert_the_command_finds_no_fault(target, 25, *kind)


@pytest.mark.slow
def test_generated_programs_compile_for_cuda():
    assert_no_faults(["cuda"], range(10))


def test_a_seed_always_gives_the_same_program():
    assert generate(7).script() == generate(7).script() != generate(8).script()


def test_the_oracle_allows_rounding_and_no_more():
    oracle = Oracle(Case(0, {"a0": "draw('normal', (9,), np.float32, 0)"}, "return [np.exp(a0)]"))
    ((exact,),) = oracle.expected
    assert oracle.judge([[np.nextafter(exact, np.inf)]]) == ROUNDED
    assert oracle.judge([[exact * np.float32(1 + 1e-5)]]).startswith("wrong value")
    assert oracle.judge([[exact.astype(np.float64)]]).startswith("wrong type")
    assert oracle.judge(["IndexError"]).startswith("wrong error")


def test_a_fault_shrinks_to_a_short_script_that_runs(capsys):
    arguments = dict.fromkeys(("a0", "a1"), "draw('normal', (17, 5), np.float32, 1)")
    body = "v2 = a0 + a1\nv3 = v2[::-1]\nv4 = np.sin(v3)\nv5 = v4 * a1\nreturn [v5]"
    with mock.patch.object(Reverse, "evaluate", lambda self, x: x):
        (fault,) = (x for x in Campaign([]).check([Case(0, arguments, body)]) if x.stage == "numpy")
        small = shrunk(fault)
    assert small.case.body.count("\n") == 1 and "[::-1]" in small.case.body
    assert sum(x.size for x in small.case.values) <= 4
    exec(str(small), {})
    plain, traced = capsys.readouterr().out.split("]\n[array")
    assert plain[len("[array") :] == traced.removesuffix("]\n")


def test_a_wrong_transpose_is_found():
    case = Case(0, {"a0": "draw('normal', (3,), np.float32, 1)"}, "return [np.sin(a0)]")
    with mock.patch.object(Product, "transpose", lambda self, cotangent, *_: [cotangent, None]):
        (fault,) = Campaign([]).check([case])
    assert fault.kind == "wrong reverse derivative"


@pytest.mark.slow
def test_a_legalization_that_is_switched_off_is_missed():
    (finding,) = legalizations.search(["arguments.protect_arguments"], range(200), ["cpu"])
    assert "overwritten" in finding.fault.complaint


def test_a_worker_ends_when_its_parent_is_killed():
    work = "lambda: (print('ready', flush=True), time.sleep(60))"
    script = f"import time; from fuzz.isolation import isolated; isolated({work}, 60)"
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"ready\n"
        parent.kill()
        parent.communicate(timeout=10)  # the worker holds the pipe open for as long as it lives


def test_each_planted_fault_changes_one_place():
    listed = [fault for group, _ in planted.SEARCHES for fault in group.values()]
    stale = [x for x in listed if (planted.BACK_END / x[0]).read_text().count(x[1]) != 1]
    assert len(listed) == 30 and stale == []


@pytest.mark.slow
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "general"])
def test_each_family_reaches_the_kernels_and_finds_them_right(family):
    if family == "torch":
        pytest.importorskip("torch")
    campaign = Campaign([], interpreted=["cpu"])
    with preferring("rows"):
        assert list(map(str, campaign.check(list(map(FAMILIES[family], range(12)))))) == []
    assert campaign.counts["cpu's kernels, interpreted"].total() >= 4
