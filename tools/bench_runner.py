#!/usr/bin/env python3
"""Times `mutoscope runner` on the forest, and checks what it draws again after a rock has moved.

It needs Blender, NumPy and Pillow. Its argument is the folder of forest_shot.py. Each run stops
at the fewest figures, which is where the preview can be played.
"""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from graph_reader import Graph
from pack_reader import read_tier
from PIL import Image
from scale_pack import run

SETTINGS = """blend = "film.blend"
hero = "HeroRoot"
ground = ["Terrain"]
obstacles = ["Rocks", "FallenTree", "SwingLog"]
coins = ["Coins"]
width = 4.6

[jump]
height = 1.2
action = "Jump"
"""
MOVE = "import bpy; bpy.data.objects['Rock.2'].location.x -= 1.2; bpy.ops.wm.save_mainfile()"
# The film as Blender alone draws it in Workbench, without the hero and the coins.
BACKDROPS = """import bpy, os, sys
scene = bpy.context.scene
for name in "Hero", "Coins":
    bpy.data.collections[name].hide_render = True
scene.render.engine = "BLENDER_WORKBENCH"
scene.render.resolution_x, scene.render.resolution_y = 320, 180
scene.render.filepath = os.path.abspath(sys.argv[-1]) + "/"
bpy.ops.render.render(animation=True)
"""
PACK = Path("film.muto")
FPS = 30
# A tick sees the rock if a colour of any pixel changes by more than this.
SEEN = 16


def blender(script: str, *arguments: str) -> None:
    Path("script.py").write_text(script)
    # Blender looks for a relative path in $PWD, which a change of folder leaves as it was.
    film, path = (Path(name).resolve() for name in ("film.blend", "script.py"))
    run("blender", "-b", film, "-P", path, "--", *arguments)


def runner(binary: str, heading: str) -> None:
    command = [binary, "runner", "film.toml", "-o", str(PACK), "--size=320x180", "--json"]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = time.perf_counter()
    with subprocess.Popen([*command, "--fraction=0.0001"], **pipes) as process:
        assert process.stdout and process.stderr
        said = [(line, time.perf_counter() - started) for line in process.stderr]
        printed = process.stdout.read()
    if process.returncode != 0:
        raise SystemExit("".join(line for line, _ in said))
    report = json.loads(printed)
    playable = next(seconds for line, seconds in said if "can be played now" in line)
    drawn = f"{report['rendered_plates']} plates and {report['rendered']} figures drawn"
    print(f"{heading}: playable after {playable:.0f} s; {drawn}", end="; ")
    print(f"agreement {report['agreement']:.1%} of {report['attempts']}", flush=True)


def plates() -> dict[int, bytes]:
    """Returns each tick's plate."""
    graph = Graph(PACK)
    drawn = memoryview(graph.sections["drawn"]).cast("I")
    frames = read_tier(PACK, "preview").items()
    ticks = {round(FPS * graph.value(drawn[at], "time")): frame.plate for at, frame in frames}
    return {tick: plate.read() for tick, plate in ticks.items() if plate}


def change(name: str) -> int:
    before, after = (np.asarray(Image.open(Path(at, name)), int) for at in ("before", "after"))
    return int(np.abs(before - after).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--mutoscope", default="target/release/mutoscope", type=Path)
    options = parser.parse_args()
    binary, games = str(options.mutoscope.resolve()), options.games.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run("blender", "-b", "--factory-startup", "-P", games / "forest_shot.py")
        Path("film.toml").write_text(SETTINGS)
        runner(binary, "From nothing")
        Path("film.toml").write_text(SETTINGS.replace("1.2", "1.4") + "[steering]\nspeed = 5\n")
        runner(binary, "A higher jump and quicker steering")
        old = plates()
        blender(BACKDROPS, "before")
        blender(f"{MOVE}\n{BACKDROPS}", "after")
        runner(binary, "A moved rock")
        redrawn = {tick for tick, plate in plates().items() if plate != old[tick]}
        changes = {tick: change(f"{tick + 1:04}.png") for tick in old}
        seeing = {tick for tick, most in changes.items() if most > SEEN}
        needless = [tick for tick in redrawn if changes[tick] == 0]
        print(f"{len(seeing)} ticks see the rock, and {len(seeing - redrawn)} of them were missed")
        print(f"{len(redrawn)} plates are new, {len(needless)} of them with no pixel changed")
        kept = max(most for tick, most in changes.items() if tick not in redrawn)
        print(f"The greatest change in a plate that was kept is {kept}")


if __name__ == "__main__":
    main()
