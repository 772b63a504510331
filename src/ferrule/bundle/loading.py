"""`load`, and the object that it gives, whose methods are a bundle's entry points."""

import os
from typing import Any

from ferrule.bundle.choosing import choose_module
from ferrule.bundle.folders import as_path, locked
from ferrule.bundle.instance import Call, Instance
from ferrule.bundle.manifest import CONSTANTS, STATE, WEIGHTS, Manifest
from ferrule.errors import ArgumentError, BundleError
from ferrule.runtime.array import Array, Placement


class Bundle:
    """A loaded bundle. Its entry points are its methods, and return `Array`s."""

    _reaches = ("_instance",)

    # Add no public attributes: each could collide with the name of a bundle's entry point.

    def __init__(self, instance: Instance) -> None:
        entries = {name: Entry(instance, name) for name in instance.signatures}
        vars(self).update(entries, _instance=instance)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "state" and name not in vars(self):
            raise NoEntryError(
                f"cannot set {name!r} on a loaded bundle, as no call would use it",
                "Only `state` can be assigned. For other weights, use load(path, weights=...).",
            )
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Bundle, (self._instance,)

    @property
    def target(self) -> str:
        """The name of the target that the bundle runs on."""
        return self._instance.device.name

    @property
    def state(self) -> Any:
        """The current state, as a nest on the device. Assign to it, or to an item, to change it."""
        return self._instance.state.nest()

    @state.setter
    def state(self, value: Any) -> None:
        arrays = self._instance.manifest.state.arrays(value, "state")
        self._instance.state.assign(list(arrays.values()))

    def reset(self) -> None:
        """Restores the state that was exported."""
        self._instance.reset()

    def __getattr__(self, name: str) -> Any:
        known = ", ".join(key for key, value in vars(self).items() if isinstance(value, Entry))
        raise NoEntryError(
            f"the bundle has no entry point {name!r}", f"Its entry points are {known}."
        )

    def __repr__(self) -> str:
        entries = "".join(f"\n  {each}" for each in self._instance.signatures.values())
        return f"Bundle({str(self._instance.manifest.folder)!r}, target={self.target!r}){entries}"


class NoEntryError(BundleError, AttributeError):
    """A bundle has no such entry point. It is an AttributeError, so that hasattr works."""


class Entry:
    def __init__(self, instance: Instance, name: str) -> None:
        self._instance, self._signature = instance, instance.signatures[name]
        self.__signature__ = self._signature.python
        #: A fast path: the placements and `Call` of the last call that took only on-device
        #: `Array`s.
        self._last: tuple[list[Placement | None], Call] | None = None

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        signature, instance, last = self._signature, self._instance, self._last
        placements = [x._placement if type(x) is Array else None for x in args]
        if last and last[0] == placements and not kwargs:
            results = instance.run(last[1], args)
        else:
            results = instance.call(signature.name, signature.arrays(args, kwargs))
            if not kwargs and all(x and x.device is instance.device for x in placements):
                shapes = (x.shape for x in args)
                self._last = placements, instance.executable(signature.name, *shapes)
        return signature.result.structure.unflatten(results)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self._instance, self._signature.name)

    def __repr__(self) -> str:
        return str(self._signature)


def instantiate(
    path: str | os.PathLike[str],
    target: Any = None,
    weights: Any = None,
    threads: int | None = None,
) -> Instance:
    """Loads a bundle like `load`, but returns the `Instance`, for Ferrule's own tools."""
    with locked(as_path(path), for_writing=False):
        manifest = Manifest(path)
        module = choose_module(manifest, target)
        manifest.check_files([module.file, STATE, CONSTANTS, *[WEIGHTS] * (weights is None)])
        return Instance(manifest, module, weights, target, threads)


def load(
    path: str | os.PathLike[str],
    target: Any = None,
    weights: Any = None,
    *,
    threads: int | None = None,
) -> Any:
    """Loads the bundle at `path` on `target`, which defaults to the best available device.

    `weights`, a nest or the path of a safetensors file, replaces the bundle's weights. `threads`
    caps the worker threads on cpu. A bundle holds native code, so load only bundles that you trust.

    >>> fr.export(np.sqrt, fr.Spec((fr.Dim("n"),), "float32"), path="root.ferrule")
    >>> np.asarray(fr.load("root.ferrule").main([4, 9]))
    array([2., 3.], dtype=float32)
    """
    if threads is not None and (
        type(threads) is bool or not hasattr(threads, "__index__") or threads < 1
    ):
        raise ArgumentError(f"load: threads must be a positive integer, not {threads!r}")
    return Bundle(instantiate(path, target, weights, threads))
