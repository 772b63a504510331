"""Runs the tests and then the fuzzer on each GPU target here, and reports what the time allowed.

The exit status is 1 if anything is wrong, or if there is no such target.
"""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

from ferrule.runtime.devices import device_name, why_unavailable

ROOT = Path(__file__).parent.parent
#: Those with the most kernels for their time come first.
FILES = (
    "gpu_schedules",
    "primitives",
    "known_cases",
    "control",
    "scan",
    "symbolic",
    "elementary",
    "operations",
)
#: Of the time, for the tests. The fuzzer has what they leave.
TESTS_SHARE = 0.7


def run_tests(targets, seconds):
    """Pytest sums up what it has done when it is interrupted."""
    files = [f"tests/test_{name}.py" for name in FILES]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-o",
        "addopts=",
        "-k",
        " or ".join(targets),
        *files,
    ]
    command += ["-p", "ferrule.review.pytest_plugin"] * (ROOT / "site").exists()
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as tests:
        try:
            output = tests.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            tests.send_signal(signal.SIGINT)
            output = f"{tests.communicate()[0]}The time ran out before the last test.\n"
    print(output, flush=True)
    return tests.returncode in (0, 2) and " failed" not in output and " error" not in output


def run_fuzzer(targets, seconds):
    options = f"--seed {int(time.time())} --count 100000 --batch 20 --kernels-only --no-shrink"
    command = [sys.executable, "-m", "fuzz", *options.split(), "--seconds", str(seconds)]
    return not subprocess.run([*command, "--targets", *targets], cwd=ROOT).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    seconds, began, targets = parser.parse_args().seconds, time.monotonic(), []
    for name in "cuda", "vulkan":
        reason = why_unavailable(name)
        print(f"{name}: {f'not run, as {reason}' if reason else device_name(name)}", flush=True)
        targets += [name] * (not reason)
    if not targets:
        return 1
    passed = run_tests(targets, TESTS_SHARE * seconds)
    return int(not (run_fuzzer(targets, 0.9 * seconds - (time.monotonic() - began)) and passed))


if __name__ == "__main__":
    sys.exit(main())
