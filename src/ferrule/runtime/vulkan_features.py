"""The optional features of Vulkan that a module needs, and that a device has.

IREE's bindings tell neither, so this reads the module's SPIR-V and asks Vulkan's loader.
"""

import ctypes
import ctypes.util
import functools
import struct
from typing import NamedTuple

from ferrule.runtime.devices import device_name


class _Feature(NamedTuple):
    #: The number of the SPIR-V capability.
    capability: int
    #: The sType of the Vulkan structure that holds the feature, and its index among the booleans.
    structure: int
    place: int


_CORE, _VULKAN_1_1, _VULKAN_1_2 = 1000059000, 49, 51
_FEATURES = {
    "shaderFloat64": _Feature(10, _CORE, 39),
    "shaderInt64": _Feature(11, _CORE, 40),
    "shaderInt16": _Feature(22, _CORE, 41),
    "storageBuffer16BitAccess": _Feature(4433, _VULKAN_1_1, 0),
    "storageBuffer8BitAccess": _Feature(4448, _VULKAN_1_2, 2),
    "shaderFloat16": _Feature(9, _VULKAN_1_2, 7),
    "shaderInt8": _Feature(39, _VULKAN_1_2, 8),
}
_MAGIC, _HEADER_BYTES = struct.pack("<I", 0x07230203), 20
#: The first word of an `OpCapability`. A shader starts with those.
_DECLARATION = 2 << 16 | 17


def needed_features(module: bytes) -> list[str]:
    found = set()
    for shader in module.split(_MAGIC)[1:]:
        start = _HEADER_BYTES - len(_MAGIC)
        for word, capability in struct.iter_unpack("<II", shader[start:][:512].ljust(512)):
            if word != _DECLARATION:
                break
            found.add(capability)
    return [name for name, feature in _FEATURES.items() if feature.capability in found]


class _Structure(ctypes.Structure):
    """A generic Vulkan structure, large enough for any that is used here."""

    _fields_ = (("type", ctypes.c_int), ("next", ctypes.c_void_p), ("words", ctypes.c_uint * 64))


@functools.cache
def device_features(name: str) -> frozenset[str]:
    """Returns the optional features that the available Vulkan device `name` has."""
    vulkan = ctypes.CDLL(ctypes.util.find_library("vulkan") or "libvulkan.so.1")
    instance, count = ctypes.c_void_p(), ctypes.c_uint(64)
    application, creation, devices = _Structure(0), _Structure(1), (ctypes.c_void_p * 64)()
    application.words[7] = 1 << 22 | 2 << 12  # its apiVersion
    creation.words[2:4] = divmod(ctypes.addressof(application), 2**32)[::-1]
    vulkan.vkCreateInstance(ctypes.byref(creation), None, ctypes.byref(instance))
    vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices)
    chain = {kind: _Structure(kind) for kind in (_CORE, _VULKAN_1_1, _VULKAN_1_2)}
    for first, second in (_CORE, _VULKAN_1_1), (_VULKAN_1_1, _VULKAN_1_2):
        chain[first].next = ctypes.addressof(chain[second])
    for device in map(ctypes.c_void_p, devices[: count.value]):
        vulkan.vkGetPhysicalDeviceProperties(
            device, properties := ctypes.create_string_buffer(2048)
        )
        if device_name(name).startswith(properties.raw[20:].partition(b"\0")[0].decode()):
            vulkan.vkGetPhysicalDeviceFeatures2(device, ctypes.byref(chain[_CORE]))
    vulkan.vkDestroyInstance(instance, None)
    return frozenset(
        key for key, each in _FEATURES.items() if chain[each.structure].words[each.place]
    )
