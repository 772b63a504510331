"""Traces a loop body or a branch, and then undoes its changes to variables and arrays."""

import itertools
import types
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ferrule import errors
from ferrule.control.checks import require
from ferrule.errors import TraceError
from ferrule.ir import Program, Var
from ferrule.scripting.forms import UNBOUND, Slots, Snapshot, Unsettled, snapshot
from ferrule.source import location_of
from ferrule.spec import Spec
from ferrule.trace.builder import build_open, constant, inline, located, state
from ferrule.trace.storage import Storage, Uncertainty

#: Stays below the StableHLO reader's limit of 64 nested regions.
_DEEPEST = 40
_REBOUND = Uncertainty(
    "whether the two variables are one array depends on a traced loop or branch",
    "Assign a .copy(), or write into the array with x[...] = y and keep the name.",
)
#: Pairs of arrays that may share memory. Each is a slot, or a storage outside the block.
Sharing = set[tuple[Hashable, Hashable]]


class Failed(BaseException):
    """Ends the trace of a block whose `raise` has become a check."""


class Variable:
    def __init__(self, name: str, cell: types.CellType | None = None) -> None:
        self.cell = types.CellType() if cell is None else cell
        self.name = "the result" if name.startswith(".") else f"`{name}`"

    @property
    def value(self) -> Any:
        try:
            return self.cell.cell_contents
        except ValueError:
            return UNBOUND

    @value.setter
    def value(self, value: Any) -> None:
        self.cell.cell_contents = value
        if value is UNBOUND and self.name != "the result":
            del self.cell.cell_contents

    def drop(self) -> None:
        self.value = Unsettled(None, f"{self.name} has no value after a traced loop or branch")


class Variables(NamedTuple):
    #: The variables that a block may assign.
    assigned: Sequence[Variable]
    #: Of those, the ones that may be read after the block, and by a loop's next step.
    kept: Sequence[Variable]
    carried: Sequence[Variable]


def variables(*closures: Any) -> Variables:
    """Builds `Variables` from three functions, whose closures hold each group's cells."""
    names = [each.__code__.co_freevars for each in closures]
    pairs = zip(names[0], closures[0].__closure__ or (), strict=True)
    by_name = {name: Variable(name, cell) for name, cell in pairs}
    return Variables(*([by_name[name] for name in group] for group in names))


class Block:
    def __init__(self, description: str, variables: Sequence[Variable], repeats: bool) -> None:
        assert state.builder is not None
        self.description, self.repeats, self.builder = description, repeats, state.builder
        self.parent: Block | None = state.block
        self.repeats_anywhere: bool = repeats or bool(self.parent and self.parent.repeats_anywhere)
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        self.cells = {id(each.cell) for each in variables}
        #: The objects that were created inside the block, by id.
        self.fresh: dict[int, Any] = {}
        #: For each outer array that the block uses: its outer value, a placeholder, and its inner
        #: value.
        self.admitted: dict[Storage, tuple[Var, Var, Var]] = {}
        self.doubted: list[Storage] = []

    def placeholder(self, spec: Spec) -> Var:
        """Returns an undefined outer value, which `Traced.replay` later substitutes."""
        return Var(spec, self.builder.parent)

    def admit(self, storage: Storage, to_write: bool) -> None:
        """Makes an outer array an input of the block, before a write.

        In a loop a read needs this too, as a later line may write what the next step reads.
        """
        if storage.value.scope is self.builder:
            return
        if self.parent:
            self.parent.admit(storage, to_write or self.repeats)
        if (to_write or self.repeats) and (outer := storage.value).scope is self.builder.parent:
            placeholder = self.placeholder(outer.spec)
            storage.value = self.builder.local(placeholder)
            self.admitted[storage] = outer, placeholder, storage.value


class Traced(NamedTuple):
    block: Block
    program: Program
    captured: list[Var]
    #: The values inside the block that the program's outputs stand for.
    outputs: list[Var]
    ends: dict[Variable, Snapshot]
    #: The final value of each outer array that the block writes to.
    written: dict[Storage, Var]
    sharing: Sharing
    doubts: dict[Storage, Any]
    has_failed: bool

    def replay(self, given: Mapping[Var, Var], arrays: Slots) -> Callable[[Var], Var]:
        """Inlines the block, with values for placeholders and arrays.

        Returns a map of its outputs.
        """
        admitted = self.block.admitted.items()
        values = {place: arrays.get(x, outer) for x, (outer, place, _) in admitted} | dict(given)
        results = inline(self.program, [values.get(var, var) for var in self.captured])
        return dict(zip(self.outputs, results, strict=True)).__getitem__

    def commit_doubts(self) -> None:
        for storage, doubt in self.doubts.items():
            storage.doubt = doubt
            if state.block:
                state.block.doubted.append(storage)


def trace_block(
    description: str,
    run: Callable[[Block], Iterable[Var] | None],
    assigned: Sequence[Variable],
    kept: Sequence[Variable],
    *,
    repeats: bool = False,
) -> Traced:
    """Traces `run` as a block. The `kept` variables, and any values `run` returns, are outputs."""
    before, outer, found = {each: each.value for each in assigned}, state.block, list[Traced]()

    def traced() -> list[Var]:
        block = state.block = Block(description, assigned, repeats)
        try:
            found.append(_ended(block, run, kept, before))
            return found[0].outputs
        finally:
            state.block = outer
            for storage, (value, _, _) in block.admitted.items():
                storage.value = value
            for storage in block.doubted:
                storage.doubt = None
            for variable, value in before.items():
                variable.value = value

    program, captured = build_open(traced, [])
    return found[0]._replace(program=program, captured=captured)


def _ended(
    block: Block,
    run: Callable[[Block], Iterable[Var] | None],
    kept: Sequence[Variable],
    before: Mapping[Variable, Any],
) -> Traced:
    if block.depth > _DEEPEST:
        raise TraceError(
            f"traced loops and branches nest more than {_DEEPEST} deep",
            "A function cannot call itself under a traced condition. Write it as a loop.",
        )
    empty = Traced(block, Program((), (), ()), [], [], {}, {}, set(), {}, has_failed=True)
    try:
        outputs = list(run(block) or ())
    except Failed:
        return empty
    except (LookupError, ZeroDivisionError) as error:
        if block.repeats_anywhere:  # a traced index may be the cause
            raise
        with located(getattr(error, "location", None) or location_of(error)):
            require(
                constant(False), errors.raised(type(error)), getattr(error, "message", repr(error))
            )
        return empty
    ends = {each: snapshot(each.name, each.value, before[each]) for each in kept}
    written = {x: x.value for x, (_, _, first) in block.admitted.items() if x.value is not first}
    for storage in block.admitted if block.repeats else ():
        storage.require_known_value()  # as the next step reads it
    outputs += (var for end in ends.values() for var in end.variables.values())

    def is_outer(storage: Storage) -> bool:
        scope = storage.value.scope
        return storage in block.admitted or (
            scope is not block.builder and block.builder.can_see(storage.value)
        )

    return empty._replace(
        outputs=[*outputs, *written.values()],
        ends=ends,
        written=written,
        sharing=sharing_among(ends, is_outer),
        doubts={each: each.doubt for each in block.doubted},
        has_failed=False,
    )


def sharing_among(
    ends: Mapping[Variable, Snapshot], is_outer: Callable[[Storage], bool]
) -> Sharing:
    own = {(variable, n): x for variable, end in ends.items() for n, x in end.storages.items()}
    memory = {slot: {x, *(x.twins or ())} for slot, x in own.items()}
    found: Sharing = {(slot, x) for slot in own for x in memory[slot] if is_outer(x)}
    return found | {(a, b) for a, b in itertools.combinations(own, 2) if own[b] in memory[a]}


def link(sharing: Sharing, arrays: Mapping[Hashable, Storage]) -> None:
    """Records which of the new `arrays` may alias each other or an outer array."""
    for first, second in sharing:
        other = second if isinstance(second, Storage) else arrays.get(second)
        if other and first in arrays:
            arrays[first].pair(other, _REBOUND)
