"""Runs the export of the example `embedding-service`, and writes what the model gives for 32 sentences in Python."""

import json
import runpy
import sys
from pathlib import Path

import torch
import transformers

export = runpy.run_path(
    str(Path(__file__).parents[2] / "examples/embedding-service/export_model.py"), run_name="__main__"
)
texts = [f"Linker {count} drops {'très ' * count}many backends." for count in range(31)] + ["word " * 400]
tokenizer = transformers.AutoTokenizer.from_pretrained(export["NAME"])
tokens = tokenizer(texts, padding=True, truncation=True, max_length=export["MAX_TOKENS"], return_tensors="pt")
with torch.no_grad():
    embeddings = export["Embedder"]().eval()(tokens["input_ids"], tokens["attention_mask"])
Path(sys.argv[1], "expected.json").write_text(json.dumps({"texts": texts, "embeddings": embeddings.tolist()}))
