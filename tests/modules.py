"""Random StableHLO functions as lists of operations, which a test can reorder, rename and edit."""

from typing import NamedTuple

TYPE = "tensor<4x4xf32>"
FORMS = {
    **{name: f"stablehlo.{name} {{0}} : {TYPE}" for name in ("tanh", "sine", "cosine", "negate")},
    **{
        name: f"stablehlo.{name} {{0}}, {{1}} : {TYPE}"
        for name in ("add", "subtract", "multiply", "maximum")
    },
    "transpose": f"stablehlo.transpose {{0}}, dims = [{{n}}, {{other}}] : ({TYPE}) -> {TYPE}",
    "reverse": f"stablehlo.reverse {{0}}, dims = [{{n}}] : {TYPE}",
    "cholesky": f"stablehlo.cholesky {{0}}, lower = {{flag}} : {TYPE}",
    "constant": f"stablehlo.constant dense<0x3F80000{{n}}> : {TYPE}",
    "call": f"func.call @twice({{0}}, {{1}}) : ({TYPE}, {TYPE}) -> {TYPE}",
    "while": f"""stablehlo.while(%carry = {{0}}) : {TYPE}
    cond {{{{
      %stop = stablehlo.constant dense<false> : tensor<i1>
      stablehlo.return %stop : tensor<i1>
    }}}} do {{{{
      %turned = stablehlo.reverse %carry, dims = [{{n}}] : {TYPE}
      %next = stablehlo.divide %turned, {{1}} : {TYPE}
      stablehlo.return %next : {TYPE}
    }}}}""",
}
TWICE = f"""func.func private @twice(%a: {TYPE}, %b: {TYPE}) -> {TYPE} {{
  %0 = stablehlo.atan2 %a, %b : {TYPE}
  return %0 : {TYPE}
}}"""
PARAMETERS = 3


class Step(NamedTuple):
    kind: str
    #: Numbers of earlier values, of which the first are the parameters.
    operands: tuple[int, ...]
    #: 0 or 1: an attribute, or the last bit of a constant.
    bit: int


def arity(kind):
    return sum(f"{{{n}}}" in FORMS[kind] for n in (0, 1))


def random_steps(rng, count):
    steps = []
    for value in range(PARAMETERS, PARAMETERS + count):
        kind = str(rng.choice(list(FORMS)))
        operands = rng.choice(range(max(value - 6, 0), value), arity(kind), replace=False)
        steps.append(Step(kind, tuple(map(int, operands)), int(rng.integers(2))))
    return steps


def text_of(steps, rng=None):
    """With `rng`, the names and the order are drawn. Every value that has no user is a result."""
    count = PARAMETERS + len(steps)
    names = [f"%v{n}" for n in (range(count) if rng is None else rng.permutation(count))]
    ranks = [0] * PARAMETERS
    for step in steps:
        earliest = max((ranks[n] for n in step.operands), default=0)
        ranks.append(len(ranks) if rng is None else earliest + 0.1 + 5 * rng.random())
    lines = [
        f"  {names[value]} = "
        + FORMS[kind].format(
            *(names[n] for n in operands), n=bit, other=1 - bit, flag=str(bool(bit)).lower()
        )
        for value in sorted(range(PARAMETERS, count), key=ranks.__getitem__)
        for kind, operands, bit in [steps[value - PARAMETERS]]
    ]
    used = {n for step in steps for n in step.operands}
    results = [names[n] for n in range(PARAMETERS, count) if n not in used]
    parameters = ", ".join(f"{name}: {TYPE}" for name in names[:PARAMETERS])
    types = ", ".join([TYPE] * len(results))
    opening = f"func.func @main({parameters}) -> ({types}) {{"
    return "\n".join([opening, *lines, f"  return {', '.join(results)} : {types}", "}", TWICE, ""])
