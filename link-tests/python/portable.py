"""Writes a package of two layers that also runs under valgrind, which has no AVX-512."""

import platform
import sys

import torch

from packages import Embedder

ids = torch.ones(1, 9, dtype=torch.long)
options = {"cpp.simdlen": 256, "cpp.march": "x86-64-v3"} if platform.machine() == "x86_64" else {}
exported = torch.export.export(Embedder().eval(), (ids, ids.clone()))
torch._inductor.aoti_compile_and_package(exported, package_path=f"{sys.argv[1]}/model.pt2", inductor_configs=options)
