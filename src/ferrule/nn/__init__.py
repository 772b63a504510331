"""What neural networks and array programs need beyond NumPy.

Each function takes traced arrays inside a trace, and plain ones outside.
"""

from ferrule.nn.activations import erf, gelu, one_hot, relu, sigmoid
from ferrule.nn.convolution import avg_pool, conv, fold, max_pool, windows
from ferrule.nn.prefixes import running
from ferrule.nn.products import contract, segmented_matmul, segmented_outer
from ferrule.nn.regions import assemble, dynamic_slice, dynamic_update_slice, pad
from ferrule.nn.rows import (
    attention,
    layer_norm,
    log_softmax,
    logsumexp,
    moments,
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
    "running",
    "segmented_matmul",
    "segmented_outer",
    "sigmoid",
    "softmax",
    "sparse_cross_entropy",
    "top_k",
    "windows",
]
