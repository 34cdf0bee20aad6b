"""Compiles the slice, and packs its archives."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import contents
from commands import Commands

# The start of a mangled name in one of PyTorch's namespaces.
PYTORCH_SYMBOL = re.compile(r"_Z(T[A-Z])?N[KRO]*(2at|3c10|5torch|6caffe2)")


def _run(work: Path, command: list[str]) -> str:
    return subprocess.run(command, check=True, cwd=work, stdout=subprocess.PIPE, text=True).stdout


def _compile(work: Path, command: list[str], output: str) -> None:
    """An output gets its name only when it is whole, so an interrupted build goes on where it was."""
    if not (work / output).exists():
        (work / output).parent.mkdir(parents=True, exist_ok=True)
        _run(work, [*command, "-o", f"{output}.partial"])
        (work / f"{output}.partial").replace(work / output)


def _object(unit: str) -> str:
    return f"objects/{unit}.o"


def compile_all(work: Path, commands: Commands, jobs: int) -> None:
    archives = contents.archives(commands.variant)
    # Both g++ and clang++ take `NAME.gch` in place of a header that is named with `-include`.
    headers = {name: "own/c10.hpp" if name.startswith("c10") else "own/aten.hpp" for name in archives}
    header_steps = [(commands.of_header(header), f"{header}.gch") for header in sorted(set(headers.values()))]
    unit_steps = [
        (commands.of_unit(unit, headers[name]), _object(unit)) for name, units in archives.items() for unit in units
    ]
    pool = ThreadPoolExecutor(jobs)
    try:
        for steps in (header_steps, unit_steps):
            running = [pool.submit(_compile, work, *step) for step in steps]
            for done, step in enumerate(as_completed(running), 1):
                step.result()
                if done % 10 == 0 or done == len(unit_steps):
                    print(f"slice: {done} of {len(steps)} files are compiled", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)


def _absent(work: Path, archives: dict[str, list[str]]) -> list[str]:
    """The symbols of PyTorch that the slice's files refer to, but that are defined in files which it leaves out."""
    objects = [_object(unit) for units in archives.values() for unit in units]
    symbols = [line.split()[:2] for line in _run(work, ["nm", "-P", "-g", *objects]).splitlines() if " " in line]
    needed = {name for name, kind in symbols if kind == "U"} - {name for name, kind in symbols if kind not in "Uw"}
    return sorted(filter(PYTORCH_SYMBOL.match, needed))


def pack(work: Path, commands: Commands, lib: Path) -> None:
    """Writes the archives into `lib`. Each absent function becomes one that throws its own name, so that they link."""
    archives = contents.archives(commands.variant)
    lines = ['#include "absent.hpp"', *(f"ABSENT({name})" for name in _absent(work, archives))]
    (work / "own/absent.cpp").write_text("\n".join(lines) + "\n", encoding="utf-8")
    _compile(work, commands.of_own("own/absent.cpp"), _object("absent.cpp"))
    for name, units in archives.items():
        members = [*units, "absent.cpp"] if name == "c10" else units
        _run(work, ["ar", "qcs", str(lib / f"lib{name}.a"), *map(_object, members)])
