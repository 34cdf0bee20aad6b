"""Uses the example `twice`, after importing the modules that the arguments name, in their order."""

import importlib
import sys
from pathlib import Path

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}
torch, twice = modules["torch"], modules["twice"]

x = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)
doubled = twice.double(x)
doubled.sum().backward()
print(f"fact result={type(doubled).__name__} {doubled.dtype} {doubled.tolist()} {x.grad.tolist()}")
try:
    twice.double([1.0])
except TypeError as error:
    print(f"fact refusal={error}")
try:
    torch.ones(1, device="cuda")
    print("fact cuda=True")
except RuntimeError as error:
    print(f"fact cuda={'no NVIDIA driver' in str(error)}")

maps = Path("/proc/self/maps").read_text().splitlines()
print("fact copies=" + " ".join(sorted({line[line.index("/") :] for line in maps if line.endswith("/libc10.so")})))
