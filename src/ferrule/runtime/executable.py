"""Calls a function of a loaded module."""

import re
from collections.abc import Callable, Collection, Sequence
from time import monotonic
from typing import Any

from ferrule.conversion import to_numpy
from ferrule.runtime import process
from ferrule.runtime.array import Argument, Array, donated, placement, surrender
from ferrule.runtime.devices import IREE_ERRORS, explained, iree
from ferrule.runtime.host import take_error
from ferrule.runtime.memory import cache
from ferrule.runtime.modules import LoadedModule
from ferrule.spec import Spec, is_static


class Executable:
    """One function of a loaded module, at fixed argument shapes."""

    def __init__(
        self,
        loaded: LoadedModule,
        name: str,
        results: Sequence[Spec],
        failure: Callable[[int], Exception],
        reusing: Collection[int] = (),
        turn: object = None,
    ) -> None:
        """`failure` makes the error for a check's number.

        `reusing` lists results in donated memory. Functions that always run together share a `turn`
        in the `BufferCache`.
        """
        self._loaded, self._main = loaded, loaded.module.lookup_function(name)
        self._list = iree().VmVariantList
        #: The results whose shapes depend on data, so that each call must set their placements.
        self._ragged = {n: spec for n, spec in enumerate(results) if not is_static(spec.shape)}
        self._results = [
            (
                n,
                placement(Spec((), "bool") if n in self._ragged else spec, loaded.device),
                n in reusing,
            )
            for n, spec in enumerate(results)
        ]
        self._failure, self.turn = failure, turn or object()
        #: An upload function for each argument position that has been given a host value.
        self._uploaders: dict[int, Callable[[Argument], Any]] = {}
        cache.empty()  # a new function is unlikely to reuse the cached buffer sizes

    @process.awaited_at_exit
    def __call__(self, arguments: Sequence[Argument]) -> list[Array]:
        """Runs the function. Every call comes through here, so keep it fast."""
        if process.exiting:
            process.end_if_exiting()
        if cache.turn is not self.turn or monotonic() > cache.turn_ends:
            cache.start_turn(self.turn)
        loaded, new_list = self._loaded, self._list
        inputs, outputs = new_list(len(arguments)), new_list(len(self._results))
        for n, argument in enumerate(arguments):
            if type(argument) is Array:
                argument._is_exclusive = False
                if (view := argument._view) is None:
                    raise donated(argument)
            else:
                view = (self._uploaders.get(n) or self._uploader(n, argument))(argument)
            inputs.push_ref(view)
        try:
            invoke = loaded.idle.pop()
        except IndexError:
            invoke = loaded.new_context()
        try:
            invoke(self._main, inputs, outputs)
        except IREE_ERRORS as error:
            failure = take_error() or self._explain(str(error))
        else:
            results = []
            for n, where, is_own in self._results:
                results.append(Array(outputs.get_as_ref(n), where, is_own))
            if self._ragged:
                self._measure(results)
            return results
        finally:
            loaded.idle.append(invoke)
        raise failure  # outside `except`, so a callback's exception keeps its cause and context

    def _measure(self, results: Sequence[Array]) -> None:
        for n, spec in self._ragged.items():
            stored = results[n]._view.deref(iree().HalBufferView).shape
            shape = [
                size if type(size) is int else m
                for size, m in zip(spec.shape, stored, strict=False)
            ]
            results[n]._placement = placement(Spec(shape, spec.dtype), self._loaded.device)

    def _uploader(self, position: int, argument: Argument) -> Callable[[Argument], Any]:
        host = to_numpy(argument, "an argument")
        upload = self._uploaders[position] = self._loaded.device.uploader(host.dtype, host.size)
        return upload

    def call_donating(
        self, arguments: Sequence[Argument], given: Collection[int], overwritten: Collection[int]
    ) -> list[Array]:
        """Calls and invalidates the Arrays at `given`. The module writes into `overwritten`."""
        arrays = {n: argument for n, argument in enumerate(arguments) if type(argument) is Array}
        for position, array in arrays.items():
            if array._view is None:
                raise donated(array)
            if position not in overwritten:
                array._is_exclusive = False
        passed = list(arguments)
        for position, array in arrays.items():
            view = surrender(array) if position in overwritten else array._view
            array._is_exclusive = False  # the same Array may be passed twice
            passed[position] = Array(view, array._placement)
        for position in arrays.keys() & given:
            if not arrays[position]._is_state:
                arrays[position]._view = None
        return self(passed)

    def _explain(self, message: str) -> BaseException:
        if found := re.search(r"check (\d+) failed", message):
            return self._failure(int(found[1]))
        # Ctrl-C may arrive as a host function is entered, before its `try` can record it.
        if "KeyboardInterrupt" in message:
            return KeyboardInterrupt()
        process.end_if_exiting()
        return explained(message, "the call failed in IREE's runtime")
