"""A spectral solver for the Korteweg-de Vries equation, checked against a travelling soliton.

u_t + 6 u u_x + u_xxx = 0, on a ring. The linear part is exact in Fourier space, and Runge-Kutta
steps take the rest.
"""

import numpy as np

import ferrule as fr

POINTS, LENGTH, STEP, STEPS = 360, 40.0, 1e-3, 2000
X = np.linspace(-LENGTH / 2, LENGTH / 2, POINTS, endpoint=False)
WAVES = 2 * np.pi * np.fft.rfftfreq(POINTS, LENGTH / POINTS)
HALF_TURN = np.exp(1j * WAVES**3 * STEP / 2)


def soliton(speed, time):
    return speed / 2 / np.cosh(np.sqrt(speed) / 2 * (X + 5 - speed * time)) ** 2


def steepening(spectrum):
    return -3j * STEP * WAVES * np.fft.rfft(np.fft.irfft(spectrum, POINTS) ** 2)


def step(spectrum):
    a = steepening(spectrum)
    b = steepening(HALF_TURN * (spectrum + a / 2))
    c = steepening(HALF_TURN * spectrum + b / 2)
    d = steepening(HALF_TURN * (HALF_TURN * spectrum + c))
    return HALF_TURN * (HALF_TURN * (spectrum + a / 6) + (b + c) / 3) + d / 6


@fr.jit
def solve(start):
    return np.fft.irfft(fr.fori_loop(0, STEPS, lambda _, s: step(s), np.fft.rfft(start)), POINTS)


def main():
    error = np.abs(solve(soliton(4, 0)) - soliton(4, STEP * STEPS)).max()
    print(f"After {STEPS} steps, the solution and the soliton agree to {error:.1e}.")
    assert error < 1e-6


if __name__ == "__main__":
    main()
