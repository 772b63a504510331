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


def _interpreted(target, count):
    own = f"--targets --interpreted {target}"
    return [
        f"--count {4 * count} {own} --schedule rows",
        *(f"--count {count} {own} --schedule rows --family {name}" for name in _FAMILIES),
        f"--count {count} {own} --schedule rows --family script",
    ]


def _compiled(target, count, *families):
    return [f"--count {count} --targets {target} --family {name}" for name in families]


#: For each group of faults, the runs of the fuzzer that can reach that code.
SEARCHES = [
    (
        faults.SCHEDULER,
        [*_interpreted("cpu", 150), *_compiled("cpu --schedule tiles", 100, "state")],
    ),
    (faults.CPU_SCHEDULES, _interpreted("cpu", 150)),
    (faults.GPU_SCHEDULES, [*_interpreted("cuda", 40), *_compiled("vulkan", 50, "sequences")]),
    (
        faults.RENDERER,
        [
            *_compiled("cpu", 100, "general", "slices", "extents"),
            *_compiled("c --schedule tiles", 50, "general"),
            *_compiled("vulkan", 30, "rows", "sequences"),
        ],
    ),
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
