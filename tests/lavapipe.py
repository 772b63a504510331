"""Keeps software Vulkan from slowing the tests down.

While a device is open, two threads spin in the driver, and each wait for the device needs them.
At the usual priority they take half of the compiler's time. At a low one, on a busy machine, each
wait takes tens of milliseconds. So their priority is low except while the device is in use.
"""

import contextlib
import functools
import os
import time
from pathlib import Path

from ferrule.runtime.devices import get_device
from ferrule.runtime.modules import LoadedModule

#: Niceness. Even in use they yield somewhat, as a first call compiles its shaders for seconds.
_IDLE, _IN_USE = 15, 5


class Spinners:
    def __init__(self, thread_ids):
        self._ids, self._users = thread_ids, set()
        self._set_priority()

    def _set_priority(self):
        for thread_id in self._ids:
            # Only a privileged process, such as CI's, may raise a priority again.
            with contextlib.suppress(PermissionError):
                os.setpriority(os.PRIO_PROCESS, thread_id, _IN_USE if self._users else _IDLE)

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
