"""Puts every operation that is not yet in a kernel into a fusion group.

The pass walks the program backward. A group runs at the position of its last member. An operation
joins only a group that runs no later than its first reader, so the groups form no cycle.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ferrule import dims
from ferrule.composites.windows import Windows
from ferrule.ir import Equation, Program, Var
from ferrule.ops.dynamic_slicing import DynamicSlice
from ferrule.ops.indexing import Gather
from ferrule.ops.pointwise import Pointwise
from ferrule.ops.shape import Broadcast
from ferrule.ops.slicing import Concatenate
from ferrule_lowering import cost
from ferrule_lowering.barriers import Barrier
from ferrule_lowering.optimize.accesses import WRITES
from ferrule_lowering.schedule.forms import regroups
from ferrule_lowering.schedule.kinds import MOST_ARRAYS, Kind, kind_of

#: Bounds Python's recursion depth while the code for one element is generated.
_LONGEST_CHAIN = 100
#: In operations per element. Recomputing this many costs about as much as storing the value.
_MOST_REPEATED = 48

#: The index transformations from a group's loops to a value. Equal paths read the same element.
_Path = tuple[tuple[Hashable, ...], ...]


@dataclass(eq=False)
class Group:
    kind: Kind
    #: The position in the program at which the group runs, and the positions of its equations.
    place: int
    members: list[int] = field(default_factory=list)
    #: The arrays that it reads and that it stores.
    reads: set[Var] = field(default_factory=set)
    stores: set[Var] = field(default_factory=set)


class Use(NamedTuple):
    """How a group reads a value."""

    reader: int
    path: _Path = ()
    chain: int = 0
    #: Why this reader needs the value in memory. Empty if it does not.
    obstacle: str = ""
    #: Whether the value is a direct operand of a concatenation, with no view or work between.
    is_piece: bool = False


class Fusion:
    """Forms the groups for generated kernels. `fences.py` has a stricter subclass for IREE's."""

    kind_of = staticmethod(kind_of)

    def __init__(self, program: Program) -> None:
        self.equations, self.kinds = program.equations, list(map(self.kind_of, program.equations))
        #: For each stored value of a large operation, why it was not fused into its readers.
        self.reasons: dict[Var, str] = {}
        end = len(self.equations)
        self._groups = {end: Group(Kind.HOST, end)}
        self._small: list[Group] = []
        self._uses: defaultdict[Var, set[Use]] = defaultdict(set)
        self._roots: dict[Var, Var | None] = {}
        for equation, kind in zip(self.equations, self.kinds, strict=True):
            if kind is Kind.FREE:
                operands = equation.operands
                self._roots[equation.results[0]] = self.root(operands[0]) if operands else None
        #: An upper bound on each value's work per element, if all its fusible producers are fused.
        self._work: dict[Var | None, int] = {}
        for equation, kind in zip(self.equations, self.kinds, strict=True):
            if kind is Kind.MAP:
                earlier = sum(self._work.get(self.root(x), 0) for x in set(equation.operands))
                work = cost.operations(equation.primitive) + earlier
                self._work[equation.results[0]] = min(work, _MOST_REPEATED + 1)
        #: The position at which each array is next updated in place.
        self._deadlines: dict[Var | None, int] = {}
        for output in program.outputs:
            self._uses[output].add(Use(end, obstacle="it is a result"))
        for place in reversed(range(end)):
            self._place(place)
        groups = {group.place: group for group in self._groups.values() if group.members}
        self.groups = [groups[place] for place in sorted(groups)]

    def root(self, x: Var) -> Var | None:
        """Returns the array that a kernel binds to read `x`, or None if it needs no binding."""
        return self._roots.get(x, x)

    def work_of(self, x: Var) -> int:
        return self._work.get(x, _MOST_REPEATED + 1)

    def _place(self, place: int) -> None:
        equation, kind = self.equations[place], self.kinds[place]
        uses = [use for result in equation.results for use in self._uses.pop(result, ())]
        if kind is Kind.FREE:
            for operand in equation.operands:
                self._uses[operand].update(self.through_view(equation, use) for use in uses)
            return
        group, paths, chain = Group(kind, place), {_Path()}, 0
        if kind is Kind.SMALL:
            group = self._small_group(place, uses)
        elif kind is not Kind.HOST:
            self.reasons[equation.results[0]] = reason = self._why_stored(equation, kind, uses)
            if not reason:
                group, paths = self._groups[uses[0].reader], {use.path for use in uses}
            elif kind is Kind.MAP and (beside := self.map_group(equation, uses)):
                group = beside
            if group.members:
                chain = max(use.chain for use in uses if self._groups[use.reader] is group) + 1
        self._groups[place] = group
        group.members.append(place)
        group.reads = self.reads_with(group.reads, equation) if kind is not Kind.SMALL else set()
        if any(self._groups[use.reader] is not group for use in uses):
            group.stores.update(equation.results)
        if isinstance(equation.primitive, WRITES) and kind is not Kind.SMALL:
            self._deadlines[self.root(equation.operands[0])] = place
        for position, operand in enumerate(equation.operands):
            own = (Use(place, path, chain) for path in paths)
            self._uses[operand].update(_into_operand(equation, kind, position, use) for use in own)

    def through_view(self, view: Equation, use: Use) -> Use:
        primitive, (x,), (result,) = view.primitive, view.operands, view.results
        obstacle = use.obstacle
        if isinstance(primitive, Broadcast | Windows) and not dims.same(
            x.spec.size, result.spec.size
        ):
            obstacle = obstacle or "each element is read many times"
        elif regroups(view):
            obstacle = obstacle or "a reshape regroups its axes"
        return Use(use.reader, (*use.path, ("view", primitive)), use.chain + 1, obstacle)

    def reads_with(self, reads: set[Var], equation: Equation) -> set[Var]:
        roots = filter(None, map(self.root, equation.operands))
        return reads.difference(equation.results).union(roots)

    def _latest(self, equation: Equation) -> int:
        """Returns the last position to run `equation` before an operand is updated in place.

        Running it any later would force a copy of that operand.
        """
        places = map(self._deadlines.get, filter(None, map(self.root, equation.operands)))
        return min(filter(None, places), default=len(self.equations))

    def _small_group(self, place: int, uses: Sequence[Use]) -> Group:
        latest = min((self._groups[use.reader].place for use in uses), default=place)
        latest = min(latest, self._latest(self.equations[place]))
        group = next((each for each in self._small if each.place <= latest), None)
        if group is None:
            self._small.append(group := Group(Kind.SMALL, place))
        return group

    def _why_stored(self, equation: Equation, kind: Kind, uses: Sequence[Use]) -> str:
        """Returns why the result must be stored, or "" if it can be fused into its one reader."""
        primitive, readers = equation.primitive, {self._groups[use.reader] for use in uses}
        is_piece = isinstance(primitive, Concatenate) and all(use.is_piece for use in uses)
        if obstacle := max(use.obstacle for use in uses):
            return obstacle
        if isinstance(primitive, Barrier):
            return "its reader needs an array of its own"
        if kind is not Kind.MAP and not is_piece:
            return f"{primitive.name} ends a kernel"
        if len(readers) > 1:
            return "several kernels read it"
        repeats = len({use.path for use in uses}) - 1
        if repeats * self.work_of(equation.results[0]) > _MOST_REPEATED:
            return "each element is read at several places"
        return self.limit(readers.pop(), equation, uses)

    def limit(self, group: Group, equation: Equation, uses: Sequence[Use]) -> str:
        if len(self.reads_with(group.reads, equation)) + len(group.stores) >= MOST_ARRAYS:
            return "its reader would have too many arrays"
        if max(use.chain for use in uses) >= _LONGEST_CHAIN:
            return "the chain of operations is too long"
        if group.place > self._latest(equation):
            return "what it reads is updated before its reader runs"
        return ""

    def map_group(self, equation: Equation, uses: Sequence[Use]) -> Group | None:
        """Returns the first reader's group, if its loop can compute and store the result."""
        while True:
            first, *later = sorted({self._groups[use.reader] for use in uses}, key=_place_of)
            own = [use for use in uses if self._groups[use.reader] is first]
            if first.kind is not Kind.MAP or any(use.path or use.obstacle for use in own):
                return None
            if not (later and self.merged(first, later[0], uses)):
                return None if self.limit(first, equation, own) else first

    def merged(self, first: Group, second: Group, uses: Sequence[Use]) -> bool:
        """Tries to merge two elementwise groups that read one value, and returns whether it did."""
        own = [use for use in uses if self._groups[use.reader] is second]
        if second.kind is not Kind.MAP or any(use.path or use.obstacle for use in own):
            return False
        arrays = first.reads | first.stores | second.reads | second.stores
        between = {self._groups.get(n) for n in range(first.place + 1, second.place + 1)}
        is_needed_sooner = any(
            not first.stores.isdisjoint(map(self.root, self.equations[n].operands))
            or isinstance(self.equations[n].primitive, WRITES)
            for group in between
            if group and first.place < group.place <= second.place
            for n in group.members
        )
        if is_needed_sooner or len(arrays) >= MOST_ARRAYS:
            return False
        second.members += first.members
        second.reads |= first.reads
        second.stores |= first.stores
        self._groups.update(dict.fromkeys(first.members, second))
        return True


def _place_of(group: Group) -> int:
    return group.place


def _into_operand(equation: Equation, kind: Kind, position: int, own: Use) -> Use:
    primitive = equation.primitive
    if kind in (Kind.HOST, Kind.SMALL, Kind.SERIAL):
        return Use(own.reader, obstacle=f"{primitive.name} reads it from memory")
    if isinstance(primitive, Pointwise | Barrier):
        return own
    if position == 0 and isinstance(primitive, Gather | DynamicSlice | WRITES):
        return Use(own.reader, obstacle=f"{primitive.name} indexes it")
    is_piece = isinstance(primitive, Concatenate)
    step = own.reader, position * is_piece
    return own._replace(path=(*own.path, step), is_piece=is_piece)
