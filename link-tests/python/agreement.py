"""Writes a package together with calls, and what Python does for each. tests/files/agreement.rs makes the same calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from tensorlink_export import compile_package

Inputs = tuple[torch.Tensor, ...]


@dataclass
class Model:
    module: torch.nn.Module
    example: Inputs
    dynamic_shapes: Any
    # The calls that the exported program accepts, and those that it refuses.
    accepted: Sequence[Inputs]
    refused: Sequence[Inputs]
    # What gives the right outputs, if that is not the exported program.
    reference: Callable[..., Any] | None = None
    inductor_configs: dict[str, Any] = field(default_factory=dict)


def export(model: Model) -> torch.export.ExportedProgram:
    return torch.export.export(model.module.eval(), model.example, dynamic_shapes=model.dynamic_shapes, strict=False)


def is_refused(program: torch.nn.Module, inputs: Inputs) -> bool:
    try:
        program(*inputs)
    except (AssertionError, RuntimeError):
        return True
    return False


def copy(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_strided(tensor.size(), tensor.stride(), dtype=tensor.dtype).copy_(tensor)


def write(folder: Path, name: str, model: Model, is_plain: bool = False) -> None:
    """A plain package cannot refuse all that the exported program does, so it gets only the accepted calls."""
    torch.set_grad_enabled(False)
    exported = export(model)
    path = folder / f"{name}.pt2"
    # A fixed number of threads makes the loops parallel on any machine.
    options = {"cpp.threads": 2, **model.inductor_configs}
    if is_plain:
        torch._inductor.aoti_compile_and_package(exported, package_path=str(path), inductor_configs=options)
    else:
        compile_package(exported, path, options)

    program = exported.module()
    calls: list[dict[str, object]] = []
    for inputs in model.accepted:
        after = [copy(tensor) for tensor in inputs]
        outputs = pytree.tree_leaves((model.reference or program)(*after))
        calls.append({"inputs": list(inputs), "outputs": [output.clone() for output in outputs], "after": after})
    for inputs in [] if is_plain else model.refused:
        assert is_refused(program, inputs), f"Python accepts {[tensor.shape for tensor in inputs]} for {name}"
        calls.append({"inputs": list(inputs)})
    torch.save(calls, folder / f"{name}.calls")
