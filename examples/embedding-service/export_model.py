"""`python3 export_model.py FOLDER` downloads a model for sentence embeddings, and writes model.pt2 and tokenizer.json."""

import platform
import sys
from pathlib import Path

import torch
import transformers

# In a project of your own, copy that file beside this one instead.
sys.path.append(str(Path(__file__).resolve().parents[2] / "python"))
from tensorlink_export import compile_package

NAME = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TEXTS, MAX_TOKENS = 64, 256


class Embedder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(NAME)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask.unsqueeze(-1)).sum(1))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME).backend_tokenizer
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.save(str(folder / "tokenizer.json"))

    # Inductor tunes the code for the example's sizes. A size of 1 in the example would become fixed.
    example = (torch.zeros(4, 32, dtype=torch.long), torch.ones(4, 32, dtype=torch.long))
    sizes = {0: torch.export.Dim("texts", min=1, max=MAX_TEXTS), 1: torch.export.Dim("tokens", min=2, max=MAX_TOKENS)}
    # By default the code needs every instruction that this processor has. These options ask only for AVX2.
    options = {"cpp.simdlen": 256, "cpp.march": "x86-64-v3"} if platform.machine() == "x86_64" else {}
    with torch.no_grad():
        exported = torch.export.export(Embedder().eval(), example, dynamic_shapes=(sizes, sizes))
        compile_package(exported, folder / "model.pt2", options)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
