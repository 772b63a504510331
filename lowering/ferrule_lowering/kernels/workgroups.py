"""Chooses workgroup counts from the amount of work, so that one module suits 2 cores or 64."""

MOST_GROUPS = 64
#: The least work per workgroup, in the units of `cost`: many times the cost of starting one.
_WORK_PER_GROUP = 2**16
#: The extra work required for each element that every workgroup clears, scans or caches itself.
_WORK_PER_OWN_ELEMENT = 32
#: With a few workgroups for each of two cores, one that starts late delays the rest little.
FEW_GROUPS = 8


def group_count(work: int, own_elements: int = 0) -> int:
    """Returns the workgroup count: a power of two, so that usual core counts divide it evenly."""
    affordable = work // (_WORK_PER_GROUP + _WORK_PER_OWN_ELEMENT * own_elements)
    return min(1 << max(affordable, 1).bit_length() - 1, MOST_GROUPS)
