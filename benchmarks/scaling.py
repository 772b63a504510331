"""Prints how the time to trace, differentiate and lower grows with the number of operations.

Usage: scaling.py [--only PROGRAM ...] [--counts COUNT ...]
"""

import argparse
import time

import numpy as np

import ferrule as fr


def chain(x, w, count):
    """Each operation needs the one before, so a recursive pass would overflow the stack."""
    for _ in range(count // 4):
        x = np.tanh(x * w + 0.5) - x
    return x.sum()


def layers(x, w, count):
    for _ in range(count // 5):
        x = x @ w
        x = x - x.sum(1, keepdims=True)
    return x.sum()


def fan(x, w, count):
    return np.stack([w * np.float32(n) + x for n in range(count // 5)]).sum()


def writes(x, w, count):
    x = x.copy()
    for n in range(count // 6):
        x[n % 8] = x[(n + 1) % 8] * w[n % 8]
    return x.sum()


def views(x, w, count):
    view = x = x * w
    for _ in range(count // 2):
        view = view[::-1].T
    view += 1
    return (x * view).sum()


def checks(x, w, count):
    for _ in range(count // 5):
        fr.check(x[0, 0] < 1e9, "too large")
        x = x * w
    return x.sum()


def loops(x, w, count):
    for _ in range(count // 10):
        x = fr.scan(lambda carry, row: (np.abs(carry * row + 1) - carry, None), x, w)[0]
    return x.sum()


def long_step(x, w, count):
    return fr.scan(lambda carry, row: (carry + chain(carry, row, count), None), x, w)[0].sum()


def parameters(x, weights, count):
    return sum(np.exp(x * w).sum() for w in weights)


PROGRAMS = {
    each.__name__: each
    for each in (chain, layers, fan, writes, views, checks, loops, long_step, parameters)
}


def stages(name, count):
    """Does one stage for each name that it yields."""
    x = w = fr.Spec((128, 128) if name in ("layers", "parameters") else (8, 8), "float32")
    if name == "parameters":
        w = [w] * (count // 4)
    traced = fr.program(lambda x, w: PROGRAMS[name](x, w, count), x, w)
    yield "trace"
    fr.program(fr.grad(traced, argnums=1), x, w)
    yield "differentiate"
    fr.lower(traced)
    yield "lower"
    fr.lower(traced, target="cpu")
    yield "lower for cpu"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--counts", nargs="+", type=int, default=[10_000, 100_000])
    options = parser.parse_args()
    list(stages("chain", 8))  # imports the back end
    for name in options.only:
        for count in options.counts:
            print(f"{name}, {count:,} operations", end="")
            start = time.process_time()
            for stage in stages(name, count):
                print(f"; {stage} {time.process_time() - start:.2f} s", end="", flush=True)
                start = time.process_time()
            print()


if __name__ == "__main__":
    main()
