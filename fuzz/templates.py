"""The statements that programs are made of.

`{a|b}` is a choice. Any other `{field}` is an expression on the attributes of `fields.Fields`.
Each gives a new variable, unless it is among the writes.
"""

from fuzz.aimed import AIMED, FUSED_WRONGLY

UNARY = (
    "absolute|negative|positive|sign|square|sqrt|reciprocal|floor|ceil|rint|trunc|fabs|conjugate|"
    "isnan|isinf|isfinite|signbit|logical_not|invert|bitwise_count|deg2rad|rad2deg|real|imag|"
    "isposinf|isneginf|nan_to_num|fix"
)
ELEMENTARY = (
    "exp|exp2|expm1|log|log2|log10|log1p|sin|cos|tan|tanh|sinh|cosh|arcsin|arccos|arctan|arcsinh|"
    "arccosh|arctanh|cbrt|sinc|spacing"
)
BINARY = (
    "maximum|minimum|fmax|fmin|copysign|heaviside|logical_and|logical_or|logical_xor|isclose|"
    "bitwise_and|bitwise_or|bitwise_xor|left_shift|right_shift|nextafter"
)
COSTLY_BINARY = "power|float_power|arctan2|hypot|logaddexp|logaddexp2|fmod|remainder|floor_divide"
COMBINING = "add|multiply|maximum|minimum|logical_or|bitwise_xor"

ELEMENTWISE = {
    "{x} {+|-|*|*|/} {y}": 14,
    "{y} {+|-|*|/} {x}": 5,
    "{x} {<|<=|>|>=|==|!=} {y}": 6,
    f"np.{{{UNARY}}}({{x}})": 12,
    f"np.{{{ELEMENTARY}}}({{x}})": 5,
    f"np.{{{BINARY}}}({{x}}, {{y}})": 10,
    f"np.{{{COSTLY_BINARY}}}({{x}}, {{y}})": 3,
    "{integer} {//|%|<<|>>} {operand(x.shape, x.dtype)}": 3,
    "{x}.astype({dtype})": 12,
    "{x}.view({same_width})": 1,
    "{x} ** {2|3|0.5|-1|0}": 2,
    "np.where({mask}, {x}, {y})": 4,
    "np.where({x} > 0, {y}, {z})": 2,
    "np.clip({x}, {{y}|0|None}, {{z}|1})": 2,
    "np.round({x}, {-1|0|1})": 1,
    "np.{add|multiply|subtract}({x}, {y}, dtype={dtype})": 1,
    "np.{frexp|modf}({x})[{0|1}]": 0.5,
    "np.divmod({x}, {y})[{0|1}]": 0.3,
    "np.ldexp({x}, {places(40, x.shape)})": 0.3,
    "np.{gcd|lcm}({integer}, {operand(x.shape, x.dtype)})": 0.1,
    "np.select([{mask}, {x} > 0], [{x}, {y}], {z})": 0.3,
    "np.polyval({new((3,))}, {x})": 0.3,
    "fr.nn.{relu|sigmoid|erf|gelu}({x})": 0.7,
    "sum([{many}], {x})": 0.1,
}
VIEWS = {
    "{x}[{index}]": 14,
    "{x}[{index}][{::-1|::-2|1:|:1|None}]": 2,
    "{x}.T": 3,
    "np.transpose({x}, {permutation})": 2,
    "np.{swapaxes|moveaxis}({x}, {axis}, {other_axis})": 1,
    "{x}.reshape({reshaped})": 4,
    "np.{ravel|squeeze|atleast_2d|atleast_3d|fliplr|flipud|rot90|matrix_transpose|copy}({x})": 2,
    "np.flip({x}, {axes})": 2,
    "np.expand_dims({x}, {axis})": 1,
    "np.broadcast_to({x}, ({size}, *{x}.shape))": 2,
    "np.{diagonal|diag|tril|triu|trace}({x}, {-1|0|1})": 2,
    "np.lib.stride_tricks.sliding_window_view({x}, {1|2|3}, {axis})": 0.5,
    "np.array_split({x}, {2|3}, {axis})[{0|1}]": 0.5,
}
JOINING = {
    "np.concatenate([{x}, {same}{|, {x}}], {axis})": 2,
    "np.{stack|hstack|vstack|dstack|column_stack}([{x}, {same}])": 1,
    "np.pad({x}, ({0|1|2}, {0|1|3}){||, 'edge'|, 'reflect'|, 'wrap'|, constant_values=2})": 1,
    "np.roll({x}, {-3|1|2}, {axis})": 0.7,
    "np.{repeat|tile}({x}, {0|2|3})": 0.7,
    "np.repeat({x}, 2, {axis})": 0.4,
    "np.{delete({x}, 0|insert({x}, 1, 7|append({x}, {same}}, {axis})": 0.5,
    "np.resize({x}, ({size}, 2))": 0.3,
    "np.{zeros_like({x})|ones_like({x})|full_like({x}, 3)}": 0.7,
    "np.{eye|tri|arange}({x}.shape[{axis}], dtype={dtype}, like={x})": 1.5,
    "fr.numpy.linspace(0, {x}, {2|5})": 0.2,
    "np.meshgrid({vector}, {new((size,))})[{0|1}]": 0.2,
    "np.diff({x}, {1|2}, {axis})": 0.6,
    "np.{gradient|trapezoid}({x}, axis={axis})": 0.2,
    "fr.nn.pad({x}, 1, [({-1|0|2}, 1, {0|1})] * {x}.ndim)": 0.2,
}
REDUCTIONS = {
    "np.{sum|sum|max|min|prod|mean|any|all}({x}, axis={axes}{||, keepdims=True})": 12,
    "np.{sum|prod|mean}({x}, axis={axes}, {where={mask}|dtype={dtype}})": 1,
    "np.{max|min}({x}, axis={axes}, initial=1, where={mask})": 0.5,
    "np.{argmax|argmin}({x}, axis={{axis}|None})": 1.5,
    "np.{var|std|ptp|count_nonzero|nansum|nanmax|nanmin|nanprod|nanmean|nanvar}({x}, axis={axes})": 1.2,
    "np.{nanargmax|nanargmin}({x}, axis={axis})": 0.1,
    "np.average({x}, {axis}, {same})": 0.1,
    "np.linalg.norm({x}, {None|1|np.inf}, {axis})": 0.4,
    "np.logical_not(np.{allclose|array_equal}({x}, {same}))": 0.2,
    f"np.{{{COMBINING}}}.{{reduce|reduce|accumulate}}({{x}}, {{axis}})": 0.7,
    "np.{add|maximum}.reduceat({x}, [0, 1, 0], {axis})": 0.05,
    "np.{cumsum|cumsum|cumprod|nancumsum}({x}, {axis})": 0.8,
    "fr.nn.running({x}, {'max'|'min'|'logaddexp'|'argmax'}, axis={axis})[1]": 0.1,
    "fr.nn.{softmax|log_softmax|logsumexp|layer_norm}({real}, axis={axis})": 0.5,
}
PRODUCTS = {
    "{x} @ {new((x.shape[-1], size))}": 3,
    "{x} @ {new(x.shape[-1:])}": 1,
    "{new((size, x.shape[-2]))} @ {x}": 1,
    "{x}{|.astype({dtype})} @ {same}.mT": 1.5,
    "np.{dot|inner|vecdot|vdot}({x}, {same})": 1,
    "np.{outer|kron|multiply.outer|subtract.outer}({x}, {new((size,))})": 0.5,
    "np.tensordot({x}, {same}, ([{axis}], [{axis}]))": 0.5,
    "np.einsum({'...i,...i'|'i...,i...->...'|'ij,kj->ki'|'bij,bkj->bik'|'ij,ij->'}, {x}, {same})": 1,
    "np.cross({x}, {same})": 0.1,
    "np.{cov|corrcoef}({x})": 0.1,
    "np.{convolve|correlate}({vector}, {new((3,))}, {'full'|'same'|'valid'})": 0.2,
    "fr.nn.conv({real}, {new((2,) * (x.ndim - 2) + (x.shape[-1], size), x.dtype)}, stride={1|2}, padding={'same'|'valid'})": 0.2,
    "fr.nn.{max_pool|avg_pool}({real}, 2, stride={1|2}, padding={'same'|'valid'})": 0.2,
    "np.maximum({real} @ {new((4 + size, x.shape[-1]), 'float16')}.T + {new((4 + size,))}, 0)": 0.5,
    "fr.nn.conv({real}, {new((2,) * (x.ndim - 2) + (1, x.shape[-1]), x.dtype)}, groups={x.shape[-1]})": 0.1,
    "fr.nn.fold({real}[..., None] * {new((17,))}, {2 * x.shape[-1] + 15}, step=2)": 0.2,
    "fr.nn.attention({real}, {x}, {new(x.shape, x.dtype)}, is_causal={True|False})": 0.05,
}
INDEXING = {
    "{x}[{fancy}]": 3,
    "np.take({x}, {places(x.shape[axis])}, {axis})": 0.5,
    "np.take({x}, {places(40)}, {axis}, mode={'clip'|'wrap'})": 0.7,
    "np.take_along_axis({x}, {places(x.shape[axis], x.shape)}, {axis})": 0.4,
    "fr.at({x})[{places(100)}].get('fill', fill_value=1)": 0.5,
    "fr.at({x})[{index}].{set|set|add|max}({part(index)})": 2,
    "fr.at({x})[{fancy}].{set|add|add|max|min}({part(fancy)})": 1.2,
    "fr.at({x})[{{index}].set({part(index)}|{fancy}].set({part(fancy)}}) * {np.flip({x})|{x}[::-1]|{x}|np.sum({x}, 0)}": 2,
    "fr.at({x})[{places(100)}].{set|add}(1, mode={'drop'|'clip'})": 0.5,
    "fr.nn.dynamic_slice({vector}, [{places(9, ())}], [1], mode='clip')": 0.1,
    "fr.nn.one_hot({integer}, {size})": 0.1,
    "fr.nn.sparse_cross_entropy({real}, abs({places(x.shape[-1] - 1, x.shape[:-1])}))": 0.05,
    "np.choose({mask}, [{x}, {y}])": 0.1,
    "np.{sort({x}, {axis})|argsort({x}, {axis}, kind='stable')}": 0.5,
    "np.{median({x}|nanmedian({x}|quantile({x}, 0.3}, axis={axis})": 0.08,
    "np.lexsort([{vector}, {same}])": 0.03,
    "fr.nn.top_k({x}, 1)[{0|1}]": 0.05,
    "np.searchsorted(np.arange(-2, 3), {x}, {'left'|'right'})": 0.1,
    "np.isin({x}, {new((size,))})": 0.1,
    "np.interp({x}, np.arange(-1.0, 2), {new((3,))})": 0.05,
    "np.bincount({vector} > 0, minlength=2)": 0.15,
    "np.histogram({x}, np.arange(-2, 3))[0]": 0.03,
    "fr.numpy.{flatnonzero|unique}({x}, size=3)": 0.06,
    "fr.random.{bits|uniform}(fr.random.key({places(99, ())}), ({size},))": 0.05,
}
#: One value reaches the result in two ways, which is where IREE's fusion goes wrong.
REUSE = {
    "{x} {-|*|==} np.{sum|max|mean}({x}, axis={axes}, keepdims=True)": 4,
    "{y} {+|*} np.{sum|min}({x}, axis={axis}, keepdims=True)": 1,
    "{x} - {x}.sum({axis}, keepdims=True) * {x}.max({other_axis}, keepdims=True)": 1,
    "(lambda s: s[..., None] {-|*|<} s[..., None, :])({x}{||.sum({axis})|.max({axis})})": 2,
    "{x} {+|*|-} {x}{.T|.mT|[::-1]|[..., ::-1]|[:1]|[..., -1:]|[0]}": 3,
    "{x}{[1:] - {x}[:-1]|[..., 1:] * {x}[..., :-1]}": 1,
    "{x}{.mT @ {x}| @ {x}.mT| @ {x}}": 1.5,
    "{x} {-|*} ({x} @ {new(x.shape[-1:])})[..., None]": 0.5,
    "{x} {-|*} ({new(x.shape[-2:-1])} @ {x})[..., None, :]": 0.5,
}
#: These compile slowly. Each result is one whose signs and order NumPy does not leave open.
SCIENCE = {
    "np.fft.{fft|ifft|rfft|irfft|hfft}({x}, {None|None|4|7}, {axis}, {None|'ortho'})": 0.25,
    "np.fft.{fft2|rfftn|fftshift}({x})": 0.06,
    "np.{angle|conj}({x} * (1 + 2j))": 0.2,
    "np.linalg.{det|inv|cholesky}({definite})": 0.06,
    "np.linalg.solve({definite}, {x})": 0.03,
    "np.linalg.{slogdet({definite})[1]|eigvalsh({definite})|svdvals({matrix})}": 0.04,
    "abs(np.linalg.qr({definite}, 'r'))": 0.015,
    "np.linalg.matrix_power({x}, {0|2|3})": 0.03,
    "fr.nn.segmented_matmul({real}, {new((2, x.shape[-1], size), x.dtype)}, np.arange(3))": 0.02,
}
#: Here `x` is an array that may be written.
WRITES = {
    "{x}[{index}] = {part(index)}": 5,
    "{x}[{index}] {+|-|*}= {part(index)}": 2,
    "{x} {+|-|*}= {operand(x.shape, x.dtype)}": 2,
    "{x}[{1:] = {x}[:-1|:-1] = {x}[1:|...] = {x}[::-1|1:, :2] = {x}[:-1, :2|...] = {x}.T[...}]": 1.5,
    "{x}[{fancy}] {|+}= {part(fancy)}": 1,
    "{x}[{{mask}|{x} > 0}] = {0|1}": 1,
    "np.{add|maximum|multiply}({x}, {y}, out={x}{|, where={mask}})": 1,
    "np.{add|maximum}.at({x}, {places(x.shape[0])}, 1)": 0.3,
    "np.{copyto({x}, {y}, 'unsafe', {mask}|putmask({x}, {mask}, 1|fill_diagonal({x}, 1})": 0.5,
    "np.put({x}, {places(x.size)}, 1)": 0.1,
}
EXPRESSIONS = ELEMENTWISE | VIEWS | JOINING | REDUCTIONS | PRODUCTS | INDEXING | REUSE | SCIENCE
EXPRESSIONS |= dict.fromkeys([*AIMED.values(), *FUSED_WRONGLY], 0.05)
#: Large arrays are there for kernels and for long sums, so they meet these more often.
FOR_LARGE = REDUCTIONS | PRODUCTS | INDEXING | REUSE

#: Each `{function(...)}` writes a function of its own, and stands for its name.
CONTROL = {
    "fr.scan({step(x, new((steps, *x.shape[-1:])))}, {x}, {last}, reverse={True|False})[{0|1}]": 2,
    "fr.scan({step(x.row, x)}, {x}[0], {x})[{0|1}]": 1,
    "fr.fori_loop(0, {3|{places(4, (), 'int64')}}, {counted(x)}, {x})": 1.5,
    "fr.while_loop(lambda s: s[0] < {places(4, ())}, lambda s: (s[0] + 1, {keeping(x)}(s[1])), (0, {x}))[1]": 0.7,
    "fr.iterate(lambda s: (s[0] + 1, {keeping(x)}(s[1])), (0, {x}), until=lambda s: (s[0] > 2) + np.any(s[1] > 1), max_steps={2|5|5})[1]": 0.3,
    "fr.cond({new((), 'bool')}, {keeping(x)}, {{keeping(x)}|lambda same: same}, {x})": 1.5,
    "fr.switch(abs({places(2, ())}), [{keeping(x)}, lambda same: same, {keeping(x)}], {x})": 0.5,
    "totals.collect(lambda s: fr.fori_loop(0, 2, lambda i, s: (totals.add(s), {keeping(x)}(s))[1], s), {x}, zero=np.zeros_like({x}))[1]": 0.1,
    "(fr.check({x} != 2, 'two'), {x})[1]": 0.2,
    "fr.vmap({function(x.along(axis))}, {axis}, {0|0|-1})({x})": 5,
    "fr.{remat|jit}({function(x)})({x})": 0.7,
    "fr.custom_jvp(lambda s: (s * s, lambda t: 2 * s * t))({real})": 0.2,
    "fr.custom_vjp(lambda s: (s * s, lambda t: (2 * s * t,)))({real})": 0.1,
    "fr.detach({x})": 0.1,
    "fr.grad(lambda s: np.sum({smooth(real)}(s){| ** 2}))({x})": 4,
    "fr.jvp({smooth(real)}, ({x},), ({new(x.shape, x.dtype)},))[1]": 2,
    "(lambda y, back: back(y)[0])(*fr.vjp({smooth(real)}, {x}))": 1,
    "fr.{jacfwd|jacrev}({smooth(small)})({real})": 0.5,
}
