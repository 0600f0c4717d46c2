#!/usr/bin/env python3
"""Times Mutoscope's decode against libjpeg-turbo's decode to RGBA, in alternating rounds.

Needs libjpeg-turbo's TurboJPEG library (libturbojpeg0 on Debian).
"""

import argparse
import ctypes
import ctypes.util
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RGBA = 7
DECODES_PER_ROUND = 20


class TurboJpeg:
    """One file, with a decoder and an output buffer that are reused as a player would."""

    def __init__(self, jpeg: bytes, width: int, height: int) -> None:
        name = ctypes.util.find_library("turbojpeg")
        if name is None:
            sys.exit("libjpeg-turbo's library is missing; on Debian, install libturbojpeg0")
        self.library = ctypes.CDLL(name)
        self.library.tjInitDecompress.restype = ctypes.c_void_p
        handle = ctypes.c_void_p(self.library.tjInitDecompress())
        pixels = ctypes.create_string_buffer(width * height * 4)
        length = ctypes.c_ulong(len(jpeg))
        self.arguments = (handle, jpeg, length, pixels, width, 0, height, RGBA, 0)

    def milliseconds(self) -> float:
        start = time.perf_counter()
        if self.library.tjDecompress2(*self.arguments) != 0:
            sys.exit("libjpeg-turbo could not decode the file")
        return (time.perf_counter() - start) * 1000


def output(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


def compare(mutoscope: str, jpeg: Path, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        table, pack = Path(folder, "table.csv"), Path(folder, "one.muto")
        shutil.copyfile(jpeg, Path(folder, "frame.jpg"))
        table.write_text("state,frame,on_none\na,frame.jpg,a\n")
        tier = json.loads(output(mutoscope, "import", table, "-o", pack, "--json"))["tiers"][0]
        peer = TurboJpeg(jpeg.read_bytes(), tier["width"], tier["height"])
        ours, theirs = [], []
        for _ in range(rounds):
            frames = f"--frames={DECODES_PER_ROUND}"
            report = json.loads(output(mutoscope, "bench", "decode", pack, frames, "--json"))
            ours.append(report["decode_ms"]["p50"])
            theirs.append(statistics.median(peer.milliseconds() for _ in range(DECODES_PER_ROUND)))
    ratios = sorted(a / b for a, b in zip(ours, theirs, strict=True))
    return (
        f"{jpeg.name}: {statistics.median(ours):.2f} ms against {statistics.median(theirs):.2f} ms,"
        f" ratio {statistics.median(ratios):.2f} (rounds from {ratios[0]:.2f} to {ratios[-1]:.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", nargs="+", type=Path)
    parser.add_argument("--mutoscope", default="target/release/mutoscope", help="the binary")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    for jpeg in arguments.jpegs:
        print(compare(arguments.mutoscope, jpeg, arguments.rounds))


if __name__ == "__main__":
    main()
