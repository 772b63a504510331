"""PyTorch's operators, each with seeded arguments. A family is exported as one module."""

import logging

import torch
from torch.nn import functional as F

from support import normal

# pytest would record all of this log, which is long.
logging.getLogger("torch.__trace").disabled = True
aten = torch.ops.aten
INF, NAN = float("inf"), float("nan")


def t(*shape, seed=0):
    return torch.from_numpy(normal(*shape, seed=seed))


X, Y, ROW, CUBE = t(3, 4), t(3, 4, seed=1), t(4), t(2, 3, 4)
IMAGE, VOLUME, SOUND = t(2, 4, 7, 6), t(1, 2, 5, 4, 6), t(2, 4, 11)
POSITIVE, UNIT, ONE = X.abs() + 0.5, X.tanh() * 0.9, t()
WHOLE = torch.tensor([[7, -7, 0, 100], [-128, 127, 5, -1], [1, 2, -3, 4]], dtype=torch.int32)
DIVISOR = torch.tensor([2, -3, 5, -1])
BYTES, MASK = WHOLE.to(torch.uint8), X > 0
PLACES = torch.tensor([[2, 0, 1], [0, 0, 2]])
SPECIAL = torch.tensor([0.0, -0.0, INF, -INF, NAN, 1.0, -2.5, 0.5, 1.5, 1.0])
TIED = torch.tensor([[1.0, 3, 3, 0], [2, 2, 2, 2], [0, -1, -1, 5]])
GRID = t(2, 3, 5, 2)


def each(names, *args):
    return {name: (getattr(torch, name), *args) for name in names.split()}


def pairs(names, *args):
    """With the arguments as they are, and with a Python number last."""

    def both(name):
        return lambda x, y: (getattr(torch, name)(x, y), getattr(torch, name)(x, 3))

    return {f"{name} of {args[0].dtype}": (both(name), *args) for name in names.split()}


# fmt: off
SMOOTH = {
    "pointwise": {
        **each("abs neg sin cos tan sinh cosh tanh atan asinh exp expm1 erf sigmoid relu sign floor ceil round trunc", X),
        **each("log log2 log10 log1p sqrt rsqrt reciprocal", POSITIVE), **each("asin acos atanh", UNIT),
        **pairs("add sub mul div remainder fmod", X, POSITIVE), **each("atan2 maximum minimum hypot", X, ROW),
        "acosh": (lambda x: (x + 1).acosh(), POSITIVE),
        "alpha": (lambda x, y: (torch.add(x, y, alpha=2), torch.sub(x, 2, alpha=0.5), 1 - x, aten.add.Scalar(x, 2, 3), aten.sub.Scalar(x, 2), aten.mul.Scalar(x, 2), aten.div.Scalar(x, 2)), X, Y),
        "pow": (lambda x, y: (x**y, x**2, x**-0.5, x**1.7, 2**y), POSITIVE, Y),
        "clamp": (lambda x, y: (x.clamp(-0.5, 0.5), x.clamp(max=0), x.clamp(y - 1, y), x.clamp(1, -1)), X, Y),
        "activations": (lambda x: (F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.elu(x, 0.7), F.selu(x), F.leaky_relu(x, 0.2), F.hardtanh(x), F.hardswish(x), F.softplus(x), F.mish(x), F.glu(x), F.logsigmoid(x), F.prelu(x, x[0, :1]), F.softshrink(x), x.lerp(x * x, 0.3), x.addcmul(x, x), x.frac()), X),
        "kinks": (lambda x: F.relu(x) + F.hardtanh(x, 0, 3) + F.leaky_relu(x) + x.clamp(0, 3) + x.abs(), TIED),
        "where": (lambda x, y: (torch.where(x > 0, x, y), x.masked_fill(y > 0, -2), x.detach() * x), X, ROW),
        "complex": (lambda x: (torch.view_as_real(torch.view_as_complex(x.view(3, 2, 2)) * torch.polar(x[:, :2].abs(), x[:, 2:])), torch.complex(x, x * x).abs()), X),
    },
    "structure": {
        "views": (lambda x: (x.view(4, -1), x.permute(2, 0, 1), x[None].squeeze(), x.squeeze(0), x[:, :1].expand(2, 2, -1, 4), x.flip(0, 2), x.diagonal(1, 1, 2), x.repeat(2, 1, 1, 2), x.unfold(2, 2, 2), x.tril(-1), x.roll(1, 1), aten.alias(x).clone()), CUBE),
        "slices": (lambda x: (x[-1], x[:, 1:99:2], x[..., -9:-1], x[:, 2:1], *x.split([1, 3], 2), *x.chunk(2, 1), *x.unbind()), CUBE),
        "scatters": (lambda x, y: (x.select_scatter(y, 0, -1), x.slice_scatter(y[:2].expand(3, 2), 1, 1, None, 2), x.clone().copy_(y), aten.fill(x, 2) * x), X, ROW),
        "joins": (lambda x, y: (torch.cat([x, y.double(), x.new_zeros(0)], -1), torch.stack([x, y], 1)), X, Y),
        "pads": (lambda x, v: (F.pad(x, (1, -2, 0, 3), value=1.5), *(F.pad(a, widths, mode) for mode in ("reflect", "replicate") for a, widths in ((x[0], (2, 1)), (x, (1, 2, 3, 0)), (v, (1, 0, 2, 1, 1, 1)))), F.pad(x, (1, 1, 2, 0), "circular")), IMAGE, VOLUME),
        "as_strided": (lambda x: ((x * 2).as_strided((2, 2), (1, 5), 1), (x.T * 2).as_strided((3,), (4,)), x * x.stride(0) * x.numel()), X),
        "new": (lambda x: (x + torch.arange(1, 3, 0.5), x * torch.full((3, 1), 2), x + torch.full_like(x, 0.5), x * torch.scalar_tensor(3), torch.empty(3, 4).copy_(x), x.new_empty_strided((4,), (1,)).fill_(2) * x, x + torch.linspace(0, 1, 4) + torch.eye(3, 4)), X),
    },
    "indexing": {
        "index": (lambda x, i: (x[:, i], x[i[0, 1:] - 2, :, i[1, 1:]], x.index_select(2, i[0]), x[0].gather(1, i), x[0].gather(0, i)), CUBE, PLACES),
        "put": (lambda x, i, y: (x.index_put((i[0],), y), x.index_put((i, i), y[:3], True), x.index_copy(0, i[0], x * 2), x.index_add(0, i[1], x)), X, PLACES, ROW),
        "embedding": (lambda x, i: (F.embedding(i, x), F.embedding(i, x, padding_idx=2)), X, PLACES),
        "scatter": (lambda x, i, y: (x.scatter(1, i[:1], y[:1, :3]), x.scatter(1, i, 5.0), x.scatter_add(0, i, y[:2, :3]), *(x.scatter_reduce(0, i, y[:2, :3], kind, include_self=own) for kind in ("sum", "prod", "mean", "amax", "amin") for own in (True, False))), X, PLACES, Y),
        "masks": (lambda x, y: (x.masked_scatter(y > 0, y), x[y > 0].sum(), x.index_put((y > 0,), x[0, 0])), X, Y),
        "bags": (lambda x, i: [F.embedding_bag(i.ravel(), x, torch.tensor([0, 2, 2]), mode=mode, padding_idx=padding) for mode in ("sum", "mean", "max") for padding in (None, 0)], X, PLACES),
    },
    "reductions": {
        "plain": (lambda x: (x.sum(), x.sum((0, 2), True), x.mean(), x.mean(-1), x.prod(), x.prod(1), x.cumsum(1), x.cumprod(-1), x.var(1), x.var((0, 1), correction=0, keepdim=True), x.std(), x.logsumexp(1), x.norm(dim=1), F.normalize(x)), CUBE),
        "ties": (lambda x: (x.amax(1), x.amin(), x.max(), x.max(1).values, x.min(0, True).values, x.sort(stable=True, descending=True).values), TIED),
        "order": (lambda x: (x.sort(0).values, x.topk(2).values, x.topk(1, 0, False).values), X),
        "no axes": (lambda x: (x.sum(0), x.cumsum(0), x.max(0).values, x.softmax(0), x.sort().values, x.squeeze(0), x.flip(0)), ONE),
        "distances": (lambda x, y: (torch.cdist(x, y), torch.cdist(x, y, 1.0), torch.cdist(x, y, INF), F.pdist(x), F.pdist(x, 3)), X, Y),
        "fft": (lambda x: (torch.fft.rfft(x).abs(), torch.fft.irfft2(torch.fft.rfft2(x, norm="ortho") * 2j, (3, 4)), torch.fft.ifft(torch.fft.fft(x) ** 2).real), X),
    },
    "layers": {
        "products": (lambda x, y, c: (x @ y.T, c @ y.T, c.bmm(c.mT), torch.addmm(y[0, :3], x, y.T, beta=2, alpha=0.5), F.linear(c, x, y[:, 0]), torch.einsum("bij,kj->bki", c, x), x @ y[0]), X, Y, CUBE),
        "softmax": (lambda x: (x.softmax(1), x.log_softmax(0), F.cross_entropy(x[0], PLACES[0])), CUBE),
        "attention": (lambda x, b: [F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True, **options) for options in ({}, {"is_causal": True, "scale": 0.3}, {"attn_mask": b}, {"attn_mask": (b > 0) & (b[:, :1] > 0)})], IMAGE, t(7, 7)),
        "norms": (lambda x, g: (F.layer_norm(x, (7, 6)), F.layer_norm(x.mT[..., :4], (4,), g, g * 2), F.rms_norm(x[..., :4], (4,), g), F.group_norm(x, 2, g, g), F.instance_norm(x), F.batch_norm(x, ROW, ROW * ROW, g, g), F.batch_norm(x, None, None, g, training=True), F.dropout(x, 0.5, False)), IMAGE, ROW),
    },
    "images": {
        "conv": (lambda x, w: (F.conv2d(x, w, w[:, 0, 0, 0], (2, 1), (1, 0), (1, 2)), F.conv2d(x, w[:, :2], groups=2, padding="same"), F.conv2d(x, w[:4, :1], groups=4), F.conv2d(x[0], w)), IMAGE, t(6, 4, 3, 2)),
        "other ranks": (lambda s, v, w: (F.conv1d(s, w[:, :, 0, 0, :2].repeat(1, 2, 1), stride=3), F.conv3d(v, w, padding=1)), SOUND, VOLUME, t(3, 2, 2, 3, 2)),
        "transposed": (lambda x, w: (F.conv_transpose2d(x, w, w[0, :, 0, 0], 2, 1, (1, 0)), F.conv_transpose2d(x, w, groups=2, dilation=2), F.conv_transpose1d(x[0], w[..., 0].repeat(2, 1, 1)[:7], stride=3, output_padding=2)), IMAGE, t(4, 3, 3, 2)),
        "max pool": (lambda x, v: (F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x.round(), 2, ceil_mode=True), F.max_pool2d(x, 2, 1, dilation=2), F.max_pool2d(x[0], 2, 3, 1, ceil_mode=True), F.max_pool1d(x[0], 2), F.max_pool3d(v, 2)), IMAGE, VOLUME),
        "average pool": (lambda x, v: (F.avg_pool2d(x, 2), F.avg_pool2d(x, 3, 2, 1, True), F.avg_pool2d(x, 3, 2, 1, True, False), F.avg_pool2d(x, 2, divisor_override=3), F.avg_pool1d(x[0], 3, 2), F.avg_pool3d(v, 2, padding=1)), IMAGE, VOLUME),
        "adaptive": (lambda x, v: (F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, (3, 4)), F.adaptive_avg_pool2d(x, (9, 3)), F.adaptive_avg_pool1d(x[0], 4), F.adaptive_avg_pool3d(v, 3), F.adaptive_max_pool2d(x, (3, 4))), IMAGE, VOLUME),
        "patches": (lambda x: (F.fold(F.unfold(x, 3, 1, 1, 2) * 2, (7, 6), 3, 1, 1, 2), F.pixel_shuffle(x, 2)), IMAGE),
    },
    "resampling": {
        "nearest": (lambda x: (F.interpolate(x, scale_factor=2), F.interpolate(x, (5, 11)), F.interpolate(x, scale_factor=1.7), F.interpolate(x[0], 4, mode="nearest-exact")), IMAGE),
        "smooth": (lambda x, v: [*(F.interpolate(x, mode=mode, align_corners=aligns, **size) for mode in ("bilinear", "bicubic") for aligns in (True, False) for size in ({"size": (4, 13)}, {"scale_factor": 1.5})), F.interpolate(v, (3, 4, 9), mode="trilinear")], IMAGE, VOLUME),
        "grid": (lambda x, grid: [F.grid_sample(x, grid, mode, padding, aligns) for mode in ("bilinear", "nearest", "bicubic") for padding, aligns in (("zeros", False), ("border", True), ("reflection", True), ("reflection", False))], IMAGE, GRID),
    },
}
DISCRETE = {
    "promotion": {
        **pairs("add sub mul div remainder fmod floor_divide bitwise_and bitwise_or bitwise_xor eq ne lt le gt ge", WHOLE, DIVISOR),
        **pairs("add mul bitwise_and eq", MASK, ROW > 0), **pairs("add mul div lt", X.half(), Y.half()), **pairs("mul pow", POSITIVE.bfloat16(), ROW.bfloat16()),
        **each("logical_and logical_or logical_xor", X, WHOLE), **each("logical_not bitwise_not abs sign neg sqrt sum floor", WHOLE.abs()),
        "mixed": (lambda i, x, one: (i + x, i * 0.5, i + one.double(), x.half() * one.double(), i.byte() + i.char(), i < 2.5, x.half() + x.bfloat16(), i.long() / 3, i.bool() + 1, torch.where(i > 0, i, 0.5)), WHOLE, X, ONE),
        "wrapping": (lambda u: (u + 200, u - 3, u * 2, u > 100, u >> 1, u << 2, u.sum(), u.cumsum(0)), BYTES),
        "rounding modes": (lambda i, j, x: [torch.div(a, b, rounding_mode=mode) for mode in ("trunc", "floor", None) for a, b in ((i, j), (x, 0.3), (i, -2))], WHOLE, DIVISOR, X),
        "integer powers": (lambda i, j: (i**2, i.clamp(-2, 2) ** j, 2**j.abs(), i**0.0), WHOLE, DIVISOR),
        "casts": (lambda x: (x.int(), x.bool(), (x * 9).long().half(), x.view(torch.int32), x.bfloat16().float(), x.to(torch.float8_e4m3fn).float()), X),
    },
    "corners": {
        "special": (lambda x: (x.isnan(), x.isinf(), x.sign(), x.round(), x.relu(), x.clamp(0, 1), x.max(), x.argmax(), x.argmin(), x.maximum(x.flip(0)), x.nan_to_num(), F.hardtanh(x), F.silu(x), x**0.5, x**-0.5, x % 2), SPECIAL),
        "order": (lambda x: (*x.sort(stable=True), *x.sort(stable=True, descending=True), x.topk(3).values, *x.max(0), *x.min(0)), SPECIAL),
        "places": (lambda x: (x.argmax(1), x.argmin(0, True), x.max(1).indices, x.any(), x.any(1), x.bool().all(0), aten.any.dims(x, []), x.nonzero(), torch.bucketize(x, x[0].sort().values)), TIED),
        "masked rows": (lambda x: (x.softmax(1), x.log_softmax(1), torch.addmm(x[:, :2], x.isinf().float(), torch.ones(3, 2), beta=0)), torch.tensor([[-INF, -INF, -INF], [0, -INF, 1]])),
        "pool places": (lambda x: F.max_pool2d(x.round(), 3, 2, 1, return_indices=True), IMAGE),
        "empty": (lambda x: (x[:0].sum(0), x[:0].softmax(1), x[:, :0] @ x[:0], x[:0].mean()), X),
        "item": (lambda x, i: x * i[0, 0].item() + x[0, 0].item(), X, PLACES),
    },
}
# fmt: on
