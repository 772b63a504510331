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
#: Types not to look into: immutable, or irrelevant to results and linked to much of the process.
OPAQUE = (
    *(np.dtype, np.generic, pathlib.PurePath, types.CodeType),
    *(io.IOBase, logging.Filterer, logging.LoggerAdapter),
    *(threading.Thread, threading.Barrier, threading.Condition, threading.Semaphore),
    *(types.FrameType, types.GeneratorType, types.TracebackType),
)
#: Immutable containers, whose contents may still be mutable.
FROZEN = (
    *(tuple, frozenset, slice, property, staticmethod, classmethod),
    *(types.MethodType, types.BuiltinMethodType, types.MethodWrapperType),
)
_PASSIVE = frozenset([tuple, list, dict, types.SimpleNamespace, *argparse.Namespace.__mro__])
_PASSIVE_MODULES = "abc", "collections.abc", "enum", "typing"


def is_passive(kind: type) -> bool:
    """Whether a library class only stores attributes, and has no code that reads them."""
    return kind in _PASSIVE or kind.__module__ in _PASSIVE_MODULES


def is_module_member(value: Any) -> bool:
    """Whether `value` is a module-level name, as `np.tanh` is and a `partial` of it is not."""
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
    """Returns the objects that `value` holds outside its attributes, even for a C type."""
    attributes, kind = namespace(value), type(value)
    return [each for each in gc.get_referents(value) if each is not attributes and each is not kind]


def memory_of(value: Any) -> np.ndarray[Any, Any] | None:
    """Returns a NumPy view of any library's array, through DLPack or a buffer, or else None."""
    try:
        if hasattr(type(value), "__dlpack__"):
            return np.from_dlpack(value)
        return np.asarray(memoryview(value))
    except (TypeError, ValueError, BufferError, RuntimeError):
        return None
