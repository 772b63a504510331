"""Small PyTorch models for `from_torch`. PyTorch's own eager run takes NumPy's place as oracle."""

import functools
import random
from dataclasses import dataclass

import torch

import ferrule as fr
from fuzz.case import Case
from fuzz.fields import Fields, Unfit
from fuzz.generator import Scope
from fuzz.values import weighted

_NAMES = {"torch": torch, "F": torch.nn.functional}
_STYLES = {"normal": 10, "ties": 4, "special": 1}
_DTYPES = {"float32": 10, "float64": 6, "int32": 2, "int64": 2, "uint8": 1, "bool": 1}
_OTHER = (
    "{{same_type}|{w(*x.shape[-1:])}|{new(x.shape, other_dtype)}|{new((), other_dtype)}|2|0.5|(-3)}"
)
_WINDOW = "{2|3}, {1|2}, {0|1}"
_TEMPLATES = {
    f"{{x}} {{+|-|*|/|<|==|%|//}} {_OTHER}": 10,
    "torch.{abs|neg|sign|floor|round|exp|tanh|sigmoid|erf|sqrt|rsqrt|log1p|sin|relu|logical_not|isnan}({x})": 5,
    "F.{gelu|silu|elu|softplus|leaky_relu|hardswish|hardtanh|mish|logsigmoid}({x})": 3,
    "torch.{maximum|minimum|fmod|atan2|logical_xor|bitwise_and}({x}, {same_type})": 2,
    "{x}.{clamp(-1, 1)|clamp(min=0)|pow(2)|masked_fill({mask}, 3)|where({mask}, {same_type})}": 3,
    "{x}.to(torch.{float32|float64|bool})": 2,
    "{x}.{sum|mean|amax|amin|prod|any|all|argmax|logsumexp|var|std}({axis}, keepdim={True|False})": 5,
    "{x}.{max({axis})|min({axis})|sort(dim={axis}, stable=True, descending={True|False})}[{0|1}]": 2,
    "{x}.{cumsum|cumprod|softmax|log_softmax|flip|unsqueeze|squeeze}({axis})": 4,
    "{x}.{transpose({axis}, {other_axis})|permute({permutation})|flatten()|reshape({reshaped})}": 5,
    "{x}.{roll({1|-2}, {axis})|narrow({axis}, 1, 1)|select({axis}, -1)|chunk(2, {axis})[-1]|repeat_interleave(2, {axis})|unfold({axis}, 2, {1|2})}": 3,
    "{x}[{1:|:-1|::2|..., 1:3|:, None|-1}]": 3,
    "{x}.{tril|triu|diagonal}({-1|0|1})": 1,
    "torch.{cat|stack}([{x}, {same_type}], {axis})": 2,
    "F.pad({x}, ({0|1|-1}, {1|2}){|, value=2|, 'reflect'|, 'replicate'})": 1,
    "{x}.index_select({axis}, {places(x.shape[axis] - 1, (size,), 'int64')}.abs())": 1,
    "{x}.gather({axis}, {places(x.shape[axis] - 1, x.shape, 'int64')}.abs())": 1,
    "{x}.scatter_add({axis}, {places(x.shape[axis] - 1, x.shape, 'int64')}.abs(), {same_type})": 1,
    "{x}[{places(x.shape[0], (size,), 'int64')}]": 1,
    "(lambda c: (c[{1:|..., :1|0}].{add_|mul_|fill_}(2), c)[1])({x}.clone())": 2,
    "F.linear({x}, {w(columns, x.shape[-1])}{|, {w(columns)}})": 3,
    "{x} @ {same_type}.mT": 1,
    "F.{layer_norm|rms_norm}({x}, {x.shape[-1:]}, {w(x.shape[-1])})": 1.5,
    "F.batch_norm({x}, {w(x.shape[1])}, {w(x.shape[1])}.abs(), {w(x.shape[1])})": 0.7,
    "F.group_norm({x}, {1|2})": 0.5,
    "F.scaled_dot_product_attention({x}, {same_type}, {x}, is_causal={True|False})": 1,
    "F.conv{lengths}d({x}, {w(4, x.shape[1], *window)}, {None|{w(4)}}, {1|2}, {0|1}, {1|1|2})": 4,
    "F.conv_transpose{lengths}d({x}, {w(x.shape[1], 2, *window)}, None, {1|2}, {0|1})": 1,
    f"F.{{max|avg}}_pool{{lengths}}d({{x}}, {_WINDOW}, ceil_mode={{True|False}})": 3,
    "F.adaptive_avg_pool{lengths}d({x}, {1|2|3})": 1,
    "F.interpolate({x}, {3|7}, mode={'nearest'|'bilinear'|'linear'})": 1,
}


class _Fields(Fields):
    other_dtype = property(lambda self: weighted(self.rng, _DTYPES))
    lengths = property(lambda self: self._if(self.x.ndim > 2).ndim - 2)


class _Scope(Scope):
    def scalar(self, text):
        variable = super().scalar(text)
        self.names[variable.name] = torch.tensor(variable.value)
        return variable

    def _compute(self, template, x):
        try:
            result = self._define(_Fields(self, x).filled(template))
        except (RuntimeError, AssertionError, NotImplementedError) as error:
            raise Unfit from error
        if not 0 < result.size < 5000:
            raise Unfit
        return result


@dataclass(frozen=True, eq=False)
class TorchCase(Case):
    def function(self, **names):
        """The imported model, or with the names of the plain oracle, PyTorch's own."""
        return self._eager if names else self._imported

    def _eager(self, *args):
        return [y.numpy() for y in super().function(**_NAMES)(*map(torch.tensor, args))]

    @functools.cached_property
    def _imported(self):
        model = torch.nn.Module()
        model.forward = super().function(**_NAMES)
        shapes = [
            {axis: n for axis, n in enumerate(x.shape) if isinstance(n, fr.Dim)} for x in self.specs
        ]
        function, weights, _ = fr.from_torch(
            model, *map(torch.tensor, self.values), dynamic_shapes=shapes if self.symbolic else None
        )
        return functools.partial(function, weights)


def generate_torch(seed, symbolic_share=0.2):
    torch.set_num_threads(1)  # the campaign forks
    rng = random.Random(seed)
    scope = _Scope(rng, styles=_STYLES)
    scope.names |= _NAMES
    # No other axis is 11 long, so the batch can be symbolic.
    is_symbolic = rng.random() < symbolic_share
    shape = [
        11 if is_symbolic else rng.randint(1, 4),
        *rng.choices(range(1, 8), k=rng.randrange(4)),
    ]
    scope.own.append(scope.argument(shape, weighted(rng, _DTYPES)).name)
    while len(scope.lines) < rng.randint(2, 8):
        scope.add_statement(chosen=weighted(rng, _TEMPLATES))
    body = "\n".join(scope.body(scope.unread))
    symbolic = (11, (11, 64), 13) if is_symbolic else None
    return TorchCase(seed, scope.arguments, body, symbolic).without_unused()
