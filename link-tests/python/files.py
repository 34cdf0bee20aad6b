"""Writes to a folder the files that only Python can make, for the tests in tests/files."""

import argparse
import collections
import sys
from pathlib import Path

import torch
import torchvision


class Detector(torch.nn.Module):
    def forward(self, boxes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        return torch.ops.torchvision.nms(boxes, scores, 0.5)


class Affine(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor([2.0, 3.0]))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return x * self.weight + 1, x.sum()


class Trap:
    """Whoever unpickles this runs a command, which leaves a file."""

    def __init__(self, mark: Path) -> None:
        self.mark = mark

    def __reduce__(self) -> tuple[object, tuple[str, str]]:
        return open, (str(self.mark), "w")


def write_weights(folder: Path) -> None:
    norm = torch.nn.BatchNorm1d(2)
    torch.save(torch.nn.Sequential(Affine(), norm).state_dict(), folder / "state_dict.pt")
    base = torch.arange(6.0).reshape(2, 3)
    checkpoint = {
        "base": base,
        "view": base.t()[1:],
        "half": base.bfloat16()[0],
        "parameter": Affine().weight,
        "plain": [1, -(2**40), 0.5, "é", None, (True, torch.Size([2])), collections.Counter([30])],
    }
    torch.save(checkpoint, folder / "checkpoint.pt")
    torch.save(checkpoint, folder / "protocol4.pt", pickle_protocol=4)
    torch.save({"eight": base[0].to(torch.float8_e4m3fn), "unsigned": base[0].to(torch.uint16)}, folder / "new.pt")
    torch.save({"options": argparse.Namespace(rate=1)}, folder / "object.pt")
    torch.save({"seed": 2**63 + 5}, folder / "seed.pt")
    torch.save({(1, 2): 3}, folder / "pairs.pt")
    torch.save(Trap(folder / "ran"), folder / "trap.pt")
    torch.save(base, folder / "legacy.pt", _use_new_zipfile_serialization=False)


def main(folder: Path) -> None:
    write_weights(folder)
    torch.jit.save(torch.jit.script(Detector()), folder / "detector.pt")
    (folder / "torchvision.so").symlink_to(Path(torchvision.__file__).with_name("_C_stable.so"))
    exported = torch.export.export(Affine(), (torch.ones(2),))
    torch.export.save(exported, folder / "exported.pt2")
    torch._inductor.aoti_compile_and_package(exported, package_path=str(folder / "affine.pt2"))


main(Path(sys.argv[1]))
