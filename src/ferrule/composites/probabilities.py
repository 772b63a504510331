"""Softmax, cross entropy and attention, all over the last axis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferrule import dtypes
from ferrule.composites.base import Composite
from ferrule.ir import Var
from ferrule.ops.base import Tangent
from ferrule.ops.dot import DotGeneral
from ferrule.ops.elementwise import divide, equal, exp, greater_equal, log
from ferrule.ops.indexing import gather_along
from ferrule.ops.pointwise import add, convert, scale, select, subtract
from ferrule.ops.reduce import Reduce
from ferrule.ops.shape import broadcast, instantiate, iota, reshape
from ferrule.transforms.jvp import push_forward


def _of_rows(kind: str, x: Var) -> Var:
    return Reduce(kind, (x.ndim - 1,))(x)


def _spread(values: Var, rows: Var) -> Var:
    return broadcast(values, rows.shape, range(values.ndim))


def _lowered(x: Var) -> Var:
    """Subtracts each row's maximum from the row. A row that is all -inf is left unchanged."""
    top = _of_rows("max", x)
    return subtract(x, _spread(select(equal(top, -np.inf), 0, top), x))


@dataclass(frozen=True)
class Softmax(Composite):
    """Softmax over the last axis. A row that is all -inf gives zeros."""

    def decompose(self, x: Var) -> Var:
        weights = exp(_lowered(x))
        whole = _of_rows("sum", weights)
        return divide(weights, _spread(select(equal(whole, 0), 1, whole), x))

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        tangent = instantiate(tangents[0], result)
        mean = _of_rows("sum", scale(tangent, result))
        return scale(subtract(tangent, _spread(mean, result)), result)


@dataclass(frozen=True)
class SparseCrossEntropy(Composite):
    """Returns, for each row of logits, the negative log-probability of its int64 label."""

    def decompose(self, logits: Var, labels: Var) -> Var:
        lowered = _lowered(logits)
        chosen = gather_along(lowered, reshape(labels, (*labels.shape, 1)), labels.ndim)
        return subtract(log(_of_rows("sum", exp(lowered))), reshape(chosen, labels.shape))

    def tangent(self, result: Var, primals: Sequence[Var], tangents: Sequence[Tangent]) -> Var:
        logits, labels = primals
        is_label = equal(iota(logits.shape, labels.ndim), _spread(labels, logits))
        slope = subtract(Softmax()(logits), convert(is_label, logits.dtype))
        return _of_rows("sum", scale(instantiate(tangents[0], logits), slope))


@dataclass(frozen=True)
class Attention(Composite):
    """Attention on scaled queries, keys and values, plus an optional bias and boolean mask."""

    is_causal: bool

    def decompose(self, query: Var, key: Var, value: Var, *others: Var) -> Var:
        batch, rows = tuple(range(query.ndim - 2)), query.ndim - 2
        scores = DotGeneral(((rows + 1,), (rows + 1,)), (batch, batch))(query, key)
        for other in others:
            is_mask = other.dtype == dtypes.BOOL
            scores = select(other, scores, -np.inf) if is_mask else add(scores, other)
        if self.is_causal:
            is_seen = greater_equal(iota(scores.shape, rows), iota(scores.shape, rows + 1))
            scores = select(is_seen, scores, -np.inf)
        return DotGeneral(((rows + 1,), (rows,)), (batch, batch))(Softmax()(scores), value)

    def jvp(
        self, primals: Sequence[Var], tangents: Sequence[Tangent]
    ) -> tuple[Sequence[Var], Sequence[Tangent]]:
        """Differentiates the decomposition, since the derivative reuses the probabilities."""
        return push_forward(self.body([x.spec for x in primals]), primals, tangents)
