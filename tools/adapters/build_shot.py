"""Builds shot.blend: five seconds of film in which a penguin runs home at sunset.

    blender -b --factory-startup -P build_shot.py

It is an ordinary shot, which knows nothing of Mutoscope. shot.toml makes it a game.
"""

import math
import os
import random
from typing import Any

import bpy
from mathutils import Vector, noise

Triple = tuple[float, float, float]

FPS, FRAMES, SPEED = 24, 120, 4.8
LENGTH = SPEED * (FRAMES - 1) / FPS
COLOURS = {
    "snow": (0.82, 0.87, 0.95),
    "ice": (0.12, 0.55, 0.85),
    "pine": (0.02, 0.17, 0.12),
    "wood": (0.22, 0.1, 0.04),
    "black": (0.015, 0.02, 0.035),
    "white": (0.9, 0.9, 0.88),
    "orange": (1.0, 0.35, 0.02),
    "red": (0.8, 0.03, 0.04),
    "peak": (0.35, 0.4, 0.62),
    "gold": (1.0, 0.62, 0.05),
}
SHAPES = {
    "ball": lambda: bpy.ops.mesh.primitive_uv_sphere_add(segments=20, ring_count=12),
    "rock": lambda: bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=1),
    "cone": lambda: bpy.ops.mesh.primitive_cone_add(vertices=7),
    "rod": lambda: bpy.ops.mesh.primitive_cylinder_add(vertices=10),
}
meshes: dict[tuple[str, str], Any] = {}


def middle(y: float) -> float:
    return 1.6 * math.sin(y / 5)


def spot(aside: float, y: float, up: float = 0) -> Any:
    """Returns a point above the snow, to one side of the path."""
    x = middle(y) + aside
    bank = 0.09 * max(0, min(abs(aside), 7) - 2) ** 2
    drift = noise.noise(Vector((x / 2, y / 2, 0))) * (0.06 + 0.3 * min(bank, 1.5))
    return Vector((x, y, 0.3 * math.sin(y / 4) + bank + drift + up))


def material(name: str) -> Any:
    if name not in bpy.data.materials:
        new = bpy.data.materials.new(name)
        new.use_nodes = True
        shader = new.node_tree.nodes["Principled BSDF"]
        new.diffuse_color = shader.inputs["Base Color"].default_value = (*COLOURS[name], 1)
        shader.inputs["Roughness"].default_value = 0.3 if name in ("ice", "gold") else 0.8
    return bpy.data.materials[name]


def add(
    name: str, data: Any, place: Any = (0, 0, 0), parent: Any = None, group: str = "Set"
) -> Any:
    if group not in bpy.data.collections:
        bpy.context.scene.collection.children.link(bpy.data.collections.new(group))
    item = bpy.data.objects.new(name, data)
    (parent.users_collection[0] if parent else bpy.data.collections[group]).objects.link(item)
    item.location, item.parent = place, parent
    return item


def part(name: str, shape: str, colour: str, place: Any, size: Triple, **where: Any) -> Any:
    if (shape, colour) not in meshes:
        SHAPES[shape]()
        mesh = meshes[shape, colour] = bpy.context.object.data
        bpy.data.objects.remove(bpy.context.object)
        mesh.materials.append(material(colour))
        for face in mesh.polygons:
            face.use_smooth = shape == "ball"
    item = add(name, meshes[shape, colour], place, **where)
    item.scale = size
    return item


def key(item: Any, frame: int, **values: Any) -> None:
    for path, value in values.items():
        setattr(item, path, value)
        item.keyframe_insert(path, frame=frame)


def build_valley() -> None:
    sides = [math.copysign(abs(at / 4) ** 1.6, at) for at in range(-24, 25)]
    rows = [at * 0.7 for at in range(-10, 75)]
    across = len(sides)
    corners = [row * across + at for row in range(len(rows) - 1) for at in range(across - 1)]
    faces = [(at, at + 1, at + across + 1, at + across) for at in corners]
    mesh = bpy.data.meshes.new("Snow")
    mesh.from_pydata([spot(side, y) for y in rows for side in sides], [], faces)
    mesh.materials.append(material("snow"))
    add("Snow", mesh)
    for at in range(34):
        foot = spot((-1) ** at * random.uniform(3.4, 8), at * 1.25 - 1)
        size = random.uniform(0.7, 1.15)
        for level in range(3):
            radius = size * (1 - 0.25 * level)
            place = foot + Vector((0, 0, size * (0.9 + 0.75 * level)))
            part("Pine", "cone", "pine", place, (radius, radius, 0.7 * size))
        part(
            "Cap",
            "cone",
            "snow",
            foot + Vector((0, 0, 2.87 * size)),
            (0.22 * size,) * 2 + (0.28 * size,),
        )
    for x, y, size in (-34, 85, 17), (-12, 105, 20), (24, 92, 15), (46, 80, 19):
        part("Peak", "cone", "peak", (x, y, 2), (1.3 * size, 1.3 * size, size))
        part("Peak", "cone", "snow", (x, y, 2 + 0.74 * size), (0.19 * size,) * 2 + (0.28 * size,))
    part("Igloo", "ball", "white", spot(0, LENGTH + 3.6), (2, 2, 1.7))
    part("Porch", "ball", "white", spot(0, LENGTH + 2), (0.9, 0.8, 1.15))
    part("Door", "ball", "orange", spot(0, LENGTH + 1.5), (0.55, 0.36, 0.85))


def build_obstacles() -> None:
    for aside, y, size in (0, 6.5, 0.6), (-1.2, 10, 0.65), (1.3, 20.5, 0.6):
        for dx, dy, share in (0, 0, 1), (0.6, -0.2, 0.55), (-0.55, 0.1, 0.65):
            wide, place = 0.75 * size * share, spot(aside + size * dx, y + dy, 0.5 * share)
            crystal = part("Crystal", "rock", "ice", place, (wide, wide, 1.15 * share), group="Ice")
            crystal.rotation_euler = 0.1, 0.45 * dx, random.uniform(0, 3)
    log = part("Log", "rod", "wood", spot(0, 14, 0.16), (0.2, 0.2, 2.6))
    log.rotation_euler = 0, math.pi / 2, 0.3
    ball = part("Snowball", "rock", "white", spot(0, 18), (0.6, 0.6, 0.6))
    for frame in range(1, FRAMES + 1, 4):
        aside = 2.6 * math.sin(frame / 15 - 0.5)
        key(ball, frame, location=spot(aside, 17.5, 0.5), rotation_euler=(0, aside / 0.6, 0))


def build_fish() -> None:
    spin = None
    for aside, y, up in (
        (0.7, 4, 0.5),
        (1.3, 7.5, 0.5),
        (0.3, 11, 0.5),
        (0, 14, 1.5),
        (-0.8, 21, 0.5),
    ):
        fish = add("Herring", None, spot(aside, y, up), group="Fish")
        part("Body", "ball", "gold", (0.04, 0, 0), (0.22, 0.06, 0.12), parent=fish)
        tail = part("Tail", "cone", "orange", (-0.2, 0, 0), (0.13, 0.03, 0.09), parent=fish)
        tail.rotation_euler.y = math.pi / 2
        if spin is None:
            for frame in range(1, 26):
                key(fish, frame, rotation_euler=(0, 0, math.tau * (frame - 1) / 24))
            spin = fish.animation_data
        else:
            fish.animation_data_create().action = spin.action


def build_penguin() -> Any:
    penguin = add("Penguin", None, group="Cast")
    rig = add("Rig", bpy.data.armatures.new("Rig"), parent=penguin)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    joints: dict[str, Triple] = {"body": (0, 0, 0)}
    for side, x in ("L", -1), ("R", 1):
        joints |= {f"wing.{side}": (0.27 * x, 0, 0.66), f"foot.{side}": (0.13 * x, 0, 0.3)}
    for name, joint in joints.items():
        bone = rig.data.edit_bones.new(name)
        # Each bone points along Y, so that it has the scene's axes.
        bone.head, bone.tail = joint, Vector(joint) + Vector((0, 0.1, 0))
        bone.parent = None if name == "body" else rig.data.edit_bones["body"]
    bpy.ops.object.mode_set(mode="OBJECT")
    pieces = [
        ("body", "black", (0, 0, 0.45), (0.31, 0.28, 0.38)),
        ("body", "white", (0, 0.07, 0.43), (0.26, 0.24, 0.33)),
        ("body", "black", (0, 0.02, 0.88), (0.21, 0.21, 0.2)),
        ("body", "orange", (0, 0.24, 0.86), (0.05, 0.1, 0.035)),
        ("body", "red", (0, 0.01, 0.73), (0.26, 0.25, 0.07)),
        ("body", "red", (0.1, -0.29, 0.63), (0.06, 0.05, 0.14)),
        ("body", "red", (0, 0, 1.02), (0.17, 0.17, 0.11)),
        ("body", "white", (0, 0, 1.15), (0.06, 0.06, 0.06)),
        ("body", "black", (0, -0.27, 0.2), (0.1, 0.12, 0.04)),
    ]
    for side, x in ("L", -1), ("R", 1):
        pieces += [(f"wing.{side}", "black", (0.31 * x, 0, 0.46), (0.045, 0.12, 0.24))]
        pieces += [(f"foot.{side}", "orange", (0.13 * x, 0.04, 0.04), (0.09, 0.16, 0.04))]
    for bone, colour, place, size in pieces:
        offset = Vector(place) - Vector(joints[bone]) - Vector((0, 0.1, 0))
        piece = part("Penguin part", "ball", colour, offset, size, parent=rig)
        piece.parent_type, piece.parent_bone = "BONE", bone

    def pose(frame: int, roll: float, wings: float, stride: float) -> None:
        turns = {"body": (-0.12, roll, 0), "wing.L": (0, wings, 0), "wing.R": (0, -wings, 0)}
        turns |= {"foot.L": (stride, 0, 0), "foot.R": (-stride, 0, 0)}
        for name, turn in turns.items():
            rig.pose.bones[name].rotation_mode = "XYZ"
            key(rig.pose.bones[name], frame, rotation_euler=turn)

    for frame, wings in (1, 0.6), (5, 2.1), (9, 0.9), (13, 2.1), (17, 0.6):
        pose(frame, 0, wings, 0)
    flap = rig.animation_data.action
    flap.name, flap.use_fake_user, rig.animation_data.action = "Flap", True, None
    for step, frame in enumerate(range(1, FRAMES + 5, 4)):
        pose(frame, 0.11 * (-1) ** step, 0.55, 0.7 * (-1) ** step)
    rig.animation_data.action.name = "Waddle"
    return penguin


def build_camera_and_sky(penguin: Any) -> None:
    scene = bpy.context.scene
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.data.lens = 26
    for frame in range(-7, FRAMES + 12, 4):
        y = SPEED * (frame - 1) / FPS
        turn = (0, 0, -math.atan(0.32 * math.cos(y / 5)))
        key(penguin, frame, location=spot(0, y), rotation_euler=turn)
        eye = Vector((middle(y - 2), y - 4, 0.3 * math.sin((y - 2) / 4) + 2.1))
        aim = Vector((middle(y + 1), y + 3, 0.3 * math.sin(y / 4) + 0.75)) - eye
        key(
            scene.camera,
            frame,
            location=eye,
            rotation_euler=aim.to_track_quat("-Z", "Y").to_euler(),
        )
    sun = add("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.color, sun.data.energy, sun.data.angle = (1, 0.72, 0.5), 3.2, 0.12
    sun.rotation_euler = math.radians(58), 0, math.radians(-35)
    scene.world = bpy.data.worlds.new("Sunset")
    scene.world.color, scene.world.use_nodes = (0.75, 0.55, 0.55), True
    tree = scene.world.node_tree
    kinds = "ShaderNodeTexCoord", "ShaderNodeSeparateXYZ", "ShaderNodeValToRGB"
    direction, axes, ramp = map(tree.nodes.new, kinds)
    low, high = ramp.color_ramp.elements
    low.color, high.color, high.position = (1, 0.55, 0.3, 1), (0.16, 0.27, 0.62, 1), 0.3
    tree.links.new(direction.outputs["Generated"], axes.inputs[0])
    tree.links.new(axes.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], tree.nodes["Background"].inputs[0])


def main() -> None:
    random.seed(3)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = FPS, FRAMES
    scene.render.resolution_x, scene.render.resolution_y = 960, 540
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.cycles.samples, scene.cycles.max_bounces = 12, 3
    # Some builds of Blender have no denoiser.
    scene.cycles.use_denoising = bool(scene.cycles.denoiser)
    build_valley()
    build_obstacles()
    build_fish()
    build_camera_and_sky(build_penguin())
    scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))


if __name__ == "__main__":
    main()
