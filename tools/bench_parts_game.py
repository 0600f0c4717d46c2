"""The forest's runner for bench_parts.py, with a level of any length and a crude renderer.

Its arguments are the folder of forest_runner.py, the number of ticks, a factor for the jump's
speed, and any of that script's own.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

sys.path += [sys.argv[1], str(Path(__file__).with_name("adapters"))]
adapter = importlib.import_module("mutoscope")
forest: Any = importlib.import_module("forest_runner")
Message = dict[str, Any]

LEVEL_LENGTH = forest.TICKS * forest.SPEED * forest.TICK
HERO_DISTANCE = 5.0
first_level = forest.crashed
forest.crashed = lambda x, hop, y: first_level(x, hop, y % LEVEL_LENGTH)
forest.TICKS = int(sys.argv[2])
forest.LEAP *= float(sys.argv[3])


def step(request: Message) -> Message:
    results = list(map(forest.step, request["states"], request["controls"]))
    return {"states": [each[0] for each in results], "outcomes": [each[1] for each in results]}


def place(state: list[float], size: list[int], hop: float) -> list[float]:
    return [size[0] * (0.5 + state[0] / 6), size[1] * (0.8 - hop / 3)]


def draw(request: Message) -> Message:
    for state, path in zip(request["states"], request["paths"], strict=True):
        is_figure = request["op"] == "figure"
        tick = round(state[5] / forest.TICK)
        backdrop = (8 * (tick % 32), 8 * (tick // 32 % 32), 60, 0 if is_figure else 255)
        picture = Image.new("RGBA", tuple(request["size"]), backdrop)
        if request["op"] != "plate":
            x, y = place(state, request["size"], state[2])
            ImageDraw.Draw(picture).rectangle([x - 4, y - 4, x + 4, y + 4], fill="orange")
        (picture if is_figure else picture.convert("RGB")).save(path, "PNG", compress_level=1)
    return {"ok": True}


def anchors(request: Message) -> Message:
    def of(state: list[float]) -> Message:
        figure = [*place(state, request["size"], state[2]), HERO_DISTANCE]
        return {"figure": figure, "light": place(state, request["size"], 0)}

    return {"anchors": [of(state) for state in request["states"]]}


description = forest.DESCRIPTION | {"offers": ["plate", "figure"]}
drawing = dict.fromkeys(("render", "plate", "figure"), draw)
adapter.answer({"describe": lambda _: description, "step": step, "anchors": anchors, **drawing})
