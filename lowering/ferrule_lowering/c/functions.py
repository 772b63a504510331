"""The C functions of each entry point: one lays out its workspace, and one runs its plan."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from ferrule import dims
from ferrule.control.foreign import CKernel
from ferrule.control.recompute import Sized
from ferrule.dims import Size
from ferrule.ir import Constant, Program
from ferrule.ir.dataflow import separate
from ferrule.spec import is_static
from ferrule_lowering import pipeline
from ferrule_lowering.c import steps  # noqa: F401 (registers their rules)
from ferrule_lowering.c.kernels import Executable
from ferrule_lowering.c.memory import Buffer
from ferrule_lowering.c.syntax import Names, comment, indented, size_text, string
from ferrule_lowering.c.writer import Unit, Writer, is_updated_form
from ferrule_lowering.schedule.journal import Updates
from ferrule_lowering.schedule.threads import wants_threads
from ferrule_lowering.target import Machine

#: A call is multithreaded if a dynamically sized argument or result has more elements than this,
#: even if a call at typical sizes would not be.
_MOST_ON_ONE_THREAD = 2**16


class Entry(NamedTuple):
    """An entry point. Its program takes weights, state and arguments, and returns state first."""

    program: Program
    #: The names of its `Dim`s, and of its arguments and results, in the order of the call.
    sizes: Sequence[str]
    arrays: Sequence[str]


class Level(NamedTuple):
    """The generated code for one CPU architecture level."""

    source: str
    #: The MLIR of its kernels, or "" if it has none.
    kernels: str
    constants: list[Constant]
    foreign: dict[str, CKernel]
    #: The state arrays that some entry point replaces, and that therefore need a spare buffer.
    replaced: set[int]
    may_use_threads: bool
    #: Whether some array's size depends on data, and has no bound.
    is_unbounded: bool


def write_level(
    name: str,
    entries: Mapping[str, Entry],
    weights: Sequence[str],
    state: Sequence[str],
    machine: Machine,
) -> Level:
    """Writes the code for one CPU level.

    `weights` has a C expression for each weight's address, and `state` for each state array's
    index.
    """
    unit = Unit(prefix := machine.arch.replace("-", "_"), Executable(f"{name}_{prefix}", machine))
    functions = [_Function(unit, key, x, weights, state, machine) for key, x in entries.items()]
    kernels = [f"{prefix}_{symbol}," for symbol in unit.executable.kernels]
    table = [f"{{{x.name}_layout, {x.name}_run}}," for x in functions]
    lines = [
        comment(f"The plans for {machine.arch}. Their kernels are in {unit.executable.name}.o."),
        *(["", "enum {", *indented(kernels), "};"] if kernels else []),
        *(line for each in functions for line in each.lines),
        *("", f"static const ferrule_plan {prefix}_plans[] = {{", *indented(table), "};", ""),
    ]
    return Level(
        "\n".join(lines),
        unit.executable.text if kernels else "",
        list(unit.constants.values()),
        unit.foreign,
        {n for each in functions for n in each.replaced},
        any(each.threads != "false" for each in functions),
        any(each.writer.unbounded for each in functions),
    )


def _ragged_sizes(program: Program) -> list[Size]:
    """Returns the distinct data-dependent sizes in the shapes of the program's results."""
    sizes = (n for spec in program.output_specs for n in spec.shape if dims.depends_on_data(n))
    return list({str(size): size for size in sizes}.values())


class _Function:
    def __init__(
        self,
        unit: Unit,
        name: str,
        entry: Entry,
        weights: Sequence[str],
        state: Sequence[str],
        machine: Machine,
    ) -> None:
        self.name, self._machine, names = f"{unit.prefix}_{name}", machine, Names()
        self._sizes = {key: names.new(key, "size_") for key in entry.sizes}
        self.writer = Writer(unit, self._sizes)
        self._arrays = [names.new(key, "array_") for key in entry.arrays]
        self._legal, self._failures = pipeline.planned(entry.program, machine)
        self._positions = range(len(weights), len(weights) + len(state))
        self._state, self.replaced = state, list[int]()
        count = len(entry.program.inputs) - self._positions.stop
        self._current = [Buffer(f"model->state[{each}]", is_state=True) for each in state]
        self._inputs = [*map(Buffer, weights), *self._current, *map(Buffer, self._arrays[:count])]
        self.threads = self._threads(count)
        self._write(entry.program, [Buffer(x, True) for x in self._arrays[count:]])
        self.lines = ["", *self._layout(), "", *self._run()]

    def _threads(self, arguments: int) -> str:
        if wants_threads(self._legal):
            return "true"
        arrays = *self._legal.inputs[len(self._legal.inputs) - arguments :], *self._legal.outputs
        sizes = (x.spec.size for x in arrays if not is_static(x.shape))
        known = (n for n in sizes if dims.symbols([n]).keys() <= self._sizes.keys())
        tests = (f"{size_text(n, self._sizes)} > {_MOST_ON_ONE_THREAD}" for n in known)
        return " || ".join(dict.fromkeys(tests)) or "false"

    def _write(self, program: Program, results: list[Buffer]) -> None:
        writer, legal, first = self.writer, self._legal, self._positions.start
        updates = Updates(program, self._positions) if self._state else None
        in_place = [
            n for n in (updates.writes if updates else ()) if is_updated_form(legal, n - first, n)
        ]
        may_fail = bool(self._failures) or any(isinstance(x.primitive, Sized) for x in legal.walk())
        journal = updates.journal(in_place) if updates and in_place and may_fail else None
        saved = self._program(journal.save) if journal else []
        targets = []
        for n, own in zip(self._positions, self._current, strict=True):
            own.is_writable = n in in_place
            if n in in_place or legal.outputs[n - first] is legal.inputs[n]:
                targets.append(own)
            else:
                self.replaced.append(n - first)
                targets.append(Buffer(f"model->spare[{self._state[n - first]}]", True))
        self._saving, writer.lines = writer.lines, []
        targets += results[: len(program.outputs) - len(targets)]
        ragged = [any(map(dims.depends_on_data, y.shape)) for y in program.outputs]
        wanted = [None if flag else x for x, flag in zip(targets, ragged, strict=True)]
        values = writer.program(legal, self._inputs, wanted)
        if self._failures:
            self._check(values.pop())
        (targets, pointers), (values, kept) = separate(targets, ragged), separate(values, ragged)
        writer.assign(targets, values, separate(legal.outputs[: len(ragged)], ragged)[0])
        for pointer, value in zip(pointers, kept, strict=True):
            writer.line(f"memcpy({pointer.text}, &(const void *){{{value.text}}}, sizeof(void *));")
        lengths = _ragged_sizes(legal)
        for length, size in zip(results[len(results) - len(lengths) :], lengths, strict=True):
            writer.line(f"*(int64_t *){length.text} = {writer.size(size)};")
        for each in (self._state[n] for n in self.replaced):
            writer.line(f"ferrule_swap(&model->state[{each}], &model->spare[{each}]);")
        self._main, writer.lines = writer.lines, []
        if journal:
            arrays = [self._current[n - first] for n in in_place]
            writer.assign(arrays, self._program(journal.undo, saved, arrays), journal.undo.outputs)

    def _program(
        self, program: Program, more: Sequence[Buffer] = (), wanted: Sequence[Buffer] = ()
    ) -> list[Buffer]:
        legal = pipeline.planned(program, self._machine)[0]
        return self.writer.program(legal, [*self._inputs, *more], wanted)

    def _check(self, status: Buffer) -> None:
        with self.writer.block(f"if (ferrule_int32({status.text}))"):
            self.writer.line(f"ferrule_fail_check(model, {self.name}_checks, {status.text});")
            self.writer.line("goto failed;")

    def _declared(self, body: Sequence[str], kind: str) -> list[str]:
        """Returns C declarations of the sizes and arrays that `body` uses."""
        used = set(re.findall(r"\w+", "\n".join(body)))
        sizes = enumerate(self._sizes.values())
        return [
            *(f"const {kind} {x} = ({kind})sizes[{n}];" for n, x in sizes if x in used),
            *(f"void *const {x} = arrays[{n}];" for n, x in enumerate(self._arrays) if x in used),
        ]

    def _layout(self) -> list[str]:
        def room(needs: Sequence[Size]) -> str:
            texts = [size_text(need, self._sizes, is_real=True) for need in needs] or ["0"]
            return reduce("ferrule_max_real({}, {})".format, texts) + ","

        slots = list(map(room, self.writer.slots.needs or [[]]))
        body = ["const double bytes[] = {", *indented(slots), "};", "(void)sizes;"]
        return [
            f"static size_t {self.name}_layout(",
            "    const int64_t *sizes, ferrule_model *model, void **memory) {",
            *indented([*self._declared(body, "double"), *body]),
            f"  return ferrule_lay_out(model, memory, bytes, {len(slots)});",
            "}",
        ]

    def _run(self) -> list[str]:
        checks = [f"{{{_status(x.error)}, {string(x.message)}}}," for x in self._failures]
        start = [
            f"void *memory[{max(len(self.writer.slots.needs), 1)}] = {{0}};",
            f"if (!ferrule_has_room(model, {self.name}_layout(sizes, model, memory)))",
            "  return model->status;",
            f"model->is_parallel = {self.threads};",
            "(void)arrays;",
        ]
        body = [*start, *self._saving, *self._main, "return FERRULE_OK;"]
        undo = [*self.writer.lines, "return model->status;"]
        may_fail = bool(checks or self.writer.unbounded)
        table = [
            f"static const ferrule_check {self.name}_checks[] = {{",
            *indented(checks),
            "};",
            "",
        ]
        return [
            *table * bool(checks),
            f"static ferrule_status {self.name}_run(",
            "    ferrule_model *model, const int64_t *sizes, void *const *arrays) {",
            *indented([*self._declared(body + undo * may_fail, "int64_t"), *body]),
            *["failed:;", *indented(undo)] * may_fail,
            "}",
        ]


def _status(error: type[Exception]) -> str:
    kinds = {"IndexingError": "INDEX", "ShapeError": "SHAPE"}
    return f"FERRULE_{kinds.get(error.__name__, 'CHECK')}_ERROR"
