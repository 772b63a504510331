"""`load`: chooses a bundle's module for this machine, and makes its entry points callable."""

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ferrule.bundle import nests, stored
from ferrule.bundle.manifest import WEIGHTS, Manifest
from ferrule.bundle.signatures import EntrySignature, check_failure, exactly, sized, typed
from ferrule.errors import BundleError, TargetError
from ferrule.runtime import process
from ferrule.runtime.array import Array, on_device
from ferrule.runtime.devices import get_device, is_emulated, why_unavailable
from ferrule.runtime.executable import Executable, LoadedModule
from ferrule.runtime.processors import host_levels

#: One of the manifest's "modules".
Module = Mapping[str, Any]


def why_cannot_run(module: Module) -> str | None:
    if module["target"] == "cpu" and module["arch"] not in host_levels():
        return f"this CPU does not run {module['arch']}"
    return why_unavailable(module["target"])


def _preference(module: Module) -> tuple[int, int]:
    if module["target"] == "cpu":
        return 2, host_levels().index(module["arch"])
    return 3 if is_emulated(module["target"]) else int(module["target"] != "cuda"), 0


def choose_module(manifest: Manifest, target: Any) -> Module:
    """`target` is None, a `Target`, a target's name or a level of CPU."""
    modules = wanted = manifest.fields["modules"]
    if target is not None:
        is_level = getattr(target, "_has_own_arch", False) and target.name == "cpu"
        target = target.arch if is_level else getattr(target, "name", target)
        wanted = [module for module in modules if target in (module["target"], module["arch"])]
    if not wanted:
        raise TargetError(
            f"the bundle {manifest.folder} has no module for the target {target}",
            f"It has {', '.join(dict.fromkeys(module['target'] for module in modules))}.",
        )
    if usable := [module for module in wanted if not why_cannot_run(module)]:
        return min(usable, key=_preference)
    reasons = (f"{module['target']}: {why_cannot_run(module)}" for module in wanted)
    raise TargetError(f"the bundle {manifest.folder} cannot run here on {'; or '.join(reasons)}")


class Bundle:
    """A loaded bundle. Its entry points are its methods, and give `Array`s."""

    def __init__(
        self, manifest: Manifest, module: Module, weights: Any = None, wanted: Any = None
    ) -> None:
        """`wanted` is the target that `module` was chosen for."""
        self._manifest, self._wanted = manifest, wanted
        # All are kept, for a pickle that lands on another kind of machine.
        files = (each["file"] for each in manifest.fields["modules"])
        self._binaries = {file: manifest.path(file).read_bytes() for file in files}
        self._open(module, stored.indices(manifest, weights), stored.first_state(manifest))

    def _open(self, module: Module, indices: Mapping[str, Any], first: Sequence[Any]) -> None:
        manifest = self._manifest
        self._indices, self._device = indices, get_device(module["target"])
        self._state_nest, self._lock = manifest.fields["state"], threading.RLock()
        loaded = LoadedModule(
            self._binaries[module["file"]],
            self._device,
            threads=module["threads"],
            providers=[index.create_provider(scope=scope) for scope, index in indices.items()],
        )
        self._state = self._first_state = self._placed(first)
        self._entries = {
            name: Entry(self, loaded, EntrySignature(name, fields), module["checks"][name])
            for name, fields in manifest.fields["entries"].items()
        }
        vars(self).update(self._entries)
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()

    def __getstate__(self) -> tuple[Any, ...]:
        """Holds all that it needs: the folder may be gone, replaced or on another machine."""
        scopes = {scope: stored.contents(index) for scope, index in self._indices.items()}
        first, state = (list(map(np.asarray, each)) for each in (self._first_state, self._state))
        return self._manifest, self._binaries, self._wanted, scopes, first, state

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        self._manifest, self._binaries, self._wanted, scopes, first, state = saved
        self._manifest.check_runtime()
        indices = {scope: stored.copied(arrays) for scope, arrays in scopes.items()}
        self._open(choose_module(self._manifest, self._wanted), indices, first)
        self._state = self._placed(state)

    def _placed(self, arrays: Sequence[Any]) -> list[Array]:
        return [on_device(array, self._device, "an argument") for array in arrays]

    @property
    def target(self) -> str:
        """The name of the target that it runs on."""
        return self._device.name

    @property
    def state(self) -> Any:
        """The state, on the device. Assigning to it, a checkpoint say, replaces it."""
        return nests.unflatten(self._state_nest, iter(self._state))

    @state.setter
    def state(self, value: Any) -> None:
        arrays = self._placed(list(exactly(self._state_nest, value, "state").values()))
        with self._lock:
            self._state = arrays

    def reset(self) -> None:
        """Goes back to the state that was exported."""
        with self._lock:
            self._state = self._first_state

    def __getattr__(self, name: str) -> Any:
        known = ", ".join(vars(self).get("_entries", ()))
        raise NoEntryError(f"the bundle has no entry point {name!r}", f"It has {known}.")

    def __repr__(self) -> str:
        entries = "".join(f"\n  {entry}" for entry in self._entries.values())
        return f"Bundle({str(self._manifest.folder)!r}, target={self.target!r}){entries}"


class NoEntryError(BundleError, AttributeError):
    """Is an AttributeError so that hasattr works."""


class Entry:
    def __init__(
        self, bundle: Bundle, loaded: LoadedModule, signature: EntrySignature, checks: Sequence[Any]
    ) -> None:
        self._bundle, self._signature = bundle, signature
        self.__signature__ = signature.python
        state = [spec for _, spec in typed(bundle._state_nest, {})]

        @functools.lru_cache(maxsize=256)
        def executable(*shapes: tuple[int, ...]) -> Executable:
            sizes = signature.sizes(shapes)
            results = state + [sized(spec, sizes) for _, spec in signature.results]
            return Executable(
                loaded, signature.name, results, functools.partial(check_failure, checks)
            )

        self._executable = executable

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        arrays, bundle = self._signature.arrays(args, kwargs), self._bundle
        call = self._executable(*(array.shape for array in arrays))
        placed, count = bundle._placed(arrays), len(bundle._state)
        if not count:
            return nests.unflatten(self._signature.result, iter(call(placed)))
        # The module writes new state beside the old, so a call that fails changes nothing.
        with bundle._lock:
            outputs = call(bundle._state + placed)
            bundle._state = outputs[:count]
        return nests.unflatten(self._signature.result, iter(outputs[count:]))

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._bundle, self._signature.name)

    def __repr__(self) -> str:
        return str(self._signature)


def load(path: str | os.PathLike[str], target: Any = None, weights: Any = None) -> Any:
    """The bundle at `path`, on `target` or else on the best device present.

    `weights`, a nest or the path of a safetensors file, replaces the bundle's own. A bundle holds
    native code, so load only one that you trust.
    """
    manifest = Manifest(path)
    manifest.check_runtime()
    module = choose_module(manifest, target)
    manifest.check_files(unused=[WEIGHTS] * (weights is not None))
    return Bundle(manifest, module, weights, target)
