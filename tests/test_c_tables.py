"""The tables of operations, control flow and symbolic sizes through C, under the sanitizers."""

import numpy as np
import pytest

import cases_science
import cases_symbolic
import ferrule as fr
import test_control
import test_run_time_extents as extents
import test_state_in_place as in_place
import test_symbolic_loops as loops
import test_traced_slices as slices
from c_programs import assert_passes_its_vectors, library
from ferrule import dtypes
from fuzz.c_library import CLibrary
from fuzz.schedules import preferring
from support import alone, normal, slow, together
from test_operations import BASIC, CASES, GROUPS


def assert_passes(entries, folder):
    """Each has a function, the types of its arguments, and examples of those."""
    exporter = fr.Exporter()
    for number, (function, specs, examples) in enumerate(entries):
        exporter.add(f"entry{number}", function, *specs, examples=examples)
    assert_passes_its_vectors(library(exporter, folder))


def joined(calls):
    function, arguments = together(calls)
    return [(function, [arguments], [(arguments,)])]


@pytest.mark.parametrize("names", [BASIC[::4], *map(slow, [BASIC, *GROUPS])])
def test_operations(names, tmp_path):
    assert_passes(joined([CASES[name] for name in names]), tmp_path)


@pytest.mark.slow
def test_factorizations_and_transforms(tmp_path):
    rows = cases_science.cases(np.float64)
    assert_passes(joined([rows[name][:2] for name in cases_science.OWN_ALGORITHMS]), tmp_path)


CONTROL = [name for name in test_control.CALLS if "callback" not in name]


@pytest.mark.parametrize(
    ("names", "schedule"),
    [(["no steps", "writes", "unsigned"], "host"), slow(CONTROL, None), slow(CONTROL, "host")],
)
def test_control_flow(names, schedule, tmp_path):
    with preferring(schedule):
        assert_passes(joined([test_control.CALLS[name] for name in names]), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, "host"])
@pytest.mark.parametrize("names", [["control", "narrow"], list(cases_symbolic.CASES)])
def test_symbolic_sizes(names, schedule, tmp_path):
    with preferring(schedule):
        assert_passes(map(cases_symbolic.entry, names), tmp_path)


@pytest.mark.slow
def test_sizes_with_no_bound(tmp_path):
    rows = extents.PROGRAMS.values()
    examples = lambda shapes: [extents.arguments(shapes, sizes) for sizes in extents.SIZES]
    assert_passes([(f, extents.specs_of(x), examples(x)) for f, x in rows], tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, "host"])
def test_nested_loops_and_traced_slices(schedule, tmp_path):
    examples = [loops.arguments(1), loops.arguments(5)]
    entries = [
        (loops.in_every_form(f), loops.SPECS, examples) for f in [*loops.NESTS.values()][::3]
    ]
    for function in slices.CASES.values():
        examples = [(slices.X, slices.Y, *ends) for ends in slices.working_ends(function)]
        entries += [(function, examples[0], examples)] if examples else []
    with preferring(schedule):
        assert_passes(entries, tmp_path)


@pytest.mark.slow
def test_every_dtype_and_lengths_that_depend_on_data(tmp_path):
    arrays = [(normal(3, 5) * 2).astype(dtype) for dtype in dtypes.SHORT_NAMES]
    ragged = lambda x: (x[x > 0], np.unique(np.round(x)))
    entries = joined([(lambda x, y: (x[::-1], y), (x, x[0, 0])) for x in arrays])
    examples = [(normal(n),) for n in (1, 20_000)]
    assert_passes([*entries, (ragged, [fr.Spec([fr.Dim("n")], "float32")], examples)], tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, "host"])
def test_a_failed_call_leaves_a_state_that_is_updated_in_place(schedule, tmp_path):
    with preferring(schedule):
        model = CLibrary(in_place.export(tmp_path / "bundle", alone("cpu")), tmp_path / "c")
    in_place.follow(model)
    plans = next((tmp_path / "c").glob("own_*[0-9]*.inc")).read_text()
    assert "spare[state_cache]" not in plans
