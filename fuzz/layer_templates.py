"""The statements of the families in layers.py, with how often each is drawn."""

#: What a schedule must fuse, or else leave to a kernel beside its own.
BETWEEN = {
    "{x} {+|*|-} {w(*x.shape[-1:])}": 5,
    "{x} {+|*} {{same_type}|{w(*x.shape)}}": 4,
    "{x} * {w(*x.shape[:-1], 1)}": 1,
    "np.{maximum({x}, 0)|tanh({real})|abs({x})|square({x})|clip({x}, -1, 1)}": 5,
    "fr.nn.{gelu({real})|gelu({real}, False)|erf({real})|silu({real})|sigmoid({real})}": 1.5,
    "np.where({mask}, {x}, {0|{same_type}})": 1.5,
    "{x}[{index}]": 2,
    "{x}{.T|.mT|[::-1]|[..., ::-1]|[None]}": 2.5,
    "{x}.reshape({reshaped})": 1,
    "np.concatenate([{x}, {same_type}], {axis})": 0.7,
    "np.{sum|max|mean}({x}, axis={axes})": 2,
    "{x}.astype({np.float16|ml_dtypes.bfloat16|np.float64|np.int32}).astype({x}.dtype)": 0.7,
    "fr.at({x})[{index}].{set|add}({1|{w(*shape_at(index))}})": 1,
}
ROWS = {
    "fr.nn.{softmax|log_softmax}({x}, axis={-1|-1|{axis}}{||, where={mask}})": 4,
    "(lambda e: e / e.sum(-1, keepdims=True))(np.exp({x} - {x}.max(-1, keepdims=True)))": 2,
    "fr.nn.layer_norm({x}{|, {w(x.shape[-1])}, {w(x.shape[-1])}})": 3,
    "fr.nn.rms_norm({x}, {w(x.shape[-1])})": 2,
    "({x} - {x}.mean({axis}, keepdims=True)) / np.sqrt({x}.var({axis}, keepdims=True) + 1)": 2,
    "{x} {-|*} np.{sum|max|min}({x} * {same_type}, {-1|-1|0|(-2, -1)}, keepdims=True)": 3,
    "fr.nn.logsumexp({x}, -1)": 1,
    "fr.nn.sparse_cross_entropy({x}, abs({places(x.shape[-1] - 1, x.shape[:-1])}))": 1,
    "{x} - np.{cumsum({x}, -1)|sort({x}, -1)|roll({x}, 1, -1)|flip({x}, -1)}": 2,
    "np.take_along_axis({x}, np.argmax({x}, -1, keepdims=True), -1) * {x}": 1,
    "fr.nn.rope({x}, interleaved={True|False})": 1,
    "np.tanh({x} @ {w(x.shape[-1], size)})": 2,
    "({x} @ {x}.mT) @ {x}": 1,
    "np.sum(np.exp(-np.square({x}[..., None, :3] - {x}[..., None, :, :3]).sum(-1)), -1)": 1,
    "fr.nn.top_k({x}, 2)[0]": 0.3,
}
_KEYS = "{w(*x.shape[:-2], keys, x.shape[-1])}"
_SCORES = "{x} @ " + _KEYS + ".mT{| * 0.25}"
_SEEN = "{{new((x.shape[-2], keys), 'bool')}|np.tri({x.shape[-2]}, {keys}, {0|2|-1}, dtype=bool)|(np.arange({keys}) < {places(keys, ())})}"
ATTENTION = {
    f"fr.nn.attention({{x}}, {_KEYS}, {_KEYS}, is_causal={{True|False}})": 4,
    f"fr.nn.attention({{x}}, {_KEYS}, {_KEYS}, mask={_SEEN})": 2,
    f"fr.nn.attention({{x}}, {_KEYS}, {_KEYS}, {{w(x.shape[-2], keys)}}, scale=0.5)": 1,
    "fr.nn.attention({x}, {w(*x.shape[:-3], 1, keys, x.shape[-1])}, {w(*x.shape[:-3], 1, keys, size)}, is_causal={True|False})": 2,
    "fr.nn.attention({x}, {x}, {x}, is_causal={True|False})": 1,
    f"fr.nn.softmax({_SCORES}) @ {_KEYS}": 1,
    f"fr.nn.softmax(np.where({_SEEN}, {_SCORES}, {{-np.inf|-1e9}})) @ {_KEYS}": 3,
    f"fr.nn.softmax({_SCORES} + np.where({_SEEN}, 0, {{-np.inf|-1e9}}).astype({{x}}.dtype)) @ {_KEYS}": 2,
    f"(lambda s: s / s.sum(-1, keepdims=True))(np.exp(np.tanh({_SCORES}))) @ {_KEYS}": 1,
    f"np.maximum({_SCORES}, 0) @ {_KEYS}": 1,
    f"(lambda n: fr.nn.attention({{x}}, {_KEYS}[..., :n, :], {_KEYS}[..., :n, :]))(abs({{places(keys, ())}}) + 1)": 2,
    "np.swapaxes(np.swapaxes({x}, -2, -3) + {w(x.shape[-1])}, -2, -3)": 0.5,
}
_OPTIONS = "stride={1|1|2}, padding={'same'|'valid'|[(1, 0)] * ({x}.ndim - 2)}{|||, dilation=2}"
WINDOWS = {
    f"fr.nn.conv({{x}}, {{w(*window, x.shape[-1], size)}}, {_OPTIONS})": 8,
    f"fr.nn.conv({{x}}, {{w(*window, 1, x.shape[-1])}}, groups={{x.shape[-1]}}, {_OPTIONS})": 2,
    f"fr.nn.conv({{x}}, {{w(*window, x.shape[-1] // 2, 6)}}, groups=2, {_OPTIONS})": 1,
    "fr.nn.conv_transpose({x}, {w(*window, size, x.shape[-1])}, stride={1|2}, padding={'same'|'valid'})": 1,
    "np.moveaxis(fr.nn.conv(np.moveaxis({x}, 1, -1), {w(*window, x.shape[1], size)}, padding='same'), -1, 1)": 1,
    "fr.nn.conv({x}, np.moveaxis({w(size, x.shape[-1], *window)}, (0, 1), (-1, -2)), padding='same')": 2,
    "np.moveaxis(np.pad(np.tanh(np.moveaxis({x}, -1, 1)), 1), 1, -1)": 0.5,
    "np.moveaxis({x}, -1, 1).reshape({x}.shape[0], {x.shape[-1]}, -1).{mT|sum(-1)|reshape({x}.shape[0], -1)}": 1,
    "{x}.reshape({x}.shape[0], -1) @ {w(x.size // x.shape[0], size)}": 0.5,
    "fr.nn.{max_pool|avg_pool}({x}, {2|3}, stride={None|1|2}, padding={'same'|'valid'})": 3,
    "{x}[:, 2:] - 2 * {x}[:, 1:-1] + {x}[:, :-2]": 1,
    "np.pad({x}, 1{|, 'edge'|, 'wrap'})": 1,
    "np.lib.stride_tricks.sliding_window_view({x}, 3, 1).{sum|max}(-1)": 0.7,
}
_ROW_PLACES = "{places(x.shape[0], (updates,))}"
SEQUENCES = {
    "np.{sort({x}, {axis})|argsort({x}, {axis}, kind='stable')}": 4,
    "np.{cumsum|cumsum|maximum.accumulate|minimum.accumulate}({x}, {axis})": 4,
    "fr.nn.running({real}, {'logaddexp'|'argmax'|'prod'}, axis={axis})[1]": 0.5,
    "{x}[" + _ROW_PLACES + "]": 3,
    "np.take_along_axis({x}, {places(x.shape[axis], x.shape)}, {axis})": 1,
    "fr.at({{x}|np.zeros_like({x})})["
    + _ROW_PLACES
    + "].{add|add|set|max|min}({w(updates, *x.shape[1:])})": 5,
    "fr.at({x})[{places(2 * x.shape[0], (updates,))}].{add|set}(1, mode={'drop'|'clip'})": 1,
    "fr.at({x})["
    + _ROW_PLACES
    + ", {places(x.shape[1], (updates,))}].{add|set|max}({w(updates)})": 1,
    "fr.numpy.bincount(abs({places(20, x.shape)}).ravel(), length=12)": 0.5,
    "np.searchsorted(np.sort({w(size)}), {x})": 0.5,
    "np.{argmax|argmin|median}({x}, axis={axis})": 1,
    "fr.nn.top_k({x}, 2)[{0|1}]": 0.5,
}
_ROWS = "{w(steps, *x.shape)}"
_WEIGHTS = "{w(x.shape[-1], x.shape[-1])}"
LOOPS = {
    f"fr.scan(lambda h, u: (np.tanh(h @ {_WEIGHTS} + u),) * 2, {{x}}, {_ROWS}, reverse={{True|False}})[{{0|1}}]": 4,
    f"fr.scan(lambda h, u: (h * 0.5 + u, {{h|u * h|h.sum(-1)|h.max()}}), {{x}}, {_ROWS})[{{0|1|1}}]": 3,
    f"fr.scan(lambda h, u: ((h[1], h[0] - u), h[0]), ({{x}}, {{same_type}}), {_ROWS})[{{0][0|0][1|1}}]": 2,
    f"fr.scan(lambda h, u: (fr.nn.softmax(h + u), h), {{x}}, {_ROWS})[{{0|1}}]": 1,
    "fr.scan({step(x, w(steps, *x.shape[-1:]))}, {x}, {last}, reverse={True|False})[{0|1}]": 3,
    "fr.scan(lambda h, u: (fr.scan(lambda s, t: (s * 0.5 + t, s), h, u)[0], h), {x}, {w(2, 3, *x.shape)})[{0|1}]": 1,
    "fr.fori_loop({1|1|2}, {{few_rows}.shape[0]|{places(x.shape[0], (), 'int64')}}, lambda i, s: fr.at(s)[i].{set|add}({s|{x}}[{i - 1|i|0|-i}] * 0.5), {x})": 4,
    "fr.fori_loop(0, {few_rows}.shape[0], lambda i, s: fr.at(s)[i].set({{x}[:i].sum(0)|{x}[np.maximum(i - 1, 0)] * 2|np.tanh({x}[i]) + s[i]}), {x})": 3,
    "fr.fori_loop(0, {few_rows}.shape[0], lambda i, s: fr.fori_loop({0|0|i}, {x.shape[1]}, lambda j, t: fr.at(t)[i, j].add({x}[{i|-i|0}, np.minimum(j + 1, {x.shape[1] - 1})]), s), {x})": 3,
    "fr.fori_loop(0, 2, lambda i, s: fr.fori_loop(1, {few_rows}.shape[0], lambda j, t: fr.at(t)[j].add({s[j - 1]|t[j - 1] * s[0]}), s), {x})": 2,
    f"fr.scan(lambda h, u: ((lambda t: fr.scan(lambda s, _: (s * 0.5 + t, None), t, length=9)[0])(np.cumsum(h + u, 0)), h), {{x}}, {_ROWS})[{{0|1}}]": 1.5,
    "fr.scan(lambda h, u: (np.tanh(h @ u), None), {x}, {w(steps, x.shape[-1], x.shape[-1])})[0]": 1.5,
    "sum(fr.fori_loop(0, 3, lambda i, s: [*s[1:], s[0] * 2], [{small} + n for n in range(34)]))": 0.2,
    "fr.fori_loop(0, 3, lambda i, s: fr.at(s)[1:-1].set((s[2:] + s[:-2]) / 2), {x})": 1.5,
    "fr.fori_loop(0, {3|{places(4, (), 'int64')}}, {counted(x)}, {x})": 2,
    "fr.vmap(lambda r: fr.while_loop(lambda s: (np.sum(abs(s[1])) > 1) & (s[0] < 6), lambda s: (s[0] + 1, s[1] * 0.5), (0, r))[{0|1|1}])({x})": 2,
    "fr.vmap(lambda r, i: fr.while_loop(lambda s: s[0] > 0, lambda s: (s[0] - 1, {s[1] + r[s[0]]|s[1] * 0.5 + s[1][s[0] - 1]|fr.at(s[1])[s[0]].{set|add}(r[-s[0]])|s[1] + {x}[s[0] % 2, 0]|np.tanh(s[1] @ s[1]) + r}), (i, r))[{0|1|1|1}])({x}, {places(x.shape[1] + 1, x.shape[:1])})": 4,
    "fr.vmap(lambda r, i: fr.fori_loop(0, {3|9|{places(5, (), 'int64')}}, lambda n, s: {s + r[(i + n) % len(r)]|fr.at(s)[(i + n) % len(r)].{set|add}(s[i] * 0.5)|s * 0.5 + {x}[n % 2, i]}, r))({x}, {places(x.shape[1], x.shape[:1])})": 4,
    "fr.vmap(lambda r, i: fr.while_loop(lambda s: s[0] < i % 4, lambda s: (s[0] + 1, fr.fori_loop(0, 3, lambda n, t: t * 0.5 + r[(i + n) % len(r)], s[1])), (0, r))[1])({x}, fr.numpy.arange({x}.shape[0]))": 1.5,
    "fr.while_loop(lambda s: s[0].any(), lambda s: (s[0] & (s[1] > 2), np.where(s[0], s[1] - {1|s[0].sum()|s[0][0] - 1}, s[1])), (abs({x}.ravel()[:9]) > 1, np.arange(9)[: {x}.size]))[1]": 1,
    "(lambda t: fr.fori_loop(0, {places(4, (), 'int64')}, lambda i, s: s * 0.5 + t, t))({x})": 1.5,
    "fr.vmap(lambda r: fr.iterate(lambda s: s / 4, r, until=lambda s: ~np.any(s > 1), max_steps={1|9|40}))({x})": 1,
    "fr.vmap(lambda r: fr.cond(r.sum() > 0, np.tanh, lambda s: s * 2, r))({x})": 1,
    "fr.while_loop(lambda s: s[0] < {places(5, ())}, lambda s: (s[0] + 1, {keeping(x)}(s[1])), (0, {x}))[1]": 1.5,
    f"fr.scan(lambda h, u: (fr.cond(u.sum() > 0, {{keeping(x)}}, np.negative, h), h), {{x}}, {_ROWS})[{{0|1}}]": 1,
}
_STARTS = "{{places(x.shape[1] + 1, x.shape[:1])}|{places(x.shape[1], x.shape[:1])}|fr.numpy.arange({x}.shape[0]) % 2}"
_INNER_WHILE = "fr.while_loop(lambda u: u[0] < (i + n) % 3, lambda u: (u[0] + 1, {u[1] * 0.5 + s|u[1] + r[i - u[0]]|fr.at(u[1])[u[0] % 2].set(s[-1])|fr.cond(u[1][0] > 0, lambda: u[1] - r[i], lambda: -u[1])}), (0, s))[1]"
#: A step of the state `s`, for the batch element with the row `r` and the index `i`, at step `n`.
_BATCHED_STEP = (
    "{fr.cond({s[0] > 0|i < len(r)|n > 0|(i + n) % 2 == 0}, lambda: s * 0.5 + {r[i]|s[i - n]|s @ s}, lambda: {s|-s|s - r[n]})"
    "|fr.switch((i + n) % 3, [lambda: s + r[i - 1], lambda: s * 0.5, lambda: fr.cond(i < len(r), lambda: s - s[i], lambda: r)])"
    "|fr.at(s)[np.stack([i, n, i]) % len(r)].{add|max|min}(r[0] * 0.5)"
    f"|{_INNER_WHILE}|{_INNER_WHILE} * 0.5 + np.tanh(s)|(lambda s: {_INNER_WHILE})({_INNER_WHILE} * 0.5)"
    f"|fr.cond({{s[0] > 0|i < len(r)|n > 0}}, lambda: {_INNER_WHILE}, lambda: s * 0.5)"
    f"|s + fr.scan(lambda s, n: ({_INNER_WHILE}, s), s, np.arange({{2|9}}))[1].mean(0)"
    "|fr.iterate(lambda u: u / 4, s + r, until=lambda u: ~np.any(u > 1), max_steps={1|40})}"
)
BATCHES = {
    f"fr.vmap(lambda r, i: fr.scan(lambda s, n: ({_BATCHED_STEP}, {{s|s.sum()|n}}), r, np.arange({{2|3|9}}), reverse={{True|False}})[{{0|0|1}}])({{x}}, {_STARTS})": 5,
    f"fr.vmap(lambda r, i: fr.while_loop(lambda t: t[0] < {{i % 4|i % 4|{{places(4, ())}}}}, lambda t: (t[0] + 1, (lambda n, s: {_BATCHED_STEP})(*t)), (0, r))[1])({{x}}, {_STARTS})": 5,
    f"(lambda r, i: fr.fori_loop(0, {{3|9}}, lambda n, s: {_BATCHED_STEP}, r))({{x}}[0], {{places(x.shape[1] + 1, ())}})": 1.5,
}
_WIDE = ".astype(np.float32)"
_MATRIX = "{narrow(columns, x.shape[-1])}"
WEIGHTS = {
    "{x} @ " + _MATRIX + _WIDE + ".T": 6,
    "{x} @ {narrow(x.shape[-1], columns)}" + _WIDE: 4,
    "fr.nn.silu({x} @ "
    + _MATRIX
    + _WIDE
    + ".T) * ({x} @ {new(last.shape, last.dtype)}"
    + _WIDE
    + ".T)": 2,
    "{x} @ (" + _MATRIX + _WIDE + " * {w(columns, 1)}).T": 2,
    "{x} @ ({narrow(columns, x.shape[-1] // 32, 32)}"
    + _WIDE
    + " * {new((columns, x.shape[-1] // 32, 1), 'bfloat16')}"
    + _WIDE
    + ").reshape({columns}, -1).T": 3,
    "fr.nn.contract({x}, "
    + _MATRIX
    + ", [(-1, 1)], y_scale={new((columns, x.shape[-1] // 8), 'float16')}, dtype=np.float32)": 2,
    "fr.nn.contract({x}.astype(ml_dtypes.bfloat16), {new((x.shape[-1], columns), 'bfloat16')}, [(-1, 0)])": 2,
    "{x} @ ({narrow(x.shape[-1], size, 8)}"
    + _WIDE
    + " * {w(*last.shape[:2], 1)}).reshape({x.shape[-1]}, -1)": 1.5,
    "fr.nn.contract({x}.astype(ml_dtypes.bfloat16), {new((columns, x.shape[-1]), 'bfloat16')}, [(-1, 1)])": 1,
    "fr.nn.contract({x}.astype(np.float16), {new((columns, x.shape[-1]), 'float16')}, [(-1, 1)])": 1,
    "fr.nn.contract(np.clip({x} * 9, -99, 99).astype(np.int8), {new((x.shape[-1], columns), 'int8')}, [(-1, 0)])"
    + _WIDE: 2,
    "{x} + {narrow(columns, x.shape[-1])}[{places(columns, x.shape[:-1])}]" + _WIDE: 1,
}
_END = "{places(x.shape[0] + 2, ())}"
_CUT = f"{{{_END}:|:{_END}|{_END}:{_END}}}"
EXTENTS = {
    "{x} + {x}[{{mask}|{x} > 0}].{sum()|size|max(initial=0)|cumsum().sum()}": 4,
    "{x} - np.{sum|mean}({x}[{new(x.shape[:1], 'bool')}], 0)": 2,
    "(lambda m: fr.at({x})[m].{set|add}({{x}[m] * 2|{x}[m][::-1]|np.sort({x}[m])|1}))({{mask}|{x} > 0})": 3,
    "fr.at(np.zeros_like({x}))[np.nonzero({mask})].set(1)": 1,
    "np.{unique({x})|flatnonzero({x} > 0)}.sum()": 1,
    f"{{x}} * np.{{sum|prod}}({{x}}[{_CUT}], 0)": 3,
    f"(lambda r: r.T @ r)({{x}}[{_CUT}])": 2,
    f"fr.nn.softmax({{real}}[{_CUT}], axis=0).max(0, initial=0)": 1,
    f"(lambda n: fr.at({{x}})[:n].set(np.{{sort|cumsum|flip}}({{x}}[:n], 0).astype({{x}}.dtype)))({_END})": 3,
    f"(lambda n: np.concatenate([{{x}}[n:], {{x}}[:n]]).sum(0))({_END})": 1,
    f"(lambda n: fr.at({{x}})[:n].set(np.roll({{x}}[:n], {{-7|-1|3}}, 0)))({_END})": 1.5,
    f"(lambda n: {{x}} + {{x}}[: ({{x}}[:n].shape[0] - {{2|5|11}}) % 3].sum(0))({_END})": 1.5,
    "fr.fori_loop(0, 4, lambda i, s: fr.at(s)[i].add(np.sum(s[:i] * {x}[:i], 0).astype(s.dtype)), {x})": 2,
}
MATRICES = {
    "np.linalg.{cholesky|inv|det}({positive})": 4,
    "np.linalg.solve({positive}, {x})": 2,
    "np.linalg.{slogdet({positive})[1]|eigvalsh({positive})|svdvals({x})}": 2,
    "abs(np.linalg.qr({x}, 'r'))": 1,
    "np.sort(np.linalg.eigvals({positive}).real)": 0.2,
    "np.{exp|log|sqrt|sin|cos|tanh|log10|square}({x} * (1 + 2j)) ** {1|1|0.5}": 1,
    "np.linalg.pinv({positive})": 0.2,
    "np.fft.{fft|ifft|rfft|irfft}({x}, {None|None|6|16|67|130|1000}, {axis})": 3,
    "np.fft.ifft2(np.fft.fft2({x}) * {w(*x.shape[-2:])}).real": 1,
}
