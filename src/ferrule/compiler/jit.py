"""`jit`: traces and compiles once for each signature, and then only calls."""

import functools
import operator
import threading
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from ferrule import tree
from ferrule.compiler.compiled import Compiled, device_for
from ferrule.compiler.remembered import build
from ferrule.compiler.retracing import Key, log_trace
from ferrule.compiler.signature import Selection, replaced, static_key
from ferrule.compiler.targets import Target, as_target
from ferrule.errors import DTypeError
from ferrule.inspection import program
from ferrule.runtime import process
from ferrule.runtime.array import Array, on_device
from ferrule.trace.builder import state
from ferrule.trace.functions import result_structure, trace
from ferrule.trace.running import as_results, run
from ferrule.trace.tracer import is_weak

_placement = operator.attrgetter("_placement")


class _Entry(NamedTuple):
    call: Callable[[Sequence[Array]], list[Array]]
    #: Makes the nest of results from the flat ones.
    rebuild: Callable[[list[Array]], Any]
    #: For each input of the program, its place among the leaves as the caller wrote them.
    order: list[int]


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
        self._entries: dict[Any, _Entry] = {}
        #: The same entries, for calls whose arguments are all Arrays that are already in place.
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
        if not kwargs and state.builder is None:
            try:
                call, rebuild, _ = self._shortcuts[tuple(map(_placement, args))]
            except (AttributeError, KeyError):
                pass
            else:
                return rebuild(call(args))
        return self._call(args, kwargs)

    def compile(self, /, *args: Any, **kwargs: Any) -> bytes:
        """IREE's module for these arguments or `Spec`s, even if the target cannot run here."""
        statics, args, kwargs = self._without_statics(args, kwargs)
        traced = program(self._with(statics), *args, **kwargs)
        return build(traced, self._target, []).binary

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        statics, args, kwargs = self._without_statics(args, kwargs)
        if state.builder is not None:  # the enclosing trace takes it in
            traced, captured = trace(self._with(statics), args, kwargs)
            leaves = tree.flatten((args, kwargs))[0]
            return as_results(traced, run(traced, [*leaves, *captured]))

        device = device_for(self._target)
        # A function can see the order of a dict's keys, so that is part of the signature.
        leaves, structure = tree.flatten((args, kwargs), sort_keys=False)
        try:
            arrays = [on_device(leaf, device, "an argument") for leaf in leaves]
        except DTypeError:
            trace(self._with(statics), args, kwargs)  # raises the same, with the argument's name
            raise
        placements, weak = tuple(map(_placement, arrays)), tuple(map(is_weak, leaves))
        key = structure, placements, weak, static_key(statics) if statics else None
        if (entry := self._entries.get(key)) is None:
            entry = self._load_once(Key(*key), statics, args, kwargs)
        is_flat = len(args) == len(arrays) and all(map(operator.is_, args, arrays))
        if is_flat and not (kwargs or statics):
            self._shortcuts[placements] = entry
        return entry.rebuild(entry.call([arrays[position] for position in entry.order]))

    def _without_statics(self, args: Any, kwargs: Any) -> tuple[dict[Any, Any], Any, Any]:
        if not self._static:
            return {}, args, kwargs
        statics = self._static.pick(args, kwargs)
        return statics, *replaced(args, kwargs, dict.fromkeys(statics))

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
        given = set(tree.flatten(self._donated.pick(*numbered))[0])
        traced = program(self._with(statics), *args, **kwargs)
        donated = [position for position, leaf in enumerate(order) if leaf in given]
        results = result_structure(traced)
        rebuild = operator.itemgetter(0) if results.is_leaf() else results.unflatten
        return _Entry(Compiled(traced, self._target, donated).call, rebuild, order)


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
