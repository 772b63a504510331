"""Runs work in a process of its own, which may crash or hang."""

import contextlib
import multiprocessing
import os
import signal
import tempfile
import threading
import traceback


class Died(Exception):
    """The work raised, crashed or ran out of time."""


def isolated(work, seconds):
    """What `work()` gives. It has an empty cache, so nothing of an earlier run can answer."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(prefix="ferrule-fuzz-") as folder, receiver:
        child = context.Process(target=_serve, args=(work, sender, folder))
        child.start()
        sender.close()
        try:
            if not receiver.poll(seconds):
                raise Died(f"hang: no answer in {seconds:g} s")
            succeeded, answer = receiver.recv()
        except EOFError:
            child.join()
            raise Died(f"crash: the process ended with status {child.exitcode}") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)  # its own group, with any compiler in it
            child.kill()
            child.join()
    if not succeeded:
        raise Died(answer)
    return answer


def _serve(work, sender, folder):
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["FERRULE_CACHE_DIR"] = tempfile.tempdir = folder
    try:
        sender.send((True, work()))
    except Exception as error:
        sender.send((False, described(error)))


def _end_with_parent():
    """A signal to the parent's group does not reach this one."""
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


def described(error):
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"{type(error).__name__}: {error}\n  in {os.path.basename(frame.filename)}:{frame.lineno}"
    )
