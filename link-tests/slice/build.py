"""Usage: build.py INSTALL VARIANT COMPILER JOBS [TOOLKIT]

Builds a slice of static PyTorch as the folder INSTALL. A run that was interrupted goes on where it was.
TOOLKIT is a conda prefix with nvcc and the headers of MKL and CUDA, for the variant that has those.
"""

import fcntl
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import archives
import contents
import download
import generate
from commands import Commands
from variants import VARIANTS


def once(work: Path, name: str, doing: str, step: Callable[[], object]) -> None:
    marker = work / f"{name}.done"
    if not marker.exists():
        print(f"slice: {doing}", file=sys.stderr)
        step()
        marker.touch()


def install_headers(tree: Path, include: Path) -> None:
    for header in tree.rglob("*.h"):
        target = include / header.relative_to(tree)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(header, target)


def build(work: Path, commands: Commands, jobs: int) -> Path:
    """Gives the finished install, which is a folder in `work`."""
    tree, packages, install = work / "tree", work / "packages", work / "install"
    lib, own = install / "lib", Path(__file__).with_name("cxx")
    variant = commands.variant
    once(work, "sources", "fetching PyTorch's source", lambda: download.sources(work, tree))
    once(work, "packages", "fetching NVIDIA's headers", lambda: download.packages(packages))
    once(work, "generated", "running PyTorch's code generator", lambda: generate.everything(tree, packages, variant))
    once(work, "own", "compiling", lambda: shutil.copytree(own, work / "own", dirs_exist_ok=True))
    archives.compile_all(work, commands, jobs)

    shutil.rmtree(install, ignore_errors=True)
    lib.mkdir(parents=True)
    archives.pack(work, commands, lib)
    shutil.copy(packages / "nvidia/cuda_runtime/lib/libcudart.so.12", lib)
    install_headers(tree, install / "include")
    files = [unit for units in contents.archives(variant).values() for unit in units]
    holds = {"format": 1, "operators": contents.operators(variant), "files": files}
    (install / "slice.json").write_text(json.dumps(holds, indent=2) + "\n", encoding="utf-8")
    return install


def main(install: Path, commands: Commands, jobs: int, toolkit: Path | None) -> None:
    install.parent.mkdir(parents=True, exist_ok=True)
    with install.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not install.exists():
            work = install.with_suffix(".work")
            work.mkdir(exist_ok=True)
            if toolkit and not (work / "toolkit").is_symlink():
                (work / "toolkit").symlink_to(toolkit)
            build(work, commands, jobs).rename(install)
            shutil.rmtree(work)


if __name__ == "__main__":
    folder, name, compiler, count, *rest = sys.argv[1:]
    try:
        main(Path(folder).absolute(), Commands(VARIANTS[name], compiler), int(count), Path(rest[0]) if rest else None)
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
