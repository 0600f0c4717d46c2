"""Says where the hero takes each coin and meets each hazard, as ranges of the game's variables."""

import math
from collections import defaultdict
from statistics import fmean, pstdev
from typing import Any

from mutoscope import Message
from mutoscope_blender.shapes import corners, has_shape, middle

from .cast import with_children
from .way import Way

# A tick and a column of the way.
Spot = tuple[int, int]


class Coin:
    """A coin is taken by the hero's whole size, with nothing trimmed."""

    def __init__(self, item: Any) -> None:
        self.item = item
        self.parts = [part for part in with_children([item]) if has_shape(part)]
        # Its centre on each tick, and half of the longest side that its box ever has.
        self.centres: list[Any] = []
        self.half_size = 0.0

    def measure(self) -> None:
        points = corners(self.parts)
        self.centres.append(middle(points))
        sides = (max(axis) - min(axis) for axis in zip(*points, strict=True))
        self.half_size = max(self.half_size, max(sides) / 2)

    def pickup(self, way: Way, rate: float) -> Message:
        track = way.track
        gaps = [centre - place for centre, place in zip(self.centres, track.places, strict=True)]
        tick = min(range(len(gaps)), key=lambda at: gaps[at].length)
        reach = self.half_size + track.length / 2

        def is_level(at: int) -> bool:
            return 0 <= at < len(gaps) and abs(gaps[at].dot(track.headings[at])) <= reach

        first = last = tick
        while is_level(first - 1):
            first -= 1
        while is_level(last + 1):
            last += 1
        across = gaps[tick].dot(track.sides[tick])
        column = min(max(way.middle + round(across / way.spacing), 0), len(way.offsets) - 1)
        height = self.centres[tick].z - way.ground[tick][column]
        half_breadth = self.half_size + track.breadth / 2
        # A coin that lies before the path's start or past its end is never reached.
        is_passed = is_level(tick) or 0 < tick < len(gaps) - 1
        where = {
            "time": [(first - 0.5) / rate, (last + 0.5) / rate] if is_passed else [-2, -1],
            "across": [across - half_breadth, across + half_breadth],
            "hop": [height - self.half_size - track.height, height + self.half_size],
        }
        return {"name": self.item.name, "where": where, "place": self.centres[tick].xy[:]}


def clusters(spots: set[Spot]) -> list[list[Spot]]:
    """Splits spots into groups of those that are neighbours."""
    groups = []
    while spots:
        group = [min(spots)]
        spots = spots - set(group)
        for tick, column in group:
            near = spots & {(tick + dt, column + dc) for dt in (-1, 0, 1) for dc in (-1, 0, 1)}
            spots -= near
            group += sorted(near)
        groups.append(group)
    return groups


def fitted(values: list[int]) -> list[float]:
    """Returns the range with the same mean and spread. It is exact for the side of a box."""
    half = math.sqrt(3 * pstdev(values) ** 2 + 0.25)
    return [fmean(values) - half, fmean(values) + half]


def hazard_pickups(way: Way, rate: float, ducked_top: float | None) -> list[Message]:
    """Fits a box to each stretch in which the hero can touch a hazard. A pickup acts once in a
    run, so one box costs one life."""
    touches: dict[str, dict[Spot, tuple[float, float]]] = defaultdict(dict)
    for tick, hazards in enumerate(way.hazards):
        for name, columns in hazards.items():
            for column, spans in filter(lambda it: it[1], enumerate(columns)):
                touches[name][tick, column] = spans[0][0], spans[-1][1]
    pickups = []
    for name, heights in sorted(touches.items()):
        for spots in clusters(set(heights)):
            low, high = (fmean(heights[spot][end] for spot in spots) for end in (0, 1))
            ticks, sides = (fitted([spot[axis] for spot in spots]) for axis in (0, 1))
            where = {
                "time": [tick / rate for tick in ticks],
                "across": [(column - way.middle) * way.spacing for column in sides],
                "hop": [low - way.body.top, high - way.body.bottom],
            }
            can_duck = ducked_top is not None and low > ducked_top
            pickups.append(
                {"name": name, "where": where | ({"crouch": [0, 0]} if can_duck else {})}
            )
    return pickups
