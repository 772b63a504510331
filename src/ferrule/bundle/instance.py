"""A bundle on a device: its module, its weights and its current state."""

import contextlib
import functools
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ferrule.bundle import outdated, stored
from ferrule.bundle.choosing import choose_module, device_for
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import Module
from ferrule.bundle.signatures import check_failure
from ferrule.bundle.state import State
from ferrule.dims import Size
from ferrule.errors import ExecutionError
from ferrule.runtime import process
from ferrule.runtime.array import Argument, Array, as_argument, on_device
from ferrule.runtime.devices import get_device
from ferrule.runtime.executable import Executable
from ferrule.runtime.modules import LoadedModule
from ferrule.shapes import parse_spec, sized
from ferrule.spec import Spec, is_static

#: A module's `threads` flag assumes typical `Dim` sizes. A call on more elements gets threads too.
_MOST_ELEMENTS_ON_ONE_THREAD = 2**16


def _is_large(
    sizes: Mapping[str, Size], shapes: Sequence[tuple[int, ...]], results: Sequence[Spec]
) -> bool:
    counts = [*map(math.prod, shapes), *(x.size for x in results if is_static(x.shape))]
    return bool(sizes) and max(counts) > _MOST_ELEMENTS_ON_ONE_THREAD


class Call(NamedTuple):
    """An entry point at one size of each argument."""

    main: Executable
    #: The state arrays that `main` overwrites, and the functions that save and restore those parts.
    in_place: Sequence[int] = ()
    save: Executable | None = None
    undo: Executable | None = None


class Instance:
    """A loaded bundle that takes and returns flat lists of arrays. `Bundle` wraps it for users.

    It is in no reference cycle, so its memory is freed as soon as it is dropped.
    """

    _reaches = ("state",)

    def __init__(
        self,
        manifest: Manifest,
        module: Module,
        weights: Any = None,
        wanted: Any = None,
        threads: int | None = None,
        may_compile: bool = True,
    ) -> None:
        """Loads `module`. `wanted` is the target that the module was chosen for."""
        self.manifest, self._wanted, self._threads = manifest, wanted, threads
        # Keep every module's bytes, as a pickle may be loaded on another kind of machine.
        self._binaries = {each.file: b"" for each in manifest.contents.modules}
        for file in self._binaries:
            with contextlib.suppress(OSError), manifest.path(file).open("rb") as opened:
                self._binaries[file] = opened.read(manifest.contents.files[file].bytes)
        first, zeros = stored.first_state(manifest), set(manifest.contents.zeros)
        given = [None if name in zeros else x for name, x in first.items()]
        self._open(module, stored.indices(manifest, weights), given, may_compile)
        self._mapped = stored.mapped_files(manifest, weights)

    def _open(
        self,
        module: Module,
        indices: Mapping[str, Any],
        first: Sequence[Any],
        may_compile: bool = True,
    ) -> None:
        self._indices, self.device = indices, get_device(device_for(module, self._wanted))
        binary = self.manifest.checked_module(module.file, self._binaries[module.file])
        try:
            self._load(module, binary, indices)
        except ExecutionError as error:
            if not outdated.is_outdated(self.manifest, error):
                raise
            new = outdated.replacement(self.manifest, module, error, may_compile)
            constants = {key: np.frombuffer(x, np.uint8) for key, x in new.constants.items()}
            self._load(new.module, new.binary, {**indices, "constants": stored.copied(constants)})
        self.state = State(self.manifest.state, self.device, first)
        process.tell_of_forks(self)

    def _load(self, module: Module, binary: bytes, indices: Mapping[str, Any]) -> None:
        device, most, self.arch = self.device, self._threads, module.arch

        @functools.cache
        def loaded(threads: bool) -> LoadedModule:
            providers = [index.create_provider(scope=scope) for scope, index in indices.items()]
            return LoadedModule(binary, device, threads=threads, most=most, providers=providers)

        loaded(module.threads)
        signatures = {name: self.manifest.signature(name) for name in module.checks}
        state = self.manifest.state.specs

        @functools.lru_cache(maxsize=256 * len(signatures))
        def executable(name: str, *shapes: tuple[int, ...]) -> Call:
            signature, form = signatures[name], module.in_place.get(name)
            sizes = signature.sizes(shapes)
            results = state + [sized(spec, sizes) for spec in signature.result.specs]
            failure = functools.partial(check_failure, module.checks[name])
            is_large = device.name == "cpu" and _is_large(sizes, shapes, results)
            own = loaded(module.threads or is_large)
            if form is None:
                return Call(Executable(own, name, results, failure))
            main = Executable(own, f"{name}.in_place", results, failure)
            if not form.saved:
                return Call(main, form.arrays)
            saved = [sized(parse_spec(each, signature.dims), sizes) for each in form.saved]
            small = loaded(False) if device.name == "cpu" else own  # wakes no worker threads
            save = Executable(small, f"{name}.save", saved, failure, turn=main.turn)
            restored = [state[n] for n in form.arrays]
            undo = Executable(small, f"{name}.undo", restored, failure, turn=main.turn)
            return Call(main, form.arrays, save, undo)

        self.signatures = {
            x: signatures[x] for x in self.manifest.contents.entries if x in signatures
        }
        self.executable = executable

    def twin(self, module: Module, binary: bytes, constants: Mapping[str, Any]) -> "Instance":
        """Returns an instance that runs another module on the same weights, with its own state."""
        other = object.__new__(Instance)
        vars(other).update(vars(self))
        other._load(module, binary, {**self._indices, "constants": stored.copied(constants)})
        other.state = State(self.manifest.state, self.device, self.state.arrays)
        return other

    def _after_fork(self) -> None:
        self.state.lock = threading.RLock()

    def __getstate__(self) -> tuple[Any, ...]:
        """Pickles all modules and arrays, as the folder may be gone or replaced by then."""
        for file in self._mapped:
            file.require_unchanged()
        scopes = {scope: stored.contents(index) for scope, index in self._indices.items()}
        first, state = (
            [None if x is None else np.asarray(x) for x in each]
            for each in (self.state.first, self.state.arrays)
        )
        return self.manifest, self._binaries, self._wanted, self._threads, scopes, first, state

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self.manifest, self._binaries, self._wanted, self._threads, scopes, first, state = saved
        indices = {scope: stored.copied(arrays) for scope, arrays in scopes.items()}
        self._open(choose_module(self.manifest, self._wanted), indices, first)
        self.state.assign(state)
        self._mapped = []

    def placed(self, arrays: Sequence[Any]) -> list[Array]:
        return [on_device(array, self.device, "an argument") for array in arrays]

    def reset(self) -> None:
        self.state.reset()

    def call(self, name: str, arrays: Sequence[Any]) -> list[Array]:
        """Calls the entry point `name`. `arrays` must already have the right dtypes and ranks."""
        call = self.executable(name, *[array.shape for array in arrays])
        return self.run(call, [as_argument(array, self.device) for array in arrays])

    def run(self, call: Call, placed: Sequence[Argument]) -> list[Array]:
        state = self.state
        if self.device.name == "cpu":  # only cpu reads the mapped files; other devices have a copy
            for file in self._mapped:
                file.require_unchanged()
        if not (count := len(state.first)):
            return call.main(placed)
        with state.lock:
            given = [*state.for_call(call.in_place), *placed]
            if call.save and call.undo:
                saved = call.save(given)
                state.begin(call.in_place, functools.partial(call.undo, [*given, *saved]))
            outputs = call.main(given)
            state.commit(outputs[:count], call.in_place)
        return outputs[count:]
