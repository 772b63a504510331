"""A call of each array function in the manual of 2cbfd55, and the model that it stored."""

# ruff: noqa: E501 (tables, with one call on each line)

import inspect

import ml_dtypes
import numpy

import ferrule as fr
import ferrule.numpy as np
from ferrule import nn, random


def wave(*shape, phase=1.0):
    """Varied values that no change of NumPy's generators can alter."""
    steps = numpy.arange(numpy.prod(shape, dtype=int))
    return numpy.sin(phase + 1.7 * steps**1.5).reshape(shape).astype("float32")


ARRAYS = {
    "x": wave(3, 4), "y": wave(3, 4, phase=2), "p": wave(3, 4) / 3 + 0.5, "cube": wave(2, 4, 2),
    "v": wave(4), "u": wave(3, phase=2), "rising": numpy.float32([-1, -0.2, 0.3, 1]),
    "a": wave(4, 4) @ wave(4, 4).T + numpy.eye(4, dtype="float32"), "z": wave(3, 4) + 1j * wave(3, 4, phase=2),
    "i": numpy.arange(-5, 7).reshape(3, 4), "j": numpy.arange(12).reshape(3, 4) % 3 + 1,
    "k": numpy.array([2, 0, 1, 2]), "mask": wave(3, 4) > 0, "half": wave(3, 4).astype("float16"),
    "images": wave(2, 5, 5, 2), "kernel": wave(2, 2, 1, 4), "key": numpy.uint32([1, 2]),
}  # fmt: skip


def each(names, arguments):
    return [f"np.{name}({arguments})" for name in names.split()]


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def written(function, x, *args):
    function(x := x.copy(), *args)
    return x


#: NumPy gives the right value of each of these.
NUMPY = [
    *each("""absolute arccos arcsin arcsinh arctan arctanh cbrt ceil conjugate cos cosh deg2rad degrees exp exp2
        expm1 fabs floor frexp isfinite isinf isnan log log10 log1p log2 logical_not modf negative positive
        rad2deg radians reciprocal rint sign signbit sin sinh spacing sqrt square tan tanh trunc""", "p"),
    *each("""add arctan2 copysign divide divmod equal float_power floor_divide fmax fmin fmod greater
        greater_equal heaviside hypot less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor
        maximum minimum multiply nextafter not_equal power remainder subtract allclose array_equal isclose
        append kron inner vdot vecdot linalg.vecdot""", "p, y"),
    *each("""bitwise_and bitwise_or bitwise_xor gcd lcm left_shift right_shift floor_divide remainder
        power isin""", "i, j"),
    *each("bitwise_count invert", "i"),
    *each("""around round fix isneginf isposinf nan_to_num array asanyarray asarray ascontiguousarray copy
        from_dlpack ones_like zeros_like ndim shape size diagflat diagonal trace tril triu atleast_1d atleast_2d
        atleast_3d flip fliplr flipud matrix_transpose ravel rot90 squeeze transpose unstack all amax amin any
        argmax argmin count_nonzero max min nanargmax nanargmin nanmax nanmin nanprod nansum prod ptp sum average
        corrcoef cov mean median nanmean nanmedian nanstd nanvar std var cumprod cumsum diff gradient nancumprod
        nancumsum trapezoid sinc argsort lexsort sort histogram histogram_bin_edges linalg.diagonal
        linalg.matrix_norm linalg.matrix_transpose linalg.norm linalg.trace linalg.vector_norm linalg.pinv
        linalg.svdvals linalg.matrix_rank linalg.qr fft.rfft fft.rfft2 fft.rfftn fft.ihfft fft.fftshift
        fft.ifftshift""", "x"),
    *each("""absolute angle imag real iscomplex iscomplexobj isreal isrealobj exp log sqrt sin tanh fft.fft
        fft.fft2 fft.fftn fft.hfft fft.ifft fft.ifft2 fft.ifftn fft.irfft fft.irfft2 fft.irfftn""", "z"),
    *each("linalg.cholesky linalg.cond linalg.det linalg.eigvalsh linalg.inv linalg.slogdet", "a"),
    *each("dot matmul matvec linalg.matmul linalg.solve", "a, v"),
    *each("outer linalg.outer meshgrid convolve correlate polyval", "v, u"),
    *each("column_stack concatenate dstack hstack stack vstack block", "[x, y]"),
    *each("array_split dsplit hsplit split vsplit", "cube, 2"),
    *each("nanpercentile nanquantile percentile quantile", "x, 0.3"),
    *each("ones zeros eye identity tri arange fft.fftfreq fft.rfftfreq", "3"),
    *each("cumulative_prod cumulative_sum diag", "v"),
    *lines("""
        np.arccosh(p + 1)
        np.ldexp(x, j)
        np.choose(j - 1, [x, y, p])
        np.clip(x, -0.5, 0.5)
        np.select([mask, x > y], [x, y])
        np.where(mask, x, y)
        np.astype(x, "float64")
        np.can_cast(x.dtype, "float64"), np.result_type(x, i) == "float64"
        np.empty(3, like=x).shape, np.empty_like(x).shape
        np.full(3, x[0, 0]), np.full_like(x, 2)
        written(np.fill_diagonal, x, 5)
        np.indices((2, 3))
        np.linspace(v[0], v[1], 5), np.logspace(v[0], v[1], 5)
        np.broadcast_arrays(x, v), np.broadcast_to(v, (2, 4))
        np.expand_dims(x, 1), np.moveaxis(cube, 0, 2), np.reshape(x, (2, 6)), np.swapaxes(x, 0, 1)
        np.delete(v, 1), np.insert(v, 1, 5)
        np.pad(x, 1), np.repeat(x, 2, 0), np.resize(x, 14), np.roll(x, 1), np.tile(v, 2)
        np.cross(u, v[:3]), np.linalg.cross(u, v[:3])
        np.einsum("ij,jk,k->i", x, a, v)
        np.linalg.multi_dot([x, a, a]), np.vecmat(v, a)
        np.tensordot(x, y), np.linalg.tensordot(x, y)
        np.sort(np.linalg.eig(a)[0].real), np.sort(np.linalg.eigvals(a).real)
        abs(np.linalg.eigh(a)[1])
        abs(np.linalg.svd(x, full_matrices=False)[0])
        np.linalg.lstsq(x.T, v)[0]
        np.linalg.matrix_power(a, 3)
        np.linalg.tensorinv(a, 1), np.linalg.tensorsolve(a, v)
        np.interp(u, rising, v)
        np.lib.stride_tricks.sliding_window_view(v, 2)
        np.compress([True, False, True], x, 0), np.extract([1, 0, 1, 1], v)
        written(np.copyto, x, y), written(np.put, x, k[:3], u), written(np.putmask, x, mask, y)
        written(np.put_along_axis, x, k[None], v, 0)
        np.take(v, k), np.take_along_axis(x, j, 1)
        np.argpartition(v, 1)[1], np.partition(v, 1)[1]
        np.digitize(x, rising), np.searchsorted(rising, x)
        np.bincount(k, v, minlength=3)
        np.histogram(v, 3, (-1, 1), weights=rising)
        np.unravel_index(k, (2, 2))
        np.add(x, y, out=x.copy(), where=mask), np.add(x, y, dtype="float64")
        np.add.reduce(x), np.add.accumulate(x), np.add.reduceat(v, [0, 2]), np.add.outer(u, v)
        written(np.add.at, v, k, rising)
        np.quantile(x, 0.3, axis=1, method="lower")
        np.linalg.norm(v) ** 2, np.std(x) ** 2, np.hypot(x, y) ** 2
        abs(z) ** 2
        half.max(), half.sum(), half @ half.T
        np.log(p) * 0.4342944819032518
        x[1:, ::-2], x[k], x[:, k], x.T.reshape(-1), x.mean(0), x.sum(where=mask)
    """),
]  # fmt: skip

#: NumPy lacks these, so the right values are the stored ones.
OWN = lines("""
    np.nonzero(mask, size=9, fill_value=1), np.flatnonzero(mask, size=9), np.argwhere(mask, size=9)
    np.unique(k, size=4, fill_value=7), np.unique_all(k, size=4), np.unique_counts(k, size=4)
    np.unique_inverse(k, size=4), np.unique_values(k, size=4), np.bincount(k, length=2)
    np.sort(x, descending=True), np.argsort(x, descending=True)
    np.fft.fftfreq(4, dtype="float32"), np.fft.rfftfreq(4, dtype="float32")
    np.linalg.lu(a=a)
    np.linalg.solve_triangular(a=a, b=v, trans="T", lower=True, unit_diagonal=True)
    fr.at(x)[k].set(v), fr.at(x)[k].add(v, mode="drop"), fr.at(x)[k].max(v, mode="clip")
    fr.at(x)[k[:3]].min(v, unique_indices=True), fr.at(x)[k + 1].get(mode="fill", fill_value=9)
    nn.relu(x=x), nn.sigmoid(x=x), nn.erf(x=x)
    nn.gelu(x), nn.gelu(x=x, approximate=False)
    nn.one_hot(x=k, num_classes=3, dtype="float64", axis=0)
    nn.softmax(x), nn.softmax(x=x, axis=0, where=mask), nn.log_softmax(x=x, axis=1, where=j > 1)[:, 1]
    nn.logsumexp(a=x, axis=1, keepdims=True, where=j > 1)
    nn.sparse_cross_entropy(logits=x, labels=k[:3])
    nn.attention(query=x, key=y, value=p, bias=a[:3, :3], mask=mask[:, :3], scale=0.3, is_causal=True)
    nn.moments(x=x, axis=1, keepdims=True), nn.layer_norm(x=x, scale=v, bias=v, axis=-1, epsilon=1e-3)
    nn.top_k(operand=x, k=2, axis=0)
    nn.contract(x=x, y=y, contracting=[(1, 1)], batch=[(0, 0)], dtype="float64", initial=1)
    nn.contract(i.astype(ml_dtypes.int4), v, [(1, 0)], x_scale=half[:, :2], y_scale=v[:2])
    nn.segmented_matmul(x=x, w=cube, offsets=[0, 1, 3]), nn.segmented_outer(x=x, y=y, offsets=[0, 1, 3])
    nn.conv(x=images, w=kernel, stride=2, padding="same", dilation=2, groups=2)
    nn.max_pool(images, 2)
    nn.max_pool(x=images, window=2, stride=1, padding="same")
    nn.avg_pool(x=images, window=2, stride=1, padding=[(1, 0), (0, 1)])
    nn.fold(x=nn.windows(x=x, size=2, step=1, dilation=2, axis=1), length=4, step=1, dilation=2, axis=1)
    nn.pad(operand=v, padding_value=1, padding_config=[(1, -1, 1)])
    nn.assemble(shape=(5,), pieces=[(np.s_[1:4], u)], fill_value=2, dtype="float64")
    nn.dynamic_slice(operand=v, start_indices=[k[0]], slice_sizes=[3], mode="clip")
    nn.dynamic_update_slice(operand=v, update=u, start_indices=[k[2]], mode=None)
    [nn.running(x=x, kind=kind, axis=1) for kind in ("sum", "prod", "max", "min", "logaddexp", "moments")]
    nn.running(x, "argmin"), nn.running(y, "argmax", initial=nn.running(x, "argmax")[0])
    random.key(seed=3), random.split(key=key, num=3), random.fold_in(key=key, data=2)
    random.bits(key=key, shape=(2,), dtype="uint8")
    random.uniform(key, (3,))
    random.uniform(key=key, shape=(3,), dtype="float64", minval=-2, maxval=3)
    random.normal(key=key, shape=(3,), dtype="float32")
    random.integers(key=key, shape=(3,), minval=1, maxval=9, dtype="int32")
    random.bernoulli(key=key, p=0.3, shape=(5,))
    random.categorical(key=key, logits=x, axis=1, shape=(2, 3))
    random.permutation(key=key, x=x, axis=1), random.permutation(key, 4)
    [p.astype(name) * p.astype(name) for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu", "float4_e2m1fn")]
    [j.astype(name) for name in ("int4", "uint4")]
    [mask.astype(name) for name in ("int1", "uint1")]
    fr.scan(lambda h, row: (np.tanh(h @ a + row), np.log10(h * h + 1)), v, x)
    fr.while_loop(lambda h: h.sum() < 9, lambda h: np.cosh(h) + h @ a / 9, abs(v))
    fr.cond(v[0] > 0, np.log2, np.exp2, p), fr.switch(k[2], [np.sinh, np.arctan], x)
    fr.vmap(fr.remat(lambda row: np.tanh(row @ a)))(x)
""")  # fmt: skip


def call(expression, namespace=np):
    """The function that an expression is of the arrays that it names, and those arrays."""
    code = compile(expression, "<released>", "eval")
    inner = [each for each in code.co_consts if inspect.iscode(each)]
    names = [name for name in ARRAYS if any(name in each.co_names for each in (code, *inner))]
    scope = {"np": namespace, "fr": fr, "nn": nn, "random": random, "ml_dtypes": ml_dtypes}
    function = eval(f"lambda {', '.join(names)}: ({expression})", {**scope, "written": written})
    return function, [ARRAYS[name] for name in names]


def leaves(nest):
    return [x for y in nest for x in leaves(y)] if isinstance(nest, tuple | list) else [nest]


def lowered(expression, variant):
    """The portable text of a call, of its gradient, or of it with a symbolic first axis."""
    function, arrays = call(expression)
    if variant == "symbolic":
        rows = fr.Dim("rows", min=3, max=64)
        arrays = [fr.Spec((rows, 4), x.dtype) if x.shape == (3, 4) else x for x in arrays]

    def total(*arrays):
        results = map(np.asarray, leaves(function(*arrays)))
        return sum(np.sin(y.real).sum() for y in results if y.dtype.kind in "fc")

    if variant == "gradient":
        inexact = tuple(n for n, x in enumerate(arrays) if x.dtype.kind in "fc")
        return fr.lower(fr.grad(total, inexact), *arrays)
    return fr.lower(function, *arrays)


WEIGHTS = {"layers": [{"w": wave(4, 4, phase=n), "b": wave(4, phase=n)} for n in (1, 2)]}
STATE = {"calls": numpy.int64(0), "total": numpy.zeros(4, "float32")}
ROWS = fr.Spec((fr.Dim("rows", max=100), 4), "float32")


def predict(weights, state, x):
    fr.check(abs(x) < 100, "the input is too large")
    for layer in weights["layers"]:
        x = np.tanh(x @ layer["w"] + layer["b"])
    return {"calls": state["calls"] + 1, "total": state["total"] + x.sum(0)}, nn.softmax(x)


def decibels(weights, state, x):
    return state, {"level": 10 * np.log10(x * x + wave(80) ** 2), "peak": abs(x).max()}


def exporter():
    """That of model.ferrule."""
    exporter = fr.Exporter(weights=WEIGHTS, state=STATE)
    exporter.add("predict", predict, ROWS)
    exporter.add("decibels", decibels, wave(80), examples=[(wave(80, phase=2),)])
    return exporter


def loss(weights, x):
    return -np.log2(predict(weights, STATE, x)[1][:, 0]).mean()
