"""`conversations.py FOLDER PROMPT...` copies distilgpt2's tokenizer, and writes how the model continues each prompt."""

import json
import shutil
import sys
from pathlib import Path

import huggingface_hub
import transformers

NAME = "distilbert/distilgpt2"
folder = Path(sys.argv[1])
for file in ("vocab.json", "merges.txt"):
    shutil.copy(huggingface_hub.hf_hub_download(NAME, file), folder / file)

tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = transformers.AutoModelForCausalLM.from_pretrained(NAME).eval()
texts = []
for prompt in sys.argv[2:]:
    tokens = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=24, do_sample=False)
    texts.append(tokenizer.decode(tokens[0], clean_up_tokenization_spaces=False))
(folder / "expected.json").write_text(json.dumps(texts))
