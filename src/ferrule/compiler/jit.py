"""`jit`: traces and compiles once for each signature, and then only calls."""

import functools
import operator
import threading
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from ferrule import tree
from ferrule.compiler.compiled import compiled_call, device_for
from ferrule.compiler.failures import Call
from ferrule.compiler.remembered import build
from ferrule.compiler.retracing import Key, log_trace
from ferrule.compiler.signature import (
    Selection,
    is_direct,
    replaced,
    sketch,
    static_key,
    static_sketch,
)
from ferrule.compiler.targets import Target, as_target
from ferrule.errors import DTypeError
from ferrule.inspection import program
from ferrule.runtime import process
from ferrule.runtime.array import Array, as_argument, placement
from ferrule.trace.builder import state
from ferrule.trace.faults import reporting_faults
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.operands import spec_of
from ferrule.trace.running import as_results, run
from ferrule.trace.tracer import is_weak


class _Entry(NamedTuple):
    #: Takes the leaves in the order in which the caller wrote them.
    call: Call
    #: Makes the nest of results from the flat ones.
    rebuild: Callable[[list[Array]], Any]


class Jitted:
    def __init__(
        self, function: Callable[..., Any], target: Target, static: Selection, donated: Selection
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._target, self._static, self._donated = (
            function,
            target,
            static,
            donated,
        )
        self._has_statics = bool(static)
        self._entries: dict[Any, _Entry] = {}
        #: The same entries, by keys that are quick to make, for calls that need no conversion.
        self._shortcuts: dict[Hashable, _Entry] = {}
        #: For each signature that is being compiled, what other threads wait for.
        self._compiling: dict[Hashable, threading.RLock] = {}
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self._compiling = {}

    def __reduce__(self) -> str | tuple[Any, ...]:
        from ferrule.compiler.pickling import reduced

        return reduced(self)

    def __getstate__(self) -> tuple[Any, ...]:
        """Compiled code stays behind, as the next process may be on another kind of machine."""
        return self._function, self._target, self._static, self._donated

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        Jitted.__init__(self, *saved)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if state.builder is not None:
            return self._inline(args, kwargs)
        leaves: list[Any] = []
        fixed, values, named = None, args, kwargs
        if self._has_statics:
            statics, values, named = self._static.split(args, kwargs)
            fixed = static_sketch(statics)
        if named:
            shortcut: Hashable = fixed, sketch([*values, *named.values()], leaves), *named
        else:
            shortcut = fixed, sketch(values, leaves)
        if entry := self._shortcuts.get(shortcut):
            call, rebuild = entry
            return rebuild(call(leaves))
        return self._call(args, kwargs, shortcut)

    @reporting_faults
    def compile(self, /, *args: Any, **kwargs: Any) -> bytes:
        """IREE's module for these arguments or `Spec`s, even if the target cannot run here."""
        statics, args, kwargs = self._static.split(args, kwargs)
        traced = program(self._with(statics), *args, **kwargs)
        return build(traced, self._target, []).binary

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        statics, args, kwargs = self._static.split(args, kwargs)
        traced, captured = trace(self._with(statics), args, kwargs)
        leaves = tree.flatten((args, kwargs))[0]
        return as_results(traced, run(traced, [*leaves, *captured]))

    @reporting_faults
    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], shortcut: Hashable) -> Any:
        statics, args, kwargs = self._static.split(args, kwargs)
        device = device_for(self._target)
        # A function can see the order of a dict's keys, so that is part of the signature.
        leaves, structure = tree.flatten((args, kwargs), sort_keys=False)
        try:
            arguments = [as_argument(leaf, device) for leaf in leaves]
        except DTypeError:
            trace(self._with(statics), args, kwargs)  # raises the same, with the argument's name
            raise
        placements = tuple(placement(spec_of(argument), device) for argument in arguments)
        weak = tuple(map(is_weak, leaves))
        key = Key(structure, placements, weak, static_key(statics) if statics else None)
        entry = self._entries.get(key) or self._load_once(key, statics, args, kwargs)
        if all(map(is_direct, leaves, placements)):
            self._shortcuts[shortcut] = entry
        return entry.rebuild(entry.call(arguments))

    def _with(self, statics: dict[Any, Any]) -> Callable[..., Any]:
        @functools.wraps(self._function, updated=())
        def with_statics(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = replaced(args, kwargs, statics)
            return self._function(*args, **kwargs)

        return with_statics

    def _load_once(self, key: Key, statics: Any, args: Any, kwargs: Any) -> _Entry:
        try:
            with self._compiling.setdefault(key, threading.RLock()):
                if key not in self._entries:
                    log_trace(self._function, key, self._entries)
                    self._entries[key] = self._load(statics, key.structure, args, kwargs)
        finally:
            self._compiling.pop(key, None)
        return self._entries[key]

    def _load(self, statics: Any, structure: tree.Structure, args: Any, kwargs: Any) -> _Entry:
        numbered = structure.unflatten(range(structure.num_leaves))
        order = tree.flatten(numbered)[0]
        given = set(tree.flatten(self._donated.split(*numbered)[0])[0])
        traced = program(self._with(statics), *args, **kwargs)
        donated = [position for position, leaf in enumerate(order) if leaf in given]
        results = result_structure(traced)
        rebuild = operator.itemgetter(0) if results.is_leaf() else results.unflatten
        call = compiled_call(traced, self._target, donated)
        if order == sorted(order):
            return _Entry(call, rebuild)
        reordered = operator.itemgetter(*order)
        return _Entry(lambda leaves: call(reordered(leaves)), rebuild)


def jit(
    f: Callable[..., Any] | None = None,
    *,
    target: str | Target = "cpu",
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    donate_argnums: int | Sequence[int] = (),
) -> Any:
    """`f`, compiled for `target`. Its results are `Array`s, which stay on the device.

    A static argument is given to `f` as it is, and each new value compiles again. A donated
    `Array` gives its memory to the results, and cannot be used afterwards.
    """
    chosen = as_target(target)

    def decorate(function: Callable[..., Any]) -> Jitted:
        static = Selection(function, "static", static_argnums, static_argnames)
        return Jitted(function, chosen, static, Selection(function, "donated", donate_argnums))

    return decorate if f is None else decorate(f)
