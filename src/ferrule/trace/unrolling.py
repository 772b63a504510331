"""Warns of a Python loop that a trace unrolls into so many operations that it compiles slowly."""

import dis
import functools
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FrameType

from ferrule.source import is_users

MOST_UNROLLED = 5000
#: How many operations lie between two looks at the stack.
INTERVAL = 50


def warn(frame: FrameType, line: int, advice: str) -> None:
    warnings.warn_explicit(
        f"tracing has unrolled this loop into over {MOST_UNROLLED:,} operations, which take long "
        f"to compile. {advice}",
        UserWarning,
        frame.f_code.co_filename,
        line,
        registry=frame.f_globals.setdefault("__warningregistry__", {}),
    )


class LoopWatch:
    """Follows the loops of the user's code that `root` has called."""

    def __init__(self, root: FrameType) -> None:
        self._root: FrameType | None = root
        #: For each running loop, by its frame and line, the count of operations when it began.
        self._starts: dict[tuple[FrameType, int], int] = {}

    def __call__(self, count: int) -> None:
        if self._root is None:
            return
        self._starts = {loop: self._starts.get(loop, count - INTERVAL) for loop in self._running()}
        for (frame, line), start in reversed(self._starts.items()):
            if count - start > MOST_UNROLLED:
                self._root = None
                warn(
                    frame, line, "fr.script(f), fr.scan and fr.fori_loop trace a loop's body once."
                )
                return

    def _running(self) -> Iterator[tuple[FrameType, int]]:
        """From the innermost loop outwards."""
        frame: FrameType | None = sys._getframe()
        while frame and frame is not self._root:
            if is_users(frame):
                loops = _loops(frame.f_code)
                yield from ((frame, line) for span, line in loops if frame.f_lasti in span)
            frame = frame.f_back


@functools.lru_cache(maxsize=256)
def _loops(code: CodeType) -> list[tuple[range, int]]:
    """The offsets and the first line of each loop, shortest first. A loop is a jump backwards."""
    instructions = {each.offset: each for each in dis.get_instructions(code)}
    loops = []
    for jump in instructions.values():
        if jump.opcode in dis.hasjrel and jump.argval <= jump.offset:
            places = (each.positions for each in (jump, instructions[jump.argval]))
            lines = [place.lineno for place in places if place and place.lineno]
            loops.append((range(jump.argval, jump.offset), min(lines, default=code.co_firstlineno)))
    return sorted(loops, key=lambda loop: len(loop[0]))
