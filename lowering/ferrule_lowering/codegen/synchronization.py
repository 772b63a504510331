"""Puts a barrier wherever threads would otherwise race.

All threads of a workgroup take the same path outside the blocks that are marked `Parallel`.
"""

from dataclasses import replace
from typing import NamedTuple

from ferrule_lowering.codegen import ir


class _Touched(NamedTuple):
    """The shared buffers that have been used since the last barrier."""

    read: frozenset[ir.Buffer] = frozenset()
    written: frozenset[ir.Buffer] = frozenset()

    def plus(self, other: "_Touched") -> "_Touched":
        return _Touched(self.read | other.read, self.written | other.written)

    def races_with(self, later: "_Touched") -> bool:
        return bool(self.written & (later.read | later.written) or self.read & later.written)


def _touched(block: ir.Block) -> _Touched:
    accesses = [x for x in ir.walk(block) if isinstance(x, ir.Load | ir.Store)]
    shared = [x for x in accesses if x.buffer.space not in ("stack", "operand")]
    read = frozenset(x.buffer for x in shared if isinstance(x, ir.Load))
    return _Touched(read, frozenset(x.buffer for x in shared if isinstance(x, ir.Store)))


def with_barriers(block: ir.Block) -> ir.Block:
    return _synchronized(block, _Touched())[0]


def _synchronized(block: ir.Block, before: _Touched) -> tuple[list[ir.Statement], _Touched]:
    statements: list[ir.Statement] = []
    for statement in block:
        if isinstance(statement, ir.For | ir.While | ir.If):
            own = _touched([statement])
            # One barrier ahead of the loop, not one per iteration.
            if not own.written and before.races_with(own):
                statements.append(ir.Barrier())
                before = _Touched()
            changed, before = _control(statement, before)
            statements.append(changed)
            continue
        if before.races_with(own := _touched([statement])):
            statements.append(ir.Barrier())
            before = _Touched()
        statements += statement.body if isinstance(statement, ir.Parallel) else [statement]
        before = before.plus(own)
    return statements, before


def _control(
    statement: ir.For | ir.While | ir.If, before: _Touched
) -> tuple[ir.Statement, _Touched]:
    """Adds barriers inside a loop or branch. A loop's accesses are iterated to a fixed point."""
    while True:
        test, tested = _synchronized(getattr(statement, "test", ()), before)
        body, after = _synchronized(statement.body, tested)
        if isinstance(statement, ir.If):
            return replace(statement, body=body), before.plus(after)
        if (widened := before.plus(after)) == before:
            break
        before = widened
    if isinstance(statement, ir.While):
        return replace(statement, test=test, body=body), tested
    return replace(statement, body=body), before
