"""Kernel schedules for GPUs, whose workgroups have threads, workgroup memory and barriers."""
