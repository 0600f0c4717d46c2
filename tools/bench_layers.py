#!/usr/bin/env python3
"""Measures layers on the forest: how right the hero looks, and what the game costs to render.

It needs Blender, and Python 3.11 with NumPy and Pillow. GAMES is the folder that has
forest_shot.py, forest_rig.py and forest_runner.py. The program's own `starter` gives the adapter,
so an earlier release can be measured in the same way.

*Inner pixels* are those of a mask that lie at least two pixels inside it, at 640x360. A pixel is
*far off* if its red, green or blue differs by over 24 from a whole render's.
"""

import argparse
import csv
import json
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy
from measuring import parser_of, working_folder
from PIL import Image, ImageFilter
from scale_pack import run

FIGURES_A_TICK = 60
TICKS = 300
METRES_A_TICK = 0.2
# The ticks that are compared. They include a coin behind the hero, coins behind rocks, the hero
# behind rocks, and his pass behind the rope. On none has he just passed a coin.
SAMPLE = (25, 55, 77, 115, 170, 192, 195, 198, 213, 260, 278)
# The hero counts as behind scenery if it hides this share of him.
HIDDEN = 0.03
FAR_OFF = 24
SIZE = "640x360"
CONTROLS = "none", "left", "right", "jump", "left+jump", "right+jump"
PACK = "forest.muto"
TRUTH = Path(__file__).resolve().with_name("bench_layers_truth.py")

Row = dict[str, str]
# A mask is a NumPy array of booleans, with a row for each row of pixels.
Mask = Any


def set_up(binary: str, games: Path) -> None:
    run(binary, "starter", ".")
    run("blender", "-b", "--factory-startup", "-P", games / "forest_shot.py")
    run("blender", "-b", "film.blend", "-P", games / "forest_rig.py", "--", "rail")
    budgets = "--budget=300000", f"--frame-budget={FIGURES_A_TICK * TICKS}"
    game = sys.executable, games / "forest_runner.py", "--whole"
    run(binary, "tabulate", "-o", PACK, "--algorithm=lattice", *budgets, "--", *game)


def blender(*options: str) -> list[str]:
    return ["--", "blender", "-b", "rail.blend", "-P", "blender_adapter.py", "--", *options]


def render(binary: str, tier: str, ticks: Iterable[int], size: str, engine: str) -> dict[str, Any]:
    listed = run(binary, "frames", "export", PACK, "--tier=none").splitlines()
    wanted = set(ticks)
    rows = [row for row in csv.DictReader(listed) if tick_of(row) in wanted]
    frames = f"--frames={','.join(row['frame'] for row in rows)}"
    jobs = "--jobs=1" if engine == "cycles" else "--jobs=2"
    options = f"--tier={tier}", f"--size={size}", frames, jobs, "--json"
    report: dict[str, Any] = json.loads(
        run(binary, "render", PACK, *options, *blender(f"--engine={engine}"))
    )
    print(f"  {len(rows) / len(wanted):.0f} frames a tick, on {len(wanted)} ticks", flush=True)
    return report


def tick_of(row: Row) -> int:
    return round(float(row["y"]) / METRES_A_TICK)


def winning_runs(rows: dict[str, Row], count: int) -> list[list[str]]:
    """Returns the controls of a bot that holds each for a while, and turns aside from any loss."""
    can_win: set[str] = set()
    for name, row in sorted(rows.items(), key=lambda item: -tick_of(item[1])):
        goes_on = not row["outcome"] and any(row[f"on_{each}"] in can_win for each in CONTROLS)
        if goes_on or row["outcome"] == "win":
            can_win.add(name)
    runs, chance = [], random.Random(1)
    for _ in range(count):
        row, held, controls = rows["0"], "none", []
        while tick_of(row) < max(SAMPLE):
            held = chance.choice(CONTROLS[:3]) if chance.random() < 0.15 else held
            wanted = CONTROLS[CONTROLS.index(held) + 3] if chance.random() < 0.04 else held
            tries = wanted, *chance.sample(CONTROLS, len(CONTROLS))
            controls.append(next(each for each in tries if row[f"on_{each}"] in can_win))
            row = rows[row[f"on_{controls[-1]}"]]
        runs.append(controls)
    return runs


def mask(name: str, channel: str) -> Mask:
    return numpy.array(Image.open(name).getchannel(channel)) > 127


def inner(whole: Mask) -> Mask:
    return numpy.array(Image.fromarray(whole).convert("L").filter(ImageFilter.MinFilter(5))) > 0


def look(binary: str, options: argparse.Namespace) -> None:
    """What `replay` shows, against whole renders in Workbench"""
    render(binary, "look", SAMPLE, SIZE, "workbench")
    Path("rules.toml").write_text("[tallies.coins]\n")
    run(binary, "rules", PACK, "rules.toml", *blender("--engine=workbench"))
    rows = {row["state"]: row for row in csv.DictReader(run(binary, "export", PACK).splitlines())}
    states = {}
    for number, controls in enumerate(winning_runs(rows, options.runs)):
        Path("run.txt").write_text("\n".join(controls))
        replay = "--controls=run.txt", "--frames=shown", "--force", "--json"
        visited = json.loads(run(binary, "replay", PACK, *replay))["states"]
        for tick in SAMPLE:
            Path(f"shown/{tick:06}.png").rename(f"{tick}.{number}-shown.png")
            row = rows[str(visited[tick])]
            states[f"{tick}.{number}"] = {
                v: float(row[v]) for v in ("x", "hop", "air", "y", "time")
            }
    Path("states.json").write_text(json.dumps(states))
    run("blender", "-b", "rail.blend", "-P", TRUTH, "--", "states.json", *SIZE.split("x"))
    compare(states)


def compare(states: dict[str, dict[str, float]]) -> None:
    pixels, far_off, pictures = Counter[str](), Counter[str](), Counter[str]()
    for name, state in states.items():
        shown, whole = (
            numpy.array(Image.open(f"{name}-{kind}.png").convert("RGB"), dtype=int)
            for kind in ("shown", "whole")
        )
        is_off = abs(shown - whole).max(axis=2) > FAR_OFF
        hero = mask(f"{name}-hero.png", "R")
        parts = {"The hero, in a jump" if state["air"] else "The hero, running": inner(hero)}
        if (hero & ~mask(f"{name}-seen.png", "R")).sum() > HIDDEN * hero.sum():
            parts["The hero, behind scenery"] = inner(hero)
        hidden_coins = mask(f"{name}-coins.png", "G") & ~mask(f"{name}-seen.png", "G")
        parts["Coins, where he or scenery hides them"] = inner(hidden_coins)
        for part, chosen in parts.items():
            pixels[part] += int(chosen.sum())
            far_off[part] += int(is_off[chosen].sum())
            pictures[part] += bool(chosen.any())
    for part, count in sorted(pixels.items()):
        share = far_off[part] / count
        print(f"  {part}: {share:.1%} of {count:,} inner pixels, in {pictures[part]} pictures")


def cost(binary: str, options: argparse.Namespace) -> None:
    """The time to render the game in Cycles, over that of the same ticks as a plain film"""
    ticks = [(2 * at + 1) * TICKS // (2 * options.ticks) for at in range(options.ticks)]
    began = time.monotonic()
    render(binary, "cost", ticks, options.size, "cycles")
    game = time.monotonic() - began
    width, height = options.size.split("x")
    settings = f"import bpy; r = bpy.context.scene.render; r.resolution_x = {width};"
    settings += f" r.resolution_y = {height}; r.use_persistent_data = True"
    frames = ",".join(str(tick + 1) for tick in ticks)
    began = time.monotonic()
    run("blender", "-b", "film.blend", "--python-expr", settings, "-o", "//film/", "-f", frames)
    film = time.monotonic() - began
    print(f"  {game:.1f} s over {film:.1f} s is {game / film:.1f} times, at {options.size}")


def main() -> None:
    parts = {part.__name__: part for part in (look, cost)}
    parser = parser_of(__doc__, parts)
    parser.add_argument("games", type=Path, metavar="GAMES")
    parser.add_argument("--runs", type=int, default=8, help="that are compared")
    parser.add_argument("--ticks", type=int, default=4, help="that are timed in Cycles")
    parser.add_argument("--size", default="960x540", help="of the renders in Cycles")
    options = parser.parse_args()
    binary, games = str(options.mutoscope.resolve()), options.games.resolve()
    with working_folder(options.keep) as root:
        # Blender finds relative paths by this variable, and not by the working folder.
        os.environ["PWD"] = str(root)
        set_up(binary, games)
        for name in options.part or parts:
            print(parts[name].__doc__, flush=True)
            parts[name](binary, options)


if __name__ == "__main__":
    main()
