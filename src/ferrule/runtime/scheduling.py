"""Keeps the calling thread from preempting IREE's workers.

The worker that ends a call wakes the caller, which then spins until that worker sets one more flag
(`iree_async_semaphore_multi_wait`). Linux often gives the caller the core that the worker is pinned
to, so it spins for a whole time slice. A SCHED_BATCH thread does not preempt on waking.
"""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

Invoke = Callable[..., Any]


def as_batch_thread(invoke: Invoke) -> Invoke:
    """Wraps `invoke` to run under SCHED_BATCH, where the thread has the default policy."""
    if sys.platform != "linux":
        return invoke
    priority = os.sched_param(0)

    def set_policy(policy: int) -> None:
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, policy, priority)

    def call(*arguments: Any) -> Any:
        if os.sched_getscheduler(0) != os.SCHED_OTHER:
            return invoke(*arguments)
        try:
            set_policy(os.SCHED_BATCH)
            return invoke(*arguments)
        finally:
            set_policy(os.SCHED_OTHER)

    return call
