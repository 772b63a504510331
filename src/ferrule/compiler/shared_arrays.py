"""The weights or the state that an `Exporter`'s entry points share, by their names in a bundle."""

import re
from collections import Counter
from collections.abc import Collection, Hashable
from typing import Any

from ferrule import nesting
from ferrule.bundle import schema, tensors
from ferrule.bundle.signatures import TypedNest
from ferrule.conversion import to_numpy
from ferrule.dtypes import NumPyArray
from ferrule.errors import StructureError
from ferrule.spec import Spec


class SharedArrays:
    def __init__(self, value: Any, what: str, read: Collection[str] = ()) -> None:
        """Flattens and names `value`. `read` has the attribute names in the entry points' code."""
        leaves, self.structure = nesting.flatten(value)
        # Converting may copy, which would hide that two leaves are one array.
        distinct = {id(leaf): leaf for leaf in leaves}
        label = f"Exporter: a leaf of {what}"
        converted = {key: to_numpy(leaf, label) for key, leaf in distinct.items()}
        arrays = [converted[id(leaf)] for leaf in leaves]
        specs = [Spec(array.shape, array.dtype) for array in arrays]
        self.nest = schema.describe(self.structure, specs, unnamed=what, read=read)
        names = TypedNest(self.nest).names
        for name, count in Counter(names).items():
            if count > 1 or tensors.is_reserved(name):
                raise StructureError(f"Exporter: the name {name!r} in {what} is taken")
            if re.search(r'["\\\x00-\x1f\ud800-\udfff]', name):  # IREE does not undo JSON's escapes
                raise StructureError(
                    f"Exporter: the name {name!r} in {what} has a quote, a backslash or a "
                    "control character"
                )
        self.arrays: dict[str, NumPyArray] = dict(zip(names, arrays, strict=True))

    def types(self) -> tuple[nesting.Structure, list[Spec]]:
        return self.structure, [Spec(x.shape, x.dtype) for x in self.arrays.values()]

    def tied(self) -> dict[str, str]:
        """Maps the name of each array that is the same view as an earlier one to the earlier name.

        Equal values do not tie two arrays. Scalars are never tied, as Python shares them freely.
        """
        first: dict[Hashable, str] = {}
        sources = {
            name: first.setdefault((x.ctypes.data, x.shape, x.strides, x.dtype), name)
            for name, x in self.arrays.items()
            if x.size > 1
        }
        return {name: source for name, source in sources.items() if name != source}
