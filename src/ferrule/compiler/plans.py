"""`plan`: the kernels that a function becomes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ferrule.compiler import lowering
from ferrule.compiler.targets import Target, as_target
from ferrule.inspection import closed_program
from ferrule.ir import Program
from ferrule.transforms.simplify import simplify


@dataclass(frozen=True, repr=False)
class Plan:
    """The result of `plan`. It prints as the sequence of calls that the host makes."""

    text: str
    #: The code of each kernel. The printed text numbers them from 1.
    kernels: tuple[str, ...]

    def __repr__(self) -> str:
        return self.text


def as_jit_traces(f: Callable[..., Any], args: Any, kwargs: Any) -> Program:
    return simplify(closed_program("jit", f, args, kwargs, keeps_bools=True))


def plan(f: Callable[..., Any], /, *args: Any, target: str | Target = "cpu", **kwargs: Any) -> Plan:
    """Returns the kernels that `jit` would run for `f(*args, **kwargs)` on `target`.

    Nothing is compiled. The plan prints each kernel with its source lines, and the reason why its
    results are written to memory.

    >>> len(fr.plan(lambda x: np.exp(x) + 1, fr.Spec((4096,), "float32")).kernels)
    1
    """
    text, kernels = lowering.plan_for(as_jit_traces(f, args, kwargs), as_target(target))
    return Plan(text, tuple(kernels))
