"""Builds lane.blend: a red box runs along -X at 12 frames a second, with the camera as its child.

    blender -b --factory-startup -P lane.py -- SCALE [WORD...]

Tick 8 has a fence on his right, which an array modifier stretches to the path. Tick 14 has an
instanced post on his left, which is the floor's child. On tick 20 a bar lies across the way, which
its keyed parent has raised. Words change the shot:

moved      Shifts a rock that is seen only at first.
facing     Puts the camera in front of him.
still      Leaves him at the start.
short      Ends the ground early.
blind      Has no camera.
"""

import math
import os
import sys

import bpy
from mathutils import Matrix, Vector

scale, *WORDS = sys.argv[sys.argv.index("--") + 1 :]
SCALE = float(scale)


def add(name, data, place, parent=None, group=None):
    item = bpy.data.objects.new(name, data)
    (group or scene.collection).objects.link(item)
    item.location, item.parent = SCALE * Vector(place), parent
    return item


def box(name, place, size, colour=(0.3, 0.3, 0.3), **where):
    bpy.ops.mesh.primitive_cube_add(size=SCALE)
    mesh = bpy.context.object.data
    bpy.data.objects.remove(bpy.context.object)
    mesh.transform(Matrix.Diagonal((*size, 1)))
    mesh.materials.append(bpy.data.materials.new(name))
    mesh.materials[0].diffuse_color = (*colour, 1)
    return add(name, mesh, place, **where)


def slide(item, places):
    for frame, place in places.items():
        item.location = SCALE * Vector(place)
        item.keyframe_insert("location", frame=frame)


bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.render.fps, scene.frame_start, scene.frame_end = 12, 11, 35
scene.render.resolution_x, scene.render.resolution_y = 96, 54
scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
scene.cycles.samples, scene.cycles.use_denoising = 1, False
add("Sun", bpy.data.lights.new("Sun", "SUN"), (0, 0, 9))
middle, length = (-3, 12) if "short" in WORDS else (-9, 40)
floor = box("Floor", (middle, 0, -0.5), (length, 8, 1))

hero = add("Runner", None, (0, 0, 0))
body = box("Body", (0, 0, 0.5), (0.4, 0.5, 1), (0.9, 0, 0), parent=hero)
if "still" not in WORDS:
    slide(hero, {11 + tick: (-tick / 2, 0, 0) for tick in range(25)})
for frame, breadth in (1, 1), (2, 3), (8, 3), (9, 1):
    body.scale.y = breadth
    body.keyframe_insert("scale", frame=frame)
spread = body.animation_data.action
spread.name, spread.use_fake_user, body.animation_data.action = "Spread", True, None
body.scale.y = 1
if "blind" not in WORDS:
    side = -1 if "facing" in WORDS else 1
    scene.camera = add("Camera", bpy.data.cameras.new("Camera"), (4 * side, 0, 4), parent=hero)
    scene.camera.rotation_euler = math.radians(55), 0, side * math.pi / 2
    lens = scene.camera.data
    lens.lens, lens.clip_start, lens.clip_end = 30, 0.1 * SCALE, 100 * SCALE

fence = box("Fence", (-4, 2, 1), (0.2, 0.5, 2))
array = fence.modifiers.new("Row", "ARRAY")
array.count, array.relative_offset_displace = 5, (0, -1, 0)
parts = bpy.data.collections.new("Parts")
box("Post", (0, 0, 1), (0.2, 1, 2), group=parts)
posts = bpy.data.collections.new("Posts")
scene.collection.children.link(posts)
post = add("Stand", None, (-7 - middle, -1.8, 0.5), parent=floor, group=posts)
post.instance_type, post.instance_collection = "COLLECTION", parts
lift = add("Lift", None, (0, 0, 0))
box("Bar", (0, 0, 0.1), (0.2, 5, 0.3), parent=lift)
slide(lift, {20: (-10, 0, -1), 24: (-10, 0, 0)})
box("Wall", (-11, 0, 0.1), (0.2, 9, 0.3))
box("Rock", (-0.5, -3.4 if "moved" in WORDS else -2.8, 0.2), (0.4, 0.4, 0.4), (0.9, 0.9, 0.9))
box("Spikes", (-5.5, -2, 0.1), (0.4, 1.5, 0.3), (0.5, 0, 0.5))
box("Near", (-2, -0.6, 0.5), (0.3, 0.3, 0.3), (0.9, 0.7, 0))
box("High", (-8, 0, 3), (0.3, 0.3, 0.3), (0.9, 0.7, 0))
scene.frame_set(11)
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("lane.blend"))
