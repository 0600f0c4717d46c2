"""Works out the path that the hero takes in the film, and his size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import median
from typing import Any

import bpy
from mathutils import Vector
from mutoscope_blender.shapes import middle

from .cast import Cast
from .solids import shown_meshes

UP = Vector((0, 0, 1))
# About this many vertices of each of the hero's meshes are measured.
SAMPLES = 600
# Half of the time that a stride is taken to last. The path leaves out any faster sway or bounce.
HALF_STRIDE = 0.27
# The hero stands still if he moves less than this share of his height in a stride.
STILL = 0.02
# His right counts as the screen's left once the cosine between the two is below minus this.
TURNED = 0.25


@dataclass
class Sighting:
    """The hero and the camera on one frame."""

    origin: Any
    points: list[Any]
    camera_right: Any

    @classmethod
    def of(cls, cast: Cast) -> "Sighting":
        points = []
        for shown in shown_meshes(cast.hero):
            vertices = shown.evaluated.data.vertices
            chosen = range(0, len(vertices), len(vertices) // SAMPLES + 1)
            points += [shown.matrix @ vertices[at].co for at in chosen]
        camera = bpy.context.scene.camera.matrix_world
        return cls(
            cast.root.matrix_world.translation.copy(), points, camera.col[0].xyz.normalized()
        )


def filtered(values: Sequence[Any], reach: int, take: Callable[[Any], Any]) -> list[Any]:
    """Applies a function to the values around each. The window narrows at the ends."""
    reaches = (min(reach, at, len(values) - 1 - at) for at in range(len(values)))
    return [take(values[at - own : at + own + 1]) for at, own in enumerate(reaches)]


def mean(values: Sequence[Any]) -> Any:
    return sum(values[1:], values[0]) / len(values)


def filled(values: list[Any]) -> list[Any]:
    """Replaces each None by the value before it, or at the start by the first that there is."""
    first = next(value for value in values if value is not None)
    kept = accumulate(values, lambda last, own: last if own is None else own, initial=first)
    return list(kept)[1:]


def extent(points: Sequence[Any], direction: Any) -> float:
    along = [point.dot(direction) for point in points]
    return float(max(along) - min(along))


class Track:
    """For each tick: where his feet are, which way he goes, and which way is his right.
    `headings` is empty if he never moves."""

    def __init__(self, sightings: list[Sighting], rate: float) -> None:
        reach = max(1, round(HALF_STRIDE * rate))
        bodies = filled([each.points or None for each in sightings])
        self.height = median(extent(points, UP) for points in bodies)
        # What the root's origin does is kept exactly, and only the rest is smoothed.
        origins = [each.origin for each in sightings]
        sways = [middle(points) - origin for points, origin in zip(bodies, origins, strict=True)]
        centres = map(Vector.__add__, origins, filtered(sways, reach, mean))
        # The greatest of the least heights follows a slope exactly, and leaves out a bounce.
        lowest = [min(point.z for point in points) for points in bodies]
        floors = filtered(filtered(filtered(lowest, reach, min), reach, max), reach // 2, mean)
        self.places = [Vector((*it.xy, z)) for it, z in zip(centres, floors, strict=True)]
        steps = ((after - before).xy.length for before, after in pairwise(self.places))
        self.along = list(accumulate(steps, initial=0.0))

        last = len(self.places) - 1
        strides = [
            (self.places[min(at + reach, last)] - self.places[max(at - reach, 0)]).xy.to_3d()
            for at in range(last + 1)
        ]
        headings = [it.normalized() if it.length > STILL * self.height else None for it in strides]
        spread = max((place - self.places[0]).xy.length for place in self.places)
        is_moving = spread > self.height / 2 and any(it is not None for it in headings)
        self.headings = filled(headings) if is_moving else []
        self.sides = [heading.cross(UP) for heading in self.headings]
        if not is_moving:
            return
        self.breadth = median(map(extent, bodies, self.sides))
        # Swinging legs do not count, so this is from the poses in which he is shortest.
        self.length = sorted(map(extent, bodies, self.headings))[last // 10]
        cosines = map(Vector.dot, self.sides, (each.camera_right for each in sightings))
        hands = [None if abs(cosine) < TURNED else (1 if cosine > 0 else -1) for cosine in cosines]
        self.hands = filled([*hands, 1])[:-1]
