# fmt: off
from typing import Protocol

from numpy.typing import ArrayLike

from ferrule import Array

class Bundle(Protocol):
    @property
    def target(self) -> str: ...
    state: None
    def reset(self) -> None: ...
    def main(self, a0: ArrayLike, a1: ArrayLike) -> list[Array]:
        'main(a0: f32[n,n], a1: f32[n,n]) -> [f32[n,n]]'
