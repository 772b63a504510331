"""Turns the groups of a program into kernels, and leaves the host only calls and control flow."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ferrule.ir import Equation, Program, Var
from ferrule.ir.dataflow import prune
from ferrule_lowering import cost
from ferrule_lowering.kernels.fused import FusedKernel, SerialKernel
from ferrule_lowering.kernels.tiles import TileKernel
from ferrule_lowering.optimize.accesses import WRITES
from ferrule_lowering.schedule.forms import Forms, with_early_reads
from ferrule_lowering.schedule.fusion import Fusion, Group
from ferrule_lowering.schedule.kinds import MOST_ARRAYS, Kind
from ferrule_lowering.target import Machine

#: In operations. LLVM's compile time grows faster than linearly with a kernel's length.
LONGEST_KERNEL = 2000


def fuse_the_rest(program: Program, machine: Machine) -> Program:
    return Planner.planned(program, machine)


class Planner:
    """Turns groups into CPU kernels. The GPU subclass overrides these attributes and `length`."""

    forms = Forms
    fusion_class = Fusion
    serial: type[FusedKernel] = SerialKernel
    tiled: type[FusedKernel] = TileKernel

    @classmethod
    def planned(cls, program: Program, machine: Machine) -> Program:
        program = cls.forms(machine).rewritten(with_early_reads(program))
        return prune(replace(program, equations=tuple(cls(program, machine).steps())))

    def length(self, equation: Equation) -> int:
        return cost.length(equation)

    def __init__(self, program: Program, machine: Machine) -> None:
        self.machine, self.fusion = machine, self.fusion_class(program)
        self.equations = program.equations
        self.free: dict[Var, int] = {}
        #: The positions of the operations that read each array, directly or through views.
        self.readers: dict[Var | None, set[int]] = {}
        for place, (equation, kind) in enumerate(
            zip(self.equations, self.fusion.kinds, strict=True)
        ):
            if kind is Kind.FREE:
                self.free[equation.results[0]] = place
            else:
                self._read(equation.operands, place)
        self._read(program.outputs, len(self.equations))
        self._outputs, self._on_host = program.outputs, set[int]()

    def _read(self, values: Sequence[Var], place: int) -> None:
        for x in values:
            self.readers.setdefault(self.fusion.root(x), set()).add(place)

    def steps(self) -> Iterator[Equation]:
        for group in self.fusion.groups:
            for step in self._steps_of(group):
                yield from self._host_views(step.operands)
                yield step
        yield from self._host_views(self._outputs)

    def _host_views(self, values: Sequence[Var]) -> Iterator[Equation]:
        """Returns the reshapes and fills behind `values` that the host has not yet emitted."""
        places = sorted(self._views(values) - self._on_host)
        self._on_host.update(places)
        return map(self.equations.__getitem__, places)

    def _views(self, values: Collection[Var]) -> set[int]:
        places, pending = set(), list(values)
        while pending:
            if (place := self.free.get(pending.pop())) is not None and place not in places:
                places.add(place)
                pending += self.equations[place].operands
        return places

    def _steps_of(self, group: Group) -> Iterator[Equation]:
        if group.kind is Kind.HOST:
            step = self.equations[group.place]
            inner = step.primitive.map_programs(lambda each: self.planned(each, self.machine))
            yield step._replace(primitive=inner)
            return
        members = sorted(group.members)
        while members:
            count = self._longest_run(members) if group.kind is Kind.SMALL else len(members)
            yield self._kernel(group.kind, members[:count])
            members = members[count:]

    def _longest_run(self, members: Sequence[int]) -> int:
        """Returns how many leading members fit one kernel. Internal values need no binding."""
        reads: set[Var | None] = {None}
        unread: dict[Var | None, int] = {}
        made: set[Var] = set()
        best, length = 1, 0
        for count, place in enumerate(members, 1):
            equation = self.equations[place]
            for root in set(map(self.fusion.root, equation.operands)):
                if root not in made:
                    reads.add(root)
                elif (left := unread.pop(root) - 1) > 0:
                    unread[root] = left
            made.update(equation.results)
            unread.update({x: len(self.readers[x]) for x in equation.results if x in self.readers})
            length += self.length(equation)
            if len(reads) > MOST_ARRAYS or length > LONGEST_KERNEL:
                break
            if len(reads) - 1 + len(unread) <= MOST_ARRAYS:
                best = count
        return best

    def _kernel(self, kind: Kind, members: Sequence[int]) -> Equation:
        own, last = [self.equations[place] for place in members], self.equations[members[-1]]
        inside = set(members)
        results = tuple(
            x
            for each in own
            for x in each.results
            if not inside.issuperset(self.readers.get(x, ()))
        )
        is_in_place = kind is not Kind.SMALL and isinstance(last.primitive, WRITES)
        targets = last.operands[:is_in_place]
        read = [x for each in own for x in each.operands if x not in targets]
        equations = tuple(self.equations[n] for n in sorted(inside | self._views(read)))
        made = {x for each in equations for x in each.results}.difference(targets)
        used = chain(targets, (x for each in equations for x in each.operands))
        operands = tuple(x for x in dict.fromkeys(used) if x not in made)
        equations = tuple(each for each in equations if made.issuperset(each.results))
        form = self.serial if kind in (Kind.SMALL, Kind.SERIAL) else self.tiled
        kernel = form(
            Program(operands, equations, results),
            ((0, 0),) * is_in_place,
            tuple(self.fusion.reasons.get(x, "") for x in results),
            machine=self.machine,
        )
        return Equation(kernel, operands, results, last.location)
