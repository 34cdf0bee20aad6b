"""Usage: build.py INSTALL COMPILER JOBS

Builds a slice of static PyTorch as the folder INSTALL. A run that was interrupted goes on where it was.
"""

import fcntl
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import archives
import download
import generate
from contents import ARCHIVES, OPERATORS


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


def build(work: Path, compiler: str, jobs: int) -> Path:
    """Gives the finished install, which is a folder in `work`."""
    tree, packages, install = work / "tree", work / "packages", work / "install"
    lib, own = install / "lib", Path(__file__).with_name("cxx")
    work.mkdir(parents=True, exist_ok=True)
    once(work, "sources", "fetching PyTorch's source", lambda: download.sources(work, tree))
    once(work, "packages", "fetching NVIDIA's headers", lambda: download.packages(packages))
    once(work, "generated", "running PyTorch's code generator", lambda: generate.everything(tree, packages))
    once(work, "own", "compiling", lambda: shutil.copytree(own, work / "own", dirs_exist_ok=True))
    archives.compile_all(work, compiler, jobs)

    shutil.rmtree(install, ignore_errors=True)
    lib.mkdir(parents=True)
    archives.pack(work, compiler, lib)
    shutil.copy(packages / "nvidia/cuda_runtime/lib/libcudart.so.12", lib)
    install_headers(tree, install / "include")
    files = [unit for units in ARCHIVES.values() for unit in units]
    holds = {"format": 1, "operators": OPERATORS, "files": files}
    (install / "slice.json").write_text(json.dumps(holds, indent=2) + "\n", encoding="utf-8")
    return install


def main(install: Path, compiler: str, jobs: int) -> None:
    install.parent.mkdir(parents=True, exist_ok=True)
    with install.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not install.exists():
            work = install.with_suffix(".work")
            build(work, compiler, jobs).rename(install)
            shutil.rmtree(work)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]).absolute(), sys.argv[2], int(sys.argv[3]))
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
