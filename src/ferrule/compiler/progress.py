"""Shows on a terminal what a long compile or export is doing."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 3.0
#: A terminal has one last line, so of several threads that compile, the first one has it.
_last_line = threading.Lock()


@contextmanager
def progress(what: str) -> Iterator[Callable[[str], None]]:
    """Gives a function that names the stage which begins. The line is erased at the end."""
    if not (sys.stderr and sys.stderr.isatty() and _last_line.acquire(blocking=False)):
        yield lambda stage: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    display = Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, timer = display.add_task(what), threading.Timer(QUIET_SECONDS, display.start)
    try:
        timer.start()
        yield lambda stage: display.update(task, description=f"{what}: {stage}")
    finally:
        _last_line.release()
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()
