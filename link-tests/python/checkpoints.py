"""Files of torch.save, as people write them."""

import argparse
import collections
import fractions
import struct
from pathlib import Path

import numpy
import torch

from packages import Affine


class Settings(dict[str, object]):
    """A dict of another class, as training frameworks have."""


def extras() -> dict[str, object]:
    module = torch.nn.Module()
    module.mean = torch.nn.Buffer(torch.ones(2))
    tagged = torch.ones(1)
    tagged.note = "an attribute"
    matrix = numpy.arange(6, dtype=numpy.int16).reshape(2, 3)
    return {
        "buffers": module.state_dict(keep_vars=True),
        "tagged": tagged,
        "scalars": [numpy.float64(0.5), numpy.float32(1.5), numpy.int8(-3), numpy.uint8(200), numpy.bool_(True)],
        "arrays": [matrix, matrix.T, numpy.array([-1.5]), numpy.zeros(0)],
        "version": torch.torch_version.TorchVersion("2.1.0"),
        "path": Path("/data/é/run"),
        "device": torch.device("cuda", 1),
        "sets": [{7}, frozenset([8]), set(), collections.deque([9]), collections.deque([], 5)],
        "bytes": [b"\x00\xff", b"", bytearray(b"a")],
        "dicts": [collections.defaultdict(list, a=[1]), collections.defaultdict(int), Settings(w=tagged)],
        "keys": {None: 1, (1, 2): 3},
        "complex": 1 + 2j,
        "objects": [
            argparse.Namespace(rate=tagged),
            2**100,
            fractions.Fraction(1, 3),
            numpy.array(["a"]),
            torch.nn.ReLU(),
            torch.eye(2).to_sparse(),
        ],
    }


def write_every_form(folder: Path, name: str, value: object) -> None:
    for protocol in (2, 4, 5):
        torch.save(value, folder / f"{name}-zip{protocol}.pt", pickle_protocol=protocol)
        path = folder / f"{name}-old{protocol}.pt"
        torch.save(value, path, pickle_protocol=protocol, _use_new_zipfile_serialization=False)


def write_python2(path: Path) -> None:
    """A STAND-IN for a file of Python 2 and PyTorch 0.3, with a view of a storage. torch.load must accept it."""
    storage = b"(U\x07storagectorch\nFloatStorage\nU\x011U\x03cpuK\x03(U\x012K\x01K\x02ttQ"
    tensor = b"ctorch._utils\n_rebuild_tensor\n(" + storage + b"K\x00K\x02\x85K\x01\x85tR"
    weights = b"ccollections\nOrderedDict\n]](U\x01w" + tensor + b"ea\x85R"
    magic = b"\x8a\x0a" + torch.serialization.MAGIC_NUMBER.to_bytes(10, "little")
    pickles = [magic, b"M\xe9\x03", b"}", weights, b"]U\x011a"]
    path.write_bytes(b"".join(b"\x80\x02" + body + b"." for body in pickles) + struct.pack("<q3f", 3, 4, 5, 6))
    assert torch.load(path, weights_only=False)["w"].tolist() == [5, 6]


def save_from_script(x: torch.Tensor, path: str) -> None:
    torch.save(({"w": x}, [1, 2], [x[0]]), path)


class Trap:
    """Whoever unpickles this runs a command, which leaves a file."""

    def __init__(self, mark: Path) -> None:
        self.mark = mark

    def __reduce__(self) -> tuple[object, tuple[str, str]]:
        return open, (str(self.mark), "w")


def write(folder: Path) -> None:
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
    torch.save({"eight": base[0].to(torch.float8_e4m3fn), "unsigned": base[0].to(torch.uint16)}, folder / "new.pt")
    permuted = numpy.arange(12, dtype=numpy.int16).reshape(2, 3, 2).transpose(1, 0, 2)
    torch.save({"permuted": permuted}, folder / "permuted.pt", pickle_protocol=5)
    torch.save({"seed": 2**63 + 5}, folder / "seed.pt")
    torch.save(Trap(folder / "ran"), folder / "trap.pt")
    torch.save({"x": Trap(folder / "ran")}, folder / "nested-trap.pt")
    write_every_form(folder, "checkpoint", checkpoint)
    write_every_form(folder, "extras", extras())
    write_python2(folder / "python2.pt")
    torch.jit.script(save_from_script)(base, str(folder / "scripted.pt"))
