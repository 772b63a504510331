"""Puts arguments on a device."""

from typing import Any

from ferrule import nesting
from ferrule.compiler.targets import Target, as_target
from ferrule.runtime.array import on_device
from ferrule.runtime.devices import get_device, numbered


def device_put(x: Any, target: str | Target = "cpu") -> Any:
    """Returns the nest `x` with each array placed on `target`, as an `Array`.

    The leaves may be NumPy arrays, or any arrays that support DLPack.

    >>> placed = fr.device_put({"w": np.ones(3)}, "cpu")
    >>> isinstance(placed["w"], fr.Array)
    True
    """
    target = as_target(target)
    device = get_device(numbered(target.name, target.device))
    leaves, structure = nesting.flatten(x)
    return structure.unflatten(on_device(leaf, device, "device_put: a value") for leaf in leaves)
