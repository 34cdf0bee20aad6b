"""Writes to a folder TorchScript files that need more than the operators in their code, with an input and their outputs."""

import sys
from pathlib import Path

import numpy
import torch


class Casts(torch.nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", dtype=torch.bfloat16):
            return torch.mm(values, torch.eye(2)).float()


class Derives(torch.nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        earlier = torch.is_grad_enabled()
        torch.set_grad_enabled(True)
        values = values.detach().requires_grad_()
        gradient = torch.autograd.grad([(values * values).sum()], [values], allow_unused=True)[0]
        torch.set_grad_enabled(earlier)
        return torch.zeros_like(values) if gradient is None else gradient


class Marks(torch.nn.Module):
    def forward(self, values: torch.Tensor) -> torch.Tensor:
        with torch.autograd.profiler.record_function("step"):
            return abs(values)


class Sparse(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.swap = torch.nn.Buffer(torch.tensor([[0.0, 1.0], [1.0, 0.0]]).to_sparse())

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.mm(self.swap, values)


def main(folder: Path) -> None:
    values = torch.tensor([[1.001, -2.003], [0.337, 4.771]])
    numpy.save(folder / "in.npy", values.numpy())
    for model in (Casts(), Derives(), Marks(), Sparse()):
        name, script = type(model).__name__.lower(), torch.jit.script(model.eval())
        torch.jit.save(script, str(folder / f"{name}.pt"))
        numpy.save(folder / f"{name}.npy", script(values).numpy())


main(Path(sys.argv[1]))
