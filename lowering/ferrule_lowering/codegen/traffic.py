"""Counts what a GPU would pay for the accesses that the interpreter makes."""

from collections import Counter, defaultdict

from ferrule_lowering.codegen import ir

#: In bytes: what one transaction moves from device memory, and a bank's share of workgroup memory.
_SECTOR, _WORD = 32, 4
_BANKS = 32

Agent = tuple[int, int]


class Traffic:
    """A request is what the threads of a warp ask for when each meets a statement the nth time."""

    def __init__(self) -> None:
        self._steps: Counter[tuple[int, Agent]] = Counter()
        self._turns: Counter[tuple[int, Agent]] = Counter()
        #: For each request, the bytes that each lane takes, and whether that is workgroup memory.
        self._requests: defaultdict[tuple[object, ...], dict[int, range]] = defaultdict(dict)

    def step(self, kernel: ir.Kernel, agent: Agent) -> None:
        self._steps[id(kernel), agent] += 1

    def access(self, statement: ir.Load | ir.Store, agent: Agent, start: int, count: int) -> None:
        if (space := statement.buffer.space) == "stack":
            return
        (warp, lane), size = divmod(agent[1], ir.WARP), statement.buffer.dtype.itemsize
        turn = self._turns[id(statement), agent] = self._turns[id(statement), agent] + 1
        request = space == "workgroup", id(statement), agent[0], warp, turn
        self._requests[request][lane] = range(start * size, (start + count) * size)

    def _of(self, is_workgroup: bool) -> list[dict[int, range]]:
        return [lanes for key, lanes in self._requests.items() if key[0] is is_workgroup]

    @property
    def most_steps(self) -> int:
        """Of all the loops that one thread runs in one kernel."""
        return max(self._steps.values(), default=0)

    @property
    def transactions(self) -> int:
        return sum(len(_units(lanes, _SECTOR)) for lanes in self._of(False))

    @property
    def transferred_bytes(self) -> int:
        return self.transactions * _SECTOR

    @property
    def requests(self) -> int:
        """To device memory."""
        return len(self._of(False))

    @property
    def worst_conflict(self) -> int:
        """The most words that one pass of a request wants from one bank. 1 is no conflict.

        A pass serves as many lanes as take 128 bytes, or the whole warp if that is more.
        """
        worst = 1
        for lanes in self._of(True):
            per_pass = _BANKS * _WORD // max(_WORD, *map(len, lanes.values()))
            for first in range(0, ir.WARP, per_pass):
                own = {n: x for n, x in lanes.items() if first <= n < first + per_pass}
                worst = max(worst, 0, *Counter(n % _BANKS for n in _units(own, _WORD)).values())
        return worst


def _units(lanes: dict[int, range], size: int) -> set[int]:
    return {byte // size for taken in lanes.values() for byte in taken}
