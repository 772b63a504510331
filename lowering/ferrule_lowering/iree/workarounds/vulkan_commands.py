"""Patches the commands that the host sends to a Vulkan device.

The commands first appear at IREE's HAL stage, so this module edits the text of that stage.
"""

import re

STAGE = "hal"

_SUBMISSION = re.compile(r"^ *(?:%\S+ = )?hal\.device\.queue\.\S.*? signal\((%fence\w*)\).*$", re.M)
_DISPATCH = re.compile(r"^ *hal\.command_buffer\.dispatch<.*\n(?: *\(%.*\n)+", re.M)
#: Matches a binding whose length may be 0, that is, not a positive constant such as %c64.
_BINDING = re.compile(r"\((%[\w.]+) : !hal\.buffer\)\[(%[\w.]+), (%(?!c[1-9])[\w.]+)\]")
_CONSTANTS = re.compile(r"hal\.command_buffer\.dispatch<.* constants\(\[(.*?)\]\)")
#: The 128 bytes of push constants that every device has.
_MOST_CONSTANTS = 32
_SPARE = """\
util.global private @spare : !hal.buffer
util.initializer {
  %first = arith.constant 0 : index
  %device = hal.devices.get %first : !hal.device
  %allocator = hal.device.allocator<%device : !hal.device> : !hal.allocator
  %anywhere = arith.constant -1 : i64
  %kind = hal.memory_type<"DeviceLocal"> : i32
  %usage = hal.buffer_usage<"DispatchStorage|Transfer"> : i32
  %bytes = arith.constant 64 : index
  %spare = hal.allocator.allocate<%allocator : !hal.allocator> affinity(%anywhere) type(%kind)
    usage(%usage) : !hal.buffer{%bytes}
  util.global.store %spare, @spare : !hal.buffer
  util.return
}
"""


def has_too_many_constants(text: str) -> bool:
    """Whether a dispatch exceeds the limit on push constants.

    IREE gives arrays in one buffer a single binding, and passes each offset as two constants.
    """
    return any(each.count("%") > _MOST_CONSTANTS for each in _CONSTANTS.findall(text))


def mended(text: str) -> str:
    return _one_at_a_time(_without_empty_bindings(text))


def _without_empty_bindings(text: str) -> str:
    """Binds a spare buffer in place of an empty array, as the runtime refuses an empty binding."""

    def with_spares(dispatch: re.Match[str]) -> str:
        lines = []

        def chosen(binding: re.Match[str]) -> str:
            (buffer, offset, length), own = binding.groups(), f"%bound.{dispatch.start()}"
            own += f".{binding.start()}"
            lines.append(
                f"{own}.spare = util.global.load @spare : !hal.buffer\n"
                f"{own}.zero = arith.constant 0 : index\n"
                f"{own}.bytes = arith.constant 64 : index\n"
                f"{own}.empty = arith.cmpi eq, {length}, {own}.zero : index\n"
                f"{own} = arith.select {own}.empty, {own}.spare, {buffer} : !hal.buffer\n"
                f"{own}.offset = arith.select {own}.empty, {own}.zero, {offset} : index\n"
                f"{own}.length = arith.select {own}.empty, {own}.bytes, {length} : index\n"
            )
            return f"({own} : !hal.buffer)[{own}.offset, {own}.length]"

        command = _BINDING.sub(chosen, dispatch[0])
        return "".join(lines) + command

    changed = _DISPATCH.sub(with_spares, text)
    if changed == text:
        return text
    return re.sub(r"^(?=  util\.func public)", _SPARE, changed, count=1, flags=re.M)


def _one_at_a_time(text: str) -> str:
    """Makes the host wait for each submission before it starts the next.

    The runtime wakes its completion thread by signalling a counter, with no lock. With several
    submissions pending, two threads can signal out of order, and Mesa's software driver then
    reports the device as lost.
    """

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


#: The header of a SPIR-V module up to version 1.3, and the start of its first `OpCapability`.
_OLD_SHADER = re.compile(rb"(\x03\x02\x23\x07\0)[\0-\3](\x01\0..\x16\0....\0{4}\x11\0\x02\0)", re.S)


def with_true_version(binary: bytes) -> bytes:
    """Sets each shader's SPIR-V version to 1.4. IREE declares 1.0 but follows the rules of 1.4."""
    return _OLD_SHADER.sub(b"\\1\x04\\2", binary)
