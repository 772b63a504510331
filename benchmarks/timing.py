"""Times calls in alternation, so that a drift in the machine's speed affects all alike."""

import statistics
import time

import numpy as np

from ferrule import nesting

SECONDS_PER_ROUND = 0.05


def seconds_per_call(call, repeats):
    # The first would also pay for what the last contender left behind, such as its freed memory.
    if repeats > 1:
        call()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def _repeats(call):
    if all(
        seconds_per_call(call, 1) > SECONDS_PER_ROUND for _ in range(2)
    ):  # the first may compile
        return 1
    return max(1, int(SECONDS_PER_ROUND / seconds_per_call(call, 3)))


def median_times(*calls, rounds=15):
    repeats = list(map(_repeats, calls))
    times = [list(map(seconds_per_call, calls, repeats)) for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def check_agreement(name, ours, theirs):
    for a, b in zip(nesting.flatten(ours)[0], nesting.flatten(theirs)[0], strict=True):
        tolerance = 1e-3 * float(np.abs(np.asarray(b)).max())
        np.testing.assert_allclose(
            np.asarray(a), np.asarray(b), rtol=0, atol=tolerance, err_msg=name
        )


def jax_call(function, arguments, with_compile=False):
    import jax

    compiled, placed = jax.jit(function), jax.device_put(arguments)

    def one():  # the method is faster than the function
        return compiled(*placed).block_until_ready()

    def several():
        return jax.block_until_ready(compiled(*placed))

    call = (
        several
        if isinstance(jax.eval_shape(lambda *args: function(*args), *placed), dict | list | tuple)
        else one
    )
    return (call, lambda: compiled.lower(*placed).compile()) if with_compile else call
