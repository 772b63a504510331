"""Review in a team's workflow: the command, its formats, git, pytest and `ferrule.testing`."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import ferrule as fr
from ferrule.testing import check_gradients, check_targets
from support import normal
from test_deployment import ferrule

pytest_plugins = ["pytester"]
MANUAL = Path(__file__).parents[1] / "docs" / "review.md"
X = fr.Spec((2, 3), "float32")
OLD, NEW = fr.lower(lambda x: np.sin(x) + 1, X), fr.lower(lambda x: np.cos(x) + 1, X)


def example(language, word):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", MANUAL.read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if word in block)


def tool(name):
    if not (path := shutil.which(name)):
        is_needed = name == "chromium" and os.environ.get("CI")
        (pytest.fail if is_needed else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old é.mlir").write_text(OLD)
    Path("new.mlir").write_text(NEW)
    return tmp_path


def test_the_exit_status_tells_same_from_different_from_trouble(folder):
    Path("cut.mlir").write_text(NEW[:200])
    assert "the same graph" in ferrule("diff new.mlir new.mlir")
    assert "+ %cosine.x.0 = cosine(x)" in ferrule("diff 'old é.mlir' new.mlir", 1)
    assert re.search(r"cut.mlir:\d+:\d+: ", ferrule("diff new.mlir cut.mlir", 2))
    assert "none.mlir does not exist" in ferrule("diff new.mlir none.mlir", 2)
    assert "two sides" in ferrule("diff new.mlir", 2)
    report = json.loads(ferrule("diff 'old é.mlir' new.mlir --run --json", 1))
    assert not report["same"] and report["parts"][0]["run"]["results"][0]["verdict"] == "different"
    assert "```diff" in ferrule("diff 'old é.mlir' new.mlir --format markdown", 1)


@pytest.mark.parametrize("count", [3, 7, 8, 9])
def test_many_files_are_not_taken_for_gits_arguments(folder, count):
    assert f"two sides, not {count}" in ferrule("diff 'old é.mlir'" + " new.mlir" * (count - 1), 2)


def test_gits_arguments_are_taken_also_after_a_rename(folder):
    arguments = f"a.mlir 'old é.mlir' {'1f' * 20} 100644 new.mlir {'0' * 40} 100644"
    assert "a/a.mlir and b/a.mlir differ" in ferrule(f"diff -- {arguments}")
    assert "b/b.mlir differ" in ferrule(f"diff -- {arguments} b.mlir 'similarity index 90%'")


def shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    identity = {f"GIT_{a}_{b}": "test" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")}
    environment = {**os.environ, **identity, "PATH": path, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["bash", "-ec", script], env=environment, text=True)


@pytest.fixture
def repository(folder):
    """Its last commit edits one snapshot, adds one and leaves one."""
    shell("""
        git init -q; mkdir snapshots
        cp old*.mlir 'snapshots/modèle 1.mlir'; cp old*.mlir snapshots/same.mlir
        git add snapshots; git commit -qm first
        cp new.mlir 'snapshots/modèle 1.mlir'; cp new.mlir snapshots/added.mlir
        git add snapshots; git commit -qm second
    """)


def test_files_and_folders_at_two_revisions(repository):
    assert "cosine" in ferrule("diff 'HEAD~:snapshots/modèle 1.mlir' 'snapshots/modèle 1.mlir'", 1)
    report = json.loads(ferrule("diff HEAD~:snapshots HEAD:snapshots --json", 1))
    statuses = {part["name"]: part["status"] for part in report["parts"]}
    assert statuses == {"modèle 1.mlir": "changed", "same.mlir": "same", "added.mlir": "added"}
    ferrule("diff HEAD:snapshots snapshots")
    shutil.copytree("snapshots", "fresh")
    assert "same.mlir (added)" in ferrule("diff HEAD:fresh fresh", 1)
    ferrule("diff HEAD:none.mlir new.mlir", 2)
    assert "neither a path nor a git" in ferrule("diff -- --output=x:y snapshots", 2)


@pytest.mark.slow
def test_git_runs_the_manuals_diff_driver(repository):
    Path("snapshots/same.mlir").write_text("<<<<<<< a conflict")
    output = shell(example("sh", "diff.stablehlo") + "git diff HEAD~")
    assert "a/snapshots/modèle 1.mlir and b/snapshots/modèle 1.mlir differ" in output
    assert (
        "+ %cosine.x.0" in output and "(added)" in output and "b/snapshots/same.mlir:1:" in output
    )


@pytest.mark.slow
def test_the_manuals_workflow_is_valid_and_its_report_step_runs(repository):
    workflow = example("yaml", "pull_request")
    subprocess.run([tool("actionlint"), "-"], input=workflow, text=True, check=True)
    (step,) = re.findall(r"run: (ferrule diff.*)", workflow)
    shell(step.replace("tests/snapshots", "snapshots"))
    assert "cosine" in Path("report.md").read_text()


HOSTILE = "</div><script>document.title=1</script> ``` [a](http://b) <img src=x> @all \x1b[2J\n# c"


@pytest.fixture
def hostile(tmp_path):
    def program(f):
        return fr.program(lambda **named: {HOSTILE: f(named[HOSTILE])}, **{HOSTILE: X})

    for side, f in (("old", np.sin), ("new", lambda x: np.cos(x) * np.float64(2))):
        (tmp_path / side).mkdir()
        (tmp_path / side / "<b>*a*|`.mlir").write_text(fr.lower(program(f)))
    return fr.diff(tmp_path / "old", tmp_path / "new", run=True)


def test_names_stay_text_in_markdown_and_in_a_terminal(hostile):
    rendered = MarkdownIt("commonmark").enable("table").render(hostile.to_markdown())
    ours = {"p", "strong", "h3", "pre", "code", "blockquote", "ul", "li"}
    assert set(re.findall(r"<(\w+)", rendered)) == ours | {
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "<b>*a*|`.mlir" in html.unescape(rendered)
    assert all(line.isprintable() for line in str(hostile).split("\n"))


@pytest.mark.slow
def test_chromium_shows_the_page_and_runs_nothing(hostile, tmp_path):
    (tmp_path / "page.html").write_text(hostile.to_html(), encoding="utf-8")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    command = [tool("chromium"), "--headless", "--no-first-run", f"--user-data-dir={tmp_path}"]
    command += [*(f"--disable-{name}" for name in quiet), *["--no-sandbox"] * (os.getuid() == 0)]
    page = subprocess.check_output(
        [*command, "--dump-dom", (tmp_path / "page.html").as_uri()], text=True, timeout=120
    )
    assert not {"script", "img", "a", "link"} & set(re.findall(r"<(\w+)", page))
    assert "differ.</title>" in page and "&lt;script&gt;" in page
    assert page.count('<g class="added">') >= 2 and '<g class="removed">' in page


RIVALS = """
    import numpy as np

    def test_it(stablehlo_snapshot, worker_id):
        stablehlo_snapshot(np.sin if worker_id == "gw0" else np.cos, np.zeros(1), name="shared")
"""


@pytest.mark.slow
def test_the_fixture_stores_compares_and_updates_under_xdist(pytester):
    source = """
        import numpy as np, pytest

        class TestModel:
            @pytest.mark.parametrize("size", [1, 2], ids=["a/b", "a b"])
            def test_it(self, stablehlo_snapshot, size):
                stablehlo_snapshot(np.sin, np.zeros(size))
                stablehlo_snapshot(np.exp, np.zeros(size))
    """
    pytester.makepyfile(test_model=source)
    missing = pytester.runpytest_inprocess()
    missing.assert_outcomes(failed=2)
    missing.stdout.fnmatch_lines(["*does not exist*", "*--update-stablehlo*"])
    # Each worker runs every test. In the new one they give one name to different functions.
    rival = pytester.makepyfile(test_rivals=RIVALS)
    updated = pytester.runpytest_subprocess("-n2", "--dist=each", "--update-stablehlo")
    assert updated.parseoutcomes()["passed"] in (4, 5)
    updated.stdout.fnmatch_lines(["*two different functions share the snapshot*"])
    rival.unlink()
    stored = list((pytester.path / "snapshots" / "test_model").iterdir())
    assert len(stored) == 4
    stored[0].write_bytes(stored[0].read_bytes().replace(b"\n", b"\r\n").replace(b"%x", b"%y"))
    pytester.runpytest_inprocess().assert_outcomes(passed=2)
    pytester.makepyfile(test_model=source.replace("np.sin", "np.tanh"))
    changed = pytester.runpytest_inprocess()
    changed.assert_outcomes(failed=2)
    changed.stdout.fnmatch_lines(["- *sine(x)*", "+ *tanh(x)*"])


def snapshot_test(function, name=None):
    call = f"stablehlo_snapshot(np.{function}, np.zeros(1), name={name!r})"
    return (
        f"import numpy as np\ndef test_{function if name else 'it'}(stablehlo_snapshot): {call}\n"
    )


def stored_snapshots(pytester):
    paths = pytester.path.rglob("*.mlir")
    return {path.relative_to(pytester.path).as_posix(): path.read_text() for path in paths}


def test_modules_of_one_name_get_folders_of_their_own(pytester):
    pytester.makeini("[pytest]\nstablehlo_snapshots = kept\naddopts = --import-mode=importlib")
    pytester.makepyfile(**{"d1/test_model": snapshot_test("sin")})
    pytester.runpytest_inprocess("--update-stablehlo").assert_outcomes(passed=1)
    assert list(first := stored_snapshots(pytester)) == ["kept/test_model/test_it.mlir"]
    pytester.makepyfile(**{"d2/test_model": snapshot_test("cos")})
    pytester.runpytest_inprocess("d2", "--update-stablehlo").assert_outcomes(passed=1)
    pytester.runpytest_inprocess().assert_outcomes(passed=2)
    stored = stored_snapshots(pytester)
    assert "cosine" in stored.pop("kept/d2/test_model/test_it.mlir") and stored == first


def test_names_that_differ_only_in_case_get_files_that_differ_by_more(pytester):
    pytester.makepyfile(test_model=snapshot_test("sin", "N") + snapshot_test("cos", "n"))
    for test in ("test_sin", "test_cos"):
        pytester.runpytest_inprocess("-k", test, "--update-stablehlo").assert_outcomes(passed=1)
    pytester.runpytest_inprocess().assert_outcomes(passed=2)
    stored = stored_snapshots(pytester)
    assert len(set(map(str.lower, stored))) == 2 and "snapshots/N.mlir" in stored


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_right_gradients_pass_and_wrong_ones_are_named(dtype):
    def model(activation):
        return lambda p, x, rows: {"y": activation(x[rows] @ p["w"]) * p["gain"], "rows": rows}

    args = {"w": normal(3, 2, dtype=dtype), "gain": 2.0}, normal(4, 3, dtype=dtype), np.arange(3)
    check_gradients(model(np.sin), *args, modes=["forward", "reverse"])
    wrong = fr.custom_vjp(lambda x: (np.sin(x), lambda g: (-g * np.cos(x),)))
    with pytest.raises(AssertionError, match=r"order 1 in args\[0\]\['w'\] is wrong: reverse"):
        check_gradients(model(wrong), *args)


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (np.exp, np.linspace(1e-5, 1e-4, 5, dtype="f4")),
        (lambda x: np.mean((x * 0.01 - 1) ** 2), normal(10_000)),
        (lambda x: np.sum(x**2), normal(100, dtype="f2")),
        (np.log, np.array([1e-3, 1, 1000])),
        (np.sin, np.linspace(0.1, 1, 5, dtype="f4") + 100),
        (lambda x: np.where(x > 0.5, x, -np.inf), np.array([0.1, 0.9])),
        (lambda x: np.sin(x.astype("f4")).astype(float), np.linspace(0.1, 1, 5)),
    ],
    ids=range(7),
)
def test_a_missing_gradient_is_found_at_any_scale(function, x):
    check_gradients(function, x)
    with pytest.raises(AssertionError, match=r"reverse mode gives -?0,"):
        check_gradients(lambda x: function(fr.detach(x)), x)


def test_a_gradient_of_zero_passes():
    check_gradients(lambda x: (x**3).sum(), np.zeros(3))
    check_gradients(lambda x: np.sin(x) ** 2 + np.cos(x) ** 2 - 1, normal(5, dtype=float))


def test_a_second_order_finds_what_the_first_cannot():
    flat = fr.custom_jvp(lambda x: (np.sin(x), lambda t: t * fr.detach(np.cos(x))))
    check_gradients(np.sin, normal(5, dtype=float), order=3)
    check_gradients(flat, normal(5, dtype=float))
    with pytest.raises(AssertionError, match="order 2"):
        check_gradients(flat, normal(5, dtype=float), order=2)
    with pytest.raises(ValueError, match="float argument"):
        check_gradients(np.negative, np.arange(3))


@pytest.mark.slow_on("vulkan")
def test_a_target_that_disagrees_with_the_interpreter_is_named(target):
    kernel = fr.MlirKernel(
        """func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {
          %y = stablehlo.negate %x : tensor<3xf32>
          return %y : tensor<3xf32>
        }""",
        "f",
    )

    def twinned(reference):
        return lambda x: {"y": fr.custom_call(kernel, x, x, reference=reference)}

    check_targets(twinned(np.negative), normal(3), targets=[target])
    with pytest.raises(AssertionError, match=rf"on {target}, result\['y'\] differs"):
        check_targets(twinned(np.positive), normal(3), targets=[target])
