"""An exported program as an ordinary function of its weights, its state and its arguments."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind

from ferrule import dims, shapes
from ferrule.control.checks import require
from ferrule.dims import Dim, Size
from ferrule.dtypes import NumPyArray
from ferrule.errors import ArgumentError, ShapeError, StructureError, UnsupportedError
from ferrule.numpy.promotion import traced
from ferrule.pytorch import values
from ferrule.pytorch.graphs import Tracing
from ferrule.pytorch.guards import check_guards
from ferrule.spec import Spec
from ferrule.trace.operands import fit, spec_of
from ferrule.trace.running import staged
from ferrule.trace.tracer import Tracer

_NAMED = InputKind.PARAMETER, InputKind.BUFFER
_WRITTEN = OutputKind.BUFFER_MUTATION, OutputKind.PARAMETER_MUTATION


class TorchFunction:
    """A converted model. `args` has its arguments' `Spec`s, with a `Dim` for each symbolic size."""

    def __init__(
        self, program: ExportedProgram, name: str, dim_names: Mapping[tuple[int, int], str]
    ) -> None:
        """`dim_names` is keyed by (index of the flat argument, axis)."""
        self.__name__, self._program = name, program
        signature = program.graph_signature
        self._written = [x.target for x in signature.output_specs if x.kind in _WRITTEN]
        if changed := [
            x.target for x in signature.output_specs if x.kind is OutputKind.USER_INPUT_MUTATION
        ]:
            raise UnsupportedError(
                f"from_torch: the model writes to its argument {changed[0]}",
                "Make the argument a buffer, which becomes state, or write to a clone of it.",
            )
        nodes = program.graph.find_nodes(op="placeholder")
        self._inputs = list(zip(signature.input_specs, nodes, strict=True))
        own = [
            (x.arg, node.meta["val"]) for x, node in self._inputs if x.kind is InputKind.USER_INPUT
        ]
        self._symbols = dict(_dims(program, own, dim_names))
        self._names = [argument.name for argument, _ in own]
        self._types = [self._spec(example) for _, example in own]
        positional, named = program.call_spec.in_spec.children()
        self._parameters = [*positional.children(), *named.children()]
        leaves = iter(self._types)
        self.args = tuple(values.unflattened(each, leaves) for each in self._parameters)
        self.__signature__ = _signature(
            program, positional.num_children, named.context, bool(self._written)
        )

    def _spec(self, example: Any) -> Any:
        """Returns a tensor's `Spec` or a symbolic size. Other values are fixed at the example's."""
        if not isinstance(example, torch.Tensor):
            return (
                values.size_of(example, self._symbols)
                if isinstance(example, torch.SymInt)
                else example
            )
        shape = [values.size_of(size, self._symbols) for size in example.shape]
        return Spec(shape, values.dtype_of(example.dtype))

    def arrays(self) -> tuple[dict[str, NumPyArray], dict[str, NumPyArray] | None]:
        """Returns the weights and the state. Tied tensors share one array."""
        tensors, shared = (
            {**self._program.state_dict, **self._program.constants},
            dict[Any, NumPyArray](),
        )
        found = {}
        for name in (str(x.target) for x, _ in self._inputs if x.kind in _NAMED):
            x = tensors[name]
            key = x.data_ptr() or name, x.shape, x.stride(), x.dtype
            found[name] = shared[key] = shared[key] if key in shared else values.shared_array(x)
        state = {str(name): found.pop(str(name)) for name in self._written}
        return found, state or None

    def __repr__(self) -> str:
        return f"<{self.__name__}{self.__signature__}, from PyTorch>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            given = self.__signature__.bind(*args, **kwargs).args
        except TypeError as error:
            raise StructureError(f"{self.__name__}{self.__signature__}: {error}") from None
        return staged(self._trace)(*given)

    def _trace(self, weights: Any, *args: Any) -> Any:
        state, args = (args[0], args[1:]) if self._written else ({}, args)
        labels = list(self.__signature__.parameters)[-len(args) :] if args else []
        parts = zip(self._parameters, args, labels, strict=True)
        leaves = [x for spec, value, label in parts for x in values.flattened(spec, value, label)]
        sizes = self._sizes(leaves)
        own = (
            self._argument(*each, sizes)
            for each in zip(leaves, self._types, self._names, strict=True)
        )
        inputs = []
        for spec, node in self._inputs:
            if spec.kind in _NAMED:
                source, what = (
                    (state, "state") if spec.target in self._written else (weights, "weights")
                )
                inputs.append(
                    self._named(source, what, str(spec.target), node) if node.users else None
                )
            elif spec.kind is InputKind.USER_INPUT:
                inputs.append(next(own))
            else:
                inputs.append(
                    traced(values.shared_array(self._program.constants[str(spec.target)]))
                )
        check_guards(self._program, self.__name__, leaves)
        symbols = {symbol: dims.substitute(size, sizes) for symbol, size in self._symbols.items()}
        outputs = Tracing(symbols).run(self._program.graph_module, *inputs)
        pairs = list(zip(self._program.graph_signature.output_specs, outputs, strict=True))
        results = (y for x, y in pairs if x.kind is OutputKind.USER_OUTPUT)
        result = values.unflattened(self._program.call_spec.out_spec, results)
        if not self._written:
            return result
        return {**state, **{x.target: y for x, y in pairs if x.kind in _WRITTEN}}, result

    def _named(self, arrays: Any, what: str, name: str, node: Any) -> Any:
        if not isinstance(arrays, Mapping) or name not in arrays:
            raise StructureError(
                f"{self.__name__}: `{what}` has no array {name!r}",
                f"Call it as {self.__name__}{self.__signature__}, with what from_torch gave.",
            )
        array, spec = arrays[name], self._spec(node.meta["val"])
        return traced(fit(array, spec, f"{self.__name__}: `{name}` of the {what}"))

    def _sizes(self, leaves: Sequence[Any]) -> dict[str, Size]:
        pairs: list[tuple[Size, Size]] = []
        for leaf, spec, name in zip(leaves, self._types, self._names, strict=True):
            if isinstance(spec, Spec):
                if (found := spec_of(leaf, f"`{name}`")).ndim != spec.ndim:
                    raise ShapeError(f"{self.__name__}: `{name}` must be {spec}, not {found}")
                pairs += zip(spec.shape, found.shape, strict=True)
        try:
            return shapes.solve(pairs)
        except ShapeError as error:
            raise ShapeError(
                f"{self.__name__}: {error.message}",
                "PyTorch's graph is valid only within those bounds. `function.args` has its Dims.",
            ) from None

    def _argument(self, leaf: Any, spec: Any, name: str, sizes: Mapping[str, Size]) -> Any:
        what = f"{self.__name__}: `{name}`"
        if isinstance(spec, Spec):
            try:
                return traced(fit(leaf, shapes.sized(spec, sizes), what))
            except ShapeError as error:
                error.hint = "For other sizes than the example's, give from_torch dynamic_shapes."
                raise
        if isinstance(spec, Dim):
            return leaf
        message = f"{what} was fixed at {spec!r} when the model was exported"
        if isinstance(leaf, Tracer):
            require((leaf == spec).value, ArgumentError, message)
        elif leaf != spec:
            raise ArgumentError(f"{message}, and is {leaf!r}")
        return spec


def _dims(
    program: ExportedProgram,
    arguments: Sequence[tuple[Any, Any]],
    names: Mapping[tuple[int, int], str],
) -> Iterator[tuple[Any, Dim]]:
    """Yields a `Dim` for each symbol. PyTorch's minimum of 2 becomes 1, which it also accepts."""
    places: dict[Any, str] = {}
    for position, (argument, example) in enumerate(arguments):
        for axis, size in enumerate(
            example.shape if isinstance(example, torch.Tensor) else [example]
        ):
            for symbol in size.node.expr.free_symbols if isinstance(size, torch.SymInt) else ():
                places.setdefault(symbol, names.get((position, axis), f"{argument.name}_{axis}"))
    for symbol, name in places.items():
        bounds = program.range_constraints[symbol]
        greatest = int(bounds.upper) if bounds.upper.is_Integer else None
        yield symbol, Dim(name, int(bounds.lower) if bounds.lower > 2 else 1, greatest)


def _signature(
    program: ExportedProgram, count: int, keywords: Sequence[str], has_state: bool
) -> inspect.Signature:
    known = program.module_call_graph[0].signature
    own = list((known and known.forward_arg_names) or ())[:count]
    own += [f"arg{n}" for n in range(len(own), count)]
    names = ["weights", *["state"] * has_state]
    for name in (*own, *keywords):
        while name in names:
            name += "_"
        names.append(name)
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Signature([inspect.Parameter(name, kind) for name in names])
