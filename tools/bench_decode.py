#!/usr/bin/env python3
"""Times Mutoscope's decode against its peers, on the same frames, in interleaved rounds.

It installs the peers: Debian's libjpeg-turbo and ffmpeg with apt, conda-forge's libjpeg-turbo with
micromamba, and the image crate with cargo. Each peer decodes the file as it is given, and Mutoscope
decodes it as it stores it. Every ratio is to the first peer's time in the same round.
"""

import argparse
import ctypes
import ctypes.util
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scale_pack import import_one, run

TOOLS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mutoscope-peers")
PEERS = ["debian", "conda", "ffmpeg", "image"]
DECODES_PER_ROUND = 20
TICKS_PER_ROUND = 100
RGBA = 7


@dataclass
class Frame:
    file: Path
    pack: Path
    width: int
    height: int


# One round's median milliseconds, by the name of each way in which it decodes.
Contender = Callable[[Frame], dict[str, float]]


def install(*packages: str) -> None:
    script = 'source "$0"; require_packages "$@"'
    subprocess.run(["bash", "-c", script, TOOLS / "packages.sh", *packages], check=True)


def mutoscope(binary: str) -> Contender:
    def contend(frame: Frame) -> dict[str, float]:
        options = [f"--frames={DECODES_PER_ROUND}", "--no-upload", "--json"]
        passes = json.loads(run(binary, "bench", "decode", frame.pack, *options))["passes"]
        return {
            f"Mutoscope, to planes, threads: {each['threads']}": each["decode_ms"]["p50"]
            for each in passes
            if each["cache"] == "warm"
        }

    return contend


def ticks(binary: str, pack: Path) -> Contender:
    """Times a tick of a pack that has frames like the given one: its plate, and every successor."""

    def contend(_: Frame) -> dict[str, float]:
        options = [f"--frames={TICKS_PER_ROUND}", "--no-upload", "--json"]
        report = json.loads(run(binary, "bench", "decode", pack, *options))
        tick = report["tick_ms"] or sys.exit(f"no state of {pack} has a successor with a picture")
        return {f"Mutoscope, a tick, threads: {report['passes'][0]['threads']}": tick["p50"]}

    return contend


def turbojpeg(path: str | Path, name: str) -> Contender:
    """The decoder and its output buffer are reused, as a player would reuse them."""
    library = ctypes.CDLL(str(path))
    library.tjInitDecompress.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.tjInitDecompress())

    def median(decode: Callable[[], int]) -> float:
        times = []
        for _ in range(DECODES_PER_ROUND):
            start = time.perf_counter()
            if decode() != 0:
                sys.exit(f"{name} could not decode the file")
            times.append((time.perf_counter() - start) * 1000)
        return statistics.median(times)

    def contend(frame: Frame) -> dict[str, float]:
        jpeg, width, height = frame.file.read_bytes(), frame.width, frame.height
        pixels = ctypes.create_string_buffer((width + 32) * (height + 32) * 4)
        start = (handle, jpeg, ctypes.c_ulong(len(jpeg)), pixels, width)
        return {
            f"{name}, to RGBA": median(lambda: library.tjDecompress2(*start, 0, height, RGBA, 0)),
            f"{name}, to planes": median(lambda: library.tjDecompressToYUV2(*start, 1, height, 0)),
        }

    return contend


def debian() -> Contender:
    install("libturbojpeg0")
    path = ctypes.util.find_library("turbojpeg") or sys.exit("libturbojpeg0 is not installed")
    version = ""
    if shutil.which("dpkg-query"):
        version = run("dpkg-query", "-W", "-f=${source:Upstream-Version}", "libturbojpeg0")
    return turbojpeg(path, f"libjpeg-turbo {version} (the system's)")


def conda() -> Contender:
    prefix = CACHE / "conda"
    if not (prefix / "lib/libturbojpeg.so").exists():
        if not shutil.which("micromamba"):
            sys.exit(
                "conda-forge's build needs micromamba; install it, or leave out the peer conda"
            )
        run("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "libjpeg-turbo")
    record = json.loads(next(prefix.glob("conda-meta/libjpeg-turbo-*.json")).read_text())
    return turbojpeg(
        prefix / "lib/libturbojpeg.so", f"libjpeg-turbo {record['version']} (conda-forge)"
    )


def ffmpeg() -> Contender:
    install("ffmpeg")
    version = re.split(r"[ -]", run("ffmpeg", "-version"))[2]

    def contend(frame: Frame) -> dict[str, float]:
        command = [
            "ffmpeg",
            "-nostdin",
            "-nostats",
            "-benchmark_all",
            "-threads",
            "1",
            "-f",
            "mjpeg",
        ]
        command += ["-i", "-", "-f", "null", "-"]
        stream = frame.file.read_bytes() * DECODES_PER_ROUND
        log = subprocess.run(command, input=stream, capture_output=True, check=True).stderr
        calls = sorted(int(time) for time in re.findall(rb"(\d+) real decode_video", log))
        # The other calls only find that there is no further picture.
        decodes = calls[-DECODES_PER_ROUND:] or sys.exit("this ffmpeg does not time its decoder")
        return {f"ffmpeg {version}, to planes": statistics.median(decodes) / 1000}

    return contend


def image() -> Contender:
    manifest = TOOLS / "image_peer/Cargo.toml"
    options = ["--release", "--examples"]
    run("cargo", "build", *options, "--manifest-path", manifest, "--target-dir", CACHE / "cargo")
    program = CACHE / "cargo/release/examples/image_peer"
    version = run("cargo", "pkgid", "--manifest-path", manifest, "image").strip().split("@")[-1]

    def contend(frame: Frame) -> dict[str, float]:
        times = run(program, frame.file, str(DECODES_PER_ROUND)).split()
        return {f"image {version}, to RGB": statistics.median(map(float, times))}

    return contend


def compare(binary: str, peers: list[Contender], jpeg: Path, rounds: int) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    contenders = [*peers, mutoscope(binary)]
    with tempfile.TemporaryDirectory() as folder:
        pack = Path(folder, "one.muto")
        frame = Frame(jpeg, pack, *import_one(binary, jpeg, pack))
        for seed in range(rounds):
            for contend in contenders:
                for name, milliseconds in contend(frame).items():
                    times[name].append(milliseconds)
            random.Random(seed).shuffle(contenders)
    print(f"{jpeg.name:52}{'ms':>7}{'ratio':>7}  rounds")
    reference = next(iter(times.values()))
    for name, own in times.items():
        ratios = sorted(a / b for a, b in zip(own, reference, strict=True))
        print(
            f"  {name:50}{statistics.median(own):7.2f}{statistics.median(ratios):7.2f}"
            f"  {ratios[0]:.2f} to {ratios[-1]:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", nargs="+", type=Path)
    parser.add_argument("--mutoscope", default="target/release/mutoscope", help="the binary")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--peer", action="append", choices=PEERS, help="only this one; repeatable")
    parser.add_argument("--ticks", type=Path, metavar="PACK", help="also time this pack's ticks")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("there has to be a round")
    makers = dict(zip(PEERS, [debian, conda, ffmpeg, image], strict=True))
    peers = [makers[name]() for name in dict.fromkeys(arguments.peer or PEERS)]
    if arguments.ticks:
        peers.append(ticks(arguments.mutoscope, arguments.ticks))
    for jpeg in arguments.jpegs:
        compare(arguments.mutoscope, peers, jpeg, arguments.rounds)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
