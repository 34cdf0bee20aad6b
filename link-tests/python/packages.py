"""Packages of AOTInductor, and what Python computes with their models."""

import zipfile
from pathlib import Path

import torch


class Affine(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor([2.0, 3.0]))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return x * self.weight + 1, x.sum()


class Embedder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = torch.nn.Embedding(100, 64)
        self.head = torch.nn.Linear(64, 3)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.head((self.table(ids).tanh() * mask.unsqueeze(-1)).mean(1))


class Divider(torch.nn.Module):
    def forward(self, pairs: torch.Tensor, divisors: torch.Tensor, square: torch.Tensor) -> torch.Tensor:
        return pairs.view(-1, 2).sum(1) // divisors + square.sum()


def write_divider(path: Path) -> None:
    count, side = torch.export.Dim("count", min=1, max=1 << 20), torch.export.Dim("side", min=1, max=64)
    example = tuple(torch.ones(sizes, dtype=torch.long) for sizes in [[1 << 17], [1 << 16], [9, 9]])
    sizes = ({0: 2 * count}, {0: count}, {0: side + 1, 1: side + 1})
    exported = torch.export.export(Divider(), example, dynamic_shapes=sizes)
    torch._inductor.aoti_compile_and_package(exported, package_path=str(path), inductor_configs={"cpp.threads": 2})


class Tally(torch.nn.Module):
    """Calls change one of its two buffers."""

    def __init__(self) -> None:
        super().__init__()
        self.total = torch.nn.Buffer(torch.zeros(4, 4))
        self.scale = torch.nn.Buffer(torch.ones(4, 4))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        before = self.total.sum()
        self.total.add_(x * self.scale)
        return before + x, self.total.sum()


def write_tallies(folder: Path) -> None:
    exported = torch.export.export(Tally(), (torch.ones(1),))
    for name, option, value in [
        ("tally-weightless.pt2", "aot_inductor.package_constants_in_so", False),
        ("tally-folded.pt2", "aot_inductor.use_runtime_constant_folding", True),
    ]:
        path = str(folder / name)
        torch._inductor.aoti_compile_and_package(exported, package_path=path, inductor_configs={option: value})


def write(folder: Path) -> None:
    exported = torch.export.export(Affine(), (torch.ones(2),))
    torch.export.save(exported, folder / "exported.pt2")
    options = {"aot_inductor.metadata": {"note": 'é "𝄞"\n'}}
    torch._inductor.aoti_compile_and_package(
        exported, package_path=str(folder / "affine.pt2"), inductor_configs=options
    )

    write_divider(folder / "divider.pt2")
    write_tallies(folder)
    torch.manual_seed(0)
    model, ids = Embedder().eval(), torch.arange(9).unsqueeze(0)
    torch.save({"output": model(ids, torch.ones_like(ids)), "bias": model.head.bias}, folder / "expected.pt")
    torch.save({"table.weight": model.table.weight, "head.weight": model.head.weight}, folder / "embedder.pt")
    sizes = {0: torch.export.Dim("batch", min=1, max=512), 1: torch.export.Dim("length", min=2, max=256)}
    ids = torch.zeros(64, 128, dtype=torch.long)
    exported = torch.export.export(model, (ids,), {"mask": ids + 1}, dynamic_shapes={"ids": sizes, "mask": sizes})
    # A fixed number of threads makes the loops parallel on any machine.
    for name, has_weights in [("embedder.pt2", True), ("weightless.pt2", False)]:
        options_here = {"cpp.threads": 2, "aot_inductor.package_constants_in_so": has_weights}
        torch._inductor.aoti_compile_and_package(
            exported, package_path=str(folder / name), inductor_configs=options_here
        )
    zipfile.ZipFile(folder / "embedder.pt2").extractall(folder / "unzipped")
    zipfile.ZipFile(folder / "weightless.pt2").extractall(folder / "unzipped-weightless")

    # A STAND-IN for a package of PyTorch 2.6 or 2.7, which has no top folder.
    with zipfile.ZipFile(folder / "embedder.pt2") as new, zipfile.ZipFile(folder / "topless.pt2", "w") as old:
        old.writestr("version", "0")
        for name in new.namelist():
            old.writestr(name.split("/", 1)[1], new.read(name))
