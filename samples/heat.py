"""Heat spreads over a plate: a stencil with in-place writes, as NumPy users write it."""

import time

import numpy as np

import ferrule as fr

SIZE, STEPS, RATE = 96, 400, 0.2


def step(plate, heater):
    new = plate.copy()
    inner = new[1:-1, 1:-1]  # a view: writing to it changes `new`
    around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
    inner += RATE * (around - 4 * inner)
    new[:, 0], new[:, -1] = new[:, 1], new[:, -2]  # the sides are insulated
    new[heater] = 100
    return new


def with_numpy(plate, heater):
    for _ in range(STEPS):
        plate = step(plate, heater)
    return plate


@fr.jit
def compiled(plate, heater):
    return fr.fori_loop(0, STEPS, lambda _, plate: step(plate, heater), plate)


def main():
    y, x = np.meshgrid(*[np.linspace(-1, 1, SIZE)] * 2, indexing="ij")
    plate, heater = np.zeros((SIZE, SIZE), np.float32), np.hypot(x - 0.3, y) < 0.2
    compiled(plate, heater)
    results = []
    for name, simulate in (("NumPy", with_numpy), ("jit", compiled)):
        start = time.perf_counter()
        results.append(np.asarray(simulate(plate, heater)))
        elapsed = 1000 * (time.perf_counter() - start)
        print(f"{name:>5}: a mean of {results[-1].mean():.4f} degrees, in {elapsed:.1f} ms")
    np.testing.assert_allclose(*results, atol=1e-3)
    print("The two agree.")


if __name__ == "__main__":
    main()
