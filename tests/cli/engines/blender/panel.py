"""Installs the add-on from its zip, fills in its panel for lane.blend, and presses its buttons."""

import os
import sys
import time
from pathlib import Path

import bpy

ZIP = os.path.abspath("mutoscope_addon.zip")
if bpy.app.version < (4, 2):
    bpy.ops.preferences.addon_install(filepath=ZIP)
    bpy.ops.preferences.addon_enable(module="mutoscope_addon")
else:
    bpy.ops.extensions.package_install_files(filepath=ZIP, repo="user_default")
name = next(it for it in bpy.context.preferences.addons.keys() if it.endswith("mutoscope_addon"))
assert name.startswith("bl_ext.") == (bpy.app.version >= (4, 2)), name
bpy.context.preferences.addons[name].preferences.program = sys.argv[-1]
Job = sys.modules[f"{name}.job"].Job


def failure(operator):
    try:
        operator()
    except RuntimeError as error:
        return str(error)
    raise AssertionError("it did not fail")


scene = bpy.context.scene
scene.frame_end = 13
scene.render.resolution_percentage = 34
settings = scene.mutoscope
assert "hero is needed" in failure(bpy.ops.mutoscope.render)
settings.hero = scene.objects["Runner"]
settings.title = 'The "lane" é'
for role, chosen in ("ground", "Floor"), ("obstacles", "Fence"), ("obstacles", "Rock"):
    for item in scene.objects:
        item.select_set(item.name == chosen)
    bpy.ops.mutoscope.add_member(role=role)
bpy.ops.mutoscope.remove_member(role="obstacles", at=1)

assert bpy.ops.mutoscope.play() == {"FINISHED"}
assert any("can be played now" in line for line in Job.current.messages), Job.current.messages
assert bpy.ops.mutoscope.render() == {"FINISHED"}
assert bpy.ops.mutoscope.publish() == {"FINISHED"}

job = Job([sys.argv[-1], "tabulate", "-o", "x.muto", "--budget=3000000", "--game=canyon"], Path())
while job.stage == "Starting":
    assert job.is_running()
    time.sleep(0.05)
assert not bpy.ops.mutoscope.play.poll()
bpy.ops.mutoscope.abort()
assert job.process.wait() != 0 and job.error() is None

written = Path("lane.toml").read_text(encoding="utf-8")
Path("lane.toml").write_text("# Mine")
assert "not the panel's own" in failure(bpy.ops.mutoscope.play)
Path("lane.toml").write_text(written, encoding="utf-8")
