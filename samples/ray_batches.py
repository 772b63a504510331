"""Runs a bundle over the batches of a Ray dataset. The workers need no compiler and no folder."""

import tempfile

import numpy as np
import ray
from ray_cluster import WORKERS, cluster

import ferrule as fr

FEATURES, CLASSES, BATCH = 16, 4, 256


def predict(layers, x):
    return fr.nn.softmax(np.tanh(x @ layers[0]) @ layers[1])


def exported_model():
    rng, shapes = np.random.default_rng(0), [(FEATURES, 32), (32, CLASSES)]
    exporter = fr.Exporter(weights=[rng.normal(0, 0.3, shape).astype("f4") for shape in shapes])
    exporter.add("predict", predict, fr.Spec((fr.Dim("batch"), FEATURES), "float32"))
    with tempfile.TemporaryDirectory() as folder:
        exporter.save(folder, targets=["cpu"])
        return fr.load(folder)


def batches(rows=4000):
    x = np.random.default_rng(1).normal(size=(rows, FEATURES)).astype("f4")
    return np.split(x, range(BATCH, rows, BATCH))


class Predictor:
    """Ray makes one in each worker, from the pickled bundle, and another if that worker dies."""

    def __init__(self, model):
        self.model = model

    def __call__(self, batch):
        return {"chances": np.asarray(self.model.predict(batch["data"]))}


def on_cluster(model, blocks, predictor=Predictor):
    dataset = ray.data.from_numpy(blocks)
    dataset.context.execution_options.preserve_order = True
    results = dataset.map_batches(
        predictor,
        fn_constructor_args=[model],
        batch_size=None,  # a block is a batch
        compute=ray.data.ActorPoolStrategy(size=WORKERS),
    )
    return np.concatenate([batch["chances"] for batch in results.iter_batches()])


def in_one_process(model, blocks):
    return np.concatenate([model.predict(block) for block in blocks])


def main():
    model, blocks = exported_model(), batches()
    chances = on_cluster(model, blocks)
    np.testing.assert_array_equal(chances, in_one_process(model, blocks))
    print(f"{len(chances):,} rows on {WORKERS} workers equal those of one process.")


if __name__ == "__main__":
    with cluster():
        main()
