"""A C library's own test: the bundle's vectors, and the program that runs them.

files/ferrule_test.h describes the form of a vector.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ferrule import dtypes, layout
from ferrule.bundle import stored, tensors, tolerances
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.verification import expectations
from ferrule.compiler.c.interface import Function, Interface, element_type
from ferrule.compiler.c.source import table
from ferrule.dtypes import NumPyArray
from ferrule_lowering.c.syntax import string

#: Outputs are stored in pieces of this many bytes. Pieces of state that cannot change are left out.
_PIECE = 2**10


def _words(*values: Any) -> bytes:
    return np.array(values, "<i8").tobytes()


def _kind(dtype: dtypes.DType) -> tuple[str, int]:
    if dtype in dtypes.LOW_PRECISION:
        return "t", dtypes.bit_width(dtype)
    kind = {dtypes.BOOL: "u", dtypes.BFLOAT16: "b"}.get(dtype, dtype.kind)
    return kind, 8 * dtype.itemsize // (1 + (kind == "c"))


def _output(
    expected: NumPyArray, allowed: Any, first: NumPyArray | None = None, is_lent: bool = False
) -> tuple[bytes, bytes]:
    """Encodes one expected output, as a header and its contents."""
    (kind, bits), data = _kind(expected.dtype), tensors.raw_bytes(expected)
    errors = np.atleast_1d(np.broadcast_to(np.asarray(allowed, "<f8"), expected.shape))
    padding = [(0, 0)] * (errors.ndim - 1) + [
        (0, -errors.shape[-1] % layout.per_byte(expected.dtype))
    ]
    errors = np.pad(errors, padding, constant_values=np.inf).ravel()
    parts, count = [], 0
    if kind == "t":
        parts.append(
            np.arange(2**bits, dtype=np.uint8).view(expected.dtype).astype("<f8").tobytes()
        )
    before = None if first is None else tensors.raw_bytes(first)
    for start in range(0, data.size, _PIECE):
        piece = data[start : start + _PIECE]
        own = errors[start * errors.size // data.size : (start + _PIECE) * errors.size // data.size]
        if before is None or own.any() or not np.array_equal(piece, before[start : start + _PIECE]):
            parts += [_words(start, piece.size), piece.tobytes(), own.tobytes()]
            count += 1
    return _words(data.size, is_lent, count, ord(kind), bits), b"".join(parts)


def _vector(manifest: Manifest, function: Function, file: str) -> bytes:
    signature, arrays = function.signature, tensors.read(manifest.path(file))
    inputs, first = signature.inputs_in(arrays, file), list(stored.first_state(manifest).values())
    sizes = signature.sizes([x.shape for x in inputs])
    specs = [*manifest.state.specs, *signature.result.specs]
    precision, outputs, lengths = (
        manifest.contents.entries[signature.name].precision,
        [],
        dict[str, int](),
    )
    for n, (expected, bound, places) in enumerate(
        expectations(arrays, manifest.state, len(specs), file)
    ):
        allowed = tolerances.allowed(expected, bound, precision)
        if places is not None:
            changes, errors = expected, allowed
            expected, allowed = first[n].copy(), np.zeros(first[n].shape)
            expected.flat[places], allowed.flat[places] = changes, errors
        lengths |= dict(zip(map(str, specs[n].shape), expected.shape, strict=True))
        is_lent = n >= len(first) and function.arrays[len(inputs) + n - len(first)].is_lent
        outputs.append(_output(expected, allowed, first[n] if n < len(first) else None, is_lent))
    outputs += [_output(np.array(lengths[name], np.int64), 0) for name in function.lengths]
    given = (_words(data.size) + data.tobytes() for data in map(tensors.raw_bytes, inputs))
    contents = (each[part] for part in (0, 1) for each in outputs)
    return b"".join([_words(*map(sizes.get, signature.dims)), *given, *contents])


def vector_files(manifest: Manifest, interface: Interface) -> Iterator[tuple[str, Function, bytes]]:
    for function in interface.functions:
        name = function.signature.name
        for number, file in enumerate(manifest.contents.entries[name].vectors):
            yield f"test/{name}.{number}.bin", function, _vector(manifest, function, file)


def _adapter(function: Function) -> str:
    sizes = [f"sizes[{n}]" for n in range(len(function.sizes))]
    arrays = [
        f"*({element_type(x.spec.dtype)} *)arrays[{n}]" if x.is_value else f"arrays[{n}]"
        for n, x in enumerate(function.arrays)
    ]
    results = (string(x.name) for x in function.arrays if x.role == "result")
    return f"""\
static ferrule_status call_{function.name}(
    void *model, const int64_t *sizes, void *const *arrays) {{
  (void)sizes, (void)arrays;
  return {function.name}({", ".join(["model", *sizes, *arrays])});
}}

static size_t room_{function.name}(const int64_t *sizes) {{
  (void)sizes;
  return {function.workspace}({", ".join(sizes)});
}}

{table("char *const", f"results_{function.name}", results)}
"""


def runner_source(
    interface: Interface,
    vectors: Mapping[str, Function],
    levels: Sequence[str],
    weights: str | None,
    spare_bytes: int,
) -> str:
    def row(file: str, x: Function) -> str:
        given = len(x.signature.arguments)
        counts = f"{len(x.sizes)}, {given}, {len(x.arrays) - given}"
        return f'{{"{file}", {counts}, results_{x.name}, call_{x.name}, room_{x.name}}}'

    name, state = interface.name, interface.state.names
    adapters = "\n".join(map(_adapter, dict.fromkeys(vectors.values())))
    return f"""\
/* Runs the test vectors of {name} on each level that this CPU has.
   Start it in the library's folder. */
#include "{name}.h"

#include "ferrule_test.h"

{adapters}
static ferrule_status get_state(void *model, const char *name, void *data, size_t bytes) {{
  return {name}_get_state(model, name, data, bytes);
}}

static ferrule_status set_workspace(void *model, void *memory, size_t bytes) {{
  return {name}_set_workspace(model, memory, bytes);
}}

{table("ferrule_vector", "vectors", (row(*each) for each in vectors.items()))}

{table("char *const", "state", map(string, state))}

{table("char *const", "levels", map(string, levels))}

int main(void) {{
  int failed = 0, opened = 0;
  for (const char *const *level = levels; *level; level++) {{
    {name}_model *model;
    ferrule_options options = {{.weights = {string(weights) if weights else "NULL"}}};
    options.level = *level;
    ferrule_status status = {name}_open(&model, &options);
    if (status) printf("%s: not run, as %s\\n", *level, {name}_message(model));
    failed += status && status != FERRULE_CPU_ERROR;
    opened += !status;
    ferrule_subject subject = {{model, {len(state)}, state,
                               get_state, set_workspace, {spare_bytes}}};
    for (const ferrule_vector *vector = vectors; vector->file && !status; vector++) {{
      {name}_reset(model);
      bool passes = ferrule_passes(vector, &subject);
      if (passes) printf("%s %s: passed\\n", *level, vector->file);
      else printf("%s %s: FAILED %s\\n", *level, vector->file, {name}_message(model));
      failed += !passes;
    }}
    {name}_close(model);
  }}
  if (!vectors->file) puts("The bundle has no test vectors, so only opening was tested.");
  return failed || !opened;
}}
"""
