"""Choosing among GPUs, and passing over one that lacks what a module needs."""

import pickle

import numpy as np
import pytest

import ferrule as fr
from ferrule.bundle import choosing
from ferrule.runtime import devices
from ferrule.runtime.vulkan_features import device_features
from support import alone, assert_same, normal


def test_a_device_that_is_not_there_is_refused_with_the_count(vulkan):
    target = pickle.loads(pickle.dumps(fr.Target(vulkan, device=99)))
    with pytest.raises(
        fr.errors.TargetError, match=r"vulkan:99 cannot run here: its driver has \d+ device"
    ):
        fr.jit(np.negative, target=target)(1.0)
    for name, device in ("cpu", 1), (vulkan, -1), (vulkan, "first"):
        with pytest.raises(fr.errors.TargetError, match="device"):
            fr.Target(name, device=device)


def test_arrays_and_bundles_go_to_the_chosen_device(vulkan, monkeypatch, tmp_path):
    """The same device is opened twice, as most machines have one."""
    first = devices.description(vulkan)
    monkeypatch.setattr(devices, "description", lambda name: first)
    second, x = fr.Target(vulkan, device=7), normal(5)
    fr.export(np.negative, x, path=tmp_path, targets=[vulkan], examples=())
    for call in fr.jit(np.negative, target=second), fr.load(tmp_path, second).main:
        y = call(fr.device_put(x, vulkan))
        assert y.device == "vulkan:7"
        assert_same(y, -x)


def test_load_passes_over_a_device_that_lacks_a_feature(vulkan, monkeypatch, tmp_path):
    for name, dtype in ("single", np.float32), ("double", np.float64):
        x = normal(5, dtype=dtype)
        fr.export(
            np.negative, x, path=tmp_path / name, targets=[vulkan, *alone("cpu")], examples=()
        )
    lacking = device_features(vulkan) - {"shaderFloat64"}
    assert "shaderInt64" in lacking
    monkeypatch.setattr(choosing, "device_features", lambda name: lacking)
    monkeypatch.setattr(choosing, "is_emulated", lambda name: False)
    assert [fr.load(tmp_path / name).target for name in ("single", "double")] == ["vulkan", "cpu"]
    with pytest.raises(fr.errors.TargetError, match="lacks shaderFloat64"):
        fr.load(tmp_path / "double", vulkan)
