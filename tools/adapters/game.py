"""A ball rolls down a lane. Steer it round the posts to the far end.

`python3 game.py 2` is the second level.
"""

import math
import sys

from mutoscope import Outcome, State, Variable, serve

TICK = 1 / 30
SPEED = 6
LENGTH = 18
HALF_WIDTH = 2.5
RADIUS = 0.35
LEVEL = 2 if sys.argv[-1] == "2" else 1
# Each is x across the lane, y along it, and a radius.
POSTS = {
    1: [(0.0, 6.0, 0.6), (-1.7, 10.5, 0.6), (1.7, 10.5, 0.6), (0.2, 15.0, 0.6)],
    2: [(-0.6, 4.5, 0.9), (1.2, 9.0, 0.9), (-1.9, 12.5, 0.5), (-0.5, 13.0, 0.6), (1.6, 17.0, 0.6)],
}[LEVEL]
PUSH = {"none": 0, "left": -18, "right": 18}


def step(state: State, control: str) -> Outcome:
    state["drift"] += (PUSH[control] - 5 * state["drift"]) * TICK
    state["x"] += state["drift"] * TICK
    state["y"] += SPEED * TICK
    state["time"] += TICK
    ball = state["x"], state["y"]
    if abs(state["x"]) > HALF_WIDTH:
        return "lose"
    if any(math.dist(ball, (x, y)) < radius + RADIUS for x, y, radius in POSTS):
        return "lose"
    return "win" if state["y"] >= LENGTH else None


if __name__ == "__main__":
    serve(
        step,
        name="lane",
        version="1",
        controls=list(PUSH),
        variables=[
            Variable("x", smooth=True, local=True),
            Variable("drift", weight=0.2, smooth=True, visible=False, rate_of="x"),
            Variable("y", smooth=True),
            Variable("time", kind="clock"),
        ],
        position=["x", "y"],
        progress="y",
    )
