"""Fetches the slice's sources, each by its checksum, and unpacks the parts that are needed."""

import hashlib
import http.client
import os
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

MIRROR_SETTING = "TENSORLINK_TEST_MIRROR"
DEFAULT_MIRROR = "https://deb.debian.org/debian"

# Two upstream tarballs of Debian 13: the path on a mirror, the SHA-256, and the folders to take, with their new names.
TARBALLS = [
    (
        "pool/main/p/pytorch/pytorch_2.6.0+dfsg.orig.tar.xz",
        "099a9601bc40d67656e75735c44abedb0fbe92d08817852ab7472eebb7e6ddff",
        {"aten/src/ATen": "ATen", "c10": "c10", "caffe2": "caffe2", "torch": "torch", "torchgen": "torchgen"},
    ),
    (
        "pool/main/f/fmtlib/fmtlib_10.1.1+ds1.orig.tar.gz",
        "7000f214d2628f04174822f8048c573f1608194408d7931121595a03f1c18a17",
        {"include/fmt": "fmt"},
    ),
]


def _fetch(path: str, checksum: str, folder: Path) -> Path:
    file = folder / Path(path).name
    if file.exists():
        return file
    url = f"{os.environ.get(MIRROR_SETTING, '').strip().rstrip('/') or DEFAULT_MIRROR}/{path}"
    advice = f"  help: run this again, or set {MIRROR_SETTING} to the address of another mirror of Debian"
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            data = response.read()
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"error: cannot download {url}\n  reason: {error}\n{advice}")
    found = hashlib.sha256(data).hexdigest()
    if found != checksum:
        sys.exit(f"error: {url} is not the expected file\n  its SHA-256: {found}\n  expected: {checksum}\n{advice}")
    partial = file.with_name("partial")
    partial.write_bytes(data)
    return partial.replace(file)


def sources(downloads: Path, tree: Path) -> None:
    """Fills `tree` with PyTorch's sources and fmt's headers, laid out as their `#include` lines name them."""
    for path, checksum, folders in TARBALLS:
        with tarfile.open(_fetch(path, checksum, downloads)) as archive:
            for member in archive:
                name = Path(*Path(member.name).parts[1:])
                old = next((old for old in folders if name.is_relative_to(old)), None)
                if old and member.isfile() and (content := archive.extractfile(member)):
                    target = tree / folders[old] / name.relative_to(old)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(content.read())


def packages(folder: Path) -> None:
    """Installs NVIDIA's headers and CUDA runtime by checksum, and the two packages that the generator imports."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir", "--no-compile", "--no-deps"]
    pip += ["--no-user", "--upgrade", "--target", str(folder)]
    settings = {**os.environ, "PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}
    for wanted in (["-r", str(Path(__file__).with_name("nvidia.txt"))], ["pyyaml==6.0.*", "typing-extensions==4.*"]):
        subprocess.run(pip + wanted, check=True, env=settings)
