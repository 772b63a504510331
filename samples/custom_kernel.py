"""A kernel in C with a gradient of its own: the running sum, whose transpose runs backwards."""

import numpy as np

import ferrule as fr

SOURCE = """
#include <stddef.h>

void forwards(const float *x, float *y, size_t n) {
  float sum = 0;
  for (size_t i = 0; i < n; ++i) y[i] = sum += x[i];
}

void backwards(const float *x, float *y, size_t n) {
  float sum = 0;
  while (n--) y[n] = sum += x[n];
}
"""
FORWARDS, BACKWARDS = fr.CKernel(SOURCE, "forwards"), fr.CKernel(SOURCE, "backwards")


def suffix_sums(x):
    return np.cumsum(x[::-1])[::-1]


@fr.custom_vjp
def running_sum(x):
    def pullback(g):
        return (fr.custom_call(BACKWARDS, g, g, reference=suffix_sums, batch="loop"),)

    return fr.custom_call(FORWARDS, x, x, reference=np.cumsum, batch="loop"), pullback


def loss(x):
    return np.sum(running_sum(x) ** 2)


def main():
    rows = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
    gradients = fr.jit(fr.vmap(fr.grad(loss)))(rows)
    print(gradients)
    np.testing.assert_allclose(gradients, [suffix_sums(2 * np.cumsum(x)) for x in rows], atol=1e-5)


if __name__ == "__main__":
    main()
