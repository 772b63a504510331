"""Runs a test's body in a process of its own, which it may interrupt, fork or crash."""

import functools
import os
import signal
import subprocess
import sys

_START = """
import faulthandler, inspect, signal, sys
from pathlib import Path, PosixPath
faulthandler.enable()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
sys.path[:] = {path!r}
from {module} import {name} as test
inspect.unwrap(test)(**{arguments!r})
"""


def start(function, **arguments):
    names = {"module": function.__module__, "name": function.__name__}
    code = _START.format(path=sys.path, arguments=arguments, **names)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, "-c", code], text=True, process_group=0, **pipes)


def finish(process, seconds=120):
    """Its status and all that it printed. One that hangs is ended, with its children."""
    try:
        output = process.communicate(timeout=seconds)[0]
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    return process.returncode, output


def isolated(function):
    """The process must print nothing, and exit with status 0."""

    @functools.wraps(function)
    def test(**arguments):
        status, output = finish(start(function, **arguments))
        assert not (status or output), f"status {status}\n{output}"

    return test
