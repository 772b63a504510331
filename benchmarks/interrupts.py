"""Prints how long Ctrl-C takes to end a compile, and each kind of loop."""

import os
import signal
import tempfile
import threading
import time

import numpy as np

import ferrule as fr

ROUNDS = 5


def endless(x, bound):
    return fr.while_loop(lambda carry: carry < bound, lambda carry: carry * 0.5 + 0.99, x)


def nested(x, bound):
    return fr.fori_loop(0, 3, lambda i, carry: endless(carry - 1, bound), x)


def lanes(x, bound):
    return fr.vmap(lambda lane: nested(lane, bound))(x + np.linspace(0, 1, 4096)).sum()


def counted(x, count, step=lambda carry: np.sin(carry) / (carry + 2)):
    return fr.fori_loop(0, count, lambda i, carry: step(carry), x)


LOOPS = {
    "while": endless,
    "while, nested": nested,
    "while, nested, under vmap": lanes,
    "while, differentiated": fr.grad(endless),
    "counted": lambda x, _: counted(x, 10**12),
    "counted, nested": lambda x, _: counted(x, 10**6, lambda y: counted(y, 10**6)),
    "counted, of 300 x 300 products": lambda x, _: counted(
        matrix := np.eye(300) + x, 10**7, lambda y: np.tanh(y @ matrix)
    ).sum(),
}


def delay(work, after):
    """From the signal, which is sent `after` some seconds, to the exception."""
    start = time.perf_counter()
    threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        work()
    except KeyboardInterrupt:
        return time.perf_counter() - start - after
    raise RuntimeError("the work ended before the signal")


def report(name, work, after):
    slowest = max(delay(work, after * (1 + n / ROUNDS)) for n in range(ROUNDS))
    print(f"{name}: at most {slowest:.3f} s", flush=True)


def long_program(x):
    for n in range(200):
        x = np.tanh(x @ x[:, ::-1] + n)
    return x


def main(folder):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["FERRULE_CACHE_DIR"] = folder
    x = np.ones((8, 8))
    report("jit, compiling", lambda: fr.jit(long_program)(x), 2)
    report("export", lambda: fr.export(long_program, x, path=f"{folder}/b", examples=()), 2)
    for target in fr.available_targets():
        for name, loop in LOOPS.items():
            compiled = fr.jit(loop, target=target)
            compiled.compile(0.0, 3.0)
            report(f"{target}, {name}", lambda call=compiled: call(0.0, 3.0), 0.4)
        assert fr.jit(endless, target=target)(0.0, 1.0) > 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
