"""Chooses the handling that the settings leave out, from the sizes of the hero and the way."""

import math
from dataclasses import dataclass

from mutoscope import Message

# The way is this many times as wide as the hero is tall or broad.
WIDTH = 3
# At top speed he crosses the way in this many seconds.
CROSSING = 1.05
# The seconds in which steering gets two thirds of the way to a new speed.
RESPONSE = 0.18
# His lean at top speed, in degrees.
LEAN = 12
# A jump is this share of his height, and then takes this many seconds.
JUMP_HEIGHT = 0.8
JUMP_SECONDS = 0.7
# The least and the most seconds that a jump of another height takes.
JUMP_RANGE = (0.45, 1.1)
# A duck takes him down to this share of his height, for this many seconds.
DUCK_HEIGHT = 0.55
DUCK_SECONDS = 0.7


@dataclass
class Handling:
    width: float
    lean: float
    # These are as runner_game.py reads them. `jump` and `duck` are empty if he has no such move.
    steering: Message
    jump: Message
    duck: Message

    @classmethod
    def of(cls, settings: Message, height: float, breadth: float, rate: float) -> "Handling":
        width = settings["width"] or WIDTH * max(height, breadth)
        given = settings["steering"]
        steering = {
            "speed": given["speed"] or width / CROSSING,
            "response": given["response"] or RESPONSE,
        }
        jump, duck = {}, {}
        if given := settings["jump"]:
            peak = given["height"] or JUMP_HEIGHT * height
            # Gravity stays the same, so that a higher jump takes longer.
            seconds = JUMP_SECONDS * math.sqrt(peak / (JUMP_HEIGHT * height))
            seconds = given["seconds"] or min(max(seconds, JUMP_RANGE[0]), JUMP_RANGE[1])
            jump = {"height": peak, "ticks": max(2, round(seconds * rate))}
        if given := settings["duck"]:
            ticks = max(2, round((given["seconds"] or DUCK_SECONDS) * rate))
            duck = {"height": min(given["height"] or DUCK_HEIGHT * height, height), "ticks": ticks}
        lean = settings["steering"]["lean"]
        return cls(width, LEAN if lean is None else lean, steering, jump, duck)

    def poses(self) -> int:
        return 1 + sum(move["ticks"] - 1 for move in (self.jump, self.duck) if move)
