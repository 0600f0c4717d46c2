"""Takes a plate's depth from its render's Z pass, which is planar in all three engines."""

import math
import os
import struct
import sys
import tempfile
from array import array
from typing import BinaryIO

import bpy
from mutoscope import write_depth

from . import compositor, output
from .animation import Overrides
from .camera import View

# The bytes of a sample, for each of EXR's pixel types: an integer, a half and a float.
SAMPLE_BYTES = (4, 2, 4)


class DepthPass:
    def __init__(self, view: View) -> None:
        self.view = view
        self.scene = bpy.context.scene
        name = compositor.layer_name() or output.saved_layer().name
        self.scene.view_layers[name].use_pass_z = True
        self.channel = f"{name}.Depth.Z".encode()

    def write(self, path: str) -> None:
        """Writes the depth of the plate that has just been rendered."""
        with Overrides() as changes, tempfile.TemporaryDirectory() as folder:
            if self.sharpen(changes):
                output.make_rough(changes)
                changes.set(self.scene.render, "use_compositing", False)
                output.render(None)
            # Python cannot read a pass, but can have all of them saved.
            output.save_passes(changes)
            passes = os.path.join(folder, "passes.exr")
            result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
            result.save_render(passes)
            size = (self.scene.render.resolution_x, self.scene.render.resolution_y)
            with open(passes, "rb") as file:
                distances = read_channel(file, self.channel, *size)
        if added := self.view.added_depth():
            end = self.scene.camera.data.clip_end
            distances = array("f", [it + added if it < end else math.inf for it in distances])
        write_depth(path, size, [distances])

    def sharpen(self, changes: Overrides) -> bool:
        """Turns off the blurs that would scatter the depth, and returns whether there were any."""
        scene = self.scene
        blurs = [(scene.camera.data.dof, "use_dof")]
        if scene.render.engine != "BLENDER_WORKBENCH":
            blurs += [(scene.render, "use_motion_blur"), (scene.eevee, "use_motion_blur")]
        blurs = [(owner, name) for owner, name in blurs if getattr(owner, name, False)]
        for owner, name in blurs:
            changes.mute(owner.id_data, owner.path_from_id(name))
            changes.set(owner, name, False)
        return bool(blurs)


def read_channel(file: BinaryIO, wanted: bytes, width: int, height: int) -> "array[float]":
    """Reads one channel of floats from an EXR of one part, whose rows are not compressed."""

    def text() -> bytes:
        return b"".join(iter(lambda: file.read(1).strip(b"\0"), b""))

    # The signature and the version come before the attributes.
    file.seek(8)
    starts, row_bytes = {}, 0
    while attribute := text():
        text()
        (length,) = struct.unpack("<i", file.read(4))
        end = file.tell() + length
        while attribute == b"channels" and (channel := text()):
            (kind,) = struct.unpack("<i12x", file.read(16))
            starts[channel] = row_bytes
            row_bytes += width * SAMPLE_BYTES[kind]
        file.seek(end)
    if wanted not in starts:
        raise LookupError(f"the render has no {wanted.decode()}; add --no-layers after a second --")
    values = array("f")
    for offset in struct.unpack(f"<{height}Q", file.read(8 * height)):
        # A row begins with its number and its length.
        file.seek(offset + 8 + starts[wanted])
        values.frombytes(file.read(4 * width))
    if sys.byteorder == "big":
        values.byteswap()
    return values
