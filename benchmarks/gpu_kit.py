"""Writes a folder that tests and times Ferrule on a GPU machine which has no compiler.

Usage: gpu_kit.py FOLDER. The tests' folder must be on the path, as their tables are its cases.
"""

import shutil
import sys
from pathlib import Path

from rich.progress import track

import cases
import cases_library
import cases_science
import cases_symbolic
import ferrule as fr
from ferrule import tree
from libraries import ferrule_library
from test_foreign import MLIR, X, cube
from test_known_cases import KNOWN
from test_nesting import FIXED, fixed_calls
from test_operations import pulled_back
from test_snapshots import SNAPSHOTS
from workloads import WORKLOADS

HERE, TARGETS = Path(__file__).parent, ["cuda", "vulkan"]
#: A bundle cannot hold the one, and a GPU cannot run the other.
LEFT_OUT = {"callback", "custom_call"}
#: The table of science has these, with inputs that they accept and results that are unique.
LEFT_OUT |= {*cases_science.OWN_ALGORITHMS, "factored_solve", "triangular_solve", "scaled_product"}
REQUIREMENTS = """\
iree-base-runtime==3.14.*
ml_dtypes!=0.7.0
msgspec
numpy>=2.2
opt_einsum
optree
platformdirs
safetensors
"""


def with_small_examples(function, specs, examples):
    """The kit must stay under 40 MB, and a vector holds an example's results too."""

    def elements(example):
        return sum(x.size for x in tree.flatten([example, fr.eval_shape(function, *example)])[0])

    return function, specs, [example for example in examples if elements(example) <= 10**6]


def tables():
    """For each bundle, its entry points as (function, arguments, examples)."""
    rows = cases.CASES | cases_library.CASES
    smooth = [name for name in rows if name in cases.SMOOTH | cases_library.SMOOTH]
    primitives = {name: (f, args, None) for name, (f, *args) in SNAPSHOTS.items()}
    science = cases_science.cases("complex64")
    return {
        "science": {name: (*science[name][:2], None) for name in cases_science.OWN_ALGORITHMS},
        "primitives": {name: row for name, row in primitives.items() if name not in LEFT_OUT},
        "operations": {name: (*row, None) for name, row in rows.items()},
        "gradients": {name: (pulled_back(rows[name][0]), rows[name][1], None) for name in smooth},
        "known": {name: (f, args, None) for name, (f, args, _) in KNOWN.items()},
        "control": {name: (*row, None) for name, row in fixed_calls(FIXED[0]).items()}
        | {"mlir_kernel": (cube(MLIR), [X], None)},
        "symbolic": {
            name: with_small_examples(*cases_symbolic.entry(name)) for name in cases_symbolic.CASES
        },
        "long": {name: (f, args, None) for name, (f, *args) in cases_symbolic.LONG.items()},
    }


def export_table(path, entries):
    exporter = fr.Exporter()
    for name, (function, arguments, examples) in entries.items():
        label = "".join(letter if letter.isalnum() else "_" for letter in name)
        exporter.add(f"case_{label}", function, *arguments, examples=examples)
    exporter.save(path, TARGETS)


def export_workload(path, name):
    function, arguments = WORKLOADS[name](ferrule_library())
    fr.export(function, *arguments, path=path, targets=TARGETS, examples=())


def copy_sources(kit):
    for name in ("libraries.py", "timing.py", "workloads.py"):
        shutil.copy(HERE / name, kit)
    shutil.copy(HERE / "gpu_kit_run.py", kit / "run.py")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(fr.__file__).parent, kit / "ferrule", ignore=ignore, dirs_exist_ok=True)
    (kit / "requirements.txt").write_text(REQUIREMENTS)


def main():
    kit = Path(sys.argv[1])
    for name, entries in track(tables().items(), "Cases"):
        export_table(kit / "cases" / name, entries)
    for name in track(WORKLOADS, "Workloads"):
        export_workload(kit / "benchmarks" / name, name)
    copy_sources(kit)
    size = sum(file.stat().st_size for file in kit.rglob("*") if file.is_file())
    print(f"Wrote {kit}, {size / 1e6:.1f} MB. On the GPU machine, in that folder:")
    print("  pip install -r requirements.txt && python run.py")


if __name__ == "__main__":
    main()
