"""The game that `mutoscope runner` makes of a shot. A tick is a frame of the film.

    mutoscope tabulate -o film.muto --frame-budget 20000 -- python3 runner_game.py game.json

The command leaves game.json in its work folder, with the handling and the obstacles that it found
in the shot. The hero is carried along the film's own path. `across` is how far he is to the right
of it, and `hop` how high above the ground, both in the scene's units.
"""

import json
import math
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from mutoscope import Outcome, Part, State, Variable, holds, serve  # noqa: E402

GAME = json.loads(Path(sys.argv[-1]).read_text(encoding="utf-8"))
RATE = GAME["frames"] / GAME["seconds"]
WIDTH = GAME["width"]
STEERING, JUMP, DUCK, BODY = GAME["steering"], GAME["jump"], GAME["duck"], GAME["body"]
# For each tick: how far the path has gone, and 1 if the hero's right is the screen's, or else -1.
ALONG, HANDS = GAME["along"], GAME["hands"]
# For each tick near an obstacle, columns from the way's left edge to its right. Each lists the
# spans of height above the ground in which the hero's core would make him touch something.
BLOCKED = GAME["blocked"]
# The share of the way to a new speed that steering gets in one tick.
RESPONSE = 1 - math.exp(-1 / (STEERING["response"] * RATE))


def steer(state: State, control: str, tick: int) -> None:
    """`drift` is his speed across, as a share of the top speed. It also makes him lean."""
    direction = HANDS[tick] * (holds(control, "right") - holds(control, "left"))
    state["drift"] += RESPONSE * (direction - state["drift"])
    state["across"] += state["drift"] * STEERING["speed"] / RATE
    if abs(state["across"]) > WIDTH / 2:
        state["across"], state["drift"] = math.copysign(WIDTH / 2, state["across"]), 0


def advanced(timer: float, ticks: int) -> float:
    """A timer is the share of a move that has gone by, and is zero again at its end."""
    return (round(timer * ticks) + 1) % ticks / ticks


def jump_or_duck(state: State, control: str) -> None:
    is_free = not (state["air"] or state["crouch"])
    if state["air"] or (is_free and holds(control, "jump")):
        air = state["air"] = advanced(state["air"], JUMP["ticks"])
        state["hop"] = 4 * JUMP["height"] * air * (1 - air)
    elif state["crouch"] or holds(control, "duck"):
        state["crouch"] = advanced(state["crouch"], DUCK["ticks"])


def has_crashed(state: State, tick: int) -> bool:
    if not (columns := BLOCKED[tick]):
        return False
    column = round((state["across"] / WIDTH + 0.5) * (len(columns) - 1))
    bottom = state["hop"] + BODY["bottom"]
    top = state["hop"] + BODY["ducked_top" if state["crouch"] else "top"]
    spans = columns[max(0, min(column, len(columns) - 1))]
    return any(low <= top and bottom <= high for low, high in spans)


def step(state: State, control: str) -> Outcome:
    last = len(ALONG) - 1
    tick = min(round(state["time"] * RATE) + 1, last)
    state["time"], state["along"] = tick / RATE, ALONG[tick]
    steer(state, control, tick)
    jump_or_duck(state, control)
    if has_crashed(state, tick):
        return "lose"
    return "win" if tick == last else None


if __name__ == "__main__":
    moves = ["jump"] * bool(JUMP) + ["duck"] * bool(DUCK)
    chords = [f"{side}+{move}" for move in moves for side in ("left", "right")]
    parts = [Part(["across", "drift"], ["left", "right"]), Part(["hop", "air", "crouch"], moves)]
    serve(
        step,
        name="runner",
        version=GAME["version"],
        fps=f"{GAME['frames']}/{GAME['seconds']}",
        controls=["none", "left", "right", *moves, *chords],
        variables=[
            Variable("across", weight=1 / WIDTH, smooth=True, local=True),
            Variable("drift", weight=1.6, smooth=True, local=True, rate_of="across"),
            Variable("hop", weight=1 / WIDTH, smooth=True, local=True),
            Variable("air", kind="timer", local=True),
            Variable("crouch", kind="timer", local=True),
            Variable("along", weight=1 / WIDTH, visible=False),
            Variable("time", kind="clock"),
        ],
        parts=parts if moves else parts[:1],
        position=["across", "along", "hop"],
        progress="along",
        sounds=GAME["sounds"],
    )
