"""Counts the memory transactions and bank conflicts that a kernel would cause on a GPU."""

from collections import Counter, defaultdict

from ferrule_lowering.codegen import ir

#: The bytes in one device-memory transaction, and in one word of a workgroup-memory bank.
_SECTOR, _WORD = 32, 4
_BANKS = 32

Agent = tuple[int, int]


class Traffic:
    """Groups accesses into requests: one for each nth execution of a statement by a warp."""

    def __init__(self) -> None:
        self._calls: Counter[int] = Counter()
        self._steps: Counter[tuple[int, int, Agent]] = Counter()
        self._turns: Counter[tuple[int, Agent]] = Counter()
        #: The bytes that each thread accesses, by request. `key[0]` is true for workgroup memory.
        self._requests: defaultdict[tuple[object, ...], dict[int, range]] = defaultdict(dict)

    def begin_call(self, kernel: ir.Kernel) -> None:
        """Counts the steps of one more call of `kernel` apart from those of earlier calls."""
        self._calls[id(kernel)] += 1

    def step(self, kernel: ir.Kernel, agent: Agent) -> None:
        self._steps[id(kernel), self._calls[id(kernel)], agent] += 1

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
        """The most loop iterations that any one thread runs in one call of a kernel."""
        return max(self._steps.values(), default=0)

    @property
    def transactions(self) -> int:
        return sum(len(_units(lanes, _SECTOR)) for lanes in self._of(False))

    @property
    def transferred_bytes(self) -> int:
        return self.transactions * _SECTOR

    @property
    def requests(self) -> int:
        """The number of requests to device memory."""
        return len(self._of(False))

    @property
    def worst_conflict(self) -> int:
        """The worst bank conflict: the most words that one pass needs from one bank, at least 1.

        A pass serves as many of a warp's threads as access 128 bytes together.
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
