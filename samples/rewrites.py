"""Two passes: one drops additions of zero, and one swaps an activation, inside a loop too."""

import numpy as np

import ferrule as fr


class DropAdditionsOfZero:
    def add(self, op):
        x, y = op.operands
        return y if op.is_zero(0) else x if op.is_zero(1) else None


class SoftsignForTanh:
    def tanh(self, op):
        return softsign(*op.operands)


def softsign(x):
    return x / (1 + np.abs(x))


def model(w, bias, xs, activation=np.tanh):
    return fr.scan(lambda h, x: (activation(h @ w + x + bias), None), xs[0], xs)[0]


def main():
    rng = np.random.default_rng(0)
    w, bias, xs = rng.normal(size=(3, 3)), np.zeros(3), rng.normal(size=(5, 3))
    program = fr.program(model, w, bias, xs).bind(bias=bias)
    rewritten = fr.rewrite(program, DropAdditionsOfZero(), SoftsignForTanh())
    print(f"Before:\n{program}\n\nAfter:\n{rewritten}")
    np.testing.assert_allclose(fr.jit(rewritten)(w, xs), model(w, bias, xs, softsign))


if __name__ == "__main__":
    main()
