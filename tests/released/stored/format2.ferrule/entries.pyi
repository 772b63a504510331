# fmt: off
from typing import Any, Protocol

from numpy.typing import ArrayLike

from ferrule import Array

class Bundle(Protocol):
    @property
    def target(self) -> str: ...
    state: dict[str, Array]
    def reset(self) -> None: ...
    def predict(self, x: ArrayLike) -> Array:
        'predict(x: f32[rows,4]) -> f32[rows,4]'
    def decibels(self, x: ArrayLike) -> dict[str, Array]:
        "decibels(x: f32[80]) -> {'level': f32[80], 'peak': f32[]}"
