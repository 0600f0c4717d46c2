"""A ball rolls down a lane. Steer it round the posts and jump the logs, to reach the far end.

`python3 game.py 2` is the second level.
"""

import math
import sys

from mutoscope import Outcome, Part, State, Variable, holds, serve

TICK = 1 / 30
SPEED = 6
LENGTH = 18
HALF_WIDTH = 2.5
RADIUS = 0.35
PUSH = 18
DRAG = 5
# A jump lasts 0.6 seconds and is 0.87 high, which clears a log but not a post.
LEAP = 5.9
GRAVITY = 20
LOG_RADIUS = 0.2
LEVEL = 2 if sys.argv[-1] == "2" else 1
# Each is x across the lane, y along it, and a radius.
POSTS = {
    1: [(0.0, 6.0, 0.6), (-1.7, 11.5, 0.6), (1.7, 11.5, 0.6), (0.2, 15.5, 0.6)],
    2: [(-0.6, 4.5, 0.9), (1.2, 9.0, 0.9), (-1.9, 12.5, 0.5), (-0.5, 13.0, 0.6), (1.6, 17.0, 0.6)],
}[LEVEL]
# Each is the y of a log that lies across the whole lane.
LOGS = {1: [9.0], 2: [6.8, 15.0]}[LEVEL]


def steer(state: State, control: str) -> None:
    direction = holds(control, "right") - holds(control, "left")
    state["drift"] += (PUSH * direction - DRAG * state["drift"]) * TICK
    state["x"] += state["drift"] * TICK


def jump(state: State, control: str) -> None:
    if state["air"] > 0 or holds(control, "jump"):
        state["air"] += TICK
        state["z"] = LEAP * state["air"] - GRAVITY / 2 * state["air"] ** 2
        if state["z"] <= 0:
            state["air"] = state["z"] = 0


def has_crashed(state: State) -> bool:
    from_above = state["x"], state["y"]
    from_the_side = state["y"], state["z"] + RADIUS
    return (
        abs(state["x"]) > HALF_WIDTH
        or any(math.dist(from_above, (x, y)) < radius + RADIUS for x, y, radius in POSTS)
        or any(math.dist(from_the_side, (y, LOG_RADIUS)) < LOG_RADIUS + RADIUS for y in LOGS)
    )


def step(state: State, control: str) -> Outcome:
    steer(state, control)
    jump(state, control)
    state["y"] += SPEED * TICK
    state["time"] += TICK
    if has_crashed(state):
        return "lose"
    return "win" if state["y"] >= LENGTH else None


if __name__ == "__main__":
    serve(
        step,
        name="lane",
        version="2",
        controls=["none", "left", "right", "jump", "left+jump", "right+jump"],
        variables=[
            Variable("x", smooth=True, local=True),
            Variable("drift", weight=0.2, smooth=True, visible=False, rate_of="x"),
            Variable("z", smooth=True, local=True),
            Variable("air", kind="timer", visible=False),
            Variable("y", smooth=True),
            Variable("time", kind="clock"),
        ],
        # Steering and jumping never read each other's variables, so each is tabulated by itself.
        parts=[Part(["x", "drift"], ["left", "right"]), Part(["z", "air"], ["jump"])],
        position=["x", "y", "z"],
        progress="y",
    )
