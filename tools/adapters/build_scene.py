"""Builds the scene of game.py, and saves it as scene.blend in the current folder.

    blender -b --factory-startup -P build_scene.py

The ball has the custom properties x, y and z. Drivers read them to move the ball and the camera.
The windmill has keyframes, which the game's clock plays. The coins are marked as pickups.
With `-- 2` at the end, it builds the second level as scene2.blend.
"""

import math
import os
import sys
from typing import Any

import bpy

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from game import HALF_WIDTH, LENGTH, LEVEL, LOG_RADIUS, LOGS, POSTS, RADIUS  # noqa: E402
from mutoscope_blender.animation import animation_curves  # noqa: E402

Colour = tuple[float, float, float]
Point = tuple[float, float, float]

FILE = {1: "scene.blend", 2: "scene2.blend"}[LEVEL]
# Each is x, y and z. They are no part of game.py, since they do not change how the ball moves.
COINS = {
    1: [(0.6, 3.0, 0.4), (1.4, 6.0, 0.4), (0.6, 9.0, 1.4), (-1.2, 14.5, 0.4), (-0.3, 16.9, 0.4)],
    2: [(1.2, 4.5, 0.4), (-0.6, 9.0, 0.4), (1.0, 13.0, 0.4), (0.4, 15.0, 1.4)],
}[LEVEL]
# The y of each arch, whose beam passes between the camera and the ball, above any jump.
ARCHES = (3.9, 13.3)


def paint(name: str, colour: Colour, is_round: bool = False) -> Any:
    """Names and colours the object that was added last, for Workbench and for Cycles."""
    item = bpy.context.object
    item.name = name
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    surface = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    material.diffuse_color = surface.inputs["Base Color"].default_value = (*colour, 1)
    item.data.materials.append(material)
    for face in item.data.polygons:
        face.use_smooth = is_round
    return item


def box(name: str, colour: Colour, centre: Point, half_size: Point) -> Any:
    bpy.ops.mesh.primitive_cube_add(location=centre, scale=half_size)
    return paint(name, colour)


def drive(item: Any, path: str, axis: int, expression: str, source: Any) -> None:
    driver = item.driver_add(path, axis).driver
    driver.expression = expression
    for name in "x", "y", "z":
        variable = driver.variables.new()
        variable.name = name
        variable.targets[0].id = source
        variable.targets[0].data_path = f'["{name}"]'


def build_lane() -> None:
    box("Water", (0.02, 0.16, 0.24), (0, 0, -1.5), (300, 300, 0.5))
    for row in range(-6, LENGTH + 4, 2):
        plank = (0.55, 0.42, 0.26) if row % 4 else (0.42, 0.3, 0.18)
        colour = (0.1, 0.55, 0.15) if row >= LENGTH else plank
        box("Plank", colour, (0, row + 1, -0.2), (HALF_WIDTH, 0.98, 0.2))
    for x, y, radius in POSTS:
        bpy.ops.mesh.primitive_cylinder_add(radius=radius, depth=1.1, location=(x, y, 0.55))
        paint("Post", (0.8, 0.8, 0.85))
    for y in LOGS:
        bpy.ops.mesh.primitive_cylinder_add(
            radius=LOG_RADIUS,
            depth=2 * HALF_WIDTH + 0.4,
            location=(0, y, LOG_RADIUS),
            rotation=(0, math.pi / 2, 0),
        )
        paint("Log", (0.12, 0.065, 0.045))
    for y in ARCHES:
        box("Beam", (0.1, 0.25, 0.7), (0, y, 1.7), (HALF_WIDTH + 0.3, 0.05, 0.05))
        for side in -1, 1:
            box("Leg", (0.1, 0.25, 0.7), (side * (HALF_WIDTH + 0.25), y, 0.35), (0.05, 0.05, 1.35))
    box("Mill", (0.8, 0.8, 0.85), (5, LENGTH + 4, 0.5), (0.15, 0.15, 1.5))
    sail = box("Sail", (0.9, 0.7, 0.05), (5, LENGTH + 3.7, 2), (1.6, 0.05, 0.2))
    spin(sail, 1, math.tau, 60)


def spin(item: Any, axis: int, angle: float, frames: int) -> None:
    for frame in 0, frames:
        item.rotation_euler[axis] = frame / frames * angle
        item.keyframe_insert("rotation_euler", index=axis, frame=1 + frame)
    turning = animation_curves(item)[0]
    turning.extrapolation = "LINEAR"
    for key in turning.keyframe_points:
        key.interpolation = "LINEAR"


def build_coins() -> None:
    bpy.ops.mesh.primitive_cylinder_add(radius=0.26, depth=0.07, rotation=(math.pi / 2, 0, 0))
    first = paint("Coin", (1.0, 0.62, 0.02))
    first["pickup"], first["pickup_sound"] = "coins = 1", "tone:1320"
    spin(first, 2, math.pi, 20)
    coins = [first, *(first.copy() for _ in COINS[1:])]
    for coin, place in zip(coins, COINS, strict=True):
        coin.location = place
    for coin in coins[1:]:
        bpy.context.collection.objects.link(coin)


def build_ball_and_camera() -> None:
    bpy.ops.mesh.primitive_uv_sphere_add(radius=RADIUS, location=(0, 0, RADIUS))
    ball = paint("Ball", (0.9, 0.02, 0.02), is_round=True)
    ball["x"] = ball["y"] = ball["z"] = 0.0
    drive(ball, "location", 0, "x", ball)
    drive(ball, "location", 1, "y", ball)
    drive(ball, "location", 2, f"z + {RADIUS}", ball)
    bpy.ops.object.camera_add(location=(0, 0, 3.6), rotation=(math.radians(68), 0, 0))
    camera = bpy.context.scene.camera = bpy.context.object
    camera.data.lens = 28
    drive(camera, "location", 1, "y - 5", ball)


def build_light() -> None:
    scene = bpy.context.scene
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0.6, 0))
    bpy.context.object.data.energy = 0.8
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = sky = (0.12, 0.15, 0.2)
    # From Blender 5 a new world has nodes, which Cycles reads in place of its colour.
    for node in scene.world.node_tree.nodes if scene.world.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs["Color"].default_value = (*sky, 1)
    scene.view_settings.view_transform = "Standard"
    # With the dim sun, this makes Cycles about as bright as Workbench, so the tiers do not flicker.
    scene.view_settings.exposure = 1.4
    scene.display.render_aa = "FXAA"
    scene.render.fps = 30
    # Debian's Blender is built without a denoiser.
    scene.cycles.use_denoising = scene.cycles.use_denoising and bool(scene.cycles.denoiser)


if __name__ == "__main__":
    if os.path.exists(FILE):
        sys.exit(f"{FILE} exists already; move or delete it first")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build_lane()
    build_coins()
    build_ball_and_camera()
    build_light()
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(FILE))
