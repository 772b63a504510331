"""Optimizers against Optax, functions on nests, and checkpoints."""

import dataclasses
import os

import ml_dtypes
import numpy as np
import optax
import pytest
from safetensors.numpy import load_file

import ferrule as fr
from ferrule.bundle import tensors
from support import assert_same, normal

PARAMS = {"w": normal(3, 2), "b": normal(2)}
OPTIMIZERS = {
    "sgd": lambda o: o.sgd(0.1),
    "momentum": lambda o: o.sgd(o.linear_schedule(0.1, 0.01, 4, 2), 0.9),
    "nesterov": lambda o: o.sgd(0.1, 0.9, nesterov=True),
    "adam": lambda o: o.adam(o.cosine_decay_schedule(0.1, 5, 0.2, 2.0), 0.8, eps_root=1e-3),
    "adamw": lambda o: o.adamw(0.1, weight_decay=0.3, mask={"w": True, "b": False}),
    "chain": lambda o: o.chain(
        o.clip_by_global_norm(2.5), o.adamw(o.warmup_cosine_decay_schedule(0.01, 0.1, 3, 6, 0.02))
    ),
}


def trained(library, name, params, wrap=lambda step: step):
    optimizer = OPTIMIZERS[name](library)

    @wrap
    def step(params, state, gradients):
        updates, state = optimizer.update(gradients, state, params)
        return library.apply_updates(params, updates), state

    state = optimizer.init(params)
    for n in range(8):
        gradients = {k: normal(*x.shape, seed=n).astype(x.dtype) for k, x in params.items()}
        params, state = step(params, state, gradients)
    return {name: np.asarray(params[name]) for name in PARAMS}


def test_adamw_without_decay_needs_no_parameters():
    steps = fr.optim.adamw(0.1, weight_decay=0.0), fr.optim.adam(0.1)
    assert_same(*(each.update(PARAMS, each.init(PARAMS))[0] for each in steps))


@pytest.mark.slow
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_agrees_with_optax(name):
    expected = trained(optax, name, PARAMS)
    assert_same(trained(fr.optim, name, PARAMS), expected, 1e-5)
    interpreted = lambda step: lambda *args: fr.program(step, *args)(*args)
    wrap = fr.jit if name == "chain" else interpreted
    assert_same(trained(fr.optim, name, PARAMS, wrap), expected, 1e-5)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64])
@pytest.mark.parametrize("name", ["momentum", "chain"])
def test_each_parameter_keeps_its_dtype(name, dtype):
    found = trained(fr.optim, name, PARAMS | {"w": PARAMS["w"].astype(dtype)})
    assert (found["w"].dtype, found["b"].dtype) == (dtype, np.float32)
    assert np.allclose(found["w"].astype(float), trained(optax, name, PARAMS)["w"], atol=0.05)


def test_a_float32_step_needs_no_float64():
    optimizer = OPTIMIZERS["chain"](fr.optim)
    assert "f64" not in fr.lower(optimizer.update, PARAMS, optimizer.init(PARAMS), PARAMS)


@dataclasses.dataclass
class Layer:
    w: np.ndarray
    steps: int


def test_map_and_leaves_are_all_of_tree():
    assert [name for name in dir(fr.tree) if name[0].isalpha()] == ["leaves", "map"]
    assert fr.tree.map(max, [Layer(1, 5), None], [Layer(2, 3), None]) == [Layer(2, 5), None]
    assert fr.tree.leaves({"b": Layer(1, 2), "a": (3, None)}) == [3, 1, 2]
    with pytest.raises(ValueError, match="nest 2 must have the structure"):
        fr.tree.map(max, [1], [1, 2])


NEST = {"layers": [Layer(normal(2, 3).T, 4)], "narrow": normal(3).astype(ml_dtypes.bfloat16)}


def test_a_nest_is_restored_as_it_was_saved(tmp_path):
    nest = NEST | {"scalar": np.float32(2), "complex": normal(2) * 1j}
    fr.save(path := tmp_path / "saved", nest | {"narrow": fr.device_put(NEST["narrow"])})
    found = fr.restore(path, nest | {"narrow": fr.Spec([3], ml_dtypes.bfloat16)})
    assert_same(fr.tree.leaves(found), fr.tree.leaves(nest), 0)
    assert type(found["layers"][0].steps) is int and found["narrow"].flags.writeable
    assert_same(load_file(path)["layers.0.w"], NEST["layers"][0].w, 0)
    with pytest.raises(ValueError, match="has no place for 'complex'"):
        fr.restore(path, NEST)
    with pytest.raises(fr.FerruleError, match="`narrow`"):
        fr.restore(path, nest | {"narrow": normal(3)})
    with pytest.raises(ValueError, match="2 arrays have it"):
        fr.save(path, {"a.b": 1, "a": {"b": 2}})


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    fr.save(path := tmp_path / "saved", [1])
    path.chmod(0o600)
    fr.save(path, [2])

    def full_disk(partial, arrays):
        partial.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tensors, "write", full_disk)
    with pytest.raises(fr.FerruleError, match="No space"):
        fr.save(path, [3])
    assert fr.restore(path, [0]) == [2] and os.listdir(tmp_path) == ["saved"]
    assert path.stat().st_mode & 0o777 == 0o600
