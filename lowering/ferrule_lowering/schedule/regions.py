"""Groups the equations that can run row by row in one kernel.

A region grows from a seed, such as a reduction, over the neighbours that treat the same rows
independently. Views belong to no region: their readers look through them.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ferrule import dims
from ferrule.dims import Size
from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule.ops.pointwise import Pointwise
from ferrule.trace.builder import bind, build, located
from ferrule_lowering.kernels.views import VIEWS
from ferrule_lowering.schedule.row_forms import Form, row_form


class Region(NamedTuple):
    rows: Size
    #: The positions of the region's equations in the program.
    members: list[int]


class Edge(NamedTuple):
    """An operand of one equation that, perhaps through views, is the result of another."""

    source: int
    user: int
    position: int


class Dataflow:
    def __init__(self, program: Program) -> None:
        self.program, self.equations = program, program.equations
        self.places = {var: n for n, each in enumerate(self.equations) for var in each.results}
        self.sources: dict[int, list[Edge]] = defaultdict(list)
        self.users: dict[int, list[Edge]] = defaultdict(list)
        self._forms: dict[tuple[int, Size], Form | None] = {}
        for user, equation in enumerate(self.equations):
            for position, operand in enumerate(() if self.is_view(user) else equation.operands):
                source = self.places.get(self.root(operand))
                # a source without operands is always ready
                if source is not None and self.equations[source].operands:
                    self.sources[user].append(edge := Edge(source, user, position))
                    self.users[source].append(edge)

    def is_view(self, place: int) -> bool:
        return isinstance(self.equations[place].primitive, VIEWS)

    def source(self, var: Var) -> Equation | None:
        return self.equations[self.places[var]] if var in self.places else None

    def views(self, var: Var) -> Iterator[int]:
        while (place := self.places.get(var)) is not None and self.is_view(place):
            yield place
            var = self.equations[place].operands[0]

    def root(self, var: Var) -> Var:
        return [var, *(self.equations[place].operands[0] for place in self.views(var))][-1]

    def form(self, place: int, rows: Size) -> Form | None:
        if (place, rows) not in self._forms:
            self._forms[place, rows] = row_form(self.equations[place], rows)
        return self._forms[place, rows]

    def passes_rows(self, edge: Edge, rows: Size) -> bool:
        source, user = self.form(edge.source, rows), self.form(edge.user, rows)
        if not source or source.is_sum or not user or edge.position in user.shared:
            return False
        views = self.views(self.equations[edge.user].operands[edge.position])
        return all(form and not form.shared for form in (self.form(view, rows) for view in views))


def find_regions(
    flow: Dataflow, seeds: Mapping[int, Size], may_join: Callable[[int, Size], bool]
) -> list[Region]:
    """Grows regions from `seeds`. If two seeds could share one, the first decides its rows."""
    rows = _spread(flow, seeds, may_join)
    fusible = {
        edge
        for place, count in rows.items()
        for edge in flow.sources[place]
        if dims.same(rows.get(edge.source), count) and flow.passes_rows(edge, count)
    }
    groups = _connected(flow, fusible, _stages(flow, fusible), seeds)
    return [Region(rows[members[0]], sorted(members)) for members in groups]


def _connected(
    flow: Dataflow, fusible: set[Edge], stages: Sequence[int], starts: Iterable[int]
) -> Iterator[list[int]]:
    seen = set()
    for start in starts:
        if start not in seen:
            members = [start]
            seen.add(start)
            for place in members:
                for edge in fusible.intersection(flow.sources[place] + flow.users[place]):
                    other = edge.source + edge.user - place
                    if other not in seen and stages[other] == stages[place]:
                        seen.add(other)
                        members.append(other)
            yield members


def _spread(
    flow: Dataflow, seeds: Mapping[int, Size], may_join: Callable[[int, Size], bool]
) -> dict[int, Size]:
    rows: dict[int, Size] = {}
    for seed, count in seeds.items():
        pending = [] if seed in rows else [seed]
        rows.setdefault(seed, count)
        while pending:
            place = pending.pop()
            for edge in flow.sources[place] + flow.users[place]:
                other = edge.source + edge.user - place
                if other not in rows and flow.passes_rows(edge, count) and may_join(other, count):
                    rows[other] = count
                    pending.append(other)
    return rows


def _effects_before(flow: Dataflow) -> dict[int, int]:
    effects = [n for n, each in enumerate(flow.equations) if each.primitive.has_effect]
    return dict(zip(effects[1:], effects, strict=False))


def _stages(flow: Dataflow, fusible: set[Edge]) -> list[int]:
    """Assigns stages so that every unfusible edge leads to a later one, which rules out cycles."""
    stages, earlier = [0] * len(flow.equations), _effects_before(flow)
    for place in range(len(stages)):
        waits = [stages[edge.source] + (edge not in fusible) for edge in flow.sources[place]]
        stages[place] = max([*waits, stages[earlier[place]] + 1 if place in earlier else 0])

    def postpone(members: Sequence[int]) -> None:
        """Moves work that only a later region needs into that region, to avoid storing it."""
        inside = set(members)
        edges = [edge for place in members for edge in flow.users[place] if edge.user not in inside]
        latest = min((stages[edge.user] - (edge not in fusible) for edge in edges), default=0)
        if any(edge in fusible and stages[edge.user] == latest for edge in edges):
            for place in members:
                stages[place] = latest

    backward = sorted(range(len(stages)), key=lambda place: -stages[place])
    for members in list(_connected(flow, fusible, stages, backward)):
        postpone(members)
    for place in reversed(range(len(stages))):
        if isinstance(flow.equations[place].primitive, Pointwise):
            postpone([place])
    return stages


def in_order(flow: Dataflow, regions: Sequence[Region]) -> Iterator[Region | Equation]:
    """Yields the regions and the other equations in dependency order, close to program order."""
    by_last = {region.members[-1]: region for region in regions}
    units = {place: last for last, region in by_last.items() for place in region.members}
    needs: dict[int, set[int]] = defaultdict(set)
    waiting, earlier = defaultdict(list), _effects_before(flow)
    for place, equation in enumerate(flow.equations):
        unit = units.get(place, place)
        sources = [
            flow.places.get(operand)
            for operand in equation.operands
            if units.get(flow.places.get(flow.root(operand), -1)) != unit
        ]
        needs[unit].update(units.get(n, n) for n in [*sources, earlier.get(place)] if n is not None)
    for unit, sources_of_unit in needs.items():
        for source in sources_of_unit:
            waiting[source].append(unit)
    ready = sorted(unit for unit, sources_of_unit in needs.items() if not sources_of_unit)
    while ready:
        unit = heapq.heappop(ready)
        yield by_last.get(unit) or flow.equations[unit]
        for user in waiting[unit]:
            needs[user].remove(unit)
            if not needs[user]:
                heapq.heappush(ready, user)


def region_outputs(flow: Dataflow, region: Region) -> list[Var]:
    inside, wanted = set(region.members), set(map(flow.root, flow.program.outputs))
    return [
        result
        for place in region.members
        for result in flow.equations[place].results
        if result in wanted or any(edge.user not in inside for edge in flow.users[place])
    ]


def with_regions(
    flow: Dataflow,
    regions: Sequence[Region],
    bound: Callable[[Region | Equation, dict[Var, Var]], dict[Var, Var] | None],
) -> Program:
    """Rebuilds the program, with each region replaced by what `bound` emits for it.

    `bound` takes a region or an equation, and the new values so far. It returns the new results, or
    None to keep an equation.
    """

    def body(*inputs: Var) -> list[Var]:
        values = dict(zip(flow.program.inputs, inputs, strict=True))
        for unit in in_order(flow, regions):
            if isinstance(unit, Region):
                with located(flow.equations[unit.members[-1]].location):
                    values |= bound(unit, values) or {}
            # else it is a view inside a region
            elif all(operand in values for operand in unit.operands):
                with located(unit.location):
                    if (results := bound(unit, values)) is None:
                        plain = bind(unit.primitive, *map(values.__getitem__, unit.operands))
                        results = dict(zip(unit.results, plain, strict=True))
                values |= results
        return [values[var] for var in flow.program.outputs]

    return prune(build(body, flow.program.input_specs))
