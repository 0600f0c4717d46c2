"""The shape by which the hero collides, and the heights at which it touches a solid."""

import math
from dataclasses import dataclass
from typing import Any

from mathutils import Vector

from .solids import Solid
from .track import UP, Track

# The body has this share of the hero's breadth and length.
FORGIVING = 0.75
# It leaves out this share of his height at the feet, and again at the head.
TRIM = 0.1
# A search moves on by at least this share of the body's radius.
FINEST = 1 / 16

# A range of heights above the ground.
Span = tuple[float, float]


@dataclass
class Body:
    """All that lies within `radius` of a box, the *core*. `bottom` and `top` are the core's
    heights above his feet."""

    radius: float
    half_breadth: float
    half_length: float
    bottom: float
    top: float

    @classmethod
    def of(cls, track: Track) -> "Body":
        # A flat hero, such as a cut-out, still needs some thickness.
        breadth = max(track.breadth, TRIM * track.height)
        radius = FORGIVING * min(breadth, track.height) / 2
        return cls(
            radius,
            half_breadth=FORGIVING * breadth / 2 - radius,
            half_length=max(0, FORGIVING * track.length / 2 - radius),
            bottom=TRIM * track.height + radius,
            top=(1 - TRIM) * track.height - radius,
        )

    def top_at(self, height: float) -> float:
        """Returns the core's top when the hero has ducked to a height."""
        return max(self.bottom, (1 - TRIM) * height - self.radius)

    def shifts(self, travel: float) -> list[float]:
        """Returns how far ahead of him to search. The searches leave no gap since the last tick."""
        back = -self.half_length - max(0, travel - self.radius)
        count = math.ceil((self.half_length - back) / self.radius)
        return [back + (self.half_length - back) * at / max(count, 1) for at in range(count + 1)]

    def touching(self, solid: Solid, foot: Any, ceiling: float) -> list[Span]:
        """Returns the heights above `foot` at which a point is within the radius of the solid."""
        if (solid.centre - foot).xy.length > solid.radius + self.radius:
            return []
        spans = []
        height = self.bottom
        least = FINEST * self.radius
        while height < ceiling:
            distance = solid.tree.find_nearest(Vector(foot + height * UP))[3]
            # Nothing changes within this distance, on either side of the surface.
            clear = abs(distance - self.radius)
            if distance < self.radius:
                spans.append((height - clear - least / 2, height + max(clear, least)))
            height += max(clear, least)
        return merged(spans)

    def widened(self, columns: list[list[Span]], spacing: float) -> list[list[Span]]:
        """Gives each column the spans of those that the core's breadth reaches."""
        reach = round(self.half_breadth / spacing)
        around = (columns[max(0, at - reach) : at + reach + 1] for at in range(len(columns)))
        return [merged([span for column in near for span in column]) for near in around]


def merged(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for low, high in sorted(spans):
        if joined and low <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return joined
