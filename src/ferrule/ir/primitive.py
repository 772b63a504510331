"""The IR's interface to an operation. The transform rules are in `ferrule.ops`."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import re
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from ferrule import dims, dtypes
from ferrule.dtypes import NumPyArray
from ferrule.spec import Spec

if TYPE_CHECKING:
    from ferrule.ir.dataflow import Flow
    from ferrule.ir.program import Program


@dataclass(frozen=True)
class Primitive:
    """An operation and its parameters. Equal primitives give equal results on equal operands."""

    #: Whether the primitive's rules take and return lists of results instead of one result.
    multiple_results: ClassVar[bool] = False
    #: The name of the dimension that this primitive binds inside its nested programs, if any.
    binds: ClassVar[str] = ""
    _class_name: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls._class_name = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()
        # Stops `dataclass` from generating an __eq__, which would compare symbolic sizes with `==`.
        cls.__eq__ = Primitive.__eq__  # type: ignore[method-assign]

    def __eq__(self, other: object) -> bool:
        if type(self) is not type(other):
            return False
        names = _compared_fields(cast(Any, type(self)))
        return all(dims.same(getattr(self, name), getattr(other, name)) for name in names)

    @property
    def name(self) -> str:
        return self._class_name

    @property
    def params(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.repr}

    @property
    def programs(self) -> Sequence[Program]:
        return ()

    @property
    def has_effect(self) -> bool:
        """Whether the operation must run even if nothing uses its results."""
        return any(program.has_effect for program in self.programs)

    @property
    def is_free(self) -> bool:
        """Whether the operation is so cheap that passes recompute its result and never store it."""
        return False

    def map_programs(self, function: Callable[[Program], Program]) -> Self:
        return self

    def specialized(
        self, on_sizes: Callable[[Any], Any], on_programs: Callable[[Program], Program]
    ) -> Self:
        """Returns a copy with `on_sizes` applied to its parameters, `on_programs` to programs."""
        fields = {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.repr}
        changes = {name: on_sizes(value) for name, value in fields.items()}
        return (dataclasses.replace(self, **changes) if changes else self).map_programs(on_programs)

    def infer(self, *operands: Any, **unused: Any) -> Any:
        """Returns the result's `Spec` from the operands' `Spec`s. Raises if those are invalid."""
        raise NotImplementedError

    def evaluate(self, *operands: Any, **unused: Any) -> Any:
        """Computes the result on NumPy arrays, without modifying the operands."""
        raise NotImplementedError

    def reach(self, marked: Sequence[bool], flow: Flow) -> Sequence[bool] | None:
        """Returns a mask of the results that depend on the marked operands, or None for all."""
        return None

    def prune(
        self, used: Sequence[bool]
    ) -> tuple[Primitive, Sequence[bool], Sequence[bool]] | None:
        """Returns a cheaper primitive that still computes the used results, or None.

        The primitive comes with masks of the operands and of the results that it keeps.
        """
        return None

    def listed(self, results: Any) -> list[Any]:
        """Returns the output of a rule as a list, whether there is one result or several."""
        return list(results) if self.multiple_results else [results]


@functools.cache
def _compared_fields(kind: Any) -> tuple[str, ...]:
    return tuple(each.name for each in dataclasses.fields(kind) if each.compare)


@dataclass(frozen=True)
class Constant(Primitive):
    digest: str = field(repr=False)
    value: NumPyArray = field(compare=False)

    @staticmethod
    def of(value: Any) -> Constant:
        """Returns a constant with a read-only copy of `value`. Equal arrays share one copy."""
        array = np.asarray(value)
        array = np.asarray(array, dtypes.canonical(array.dtype), order="C")
        checksum = hashlib.sha256(f"{array.dtype.name}{array.shape}".encode())
        checksum.update(array.reshape(-1).view(np.uint8).data)
        digest = checksum.hexdigest()
        if (constant := _constants.get(digest)) is None:
            constant = _constants[digest] = Constant(digest, array.copy())
            constant.value.flags.writeable = False
        return constant

    @property
    def is_free(self) -> bool:
        return not self.value.ndim

    @property
    def is_small(self) -> bool:
        """Whether the elements are printed in full. A larger constant is shown by its digest."""
        return self.value.size <= SMALL_CONSTANT

    def infer(self) -> Spec:
        return Spec(self.value.shape, self.value.dtype)

    def evaluate(self) -> NumPyArray:
        return self.value


SMALL_CONSTANT = 64
_constants: weakref.WeakValueDictionary[str, Constant] = weakref.WeakValueDictionary()
