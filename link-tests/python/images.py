"""Writes to a folder images of many formats, widths and depths. Beside each is a .npy file with Pillow's pixels."""

import io
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

SIZES = [(1, 1), (2, 3), (3, 2), (5, 4), (8, 8), (17, 9), (31, 5), (32, 33), (67, 21)]
random = np.random.default_rng(0)

# Each form has Pillow's name for the format, the modes that are written in it, and the options.
FORMS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "plain.png": ("PNG", "1 L LA P RGB RGBA", {}),
    "two-bits.png": ("PNG", "P4", {"bits": 2}),
    "four-bits.png": ("PNG", "P16", {"bits": 4}),
    "plain.bmp": ("BMP", "1 L P RGB RGBA", {}),
    "plain.gif": ("GIF", "L P P4", {"interlace": False}),
    "interlaced.gif": ("GIF", "P", {"interlace": True}),
    "plain.tga": ("TGA", "L LA P RGB RGBA", {}),
    "packed.tga": ("TGA", "L LA P RGB RGBA", {"compression": "tga_rle"}),
    "top-first.tga": ("TGA", "L RGB", {"orientation": 1}),
    "plain.pnm": ("PPM", "1 L RGB", {}),
    "full.jpg": ("JPEG", "L RGB CMYK", {"quality": 95, "subsampling": 0}),
    "subsampled.jpg": ("JPEG", "RGB", {"quality": 95, "subsampling": 2}),
    "progressive.jpg": ("JPEG", "L RGB", {"quality": 95, "subsampling": 0, "progressive": True}),
    "restarts.jpg": ("JPEG", "RGB", {"quality": 95, "subsampling": 0, "restart_marker_blocks": 2}),
}


def picture(width: int, height: int, mode: str, is_smooth: bool) -> Image.Image:
    """Makes an image. The mode P4 is a palette of four colours. JPEG decoders agree only on smooth images."""
    rows, columns, channels = np.indices((height, width, 4))
    smooth = 128 + 100 * np.sin(rows / 19 + columns / 23 + channels)
    image = Image.fromarray((smooth if is_smooth else random.integers(256, size=smooth.shape)).astype(np.uint8))
    if mode.startswith("P"):
        return image.convert("RGB").quantize(int(mode[1:] or 256))
    return image.convert(mode)


def saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def small_bmp(width: int, height: int, bits: int) -> bytes:
    """Returns a BMP file of a depth that Pillow reads, but does not write."""
    palette: bytes = random.bytes(4 << bits) if bits < 16 else b""
    rows: bytes = random.bytes((width * bits + 31) // 32 * 4 * abs(height))
    start = 54 + len(palette)
    header = struct.pack("<2sI4xIIiiHHII16x", b"BM", start + len(rows), start, 40, width, height, 1, bits, 0, len(rows))
    return header + palette + rows


def files(width: int, height: int) -> Iterator[tuple[str, bytes]]:
    for form, (kind, modes, options) in FORMS.items():
        for mode in modes.split():
            yield f"{mode}-{form}", saved(picture(width, height, mode, kind == "JPEG"), kind, **options)
    for bits in (1, 4, 16):
        yield f"{bits}-bits.bmp", small_bmp(width, height, bits)
        yield f"{bits}-bits-top-first.bmp", small_bmp(width, -height, bits)
    header = struct.pack("<3B9xHHBB", 0, 0, 2, width, height, 16, 0)
    footer = bytes(8) + b"TRUEVISION-XFILE.\0"
    yield "16-bits.tga", header + random.bytes(2 * width * height) + footer

    # A first level that looks like a space or a comment must not be taken for a part of the header.
    for first in b"\t\n\r #":
        for magic, channels in ((5, 1), (6, 3)):
            levels = bytes([first]) + random.bytes(width * height * channels - 1)
            yield f"P{magic}-from-{first}.pnm", f"P{magic}\n{width} {height}\n255\n".encode() + levels

    photo = picture(width, height, "RGB", True)
    thumbnail = saved(photo.resize((2, 2)), "JPEG")
    yield "with-thumbnail.jpg", saved(photo, "JPEG", quality=95, subsampling=0, comment=thumbnail)
    yield "with-trailer.jpg", saved(photo, "JPEG", quality=95, subsampling=0) + b"\xff\xda more data"


for width, height in SIZES:
    for name, content in files(width, height):
        path = Path(sys.argv[1], f"{width}x{height}-{name}")
        path.write_bytes(content)
        np.save(f"{path}.npy", np.asarray(Image.open(path).convert("RGB")).transpose(2, 0, 1).copy())
