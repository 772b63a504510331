"""Models from PyTorch, from symbolic bundles, beside their NumPy samples or ONNX Runtime."""

from functools import partial

import numpy as np

import ferrule as fr
from serving import FOLDER, served
from timing import check_agreement, median_times

BATCH = fr.Dim("batch")


def _bundle(name, network, examples, shapes, arch, round_it=lambda function: function):
    function, weights, _ = fr.from_torch(network.eval(), *examples, dynamic_shapes=shapes)
    exporter = fr.Exporter(weights)
    exporter.add("main", round_it(function), *function.args, examples=())
    exporter.save(FOLDER / name, [fr.Target("cpu", arch=arch).arch])
    return fr.load(FOLDER / name).main


def _row(title, peer, *calls):
    check_agreement(title, *(fr.tree.leaves(call())[0] for call in calls))
    return f"{title}, from PyTorch", peer, *median_times(*calls, rounds=9)


def embeddings(arch):
    import minilm
    from transformers import AutoModel

    def pooled(function):
        def embed(weights, tokens, mask):
            total = (function(weights, tokens, mask)[0] * mask[..., None]).sum(1)
            return total / np.linalg.norm(total, axis=1, keepdims=True)

        return embed

    shape = {0: BATCH, 1: fr.Dim("length", max=minilm.LONGEST)}
    network = AutoModel.from_pretrained(minilm.MODEL)
    examples = np.ones((2, 9), np.int32), np.ones((2, 9), bool)
    ours = _bundle("torch_minilm", network, examples, [shape] * 2, arch, pooled)
    sample = served(minilm, "minilm", minilm.download_weights(), arch)
    for shape in (1, 13), (1, 200), (16, 75), (4, 512):
        args = np.random.default_rng(0).integers(999, 30_000, shape, np.int32), np.ones(shape, bool)
        title = "MiniLM, {} x {}".format(*shape)
        yield _row(title, "the NumPy sample", partial(ours, *args), partial(sample.embed, *args))


def pictures(arch):
    import resnet
    from transformers import AutoModelForImageClassification

    def normalized(images):
        return ((images - resnet.MEAN) / resnet.SPREAD).transpose(0, 3, 1, 2).copy()

    network = AutoModelForImageClassification.from_pretrained(resnet.MODEL)
    ours = _bundle("torch_resnet", network, [normalized(resnet.noise(2))], [{0: BATCH}], arch)
    sample = served(resnet, "resnet", resnet.download_weights(), arch)
    for images in map(resnet.noise, (1, 8)):
        calls = partial(ours, normalized(images)), partial(sample.logits, images)
        yield _row(f"ResNet-50, batch {len(images)}", "the NumPy sample", *calls)


def _beside_onnx(title, name, network, shape, arch):
    from serving_peers import onnx_from_torch

    x = np.random.default_rng(0).random((2, *shape), np.float32)
    ours = _bundle(f"torch_{name}", network, [x], [{0: BATCH}], arch)
    peer = onnx_from_torch(lambda: network, x[:1].shape, FOLDER / f"{name}.onnx")
    yield _row(title, "ONNX Runtime", partial(ours, x[:1]), partial(peer, x[:1]))


def sounds(arch):
    from transformers import AutoModel

    network = AutoModel.from_pretrained("openai/whisper-tiny").encoder
    return _beside_onnx("Whisper-tiny's encoder, 30 seconds", "whisper", network, (80, 3000), arch)


def features(arch):
    from transformers import AutoModel

    network = AutoModel.from_pretrained("facebook/dinov2-small")
    return _beside_onnx("DINOv2-small, 224 x 224", "dinov2", network, (3, 224, 224), arch)


MODELS = {
    **{"torch_minilm": embeddings, "torch_resnet": pictures},
    **{"torch_whisper": sounds, "torch_dinov2": features},
}
