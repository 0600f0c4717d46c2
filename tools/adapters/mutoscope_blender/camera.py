"""Says where the camera sees a point, and widens its view."""

from typing import Any

import bpy
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from .animation import curves_of
from .checks import UnfitScene

# Mutoscope scales a figure by the ratio of two depths. An orthographic camera scales nothing, so
# this many widths of its view are added to every depth.
ORTHOGRAPHIC_DISTANCE = 1000
FRAMING = ("sensor_width", "sensor_height", "shift_x", "shift_y", "ortho_scale")


def cameras() -> set[Any]:
    """Returns the scene's camera, and those that markers cut to."""
    scene = bpy.context.scene
    marked = {marker.camera for marker in scene.timeline_markers}
    return {it for it in (scene.camera, *marked) if it and it.type == "CAMERA"}


def is_flat(camera: Any) -> bool:
    """True unless the camera is panoramic, or has a lens of the user's own."""
    return camera.data.type in ("PERSP", "ORTHO")


class View:
    """The view of whichever camera is the scene's at the moment."""

    def __init__(self) -> None:
        self.scene = bpy.context.scene
        widest = max((camera.data.ortho_scale for camera in cameras()), default=0)
        self.orthographic_distance = float(ORTHOGRAPHIC_DISTANCE * widest)

    def is_orthographic(self) -> bool:
        return bool(self.scene.camera.data.type == "ORTHO")

    def added_depth(self) -> float:
        """Returns what is added to a distance along the view, to make the depth that is sent."""
        return self.orthographic_distance if self.is_orthographic() else 0

    def place(self) -> Any:
        return self.scene.camera.matrix_world.translation.copy()

    def axis(self, number: int) -> Any:
        """Returns the direction that is right (0), up (1) or backward (2) in the picture."""
        return self.scene.camera.matrix_world.col[number].xyz.normalized()

    def eye(self, point: Any) -> Any:
        """Returns the start of the ray that sees a point."""
        if not self.is_orthographic():
            return self.place()
        return point + (self.place() - point).project(self.axis(2))

    def project(self, point: Any) -> Any:
        """Returns x and y in shares of the picture from its top left, and z along the view."""
        seen = world_to_camera_view(self.scene, self.scene.camera, point)
        return Vector((seen.x, 1 - seen.y, seen.z))


def keep_height_of_film() -> None:
    """Fits each camera to the height of the file's picture, so that a wider one shows more."""
    output = bpy.context.scene.render
    width = output.resolution_x * output.pixel_aspect_x
    aspect = width / (output.resolution_y * output.pixel_aspect_y)
    for lens in {camera.data for camera in cameras()}:
        if lens.sensor_fit == "VERTICAL":
            continue
        if animated := [name for name in FRAMING if curves_of(lens, name)]:
            raise UnfitScene(
                f"--wide must change {animated[0]} of {lens.name}, which is animated;"
                " set its Sensor Fit to Vertical in the file, and leave --wide out"
            )
        # The sensor, the shift and the scale are all measured along the side that is fitted.
        fitted = max(aspect, 1) if lens.sensor_fit == "AUTO" else aspect
        lens.sensor_fit = "VERTICAL"
        lens.sensor_height = lens.sensor_width / fitted
        lens.ortho_scale /= fitted
        lens.shift_x *= fitted
        lens.shift_y *= fitted
