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
    folder = Path("build")
    folder.mkdir(exist_ok=True)
    for model in (before, after):
        (folder / f"{model.__name__}.mlir").write_text(fr.lower(model, layers, x))

    # The same as: ferrule diff build/before.mlir build/after.mlir --run
    found = fr.diff("build/before.mlir", "build/after.mlir", run=True)
    print(found)
    (folder / "review.html").write_text(found.to_html(), encoding="utf-8")


if __name__ == "__main__":
    main()
