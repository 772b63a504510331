"""What a workload is written with, in Ferrule and in each of its peers."""

from types import SimpleNamespace

import numpy as np

import ferrule as fr


def ferrule_library():
    def same_conv(x, w):
        return fr.nn.conv(x, w, padding="same")

    shared = {
        name: getattr(fr, name) for name in ("at", "grad", "jacfwd", "vmap", "scan", "while_loop")
    }
    return SimpleNamespace(np=np, same_conv=same_conv, **shared)


def numpy_library():
    """It has no `grad`."""

    def same_conv(x, w):
        padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, w.shape[:2], (1, 2))
        return np.tensordot(windows, w, [(4, 5, 3), (0, 1, 2)])

    return SimpleNamespace(np=np, same_conv=same_conv, **_python_loops(np, np.asarray))


def _python_loops(namespace, to_array):
    """They are not mapped by a `vmap`, so the loop masks the lanes itself."""

    def scan(step, carry, xs=None, length=None):
        carry, ys = to_array(carry), []
        for x in [None] * length if xs is None else xs:
            carry, y = step(carry, x)
            ys.append(y)
        return carry, namespace.stack(ys)

    def while_loop(goes_on, step, x):
        while (active := goes_on(x)).any():
            x = namespace.where(active, step(x), x)
        return x

    return {"scan": scan, "while_loop": while_loop, "vmap": lambda function: function}


def jax_library():
    import jax

    def same_conv(x, w):
        layout = "NHWC", "HWIO", "NHWC"
        return jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=layout)

    loops = {"scan": jax.lax.scan, "while_loop": jax.lax.while_loop}
    transforms = {name: getattr(jax, name) for name in ("grad", "jacfwd", "vmap")}
    return SimpleNamespace(
        np=jax.numpy, same_conv=same_conv, at=lambda x: x.at, **transforms, **loops
    )


def torch_library(device):
    import torch

    def tensor(x):
        return torch.as_tensor(x, device=device)

    def same_conv(x, w):
        y = torch.conv2d(x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1), padding="same")
        return y.permute(0, 2, 3, 1)

    same = ("abs", "cumsum", "exp", "log", "mean", "sqrt", "stack", "sum", "tanh")
    functions = SimpleNamespace(
        **{name: getattr(torch, name) for name in same},
        max=torch.amax,
        maximum=torch.clamp_min,
        sort=lambda x: torch.sort(x).values,
        where=lambda condition, x, y: torch.where(tensor(condition), x, y),
    )
    loops = _python_loops(torch, tensor)
    return SimpleNamespace(np=functions, same_conv=same_conv, grad=torch.func.grad, **loops)
