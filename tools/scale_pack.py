#!/usr/bin/env python3
"""Makes a pack of any size for benchmarks, with sparse shards so that it needs little disk.

Its frames are the given JPEG with its rows of blocks shuffled: each is distinct and costs the same
to decode. Play branches three ways on every tick and stays among the real frames, which are spread
evenly over all the shards. All remaining frames are holes, so `verify` calls the pack damaged.
"""

import argparse
import json
import math
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import wave
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SHARD_BYTES = 1 << 30
ENTRY = struct.Struct("<5I2H")
JPEG_CODEC = 1


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


@dataclass
class Photograph:
    """A JPEG as Mutoscope stores it, cut at its restart markers."""

    width: int
    height: int
    header: bytes
    rows: list[bytes]

    def shuffled(self, seed: int) -> bytes:
        # The last row may be a partial one.
        rows = random.Random(seed).sample(self.rows[:-1], len(self.rows) - 1)
        marked = (row + bytes([0xFF, 0xD0 + at % 8]) for at, row in enumerate(rows))
        return b"".join([self.header, *marked, self.rows[-1]])


def import_one(mutoscope: str, jpeg: Path, pack: Path) -> tuple[int, int]:
    """Makes a pack of this frame alone, with its sources beside it. Returns the frame's size."""
    shutil.copyfile(jpeg, pack.with_name("frame.jpg"))
    table = pack.with_name("table.csv")
    table.write_text("state,frame,on_none\na,frame.jpg,a\n")
    tier = json.loads(run(mutoscope, "import", table, "-o", pack, "--json"))["tiers"][0]
    return tier["width"], tier["height"]


def load(mutoscope: str, jpeg: Path) -> Photograph:
    with tempfile.TemporaryDirectory() as folder:
        width, height = import_one(mutoscope, jpeg, Path(folder, "one.muto"))
        stored = next(Path(folder).rglob("*.shard")).read_bytes()
    scan = stored.rindex(b"\xff\xda") + 2
    scan += int.from_bytes(stored[scan : scan + 2], "big")
    rows = re.split(rb"\xff[\xd0-\xd7]", stored[scan:])
    if len(rows) < 10:
        sys.exit(f"{jpeg}: is too small to make distinct frames from")
    return Photograph(width, height, stored[:scan], rows)


def table_rows(states: int, real: list[int]) -> Iterator[str]:
    dice, places = random.Random(1), {state: at for at, state in enumerate(real)}
    yield "state,on_none,on_left,on_right,sound\n"
    for state in range(states):
        if state in places:
            targets = dice.sample(real, 3)
        else:
            targets = [(state + step) % states for step in (1, 2, 3)]
        sound = "ping.wav" if places.get(state, 1) % 10 == 0 else ""
        yield f"{state},{targets[0]},{targets[1]},{targets[2]},{sound}\n"


def make_graph(mutoscope: str, pack: Path, states: int, real: list[int], fps: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with wave.open(str(Path(folder, "ping.wav")), "wb") as sound:
            sound.setparams((1, 2, 48_000, 0, "NONE", ""))
            sound.writeframes(
                b"".join(struct.pack("<h", int(3000 * math.sin(at / 9))) for at in range(4800))
            )
        with Path(folder, "table.csv").open("w") as table:
            table.writelines(table_rows(states, real))
        run(mutoscope, "import", Path(folder, "table.csv"), "-o", pack, "--fps", fps)


def container(sections: dict[bytes, bytes]) -> bytes:
    offset, table = 32 + 32 * len(sections), b""
    for tag, body in sections.items():
        table += struct.pack("<8s2Q2I", tag, offset, len(body), 0, zlib.crc32(body))
        offset += len(body)
    header = struct.pack("<8s2IQI", b"MUTOINDX", 1, len(sections), offset, 0)
    return b"".join(
        [header, struct.pack("<I", zlib.crc32(header + table)), table, *sections.values()]
    )


def add_tier(
    pack: Path, name: str, photograph: Photograph, slots: list[int], real: list[int], least: float
) -> None:
    """`slots` gives each frame's place in the shards, and `real` the places that are written.

    The places are spread out until they take `least` bytes.
    """
    folder, length = pack / "tiers" / name, len(photograph.shuffled(0))
    folder.mkdir(parents=True)
    count = max(slots) + 1
    stride = min(max(length, math.ceil(least / count)), SHARD_BYTES)
    per_shard = SHARD_BYTES // stride

    def place(slot: int) -> tuple[int, int]:
        return 1 + slot // per_shard, slot % per_shard * stride

    shards, checksums, entries = bytearray(), {}, bytearray()
    for first in range(0, count, per_shard):
        shard, size = place(first)[0], min(per_shard, count - first) * stride
        with (folder / f"{shard:08}.shard").open("wb") as file:
            file.truncate(size)
        shards += struct.pack("<4I", shard, size, 0, 1)
    for slot in real:
        (shard, offset), jpeg = place(slot), photograph.shuffled(slot)
        with (folder / f"{shard:08}.shard").open("r+b") as sparse:
            sparse.seek(offset)
            sparse.write(jpeg)
        checksums[slot] = zlib.crc32(jpeg)
    for frame, slot in enumerate(slots):
        entries += ENTRY.pack(frame, *place(slot), length, checksums.get(slot, 0), JPEG_CODEC, 0)
    index = container({b"entries": bytes(entries), b"shards": bytes(shards)})
    (folder / "00000001.index").write_bytes(index)
    with (pack / "manifest.toml").open("a") as manifest:
        manifest.write(f'\n[[tiers]]\nname = "{name}"\nfirst_segment = 1\n')
        manifest.write(f"width = {photograph.width}\nheight = {photograph.height}\n")
    gigabytes, files = count * stride / 1e9, len(shards) // 16
    print(f"{name}: {gigabytes:.1f} GB in {files} shards, with {len(real)} real frames")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path, help="the folder to make")
    parser.add_argument("jpegs", nargs="+", type=Path, help="one for each tier, the best first")
    parser.add_argument("--states", type=int, default=861_903)
    parser.add_argument("--real", type=int, default=4000, help="how many frames are written")
    parser.add_argument("--gigabytes", type=float, default=0, help="the best tier's least size")
    parser.add_argument("--fps", default="30")
    parser.add_argument(
        "--graph", type=Path, help="play this pack's graph, whose states share the real frames"
    )
    parser.add_argument("--mutoscope", default="target/release/mutoscope", help="the binary")
    arguments = parser.parse_args()
    mutoscope, pack, states = arguments.mutoscope, arguments.pack, arguments.states
    count = min(arguments.real, states)
    if count < 3 or pack.exists():
        parser.error(
            "it needs three states and real frames or more, and a folder that is not there"
        )
    photographs = [load(mutoscope, jpeg) for jpeg in arguments.jpegs]
    if arguments.graph:
        about = json.loads(run(mutoscope, "info", arguments.graph, "--json"))
        if about["tiers"]:
            parser.error(f"{arguments.graph}: has frames already")
        shutil.copytree(arguments.graph, pack)
        manifest = pack / "manifest.toml"
        manifest.write_text(
            re.sub(r"(?m)^fps = .*", f'fps = "{arguments.fps}"', manifest.read_text())
        )
        slots, real = [frame % count for frame in range(about["states"])], list(range(count))
    else:
        slots, real = list(range(states)), [at * (states - 1) // (count - 1) for at in range(count)]
        make_graph(mutoscope, pack, states, real, arguments.fps)
    for at, photograph in enumerate(photographs):
        add_tier(
            pack, f"tier{at + 1}", photograph, slots, real, 0 if at else arguments.gigabytes * 1e9
        )


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
