"""Samples the hero's surface, and finds the part of it that is his trunk."""

import math
from bisect import bisect
from collections import Counter
from itertools import accumulate, cycle, islice
from typing import Any

import bpy
from mathutils import Vector

from .hero import Hero
from .shapes import box_corners, evaluated, radius

# The number of vertices that stand for the hero's whole surface.
SAMPLES = 96
# The vertices that reach furthest in these directions are those that the ground may cut.
DOWN_AND_OUT = [
    Vector((math.cos(at * math.pi / 3), math.sin(at * math.pi / 3), -3)) for at in range(6)
]
# Each variable is shifted by each of these, to see the hero in several poses.
TRIALS = (0.13, 0.37, 1.0)
# The trunk has at least this share of the surface.
LEAST_TRUNK = 0.4
# Points are rigid if their distances vary by less than this share of the hero's radius.
RIGID = 0.01


class Part:
    """One object of the hero, as some points with a share of its area for each."""

    def __init__(self, item: Any, outline: list[Any]) -> None:
        shown = evaluated(item)
        self.item = item
        # These points serve where there are no faces, as for a volume or an instance.
        self.outline = [shown.matrix_world.inverted_safe() @ point for point in outline]
        # The area that each vertex stands for.
        self.areas = [0.0] * (len(shown.data.vertices) if shown.type == "MESH" else 0)
        scale = abs(shown.matrix_world.determinant()) ** (2 / 3)
        for face in shown.data.polygons if self.areas else ():
            for vertex in face.vertices:
                self.areas[vertex] += scale * face.area / face.loop_total
        self.area = sum(self.areas) or 4 * radius(outline) ** 2
        self.vertices: list[int] = []

    def sample(self, count: int) -> list[float]:
        """Chooses about this many points, and returns each one's share of the area."""
        if not any(self.areas):
            return [1 / len(self.outline)] * len(self.outline)
        if len(self.areas) <= count:
            self.vertices = list(range(len(self.areas)))
            return [area / self.area for area in self.areas]
        sums = list(accumulate(self.areas))
        chosen = Counter(bisect(sums, (at + 0.5) / count * sums[-1]) for at in range(count))
        shown = evaluated(self.item)
        places = [shown.matrix_world @ vertex.co for vertex in shown.data.vertices]
        for direction in DOWN_AND_OUT:
            reaches = [direction.dot(place) for place in places]
            chosen.setdefault(reaches.index(max(reaches)), 0)
        self.vertices = list(chosen)
        return [times / count for times in chosen.values()]

    def points(self, graph: Any) -> list[Any]:
        """Returns where the chosen points are now."""
        shown = self.item.evaluated_get(graph)
        matrix = shown.matrix_world
        if not self.vertices:
            return [matrix @ point for point in self.outline]
        vertices = shown.data.vertices
        if len(vertices) == len(self.areas):
            return [matrix @ vertices[at].co for at in self.vertices]
        # A mesh that is generated anew has other vertices, so its box stands for them.
        return list(islice(cycle(box_corners(shown)), len(self.vertices)))


class Body:
    """The hero as weighted points. Every copy of the adapter chooses the same ones."""

    def __init__(self, hero: Hero) -> None:
        stage = hero.stage
        start = stage.saved_state()
        stage.move_to(start)
        self.radius = radius([point for item in hero.parts for point in hero.outline(item)])
        self.parts = [Part(item, hero.outline(item)) for item in hero.parts]
        area = sum(part.area for part in self.parts)
        # Each point's share of the whole surface.
        self.weights: list[float] = []
        for part in self.parts:
            share = part.area / area if area else 1 / len(self.parts)
            self.weights += [share * own for own in part.sample(max(8, round(SAMPLES * share)))]
        poses = [self.points()]
        for at in stage.shown:
            for change in TRIALS:
                stage.move_to(stage.shifted(start, at, change))
                poses.append(self.points())
        self.trunk_weights = self.find_trunk(poses)

    def points(self) -> list[Any]:
        graph = bpy.context.evaluated_depsgraph_get()
        return [point for part in self.parts for point in part.points(graph)]

    def find_trunk(self, poses: list[list[Any]]) -> list[float]:
        """Drops the points whose distances from the others vary most, until the rest are rigid.
        Returns each point's share of that rest."""
        by_weight = sorted(range(len(self.weights)), key=self.weights.__getitem__, reverse=True)
        kept = by_weight[: 2 * SAMPLES]

        def variation(one: int, other: int) -> float:
            distances = [(pose[one] - pose[other]).length for pose in poses]
            return float(max(distances) - min(distances))

        variations = {one: {other: variation(one, other) for other in kept} for one in kept}
        least = LEAST_TRUNK * sum(self.weights[at] for at in kept)
        while (total := sum(self.weights[at] for at in kept)) > least:
            means = [
                sum(self.weights[other] * variations[one][other] for other in kept) / total
                for one in kept
            ]
            loosest = means.index(max(means))
            if means[loosest] <= RIGID * self.radius or self.weights[kept[loosest]] >= total:
                break
            del kept[loosest]
        return [(at in kept) * weight / total for at, weight in enumerate(self.weights)]
