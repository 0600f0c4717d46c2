"""Draws a marked object alone, as the images of a sprite."""

import os
from dataclasses import dataclass
from itertools import product
from typing import Any

import bpy
from mathutils import Vector

from . import output
from .animation import Overrides
from .checks import UnfitScene
from .shapes import corners, middle

SPRITE_PIXELS = 192
# A pack has room for about 900 images of that size.
MOST_IMAGES = 900


@dataclass
class Marked:
    """An object and its children, with the space that they sweep as its keyframes play."""

    parts: list[Any]
    frames: range
    points: list[Any]

    @classmethod
    def of(cls, parts: list[Any]) -> "Marked":
        scene, item = bpy.context.scene, parts[0]
        action = item.animation_data.action if item.animation_data else None
        first, end = map(round, action.frame_range) if action else (scene.frame_current,) * 2
        frames, points = range(first, max(end, first + 1)), []
        if len(frames) > MOST_IMAGES:
            raise UnfitScene(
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
        sides = [(min(axis), max(axis)) for axis in zip(*self.points, strict=True)]
        # The corners of the box around all of the points.
        self.box = [Vector(corner) for corner in product(*sides)]

    def look(self) -> object:
        """Equal for objects that can share a sprite."""
        item, turn = self.item, (self.points[0] - self.centre).to_tuple(3)
        action = item.animation_data.action if item.animation_data else None
        parts = [
            (part.data, *(slot.material for slot in part.material_slots)) for part in self.parts
        ]
        return (action, turn, *parts)


class Sprites:
    """Draws sprites into a folder. It leaves the scene with no camera markers."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.names: dict[object, str] = {}

    def draw(self, each: Marked, eye: Any) -> str:
        """Draws the object as it looks from there, and returns the pattern of its files."""
        if each.look() in self.names:
            return self.names[each.look()]
        name = self.names[each.look()] = f"sprite{len(self.names)}_####.png"
        scene, direction = bpy.context.scene, (each.centre - eye).normalized()
        camera = bpy.data.objects.new("Sprite", bpy.data.cameras.new("Sprite"))
        scene.collection.objects.link(camera)
        scene.timeline_markers.clear()
        camera.data.type, camera.data.ortho_scale = "ORTHO", 2 * each.radius
        camera.data.clip_start, camera.data.clip_end = each.radius, 5 * each.radius
        camera.location = each.centre - 3 * each.radius * direction
        camera.rotation_euler = direction.to_track_quat("-Z", "Y").to_euler()
        output.set_size((SPRITE_PIXELS, SPRITE_PIXELS))
        with Overrides() as changes:
            changes.set(scene, "camera", camera)
            changes.set(scene.render, "use_border", False)
            changes.set(scene.render, "use_compositing", False)
            output.make_transparent(changes)
            changes.force((it for it in scene.objects if it.type != "LIGHT"), "hide_render", True)
            changes.force(each.parts, "hide_render", False)
            for number, frame in enumerate(each.frames):
                scene.frame_set(frame)
                output.render(os.path.join(self.folder, name.replace("####", f"{number:04}")))
        return name
