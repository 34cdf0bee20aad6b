"""Writes the files that PyTorch's own build generates: with its generator, and from its CMake templates."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import contents
from variants import Variant

TEMPLATES = [
    "ATen/Config.h",
    "ATen/cuda/CUDAConfig.h",
    "c10/cuda/impl/cuda_cmake_macros.h",
    "c10/macros/cmake_macros.h",
    "caffe2/core/macros.h",
    "torch/csrc/api/include/torch/version.h",
]


def _settings(variant: Variant) -> dict[str, str]:
    """Returns the variables of CMake that are set. Every other option is off."""
    parts = ["TORCH_VERSION_MAJOR", "TORCH_VERSION_MINOR", "TORCH_VERSION_PATCH"]
    values = dict(zip(parts, contents.VERSION.split("."))) | {"TORCH_VERSION": contents.VERSION}
    if variant.blas is None:
        return values | {"AT_PARALLEL_NATIVE": "1"}
    values |= {"CMAKE_BUILD_TYPE": "Release", "AT_PARALLEL_OPENMP": "1", "USE_OPENMP": "ON"}
    values |= {"BLAS_INFO": variant.blas, "AT_BUILD_WITH_BLAS": "1", "AT_MKL_ENABLED": str(int(variant.blas == "mkl"))}
    return values


def _fill_templates(tree: Path, values: dict[str, str]) -> None:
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


def _entries(tree: Path, variant: Variant) -> list[str]:
    """Returns the slice's operators of `native_functions.yaml`, in which each entry starts a line with `- func:`."""
    declarations = (tree / "ATen/native/native_functions.yaml").read_text(encoding="utf-8")
    entries = re.split(r"^(?=- func: )", declarations, flags=re.MULTILINE)[1:]
    return [entry for entry in entries if _operator(entry) in contents.operators(variant)]


def _operator(entry: str) -> str:
    return entry.removeprefix("- func: ").split("(")[0]


def _root_name(entry: str) -> str:
    return _operator(entry).split(".")[0].rstrip("_")


def _write_sources(tree: Path, packages: Path, entries: list[str], target: Path) -> None:
    short = tree / "generated/short"
    shutil.copytree(tree / "ATen/templates", short / "templates", dirs_exist_ok=True)
    (short / "native").mkdir(exist_ok=True)
    shutil.copy(tree / "ATen/native/tags.yaml", short / "native")
    (short / "native/native_functions.yaml").write_text("".join(entries), encoding="utf-8")
    _run_generator(tree, packages, "sources", short, target)


def _write_shards(tree: Path, packages: Path, entries: list[str]) -> None:
    """Later releases deal operators out to the parts of a member by their name, so all overloads stay together."""
    generated, roots = tree / "generated", sorted({_root_name(entry) for entry in entries})
    for key, count in contents.SHARDS.items():
        for shard in range(count):
            own = [entry for entry in entries if _root_name(entry) in roots[shard::count]]
            _write_sources(tree, packages, own, generated / "shard")
            (generated / f"shard/Register{key}.cpp").replace(generated / f"Register{key}_{shard}.cpp")


def everything(tree: Path, packages: Path, variant: Variant) -> None:
    """The headers declare every operator, so that any source file compiles. The sources define only the slice's."""
    _fill_templates(tree, _settings(variant))
    _run_generator(tree, packages, "headers", tree / "ATen", tree / "ATen")
    entries = _entries(tree, variant)
    _write_sources(tree, packages, entries, tree / "generated")
    if variant.is_split:
        _write_shards(tree, packages, entries)
