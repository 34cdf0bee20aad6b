"""Copies the files of the model of the example `embedding-service` that rust-bert reads."""

import runpy
import sys
from pathlib import Path

import huggingface_hub

name = runpy.run_path(str(Path(__file__).parents[2] / "examples/embedding-service/export_model.py"))["NAME"]
configurations = ["modules", "config", "1_Pooling/config", "tokenizer_config", "sentence_bert_config"]
for file in [f"{stem}.json" for stem in configurations] + ["vocab.txt", "model.safetensors"]:
    copy = Path(sys.argv[1], file)
    copy.parent.mkdir(exist_ok=True)
    copy.symlink_to(huggingface_hub.hf_hub_download(name, file))
