"""The C file of a library: its tables, and the functions that its header declares."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ferrule import dims, layout, shapes
from ferrule.compiler.c.interface import Function, Interface
from ferrule.compiler.c.weights import Weights
from ferrule.control.foreign import CKernel
from ferrule_lowering.c.functions import Level
from ferrule_lowering.c.syntax import Names, indented, string
from ferrule_lowering.iree.host_values import LARGEST_SIZE


def level_name(arch: str) -> str:
    return arch.replace("-", "_")


def table(kind: str, name: str, rows: Iterable[str]) -> str:
    """Returns a C array definition. It ends in a row of zeros, as C has no empty arrays."""
    blank = "0" if kind.endswith(("_t", "*const")) else "{0}"
    lines = indented(f"{row}," for row in (*rows, blank))
    return "\n".join([f"static const {kind} {name}[] = {{", *lines, "};"])


def foreign_source(library: str, name: str, kernel: CKernel) -> str:
    """Returns a C kernel's source with its function renamed, as two kernels may share a name."""
    return (
        f"#define {kernel.name} {library}_{name}_code\n{kernel.source}\n\n"
        f"void (*const {library}_{name})(void) = (void (*)(void)){kernel.name};\n"
    )


def _sizes(function: Function) -> Iterator[str]:
    """Yields a table row for each `Dim`: its bounds, and the error text that `load` would give."""
    signature = function.signature
    owners = [name for name, spec in signature.arguments for _ in spec.shape]
    steps = shapes.solutions([n for _, spec in signature.arguments for n in spec.shape])
    sources = {step.symbol.name: owners[step.position] for step in steps}
    for name, dim in signature.dims.items():
        least, greatest = dims.bounds(dim)
        before = f"{signature.name}: in `{sources[name]}`, Dim {name} is "
        after = f", outside its bounds {least} to {greatest}"
        yield f"{{{least}, {int(min(greatest, LARGEST_SIZE))}, {string(before)}, {string(after)}}}"


def _entry_tables(function: Function) -> tuple[list[str], str]:
    """Returns the tables of one entry point, and its row in the table of entry points."""
    name, bounds = function.signature.name, list(map(dims.bounds, function.signature.dims.values()))
    required = (
        string(x.name) if x.is_lent or dims.bounds(x.spec.size)[0] else "NULL"
        for x in function.arrays
    )
    tables = {
        "sizes": ("ferrule_size", _sizes(function)),
        "least": ("int64_t", (str(least) for least, _ in bounds)),
        "greatest": ("int64_t", (str(int(min(most, LARGEST_SIZE))) for _, most in bounds)),
        "arrays": ("char *const", required),
    }
    names = ", ".join(f"{key}_of_{name}" for key in tables)
    row = f"{{{string(name)}, {len(function.sizes)}, {len(function.arrays)}, {names}}}"
    return [table(kind, f"{key}_of_{name}", rows) for key, (kind, rows) in tables.items()], row


def _definitions(interface: Interface, function: Function, number: int) -> str:
    taken = Names()
    names = [taken.new(x.name, f"{x.role}_") for x in function.parameters]
    sizes = ", ".join(names[: len(function.sizes)]) or "0"
    pairs = zip(function.arrays, names[len(function.sizes) :], strict=True)
    arrays = ", ".join(f"&{name}" if x.is_value else f"(void *){name}" for x, name in pairs) or "0"
    return f"""\
{interface.prototype(function, names)} {{
  void *const arrays[] = {{{arrays}}};
  return ferrule_call((ferrule_model *)model, {number}, FERRULE_SIZES({sizes}), arrays);
}}

{interface.workspace_prototype(function, names)} {{
  return ferrule_workspace(&library, {number}, FERRULE_SIZES({sizes}));
}}
"""


def _state_rows(interface: Interface, levels: Iterable[Level], weights: Weights) -> Iterator[str]:
    replaced = {n for level in levels for n in level.replaced}
    for n, (name, spec) in enumerate(interface.state.items()):
        stored, first = layout.stored_spec(spec), weights.offsets.get(f"state.{name}", -1)
        size = stored.size * stored.dtype.itemsize
        yield f"{{{string(name)}, {size}, {first}, {str(n in replaced).lower()}}}"


def library_source(
    interface: Interface,
    levels: Mapping[str, Level],
    weights: Weights,
    addresses: Mapping[str, str],
    state: Sequence[str],
) -> str:
    """Returns the C file. `addresses` maps each array name in the plans to its key in `weights`."""
    name, functions = interface.name, interface.functions
    queries = {x: f"{name}_{level_name(x)}_library_query" for x in levels if levels[x].kernels}
    foreign = dict.fromkeys(each for level in levels.values() for each in level.foreign)
    entries = list(map(_entry_tables, functions))
    built_in = (
        f'static const _Alignas(64) uint64_t built_in[] = {{\n#include "{name}_weights.inc"\n}};'
    )
    sections = [
        "\n".join(
            f"#define {x} (model->weights + {weights.offsets[key]})" for x, key in addresses.items()
        ),
        "\n".join(["enum {", *indented(f"{each}," for each in state), "};"]) * bool(state),
        "\n".join(
            f"extern void (*const {name}_{x})(void);\n#define {x} {name}_{x}" for x in foreign
        ),
        "\n".join(f'#include "{name}_{level_name(arch)}.inc"' for arch in levels),
        "\n".join(f"ferrule_query {each};" for each in queries.values()),
        table(
            "ferrule_level",
            "levels",
            (f'{{"{x}", {queries.get(x, "NULL")}, {level_name(x)}_plans}}' for x in levels),
        ),
        *(each for tables, _ in entries for each in tables),
        table("ferrule_entry", "entries", (row for _, row in entries)),
        table("ferrule_state", "state", _state_rows(interface, levels.values(), weights)),
        built_in * (not weights.file),
    ]
    body = "\n\n".join(filter(None, sections))
    definitions = "\n".join(_definitions(interface, x, n) for n, x in enumerate(functions))
    return f"""\
/* The model {name}. Written by `ferrule to-c`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the count of cores */
#endif

#include "{name}.h"

#include "ferrule_plan.h"
#include "ferrule_cpu.h"
#include "ferrule_pool.h"
#include "ferrule_model.h"

{body}

static const ferrule_library library = {{
  .level_count = {len(levels)}, .levels = levels,
  .entry_count = {len(functions)}, .entries = entries,
  .state_count = {len(state)}, .state = state,
  {f'.file = "{weights.file}"' if weights.file else ".built_in = built_in"},
  .bytes = {weights.bytes}, .checksum = {weights.checksum:#x},
  .may_use_threads = {str(any(x.may_use_threads for x in levels.values())).lower()},
  .is_unbounded = {str(any(x.is_unbounded for x in levels.values())).lower()},
}};

struct {name}_model {{
  ferrule_model base;
}};

ferrule_status {name}_open({name}_model **model, const ferrule_options *options) {{
  if (!model) return FERRULE_ARGUMENT_ERROR;
  *model = calloc(1, sizeof **model);
  return ferrule_open((ferrule_model *)*model, &library, options);
}}

void {name}_close({name}_model *model) {{ ferrule_close((ferrule_model *)model); }}

const char *{name}_message(const {name}_model *model) {{
  return ferrule_message((const ferrule_model *)model);
}}

ferrule_status {name}_set_workspace({name}_model *model, void *memory, size_t bytes) {{
  return ferrule_set_workspace((ferrule_model *)model, memory, bytes);
}}

{definitions}
ferrule_status {name}_get_state({name}_model *model, const char *name,
    void *data, size_t bytes) {{
  return ferrule_move_state((ferrule_model *)model, name, data, NULL, bytes);
}}

ferrule_status {name}_set_state({name}_model *model, const char *name,
    const void *data, size_t bytes) {{
  return ferrule_move_state((ferrule_model *)model, name, NULL, data, bytes);
}}

ferrule_status {name}_reset({name}_model *model) {{ return ferrule_reset((ferrule_model *)model); }}
"""
