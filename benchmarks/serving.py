"""The samples' models from their bundles, beside ONNX Runtime and llama.cpp."""

import sys
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from pathlib import Path

import numpy as np

import ferrule as fr
from ferrule.runtime.processors import runnable_levels
from timing import check_agreement, median_times

sys.path.append(str(Path(__file__).parents[1] / "samples"))
FOLDER = Path("build/serving")
#: How many are decoded in a row.
TOKENS = 8


def served(sample, name, weights, arch):
    FOLDER.mkdir(parents=True, exist_ok=True)
    sample.export(weights, FOLDER / name, [fr.Target("cpu", arch=arch).arch])
    return fr.load(FOLDER / name)


def embeddings(arch):
    import minilm

    from serving_peers import onnx_minilm

    model, peer = served(minilm, "minilm", minilm.download_weights(), arch), onnx_minilm()
    for shape in (1, 13), (1, 200), (16, 75), (4, 512):
        args = np.random.default_rng(0).integers(999, 30_000, shape, np.int32), np.ones(shape, bool)
        calls = partial(model.embed, *args), partial(peer, *args)
        check_agreement("MiniLM", *(call() for call in calls))
        yield "MiniLM, {} x {}".format(*shape), "ONNX Runtime", *median_times(*calls, rounds=9)


def pictures(arch):
    import resnet

    from serving_peers import onnx_resnet

    model = served(resnet, "resnet", resnet.download_weights(), arch)
    peer = onnx_resnet(resnet.MODEL, FOLDER / "resnet.onnx")
    for images in map(resnet.noise, (1, 8)):
        normalized = ((images - resnet.MEAN) / resnet.SPREAD).transpose(0, 3, 1, 2).copy()
        calls = partial(model.logits, images), partial(peer, normalized)
        check_agreement("ResNet-50", *(call() for call in calls))
        yield f"ResNet-50, batch {len(images)}", "ONNX Runtime", *median_times(*calls, rounds=9)


def sounds(arch):
    import speech
    from serving_peers import onnx_encoder

    model = served(speech, "whisper", speech.download_weights(), arch)
    spectrum = np.random.default_rng(0).random((1, speech.BANDS, speech.FRAMES), np.float32)
    peer = onnx_encoder(speech.MODEL, spectrum.shape, FOLDER / "whisper.onnx")
    calls = partial(model.encode, spectrum), partial(peer, spectrum)
    check_agreement("Whisper", *(call() for call in calls))
    yield "Whisper-tiny's encoder, 30 seconds", "ONNX Runtime", *median_times(*calls, rounds=9)


class _Chat:
    """A bundle with the interface of `Llama`."""

    def __init__(self, model):
        self._model = model

    def read(self, tokens, start):
        import smollm

        if start is not None:
            self._model.state["length"] = start
        if len(tokens) == 1:
            return self._model.decode(tokens[0])
        return smollm.read_in_pieces(self._model, tokens)


def language(arch, widths=(16, 8, 4)):
    import smollm

    from serving_peers import Llama

    weights, tokens = (
        smollm.download_weights(),
        np.random.default_rng(0).integers(100, 20_000, 2100).tolist(),
    )
    kinds = {16: ["BF16", "F16"], 8: ["Q8_0"], 4: ["Q4_0"]}
    for bits in widths:
        ours = _Chat(served(smollm, f"smollm{bits}", smollm.narrowed(weights, bits), arch))
        peers = {
            f"llama.cpp, {kind}{', flash attention' * flash}": Llama(
                smollm.MODEL, kind, FOLDER, smollm.CONTEXT, flash
            )
            for kind in kinds[bits]
            for flash in (False, True)
        }

        def row(title, call, rounds, count=1, ours=ours, peers=peers, bits=bits):
            calls = [partial(call, each) for each in (ours, *peers.values())]
            mine, *others = median_times(*calls, rounds=rounds)
            seconds, fastest = min(zip(others, peers, strict=True))
            return f"SmolLM2, {bits} bits, {title}", fastest, mine / count, seconds / count

        for length in 100, 2000:
            logits = [np.array(each.read(tokens[:length], 0)) for each in (ours, *peers.values())]
            assert np.corrcoef(logits)[0].min() > (0.999 if bits == 16 else 0.8)
            decode = partial(_decode, tokens[length:][:TOKENS], length)
            yield row(f"a token after {length:,}", decode, 7, TOKENS)
        for length, rounds in [(128, 7), (2000, 1)] * (bits == 16):
            yield row(f"a prompt of {length:,}", methodcaller("read", tokens[:length], 0), rounds)
        if bits == 16 and not arch and (level := "x86-64-v4-bf16") in runnable_levels():
            layers = fr.tree.map(lambda x: _Rounding(x) if x.ndim == 2 else x, weights["layers"])
            rounding = _Chat(served(smollm, "rounding", weights | {"layers": layers}, level))
            for length, rounds in (128, 7), (2000, 1):
                read = methodcaller("read", tokens[:length], 0)
                yield row(
                    f"a prompt of {length:,}, activations rounded", read, rounds, ours=rounding
                )


@dataclass
class _Rounding:
    """A matrix of bfloat16 that asks for the activations to be rounded to that too."""

    matrix: np.ndarray
    __array_ufunc__ = None
    T = property(lambda self: self)

    def __len__(self):
        return len(self.matrix)

    def __rmatmul__(self, x):
        return fr.nn.contract(x.astype(self.matrix.dtype), self.matrix, [(-1, 1)])


def _decode(tokens, start, model):
    for n, token in enumerate(tokens):
        model.read([token], None if n else start)


MODELS = {"minilm": embeddings, "resnet": pictures, "smollm": language, "whisper": sounds}
