"""From StableHLO, as text or bytecode, to plain data, and from that to a `Program`."""
