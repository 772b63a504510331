"""`jit`: traces and compiles once for each signature, and then only calls."""

import functools
import inspect
import operator
import threading
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, ParamSpec, overload

from ferrule import nesting
from ferrule.compiler.compiled import compiled_call, device_for
from ferrule.compiler.failures import Call
from ferrule.compiler.remembered import build
from ferrule.compiler.retracing import Key, log_stale, log_trace
from ferrule.compiler.signature import (
    Selection,
    is_direct,
    positional_names,
    replaced,
    sketch,
    static_key,
    static_sketch,
)
from ferrule.compiler.targets import Target, as_target
from ferrule.compiler.versions import MOST_KEPT, Version, Warner
from ferrule.control.foreign import Callback
from ferrule.errors import DTypeError
from ferrule.exact import Exact
from ferrule.inspection import closed_program
from ferrule.ir import Program
from ferrule.reach.guards import guarded
from ferrule.runtime import process
from ferrule.runtime.array import as_argument, placement
from ferrule.trace.builder import state
from ferrule.trace.errstate import DEFAULT_SETTING, current_setting, raised_errors
from ferrule.trace.faults import reporting_faults
from ferrule.trace.functions import refuse_modules, result_structure, trace
from ferrule.trace.operands import form_of, spec_of
from ferrule.trace.repeated import trace_repeated
from ferrule.trace.running import as_results, run
from ferrule.trace.tracer import is_weak
from ferrule.trace.writes import keeping_writes
from ferrule.transforms.simplify import simplify

_Parameters = ParamSpec("_Parameters")


class Jitted(Generic[_Parameters]):
    """The function that `jit` returns. It has the parameters of the wrapped function."""

    _reaches = ("_function",)

    def __init__(
        self, function: Callable[..., Any], target: Target, static: Selection, donated: Selection
    ) -> None:
        refuse_modules(function)
        functools.update_wrapper(self, function, updated=())
        self._function, self._target, self._static, self._donated = (
            function,
            target,
            static,
            donated,
        )
        self._has_statics = bool(static)
        #: The compiled versions of each signature, latest first.
        self._versions: dict[Key, list[Version]] = {}
        #: A fast path, for calls whose arguments need no conversion: the latest version by a cheap
        #: key.
        self._shortcuts: dict[Hashable, Version] = {}
        self._warn = Warner(function)
        #: A lock for each signature that is being compiled, for other threads to wait on.
        self._compiling: dict[Hashable, threading.RLock] = {}
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        self._compiling = {}

    def __reduce__(self) -> str | tuple[Any, ...]:
        from ferrule.pickling import reduced

        return reduced(self)

    def __getstate__(self) -> tuple[Any, ...]:
        """Leaves out compiled code, as the pickle may be loaded on another kind of machine."""
        return self._function, self._target, self._static, self._donated

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        Jitted.__init__(self, *saved)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, /, *args: _Parameters.args, **kwargs: _Parameters.kwargs) -> Any:
        if state.builder is not None:
            return self._inline(args, kwargs)
        leaves: list[Any] = []
        fixed: Hashable = None
        values: Any = args
        named: Any = kwargs
        if self._has_statics:
            statics, values, named = self._static.split(args, kwargs)
            fixed = static_sketch(statics)
        if named:
            shortcut: Hashable = fixed, sketch([*values, *named.values()], leaves), *named
        else:
            shortcut = fixed, sketch(values, leaves)
        if current_setting() is not DEFAULT_SETTING:
            shortcut = shortcut, raised_errors()
        if (version := self._shortcuts.get(shortcut)) and version.is_current():
            return version.rebuild(version.call(leaves))
        return self._call(args, kwargs, shortcut)

    @reporting_faults
    def compile(self, /, *args: Any, **kwargs: Any) -> bytes:
        """Returns the IREE module for these arguments or `Spec`s. The target need not run here."""
        statics, args, kwargs = self._static.split(args, kwargs)
        return build(self._program(statics, args, kwargs), self._target, []).binary

    def _inline(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        statics, args, kwargs = self._static.split(args, kwargs)
        function = keeping_writes(self._with(statics))
        traced, captured = trace_repeated("jit", function, args, kwargs, keeps_bools=True)
        leaves = nesting.flatten((args, kwargs))[0]
        return as_results(traced, run(traced, [*leaves, *captured]))

    @reporting_faults
    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], shortcut: Hashable) -> Any:
        statics, args, kwargs = self._static.split(args, kwargs)
        device = device_for(self._target)
        # A function can see the order of a dict's keys, so that is part of the signature.
        leaves, structure = nesting.flatten((args, kwargs), sort_keys=False)
        try:
            arguments = [as_argument(leaf, device) for leaf in leaves]
        except DTypeError:
            trace(self._with(statics), args, kwargs)  # raises it again, naming the argument
            raise
        placements = tuple(placement(spec_of(argument), device) for argument in arguments)
        scalars = tuple(x if type(x) is bool else type(x) if is_weak(x) else None for x in leaves)
        keys = Exact([data for kind, data in nesting.nodes(structure) if issubclass(kind, dict)])
        forms = tuple(map(form_of, leaves))
        key = Key(structure, keys, placements, scalars, forms, static_key(statics), raised_errors())
        version = self._current(key) or self._load_once(key, statics, args, kwargs)
        if all(map(is_direct, leaves, placements)):
            self._shortcuts[shortcut] = version
        return version.rebuild(version.call(arguments))

    def _current(self, key: Key) -> Version | None:
        return next((each for each in self._versions.get(key, ()) if each.is_current()), None)

    def _with(self, statics: dict[Any, Any]) -> Callable[..., Any]:
        @functools.wraps(self._function, updated=())
        def with_statics(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = replaced(args, kwargs, statics)
            return self._function(*args, **kwargs)

        return with_statics

    def _program(self, statics: dict[Any, Any], args: Any, kwargs: Any) -> Program:
        return simplify(closed_program("jit", self._with(statics), args, kwargs, keeps_bools=True))

    def _load_once(self, key: Key, statics: Any, args: Any, kwargs: Any) -> Version:
        try:
            with self._compiling.setdefault(key, threading.RLock()):
                if version := self._current(key):  # another thread compiled it meanwhile
                    return version
                stale = self._versions.get(key, [])
                if stale:
                    log_stale(self._function, changes := stale[0].guard.changes())
                else:
                    log_trace(self._function, key, self._versions)
                version = self._load(statics, key.structure, args, kwargs)
                self._versions[key] = [version, *stale][:MOST_KEPT]
                if stale:
                    self._shortcuts = {}  # a shortcut would keep an evicted version alive
                    version.follow(stale[0], changes, self._warn)
                return version
        finally:
            self._compiling.pop(key, None)

    def _load(self, statics: Any, structure: nesting.Structure, args: Any, kwargs: Any) -> Version:
        numbered = structure.unflatten(range(structure.num_leaves))
        order = nesting.flatten(numbered)[0]
        given = set(nesting.flatten(self._donated.split(*numbered)[0])[0])
        roots = self._roots(statics, structure)
        traced, guard = guarded(roots, lambda: self._program(statics, args, kwargs))
        donated = [position for position, leaf in enumerate(order) if leaf in given]
        results = result_structure(traced)
        rebuild = operator.itemgetter(0) if results.is_leaf() else results.unflatten
        call = compiled_call(traced, self._target, donated)
        if order != sorted(order):
            call = _reordering(call, operator.itemgetter(*order))
        primitives = (equation.primitive for equation in traced.walk())
        callbacks = [each.function for each in primitives if isinstance(each, Callback)]
        return Version(call, rebuild, guard, callbacks, self._warn)

    def _roots(
        self, statics: dict[Any, Any], structure: nesting.Structure
    ) -> list[tuple[str, Any]]:
        """Returns the function and its non-array inputs, with labels, for the guard to watch."""
        names = dict(enumerate(positional_names(self._function)))
        roots = [(str(names.get(key, key)), value) for key, value in statics.items()]
        # The function can also read the methods and non-field attributes of its arguments' classes.
        for kind, data in nesting.nodes(structure):
            held = data.value if isinstance(data, Exact) else {}
            roots += [(kind.__name__, kind), *held.items()]
        return [
            *roots,
            ("the function" if inspect.isfunction(self._function) else "self", self._function),
        ]


def _reordering(call: Call, reordered: Callable[[Any], Any]) -> Call:
    return lambda leaves: call(reordered(leaves))


@overload
def jit(
    f: Callable[_Parameters, Any],
    *,
    target: str | Target = "cpu",
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    donate_argnums: int | Sequence[int] = (),
) -> Jitted[_Parameters]: ...
@overload
def jit(
    *,
    target: str | Target = "cpu",
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    donate_argnums: int | Sequence[int] = (),
) -> Callable[[Callable[_Parameters, Any]], Jitted[_Parameters]]: ...
def jit(
    f: Callable[..., Any] | None = None,
    *,
    target: str | Target = "cpu",
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    donate_argnums: int | Sequence[int] = (),
) -> Any:
    """Returns `f` compiled for `target`. Its results are `Array`s, which stay on the device.

    Arguments selected by `static_argnums` or `static_argnames` are passed to `f` untraced, and each
    new value compiles again. An `Array` selected by `donate_argnums` gives its memory to the
    results, and cannot be used afterwards.

    >>> float(fr.jit(lambda x: (x * x).sum())(np.arange(3.0)))
    5.0
    """
    chosen = as_target(target)

    def decorate(function: Callable[..., Any]) -> Jitted[...]:
        static = Selection(function, "static", static_argnums, static_argnames)
        return Jitted(function, chosen, static, Selection(function, "donated", donate_argnums))

    return decorate if f is None else decorate(f)
