"""Uses the example `softclip`, after importing the modules that the arguments name, in their order."""

import ctypes
import importlib
import importlib.util
import sys
from pathlib import Path

for name in sys.argv[1:]:
    if name == "native":
        # The package imports torch first, so only this way has its library load libtorch.
        spec = importlib.util.find_spec("softclip")
        assert spec and spec.origin
        ctypes.CDLL(str(Path(spec.origin).with_name("_native.abi3.so")))
    else:
        importlib.import_module(name)
torch = importlib.import_module("torch")
softclip = torch.ops.softclip.softclip.default

torch.manual_seed(0)
for x in [torch.randn(3, 4), torch.randn(5, 2).t(), torch.randn(()), torch.randn(0, 2), torch.randn(1).expand(3)]:
    ours, theirs = x.detach().requires_grad_(), x.detach().requires_grad_()
    result, expected = softclip(ours, 0.5), 0.5 * torch.tanh(theirs / 0.5)
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(torch.autograd.grad(result.sum(), ours), torch.autograd.grad(expected.sum(), theirs))
checks = torch.library.opcheck(softclip, (torch.randn(5, 2).t().requires_grad_(), 0.5))
print(f"fact opcheck={len(checks)} {' '.join(set(checks.values()))}")

for key, arguments in {"panic": (torch.ones(1), -1.0), "refusal": (torch.ones(1).long(), 1.0)}.items():
    try:
        softclip(*arguments)
    except RuntimeError as error:
        print(f"fact {key}={error}")
print(f"fact release={torch.__version__.split('+')[0]}")
maps = Path("/proc/self/maps").read_text().splitlines()
print(f"fact copies={len({line[line.index('/') :] for line in maps if line.endswith('/libc10.so')})}")
