"""Verifies the kit's bundles on each GPU target present, then times the workloads.

The exit status is 1 if anything is wrong, or if nothing could run.
"""

import argparse
import importlib.util
import subprocess
import sys
from functools import partial
from pathlib import Path

import ferrule as fr
from ferrule import tree
from ferrule.runtime.devices import device_name, why_unavailable
from libraries import ferrule_library, jax_library, torch_library
from timing import check_agreement, jax_call, median_times
from workloads import WORKLOADS

KIT = Path(__file__).parent


def verify(target, folder):
    outcomes = fr.verify(folder, [target]).outcomes
    wrong = [outcome for outcome in outcomes if outcome.status != "passed"]
    print(f"{target} {folder.name}: {len(outcomes) - len(wrong)} of {len(outcomes)} passed")
    for each in wrong:
        print(f"  {each.entry} {each.status}, error {each.absolute_error}: {each.reason[:300]}")
    return not wrong


def peer_calls(name):
    """By the peer's name and device."""
    calls = {}
    if importlib.util.find_spec("jax"):
        import jax

        calls[f"JAX on {jax.default_backend()}"] = jax_call(*WORKLOADS[name](jax_library()))
    if importlib.util.find_spec("torch"):
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        function, arguments = WORKLOADS[name](torch_library(device))
        placed = tree.mapped(partial(torch.as_tensor, device=device), arguments)
        wait = getattr(torch, device).synchronize
        calls[f"PyTorch on {device}"] = lambda: (function(*placed), wait())
    return calls


def bench(target, folder, rounds):
    function, arguments = WORKLOADS[folder.name](ferrule_library())
    ours = partial(fr.load(folder, target).main, *fr.device_put(arguments, target))
    check_agreement(folder.name, ours(), function(*arguments))  # outside jit, NumPy computes it
    calls = {"Ferrule": ours, **peer_calls(folder.name)} if rounds else {}
    times = zip(calls, median_times(*calls.values(), rounds=rounds), strict=True)
    shown = "".join(f", {name} {1e3 * seconds:.4g} ms" for name, seconds in times)
    print(f"{target} {folder.name}: agrees with NumPy{shown}")
    return True


def run_apart(target, folder, rounds):
    """A crash or a hang then costs only its own bundle."""
    command = [sys.executable, __file__, "--one", folder, "--target", target, "--rounds", rounds]
    try:
        status = subprocess.run(list(map(str, command)), timeout=300).returncode
    except subprocess.TimeoutExpired:
        status = "a timeout"
    if status:
        print(f"{target} {folder.name}: FAILED with {status}", flush=True)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="bundles to run, or cases or benchmarks")
    parser.add_argument("--target", action="append", choices=["cuda", "vulkan"])
    parser.add_argument("--rounds", type=int, default=5, help="of timing; 0 only checks")
    parser.add_argument("--one", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if folder := options.one:
        job = verify if folder.parent.name == "cases" else partial(bench, rounds=options.rounds)
        return job(options.target[0], folder)
    folders = [*sorted(KIT.glob("cases/*")), *sorted(KIT.glob("benchmarks/*"))]
    chosen = [x for x in folders if not options.names or {*options.names} & {x.name, x.parent.name}]
    results = []
    for target in options.target or ["cuda", "vulkan"]:
        if reason := why_unavailable(target):
            print(f"{target}: not run, as {reason}", flush=True)
            continue
        print(f"{target}: {device_name(target)}", flush=True)
        results += [run_apart(target, folder, options.rounds) for folder in chosen]
    return bool(results) and all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
