"""Calls to code that is not traced: Python on the host, MLIR and C."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np

from ferrule import nesting, shapes
from ferrule.control.scan import scan_over
from ferrule.conversion import to_numpy
from ferrule.dims import Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, FerruleError, RuleError, UnsupportedError
from ferrule.ops.base import Batched, Operation
from ferrule.ops.shape import with_lanes
from ferrule.spec import Spec, is_static
from ferrule.trace.builder import bind, inline
from ferrule.trace.functions import trace
from ferrule.trace.operands import fit, spec_of
from ferrule.trace.running import stage
from ferrule.transforms.linearity import name_of

Function = Callable[..., Any]


class MlirKernel:
    """An MLIR kernel for `custom_call`: the function `name` in `text`, with the call's types.

    >>> text = "func.func @same(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"
    >>> same = fr.MlirKernel(text, "same")
    """

    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name


class CKernel:
    """A C kernel for `custom_call` on the cpu target: the function `name` in `source`.

    The function receives a pointer to each argument, a pointer to each result, and then the size of
    each axis of those arrays, as size_t. It may leave out trailing sizes that it does not use.

    >>> twice = fr.CKernel("void twice(const float *x, float *y) { *y = 2 * *x; }", "twice")
    """

    def __init__(self, source: str, name: str) -> None:
        if not (name.isascii() and name.isidentifier()):
            raise ArgumentError(f"CKernel: {name!r} is not the name of a C function")
        self.source, self.name = source, name


@dataclass(frozen=True)
class Foreign(Operation):
    """A call to foreign code. It is assumed pure if it has results, and is otherwise an effect."""

    target: str
    results: tuple[Spec, ...]
    #: The nest structures of the arguments and of the results.
    structures: tuple[nesting.Structure, nesting.Structure] = field(repr=False)
    #: The Python callback, or the NumPy reference that the interpreter runs in place of a kernel.
    function: Function | None = field(repr=False)
    batching: str | Function | None = field(repr=False)
    multiple_results = True

    @property
    def has_effect(self) -> bool:
        return not self.results

    def infer(self, *operands: Spec) -> list[Spec]:
        return list(self.results)

    def evaluate(self, *operands: NumPyArray) -> list[NumPyArray]:
        if self.function is None:
            raise UnsupportedError(
                f"the kernel {self.target} can only run under jit",
                "Give custom_call a reference= to run it with NumPy.",
            )
        found = self.function(*self.structures[0].unflatten(map(np.array, operands)))
        if not self.results:
            return []
        what = f"the result of {self.target}"
        return [np.array(to_numpy(leaf)) for leaf in self._checked(found, self.results, what)]

    def evaluate_as(self, specs: Sequence[Spec], *operands: NumPyArray) -> list[NumPyArray]:
        """Evaluates the call at the sizes that `operands` give to the symbolic sizes of `specs`."""
        if all(is_static(x.shape) for x in self.results):
            return self.evaluate(*operands)
        both = zip(specs, operands, strict=True)
        sizes = shapes.solve_shapes((x.shape, y.shape) for x, y in both)
        results = tuple(shapes.sized(x, sizes) for x in self.results)
        return replace(self, results=results).evaluate(*operands)

    def _checked(self, nest: Any, specs: Sequence[Spec], what: str) -> list[Any]:
        try:
            leaves = nesting.leaves_like(
                self.structures[1], tuple(nest) if self._wants_tuple(nest) else nest, what
            )
            return [fit(leaf, spec, what) for leaf, spec in zip(leaves, specs, strict=True)]
        except FerruleError as error:
            raise RuleError(f"{self.name}: {error.message}") from None

    def _wants_tuple(self, nest: Any) -> bool:
        """Whether to convert a returned list or named tuple to the declared plain tuple."""
        return isinstance(nest, tuple | list) and self.structures[1].type is tuple

    def jvp(self, *unused: Any) -> NoReturn:
        raise UnsupportedError(
            f"{self.name} {self.target} has no derivative",
            "Define a derivative with fr.custom_jvp or fr.custom_vjp, or fr.detach its arguments.",
        )

    def transpose(self, *unused: Any) -> NoReturn:
        raise UnsupportedError(
            f"{self.name} {self.target} has no transpose",
            "If it is linear, wrap it in fr.custom_transpose.",
        )

    def batch(self, lanes: Size, *operands: Batched) -> list[Batched]:
        if self.batching is None:
            raise UnsupportedError(
                f"vmap cannot map {self.name} {self.target}",
                'Pass batch="loop" to call it once per batch element, or pass a batching rule as '
                "batch=.",
            )
        stacks = [with_lanes(operand, lanes) for operand in operands]
        if isinstance(self.batching, str):
            results = scan_over(lambda _, rows: ([], bind(self, *rows)), [], stacks, lanes)[1]
        else:
            specs = [Spec((lanes, *spec.shape), spec.dtype) for spec in self.results]
            rule, what = self.batching, f"the result of the batching rule of {self.target}"
            arguments: Any = self.structures[0].unflatten(stacks)
            program, captured = trace(
                lambda *args: self._checked(rule(*args), specs, what), arguments
            )
            results = inline(program, stacks + captured)
        return [Batched(result, True) for result in results]


@dataclass(frozen=True)
class Callback(Foreign):
    pass


@dataclass(frozen=True)
class CustomCall(Foreign):
    kernel: MlirKernel | CKernel = field(repr=False)


def _call(
    make: Callable[..., Foreign],
    target: str,
    result_specs: Any,
    args: Any,
    function: Any,
    batch: Any,
) -> Any:
    if not (batch is None or batch == "loop" or callable(batch)):
        raise ArgumentError(f'batch must be "loop" or a function, not {batch!r}')
    (leaves, arguments), (specs, results) = nesting.flatten(args), nesting.flatten(result_specs)
    types = tuple(
        Spec(spec.shape, spec.dtype) for spec in (spec_of(each, "result_specs") for each in specs)
    )
    primitive = make(target, types, (arguments, results), function, batch)
    return results.unflatten(stage(lambda *operands: bind(primitive, *operands), leaves))


def callback(
    fn: Function, result_specs: Any, *args: Any, batch: str | Function | None = None
) -> Any:
    """Calls `fn(*args)` in Python on the host at run time, and returns its result.

    `result_specs` gives the result's shapes and dtypes, as a nest of `Spec`s or arrays. Under
    `vmap`, `batch="loop"` calls `fn` once per batch element. A function given as `batch` is traced
    instead, with the batch as the first axis of its arguments and results.

    >>> x = np.array([3, 1, 2])
    >>> fr.callback(np.sort, x, x)
    array([1, 2, 3])
    """
    return _call(Callback, name_of(fn), result_specs, args, fn, batch)


def custom_call(
    kernel: MlirKernel | CKernel,
    result_specs: Any,
    *args: Any,
    reference: Function | None = None,
    batch: str | Function | None = None,
) -> Any:
    """Calls `kernel`, which is linked into the compiled module, on `args`.

    `result_specs` and `batch` are as for `callback`. The interpreter cannot run a kernel, so it
    calls the NumPy function `reference` instead.

    >>> twice = fr.CKernel("void twice(const double *x, double *y) { *y = 2 * *x; }", "twice")
    >>> float(fr.custom_call(twice, fr.Spec((), "float64"), 4.0, reference=lambda x: 2 * x))
    8.0
    """
    if not isinstance(kernel, MlirKernel | CKernel):
        raise ArgumentError(
            f"custom_call: the kernel must be an MlirKernel or a CKernel, not {kernel!r}"
        )
    return _call(
        partial(CustomCall, kernel=kernel), kernel.name, result_specs, args, reference, batch
    )
