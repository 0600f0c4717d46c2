"""Sets the engine, the size, the border and the format, and renders to a file."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

import bpy

from .animation import Overrides
from .checks import UnfitScene, check_scripts

ENGINES = {"workbench": "BLENDER_WORKBENCH", "eevee": "BLENDER_EEVEE", "cycles": "CYCLES"}
# A denoiser treats the edge of a border differently, so this many pixels more are drawn around it.
DENOISER_REACH = 16
QUICK_SAMPLES = 16


def set_up(options: argparse.Namespace) -> None:
    scene = bpy.context.scene
    output = scene.render
    if options.engine:
        known = output.bl_rna.properties["engine"].enum_items
        is_renamed = options.engine == "eevee" and "BLENDER_EEVEE" not in known
        output.engine = ENGINES[options.engine] + ("_NEXT" if is_renamed else "")
    if options.samples:
        scene.cycles.samples = scene.eevee.taa_render_samples = options.samples
    output.resolution_percentage = 100
    output.pixel_aspect_x = output.pixel_aspect_y = 1
    output.use_file_extension = output.use_crop_to_border = output.use_multiview = False
    output.use_persistent_data = True
    # Any strips would be drawn in place of the camera.
    output.use_sequencer = False
    set_format("JPEG", "RGB")
    output.image_settings.quality = options.quality
    if options.no_denoising:
        scene.cycles.use_denoising = False
    if output.engine == "CYCLES" and scene.cycles.use_denoising and not scene.cycles.denoiser:
        raise UnfitScene(
            "the file asks for denoising, and this Blender was built without a denoiser;"
            " use a Blender from blender.org, or give the adapter or `runner` --no-denoising"
        )


def set_size(size: Sequence[int]) -> None:
    output = bpy.context.scene.render
    if [output.resolution_x, output.resolution_y] != list(size):
        output.resolution_x, output.resolution_y = size


def set_border(rectangle: Sequence[int] | None) -> None:
    """Has the next render draw only a left, top, width and height, or else the whole picture."""
    scene = bpy.context.scene
    output = scene.render
    output.use_border = rectangle is not None
    if rectangle is not None:
        left, top, across, down = rectangle
        width, height = output.resolution_x, output.resolution_y
        more = DENOISER_REACH * scene.cycles.use_denoising
        # A quarter of a pixel more, since some releases round these and others truncate.
        output.border_min_x = (left - more + 0.25) / width
        output.border_max_x = (left + across + more + 0.25) / width
        output.border_min_y = (height - top - down - more + 0.25) / height
        output.border_max_y = (height - top + more + 0.25) / height


def set_format(name: str, channels: str) -> None:
    settings = bpy.context.scene.render.image_settings
    is_layered = name == "OPEN_EXR_MULTILAYER"
    if hasattr(settings, "media_type"):
        settings.media_type = "MULTI_LAYER_IMAGE" if is_layered else "IMAGE"
        settings.use_exr_interleave = True
    settings.file_format = name
    settings.color_mode = channels
    settings.color_depth = "32" if is_layered else "8"
    settings.exr_codec = "NONE"
    settings.compression = 15


def save_passes(changes: Overrides) -> None:
    """Has all passes be saved as floats, in an EXR of one part that is not compressed."""
    changes.callback(set_format, "JPEG", "RGB")
    set_format("OPEN_EXR_MULTILAYER", "RGBA")


def make_transparent(changes: Overrides) -> None:
    """Has renders leave out the sky, and be saved as PNG with straight alpha."""
    changes.set(bpy.context.scene.render, "film_transparent", True)
    changes.callback(set_format, "JPEG", "RGB")
    set_format("PNG", "RGBA")


def make_rough(changes: Overrides) -> None:
    """Has renders take one sample, for when their colours do not matter."""
    scene = bpy.context.scene
    changes.set(scene.cycles, "samples", 1)
    changes.set(scene.cycles, "use_denoising", False)
    changes.set(scene.eevee, "taa_render_samples", 1)
    for layer in scene.view_layers:
        changes.set(layer, "samples", 0)


def make_quick(changes: Overrides) -> None:
    """Has renders take few samples, for pictures that are only compared with each other."""
    cycles, eevee = bpy.context.scene.cycles, bpy.context.scene.eevee
    # The seed stands for what is turned down, so that a change to that still shows.
    changes.set(cycles, "seed", (cycles.seed + 2 * cycles.samples + cycles.use_denoising) % 2**31)
    changes.set(cycles, "samples", min(cycles.samples, QUICK_SAMPLES))
    changes.set(cycles, "use_denoising", False)
    changes.set(eevee, "taa_render_samples", min(eevee.taa_render_samples, QUICK_SAMPLES))


def saved_layer() -> Any:
    """Returns the view layer whose picture is saved, where there is no compositor."""
    if bpy.context.scene.render.use_single_layer:
        return bpy.context.view_layer
    return next((it for it in bpy.context.scene.view_layers if it.use), bpy.context.view_layer)


def render(path: str | None) -> None:
    """Renders the scene as it is, and saves the picture if there is a path."""
    if path is not None:
        bpy.context.scene.render.filepath = os.path.abspath(path)
    bpy.ops.render.render(write_still=path is not None)
    check_scripts()
