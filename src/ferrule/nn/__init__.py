"""What neural networks and array programs need beyond NumPy.

Each function takes traced arrays inside a trace, and plain ones outside.
"""

from ferrule.nn.activations import dropout, erf, gelu, one_hot, relu, sigmoid, silu
from ferrule.nn.convolution import avg_pool, conv, conv_transpose, fold, max_pool, windows
from ferrule.nn.prefixes import running
from ferrule.nn.products import contract, segmented_matmul, segmented_outer
from ferrule.nn.regions import assemble, dynamic_slice, dynamic_update_slice, pad
from ferrule.nn.rows import (
    attention,
    layer_norm,
    log_softmax,
    logsumexp,
    moments,
    rms_norm,
    rope,
    softmax,
    sparse_cross_entropy,
    top_k,
)

__all__ = [
    "assemble",
    "attention",
    "avg_pool",
    "contract",
    "conv",
    "conv_transpose",
    "dropout",
    "dynamic_slice",
    "dynamic_update_slice",
    "erf",
    "fold",
    "gelu",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "max_pool",
    "moments",
    "one_hot",
    "pad",
    "relu",
    "rms_norm",
    "rope",
    "running",
    "segmented_matmul",
    "segmented_outer",
    "sigmoid",
    "silu",
    "softmax",
    "sparse_cross_entropy",
    "top_k",
    "windows",
]
