"""Turns the marked objects of a .blend file into pickups.

    mutoscope rules game.muto rules.toml -- blender -b scene.blend -P blender_adapter.py

An object is marked by a custom property `pickup`, whose text says what it adds: `coins`, or
`life = -1, coins = 5`. `pickup_sound` may name a sound, and `pickup_where` give its ranges. Such an
object is left out of the frames, and drawn once as a sprite, with its keyframes as an animation.
"""

import json
import math
import os
from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Vector

from .anchors import ground_under, standing_depth
from .camera import View
from .checks import UnfitScene
from .hero import Hero
from .shapes import corners, first_hit, hide_from_rays, middle
from .sprites import Marked, Sprites
from .stage import State

# A key is left out if the line between its neighbours passes this near, as a share of the picture.
TOLERANCE = 0.001
# The same holds for its depth, as a share of the pickup's radius.
DEPTH_TOLERANCE = 0.1
# What is added to a variable, to see what it moves.
TRIAL = 0.1
# The number of points on a sprite's rim that must all be hidden for the whole of it to be.
RIM_POINTS = 12

# A value, the sprite's centre and height as shares of the picture, and perhaps its depth.
Key = tuple[float, ...]


def marked() -> list[list[Any]]:
    """Each object that is a pickup, with its children."""
    items = [item for item in bpy.context.scene.objects if "pickup" in item]
    return [[item, *item.children_recursive] for item in items]


def half_width(points: Sequence[Any], direction: Any) -> float:
    along = [float(point.dot(direction)) for point in points]
    return (max(along) - min(along)) / 2


def amounts(item: Any, tallies: list[str]) -> dict[str, int]:
    found = {}
    for part in str(item["pickup"]).split(","):
        name, _, amount = (word.strip() for word in part.partition("="))
        if name not in tallies or not (amount or "1").lstrip("+-").isdigit():
            known = ", ".join(tallies) or "none"
            raise UnfitScene(
                f"the pickup of {item.name} is {item['pickup']!r}; write text such as"
                f" 'coins = 1', with the tallies of the rules file, which has {known}"
            )
        found[name] = int(amount or "1")
    return found


def simplified(keys: list[Key], radius: float) -> list[Key]:
    """By Douglas and Peucker's method. `radius` is the pickup's."""
    first, last = keys[0], keys[-1]
    allowed = (TOLERANCE, TOLERANCE, TOLERANCE, TOLERANCE, DEPTH_TOLERANCE * radius)

    def error(at: int) -> float:
        share = (keys[at][0] - first[0]) / (last[0] - first[0])
        numbers = zip(first, last, keys[at], allowed, strict=False)
        return max(abs(a + share * (b - a) - c) / most for a, b, c, most in numbers)

    worst = max(range(len(keys)), key=error)
    if error(worst) <= 1:
        return [first, last]
    return simplified(keys[: worst + 1], radius)[:-1] + simplified(keys[worst:], radius)


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml(key)} = {toml(value[key])}" for key in value) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


class Pickups:
    """`states` lie along one run. Without `has_depth`, a sprite is drawn over everything."""

    def __init__(self, hero: Hero, view: View, states: list[State], has_depth: bool) -> None:
        self.stage = stage = hero.stage
        self.scene = stage.scene
        self.show = stage.show
        self.view = view
        self.states = states
        self.has_depth = has_depth
        # With no local variables, the hero is whatever holds the variables' properties.
        holders = {each.holder.id_data for each in stage.properties} & set(self.scene.objects)
        self.hero = {it for it in hero.objects or holders if it.type not in ("CAMERA", "LIGHT")}
        hide_from_rays(self.hero)
        # The name of each variable that does anything, by its place in a state.
        self.variables = {
            at: stage.names[at] for at in stage.shown if all(s[at] is not None for s in states)
        }
        self.warnings: list[str] = []

    def write(self, path: str, tallies: list[str]) -> None:
        if not marked():
            raise UnfitScene(f"no object of {bpy.data.filepath} has a custom property `pickup`")
        if not self.hero:
            raise UnfitScene("no object is moved by a variable, so nothing could take a pickup")
        adds = [amounts(parts[0], tallies) for parts in marked()]
        self.show(self.states[0])
        objects = [Marked.of(parts) for parts in marked()]
        sprites = Sprites(os.path.dirname(path))
        places = self.places(objects)
        by, views = self.views(objects)
        lines = []
        for each, add, where, (stretches, eye) in zip(objects, adds, places, views, strict=True):
            pickup: dict[str, object] = {"name": each.item.name, "where": where, "add": add}
            if sound := each.item.get("pickup_sound"):
                is_tone = sound.startswith("tone:")
                beside = os.path.join(os.path.dirname(bpy.data.filepath), bpy.path.abspath(sound))
                pickup["sound"] = sound if is_tone else beside
            if stretches:
                pickup["sprite"] = sprites.draw(each, eye)
                pickup["sprite_fps"] = self.scene.render.fps / self.scene.render.fps_base
                pickup["path"] = [
                    {"by": by, "keys": simplified(keys, each.radius)} for keys in stretches
                ]
            else:
                self.warnings.append(f"the camera never sees {each.item.name}, so it has no sprite")
            lines += ["[[pickups]]", *(f"{key} = {toml(pickup[key])}" for key in pickup)]
        with open(path, "w", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")

    def nudged(self, state: State, at: int) -> State:
        return self.stage.shifted(state, at, TRIAL)

    def hero_in(self, state: State) -> list[Any]:
        self.show(state)
        return corners(self.hero)

    def places(self, objects: list[Marked]) -> list[dict[str, list[float]]]:
        """For each variable that moves the hero, the values at which the two boxes meet."""
        run = [(state, middle(self.hero_in(state))) for state in self.states]
        places = []
        for each in objects:
            if given := each.item.get("pickup_where"):
                places.append(given.to_dict())
                continue
            state, centre = min(run, key=lambda step: (step[1] - each.centre).length)
            body, where = self.hero_in(state), {}
            directions: list[Any] = []
            for at, name in self.variables.items():
                rate = (middle(self.hero_in(self.nudged(state, at))) - centre) / TRIAL
                direction = rate.normalized()
                if rate.length < 1e-3 or any(abs(direction.dot(d)) > 0.5 for d in directions):
                    continue
                directions.append(direction)
                value = (state[at] or 0) + (each.centre - centre).dot(direction) / rate.length
                reach = half_width(each.points, direction) + half_width(body, direction)
                where[name] = [round(value + side * reach / rate.length, 4) for side in (-1, 1)]
            if not where:
                raise UnfitScene("no variable moves the hero, so nothing could take a pickup")
            places.append(where)
        return places

    def camera_variables(self) -> list[int]:
        def view(state: State) -> tuple[float, ...]:
            self.show(state)
            camera = self.scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
            return (camera.data.lens, *(number for row in camera.matrix_world for number in row))

        tried = self.states[:: max(1, len(self.states) // 8)]
        return [
            at
            for at in self.variables
            if any(view(state) != view(self.nudged(state, at)) for state in tried)
        ]

    def views(self, objects: list[Marked]) -> tuple[str, list[tuple[list[list[Key]], Any]]]:
        """The variable that the camera follows. For each object, the stretches over which it is
        seen, and the place from which it looks largest."""
        movers = self.camera_variables()
        by = max(movers or self.variables, key=lambda at: len({state[at] for state in self.states}))
        if len(movers) > 1:
            names = " and ".join(self.variables[at] for at in movers)
            raise UnfitScene(
                f"{names} move the camera, but a sprite can follow only one variable;"
                f" let only {self.variables[by]} move it, or leave the objects unmarked"
            )
        states = {state[by] or 0: state for state in self.states}
        # A camera that stands still sees the same at every value.
        states = states if movers else dict.fromkeys((-1e9, 1e9), self.states[0])
        stretches: list[list[list[Key]]] = [[[]] for _ in objects]
        eyes = [(0.0, Vector())] * len(objects)
        was_seen = [False] * len(objects)
        for value in sorted(states):
            self.show(states[value])
            for at, each in enumerate(objects):
                key = self.key(each, value)
                is_seen = key is not None and not self.is_hidden(each)
                if key is None:
                    stretches[at].append([])
                elif is_seen:
                    stretches[at][-1].append(key)
                    is_well_inside = 0 < key[1] < 1 and 0 < key[2] < 0.7
                    if (is_well_inside and key[3] > eyes[at][0]) or not eyes[at][0]:
                        eyes[at] = (key[3], self.view.eye(each.centre))
                elif self.has_depth:
                    # A stretch runs from one hidden key to the next, so the sprite never pops.
                    if was_seen[at]:
                        stretches[at][-1].append(key)
                    stretches[at].append([key])
                else:
                    stretches[at].append([])
                was_seen[at] = is_seen
        seen = [[keys for keys in each if len(keys) > 1] for each in stretches]
        return self.variables[by], [(keys, eye) for keys, (_, eye) in zip(seen, eyes, strict=True)]

    def key(self, each: Marked, value: float) -> Key | None:
        """Returns None if the object is out of view."""
        centre = self.view.project(each.centre)
        top = self.view.project(each.centre + each.radius * self.view.axis(1))
        height = 2 * abs(top.y - centre.y)
        reach = max(abs(centre.x - 0.5), abs(centre.y - 0.5))
        if centre.z <= each.radius or reach > 0.6 + height:
            return None
        numbers = [centre.x, centre.y, height]
        if self.has_depth:
            ground = ground_under(each.box, each.centre)
            numbers.append(standing_depth(self.view, each.box, each.centre, ground, clearance=0))
        return (value, *(round(number, 4) for number in numbers))

    def is_hidden(self, each: Marked) -> bool:
        """True if scenery hides the object's centre. Where depth hides a sprite pixel by pixel,
        its rim must be hidden too. The path's gap then matters only to a tier with no depth."""
        right, up = (each.radius * self.view.axis(number) for number in (0, 1))
        angles = [math.tau * at / RIM_POINTS for at in range(RIM_POINTS * self.has_depth)]
        rim = [each.centre + math.cos(angle) * right + math.sin(angle) * up for angle in angles]
        return all(map(self.is_behind_scenery, [each.centre, *rim]))

    def is_behind_scenery(self, point: Any) -> bool:
        eye = self.view.eye(point)
        return first_hit(eye, (point - eye).normalized(), (point - eye).length) is not None
