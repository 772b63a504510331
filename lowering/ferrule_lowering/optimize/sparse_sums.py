"""Adds sparse cotangents in place in backward loops.

The cotangent of an indexed read is zero except for a few elements, so only those are added.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ferrule.control.scan import Scan
from ferrule.control.sizes import WithSize
from ferrule.control.switch import Switch, choose
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ir.dataflow import sources_of
from ferrule.ops.dynamic_slicing import DynamicSlice, DynamicUpdateSlice
from ferrule.ops.indexing import Gather, Scatter
from ferrule.ops.pointwise import add
from ferrule.ops.shape import Broadcast, is_all, zeros
from ferrule.ops.slicing import Pad, Slice, UpdateSlice
from ferrule.trace.builder import bind, build, inline, located, producer


@dataclass
class _Sum:
    total: Var | None
    #: The terms that are still to be added.
    terms: list[Var]


def add_sparse_terms_in_place(program: Program) -> Program:
    """Rewrites the sums in reversed scans only, since it changes the order of additions."""
    if not any(isinstance(x.primitive, Scan) and x.primitive.reverse for x in program.walk()):
        return program

    def rule(equation: Equation, operands: Sequence[Var]) -> Sequence[Var]:
        is_backward = isinstance(equation.primitive, Scan) and equation.primitive.reverse
        return bind(
            equation.primitive.map_programs(
                _in_place if is_backward else add_sparse_terms_in_place
            ),
            *operands,
        )

    return build(lambda *inputs: inline(program, inputs, rule), program.input_specs)


def _in_place(program: Program) -> Program:
    return build(lambda *inputs: _Sums(program).run(inputs, {}), program.input_specs)


class _Sums:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._sources = sources_of(program.equations)
        read = (x for each in program.equations for x in each.operands)
        self._uses = Counter([*read, *program.outputs])

    def _is_zero(self, x: Var) -> bool:
        match self._sources.get(x):
            case (Broadcast(), [inner], _, _):
                return self._is_zero(inner)
            case (Constant(_, value), _, _, _):
                return not value.any()
        return False

    def _terms(self, y: Var, is_root: bool = True) -> list[Var]:
        source = self._sources.get(y)
        if source and source.primitive is add and (is_root or self._uses[y] == 1):
            return [term for x in source.operands for term in self._terms(x, is_root=False)]
        return [y]

    def _is_sparse(self, x: Var) -> bool:
        match self._sources.get(x):
            case (Pad(_, _, steps), _, _, _):
                return set(steps) == {1}
            case (Scatter("add") | UpdateSlice() | DynamicUpdateSlice(), [target, *_], _, _):
                return self._is_zero(target)
        return self._is_zero(x)

    def _takes_a_start(self, x: Var) -> bool:
        """Whether the loop, branch or scope that gives `x` can add its terms to another array."""
        if not (source := self._sources.get(x)) or self._uses[x] > 1:
            return False
        primitive, position = source.primitive, source.results.index(x)
        if isinstance(primitive, Scan) and position < primitive.carries:
            body, inner = primitive.body, _Sums(primitive.body)
            is_sum = (
                inner._uses[carry := body.inputs[position]]
                == inner._uses[body.outputs[position]]
                == 1
            )
            return (
                is_sum
                and self._is_zero(source.operands[position])
                and carry in inner._terms(body.outputs[position])
            )
        return isinstance(primitive, Switch | WithSize) and all(
            _Sums(each)._has_sparse_term(each.outputs[position]) for each in primitive.programs
        )

    def _has_sparse_term(self, y: Var) -> bool:
        return bool(y.ndim) and any(
            self._is_sparse(x) or self._takes_a_start(x) for x in self._terms(y)
        )

    def run(self, inputs: Sequence[Var], starts: Mapping[int, Var]) -> list[Var]:
        """Appends the program. Each of `starts` is added to the output at its position."""
        program = self._program
        self._values = dict(zip(program.inputs, inputs, strict=True))
        begun = {
            y: starts[n]
            for n, y in enumerate(program.outputs)
            if n in starts and self._uses[y] == 1
        }
        sums = {y: _Sum(begun.get(y), self._terms(y)) for y in (*self._roots(), *begun)}
        owners = {x: each for each in sums.values() for x in each.terms if self._takes_a_start(x)}
        for equation in program.equations:
            with located(equation.location):
                # A running total can be the initial value of only one result.
                firsts = {id(owners[x]): n for n, x in enumerate(equation.results) if x in owners}
                joined = {n: owners[equation.results[n]] for n in firsts.values()}
                given = {n: total for n, each in joined.items() if (total := self._so_far(each))}
                results = self._apply(equation, given)
                for n in given:
                    joined[n].terms.remove(equation.results[n])
                    joined[n].total = results[n]
                self._values.update(zip(equation.results, results, strict=True))
                for y in sums.keys() & equation.results:
                    self._values[y] = self._finished(sums[y], y)
        outputs = [
            self._finished(sums[y], y) if y in sums else self._values[y] for y in program.outputs
        ]
        late = (n for n in starts if program.outputs[n] not in begun)
        for n in late:
            outputs[n] = add(starts[n], outputs[n])
        return outputs

    def _roots(self) -> list[Var]:
        """Returns the sums that have a sparse term and are not just a part of another sum."""
        sums = [each for each in self._program.equations if each.primitive is add]
        parts = {x for each in sums for x in each.operands if self._uses[x] == 1}
        return [
            y for each in sums for y in each.results if y not in parts and self._has_sparse_term(y)
        ]

    def _so_far(self, own: _Sum) -> Var | None:
        """Adds the terms computed so far. Sparse terms wait until there is a total to add to."""
        for x in sorted((x for x in own.terms if x in self._values), key=self._is_sparse):
            if not self._is_sparse(x):
                own.total = (
                    self._values[x] if own.total is None else add(own.total, self._values[x])
                )
            elif own.total is None:
                break
            else:
                own.total = self._added(own.total, x)
            own.terms.remove(x)
        return own.total

    def _finished(self, own: _Sum, like: Var) -> Var:
        own.total = self._so_far(own) or zeros(like)
        return self._so_far(own) or own.total

    def _apply(self, equation: Equation, starts: Mapping[int, Var]) -> list[Var]:
        primitive, operands = equation.primitive, [self._values[x] for x in equation.operands]
        if isinstance(primitive, Switch):
            return choose(
                operands[0],
                [
                    lambda each=each: _Sums(each).run(operands[1:], starts)
                    for each in primitive.branches
                ],
            )
        if isinstance(primitive, WithSize):
            return primitive.round(
                operands[:1], lambda: _Sums(primitive.body).run(operands[1:], starts)
            )
        given = (starts.get(n, x) for n, x in enumerate(operands))
        return bind(primitive.map_programs(_in_place), *given)

    def _added(self, total: Var, x: Var) -> Var:
        """Adds the sparse term `x` to `total`, touching only where `x` may be nonzero."""
        if self._is_zero(x):
            return total
        primitive, operands, _, _ = self._sources[x]
        new, *places = map(self._values.__getitem__, operands[not isinstance(primitive, Pad) :])
        read: Primitive = Gather()
        write: Primitive = Scatter("set")
        if isinstance(primitive, Pad | UpdateSlice):
            read, write = (
                Slice(primitive.starts, new.shape, (1,) * new.ndim),
                UpdateSlice(primitive.starts),
            )
        elif isinstance(primitive, DynamicUpdateSlice):
            read, write = DynamicSlice(new.shape), primitive
        elif places[0].ndim:
            return Scatter("add")(total, new, *places)
        # The transpose of `x[a:b] += y` clears a block, and then adds it back.
        match producer(total):
            case (earlier, [whole, cleared, *where], _, _) if earlier == write and where == places:
                if cleared.spec == new.spec and is_all(cleared, 0):
                    is_kept = (source := producer(new)) and source[:2] == (read, (whole, *places))
                    return whole if is_kept else bind(write, whole, new, *places)[0]
        return bind(write, total, add(bind(read, total, *places)[0], new), *places)[0]
