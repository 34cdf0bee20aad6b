"""Small models whose sizes are hard to check. `small_models.py FOLDER` compiles them all with the torch that it finds."""

import sys
from pathlib import Path

import torch
from torch import nn, randn
from torch.export import Dim

import agreement
from agreement import Model


def convolution() -> Model:
    layers = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(2048, 4))
    calls = [(randn(batch, 3, 16, 16),) for batch in (1, 8, 15, 16, 256, 257)]
    return Model(layers, (randn(32, 3, 16, 16),), ({0: Dim("batch", min=1, max=256)},), calls[:-1], calls[-1:])


def convolution_1d() -> Model:
    layers = nn.Sequential(nn.Conv1d(3, 8, 3), nn.ReLU(), nn.Conv1d(8, 8, 3))
    sizes = {0: Dim("batch", min=1, max=64), 2: Dim("length", min=6, max=9000)}
    accepted = [(randn(batch, 3, length),) for batch, length in [(1, 6), (16, 40), (64, 40), (2, 9000)]]
    return Model(layers, (randn(8, 3, 40),), (sizes,), accepted, [(randn(65, 3, 40),), (randn(2, 3, 5),)])


def one_signal() -> Model:
    """With a batch of one, PyTorch chooses its library by the number of elements."""
    layers = nn.Sequential(nn.Conv1d(8, 8, 3), nn.ReLU())
    accepted = [(randn(1, 8, length),) for length in (8, 2560, 2561, 9000)]
    return Model(layers, (randn(1, 8, 40),), ({2: Dim.AUTO},), accepted, [(randn(2, 8, 40),)])


class Sum(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.sum()


def long_sum() -> Model:
    accepted = [(randn(length),) for length in (1, 1000, 4096, 4097, 1 << 20)]
    return Model(Sum(), (randn(1 << 20),), ({0: Dim("length")},), accepted, [(randn(2, 2),)])


class Related(nn.Module):
    def forward(self, q: torch.Tensor, k: torch.Tensor, quads: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return k[: q.shape[0]] + q, quads.view(quads.shape[0] // 4, 4).sum(1)


def related() -> Model:
    def call(q: int, k: int, quads: int) -> agreement.Inputs:
        return randn(q), randn(k), randn(quads)

    accepted = [call(2, 2, 8), call(4, 8, 24), call(500, 9000, 400)]
    refused = [call(6, 2, 24), call(200_000, 2, 24), call(4, 8, 26)]
    return Model(Related(), call(4, 8, 24), ({0: Dim.AUTO},) * 3, accepted, refused)


class Prefix(nn.Module):
    def forward(self, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return v[: q.shape[0]] + q, k + v


def prefix() -> Model:
    """The tracer replaces the symbol of one size after it has made a guard on it."""
    calls = [(randn(q), randn(k), randn(v)) for q, k, v in [(2, 5, 5), (30, 90, 90), (6, 2, 2), (2, 5, 6)]]
    return Model(Prefix(), (randn(4), randn(8), randn(8)), ({0: Dim.AUTO},) * 3, calls[:2], calls[2:])


def transposed() -> Model:
    """Older releases do not state the stride of the second dimension, which depends on the batch."""
    calls = [(randn(5, batch, 8).transpose(0, 1),) for batch in (1, 3, 40)]
    return Model(nn.Softmax(1), calls[1], ({0: Dim("batch", min=1, max=40)},), calls, [])


class Sliced(nn.Module):
    def forward(self, x: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        return x * 2 + counts.add_(1).unsqueeze(1)


def sliced(is_plain: bool = False) -> Model:
    """The first example input is a slice, and the second is written to. A plain package takes only their layout."""
    batch = Dim("batch", min=1, max=256)
    sizes = ({0: batch, 1: Dim("width", min=2, max=19)}, {0: batch})
    accepted = [(randn(1, 10), randn(1)), (randn(3, 20)[:, :19], randn(3)), (randn(5, 256).t(), randn(512)[::2])]
    refused = [(randn(3, 10), randn(4)), (randn(3, 21), randn(3))]
    return Model(Sliced(), (randn(4, 20)[:, :10], randn(4)), sizes, accepted[: 2 if is_plain else 3], refused)


def sliced_rows() -> Model:
    return sliced(is_plain=True)


class Paired(nn.Module):
    def forward(self, pairs: torch.Tensor, longer: torch.Tensor) -> torch.Tensor:
        return pairs.view(-1, 2).sum(1) + longer[1:]


def derived() -> Model:
    """No input has the size from which both are derived."""
    count = Dim("count", min=2, max=256)
    calls = [
        (randn(pairs), randn(longer)) for pairs, longer in [(4, 3), (60, 31), (512, 257), (7, 4), (8, 4), (514, 258)]
    ]
    return Model(Paired(), (randn(16), randn(9)), ({0: 2 * count}, {0: count + 1}), calls[:3], calls[3:])


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(100, 32)
        self.layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)

    def forward(self, ids: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        return self.layer(self.table(ids) * scale.unsqueeze(-1))


def encoder() -> Model:
    def call(batch: int, length: int, other_batch: int) -> agreement.Inputs:
        return torch.randint(100, (batch, length)), randn(other_batch, length)

    sizes = {0: Dim("batch", min=1, max=64), 1: Dim("length", min=2, max=128)}
    accepted = [call(1, 2, 1), call(7, 33, 7), call(64, 128, 64)]
    return Model(Encoder(), call(32, 64, 32), (sizes, sizes), accepted, [call(4, 9, 3), call(2, 129, 2)])


class Decoder(nn.Module):
    """Each call adds a row to a cache. It returns the number of rows, and the sum of their first elements."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4, 1 << 16))
        self.cache = nn.Buffer(torch.zeros(16, 4))
        self.position = nn.Buffer(torch.zeros(1, dtype=torch.long))
        self.scale = nn.Buffer(torch.ones(4, 4))

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        row = (x * self.weight).amax(1) * self.scale[0]
        self.cache.index_copy_(0, self.position, row.unsqueeze(0))
        self.position.add_(1)
        return self.position + 0, self.cache[:, 0].sum()


def decoder() -> Model:
    """It asks for folding, which would freeze its position unless the exporter turned that off."""
    folding = {"aot_inductor.use_runtime_constant_folding": True}
    return Model(Decoder(), (randn(1),), None, [(randn(1),) for _ in range(3)], [(randn(2),)], None, folding)


CARRYING = [related, sliced, decoder, convolution, convolution_1d, derived, encoder, prefix]
PLAIN = [convolution, convolution_1d, one_signal, long_sum, sliced_rows, transposed]


def write(folder: Path, carrying: slice, plain: slice) -> None:
    torch.manual_seed(0)
    for make in CARRYING[carrying]:
        # The code that Inductor 2.6 generates for this model uses a size that it never defines.
        if make is not derived or torch.__version__ >= "2.7":
            agreement.write(folder, make.__name__, make())
    for make in PLAIN[plain]:
        agreement.write(folder, f"{make.__name__}-plain", make(), is_plain=True)


if __name__ == "__main__":
    write(Path(sys.argv[1]), slice(None), slice(None))
