"""Writes a nest of loops as one flat loop, which a kernel can leave after any step and resume.

A GPU kernel must end soon, but nothing bounds the steps of a `While`. So each loop and branch that
is or holds one becomes basic blocks. One pass of the flat loop runs blocks in order until a jump
goes backwards. The values that pass from one block to another are the machine's state.
"""

from collections.abc import Callable, Sequence
from functools import partial

from ferrule.control.carrier import Carrier
from ferrule.control.loop import Loop
from ferrule.control.scan import Scan
from ferrule.control.switch import Switch
from ferrule.control.while_loop import While
from ferrule.dtypes import BOOL, INT32, INT64
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.dataflow import chunks, prune
from ferrule.ops.elementwise import bitwise_and, bitwise_or, bitwise_xor, equal, not_equal
from ferrule.ops.pointwise import Select
from ferrule.spec import Spec
from ferrule_lowering.codegen import ir
from ferrule_lowering.codegen.indices import Index
from ferrule_lowering.codegen.ir import Register
from ferrule_lowering.kernels.arrays import Array, Memory, Reader
from ferrule_lowering.kernels.batch_tests import NoneFailed
from ferrule_lowering.kernels.generator import Generator
from ferrule_lowering.kernels.nests import copy

#: Gives an array for use in the current block. A row's address depends on the block's registers.
Held = Callable[[], Memory]
_FINISHED = -1


def is_unbounded(primitive: Primitive) -> bool:
    return isinstance(primitive, Carrier) and primitive.may_never_end


def can_suspend(program: Program) -> bool:
    """Whether only plain loops and branches hold a `While`."""
    holders = filter(is_unbounded, (each.primitive for each in program.walk()))
    return all(isinstance(each, Scan | While | Switch) for each in holders)


def held(x: Memory) -> Held:
    return lambda: x


class StateMachine:
    """The code for one batch element. It starts from a state of zeros."""

    def __init__(self, generator: Generator, part_of: Callable[[Var], Spec]) -> None:
        self._generator, self._code, self._part_of = generator, generator.code, part_of
        #: The arrays that a later call needs in order to resume, with their types.
        self.state: dict[Memory, Spec] = {}
        self._position, self._has_failed = (self._new(Spec((), x)) for x in (INT32, BOOL))
        self._blocks: dict[int, list[ir.Statement]] = {0: []}
        self._labels = 0
        #: The memory of the outermost loop's operands, which every block may read.
        self._outside: frozenset[object] = frozenset()

    def define(
        self, loop: Equation, operands: Sequence[Array], stacks: Sequence[Memory]
    ) -> list[Memory]:
        """Writes the blocks of the outermost loop, which fills `stacks`. Returns its carries."""
        primitive = loop.primitive
        assert isinstance(primitive, Loop)
        first, others = chunks(operands, primitive.carries)
        given = [held(self._generator.stored(x)) for x in others]
        carries = list(map(self._new_for, loop.results[: primitive.carries]))
        self._outside = frozenset(self._generator.frame.lent)
        with self._code.within(self._blocks[0]):
            self._generator.assign(carries, first)
            self._loop(primitive, carries, given, stacks, _FINISHED)
        return carries

    def run(self, most: Index) -> None:
        """Writes the flat loop, which stops after `most` passes."""
        code = self._code

        def goes_on(count: Index) -> Register:
            is_allowed = code.test("within", count, most)
            return code.apply(bitwise_and, is_allowed, self.is_unfinished())

        def one_pass() -> None:
            for label, block in self._blocks.items():
                position = self._position.load(code, (), 1)
                code.append(ir.If(code.apply(equal, position, self._number(label)), block))

        code.loop_while(goes_on, one_pass)

    def is_unfinished(self) -> Register:
        position = self._position.load(self._code, (), 1)
        return self._code.apply(not_equal, position, self._number(_FINISHED))

    def has_ended_in_failure(self) -> Register:
        """Only at its end has a batch element stored which check it failed."""
        return self._code.apply(bitwise_and, self._failure(), self._negated(self.is_unfinished()))

    def _failure(self) -> Register:
        return self._has_failed.load(self._code, (), 1)

    def _negated(self, x: Register) -> Register:
        return self._code.apply(bitwise_xor, x, self._code.constant(True, BOOL))

    def _new(self, spec: Spec) -> Memory:
        frame = self._generator.frame
        self.state[memory := frame.allocate(frame.shape(spec), spec.dtype)] = spec
        return memory

    def _new_for(self, var: Var) -> Memory:
        return self._new(self._part_of(var))

    def _number(self, value: int) -> Register:
        return self._code.constant(value, INT32)

    def _new_label(self) -> int:
        self._labels += 1
        return self._labels

    def _begin(self, label: int) -> None:
        self._code.block = self._blocks[label] = []

    def _jump(self, label: Register) -> None:
        self._position.store(self._code, (), label)

    def _loop(
        self,
        loop: Loop,
        carries: Sequence[Memory],
        others: Sequence[Held],
        results: Sequence[Memory],
        after: int,
    ) -> None:
        """Ends the current block, and writes the blocks of a loop. Its end jumps to `after`."""
        code, step = self._code, self._new_label()
        counter = self._new(Spec((), INT64)) if isinstance(loop, Scan) else None
        length = self._generator.frame.sizes.extent(loop.length if isinstance(loop, Scan) else 0)

        def count() -> Index:
            return code.to_index(counter.load(code, (), 1)) if counter else Index()

        def row(stack: Held) -> Memory:
            is_reversed = isinstance(loop, Scan) and loop.reverse
            return stack().row(length - 1 - count() if is_reversed else count())

        def go_on_or_leave(taken: Index) -> None:
            if counter:
                counter.store(code, (), code.from_index(taken))
                goes_on = code.test("within", taken, length)
            else:
                goes_on = carries[0].load(code, (), 1)
            self._jump(code.apply(Select(), goes_on, self._number(step), self._number(after)))

        go_on_or_leave(Index())
        self._begin(step)
        stacks, shared = chunks(others, loop.stacks)
        inputs: list[Held] = [*map(held, carries), *(partial(row, x) for x in stacks), *shared]
        new, rows = chunks(self._program(loop.body, inputs, carries), loop.carries)
        for x, result in zip(rows, results, strict=True):
            copy(code, x, row(held(result)))
        self._assign(carries, new)
        go_on_or_leave(count() + 1)

    def _switch(
        self, switch: Switch, operands: Sequence[Held], results: Sequence[Memory], after: int
    ) -> None:
        code, labels = self._code, [self._new_label() for _ in switch.branches]
        index, chosen = operands[0]().load(code, (), 1), self._number(labels[-1])
        for number, label in enumerate(labels[:-1]):
            is_taken = code.apply(equal, index, self._number(number))
            chosen = code.apply(Select(), is_taken, self._number(label), chosen)
        self._jump(chosen)
        for label, branch in zip(labels, switch.branches, strict=True):
            self._begin(label)
            self._assign(results, self._program(branch, operands[1:], ()))
            self._jump(self._number(after))

    def _program(
        self, program: Program, inputs: Sequence[Held], owned: Sequence[Memory]
    ) -> list[Array]:
        """Writes `program`, and returns its outputs in the block that is open at its end."""
        values, pending = dict(zip(program.inputs, inputs, strict=True)), list[Equation]()
        for position, equation in enumerate(program.equations):
            primitive, operands, results, _ = equation
            if not is_unbounded(primitive):
                pending.append(equation)
                continue
            count = primitive.carries if isinstance(primitive, Loop) else 0
            # Constants and broadcasts are recomputed in later blocks, and other values are kept.
            free = [each for each in pending if each.primitive.is_free]
            later = *free, *program.equations[position + 1 :]
            read = {*(x for each in later for x in each.operands), *program.outputs}
            computed = (y for each in pending if not each.primitive.is_free for y in each.results)
            wanted = [*filter(read.__contains__, computed), *operands[count:]]
            kept = {x: self._new_for(x) for x in dict.fromkeys(wanted) if x not in values}
            made, after = list(map(self._new_for, results)), self._new_label()
            found = self._straight(pending, values, [*kept, *operands[:count]], ())
            self._assign([*kept.values(), *made[:count]], found)
            values |= {x: held(memory) for x, memory in kept.items()}
            others = [values[x] for x in operands[count:]]
            if isinstance(primitive, Loop):
                self._loop(primitive, made[:count], others, made[count:], after)
            else:
                assert isinstance(primitive, Switch)
                self._switch(primitive, others, made, after)
            self._begin(after)
            values.update(zip(results, map(held, made), strict=True))
            pending = [each for each in free if each.results[0] not in values]
        return self._straight(pending, values, program.outputs, owned)

    def _straight(
        self,
        equations: Sequence[Equation],
        values: dict[Var, Held],
        outputs: Sequence[Var],
        owned: Sequence[Memory],
    ) -> list[Array]:
        """Writes equations that hold no `While`, and notes whether a check has failed."""
        code = self._code
        tests = [each.results[0] for each in equations if isinstance(each.primitive, NoneFailed)]
        program = prune(Program(tuple(values), tuple(equations), (*tests, *outputs)))
        found = self._generator.run(program, [get() for get in values.values()], owned)
        for x in found[: len(tests)]:
            has_failed = self._negated(Reader(code).read(x, (), 1))
            self._has_failed.store(code, (), code.apply(bitwise_or, self._failure(), has_failed))
        return found[len(tests) :]

    def _assign(self, targets: Sequence[Memory], values: Sequence[Array]) -> None:
        """Ends a block's work. Its temporaries are then free for the next block."""
        self._generator.assign(targets, values)
        frame = self._generator.frame
        in_use = self._outside.union(*(x.regions for x in self.state))
        for region in [each for each in frame.lent if each not in in_use]:
            frame.take_back(region)
