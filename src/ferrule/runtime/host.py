"""The Python functions that compiled code calls, as the module `host`.

IREE turns an exception into text. So these keep the real one, for the call that it ends to raise.
"""

import threading
from typing import Any

from ferrule.runtime.devices import iree


class _Pending(threading.local):
    error: BaseException | None = None


_pending = _Pending()


def take_error() -> BaseException | None:
    error, _pending.error = _pending.error, None
    return error


def _poll(state: Any) -> None:
    """Entering any Python function runs the signal handlers, whose exceptions end the call."""


def host_module() -> Any:
    interface = iree().PyModuleInterface("host", lambda _interface: None)
    interface.export("poll", "0v_v", _poll)
    return interface.create()
