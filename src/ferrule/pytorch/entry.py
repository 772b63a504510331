"""The public function, which imports PyTorch only when it is called."""

import importlib.util
from typing import Any

from ferrule.dtypes import NumPyArray
from ferrule.errors import UnsupportedError

Arrays = dict[str, NumPyArray]


def from_torch(
    model: Any, *args: Any, dynamic_shapes: Any = None
) -> tuple[Any, Arrays, Arrays | None]:
    """Converts the PyTorch `model`, and returns `(function, weights, state)`.

    `model` is a module with example `args`, an `ExportedProgram`, or the path of a .pt2 file, which
    can run code as it loads. `dynamic_shapes` is as for `torch.export`.

    Call `function(weights, *args)`. If the model writes to buffers, those are the state, and
    `function(weights, state, *args)` returns `(state, result)`. Otherwise `state` is None.

    >>> import torch
    >>> function, weights, _ = fr.from_torch(torch.nn.Linear(4, 2), torch.zeros(3, 4))
    >>> function(weights, np.ones((3, 4), np.float32)).shape
    (3, 2)
    """
    if importlib.util.find_spec("torch") is None:
        raise UnsupportedError("from_torch needs PyTorch", "Install the extra `torch`.")
    from ferrule.pytorch.exporting import imported

    function = imported(model, args, dynamic_shapes)
    return function, *function.arrays()
