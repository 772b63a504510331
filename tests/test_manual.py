"""The samples, and the examples in the README and docs/, run as they are written."""

import os
import re
import runpy
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from ferrule.trace.dispatch import implemented
from support import slow_except

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if "```python" in page.read_text()]


def run(sample, folder, **environment):
    command = [sys.executable, ROOT / "samples" / sample]
    return subprocess.check_output(
        command, cwd=folder, text=True, env={**os.environ, **environment}
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "output"),
    [
        ("fit_ode.py", "Fitted"),
        ("fit_conductivity.py", "step 600"),
        ("custom_kernel.py", "[["),
        ("rewrites.py", "absolute"),
        ("heat.py", "agree"),
        ("convnet.py", "agree"),
        ("gaussian_process.py", "Fitted"),
        ("spectral_waves.py", "agree"),
        ("digits_in_c.py", "agrees with NumPy"),
        ("review_torch.py", "6 times"),
    ],
)
def test_a_sample_runs_and_passes_its_own_check(sample, output, tmp_path):
    assert output in run(sample, tmp_path)


def test_the_readme_shows_what_the_review_prints(tmp_path):
    output = run("review.py", tmp_path)
    assert output.strip() and output in (ROOT / "README.md").read_text()


@pytest.mark.slow
def test_the_demo_reports_every_target(tmp_path, vulkan):
    output = run("train_digits.py", tmp_path)
    assert float(re.search(r"held-out images: ([\d.]+)%", output)[1]) >= 95
    assert all(line in output for line in ("cpu: within", "vulkan: within", "cuda: compiled"))
    assert "stablehlo.while" in (tmp_path / "build" / "digits_step.mlir").read_text()


@pytest.mark.slow
def test_the_demo_goes_on_without_a_driver(tmp_path):
    nothing = str(tmp_path / "none.json")
    output = run("train_digits.py", tmp_path, VK_ICD_FILENAMES=nothing, VK_DRIVER_FILES=nothing)
    assert "no Vulkan driver" in output and "cuda: compiled" in output


@pytest.mark.parametrize("page", slow_except(MANUAL[:1], PAGES), ids=attrgetter("name"))
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert any("assert" in example for example in examples)
    (path := tmp_path / "examples.py").write_text("\n".join(examples))  # which `script` reads
    runpy.run_path(str(path), run_name="examples")


def test_the_manual_lists_exactly_the_supported_functions():
    table = (
        (ROOT / "docs" / "numpy.md").read_text().partition("## Supported")[2].partition("\n## ")[0]
    )
    rows = [line for line in table.splitlines() if line.startswith("|")]
    listed = {attrgetter(name)(np) for row in rows for name in re.findall(r"`([\w.]+)`", row)}
    modules = np, np.linalg, np.fft, np.lib.stride_tricks
    assert listed == {
        each
        for each in implemented()
        if any(getattr(module, each.__name__, None) is each for module in modules)
    }


def test_the_manual_names_every_function_of_the_libraries():
    page = (ROOT / "docs" / "libraries.md").read_text()
    assert not [name for name in (*fr.nn.__all__, *fr.random.__all__) if f"`{name}(" not in page]


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()
    assert not set(fr.__all__) - set(re.findall(r"`(\w+)[`(]", page))


@pytest.mark.parametrize("page", MANUAL, ids=lambda p: p.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text()
        headings = re.findall(r"^#+ (.*)", re.sub(r"\]\(.*?\)", "", text), re.MULTILINE)
        slugs = {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
        assert not anchor or anchor in slugs, (path, anchor)
