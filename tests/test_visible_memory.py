"""Memory that a user can see never changes, whatever is donated later."""

import pickle
import random
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import DonatedError

SHAPE = 4, 16
FIRST_STATE = np.arange(64.0).reshape(SHAPE)
#: Each writes over its first argument, and runs in plain NumPy too.
UPDATES = {
    "elementwise": lambda x, other, row: x + 1,
    "indexed": lambda x, other, row: fr.at(x)[row].add(other[0]),
    "whole": lambda x, other, row: fr.at(x[None])[row - row].set(other)[0],
}
VIEWS = [
    np.asarray,
    np.from_dlpack,
    lambda a: a[1:, ::2],
    lambda a: a.T,
    lambda a: a.reshape(-1)[3:],
    lambda a: next(iter(a)),
    lambda a: np.asarray(a).view(np.int64)[0],
    lambda a: np.asarray(a).view(np.recarray),
    lambda a: memoryview(np.asarray(a)),
    lambda a: np.from_dlpack(np.asarray(a)[2]),
    lambda a: np.broadcast_to(a, (2, *SHAPE)),
]


def address(array):
    return np.asarray(array).ctypes.data


@dataclass(eq=False)
class Held:
    array: fr.Array
    values: np.ndarray
    #: Whether no call or bundle can have kept its memory.
    is_private: bool
    is_state: bool = False


class Machine:
    """Each rule acts on Ferrule, and on copies in NumPy that nothing else can reach."""

    def __init__(self, seed, target, functions, model):
        self.random, self.target = random.Random(seed), target
        self.functions, self.model = functions, model
        self.arrays, self.views, self.counts = [], [], Counter()
        self.reset(), self.put()

    def pick(self):
        return self.random.choice(self.arrays[-3:])

    def put(self):
        source = FIRST_STATE * self.random.random()
        self.arrays.append(Held(fr.device_put(source, self.target), source.copy(), True))
        source[:] = -1

    def view(self):
        held, take = self.pick(), self.random.choice(VIEWS)
        self.views.append((held, take(held.array), take(held.values.copy())))

    def drop(self):
        self.views = self.random.sample(self.views, len(self.views) // 3)
        del self.arrays[:-6]

    def pass_through(self):
        held = self.pick()
        held.is_private = False
        self.arrays += [Held(x, held.values, False) for x in self.functions["same"](held.array)]

    def donate(self):
        name, row = self.random.choice(list(UPDATES)), self.random.randrange(4)
        held, other = self.pick(), self.pick()
        other.is_private = False
        is_viewed = any(owner is held for owner, _, _ in self.views)
        before = address(held.array)
        result = self.functions[name](held.array, other.array, row)
        if not held.is_state:
            with pytest.raises(DonatedError):
                np.asarray(held.array)
            self.arrays.remove(held)
        if self.target == "cpu" and held.is_private and name != "whole":
            assert (address(result) != before) == is_viewed
            self.counts[name, "copied" if is_viewed else "in place"] += 1
        self.arrays.append(Held(result, UPDATES[name](held.values, other.values, row), True))
        self.arrays[-1].is_private = name != "whole"

    def read_state(self):
        self.arrays.append(Held(self.model.state, self.state, False, is_state=True))

    def set_state(self):
        held = self.pick()
        self.model.state, self.state, held.is_private = held.array, held.values, False

    def step(self):
        held = self.pick()
        self.arrays.append(Held(self.model.swap(held.array), self.state, False))
        self.state, held.is_private = held.values, False

    def reset(self):
        self.model.reset()
        self.state = FIRST_STATE

    def run(self, steps):
        rules = [self.put, self.view, self.drop, self.pass_through, self.read_state]
        rules += [
            self.set_state,
            self.step,
            self.reset,
            *[self.put, self.view] * 2,
            *[self.donate] * 6,
        ]
        for _ in range(steps):
            self.random.choice(rules)()
            assert np.array_equal(self.model.state, self.state)
            assert all(np.array_equal(held.array, held.values) for held in self.arrays)
            assert all(np.array_equal(view, values) for _, view, values in self.views)


@pytest.mark.slow_on("vulkan")
def test_no_sequence_of_calls_changes_what_a_user_holds(target, tmp_path):
    functions = {name: fr.jit(f, target=target, donate_argnums=0) for name, f in UPDATES.items()}
    functions["same"] = fr.jit(lambda x: (x, x.reshape(-1).reshape(SHAPE)), target=target)
    exporter = fr.Exporter(state=FIRST_STATE)
    exporter.add("swap", lambda state, x: (x, state), FIRST_STATE, examples=())
    exporter.save(tmp_path, [fr.Target("cpu").arch if target == "cpu" else target])
    model, counts = fr.load(tmp_path), Counter()
    for seed in range(20 if target == "cpu" else 2):
        (machine := Machine(seed, target, functions, model)).run(150)
        counts += machine.counts
    assert target != "cpu" or (len(counts) == 4 and min(counts.values()) >= 5), counts


def test_a_history_of_views_keeps_each_step():
    step, history = fr.jit(UPDATES["elementwise"], donate_argnums=0), []
    w = fr.device_put(np.zeros(SHAPE))
    for _ in range(4):
        history.append(np.asarray(w))
        w = step(w, FIRST_STATE, 0)
    assert [each.max() for each in history] == [0, 1, 2, 3]


@pytest.mark.parametrize("dtype", ["float32", "bool", "bfloat16", "complex64", "float8_e5m2"])
@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_a_view_of_any_type_keeps_its_memory_from_donation_and_cannot_write(shape, dtype):
    from ferrule.runtime.array import surrender

    array = fr.device_put(np.ones(shape, dtype))
    view = np.asarray(array)[...]
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    assert surrender(array) is not array._view
    del view
    assert surrender(array) is array._view


def test_a_pickles_buffers_are_views_too():
    step, buffers = fr.jit(UPDATES["elementwise"], donate_argnums=0), []
    array = fr.device_put(FIRST_STATE)
    header = pickle.dumps(array, protocol=5, buffer_callback=buffers.append)
    step(array, FIRST_STATE, 0)
    assert np.array_equal(pickle.loads(header, buffers=buffers), FIRST_STATE)
