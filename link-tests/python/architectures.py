"""`architectures.py FOLDER NAME` compiles a published model, with calls of its least, middle and greatest sizes."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn, randn
from torch.export import Dim

import agreement
from agreement import Inputs, Model


class Features(nn.Module):
    """Calls a model of transformers with keywords, and returns its first output."""

    def __init__(self, inner: nn.Module, *keywords: str) -> None:
        super().__init__()
        self.inner = inner
        self.keywords = keywords

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.inner(**dict(zip(self.keywords, inputs)))[0]


def batched(module: nn.Module, sizes: list[int], most: int) -> Model:
    calls = [(randn(batch, *sizes),) for batch in (1, 3, most // 2, most, most + 1)]
    return Model(module, (randn(2, *sizes),), (({0: Dim("batch", min=1, max=most)},),), calls[:-1], calls[-1:])


def of_text(inner: nn.Module, most_tokens: int) -> Model:
    def call(batch: int, tokens: int) -> Inputs:
        mask = torch.ones(batch, tokens, dtype=torch.long)
        mask[1:, tokens // 2 + 1 :] = 0
        return torch.randint(1000, 20000, (batch, tokens)), mask

    sizes = {0: Dim("batch", min=1, max=4), 1: Dim("tokens", min=2, max=most_tokens)}
    accepted = [call(1, 2), call(1, 17), call(2, most_tokens // 2), call(3, 65), call(4, most_tokens)]
    refused = [call(5, 8), call(1, most_tokens + 1), (call(2, 8)[0], call(2, 9)[1])]
    return Model(Features(inner, "input_ids", "attention_mask"), call(2, 32), ((sizes, sizes),), accepted, refused)


def resnet() -> Model:
    import timm

    module = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    sizes = {0: Dim("batch", min=1, max=32), 2: Dim("height", min=64, max=320), 3: Dim("width", min=64, max=320)}
    shapes = [(1, 64, 64), (1, 224, 224), (15, 97, 130), (16, 192, 192), (32, 320, 320), (33, 64, 64), (1, 63, 64)]
    calls = [(randn(batch, 3, height, width),) for batch, height, width in shapes]
    return Model(module, (randn(4, 3, 224, 224),), (sizes,), calls[:-2], calls[-2:])


def vit() -> Model:
    inner = transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return batched(Features(inner, "pixel_values"), [3, 224, 224], 16)


def dinov2() -> Model:
    inner = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return batched(Features(inner, "pixel_values"), [3, 224, 224], 18)


def whisper() -> Model:
    inner = transformers.AutoModel.from_pretrained("openai/whisper-tiny").encoder
    return batched(Features(inner, "input_features"), [80, 3000], 16)


def wav2vec2() -> Model:
    inner = transformers.AutoModelForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    calls = [(randn(1, samples),) for samples in (4000, 16_001, 20_481, 40_000, 80_000, 80_001, 3999)]
    sizes = {1: Dim.DYNAMIC(min=4000, max=80_000)}
    return Model(Features(inner, "input_values"), (randn(1, 16_000),), ((sizes,),), calls[:-2], calls[-2:])


def bert() -> Model:
    return of_text(transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased"), 512)


def distilbert() -> Model:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    return of_text(transformers.AutoModelForSequenceClassification.from_pretrained(name), 512)


def t5() -> Model:
    return of_text(transformers.T5EncoderModel.from_pretrained("google-t5/t5-small"), 256)


class CachedGpt2(nn.Module):
    """Takes the next tokens of a conversation, whose keys and values it keeps in buffers. Returns the last logits."""

    def __init__(self, inner: nn.Module, capacity: int) -> None:
        super().__init__()
        self.inner = inner
        self.heads = inner.config.n_head
        for layer in range(inner.config.n_layer):
            for name in (f"keys{layer}", f"values{layer}"):
                self.register_buffer(name, torch.zeros(1, self.heads, capacity, inner.config.n_embd // self.heads))
        self.length = nn.Buffer(torch.zeros(1, dtype=torch.long))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        body, count = self.inner.transformer, ids.shape[1]
        positions = self.length + torch.arange(count)
        states = body.wte(ids) + body.wpe(positions)
        for layer, block in enumerate(body.h):
            parts = block.attn.c_attn(block.ln_1(states)).chunk(3, -1)
            query, key, value = (part.view(1, count, self.heads, -1).transpose(1, 2) for part in parts)
            keys = getattr(self, f"keys{layer}").index_copy_(2, positions, key)
            values = getattr(self, f"values{layer}").index_copy_(2, positions, value)
            mask = torch.arange(keys.shape[2]) <= positions.unsqueeze(1)
            attended = nn.functional.scaled_dot_product_attention(query, keys, values, mask)
            states = states + block.attn.c_proj(attended.transpose(1, 2).flatten(2))
            states = states + block.mlp(block.ln_2(states))
        self.length.add_(count)
        return self.inner.lm_head(body.ln_f(states[:, -1]))


def gpt2() -> Model:
    inner = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    history: list[torch.Tensor] = []

    def without_cache(ids: torch.Tensor) -> Any:
        history.append(ids)
        return inner(torch.cat(history, 1)).logits[:, -1]

    calls = [(torch.randint(50_000, (1, count)),) for count in (128, 1, 1, 64, 2, 1, 129)]
    sizes = {1: Dim("tokens", min=1, max=128)}
    return Model(CachedGpt2(inner, 256), (calls[3][0],), (sizes,), calls[:-1], calls[-1:], without_cache)


MODELS: list[Callable[[], Model]] = [resnet, vit, dinov2, whisper, wav2vec2, bert, distilbert, t5, gpt2]

torch.manual_seed(0)
agreement.write(Path(sys.argv[1]), sys.argv[2], {make.__name__: make for make in MODELS}[sys.argv[2]]())
