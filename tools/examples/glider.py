"""A glider in a cave: hold up to climb, and let go to dive and gain speed."""

import json
import math
import sys

TICK = 1 / 30

DESCRIPTION = {
    "protocol": 1,
    "name": "glider",
    "version": "1",
    "fps": 30,
    "controls": ["none", "up"],
    "start": [0, 9, 0, 0],
    "variables": [
        {"name": "x", "smooth": True},
        {"name": "speed", "weight": 0.4, "smooth": True, "rate_of": "x"},
        {"name": "height", "smooth": True},
        {"name": "climb", "weight": 0.4, "smooth": True, "rate_of": "height"},
    ],
    "position": ["x", "height"],
    "progress": {"variable": "x", "direction": 1},
}


def step(state: list[float], control: int) -> tuple[list[float], str | None]:
    x, speed, height, climb = state
    climb += ((7 if control == 1 else -7) - 1.8 * climb) * TICK
    speed += (9 - 1.2 * climb - speed) * 2 * TICK
    x += speed * TICK
    height += climb * TICK
    outcome = None
    if abs(height - 3 * math.sin(x / 12)) > 4:
        outcome = "lose"
    elif x >= 180:
        outcome = "win"
    return [x, speed, height, climb], outcome


for line in sys.stdin:
    request = json.loads(line)
    reply: object
    if request["op"] == "describe":
        reply = DESCRIPTION
    elif request["op"] == "step":
        results = list(map(step, request["states"], request["controls"]))
        reply = {"states": [r[0] for r in results], "outcomes": [r[1] for r in results]}
    else:
        reply = {"error": f"unknown op {request['op']}"}
    print(json.dumps(reply), flush=True)
