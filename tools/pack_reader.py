"""Reads whole frames and patches, as docs/format.md says. It needs NumPy and Pillow."""

import io
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
import tomllib
from PIL import Image

WITHDRAWN_CODEC, JPEG_CODEC, PATCH_CODEC, LAYERED_CODEC = range(4)
# A plane is a NumPy array with a row of samples for each row of pixels.
Plane = Any


@dataclass(frozen=True)
class Extent:
    shard: Path
    offset: int
    length: int

    def read(self) -> bytes:
        with self.shard.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.length)


@dataclass(frozen=True)
class Frame:
    own: Extent
    plate: Extent | None
    is_layered: bool

    def luma(self) -> Plane:
        if self.is_layered:
            raise ValueError("only the plate of a layered frame can be read")
        if self.plate is None:
            return luma_of(self.own.read())
        picture, patch = luma_of(self.plate.read()), self.own.read()
        count, at = struct.unpack_from("<2H", patch)
        at += 4
        for _ in range(count):
            left, top, length = struct.unpack_from("<2HI", patch, at)
            piece = luma_of(patch[at + 8 : at + 8 + length])
            picture[top : top + piece.shape[0], left : left + piece.shape[1]] += 2 * (piece - 128)
            at += 8 + length
        return picture.clip(0, 255)


def luma_of(jpeg: bytes) -> Plane:
    image = Image.open(io.BytesIO(jpeg))
    image.draft("L", image.size)
    return numpy.array(image, dtype=numpy.int32)


def sections(path: Path) -> dict[str, bytes]:
    file = path.read_bytes()
    count = struct.unpack_from("<I", file, 12)[0]
    table = struct.iter_unpack("<8s2Q8x", file[32 : 32 + 32 * count])
    return {tag.rstrip(b"\0").decode(): file[at : at + length] for tag, at, length in table}


def read_tier(pack: Path, name: str) -> dict[int, Frame]:
    tiers = tomllib.loads((pack / "manifest.toml").read_text())["tiers"]
    number = next(tier["first_segment"] for tier in tiers if tier["name"] == name)
    folder = pack / "tiers" / name
    frames: dict[int, Frame] = {}
    while (path := folder / f"{number:08}.index").exists():
        segment = sections(path)
        for at, entry in enumerate(struct.iter_unpack("<5I2H", segment["entries"])):
            frame, shard, offset, length, _, codec, _ = entry
            file, plate = folder / f"{shard:08}.shard", None
            if codec in (PATCH_CODEC, LAYERED_CODEC):
                plate = Extent(file, *struct.unpack_from("<2I", segment["plates"], 12 * at))
            elif codec == WITHDRAWN_CODEC:
                frames.pop(frame, None)
                continue
            elif codec != JPEG_CODEC:
                raise ValueError(f"{path}: frame {frame} has the unknown codec {codec}")
            frames[frame] = Frame(Extent(file, offset, length), plate, codec == LAYERED_CODEC)
        number += 1
    return frames
