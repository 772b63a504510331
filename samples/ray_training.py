"""Trains on Ray with data parallelism: each worker differentiates the loss on its own rows."""

import numpy as np
import ray
from ray_cluster import WORKERS, cluster

import ferrule as fr

STEPS, BATCH, RATE = 200, 128, 0.1
#: The spread and the shape of each array of weights.
SIZES = [(1, (2, 16)), (1, 16), (0.1, 16)]


def loss(layers, x, y):
    return np.mean((np.tanh(x @ layers[0] + layers[1]) @ layers[2] - y) ** 2)


class Shard:
    """No step changes it, so Ray can make it anew and repeat the step if its worker dies."""

    def __init__(self, differentiate, x, y):
        self.differentiate, self.x, self.y = differentiate, x, y

    def gradient(self, layers, step):
        rows = np.random.default_rng(step).integers(0, len(self.x), BATCH)
        return self.differentiate(layers, self.x[rows], self.y[rows])


def shard_arguments():
    x = np.random.default_rng(0).uniform(-1, 1, (WORKERS, 2048, 2)).astype("f4")
    differentiate = fr.jit(fr.value_and_grad(loss))
    return [(differentiate, rows, np.sin(2 * rows[:, 0]) + rows[:, 1] ** 2) for rows in x]


def train(gradients):
    """`gradients(layers, step)` gives each shard's loss and slopes, always in the same order."""
    rng = np.random.default_rng(1)
    layers = [rng.normal(0, scale, shape).astype("f4") for scale, shape in SIZES]
    for step in range(STEPS):
        losses, slopes = zip(*gradients(layers, step), strict=True)
        layers = [w - RATE * np.mean(g, axis=0) for w, *g in zip(layers, *slopes, strict=True)]
    return layers, np.mean(losses)


def on_cluster(shard=Shard):
    actor = ray.remote(num_cpus=1, max_restarts=3, max_task_retries=3)(shard)
    shards = [actor.remote(*arguments) for arguments in shard_arguments()]
    return train(lambda *inputs: ray.get([each.gradient.remote(*inputs) for each in shards]))


def in_one_process():
    shards = [Shard(*arguments) for arguments in shard_arguments()]
    return train(lambda *inputs: [each.gradient(*inputs) for each in shards])


def main():
    (layers, final), (expected, _) = on_cluster(), in_one_process()
    np.testing.assert_equal(layers, expected)
    print(f"Loss {final:.4f} on {WORKERS} workers, whose weights equal those of one process.")
    assert final < 0.05


if __name__ == "__main__":
    with cluster():
        main()
