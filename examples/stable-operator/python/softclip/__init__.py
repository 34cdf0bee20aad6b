"""Adds the operator `torch.ops.softclip.softclip`, whose kernel is in Rust.

The stable ABI cannot say how an operator is traced or differentiated, so that part is here.
"""

from importlib import import_module
from typing import Any

import torch

import_module("._native", __name__)


def _fake(x: torch.Tensor, limit: float) -> torch.Tensor:
    return torch.empty_like(x, memory_format=torch.contiguous_format)


def _setup_context(ctx: Any, inputs: tuple[torch.Tensor, float], output: torch.Tensor) -> None:
    ctx.limit = inputs[1]
    ctx.save_for_backward(output)


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
    (output,) = ctx.saved_tensors
    return gradient * (1 - (output / ctx.limit) ** 2), None


torch.library.register_fake("softclip::softclip", _fake)
torch.library.register_autograd("softclip::softclip", _backward, setup_context=_setup_context)
