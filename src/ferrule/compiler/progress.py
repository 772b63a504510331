"""Shows on a terminal what a long compile or export is doing."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 3.0
#: Only one thread at a time can show progress on the terminal's last line.
_last_line = threading.Lock()


@contextmanager
def progress(what: str) -> Iterator[Callable[[str], None]]:
    """Shows a progress line, and yields a function to call with the name of each new stage."""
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
