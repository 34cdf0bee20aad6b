"""Writes to a folder the files that only Python can make, for the tests in tests/files."""

import sys
from pathlib import Path

import torch
import torchvision

import checkpoints
import packages


class Detector(torch.nn.Module):
    def forward(self, boxes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        return torch.ops.torchvision.nms(boxes, scores, 0.5)


class Scaler(torch.nn.Module):
    def forward(self, x: torch.Tensor, by: float) -> torch.Tensor:
        return torch.ops.mine.scale(x, by)[0] + 1


def main(folder: Path) -> None:
    checkpoints.write(folder)
    packages.write(folder)
    torch.jit.save(torch.jit.script(Detector()), folder / "detector.pt")
    torch.library.define("mine::scale", "(Tensor x, float by=2.) -> (Tensor, int)")
    torch.jit.save(torch.jit.script(Scaler()), folder / "scaler.pt")
    (folder / "torchvision.so").symlink_to(Path(torchvision.__file__).with_name("_C_stable.so"))


main(Path(sys.argv[1]))
