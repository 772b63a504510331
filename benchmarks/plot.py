"""Draws the times relative to `jax.jit`."""

import matplotlib
from matplotlib.figure import Figure

#: The colour and the marker of each.
_STYLES = {
    "Ferrule": ("#d95f02", "o"),
    "PyTorch": ("#7570b3", "s"),
    "torch.compile": ("#1b9e77", "^"),
}
_LEAST, _MOST = 1 / 32, 8


def plot(ratios, title, path):
    """`ratios` has, for each workload, the ratio of each contender that ran it."""
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color="0.3", linewidth=1, label="jax.jit")
    for name, (colour, marker) in _STYLES.items():
        points = [
            (n, min(row[name], _MOST)) for n, row in enumerate(ratios.values()) if name in row
        ]
        size = 45 if name == "Ferrule" else 18
        axes.scatter(*zip(*points, strict=True), size, colour, marker=marker, label=name, zorder=3)
    axes.set_yscale("log", base=2)
    axes.set_yticks([_LEAST, 1 / 8, 1 / 2, 1, 2, _MOST], ["1/32", "1/8", "1/2", "1", "2", "8+"])
    axes.set_xticks(
        range(len(ratios)), list(ratios), rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set(ylabel="time relative to jax.jit")
    axes.set_title(title, fontsize=9)
    axes.grid(color="0.92")
    figure.legend(loc="outside right center", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ferrule"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
