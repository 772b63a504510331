"""Functions of whole rows: probabilities, normalization and ranking."""

from typing import Any

import numpy as np

from ferrule import dims, dtypes
from ferrule.composites.probabilities import Attention, Softmax, SparseCrossEntropy
from ferrule.control.checks import require
from ferrule.errors import ArgumentError, DTypeError, IndexingError, ShapeError
from ferrule.nn.activations import computed_wide, floats
from ferrule.numpy.grids import count_to
from ferrule.numpy.ordering import argsort
from ferrule.numpy.promotion import broadcast_shapes, integer, promote_strongly, traced
from ferrule.numpy.reductions import Reduction, detached, log_sum_exp, merge_last
from ferrule.numpy.statistics import mean_and_squares
from ferrule.numpy.taking import take_along_axis
from ferrule.numpy.ufuncs import as_mask
from ferrule.numpy.views import broadcast_to
from ferrule.ops.base import other_axes
from ferrule.ops.shape import inverse
from ferrule.trace.running import staged
from ferrule.trace.tracer import Traced, Tracer


def _masked(name: str, x: Traced, where: Any) -> Traced:
    return x if where is None else np.where(Tracer(as_mask(name, where)), x, -np.inf)


@staged
def softmax(x: Any, axis: Any = -1, where: Any = None) -> Any:
    """Returns exp(x) / sum(exp(x)) along `axis`, without overflow.

    Elements that are -inf, or at which `where` is false, give 0, even if that is a whole row.

    >>> fr.nn.softmax(np.zeros(3), where=np.array([True, True, False]))
    array([0.5, 0.5, 0. ])
    """

    def compute(x: Traced) -> Traced:
        x = _masked("softmax", x, where)
        axes = Reduction("softmax", x, axis).axes
        order = (*other_axes(x.ndim, axes), *axes)
        rows = Tracer(Softmax()(merge_last(x, axes).value))
        return rows.reshape([x.shape[each] for each in order]).transpose(inverse(order))

    return computed_wide(compute, x)


@staged
def log_softmax(x: Any, axis: Any = -1, where: Any = None) -> Any:
    """Returns the log of the softmax of `x` along `axis`. It is -inf where `where` is false.

    >>> fr.nn.log_softmax(np.zeros(2)).round(3)
    array([-0.693, -0.693])
    """

    def compute(x: Traced) -> Traced:
        x = _masked("log_softmax", x, where)
        top = np.max(detached(x), axis, keepdims=True, initial=-np.inf)
        lowered = x - np.where(top == -np.inf, 0, top)
        total = np.exp(lowered).sum(axis, keepdims=True)
        return lowered - np.log(np.where(total == 0, 1, total))

    return computed_wide(compute, x)


@staged
def logsumexp(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = None) -> Any:
    """Returns log(sum(exp(a))) without overflow. `axis`, `keepdims`, `where` are as in `np.sum`.

    >>> fr.nn.logsumexp(np.array([1000.0, 1000.0])).round(3).item()
    1000.693
    """
    x = _masked("logsumexp", floats(a), where)
    reduction = Reduction("logsumexp", x, axis, keepdims=keepdims)
    return reduction.finish(log_sum_exp(reduction, x))


@staged
def sparse_cross_entropy(logits: Any, labels: Any) -> Any:
    """Returns, for each row of `logits`, the negative log probability of its class in `labels`.

    >>> fr.nn.sparse_cross_entropy(np.zeros((1, 2)), np.array([0])).round(3)
    array([0.693])
    """
    logits, labels = traced(logits), traced(labels)
    shape = logits.shape
    if not dtypes.is_integer(labels.dtype):
        raise DTypeError(f"sparse_cross_entropy: the labels must be integers, not {labels.dtype}")
    if not shape or not dims.same(labels.shape, shape[:-1]):
        raise ShapeError(f"sparse_cross_entropy: labels {labels.shape} do not fit logits {shape}")
    labels = labels.astype(np.int64)
    inside = (labels >= 0) & (labels < shape[-1])
    message = f"sparse_cross_entropy: a label is not one of {shape[-1]} classes"
    require(inside.value, IndexingError, message)
    return computed_wide(lambda x: Tracer(SparseCrossEntropy()(x.value, labels.value)), logits)


def _for_each_head(x: Traced, query: Traced) -> Traced:
    own, wanted = (each.shape[-3] if each.ndim > 2 else 1 for each in (x, query))
    is_grouped = isinstance(own, int) and isinstance(wanted, int) and 1 < own < wanted
    return np.repeat(x, wanted // own, -3) if is_grouped and wanted % own == 0 else x


@staged
def attention(
    query: Any,
    key: Any,
    value: Any,
    bias: Any = None,
    mask: Any = None,
    *,
    scale: Any = None,
    is_causal: bool = False,
) -> Any:
    """Returns softmax(scale * query @ key.mT + bias) @ value, for arrays of [..., length, depth].

    `scale` defaults to 1 / sqrt(depth). A query attends to the keys where `mask` is true and, if
    `is_causal`, to no later key. `key` and `value` may have fewer heads than `query`: each then
    serves a group of consecutive query heads.

    >>> fr.nn.attention(*np.ones((3, 2, 5, 8)), is_causal=True).shape
    (2, 5, 8)
    """
    arrays = query, key, value = list(map(floats, promote_strongly(query, key, value)))
    shapes = [x.shape for x in arrays]
    if (
        min(map(len, shapes)) < 2
        or not dims.same(shapes[0][-1], shapes[1][-1])
        or not dims.same(shapes[1][-2], shapes[2][-2])
    ):
        raise ShapeError(f"attention: the query, key and value {shapes} do not fit each other")
    key, value = _for_each_head(key, query), _for_each_head(value, query)
    arrays, dtype, wide = [query, key, value], query.dtype, dtypes.widened(query.dtype)
    others = [] if bias is None else [traced(bias).astype(wide)]
    others += [] if mask is None else [Tracer(as_mask("attention", mask))]
    lead = broadcast_shapes("attention", *(x.shape[:-2] for x in (*arrays, *others)))
    if scale is None:
        depth = query.shape[-1]
        scale = (max(depth, 1) if isinstance(depth, int) else traced(depth)) ** -0.5
    arrays = [query.astype(wide) * traced(scale).astype(wide), key.astype(wide), value.astype(wide)]
    operands = [broadcast_to(x, lead + x.shape[-2:]) for x in arrays]
    operands += [broadcast_to(x, (*lead, query.shape[-2], key.shape[-2])) for x in others]
    return Tracer(Attention(bool(is_causal))(*(x.value for x in operands))).astype(dtype)


@staged
def moments(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
    """Returns the mean and the variance of `x`. `axis` and `keepdims` are as for `np.mean`.

    >>> fr.nn.moments(np.array([[1.0, 3.0]]), axis=1)
    (array([2.]), array([1.]))
    """
    x = floats(x)
    reduction, wide = Reduction("moments", x, axis, keepdims=keepdims), dtypes.widened(x.dtype)
    mean, squares = mean_and_squares(reduction, x.astype(wide))
    variance = squares / reduction.count(wide)
    return reduction.finish(mean.astype(x.dtype)), reduction.finish(variance.astype(x.dtype))


@staged
def layer_norm(
    x: Any, scale: Any = None, bias: Any = None, *, axis: Any = -1, epsilon: float = 1e-5
) -> Any:
    """Returns (x - mean) / sqrt(variance + epsilon) * scale + bias, normalized along `axis`.

    >>> fr.nn.layer_norm(np.array([1.0, 3.0]), epsilon=0)
    array([-1.,  1.])
    """

    def standardize(x: Traced) -> Traced:
        mean, variance = moments(x, axis, keepdims=True)
        return (x - mean) / np.sqrt(variance + epsilon)

    result = computed_wide(standardize, x)
    result = result if scale is None else result * scale
    return result if bias is None else result + bias


@staged
def rms_norm(x: Any, scale: Any = None, *, axis: Any = -1, epsilon: float = 1e-6) -> Any:
    """Returns x / sqrt(mean(x ** 2) + epsilon) * scale, normalized along `axis`.

    >>> fr.nn.rms_norm(np.array([2.0, -2.0]), epsilon=0)
    array([ 1., -1.])
    """
    result = computed_wide(lambda x: x / np.sqrt((x * x).mean(axis, keepdims=True) + epsilon), x)
    return result if scale is None else result * scale


@staged
def rope(
    x: Any, positions: Any = None, *, base: float = 10_000.0, interleaved: bool = False
) -> Any:
    """Applies rotary position embeddings to `x`, which is [..., length, depth].

    Pair `i` is the features `i` and `i + depth / 2` or, if `interleaved`, two neighbours. It is
    rotated by `position * base ** (-2 * i / depth)`. `positions` defaults to 0, 1, 2 and so on.

    >>> fr.nn.rope(np.array([[1.0, 0.0], [1.0, 0.0]])).round(2).tolist()
    [[1.0, 0.0], [0.54, 0.84]]
    """
    x = floats(x)
    if x.ndim < 2 or not isinstance(depth := x.shape[-1], int) or depth % 2:
        raise ShapeError(
            f"rope: needs [..., length, depth] with an even, fixed depth, not {x.shape}"
        )
    places = count_to(x.shape[-2]) if positions is None else traced(positions)
    if not dims.same(broadcast_shapes("rope", places.shape, x.shape[:-1]), x.shape[:-1]):
        raise ShapeError(f"rope: the positions {places.shape} do not fit {x.shape}")

    def compute(x: Traced) -> Traced:
        rates = (float(base) ** -(np.arange(0, depth, 2) / depth)).astype(x.dtype)
        angles = places[..., None].astype(x.dtype) * rates
        a, b = (x[..., ::2], x[..., 1::2]) if interleaved else np.split(x, 2, -1)
        pair = a * np.cos(angles) - b * np.sin(angles), b * np.cos(angles) + a * np.sin(angles)
        return np.stack(pair, -1 if interleaved else -2).reshape(x.shape)

    return computed_wide(compute, x)


@staged
def top_k(operand: Any, k: int, *, axis: int = -1) -> Any:
    """Returns the `k` largest values of `operand` along `axis`, descending, and their indices.

    NaN counts as largest, as in `argmax`. Among equal values the lower index comes first.

    >>> fr.nn.top_k(np.array([3, 9, 5]), 2)
    (array([9, 5]), array([1, 2]))
    """
    x = np.moveaxis(traced(operand), axis, -1)
    if not 0 <= integer("top_k", "k", k) <= x.shape[-1]:
        raise ArgumentError(f"top_k: cannot take {k} of {x.shape[-1]} elements")
    from_the_end = argsort(detached(x)[..., ::-1])
    places = (x.shape[-1] - 1) - from_the_end[..., x.shape[-1] - k :][..., ::-1]
    values = take_along_axis(x, places, mode="clip")
    return np.moveaxis(values, -1, axis), np.moveaxis(places, -1, axis)
