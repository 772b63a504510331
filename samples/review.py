"""Reviews a pull request that was meant to make a model's activation cheaper.

It also, by mistake, scales the result with a NumPy float64. The report shows both.
"""

from pathlib import Path

import numpy as np

import ferrule as fr


def before(layers, x):
    for w in layers:
        x = x + np.tanh(x @ w / 8)
    return np.mean(x * x) / 2


def after(layers, x):
    for w in layers:
        x = x + np.clip(x @ w / 8, -1, 1)
    return np.mean(x * x) / np.sqrt(4)


def main():
    layers, x = [fr.Spec((64, 64), "float32")] * 12, fr.Spec((32, 64), "float32")
    found = fr.diff(fr.program(before, layers, x), fr.program(after, layers, x), run=True)
    print(found)
    (folder := Path("build")).mkdir(exist_ok=True)
    (folder / "review.html").write_text(found.to_html(), encoding="utf-8")


if __name__ == "__main__":
    main()
