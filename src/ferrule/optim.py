"""Optimizers and schedules, with Optax's names. They are plain NumPy, so they run anywhere."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ferrule import dtypes, nesting, tree
from ferrule.errors import ArgumentError
from ferrule.numpy import asarray

__all__ = [
    "GradientTransformation",
    "adam",
    "adamw",
    "apply_updates",
    "chain",
    "clip_by_global_norm",
    "cosine_decay_schedule",
    "linear_schedule",
    "sgd",
    "warmup_cosine_decay_schedule",
]

#: Maps the number of steps taken to a learning rate.
Schedule = Callable[[Any], Any]


class GradientTransformation(NamedTuple):
    """An optimizer, or one stage of an optimizer, as a pair of functions.

    `init(params)` returns a state. `update(gradients, state, params)` returns (updates, state).

    >>> optimizer = fr.optim.sgd(0.5)
    >>> optimizer.update(np.ones(2), optimizer.init(np.zeros(2)))[0]
    array([-0.5, -0.5])
    """

    init: Callable[[Any], Any]
    update: Callable[..., tuple[Any, Any]]


def _wide(x: Any) -> Any:
    """Widens 16-bit floats to float32, as sums of squares would underflow in 16 bits."""
    return asarray(x, dtypes.widened(asarray(x).dtype))


def _like(x: Any, model: Any) -> Any:
    return asarray(x, asarray(model).dtype)


def _zeros(params: Any) -> Any:
    return tree.map(lambda x: np.zeros_like(_wide(x)), params)


def _square(x: Any) -> Any:
    return (x * x.conj()).real


def _descent(rate: float | Schedule, count: Any, directions: Any, gradients: Any) -> Any:
    size = rate(count) if callable(rate) else rate
    return tree.map(lambda x, g: _like(-_like(size, x) * x, g), directions, gradients)


def apply_updates(params: Any, updates: Any) -> Any:
    """Returns `params` plus `updates`, with each leaf cast to its parameter's dtype.

    >>> fr.optim.apply_updates([np.ones(2, np.float32)], [np.ones(2)])
    [array([2., 2.], dtype=float32)]
    """
    return tree.map(lambda x, update: _like(x + update, x), params, updates)


def sgd(
    learning_rate: float | Schedule, momentum: float | None = None, nesterov: bool = False
) -> GradientTransformation:
    """Returns gradient descent with `learning_rate`, a number or a schedule.

    `momentum` is the decay rate of the running sum of gradients that a step then follows.
    `nesterov` selects Nesterov momentum.

    >>> optimizer = fr.optim.sgd(0.1, momentum=0.9)
    """

    def init(params: Any) -> Any:
        return {"count": np.int32(0), "trace": None if momentum is None else _zeros(params)}

    def update(gradients: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        directions, trace = tree.map(_wide, gradients), None
        if momentum is not None:
            trace = tree.map(lambda g, old: g + momentum * old, directions, state["trace"])
            ahead = tree.map(lambda g, new: g + momentum * new, directions, trace)
            directions = ahead if nesterov else trace
        updates = _descent(learning_rate, state["count"], directions, gradients)
        return updates, {"count": state["count"] + 1, "trace": trace}

    return GradientTransformation(init, update)


def adam(
    learning_rate: float | Schedule,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
) -> GradientTransformation:
    """Returns the Adam optimizer with `learning_rate`, a number or a schedule.

    `b1` and `b2` are the decay rates of the gradients' mean and mean square. `eps` is added outside
    the square root of the mean square, and `eps_root` inside.

    >>> optimizer = fr.optim.adam(1e-3)
    """
    return adamw(learning_rate, b1, b2, eps, eps_root, weight_decay=0)


def adamw(
    learning_rate: float | Schedule,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    eps_root: float = 0.0,
    *,
    weight_decay: float = 1e-4,
    mask: Any = None,
) -> GradientTransformation:
    """Returns `adam` with decoupled weight decay of `weight_decay` times `learning_rate`.

    `mask` selects the parameters to decay: a nest of booleans, or a function from the parameters to
    such a nest. `b1`, `b2`, `eps` and `eps_root` are as for `adam`.

    >>> optimizer = fr.optim.adamw(1e-3, weight_decay=0.1, mask={"w": True, "b": False})
    """

    def init(params: Any) -> Any:
        return {"count": np.int32(0), "mu": _zeros(params), "nu": tree.map(np.real, _zeros(params))}

    def update(gradients: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        wide, count = tree.map(_wide, gradients), state["count"] + 1
        mu = tree.map(lambda old, g: b1 * old + (1 - b1) * g, state["mu"], wide)
        nu = tree.map(lambda old, g: b2 * old + (1 - b2) * _square(g), state["nu"], wide)

        def direction(mean: Any, square: Any) -> Any:
            steps = _like(count, square)
            return mean / (1 - b1**steps) / (np.sqrt(square / (1 - b2**steps) + eps_root) + eps)

        directions = tree.map(direction, mu, nu)
        if type(weight_decay) not in (int, float) or weight_decay:  # a traced rate has no bool
            directions = _with_decay(directions, params, weight_decay, mask)
        updates = _descent(learning_rate, state["count"], directions, gradients)
        return updates, {"count": count, "mu": mu, "nu": nu}

    return GradientTransformation(init, update)


def _with_decay(directions: Any, params: Any, rate: float, mask: Any) -> Any:
    if params is None:
        raise ArgumentError("adamw needs the parameters", "Call update(gradients, state, params).")

    marks = True if mask is None else mask(params) if callable(mask) else mask
    flags = nesting.flatten(params)[1].unflatten(nesting.spread(marks, params, "adamw: the mask"))
    return tree.map(
        lambda decays, x, w: x + rate * _wide(w) if decays else x, flags, directions, params
    )


def clip_by_global_norm(max_norm: float) -> GradientTransformation:
    """Returns a transformation that scales the gradients to a joint norm of at most `max_norm`.

    >>> fr.optim.clip_by_global_norm(5.0).update(np.array([6.0, 8.0]), ())[0]
    array([3., 4.])
    """

    def update(gradients: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        norm = np.sqrt(sum(_square(_wide(g)).sum() for g in tree.leaves(gradients)))
        share = max_norm / np.maximum(norm, max_norm)
        return tree.map(lambda g: _like(_wide(g) * share, g), gradients), state

    return GradientTransformation(lambda params: (), update)


def chain(*transformations: GradientTransformation) -> GradientTransformation:
    """Returns a transformation that applies `transformations` in order, passing the updates on.

    >>> optimizer = fr.optim.chain(fr.optim.clip_by_global_norm(1.0), fr.optim.adam(1e-3))
    """

    def update(gradients: Any, state: Any, params: Any = None) -> tuple[Any, Any]:
        states = []
        for each, own in zip(transformations, state, strict=True):
            gradients, own = each.update(gradients, own, params)
            states.append(own)
        return gradients, tuple(states)

    return GradientTransformation(lambda x: tuple(each.init(x) for each in transformations), update)


def _progress(count: Any, steps: int) -> Any:
    """Returns `count / steps` clipped to [0, 1], in float32 as not every target has float64."""
    return np.clip(asarray(count, np.float32), 0, steps) / max(steps, 1)


def linear_schedule(
    init_value: float, end_value: float, transition_steps: int, transition_begin: int = 0
) -> Schedule:
    """Returns a schedule that goes linearly from `init_value` to `end_value`.

    The change starts at step `transition_begin` and lasts `transition_steps` steps.

    >>> float(fr.optim.linear_schedule(0.0, 1.0, 4)(3))
    0.75
    """

    def rate(count: Any) -> Any:
        done = _progress(count - transition_begin, max(transition_steps, 0))
        return init_value * (1 - done) + end_value * done

    return rate


def cosine_decay_schedule(
    init_value: float, decay_steps: int, alpha: float = 0.0, exponent: float = 1.0
) -> Schedule:
    """Returns a schedule that falls from `init_value` to `alpha * init_value` in `decay_steps`.

    The curve is half a period of a cosine, raised to the power `exponent`.

    >>> float(fr.optim.cosine_decay_schedule(2.0, 100, alpha=0.25)(100))
    0.5
    """
    if decay_steps <= 0:
        raise ArgumentError(f"a cosine schedule needs at least 1 decay step, not {decay_steps}")

    def rate(count: Any) -> Any:
        left = (1 + np.cos(np.pi * _progress(count, decay_steps))) / 2
        return init_value * ((1 - alpha) * left**exponent + alpha)

    return rate


def warmup_cosine_decay_schedule(
    init_value: float,
    peak_value: float,
    warmup_steps: int,
    decay_steps: int,
    end_value: float = 0.0,
    exponent: float = 1.0,
) -> Schedule:
    """Returns a schedule with a linear warm-up and then a cosine decay.

    It rises from `init_value` to `peak_value` at step `warmup_steps`, and falls to `end_value` at
    step `decay_steps`. `exponent` is as for `cosine_decay_schedule`.

    >>> float(fr.optim.warmup_cosine_decay_schedule(0.0, 1.0, 10, 100)(5))
    0.5
    """
    rise = linear_schedule(init_value, peak_value, warmup_steps)
    share = end_value / peak_value if peak_value else 0.0
    fall = cosine_decay_schedule(peak_value, decay_steps - warmup_steps, share, exponent)

    def rate(count: Any) -> Any:
        chosen: Any = np.where(count < warmup_steps, rise(count), fall(count - warmup_steps))
        return chosen[()]

    return rate
