"""Keeps software Vulkan from slowing the tests down.

While a device is open, two threads spin in the driver, and each wait for the device needs them.
At the usual priority they take half of the compiler's time. At a low one, on a busy machine, each
wait takes tens of milliseconds. So they have the usual priority only while the device is in use.
"""

import contextlib
import functools
import os
import time
from pathlib import Path

from ferrule.runtime.devices import get_device
from ferrule.runtime.modules import LoadedModule

_LOW = 15


class Spinners:
    def __init__(self, thread_ids):
        self._ids, self._usual = thread_ids, os.getpriority(os.PRIO_PROCESS, 0)
        self._users = set()
        self._set_priority()

    def _set_priority(self):
        for thread_id in self._ids:
            # Only a privileged process, such as CI's, may raise a priority again.
            with contextlib.suppress(PermissionError):
                os.setpriority(os.PRIO_PROCESS, thread_id, self._usual if self._users else _LOW)

    def needed_by(self, function):
        def call(*args, **kwargs):
            self._users.add(user := object())
            self._set_priority()
            try:
                return function(*args, **kwargs)
            finally:
                self._users.remove(user)
                self._set_priority()

        return call


@functools.cache
def open_politely():
    threads = Path("/proc/self/task")
    before = set(threads.glob("*"))
    device = get_device("vulkan")
    time.sleep(0.2)  # until the driver's other threads sleep
    started = set(threads.glob("*")) - before
    spinners = Spinners([int(t.name) for t in started if "State:\tR" in (t / "status").read_text()])

    device.upload, device._copy = map(spinners.needed_by, (device.upload, device._copy))
    plain_context = LoadedModule.new_context

    def new_context(module):
        invoke = plain_context(module)
        return spinners.needed_by(invoke) if module.device is device else invoke

    LoadedModule.new_context = new_context
