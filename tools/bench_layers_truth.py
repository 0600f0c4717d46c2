"""Draws what bench_layers.py compares with. It runs in Blender, and does not use the adapter.

    blender -b rail.blend -P bench_layers_truth.py -- STATES.json WIDTH HEIGHT

For the state named N it writes N-whole.png, and three masks: N-seen.png, in which the hero is red
and the coins green, and N-hero.png and N-coins.png, in which nothing hides them.
"""

import json
import sys
from pathlib import Path

import bpy

listed, width, height = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
player = bpy.data.objects["Player"]
hero = bpy.data.objects["HeroMesh"]
coins = list(bpy.data.collections["Coins"].objects)
meshes = [item for item in scene.objects if item.type == "MESH"]
states = json.loads(Path(listed).read_text())


def draw(kind: str, shown: list[object]) -> None:
    for name, state in states.items():
        for variable in "x", "hop", "air":
            player[variable] = float(state[variable])
        player.update_tag()
        for item in meshes:
            # A coin that the hero has passed may have been taken.
            is_passed = item in coins and item.location.y < state["y"]
            item.hide_render = item not in shown or is_passed
        scene.frame_set(scene.frame_start + round(state["time"] * scene.render.fps))
        scene.render.filepath = str(Path(f"{name}-{kind}.png").resolve())
        bpy.ops.render.render(write_still=True)


scene.render.engine = "BLENDER_WORKBENCH"
scene.render.resolution_x, scene.render.resolution_y = int(width), int(height)
scene.render.image_settings.file_format = "PNG"
draw("whole", meshes)

for item in meshes:
    item.color = (item == hero, item in coins, 0, 1)
scene.world.color = (0, 0, 0)
scene.display.render_aa = "OFF"
scene.display.shading.light = "FLAT"
scene.display.shading.color_type = "OBJECT"
scene.display.shading.show_shadows = False
draw("seen", meshes)
draw("hero", [hero])
draw("coins", coins)
