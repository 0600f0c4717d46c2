#!/usr/bin/env python3
"""Measures plates and patches against whole frames: bytes beside quality, and render time.

It needs Linux, Python 3.11 with NumPy and Pillow, and Blender for the tutorial. Quality is luma
PSNR against frames of JPEG quality 100: over the whole picture, and over the pixels that differ
from the empty plate by more than 2, which the hero changes. Bytes include the plates.
The part `balls` pans over the picture that PHOTOGRAPH names, which must be 1280x720 or larger.
"""

import contextlib
import csv
import itertools
import json
import math
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from measuring import parser_of, working_folder
from pack_reader import luma_of, read_tier
from PIL import Image, ImageDraw
from scale_pack import run

CHANGED = 2
Report = dict[str, Any]


class Pack:
    def __init__(self, binary: str, name: str, game: list[str]) -> None:
        self.binary, self.path, self.game = binary, Path(f"{name}.muto"), game

    def ask(self, *arguments: object) -> Report:
        report: Report = json.loads(run(self.binary, *map(str, arguments)))
        return report

    def tabulate(self, budget: int, game: list[str] | None = None) -> "Pack":
        """By sections, whose every state has a frame of its own."""
        options = "--algorithm=sections", f"--budget={budget}", "--json"
        self.ask("tabulate", "-o", self.path, *options, *(game or self.game))
        return self

    def groups(self) -> list[list[int]]:
        """The frames of each plate, along the level."""
        groups = defaultdict(list)
        for row in frames_table(self):
            groups[row["plate"]].append(int(row["frame"]))
        return sorted(map(sorted, groups.values()))

    def render(self, tier: str, groups: list[list[int]], *options: str, more: str = "") -> Report:
        chosen = [f"--frames={','.join(map(str, group))}" for group in groups]
        options = (f"--tier={tier}", "--json", *chosen, *options)
        return self.ask("render", self.path, *options, *self.game, *more.split())

    def render_references(self, groups: list[list[int]], size: str, more: str = "") -> None:
        options = f"--size={size}", "--quality=100"
        self.render("exact", groups, *options, "--no-patches", more=more)
        self.render("empty", [spread(group, 4) for group in groups], *options, more=more)

    def quality(self, tier: str, groups: list[list[int]]) -> list[float]:
        frames, exact, empty = (read_tier(self.path, name) for name in (tier, "exact", "empty"))
        squares, pixels = [0, 0], [0, 0]
        for group in groups:
            plates = (empty[frame].plate for frame in group if frame in empty)
            plate = luma_of(next(filter(None, plates)).read())
            for frame in group:
                wanted = exact[frame].luma()
                errors = (frames[frame].luma() - wanted) ** 2
                for at, part in enumerate((errors, errors[abs(wanted - plate) > CHANGED])):
                    squares[at] += int(part.sum())
                    pixels[at] += part.size
        return [10 * math.log10(255**2 * n / sum_) for sum_, n in zip(squares, pixels, strict=True)]

    def compare(self, whole: Report, patched: Report, groups: list[list[int]]) -> None:
        qualities = [self.quality(report["tier"], groups) for report in (whole, patched)]
        for report, (all_over, changed) in zip((whole, patched), qualities, strict=True):
            print(
                f"  {report['tier']:8} {report['bytes']:>13,} bytes,"
                f" {report['bytes'] // report['frames']:>7,} a frame,"
                f" PSNR {all_over:.2f} and {changed:.2f}, made in {report['seconds']:.1f} s"
            )
        losses = [before - after for before, after in zip(*qualities, strict=True)]
        verdict = "equal" if losses[0] <= 0.5 and losses[1] <= 1.5 else "NOT equal"
        print(
            f"  {whole['bytes'] / patched['bytes']:.1f} times smaller at {verdict} quality, in"
            f" {patched['seconds'] / whole['seconds']:.2f} of the time;"
            f" {patched['patches']} of {patched['frames']} frames on {patched['plates']} plates"
        )


def spread(items: list[Any], count: int) -> list[Any]:
    count = min(count, len(items))
    return [items[(2 * at + 1) * len(items) // (2 * count)] for at in range(count)]


def demo(binary: str, samples: int) -> None:
    """The canyon as whole frames of quality 74, and `tier derive --patches` of that"""
    pack = Pack(binary, "demo", ["--game=canyon-short"]).tabulate(12_000)
    groups = spread([group for group in pack.groups() if len(group) >= 4], samples)
    whole = pack.render("whole", groups, "--size=640x360", "--quality=74", "--no-patches")
    derive = "--from=whole", "--tier=derived", "--patches", "--json"
    derived = pack.ask("tier", "derive", pack.path, *derive)
    pack.render_references(groups, "640x360")
    pack.compare(whole, derived, groups)
    print(f"  The lowest PSNR against the source is {derived['lowest_psnr']:.1f}")


def balls(binary: str, samples: int) -> None:
    """Two small balls over a panning photograph, in 24 places a tick, by `tier derive --patches`"""
    photograph, places = Image.open(os.environ["PHOTOGRAPH"]).convert("RGB"), 24
    with open("balls.csv", "w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["state", "on_none", "on_right", "frame"])
        for tick, place in itertools.product(range(samples), range(places)):
            picture = photograph.crop((13 * tick, 200, 13 * tick + 640, 560))
            for left, top, colour in (80 + 20 * place, 270, "red"), (500 - 11 * place, 70, "gold"):
                ImageDraw.Draw(picture).ellipse((left, top, left + 28, top + 28), colour)
            picture.save(f"{tick}-{place}.jpg", quality=90)
            following = [f"{(tick + 1) % samples}-{(place + step) % places}" for step in (0, 1)]
            table.writerow([f"{tick}-{place}", *following, f"{tick}-{place}.jpg"])
    pack = Pack(binary, "balls", [])
    run(binary, "import", "balls.csv", "-o", pack.path)
    derive = "--from=main", "--tier=derived", "--patches", "--json"
    report = pack.ask("tier", "derive", pack.path, *derive)
    tier = next(it for it in pack.ask("info", pack.path, "--json")["tiers"] if it["patches"])
    print(
        f"  {report['gain']:.1f} times smaller, at {tier['patch_bytes'] // tier['patches']:,} bytes"
        f" a patch; the lowest PSNR against the source is {report['lowest_psnr']:.1f}"
    )


def tutorial(binary: str, samples: int) -> None:
    """The tutorial's game in Cycles, at its own budget, and at ten times that"""
    run(binary, "starter", ".")
    run("blender", "-b", "--factory-startup", "-P", Path("build_scene.py").resolve())
    cycles = "-j 1 -- blender -b scene.blend -P blender_adapter.py --"
    cycles += " --engine cycles --samples 8 --no-layers"
    for budget, count in (1000, samples // 2), (10_000, samples // 6):
        pack = Pack(binary, f"lane-{budget}", cycles.split())
        pack.tabulate(budget, ["--", "python3", "game.py"])
        groups = spread([group for group in pack.groups() if len(group) >= 4], max(count, 1))
        whole = pack.render("whole", groups, "--size=640x360", "--no-patches")
        patched = pack.render("patches", groups, "--size=640x360")
        pack.render_references(groups, "640x360", more="--quality 100")
        pack.compare(whole, patched, groups)


def frames_table(pack: Pack) -> list[dict[str, str]]:
    listed = run(pack.binary, "frames", "export", pack.path, "--tier=none")
    return list(csv.DictReader(listed.splitlines()))


def main() -> None:
    parts = {part.__name__: part for part in (demo, balls, tutorial)}
    parser = parser_of(__doc__, parts)
    parser.add_argument("--samples", type=int, default=12, help="groups, spread along the level")
    options = parser.parse_args()
    binary = str(options.mutoscope.resolve())
    with working_folder(options.keep) as root:
        for name in options.part or parts:
            (root / name).mkdir()
            print(parts[name].__doc__, flush=True)
            with contextlib.chdir(root / name):
                parts[name](binary, options.samples)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
