"""Puts arguments on a device."""

from typing import Any

from ferrule import tree
from ferrule.compiler.targets import Target, as_target
from ferrule.runtime.array import Array, upload
from ferrule.runtime.devices import Device, get_device
from ferrule.trace.staging import to_numpy


def on_device(value: Any, device: Device, what: str) -> Array:
    if type(value) is Array and value._placement.device is device:
        return value
    return upload(to_numpy(value, what), device)


def device_put(x: Any, target: str | Target = "cpu") -> Any:
    """A nest with each array on `target`. Takes NumPy's arrays, ours, and any that has DLPack."""
    device = get_device(as_target(target).name)
    leaves, structure = tree.flatten(x)
    return structure.unflatten(on_device(leaf, device, "device_put: a value") for leaf in leaves)
