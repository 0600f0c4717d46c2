"""A game of three parts that draws nothing: steering through gusts, jumping over rocks, and a lamp.

Its sounds are a loop that follows the drift, a click for each jump, and another click for a loss.
A loop that follows the height is never heard, since no jump is high enough. The word on the
command line is the number of ticks.
"""

import json
import math
import sys

TICKS = int(sys.argv[1])
JUMP_TICKS = 6
CONTROLS = ["none", "left", "right", "jump", "left+jump", "right+jump", "lamp"]
DESCRIPTION = {
    "protocol": 1,
    "name": "gusts",
    "fps": 30,
    "controls": CONTROLS,
    "start": [0] * 7,
    "variables": [
        {"name": "x", "smooth": True, "local": True},
        {"name": "SECRET_drift", "smooth": True, "visible": False, "rate_of": "x", "weight": 0.2},
        {"name": "hop", "smooth": True, "local": True},
        {"name": "air", "kind": "timer", "local": True},
        {"name": "lamp", "kind": "discrete", "visible": False},
        {"name": "y"},
        {"name": "SECRET_time", "kind": "clock", "visible": False},
    ],
    "position": ["x", "y", "hop"],
    "progress": {"variable": "y", "direction": 1},
    "parts": [
        {"variables": ["x", "SECRET_drift"], "controls": ["left", "right"]},
        {"variables": ["hop", "air"], "controls": ["jump"]},
        {"variables": ["lamp"], "controls": ["lamp"]},
    ],
    "sounds": [
        {"file": "SECRET_high.wav", "loop": ["hop"], "gain": [[50, 0], [60, 1]]},
        {"file": "wind.wav", "loop": ["SECRET_drift"], "gain": [[-2, 1], [0, 0], [1, 0], [3, 0.5]]},
        {"file": "jump.wav", "event": "air"},
        {"file": "crash.wav", "outcome": "lose"},
    ],
}


def step(state: list[float], control: int) -> tuple[list[float], str | None]:
    x, drift, _, air, lamp, y, time = state
    held = CONTROLS[control].split("+")
    push = 30 * (("right" in held) - ("left" in held)) + 12 * math.sin(y)
    drift += (push - 10 * drift) / 30
    x += drift / 30
    if abs(x) > 1:
        x, drift = math.copysign(1, x), 0
    phase = (round(30 * air) + 1) % JUMP_TICKS if air > 0 or "jump" in held else 0
    hop = phase * (JUMP_TICKS - phase) / 9
    y += 0.25
    is_in_rock = y % 10 > 9.3 and abs(x - math.sin(y // 10)) < 0.15 and hop < 0.6
    outcome = "lose" if is_in_rock else "win" if y >= TICKS / 4 else None
    lamp = 1 - lamp if "lamp" in held else lamp
    return [x, drift, hop, phase / 30, lamp, y, time + 1 / 30], outcome


for line in sys.stdin:
    request = json.loads(line)
    reply: object = DESCRIPTION
    if request["op"] == "step":
        steps = list(map(step, request["states"], request["controls"]))
        reply = {"states": [it[0] for it in steps], "outcomes": [it[1] for it in steps]}
    print(json.dumps(reply), flush=True)
