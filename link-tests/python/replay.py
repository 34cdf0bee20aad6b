"""Runs PyTorch's own operator samples, and has each ATen call that they make repeated through tensorlink-sys."""

import argparse
import collections
import contextlib
import json
import random
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import wire

REQUIRED = 600
DTYPES = [torch.float32, torch.int64, torch.complex64, torch.bfloat16, torch.bool]


def read_exclusions() -> dict[str, str]:
    lines = Path(__file__).with_name("exclusions.txt").read_text().splitlines()
    pairs = (line.split(": ", 1) for line in lines if line and not line.startswith("#"))
    return {name: reason for names, reason in pairs for name in names.split()}


def compare(actual: Any, expected: Any) -> None:
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    elif expected is None or actual is None:
        assert actual is expected, f"{actual} is not {expected}"
    else:
        assert type(actual) is type(expected), f"{type(actual)} is not {type(expected)}"
        torch.testing.assert_close(actual, expected, equal_nan=True)


@contextlib.contextmanager
def lazy_views() -> Iterator[None]:
    """A dispatch mode turns these keys off, and an operator that conjugates within would then be wrong in Python."""
    with contextlib.ExitStack() as stack:
        for key in (torch._C.DispatchKey.Conjugate, torch._C.DispatchKey.Negative, torch._C.DispatchKey.ZeroTensor):
            stack.enter_context(torch._C._SetExcludeDispatchKeyGuard(key, False))
        yield


class Replay(TorchDispatchMode):
    def __init__(self, program: list[str]) -> None:
        super().__init__()
        self.program = program
        self.start()
        self.exclusions = read_exclusions()
        self.agreed: collections.Counter[str] = collections.Counter()
        self.excluded: set[str] = set()
        self.failures: dict[str, str] = {}
        self.sample = ""

    def start(self) -> None:
        self.process = subprocess.Popen(self.program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={})

    def ask(self, request: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        reply = self.process.stdout.readline()
        if not reply:
            status = self.process.wait()
            self.start()
            raise RuntimeError(f"the program ended with status {status}")
        return json.loads(reply)

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name, parameters = kwargs or {}, op.name(), op._schema.arguments
        if name in self.exclusions or name.split(".")[0] in self.exclusions:
            self.excluded.add(name)
            return op(*args, **kwargs)
        given = dict(zip((parameter.name for parameter in parameters), args, strict=False)) | kwargs
        written = [it.name for it in parameters if it.alias_info and it.alias_info.is_write and it.name in given]
        encoder = wire.Encoder()
        with self.judged(name):
            arguments = [encoder.encode(given[it.name]) if it.name in given else wire.DEFAULT for it in parameters]
        # Samples draw their own numbers between calls, so each call leaves the generator as it was.
        state = torch.get_rng_state()
        torch.default_generator.manual_seed(1)
        try:
            with lazy_views():
                result = op(*args, **kwargs)
        finally:
            torch.set_rng_state(state)
        if name not in self.failures:
            with self.judged(name):
                request = wire.call(name, *arguments) | {"storages": encoder.storages}
                reply = self.ask(request | {"inference": torch.is_inference_mode_enabled()})
                assert "error" not in reply, reply["error"]
                count = len(op._schema.returns)
                compare(wire.decode(reply["results"]), wire.plain([result] if count == 1 else result or []))
                compare(wire.decode(reply["written"]), wire.plain([given[name] for name in written]))
                self.agreed[name] += 1
        return result

    @contextlib.contextmanager
    def judged(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the sample's own errors are ignored, and these must not be.
            self.failures.setdefault(name, f"in {self.sample}: {error}")


def forms(info: Any, sample: Any) -> Iterator[Callable[[], Any]]:
    """The ways to run one sample. Inference mode shows the operators that are otherwise taken apart first."""

    def plain(function: Any, **more: Any) -> Any:
        first, args, kwargs = tree_map_only(torch.Tensor, copy, (sample.input, sample.args, sample.kwargs))
        return function(first, *args, **kwargs, **more)

    def copy(tensor: torch.Tensor) -> torch.Tensor:
        with torch._C._DisableTorchDispatch():
            return tensor.detach().clone() if tensor.requires_grad else tensor

    def with_out() -> Any:
        return plain(info, out=tree_map_only(torch.Tensor, torch.zeros_like, plain(info)))

    def in_place() -> Any:
        return info.inplace_variant(sample.input.detach().clone(), *sample.args, **sample.kwargs)

    def backward() -> None:
        outputs = tree_leaves(info(sample.input, *sample.args, **sample.kwargs))
        outputs = [output for output in outputs if isinstance(output, torch.Tensor) and output.requires_grad]
        torch.autograd.backward(outputs, [torch.ones_like(output) for output in outputs])

    yield backward
    yield torch.inference_mode()(with_out if info.supports_out else lambda: plain(info))
    if info.inplace_variant:
        yield torch.inference_mode()(in_place)


def run(replay: Replay, dtype: torch.dtype, per_operator: int | None) -> None:
    for info in op_db:
        if dtype not in info.supported_dtypes("cpu"):
            continue
        torch.manual_seed(0)
        has_grad = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
        samples = list(info.sample_inputs("cpu", dtype, requires_grad=has_grad))
        if per_operator is not None:
            samples = random.Random(info.full_name).sample(samples, min(per_operator, len(samples)))
        replay.sample = f"{info.full_name} on {dtype}"
        for form in (form for sample in samples for form in forms(info, sample)):
            # Not every sample has every form. The calls that Python refuses are not replayed.
            with contextlib.suppress(Exception), replay:
                form()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every sample in five dtypes, and not one in float32")
    parser.add_argument("program", nargs="+", help="the program of fixtures/replay")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    replay = Replay(options.program)
    for dtype in DTYPES if options.all else DTYPES[:1]:
        run(replay, dtype, None if options.all else 1)
    for name, why in sorted(replay.failures.items()):
        print(f"FAILED {name} {why}")
    agreed = replay.agreed.keys() - replay.failures.keys()
    print(
        f"{len(agreed)} overloads agree in {replay.agreed.total()} calls; "
        f"{len(replay.failures)} differ; {len(replay.excluded)} are excluded"
    )
    return int(bool(replay.failures) or len(agreed) < REQUIRED)


sys.exit(main())
