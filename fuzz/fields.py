"""Fills in a template: chooses its operands, axes, indices and dtypes."""

import functools
import math
import re
from typing import NamedTuple

import numpy as np

from ferrule import dtypes
from fuzz.values import DTYPES, STYLES, drawn_text, dtype_text, weighted

SIZES = {0: 0.4, 1: 4, 2: 5, 3: 6, 4: 4, 5: 3, 7: 2, 8: 1.5, 9: 1, 16: 0.5, 17: 0.7, 33: 0.4}
_SCALARS = ["0", "1", "2", "(-1)", "3", "0.5", "(-2.5)", "0.1", "0.0", "True", "np.inf", "np.nan"]
_SLICES = [":", ":", "1:", ":-1", "::-1", "::2", "1::2", "::-2", ":2", "-2:", "1:2", "2:0:-1", ":1"]
_INDEX_TYPES = {"int64": 5, "int32": 3, "int8": 1, "uint8": 2, "int16": 0.5, "uint32": 0.5}
_NARROW = [
    *["bfloat16", "float16", "int8", "int4"] * 2,
    "uint8",
    "uint4",
    "int1",
    "float8_e4m3fn",
    "float8_e5m2",
    "float4_e2m1fn",
]
#: Most bytes are no value of these.
_WITH_UNUSED_BITS = "bool", "float4_e2m1fn", "int4", "uint4", "int1", "uint1"


class Unfit(Exception):
    """The template does not suit its operands."""


class Variable(NamedTuple):
    name: str
    value: object

    def __str__(self):
        return self.name

    def __getattr__(self, name):
        return getattr(np.asarray(self.value), name)

    def along(self, axis):
        return Variable(self.name, np.take(self.value, 0, axis))

    @property
    def row(self):
        return self.along(0)


def _parts(text, separator):
    """Splits where no brace is open."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter == "{") - (letter == "}")
        if letter == separator and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return parts


class Fields:
    """A field that is named twice in a template has one value, and a call has a new one."""

    def __init__(self, scope, x):
        self.scope, self.rng, self.x = scope, scope.rng, x

    def filled(self, template):
        start = template.find("{")
        if start < 0:
            return template
        depth = 0
        for brace in re.finditer("[{}]", template):
            if not (depth := depth + (1 if brace[0] == "{" else -1)):
                break
        choices = _parts(template[start + 1 : brace.start()], "|")
        text = (
            self.filled(self.rng.choice(choices))
            if len(choices) > 1
            else str(eval(choices[0], {}, self))
        )
        return template[:start] + text + self.filled(template[brace.end() :])

    def __getitem__(self, name):
        return getattr(
            self if hasattr(type(self), name) or name in vars(self) else self.scope, name
        )

    def _if(self, is_fit):
        if not is_fit:
            raise Unfit
        return self.x

    real = property(lambda self: self._if(dtypes.is_float(self.x.dtype)))
    integer = property(lambda self: self._if(dtypes.is_integer(self.x.dtype)))
    vector = property(lambda self: self._if(self.x.ndim == 1))
    small = property(lambda self: self._if(self.x.size < 20))
    few_rows = property(lambda self: self._if(self.x.shape[0] < 200))
    matrix = property(lambda self: self._if(self.x.ndim > 1 and self.x.size < 300))
    steps = property(lambda self: self.rng.choice([1, 2, 3, 5, 6]))
    dtype = property(lambda self: dtype_text(weighted(self.rng, DTYPES)))
    y = functools.cached_property(lambda self: self.operand(self.x.shape))
    z = functools.cached_property(lambda self: self.operand(self.x.shape))
    other_axis = property(lambda self: self.rng.randrange(-self.x.ndim, self.x.ndim))
    axis = functools.cached_property(lambda self: self.other_axis)
    permutation = property(lambda self: self.rng.sample(range(self.x.ndim), self.x.ndim))
    mask = functools.cached_property(lambda self: self.new(self.x.shape, "bool"))
    many = property(lambda self: ", ".join(str(self.new(self.x.shape)) for _ in range(34)))

    #: The length of attention's keys, the width of a layer, and a scatter's count of updates.
    keys = functools.cached_property(lambda self: self._near(self.x.shape[-2]))
    columns = functools.cached_property(lambda self: self._near(self.x.shape[-1]))
    updates = functools.cached_property(lambda self: self._near(self.x.shape[0]))
    window = property(lambda self: [self.rng.choice([1, 2, 3, 3]) for _ in self.x.shape[2:]])

    def _near(self, size):
        return max(self.rng.choice([size, size, size + 3, 2 * size, size // 2]), 1)

    def w(self, *shape):
        if math.prod(shape) > 2**22:
            raise Unfit  # the oracle would take minutes
        return self.new(shape, self.x.dtype)

    def narrow(self, *shape):
        return self.new(shape, self.rng.choice(_NARROW))

    def shape_at(self, index):
        return np.shape(self.scope.evaluate(f"{self.x}[{index}]"))

    @functools.cached_property
    def same_type(self):
        variables, x = self.scope.variables(), self.x
        known = [v for v in variables if (v.shape, v.dtype) == (x.shape, x.dtype)]
        return self.rng.choice(known) if self.rng.random() < 0.6 else self.w(*x.shape)

    @property
    def size(self):
        is_large = self.x.ndim > 1 and self.x.size > 2000 and self.rng.random() < 0.7
        return self.rng.choice([16, 33, 70]) if is_large else weighted(self.rng, SIZES)

    @property
    def definite(self):
        return self.matrix and self.positive

    @property
    def positive(self):
        x = self.x
        return f"{x} @ {x}.mT.conj() + np.eye({x}.shape[-2], dtype={x}.dtype, like={x})"

    @property
    def same_width(self):
        names = [name for name in DTYPES if np.dtype(name).itemsize == self.x.itemsize]
        return dtype_text(
            self.rng.choice([name for name in names if name not in _WITH_UNUSED_BITS])
        )

    @property
    def axes(self):
        some = tuple(self.permutation[:2])
        return self.rng.choice([None, some, *([self.axis] * 3 if some else [])])

    @property
    def reshaped(self):
        first = [f"{self.x}.shape[{axis}]" for axis in range(self.x.ndim)]
        return self.rng.choice(["-1", "-1, 1", "1, -1", "2, -1", *(f"{n}, -1" for n in first)])

    def new(self, shape, dtype=None, style=None):
        """A new argument, which mostly has the dtype of `x`."""
        if dtype is None:
            dtype = self.x.dtype if self.rng.random() < 0.75 else weighted(self.rng, DTYPES)
        self.last = self.scope.argument(shape, dtype, style)
        return self.last

    @functools.cached_property
    def same(self):
        known = [v for v in self.scope.variables() if v.shape == self.x.shape]
        return self.rng.choice(known) if self.rng.random() < 0.4 else self.new(self.x.shape)

    def operand(self, shape, dtype=None):
        """Something that broadcasts to `shape`."""
        rng, chance = self.rng, self.rng.random()
        if chance < 0.2:
            return rng.choice(_SCALARS)
        if chance < 0.22:
            return self.scope.scalar(rng.choice(_SCALARS))
        known = [v for v in self.scope.variables() if _broadcasts(v.shape, shape)]
        if known and chance < 0.5:
            return rng.choice(known)
        if rng.random() < 0.35:
            shape = tuple(rng.choice([n, n, 1]) for n in shape[rng.randint(0, len(shape)) :])
        if chance < 0.6:
            style = weighted(rng, STYLES)
            return drawn_text(style, shape, dtype or self.x.dtype, rng.randrange(1000))
        return self.new(shape, dtype)

    def places(self, length, shape=None, dtype=None):
        """Indices into an axis of this length."""
        if shape is None:
            shape = self.rng.choice([(), (self.size,), (self.size,), (2, 3), self.x.shape[:1]])
        dtype = dtype or weighted(self.rng, _INDEX_TYPES)
        return self.new(shape, dtype, min(length, np.iinfo(dtype).max))

    def _basic(self, length):
        if length and self.rng.random() < 0.25:
            return str(self.rng.choice([0, -1, self.rng.randrange(length)]))
        return self.rng.choice(_SLICES)

    @functools.cached_property
    def index(self):
        shape, count = self.x.shape, self.rng.randint(min(self.x.ndim, 1), self.x.ndim)
        if self.rng.random() < 0.2 or not count:
            return ", ".join(["...", *map(self._basic, shape[len(shape) - count :])])
        parts = list(map(self._basic, shape[:count]))
        if self.rng.random() < 0.1:
            parts.insert(self.rng.randint(0, count), "None")
        return ", ".join(parts)

    @functools.cached_property
    def fancy(self):
        shape = self.x.shape[: self.rng.randint(1, self.x.ndim)]
        first = self.places(shape[-1])
        others = [
            self.places(n, first.shape) if self.rng.random() < 0.4 else self._basic(n)
            for n in shape[:-1]
        ]
        return ", ".join(map(str, [*others, first]))

    def part(self, index):
        """A value to write at `index`."""
        return self.operand(self.shape_at(index), self.x.dtype)


def _broadcasts(shape, to):
    pairs = zip(shape[::-1], to[::-1], strict=False)
    return len(shape) <= len(to) and all(a in (1, b) for a, b in pairs)


def _cube(rng):
    return tuple(rng.choice([2, 4, 9, 9, 12]) for _ in range(3))


def random_shape(rng):
    """Mostly small. The rest are just past the sizes at which Ferrule or IREE changes its ways."""
    chance = rng.random()
    if chance < 0.025:
        long = rng.choice([65, 130, 1025, 4099, 8200, 33_000, 70_001, 70_001, 300_000])
        return rng.choice([(long,), (long,), (long, 2), (3, long)])
    if chance < 0.05:
        return tuple(rng.choice([33, 64, 65, 100, 129, 257]) for _ in range(2))
    if chance < 0.06:
        return rng.choice([2, 5, 9]), rng.choice([32, 33, 47]), rng.choice([31, 64, 70])
    if chance < 0.25:  # Mesa's driver runs 8 threads in step, which hides a race among them
        sizes = rng.sample([9, 12, 16, 20, 33, 40], 2)
        return tuple(rng.choice(sizes) for _ in range(2)) if chance < 0.19 else _cube(rng)
    rank = weighted(rng, {0: 1, 1: 6, 2: 9, 3: 4, 4: 1})
    shape = tuple(weighted(rng, SIZES) for _ in range(rank))
    return shape if math.prod(shape) < 1000 else shape[:2]
