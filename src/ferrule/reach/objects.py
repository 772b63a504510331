"""Looks into Python's objects without running any of their code."""

import argparse
import gc
import io
import logging
import pathlib
import random
import sys
import threading
import types
from typing import Any

import numpy as np

MISSING = object()
#: These never change, and hold nothing that does.
PLAIN = frozenset([type(None), bool, int, float, complex, str, bytes, range, type(...)])
GENERATORS = np.random.RandomState, np.random.Generator, np.random.BitGenerator, random.Random
#: These never change, or no result is computed from them and they lead to much of the process.
OPAQUE = (
    *(np.dtype, np.generic, pathlib.PurePath, types.CodeType),
    *(io.IOBase, logging.Filterer, logging.LoggerAdapter),
    *(threading.Thread, threading.Barrier, threading.Condition, threading.Semaphore),
    *(types.FrameType, types.GeneratorType, types.TracebackType),
)
#: These hold other objects, and always the same ones.
FROZEN = (
    *(tuple, frozenset, slice, property, staticmethod, classmethod),
    *(types.MethodType, types.BuiltinMethodType, types.MethodWrapperType),
)
_PASSIVE = frozenset([tuple, list, dict, types.SimpleNamespace, *argparse.Namespace.__mro__])
_PASSIVE_MODULES = "abc", "collections.abc", "enum", "typing"


def is_passive(kind: type) -> bool:
    """Whether a library's class reads no attribute of its own accord."""
    return kind in _PASSIVE or kind.__module__ in _PASSIVE_MODULES


def is_module_member(value: Any) -> bool:
    """As `np.tanh` is, and a `functools.partial` or a gradient of it is not."""
    try:
        module, name = (object.__getattribute__(value, each) for each in ("__module__", "__name__"))
        return vars(sys.modules[module]).get(name) is value
    except (AttributeError, KeyError, TypeError):
        return type(value) is np.ufunc


def contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # it is not bound yet
        return MISSING


def namespace(value: Any) -> dict[str, Any] | None:
    try:
        found = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None
    return found if isinstance(found, dict) else None


def slots(kind: type) -> list[types.MemberDescriptorType]:
    members = (x for base in kind.__mro__ if "__slots__" in vars(base) for x in vars(base).values())
    return [member for member in members if type(member) is types.MemberDescriptorType]


def slot_value(slot: types.MemberDescriptorType, owner: Any) -> Any:
    try:
        return slot.__get__(owner)
    except AttributeError:
        return MISSING


def held_by(value: Any) -> list[Any]:
    """What an object holds beside its attributes. It may be written in C, as a set is."""
    attributes, kind = namespace(value), type(value)
    return [each for each in gc.get_referents(value) if each is not attributes and each is not kind]


def memory_of(value: Any) -> np.ndarray[Any, Any] | None:
    """The memory of an array of any library, if it has some that can be read from here."""
    try:
        if hasattr(type(value), "__dlpack__"):
            return np.from_dlpack(value)
        return np.asarray(memoryview(value))
    except (TypeError, ValueError, BufferError, RuntimeError):
        return None
