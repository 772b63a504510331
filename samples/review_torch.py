"""Compares two versions of a PyTorch module. It needs the extra `torch`."""

import torch
from torch import nn

import ferrule as fr


class Before(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(64), nn.Linear(64, 256), nn.Linear(256, 64)

    def forward(self, x):
        return x + self.down(torch.relu(self.up(self.norm(x))))


class After(Before):
    def forward(self, x):
        return x + self.down(torch.relu(self.up(self.norm(x))) ** 2)


def program_of(block):
    model, batch = nn.Sequential(*(block() for _ in range(6))), fr.Dim("batch", max=512)
    function, weights, _ = fr.from_torch(model, torch.zeros(2, 64), dynamic_shapes=[{0: batch}])
    return fr.program(function, weights, *function.args)


print(fr.diff(program_of(Before), program_of(After), run=True))
