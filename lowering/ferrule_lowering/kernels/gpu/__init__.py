"""The schedules of a GPU, whose workgroups have threads, workgroup memory and barriers."""
