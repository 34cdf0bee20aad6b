"""Writes the files that PyTorch's own build generates: with its generator, and from its CMake templates."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from contents import OPERATORS, VERSION

TEMPLATES = [
    "ATen/Config.h",
    "c10/cuda/impl/cuda_cmake_macros.h",
    "c10/macros/cmake_macros.h",
    "caffe2/core/macros.h",
    "torch/csrc/api/include/torch/version.h",
]


def _fill_templates(tree: Path) -> None:
    """Turns every option off but PyTorch's own thread pool."""
    values = dict(zip(["TORCH_VERSION_MAJOR", "TORCH_VERSION_MINOR", "TORCH_VERSION_PATCH"], VERSION.split(".")))
    values |= {"TORCH_VERSION": VERSION, "AT_PARALLEL_NATIVE": "1"}
    for name in TEMPLATES:
        text = re.sub(r"#cmakedefine .*", "", (tree / f"{name}.in").read_text(encoding="utf-8"))
        text = re.sub(r"@(\w+)@", lambda found: values.get(found[1], "0"), text)
        text = re.sub(r"\$\{(\w+)\}", lambda found: values.get(found[1], ""), text)
        (tree / name).write_text(text, encoding="utf-8")


def _run_generator(tree: Path, packages: Path, part: str, source: Path, target: Path) -> None:
    command = [sys.executable, "-m", "torchgen.gen", "--per-operator-headers", "--generate", part]
    command += ["-s", str(source), "-d", str(target), "--aoti-install-dir", str(tree / "generated/aoti")]
    # The shim for compiled models is written from the list of operators, so it must not be compared with the full one.
    command += ["--update-aoti-c-shim"]
    # The tree's generator must come before that of any torch which this Python has.
    search_path = os.pathsep.join([".", os.path.relpath(packages, tree)])
    subprocess.run(command, check=True, cwd=tree, env={**os.environ, "PYTHONPATH": search_path})


def _shorten(declarations: str) -> str:
    """Keeps the slice's operators of `native_functions.yaml`, in which each entry starts a line with `- func:`."""
    entries = re.split(r"^(?=- func: )", declarations, flags=re.MULTILINE)[1:]
    return "".join(entry for entry in entries if entry.removeprefix("- func: ").split("(")[0] in OPERATORS)


def everything(tree: Path, packages: Path) -> None:
    """The headers declare every operator, so that any source file compiles. The sources define only the slice's."""
    _fill_templates(tree)
    aten, short = tree / "ATen", tree / "generated/short"
    _run_generator(tree, packages, "headers", aten, aten)
    shutil.copytree(aten / "templates", short / "templates", dirs_exist_ok=True)
    (short / "native").mkdir(exist_ok=True)
    shutil.copy(aten / "native/tags.yaml", short / "native")
    declarations = (aten / "native/native_functions.yaml").read_text(encoding="utf-8")
    (short / "native/native_functions.yaml").write_text(_shorten(declarations), encoding="utf-8")
    _run_generator(tree, packages, "sources", short, tree / "generated")
