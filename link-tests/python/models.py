"""Writes to a folder a public model in one format, with inputs and the first output that Python computes."""

import sys
from pathlib import Path

import numpy
import torch

Inputs = tuple[torch.Tensor, ...]


def resnet() -> tuple[torch.nn.Module, Inputs]:
    import timm

    return timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True), (torch.randn(1, 3, 224, 224),)


class Encoder(torch.nn.Module):
    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> Inputs:
        output = self.inner(input_ids=ids, attention_mask=mask)
        return output.last_hidden_state, output.pooler_output


def minilm() -> tuple[torch.nn.Module, Inputs]:
    import transformers

    name = "sentence-transformers/all-MiniLM-L6-v2"
    sentences = ["A linker drops what nothing refers to.", "Backends stay."]
    tokens = transformers.AutoTokenizer.from_pretrained(name)(sentences, padding=True, return_tensors="pt")
    return Encoder(transformers.AutoModel.from_pretrained(name)), (tokens["input_ids"], tokens["attention_mask"])


def main(folder: Path, name: str, form: str) -> None:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model, inputs = {"resnet18": resnet, "minilm": minilm}[name]()
    output = model.eval()(*inputs)
    numpy.save(folder / "expected.npy", (output[0] if isinstance(output, tuple) else output).numpy())
    for index, tensor in enumerate(inputs):
        # The last one in Fortran's order, as NumPy saves a transposed array.
        array = tensor.numpy()
        numpy.save(folder / f"in{index}.npy", numpy.asfortranarray(array) if index + 1 == len(inputs) else array)
    path = str(folder / f"model.{form}")
    if form == "pt2":
        torch._inductor.aoti_compile_and_package(torch.export.export(model, inputs), package_path=path)
    else:
        torch.jit.save(torch.jit.trace(model, inputs), path)


main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
