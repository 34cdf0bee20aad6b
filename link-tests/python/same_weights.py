"""Makes and compares files of weights.

`write FILE` saves a tensor of each dtype, `write-with-data FILE` adds plain data, and `compare A B` fails if two differ.
"""

import sys

import safetensors.torch
import torch


def load(path: str) -> object:
    return safetensors.torch.load_file(path) if path.endswith(".safetensors") else torch.load(path, weights_only=True)


def same(first: object, second: object) -> bool:
    if isinstance(first, torch.Tensor) and isinstance(second, torch.Tensor):
        return bool(first.dtype == second.dtype and first.tolist() == second.tolist())
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    return type(first) is type(second) and first == second


if sys.argv[1] == "compare":
    assert same(load(sys.argv[2]), load(sys.argv[3]))
else:
    base = torch.arange(6).reshape(2, 3)
    integers = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.uint16, torch.int32, torch.int64]
    floats = [torch.float8_e4m3fn, torch.float16, torch.bfloat16, torch.float32, torch.float64]
    values: dict[object, object] = {str(dtype): base.to(dtype) for dtype in integers + floats}
    values |= {"view": base.t()[1:], "empty": torch.zeros(0, 2), "scalar": torch.tensor(1.5)}
    if sys.argv[1] == "write-with-data":
        values[None] = [1, -(2**63), 2**63, 0.5, "é", b"\x00\xff", (True, None), 1 + 2j, torch.device("cpu"), {}]
        values["conjugate"] = (base * 1j).conj()
    torch.save(values, sys.argv[2])
