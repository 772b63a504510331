"""A bundle's C library beside the same bundle in Python."""

import statistics
import subprocess
import time
from functools import partial

import numpy as np

import ferrule as fr
from serving import FOLDER
from timing import median_times

_CALLS = """
#include <stdio.h>
#include <time.h>
#include "small.h"
int main(void) {
  small_model *model;
  float x[16] = {0}, y[16];
  struct timespec start, end;
  int failed = small_open(&model, NULL), count = 1000000;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int n = 0; n < count; n++) failed |= small_main(model, 16, x, n % 16, y);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%g", (end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec)) / count);
  return failed;
}
"""


def small_call(level):
    """Seconds in C and in Python, with the kernels. It has a size and an index to check."""
    bundle, folder, x = FOLDER / "small.ferrule", FOLDER / "small", np.zeros(16, np.float32)
    spec = fr.Spec([fr.Dim("n", max=1000)], x.dtype)
    fr.export(lambda x, i: x * 2 + x[i], spec, np.int32(0), path=bundle, targets=level)
    fr.to_c(bundle, folder)
    sources = folder / "small.c", *folder.glob("*.o")
    command = ["cc", "-O2", f"-I{folder}", *sources, "-xc", "-", "-lm", "-o", folder / "calls"]
    subprocess.run(command, input=_CALLS, text=True, check=True)
    (in_python,) = median_times(partial(fr.load(bundle).main, x, 3))
    return float(subprocess.check_output([folder / "calls"])), in_python


def generating(bundle, folder, prompt):
    import smollm

    tokens, model, times = list(range(1000, 1000 + prompt)), fr.load(bundle), []
    for _ in range(5):
        found, seconds = smollm.generate_in_c(folder, tokens, 64)
        model.reset()
        start = time.perf_counter()
        assert list(smollm.generate(model, tokens, 64)) == found
        times.append((seconds, time.perf_counter() - start))
    return map(statistics.median, zip(*times, strict=True))


def rows(arch):
    import smollm

    level = fr.Target("cpu", arch=arch).arch
    yield "a call on 16 elements", *small_call(level)
    smollm.export(smollm.download_weights(), bundle := FOLDER / "smollm16", [level])
    smollm.build_in_c(bundle, folder := FOLDER / "smollm_c")
    for prompt in 16, 1000:
        yield f"SmolLM2, a prompt of {prompt:,} and 64 tokens", *generating(bundle, folder, prompt)
