"""Plants faults in a copy of the back end, one at a time, and tells which the search finds."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fuzz import planted_faults as faults

ROOT = Path(__file__).parents[1]
BACK_END = ROOT / "lowering" / "ferrule_lowering"
_FAMILIES = "rows", "attention", "loops", "sequences", "extents", "weights", "windows", "state"


def _runs(options, count, *families):
    return [f"--count {count} {options} --family {name}" for name in families]


_ON_CPU = "--targets --interpreted cpu --schedule rows"
_CPU_KERNELS = [
    *_runs(_ON_CPU, 600, "general"),
    *_runs(_ON_CPU, 150, *_FAMILIES),
    *_runs(f"{_ON_CPU} --symbolic", 300, "weights"),
]
_GPU_KERNELS = [
    *_runs("--targets --interpreted cuda --schedule rows", 100, "general"),
    *_runs("--targets vulkan", 100, "sequences"),
    *_runs("--targets --interpreted cuda --schedule rows", 40, "weights", "rows", "loops"),
]
_COMPILED = [
    *_runs("--targets cpu", 100, "slices", "extents"),
    *_runs("--targets cpu", 1000, "general"),
    *_runs("--targets cpu --symbolic", 100, "chains"),
    *_runs("--targets c --schedule tiles", 25, "rows"),
    *_runs("--targets vulkan", 30, "rows", "sequences"),
]
#: For each group of faults, the runs of the fuzzer that can reach that code.
SEARCHES = [
    (faults.SCHEDULER, [*_CPU_KERNELS, *_runs("--targets cpu --schedule tiles", 100, "state")]),
    (faults.CPU_SCHEDULES, _CPU_KERNELS),
    (faults.GPU_SCHEDULES, _GPU_KERNELS),
    (faults.RENDERER, _COMPILED),
]


def _reports(run, seed, *extra, folder=None):
    """Yields the first line of each fault that a run prints, with the back end in `folder`."""
    options = f"--seed {seed} --batch 25 --kernels-only --back-end-only --no-shrink {run}"
    path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    variables = os.environ | {"PYTHONPATH": path, "FERRULE_CACHE_MEGABYTES": "0"}
    command = [sys.executable, "-m", "fuzz", *options.split(), *extra]
    with subprocess.Popen(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE) as search:
        try:
            yield from (line.decode() for line in search.stdout if line.startswith(b"# seed"))
        finally:
            search.kill()


def first_report(fault, runs, seed):
    """The first report that only the changed back end causes, with its run, or None."""
    path, right, wrong = fault
    with tempfile.TemporaryDirectory() as folder:
        changed = shutil.copytree(BACK_END, Path(folder, BACK_END.name)) / path
        changed.write_text(changed.read_text().replace(right, wrong))
        for run in runs:
            for report in _reports(run, seed, folder=folder):
                if not any(_reports(run, re.search(r"\d+", report)[0], "--count=1")):
                    return f"{run}\n    {report[2:200].strip()}"
    return None


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.planted", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="that of each run's first program")
    parser.add_argument(
        "words", nargs="*", help="plant only the faults that have one in their name"
    )
    options, missed = parser.parse_args(), 0
    for group, runs in SEARCHES:
        for name, fault in group.items():
            if any(word in name for word in options.words or [""]):
                began, report = time.monotonic(), first_report(fault, runs, options.seed)
                verdict = f"found by {report}" if report else "MISSED"
                print(f"{name} ({time.monotonic() - began:.0f} s): {verdict}", flush=True)
                missed += not report
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
