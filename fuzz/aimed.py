"""Statements that aim at a legalization which others seldom need. They are written as templates.

They take part in every search, where they meet other statements at random.
"""

STATIC = {
    "arguments.protect_arguments": "fr.at({new((50_000,))})[{places(9, (3,))}].add(1)",
    "arithmetic.compare_without_signs": "{new(x.shape, 'int32')}.astype(np.int64) {<|<=|>|>=} {2|(-1)}",
    "arithmetic.guard_float_division": "{np.zeros_like({real}) / {x}|{real} / np.where({mask}, 0, {x} * 0)}",
    "guards.guard_float_to_integer": "np.take({new((5,))}, ({real} * 1e30).astype(np.{int32|int64}), mode='clip')",
    "guards.guard_shifts": "fr.scan(lambda c, n: (c, c {<<|>>} n), {new((), 'int32')}, {places(60, (5,), 'int32')})[1]",
    "buffers.store_bfloat16_constant": "np.where({new((7,), 'bool')}, draw('normal', (7,), ml_dtypes.bfloat16, 0), 2)",
    "buffers.store_single_element": "{new((4,))}[1:2, None]",
    "buffers.store_early_parts": "(lambda e, c: np.concatenate([fr.cond({new((), 'bool')}, lambda: c + c, lambda: c), e]))({new(x.shape, x.dtype)} * 2, {x} * 3)",
    "foreign.link_foreign_code": "fr.callback(np.copy, fr.Spec({x}.shape, {x}.dtype), {x})",
    "buffers.copy_generated_targets": "(lambda e: fr.at(e)[:5].set({new((rng.randrange(10, 40),), 'float32')}) @ fr.at(e)[3:9].set(-{last}) @ e)(np.eye({last.size}, dtype=np.float32, like={last}))",
    "ordering.complex_product_as_running": "np.prod({real} * (1 + 2j), {axis})",
}  # fmt: skip
#: These need a symbolic size.
SYMBOLIC = {
    "aliases.protect_borrowed": "(lambda e: fr.fori_loop(0, 1 + {places(1, ())} ** 2, lambda i, y: fr.at(y)[i].set(1), e) * e)(fr.cond({new((), 'bool')}, np.flip, lambda same: same, {x}))",
    "arithmetic.subtract_by_adding": "{integer} - {{x}|({x} + 0)}",
    "buffers.store_before_dynamic_reduction": "np.ones_like({x}).sum({axes})",
    "dynamic_lengths.multiply_in_stages": "{new((70_001,), 'int32')} @ {last}",
    "dynamic_lengths.reduce_in_stages": "np.sum({new((300_000,), 'float32', 'constant')})",
    "dynamic_lengths.scatter_in_stages": "fr.at({new((3,), 'int32')})[{places(3, (70_001,))}].add(1)",
}  # fmt: skip
AIMED = STATIC | SYMBOLIC
#: IREE's own fusion gets these wrong, so they try the fences.
FUSED_WRONGLY = (
    "({x} * draw('normal', {x.shape}, np.float32, 0))[1:, :-1]",
    "np.pad(fr.at({new((50_000,))})[{places(9, (3,))}].add(1), 1)",
    "fr.cond({new((), 'bool')}, np.flip, lambda same: same, {x}[..., 0])",
    "fr.vjp(lambda e: e[:1, 0], np.zeros_like({real}, shape=(3, 4)))[1](({vector} + 1)[:1])[0]",
    "{new((size, x.shape[-1]), 'uint8', 'wide')} @ {real}.T",
    "(lambda e: fr.cond({new((), 'bool')}, lambda: np.stack(e), lambda: np.stack(e[::-1])))([{new(())} * n for n in range(3, 43)])",
    "{fr.nn.{softmax|layer_norm}({real})|np.tanh({x} @ {x}.T).sum(0)|({x} * 2).argmax(0) * {x}.max(0)}",
)  # fmt: skip
