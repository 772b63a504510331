"""Architectures from transformers and timm, small and seeded, agree with PyTorch at any batch."""

import sys
from unittest import mock

import numpy as np
import pytest

import ferrule as fr
from support import alone, assert_same, leaves

pytestmark = pytest.mark.slow
torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from test_from_torch import BATCH, arrays, t  # noqa: E402

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
BLOCKS = SIZES | {"intermediate_size": 48}
PATCHES = {"image_size": 32, "patch_size": 8}
TWO_STACKS = {"d_model": 32} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 2, "attention_heads": 4, "ffn_dim": 48}.items()
}
WORDS = {"vocab_size": 99, "pad_token_id": 1, "bos_token_id": 2, "eos_token_id": 3}
CONVOLUTIONS = {"conv_dim": (16, 16), "conv_stride": (5, 2), "conv_kernel": (10, 3)}


def tokens(batch):
    return torch.randint(4, 99, (batch, 11), generator=torch.Generator().manual_seed(batch))


def text(batch):
    lengths = 11 - torch.arange(batch)[:, None]
    return {"input_ids": tokens(batch), "attention_mask": (torch.arange(11) < lengths).long()}


def translation(batch):
    return text(batch) | {"decoder_input_ids": tokens(batch)[:, :5].clone()}


def images(batch, side=32):
    return {"pixel_values": t(batch, 3, side, side)}


def speech(batch):
    return {"input_features": t(batch, 8, 40), "decoder_input_ids": tokens(batch)}


def waves(batch):
    return {"input_values": t(batch, 400)}


def hub(name, inputs, **sizes):
    def build():
        config = transformers.AutoConfig.for_model(name, use_cache=False, **sizes)
        return transformers.AutoModel.from_config(config)

    return build, inputs


def from_timm(name, **options):
    def build():
        # timm needs torchvision only to load pictures, and that needs a CUDA build of PyTorch.
        parts = "", ".ops", ".ops.misc", ".transforms", ".transforms.functional", ".datasets"
        names = [f"torchvision{x}" for x in (*parts, ".models", ".models.feature_extraction")]
        absent = {x: mock.MagicMock(FrozenBatchNorm2d=type("Frozen", (), {})) for x in names}
        sys.modules.update(absent)
        try:
            timm = pytest.importorskip("timm")
        finally:
            for each in absent:
                del sys.modules[each]
        return timm.create_model(name, num_classes=0, **options)

    return build, lambda batch: {"x": t(batch, 3, 64, 64)}


# fmt: off
ARCHITECTURES = {
    "BERT": hub("bert", text, **BLOCKS, **WORDS),
    "DistilBERT": hub("distilbert", text, dim=32, n_layers=2, n_heads=4, hidden_dim=48, **WORDS),
    "DeBERTa-v2": hub("deberta-v2", text, relative_attention=True, pos_att_type=["p2c", "c2p"], position_buckets=8, **BLOCKS, **WORDS),
    "GPT-2": hub("gpt2", text, n_embd=32, n_layer=2, n_head=4, **WORDS),
    "Llama": hub("llama", text, num_key_value_heads=2, **BLOCKS, **WORDS),
    "T5": hub("t5", translation, d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4, **WORDS),
    "BART": hub("bart", translation, **TWO_STACKS, **WORDS),
    "ViT": hub("vit", images, **BLOCKS, **PATCHES),
    "DINOv2": hub("dinov2", images, image_size=56, patch_size=8, **SIZES),
    "Swin": hub("swin", images, image_size=32, patch_size=2, embed_dim=16, depths=[2, 2], num_heads=[2, 4], window_size=4),
    "ConvNeXt": hub("convnext", images, num_stages=2, hidden_sizes=[16, 32], depths=[1, 2], layer_scale_init_value=0.5),
    "ResNet": hub("resnet", images, embedding_size=16, hidden_sizes=[32, 64], depths=[1, 2]),
    "MobileNetV2": hub("mobilenet_v2", images, depth_multiplier=0.25),
    "SegFormer": hub("segformer", images, num_encoder_blocks=2, depths=[1, 1], sr_ratios=[2, 1], hidden_sizes=[16, 32], patch_sizes=[7, 3], strides=[4, 2], num_attention_heads=[1, 2], mlp_ratios=[2, 2]),
    "EfficientNet": from_timm("efficientnet_b0"),
    "RegNet": from_timm("regnety_002"),
    "MLP-Mixer": from_timm("mixer_s32_224", img_size=64),
    "Whisper": hub("whisper", speech, num_mel_bins=8, max_source_positions=20, decoder_start_token_id=2, **TWO_STACKS, **WORDS),
    "wav2vec2": hub("wav2vec2", waves, num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=2, **CONVOLUTIONS, **BLOCKS),
    "AST": hub("audio-spectrogram-transformer", lambda batch: {"input_values": t(batch, 40, 24)}, max_length=40, num_mel_bins=24, **BLOCKS),
    "Qwen3": hub("qwen3", text, num_key_value_heads=2, head_dim=8, **BLOCKS, **WORDS),
    "Gemma 2": hub("gemma2", text, num_key_value_heads=2, head_dim=8, sliding_window=4, **BLOCKS, **WORDS),
    "ALBERT": hub("albert", text, embedding_size=16, **BLOCKS, **WORDS),
    "MPNet": hub("mpnet", text, **BLOCKS, **WORDS),
    "BEiT": hub("beit", images, use_relative_position_bias=True, **BLOCKS, **PATCHES),
    "MobileViT": hub("mobilevit", lambda batch: images(batch, 64), initializer_range=0.3, hidden_sizes=[16, 16, 16], neck_hidden_sizes=[8, 8, 8, 16, 16, 16, 32]),
    "PoolFormer": hub("poolformer", images, depths=[1, 1, 1, 1], hidden_sizes=[8, 16, 16, 32]),
    "DenseNet": from_timm("densenet121", block_config=(2, 2, 2, 2)),
    "WavLM": hub("wavlm", waves, num_conv_pos_embeddings=16, num_conv_pos_embedding_groups=2, **CONVOLUTIONS, **BLOCKS),
    "Speech2Text": hub("speech_to_text", lambda batch: {"input_features": t(batch, 40, 8), "decoder_input_ids": tokens(batch)}, input_feat_per_channel=8, conv_channels=16, **TWO_STACKS, **WORDS),
}
# fmt: on


class ByName(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, inputs):
        return self.model(**inputs)


def with_statistics(model, inputs):
    """Without them, the activations of a deep convolutional network fade to nothing."""
    for each in model.modules():
        if isinstance(each, torch.nn.BatchNorm2d):
            each.momentum = 1.0
    with torch.no_grad():
        model.train()(inputs)
    return model.eval()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_architecture_agrees_from_a_bundle(name, tmp_path):
    torch.manual_seed(0)
    build, inputs = ARCHITECTURES[name]
    model = with_statistics(ByName(build()), inputs(8))
    shapes = [{key: {0: BATCH} for key in inputs(2)}]
    function, weights, _ = fr.from_torch(model, inputs(2), dynamic_shapes=shapes)
    (exporter := fr.Exporter(weights)).add("main", function, *function.args, examples=())
    exporter.save(tmp_path, alone("cpu"))
    bundle = fr.load(tmp_path)
    for batch in 1, 3:
        expected = arrays(torch.utils._pytree.tree_leaves(model(inputs(batch))))
        assert all(np.ptp(y) > 1e-3 for y in expected)
        assert_same(leaves(bundle.main(arrays(inputs(batch)))), expected, 5e-4)
