"""Functions on nests of tuples, lists, dicts, named tuples and dataclasses."""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from ferrule import nesting as _nesting

__all__ = ["leaves", "map"]


def leaves(tree: _Any) -> list[_Any]:
    """Returns the leaves of the nest `tree`, with dicts in sorted key order. None is not a leaf.

    >>> fr.tree.leaves({"b": [2, 3], "a": 1})
    [1, 2, 3]
    """
    return _nesting.flatten(tree)[0]


def map(f: _Callable[..., _Any], tree: _Any, *rest: _Any) -> _Any:
    """Applies `f` to each leaf of `tree` and the matching leaves of `rest`, and returns a nest.

    >>> fr.tree.map(lambda w, g: w - g, {"w": [5, 7]}, {"w": [1, 2]})
    {'w': [4, 5]}
    """
    first, structure = _nesting.flatten(tree)
    others = (
        _nesting.leaves_like(structure, each, f"tree.map: nest {number}", only_fields=True)
        for number, each in enumerate(rest, 2)
    )
    return structure.unflatten([f(*row) for row in zip(first, *others, strict=True)])
