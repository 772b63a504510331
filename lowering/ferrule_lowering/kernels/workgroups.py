"""How many workgroups a kernel gets. It follows the work, so a module fills 2 cores or 64."""

MOST_GROUPS = 64
#: What starting a workgroup costs, many times over, in the units of `cost`.
_WORK_PER_GROUP = 2**16
#: The same for each element that every workgroup clears, scans or brings into cache for itself.
_WORK_PER_OWN_ELEMENT = 32
#: With a few workgroups for each of two cores, one that starts late delays the rest little.
FEW_GROUPS = 8


def group_count(work: int, own_elements: int = 0) -> int:
    """A power of two, which the usual counts of cores share evenly."""
    affordable = work // (_WORK_PER_GROUP + _WORK_PER_OWN_ELEMENT * own_elements)
    return min(1 << max(affordable, 1).bit_length() - 1, MOST_GROUPS)
