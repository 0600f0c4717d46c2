"""A side panel for `mutoscope runner`. It writes that command's settings and runs it."""

import bpy

from . import job, operators, panel, settings

# Releases before 4.2 read this, and later ones read blender_manifest.toml.
bl_info = {
    "name": "Mutoscope",
    "description": "Make a shot into a game, play it and publish it",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > Mutoscope",
    "category": "Render",
}

CLASSES = (*settings.CLASSES, *operators.CLASSES, *panel.CLASSES)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.mutoscope = bpy.props.PointerProperty(type=settings.Settings)


def unregister() -> None:
    job.Job.abort_current()
    del bpy.types.Scene.mutoscope
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
