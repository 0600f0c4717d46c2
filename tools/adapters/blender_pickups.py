"""Turns the marked objects of a .blend file into pickups, for blender_adapter.py.

    mutoscope rules game.muto rules.toml -- blender -b scene.blend -P blender_adapter.py

An object is marked by a custom property `pickup`, whose text says what it adds: `coins`, or
`life = -1, coins = 5`. `pickup_sound` may name a sound. Such an object is left out of the frames,
and drawn once as a sprite, with its keyframes as an animation.
"""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

SPRITE_PIXELS = 192
# A pack has room for about 900 images of that size.
MOST_IMAGES = 900
# A key is left out if the line between its neighbours passes this near, as a share of the picture.
TOLERANCE = 0.001
# What is added to a variable, to see what it moves.
TRIAL = 0.1

# Gives the corners of the boxes around some objects.
Corners = Callable[[Iterable[Any]], list[Any]]
State = list[float | None]
# A value, and the sprite's centre and height as shares of the picture.
Key = tuple[float, float, float, float]


def middle(points: Sequence[Any]) -> Any:
    return Vector([(min(axis) + max(axis)) / 2 for axis in zip(*points, strict=True)])


def half_width(points: Sequence[Any], direction: Any) -> float:
    along = [float(point.dot(direction)) for point in points]
    return (max(along) - min(along)) / 2


def amounts(item: Any, tallies: list[str]) -> dict[str, int]:
    found = {}
    for part in str(item["pickup"]).split(","):
        name, _, amount = (word.strip() for word in part.partition("="))
        if name not in tallies or not (amount or "1").lstrip("+-").isdigit():
            known = ", ".join(tallies) or "none"
            raise ValueError(
                f"the pickup of {item.name} is {item['pickup']!r}; write text such as"
                f" 'coins = 1', with the tallies of the rules file, which has {known}"
            )
        found[name] = int(amount or "1")
    return found


def simplified(keys: list[Key]) -> list[Key]:
    """By Douglas and Peucker's method."""
    first, last = keys[0], keys[-1]

    def error(at: int) -> float:
        share = (keys[at][0] - first[0]) / (last[0] - first[0])
        return max(
            abs(a + share * (b - a) - c) for a, b, c in zip(first, last, keys[at], strict=True)
        )

    worst = max(range(len(keys)), key=error)
    if error(worst) <= TOLERANCE:
        return [first, last]
    return simplified(keys[: worst + 1])[:-1] + simplified(keys[worst:])


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml(key)} = {toml(value[key])}" for key in value) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


@dataclass
class Marked:
    """An object and its children, with the space that they sweep as its keyframes play."""

    parts: list[Any]
    frames: range
    points: list[Any]

    @classmethod
    def of(cls, parts: list[Any], corners: Corners) -> "Marked":
        scene, item = bpy.context.scene, parts[0]
        action = item.animation_data.action if item.animation_data else None
        first, end = map(round, action.frame_range) if action else (scene.frame_current,) * 2
        frames, points = range(first, max(end, first + 1)), []
        if len(frames) > MOST_IMAGES:
            raise ValueError(
                f"the keyframes of {item.name} span {len(frames)} frames, past a sprite's limit"
                f" of {MOST_IMAGES}; keep one turn of the animation, which the player repeats"
            )
        for frame in frames:
            if action:
                scene.frame_set(frame)
            points += corners(parts)
        return cls(parts, frames, points)

    def __post_init__(self) -> None:
        self.item, self.centre = self.parts[0], middle(self.points)
        self.radius = max(max((point - self.centre).length for point in self.points), 1e-3)

    def look(self) -> object:
        """Equal for objects that can share a sprite."""
        item, turn = self.item, (self.points[0] - self.centre).to_tuple(3)
        action = item.animation_data.action if item.animation_data else None
        parts = [
            (part.data, *(slot.material for slot in part.material_slots)) for part in self.parts
        ]
        return (action, turn, *parts)


class Pickups:
    """`show` sets the scene to a state. `variables` has the name of each that does anything."""

    def __init__(
        self,
        show: Callable[[State], None],
        corners: Corners,
        variables: dict[int, str],
        player: set[Any],
        states: list[State],
    ) -> None:
        self.scene, self.show, self.player, self.states = bpy.context.scene, show, player, states
        self.variables = {
            at: name for at, name in variables.items() if all(s[at] is not None for s in states)
        }
        self.corners = corners
        self.warnings: list[str] = []
        self.sprites: dict[object, str] = {}

    def write(self, marked: list[list[Any]], path: str, tallies: list[str]) -> None:
        if not marked:
            raise ValueError(f"no object of {bpy.data.filepath} has a custom property `pickup`")
        if not self.player:
            raise ValueError("no object is moved by a variable, so nothing could take a pickup")
        adds = [amounts(parts[0], tallies) for parts in marked]
        self.show(self.states[0])
        objects = [Marked.of(parts, self.corners) for parts in marked]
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
                pickup["sprite"] = self.sprite(each, eye, os.path.dirname(path))
                pickup["sprite_fps"] = self.scene.render.fps / self.scene.render.fps_base
                pickup["path"] = [{"by": by, "keys": simplified(keys)} for keys in stretches]
            else:
                self.warnings.append(f"the camera never sees {each.item.name}, so it has no sprite")
            lines += ["[[pickups]]", *(f"{key} = {toml(pickup[key])}" for key in pickup)]
        with open(path, "w", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")

    def nudged(self, state: State, at: int) -> State:
        return [*state[:at], (state[at] or 0) + TRIAL, *state[at + 1 :]]

    def player_in(self, state: State) -> list[Any]:
        self.show(state)
        return self.corners(self.player)

    def places(self, objects: list[Marked]) -> list[dict[str, list[float]]]:
        """For each variable that moves the player, the values at which the two boxes meet."""
        run = [(state, middle(self.player_in(state))) for state in self.states]
        places = []
        for each in objects:
            state, centre = min(run, key=lambda step: (step[1] - each.centre).length)
            body, where = self.player_in(state), {}
            directions: list[Any] = []
            for at, name in self.variables.items():
                rate = (middle(self.player_in(self.nudged(state, at))) - centre) / TRIAL
                direction = rate.normalized()
                if rate.length < 1e-3 or any(abs(direction.dot(d)) > 0.5 for d in directions):
                    continue
                directions.append(direction)
                value = (state[at] or 0) + (each.centre - centre).dot(direction) / rate.length
                reach = half_width(each.points, direction) + half_width(body, direction)
                where[name] = [round(value + side * reach / rate.length, 4) for side in (-1, 1)]
            if not where:
                raise ValueError("no variable moves the player, so nothing could take a pickup")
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
            raise ValueError(
                f"{names} move the camera, but a sprite can follow only one variable;"
                f" let only {self.variables[by]} move it, or leave the objects unmarked"
            )
        states = {state[by] or 0: state for state in self.states}
        # A camera that stands still sees the same at every value.
        states = states if movers else dict.fromkeys((-1e9, 1e9), self.states[0])
        stretches: list[list[list[Key]]] = [[[]] for _ in objects]
        eyes = [(0.0, Vector())] * len(objects)
        for value in sorted(states):
            self.show(states[value])
            for at, each in enumerate(objects):
                if key := self.key(each, value):
                    stretches[at][-1].append(key)
                    if (
                        0 < key[1] < 1
                        and 0 < key[2] < 0.7
                        and key[3] > eyes[at][0]
                        or not eyes[at][0]
                    ):
                        eyes[at] = (key[3], self.scene.camera.matrix_world.translation.copy())
                elif stretches[at][-1]:
                    stretches[at].append([])
        seen = [[keys for keys in each if len(keys) > 1] for each in stretches]
        return self.variables[by], [(keys, eye) for keys, (_, eye) in zip(seen, eyes, strict=True)]

    def key(self, each: Marked, value: float) -> Key | None:
        """None if it is out of view, or behind the scenery."""
        camera = self.scene.camera
        up = camera.matrix_world.col[1].xyz.normalized()
        centre, top = (
            world_to_camera_view(self.scene, camera, each.centre + lift * up)
            for lift in (0, each.radius)
        )
        height = 2 * abs(top.y - centre.y)
        reach = max(abs(centre.x - 0.5), abs(centre.y - 0.5))
        if centre.z <= each.radius or reach > 0.6 + height or self.is_hidden(each):
            return None
        return (value, round(centre.x, 4), round(1 - centre.y, 4), round(height, 4))

    def is_hidden(self, each: Marked) -> bool:
        start = self.scene.camera.matrix_world.translation
        direction, graph = (each.centre - start).normalized(), bpy.context.evaluated_depsgraph_get()
        while (left := (each.centre - start).dot(direction)) > 0:
            is_hit, place, _, _, item, _ = self.scene.ray_cast(
                graph, start, direction, distance=left
            )
            if not is_hit or not (item.original.hide_render or item.original in self.player):
                return bool(is_hit)
            start = place + 1e-3 * direction
        return False

    def sprite(self, each: Marked, eye: Any, folder: str) -> str:
        """Draws it alone, as it looks from there, and returns the pattern of its files."""
        if each.look() in self.sprites:
            return self.sprites[each.look()]
        name = self.sprites[each.look()] = f"sprite{len(self.sprites)}_####.png"
        scene, output, direction = self.scene, self.scene.render, (each.centre - eye).normalized()
        camera = scene.camera = bpy.data.objects.new("Sprite", bpy.data.cameras.new("Sprite"))
        scene.collection.objects.link(camera)
        scene.timeline_markers.clear()
        camera.data.type, camera.data.ortho_scale = "ORTHO", 2 * each.radius
        camera.data.clip_start, camera.data.clip_end = each.radius, 5 * each.radius
        camera.location = each.centre - 3 * each.radius * direction
        camera.rotation_euler = direction.to_track_quat("-Z", "Y").to_euler()
        output.resolution_x = output.resolution_y = SPRITE_PIXELS
        output.film_transparent = True
        output.use_border = output.use_compositing = output.use_sequencer = False
        output.image_settings.file_format, output.image_settings.color_mode = "PNG", "RGBA"
        for item in scene.objects:
            if item.type != "LIGHT":
                item.hide_render = item not in each.parts
        for number, frame in enumerate(each.frames):
            scene.frame_set(frame)
            output.filepath = os.path.join(folder, name.replace("####", f"{number:04}"))
            bpy.ops.render.render(write_still=True)
        return name
