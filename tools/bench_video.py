#!/usr/bin/env python3
"""Measures a film's site: its bytes against a plain video's, and how it grows with the film.

It needs ffmpeg with libx264. BUNNY is a folder with bigbuckbunny.mp4 and its states.csv.
"""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from measuring import parser_of, working_folder
from scale_pack import run

FPS = 25
TEN_MINUTES = 600 * FPS
TO_LUMA = "scale=flags=bilinear+accurate_rnd+full_chroma_int,format=rgb24,format=gray"


def publish(binary: str, pack: str) -> tuple[dict[str, Any], float]:
    """Publishes with an empty cache, and returns the report and the seconds that it took."""
    shutil.rmtree("cache", ignore_errors=True)
    began = time.monotonic()
    report = json.loads(run(binary, "publish", pack, "-o", "site", "--force", "--json"))
    return report, time.monotonic() - began


def plain_video(rate_factor: float) -> tuple[int, float]:
    """Returns the bytes and the luma PSNR of x264's defaults, with a key frame each second."""
    frames = "-r", str(FPS), "-i", "frames/%04d.jpg"
    codec = "-c:v", "libx264", "-crf", str(rate_factor), "-g", str(FPS)
    run("ffmpeg", "-v", "error", "-y", *frames, *codec, "plain.mp4")
    compare = "-lavfi", f"[0]{TO_LUMA}[a];[1]{TO_LUMA}[b];[a][b]psnr", "-f", "null", "-"
    command = ["ffmpeg", "-i", "plain.mp4", *frames, *compare]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return Path("plain.mp4").stat().st_size, float(re.findall(r"average:([\d.]+)", printed)[-1])


def rate(binary: str, bunny: Path) -> None:
    """The bunny's first rung, against a plain video of equal PSNR"""
    Path("frames").mkdir()
    film = bunny / "bigbuckbunny.mp4"
    run("ffmpeg", "-v", "error", "-i", film, "-q:v", "2", "frames/%04d.jpg", "-vn", "film.wav")
    shutil.copy(bunny / "states.csv", ".")
    run(binary, "import", "states.csv", "-o", "bunny.muto", f"--fps={FPS}")
    report, _ = publish(binary, "bunny.muto")
    level = report["levels"][0]
    first = level["video"][0]
    (more, high), (fewer, low) = plain_video(21), plain_video(25)
    # The logarithm of the bytes is nearly linear in the PSNR.
    plain = fewer * (more / fewer) ** ((first["psnr"] - low) / (high - low))
    unfetched = sum(each["bytes"] for each in level["video"][1:] + level["tiers"][1:])
    fetched = report["bytes"] - unfetched
    print(f"  At {first['psnr']:.1f} dB a plain video takes {plain:,.0f} bytes, with no sound")
    print(f"  The rung takes {first['bytes'] / plain:.2f} times that")
    print(f"  With the player, the cover and the sound, a run fetches {fetched / plain:.2f} times")


def length(binary: str, bunny: Path) -> None:
    """The bunny at 1920x1080, and ten times as much of it"""
    seconds = []
    for frames in 50, 500:
        folder = Path(f"film{frames}")
        folder.mkdir()
        # The hue turns, so that no two frames of the loop are the same.
        source = "-stream_loop", "-1", "-i", bunny / "bigbuckbunny.mp4"
        output = "-vf", "hue=h=n/4,scale=1920:1080", "-frames:v", str(frames), "-q:v", "3"
        run("ffmpeg", "-v", "error", *source, *output, folder / "%d.jpg")
        rows = [f"{at},{at}.jpg,{at + 1}," for at in range(1, frames)]
        table = "state,frame,on_none,outcome", *rows, f"{frames},{frames}.jpg,,win"
        (folder / "states.csv").write_text("\n".join(table))
        run(binary, "import", folder / "states.csv", "-o", f"{folder}.muto", f"--fps={FPS}")
        report, took = publish(binary, f"{folder}.muto")
        seconds.append(took)
        print(f"  {frames} frames: {report['bytes']:,} bytes, in {took:.1f} s", flush=True)
    print(f"  Ten times the film takes {seconds[1] / seconds[0]:.1f} times as long")
    level = report["levels"][0]
    for each in level["video"] + level["tiers"][1:]:
        megabytes = each["bytes"] * TEN_MINUTES / frames / 1e6
        kind = "video" if "psnr" in each else "JPEG"
        print(f"  Ten minutes of {kind} at {each['width']} pixels would take {megabytes:.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (rate, length)}
    parser = parser_of(__doc__, parts)
    parser.add_argument("bunny", type=Path, metavar="BUNNY")
    options = parser.parse_args()
    binary, bunny = str(options.mutoscope.resolve()), options.bunny.resolve()
    with working_folder(options.keep) as root:
        os.environ["XDG_CACHE_HOME"] = str(root / "cache")
        for name in options.part or parts:
            print(parts[name].__doc__, flush=True)
            parts[name](binary, bunny)


if __name__ == "__main__":
    main()
