"""The *way* is the strip of ground that the hero may be steered on. This measures it by ticks."""

import math
from typing import Any

from mutoscope_blender.camera import View

from .body import Body, Span, merged
from .cast import Cast
from .solids import Solid, Solids, shown_meshes
from .track import UP, Track

# The way is measured in this many columns on each side of the path, or in more for a small hero.
LEAST_COLUMNS = 48
MOST_COLUMNS = 200


class Way:
    """Each list has an item for each tick that has been measured. Columns go from left to right."""

    def __init__(self, cast: Cast, track: Track, body: Body, width: float, ceiling: float) -> None:
        self.cast, self.track, self.body, self.ceiling = cast, track, body, ceiling
        self.middle = min(max(math.ceil(2 * width / body.radius), LEAST_COLUMNS), MOST_COLUMNS)
        self.spacing = width / 2 / self.middle
        self.offsets = [at * self.spacing for at in range(-self.middle, self.middle + 1)]
        self.solids = Solids()
        # The ground's height in each column, or None where there is no ground.
        self.ground: list[list[Any]] = []
        # For each obstacle and each hazard that is touched, by name, the spans of each column.
        self.obstacles: list[dict[str, list[list[Span]]]] = []
        self.hazards: list[dict[str, list[list[Span]]]] = []

    def measure(self, tick: int) -> None:
        """Measures the next tick. The scene must be on its frame."""
        cast, track = self.cast, self.track
        shifts = self.body.shifts(track.along[tick] - track.along[max(tick - 1, 0)])
        reach = self.offsets[-1] + self.body.radius - shifts[0]
        self.solids.next_frame()
        ground: list[tuple[bool, Solid]] = []
        obstacles: list[Solid] = []
        hazards: list[Solid] = []
        for shown in shown_meshes(cast.ground | cast.obstacles | cast.hazards):
            if (solid := self.solids.near(shown, track.places[tick], reach)) is None:
                continue
            # An instance has the role of its source, if that has any, as a scattered rock does.
            item = shown.source if shown.source in cast.obstacles | cast.hazards else shown.owner
            if item in cast.hazards:
                hazards.append(solid)
            elif item in cast.obstacles:
                obstacles.append(solid)
            else:
                ground.append((shown.is_instance, solid))
        # What a mesh scatters on itself, such as grass, is not stood on.
        bare = {solid.name for is_instance, solid in ground if not is_instance}
        floors = [it for is_instance, it in ground if not (is_instance and it.name in bare)]
        self.ground.append(self.heights(tick, floors))
        self.obstacles.append(self.touched(tick, obstacles, shifts))
        self.hazards.append(self.touched(tick, hazards, shifts))

    def point(self, tick: int, column: int, ahead: float, height: float) -> Any:
        track = self.track
        aside = self.offsets[column] * track.sides[tick]
        point = track.places[tick] + aside + ahead * track.headings[tick]
        point.z = height
        return point

    def heights(self, tick: int, floors: list[Solid]) -> list[float | None]:
        """Goes outward from the path, so that it stays under any ground that lies overhead."""
        heights: list[float | None] = [None] * len(self.offsets)
        for columns in range(self.middle, len(heights)), range(self.middle, -1, -1):
            last = self.track.places[tick].z
            for column in columns:
                # The highest of three rays bridges a crack, as between planks.
                aheads = (share * self.body.radius for share in (-0.5, 0, 0.5))
                starts = [self.point(tick, column, it, last + self.track.height) for it in aheads]
                hits = [it.tree.ray_cast(start, -UP)[0] for it in floors for start in starts]
                if not (found := [hit.z for hit in hits if hit is not None]):
                    break
                last = heights[column] = max(found)
        return heights

    def touched(
        self, tick: int, solids: list[Solid], shifts: list[float]
    ) -> dict[str, list[list[Span]]]:
        found: dict[str, list[list[Span]]] = {}
        for column, height in enumerate(self.ground[tick] if solids else ()):
            feet = [self.point(tick, column, shift, height or 0) for shift in shifts]
            for solid in solids:
                spans = [
                    it for foot in feet for it in self.body.touching(solid, foot, self.ceiling)
                ]
                if spans:
                    found.setdefault(solid.name, [[] for _ in self.offsets])[column] += spans
        return {name: self.body.widened(it, self.spacing) for name, it in found.items()}

    def is_in_view(self, tick: int, pan: float) -> bool:
        """True if the picture, widened by `pan`, shows the hero's middle at both edges of the way.
        The scene must be on the tick's frame."""
        height = self.track.places[tick].z + self.track.height / 2
        edges = (View().project(self.point(tick, column, 0, height)) for column in (0, -1))
        return all(it.z > 0 and abs(it.x - 0.5) < (1 + pan) / 2 and 0 < it.y < 1 for it in edges)

    def blocked(self, tick: int) -> list[list[Span]]:
        """Returns the spans of all the obstacles together, or no columns if there are none."""
        columns = zip(*self.obstacles[tick].values(), strict=True)
        return [merged([span for spans in column for span in spans]) for column in columns]
