"""Makes the host wait for each thing that it gives a Vulkan queue to do.

IREE's runtime wakes its completion thread by signalling a counter, with no lock. With several
submissions waiting, two threads can signal out of order, and Mesa's software driver then reports
the device as lost. No earlier stage has the submissions, so this edits the text of the HAL stage.
"""

import re

STAGE = "hal"

_SUBMISSION = re.compile(r"^ *(?:%\S+ = )?hal\.device\.queue\.\S.*? signal\((%fence\w*)\).*$", re.M)


def one_at_a_time(text: str) -> str:
    def with_wait(found: re.Match[str]) -> str:
        forever, status = f"%forever.{found.start()}", f"%waited.{found.start()}"
        return (
            f"{found[0]}\n"
            f"{forever} = arith.constant -1 : i32\n"
            f"{status} = hal.fence.await until([{found[1]}]) timeout_millis({forever}) "
            'flags("None") : i32\n'
            f'util.status.check_ok {status}, "the device failed"'
        )

    return _SUBMISSION.sub(with_wait, text)
