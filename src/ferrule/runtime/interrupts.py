"""Tells a running kernel of Ctrl-C, through a flag in memory.

Python runs a signal's handler only once the main thread is back from the kernel. But it writes the
signal's number to the wake-up socket at once, where a thread of ours can see it.
"""

import contextlib
import ctypes
import functools
import os
import selectors
import signal
import socket
import threading

from ferrule.runtime import process


class _Watcher:
    def __init__(self) -> None:
        self.flag = process.forever(ctypes.c_int32())
        self._reader, self._writer = socket.socketpair()
        self._reader.setblocking(False)
        self._writer.setblocking(False)
        self._lock = threading.Lock()
        #: The wake-up descriptor that ours replaces, such as an event loop's, or -1.
        self._displaced = -1
        threading.Thread(target=self._listen, name="ferrule interrupts", daemon=True).start()
        process.tell_of_forks(self)

    def _after_fork(self) -> None:
        _watcher.cache_clear()

    def _listen(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._reader, selectors.EVENT_READ)
        while True:
            selector.select()
            self._receive()

    def _receive(self) -> None:
        with self._lock, contextlib.suppress(OSError):  # there may be nothing to read
            numbers = self._reader.recv(4096)
            self.flag.value |= signal.SIGINT in numbers
            if self._displaced != -1:
                os.write(self._displaced, numbers)

    def start(self) -> None:
        with self._lock:
            if (displaced := signal.set_wakeup_fd(self._writer.fileno())) != self._writer.fileno():
                self._displaced = displaced

    def stop(self) -> bool:
        signal.set_wakeup_fd(self._displaced)
        self._receive()
        was_set, self.flag.value = self.flag.value, 0
        return bool(was_set)


_watcher = functools.cache(_Watcher)


class _Watching(threading.local):
    watcher: _Watcher | None = None


_watching = _Watching()


def watch() -> int:
    """Returns the address of a flag that Ctrl-C sets until `unwatch`, or 0 for no flag."""
    if threading.current_thread() is not threading.main_thread():
        return ctypes.addressof(process.exit_flag)
    # An interrupted kernel has no result, so interrupt only if the handler is sure to raise.
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return 0
    _watching.watcher = watcher = _watcher()
    watcher.start()
    return ctypes.addressof(watcher.flag)


def unwatch() -> bool:
    """Stops watching, and returns whether Ctrl-C set the flag."""
    was_set = _watching.watcher is not None and _watching.watcher.stop()
    _watching.watcher = None  # cleared last: Ctrl-C may abort this function, which then runs again
    return was_set
