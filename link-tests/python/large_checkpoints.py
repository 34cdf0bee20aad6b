"""Writes to a folder a checkpoint of 1 GB, and one of 100,000 tensors."""

import sys

import torch

torch.save({f"layers.{index}.weight": torch.ones(1000, 1000) for index in range(250)}, f"{sys.argv[1]}/large.pt")
torch.save({f"layers.{index}.bias": torch.ones(16) for index in range(100_000)}, f"{sys.argv[1]}/many.pt")
