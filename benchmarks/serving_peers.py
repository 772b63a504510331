"""The served models in ONNX Runtime and llama.cpp, on as many cores as Ferrule has."""

import ctypes
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from ferrule.runtime.workers import worker_count

THREADS = worker_count(None)


def onnx_session(path):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    # Or its threads would spin through the next contender's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


def onnx_minilm():
    session = onnx_session(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

    def embed(tokens, mask):
        given = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * tokens}
        states = session.run(None, {name: x.astype(np.int64) for name, x in given.items()})[0]
        total = (mask[:, None].astype(np.float32) @ states)[:, 0]
        return total / np.linalg.norm(total, axis=1, keepdims=True)

    return embed


def onnx_from_torch(network, example, path):
    """For any batch. `network` gives the module, and is called only if there is no file yet."""
    if not path.exists():
        import torch

        options = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, "dynamo": False}
        torch.onnx.export(network(), (torch.zeros(example),), path, **options)
    session = onnx_session(path)
    return lambda x: session.run(None, {"x": x})[0]


def onnx_resnet(model, path):
    """It takes normalized pictures with their channels first."""
    from transformers import AutoModelForImageClassification as Network

    return onnx_from_torch(
        lambda: Network.from_pretrained(model, return_dict=False), (1, 3, 224, 224), path
    )


def onnx_encoder(model, example, path):
    from transformers import AutoModel

    return onnx_from_torch(lambda: AutoModel.from_pretrained(model).encoder, example, path)


def _write_gguf(model, path):
    """With no vocabulary. llama.cpp pairs neighbours in its rotations, so some rows move."""
    import gguf

    config = json.loads(Path(hf_hub_download(model, "config.json")).read_bytes())
    file, layers = gguf.GGUFWriter(path, "llama"), config["num_hidden_layers"]
    for setting, key in {
        "block_count": "num_hidden_layers",
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "layer_norm_rms_eps": "rms_norm_eps",
        "rope_freq_base": "rope_theta",
        "vocab_size": "vocab_size",
    }.items():
        getattr(file, f"add_{setting}")(config[key])
    file.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for key, x in load_file(hf_hub_download(model, "model.safetensors")).items():
        if "q_proj" in key or "k_proj" in key:
            x = x.reshape(-1, 2, half, x.shape[1]).swapaxes(1, 2).reshape(x.shape)
        file.add_tensor(names.get_name(key, [".weight"]), x.astype(np.float32))
    for part in ("header", "kv_data", "tensors"):
        getattr(file, f"write_{part}_to_file")()
    file.close()


class Llama:
    """llama.cpp, with weights of a `kind` such as "Q8_0" and its usual cache of float16."""

    def __init__(self, model, kind, folder, context, flash):
        import llama_cpp

        whole, path = folder / "F32.gguf", folder / f"{kind}.gguf"
        if not whole.exists():
            _write_gguf(model, whole)
        if not path.exists():
            options = llama_cpp.llama_model_quantize_default_params()
            options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
            llama_cpp.llama_model_quantize(bytes(whole), bytes(path), ctypes.byref(options))
        threads = {"n_threads": THREADS, "n_threads_batch": THREADS}
        self._model = llama_cpp.Llama(
            str(path), n_ctx=context, verbose=False, flash_attn=flash, **threads
        )
        self._logits = lambda: llama_cpp.llama_get_logits_ith(self._model.ctx, -1)

    def read(self, tokens, start):
        """The logits after these tokens, which follow the first `start` in its cache, or all."""
        if start is not None:
            self._model.n_tokens = start
        self._model.eval(tokens)
        return np.ctypeslib.as_array(self._logits(), (self._model.n_vocab(),))
