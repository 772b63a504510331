"""A bundle on a device: its module, its weights and its current state."""

import functools
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ferrule.bundle import stored
from ferrule.bundle.choosing import choose_module
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import Module
from ferrule.bundle.signatures import check_failure, sized
from ferrule.bundle.state import State
from ferrule.dims import Size
from ferrule.runtime import process
from ferrule.runtime.array import Argument, Array, as_argument, on_device
from ferrule.runtime.devices import get_device
from ferrule.runtime.executable import Executable
from ferrule.runtime.modules import LoadedModule
from ferrule.spec import Spec

#: A module's `threads` is for typical sizes of its `Dim`s. A call on more elements gets them too.
_MOST_ELEMENTS_ON_ONE_THREAD = 2**16


def _is_large(
    sizes: Mapping[str, Size], shapes: Sequence[tuple[int, ...]], results: Sequence[Spec]
) -> bool:
    counts = [*map(math.prod, shapes), *(x.size for x in results)]
    return bool(sizes) and max(counts) > _MOST_ELEMENTS_ON_ONE_THREAD


class Instance:
    """Takes and gives flat lists of arrays. `Bundle` is the user's view of one.

    It is part of no reference cycle, so its memory returns as soon as it is dropped.
    """

    _reaches = ("state",)

    def __init__(
        self, manifest: Manifest, module: Module, weights: Any = None, wanted: Any = None
    ) -> None:
        """`wanted` is the target that `module` was chosen for."""
        self.manifest, self._wanted = manifest, wanted
        # All are kept, for a pickle that lands on another kind of machine.
        files = (each.file for each in manifest.contents.modules)
        self._binaries = {file: manifest.path(file).read_bytes() for file in files}
        first = list(stored.first_state(manifest).values())
        self._open(module, stored.indices(manifest, weights), first)
        self._mapped = stored.mapped_files(manifest, weights)

    def _open(self, module: Module, indices: Mapping[str, Any], first: Sequence[Any]) -> None:
        self._indices, self.device = indices, get_device(module.target)
        binary, device = self._binaries[module.file], self.device

        @functools.cache
        def loaded(threads: bool) -> LoadedModule:
            providers = [index.create_provider(scope=scope) for scope, index in indices.items()]
            return LoadedModule(binary, device, threads=threads, providers=providers)

        loaded(module.threads)
        signatures = {name: self.manifest.signature(name) for name in module.checks}
        state = self.manifest.state.specs

        @functools.lru_cache(maxsize=256 * len(signatures))
        def executable(name: str, *shapes: tuple[int, ...]) -> Executable:
            sizes = signatures[name].sizes(shapes)
            results = state + [sized(spec, sizes) for spec in signatures[name].result.specs]
            failure = functools.partial(check_failure, module.checks[name])
            is_large = device.name == "cpu" and _is_large(sizes, shapes, results)
            return Executable(loaded(module.threads or is_large), name, results, failure)

        self.signatures = {name: signatures[name] for name in self.manifest.contents.entries}
        self.executable, self.state = executable, State(self.manifest.state, self.device, first)
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self.state.lock = threading.RLock()

    def __getstate__(self) -> tuple[Any, ...]:
        """Holds all that it needs: the folder may be gone, replaced or on another machine."""
        for file in self._mapped:
            file.require_unchanged()
        scopes = {scope: stored.contents(index) for scope, index in self._indices.items()}
        first, state = (
            list(map(np.asarray, each)) for each in (self.state.first, self.state.arrays)
        )
        return self.manifest, self._binaries, self._wanted, scopes, first, state

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self.manifest, self._binaries, self._wanted, scopes, first, state = saved
        self.manifest.check_runtime()
        indices = {scope: stored.copied(arrays) for scope, arrays in scopes.items()}
        self._open(choose_module(self.manifest, self._wanted), indices, first)
        self.state.assign(state)
        self._mapped = []

    def placed(self, arrays: Sequence[Any]) -> list[Array]:
        return [on_device(array, self.device, "an argument") for array in arrays]

    def reset(self) -> None:
        self.state.arrays = self.state.first

    def call(self, name: str, arrays: Sequence[Any]) -> list[Array]:
        """The results of an entry point. `arrays` must have its arguments' dtypes and ranks."""
        call = self.executable(name, *[array.shape for array in arrays])
        return self.run(call, [as_argument(array, self.device) for array in arrays])

    def run(self, call: Executable, placed: Sequence[Argument]) -> list[Array]:
        state = self.state
        if self.device.name == "cpu":  # other devices took a copy
            for file in self._mapped:
                file.require_unchanged()
        if not (count := len(state.first)):
            return call(placed)
        # The module writes new state beside the old, so a call that fails changes nothing.
        with state.lock:
            outputs = call([*state.arrays, *placed])
            state.arrays = outputs[:count]
        return outputs[count:]
