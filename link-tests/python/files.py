"""Writes to a folder the files that only Python can make, for the tests in tests/files."""

import sys
from pathlib import Path

import torch
import torch.package
import torchvision

import checkpoints
import packages
import small_models


class Detector(torch.nn.Module):
    def forward(self, boxes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        return torch.ops.torchvision.nms(boxes, scores, 0.5)


class Scaler(torch.nn.Module):
    def forward(self, x: torch.Tensor, by: float) -> torch.Tensor:
        return torch.ops.mine.scale(x, by)[0] + 1


class Inner(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = 2.0

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * self.scale


class Labelled(torch.nn.Module):
    __constants__ = ("offset",)

    def __init__(self) -> None:
        super().__init__()
        self.inner, self.labels, self.offset = Inner(), ["cat", "dog"], 1

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.inner(x) + self.offset


def main(folder: Path) -> None:
    checkpoints.write(folder)
    packages.write(folder)
    # ci/full compiles the others too.
    small_models.write(folder, carrying=slice(3), plain=slice(1))
    torch.jit.save(torch.jit.script(Detector()), folder / "detector.pt")
    extra_files = {"config.json": b"{}", "raw/bytes": b"\x00\xff"}
    torch.jit.save(torch.jit.script(Labelled()), folder / "attributes.pt", _extra_files=extra_files)
    torch.library.define("mine::scale", "(Tensor x, float by=2.) -> (Tensor, int)")
    torch.jit.save(torch.jit.script(Scaler()), folder / "scaler.pt")
    torch.jit.save_jit_module_to_flatbuffer(torch.jit.script(packages.Affine()), str(folder / "flatbuffer.pt"))
    with torch.package.PackageExporter(folder / "torch-package.pt") as exporter:
        exporter.save_pickle("model", "data.pkl", {"w": torch.ones(2)})
    (folder / "torchvision.so").symlink_to(Path(torchvision.__file__).with_name("_C_stable.so"))


main(Path(sys.argv[1]))
