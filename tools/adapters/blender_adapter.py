"""Renders any pack's states from a .blend file.

    mutoscope render game.muto --tier full -j 1 -- blender -b scene.blend -P blender_adapter.py

Each custom property that is named after a state variable is set to its value, for drivers to
read. The clock variable, in seconds, sets the scene's time. Options follow a second `--`.
"""

import argparse
import math
import os
import sys
from collections.abc import Iterator
from typing import Any

import bpy

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from mutoscope import Message, answer  # noqa: E402

ENGINES = {"workbench": "BLENDER_WORKBENCH", "eevee": "BLENDER_EEVEE", "cycles": "CYCLES"}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="blender_adapter.py")
    parser.add_argument("--engine", choices=ENGINES, type=str.lower, help="default: the file's")
    parser.add_argument("--samples", type=int, help="for Cycles or Eevee; default: the file's")
    parser.add_argument("--quality", type=int, default=90, help="of the JPEGs; default: 90")
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])


def holders() -> Iterator[Any]:
    """Everything in the file that may have custom properties."""
    for kind in bpy.data.bl_rna.properties:
        for item in getattr(bpy.data, kind.identifier) if kind.type == "COLLECTION" else ():
            yield item
            yield from getattr(item, "bones", ())
            yield from getattr(item, "view_layers", ())
            yield from item.pose.bones if getattr(item, "pose", None) else ()
            yield from [item.node_tree] if getattr(item, "node_tree", None) else ()


def animation_curves(data: Any) -> list[Any]:
    animation = getattr(data, "animation_data", None)
    if animation is None or animation.action is None:
        return []
    if not hasattr(animation, "action_slot"):
        return list(animation.action.fcurves)
    # From Blender 4.4, an action has a bag of curves for each of the things that share it.
    strips = [strip for layer in animation.action.layers for strip in layer.strips]
    bags = [bag for strip in strips for bag in strip.channelbags]
    return [curve for bag in bags if bag.slot == animation.action_slot for curve in bag.fcurves]


def has_keyframes(holder: Any, name: str) -> bool:
    path = ("" if holder == holder.id_data else holder.path_from_id()) + f'["{name}"]'
    return any(curve.data_path == path for curve in animation_curves(holder.id_data))


def check_scripts() -> None:
    """A driver that Blender refuses to run would leave every frame alike."""
    if bpy.app.autoexec_fail:
        blocked = bpy.app.autoexec_fail_message
        raise PermissionError(f"Blender will not run {blocked}; if you trust the file, add -y")


class Stage:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.scene = bpy.context.scene
        # Each is a variable's place in a state, its name, its holder, and its value in the file.
        self.properties: list[tuple[int, str, Any, float]] = []
        self.clock: int | None = None

    def prepare(self, request: Message) -> Message:
        if not bpy.data.filepath:
            return {"error": "no .blend file is open; name it before -P"}
        if self.scene.camera is None:
            return {"error": f"the scene of {bpy.data.filepath} has no camera"}
        everything, unused = list(holders()), []
        for at, variable in enumerate(request["variables"]):
            name = variable["name"]
            found = [each for each in everything if isinstance(each.get(name), int | float)]
            self.properties += [(at, name, holder, holder[name]) for holder in found]
            if variable["kind"] == "clock" and self.clock is None:
                self.clock = at
            elif variable["visible"] and not found:
                unused.append(name)
        lack = f"{bpy.data.filepath} has no custom property for {', '.join(unused) or 'a variable'}"
        if not self.properties and self.clock is None:
            return {"error": f"{lack}, so all frames would be alike"}
        warnings = [f"{lack}, so no frame shows that"] if unused else []
        for name in {name for _, name, holder, _ in self.properties if has_keyframes(holder, name)}:
            warnings.append(f"the property {name} has keyframes, which override the state")
        editor = self.scene.sequence_editor
        strips = getattr(editor, "strips" if hasattr(editor, "strips") else "sequences", ())
        if self.scene.render.use_sequencer and any(strip.type != "SOUND" for strip in strips):
            warnings.append("the sequencer has strips, which are drawn in place of the camera")
        return {"ok": True, "warnings": warnings + self.set_up_output()}

    def set_up_output(self) -> list[str]:
        scene, output, options = self.scene, self.scene.render, self.options
        if options.engine:
            known = output.bl_rna.properties["engine"].enum_items
            is_renamed = options.engine == "eevee" and "BLENDER_EEVEE" not in known
            output.engine = ENGINES[options.engine] + ("_NEXT" if is_renamed else "")
        if options.samples:
            scene.cycles.samples = scene.eevee.taa_render_samples = options.samples
        output.resolution_percentage = 100
        output.use_file_extension = output.use_crop_to_border = output.use_multiview = False
        output.use_persistent_data = True
        if hasattr(output.image_settings, "media_type"):
            output.image_settings.media_type = "IMAGE"
        output.image_settings.file_format = "JPEG"
        output.image_settings.color_mode = "RGB"
        output.image_settings.quality = options.quality
        if output.engine == "CYCLES" and scene.cycles.use_denoising and not scene.cycles.denoiser:
            scene.cycles.use_denoising = False
            return ["this Blender was built without a denoiser, so the frames are not denoised"]
        return []

    def render(self, request: Message) -> Message:
        output = self.scene.render
        output.resolution_x, output.resolution_y = request["size"]
        for state, path in zip(request["states"], request["paths"], strict=True):
            self.show(state)
            output.filepath = os.path.abspath(path)
            bpy.ops.render.render(write_still=True)
            check_scripts()
        return {"ok": True}

    def show(self, state: list[float | None]) -> None:
        for at, name, holder, saved in self.properties:
            value = saved if (given := state[at]) is None else given
            holder[name] = float(value) if isinstance(saved, float) else type(saved)(round(value))
            holder.id_data.update_tag()
        frame = self.scene.frame_current + self.scene.frame_subframe
        if self.clock is not None:
            rate = self.scene.render.fps / self.scene.render.fps_base
            frame = round(self.scene.frame_start + (state[self.clock] or 0) * rate, 4)
        self.scene.frame_set(math.floor(frame), subframe=frame % 1)


if __name__ == "__main__":
    stage = Stage(read_options())
    description = {"protocol": 1, "draws_any_game": True}
    answer({"describe": lambda _: description, "prepare": stage.prepare, "render": stage.render})
