"""Devices, buffers and calls. It needs IREE's runtime, and nothing that traces or compiles."""
