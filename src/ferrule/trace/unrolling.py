"""Warns when tracing unrolls a Python loop into so many operations that compiling is slow."""

import dis
import functools
import sys
import warnings
from collections.abc import Iterator
from types import CodeType, FrameType

from ferrule.source import is_users

MOST_UNROLLED = 5000
#: The Python stack is inspected once per this many traced operations.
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
    """Tracks the running Python loops in the user code that the frame `root` has called."""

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
        """Yields the frame and line of each running loop, from the innermost outwards."""
        frame: FrameType | None = sys._getframe()
        while frame and frame is not self._root:
            if is_users(frame):
                loops = _loops(frame.f_code)
                yield from ((frame, line) for span, line in loops if frame.f_lasti in span)
            frame = frame.f_back


@functools.lru_cache(maxsize=256)
def _loops(code: CodeType) -> list[tuple[range, int]]:
    """Returns each loop's bytecode range and first line, shortest first, from backward jumps."""
    instructions = {each.offset: each for each in dis.get_instructions(code)}
    loops = []
    for jump in instructions.values():
        if jump.opcode in dis.hasjrel and jump.argval <= jump.offset:
            places = (each.positions for each in (jump, instructions[jump.argval]))
            lines = [place.lineno for place in places if place and place.lineno]
            loops.append((range(jump.argval, jump.offset), min(lines, default=code.co_firstlineno)))
    return sorted(loops, key=lambda loop: len(loop[0]))
