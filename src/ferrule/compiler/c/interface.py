"""The names and declarations in a C library's header."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ferrule import dims, dtypes, layout
from ferrule.bundle.signatures import EntrySignature, TypedNest
from ferrule.dtypes import DType
from ferrule.ir import Program
from ferrule.spec import Spec
from ferrule_lowering.c.functions import Entry
from ferrule_lowering.c.syntax import Names, commented

_OWN_FUNCTIONS = (
    "model",
    "open",
    "close",
    "message",
    "set_workspace",
    "reset",
    "get_state",
    "set_state",
)


def element_type(dtype: DType) -> str:
    """Returns the C type of a stored element. A 16-bit float is passed as its bits."""
    stored = layout.stored_spec(Spec((), dtype)).dtype
    plain = {dtypes.BOOL: "bool", dtypes.FLOAT32: "float", dtypes.FLOAT64: "double"}
    return plain.get(stored) or f"{'u' * (stored.kind != 'i')}int{8 * stored.itemsize}_t"


class Parameter(NamedTuple):
    #: The name in the bundle, which may differ from the C name.
    name: str
    spec: Spec
    #: "size", "argument" or "result".
    role: str
    note: str = ""
    #: True for a result of data-dependent length, which is returned as a pointer into the
    #: workspace.
    is_lent: bool = False

    @property
    def is_value(self) -> bool:
        return self.role != "result" and not layout.stored_spec(self.spec).ndim

    def declared(self, name: str) -> str:
        pointer = "*" * ((not self.is_value) + self.is_lent)
        constant = "const " * (self.is_lent or (self.role == "argument" and not self.is_value))
        return f"{constant}{element_type(self.spec.dtype)} {pointer}{name}"


class Function:
    """The C function of one entry point."""

    def __init__(
        self, signature: EntrySignature, program: Program, names: Names, prefix: str
    ) -> None:
        self.signature, self.name = signature, names.new(signature.name, f"{prefix}_")
        self.workspace = names.new(f"{self.name}_workspace")
        index, known = Spec((), dtypes.INT64), signature.dims
        sizes = (n for _, spec in signature.results for n in spec.shape)
        self.lengths = [
            name
            for name in dict.fromkeys(x for n in sizes for x in dims.symbols([n]))
            if name not in known
        ]
        self.sizes = [Parameter(name, index, "size", _bounds(dim)) for name, dim in known.items()]
        self.arrays = [Parameter(*each, "argument") for each in signature.arguments]
        for name, spec in signature.results:
            is_lent = not known.keys() >= dims.symbols(spec.shape).keys()
            note = f"is set to the address of a {spec}, until the next call" * is_lent
            self.arrays.append(Parameter(name, spec, "result", note, is_lent))
        labels = [each.name for each in self.arrays] + self.lengths
        self.entry = Entry(program, list(known), labels)
        self.arrays += [
            Parameter(name, index, "result", "is set by the call") for name in self.lengths
        ]

    @property
    def parameters(self) -> list[Parameter]:
        return [*self.sizes, *self.arrays]


def _bounds(dim: dims.Dim) -> str:
    return f"from {dim.min} to {dim.max}" if dim.max is not None else f"{dim.min} or more"


class Interface:
    def __init__(
        self,
        name: str,
        signatures: Mapping[str, EntrySignature],
        programs: Mapping[str, Program],
        state: TypedNest,
    ) -> None:
        self.name, self.state = name, state
        names = Names(f"{name}_{each}" for each in _OWN_FUNCTIONS)
        self.functions = [Function(x, programs[key], names, name) for key, x in signatures.items()]

    def prototype(self, function: Function, names: Sequence[str]) -> str:
        own = map(Parameter.declared, function.parameters, names)
        return _wrapped(f"ferrule_status {function.name}", [f"{self.name}_model *model", *own])

    def workspace_prototype(self, function: Function, names: Sequence[str]) -> str:
        return _wrapped(
            f"size_t {function.workspace}", [*map(Parameter.declared, function.sizes, names)]
        )

    def _declaration(self, function: Function) -> str:
        taken = Names(["model"])
        names = [taken.new(each.name) for each in function.parameters]
        width = max(map(len, names), default=0)
        notes = (
            x.note or f"{x.spec}{', written' * (x.role == 'result')}" for x in function.parameters
        )
        rows = (
            f"     {x:{width}}  {commented(note)}" for x, note in zip(names, notes, strict=True)
        )
        return "\n".join([
            "\n".join([f"/* The entry point {function.signature.name}.", *rows]) + " */",
            f"{self.prototype(function, names)};",
            "",
            "/* The bytes of workspace that it needs. */",
            f"{self.workspace_prototype(function, names)};",
            "",
        ])  # fmt: skip

    def _state_rows(self) -> str:
        def row(name: str, spec: Spec) -> str:
            stored = layout.stored_spec(spec)
            return (
                f'\n     "{commented(name)}"  {spec}, {stored.size * stored.dtype.itemsize} bytes'
            )

        return "".join(row(*each) for each in self.state.items()) or " There are none."

    def header(self, weights: str | None, levels: Sequence[str]) -> str:
        """Returns the header. `weights` is the weights' file name, or None if they are built in."""
        name = self.name
        source = (
            f"`options->weights` must be the path of {weights}"
            if weights
            else "The weights are built in, and `options` may be null"
        )
        functions = "\n".join(map(self._declaration, self.functions))
        return f"""\
/* The model {name}, for {", ".join(levels)}. Written by `ferrule to-c`.

   Arrays are dense and in row-major order. A result must overlap no other array.
   One model takes one call at a time, and different models take calls at the same time. */
#ifndef FERRULE_LIBRARY_{name}
#define FERRULE_LIBRARY_{name}

#include "ferrule.h"

#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {name}_model {name}_model;

/* {source}.
   Even if it fails, it sets `*model`, which has the message and must be closed. */
ferrule_status {name}_open({name}_model **model, const ferrule_options *options);
void {name}_close({name}_model *model);

/* Why the last call failed. It is valid until the next one. */
const char *{name}_message(const {name}_model *model);

/* Replaces the workspace. The memory stays the caller's, and needs no alignment. */
ferrule_status {name}_set_workspace({name}_model *model, void *memory, size_t bytes);

{functions}
/* These copy an array of the state, which no failed call changes.{self._state_rows()} */
ferrule_status {name}_get_state({name}_model *model, const char *name,
    void *data, size_t bytes);
ferrule_status {name}_set_state({name}_model *model, const char *name,
    const void *data, size_t bytes);

/* Goes back to the state that was exported. */
ferrule_status {name}_reset({name}_model *model);

#ifdef __cplusplus
}}
#endif

#endif
"""


def _wrapped(start: str, parameters: Sequence[str]) -> str:
    """Formats a prototype, breaking lines only between parameters."""
    text = ", ".join(each.replace(" ", "\0") for each in parameters) or "void"
    lines = textwrap.wrap(
        start.replace(" ", "\0") + f"({text})",
        100,
        subsequent_indent="    ",
        break_long_words=False,
    )
    return "\n".join(lines).replace("\0", " ")
