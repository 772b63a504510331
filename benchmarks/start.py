"""Prints what only a new process shows: the seconds to a first result, and a call's peak memory.

Usage: start.py CONTENDER WORKLOAD. The environment says where the caches are.
"""

import ctypes
import sys
import time
from pathlib import Path

from contenders import CONTENDERS
from memory import peak_megabytes
from workloads import USUAL, WORKLOADS


def main():
    contender = CONTENDERS[sys.argv[1]](WORKLOADS[sys.argv[2]], USUAL)
    if contender is None:
        return
    start = time.perf_counter()
    contender.compile()
    seconds = time.perf_counter() - start
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse what the compiler has freed
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    before, start = peak_megabytes(), time.perf_counter()
    contender.call()
    print(seconds + time.perf_counter() - start, peak_megabytes() - before)


if __name__ == "__main__":
    main()
