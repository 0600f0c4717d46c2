"""Reads the meshes that the scene has on its current frame, with modifiers and instances."""

import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mutoscope_blender.animation import curves_of
from mutoscope_blender.shapes import in_rendered_collections, middle, radius


@dataclass
class Shown:
    """A mesh in one place. It is valid only until the next one is asked for."""

    # The object that shows it, and the object that it is or is an instance of.
    owner: Any
    source: Any
    is_instance: bool
    evaluated: Any
    matrix: Any


@dataclass
class Solid:
    name: str
    # A search tree of its faces, in the world's space.
    tree: Any
    centre: Any
    radius: float


def evaluate_as_rendered() -> None:
    """Python sees the scene as the viewport does, so this gives that the render's settings."""
    for collection in bpy.data.collections:
        collection.hide_viewport = False
    layers = [bpy.context.view_layer.layer_collection]
    for layer in layers:
        layer.hide_viewport = False
        layers += layer.children
    for item in list(bpy.context.view_layer.objects):
        item.hide_set(False)
    for item in bpy.data.objects:
        for curve in curves_of(item, "hide_viewport"):
            curve.mute = True
        item.hide_viewport = False
        for modifier in item.modifiers:
            modifier.show_viewport = modifier.show_render


def shown_meshes(items: set[Any]) -> Iterator[Shown]:
    """Yields each rendered mesh that one of the objects is, scatters or is scattered as."""
    rendered = set(in_rendered_collections())
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        evaluated = each.object
        source = evaluated.original
        owner = each.parent.original if each.is_instance else source
        if evaluated.type != "MESH" or not (owner in items or source in items):
            continue
        is_mould = not each.is_instance and owner.instance_type in ("VERTS", "FACES")
        is_hidden = owner.hide_render or (is_mould and not owner.show_instancer_for_render)
        if owner in rendered and not is_hidden and evaluated.data.polygons:
            yield Shown(owner, source, each.is_instance, evaluated, each.matrix_world.copy())


def coordinates(mesh: Any) -> "array[float]":
    numbers = array("f", bytes(12 * len(mesh.vertices)))
    mesh.vertices.foreach_get("co", numbers)
    return numbers


class Solids:
    """Makes search trees. Each is kept for the next frame, and used again if nothing has moved."""

    def __init__(self) -> None:
        self.earlier: dict[object, Any] = {}
        self.trees: dict[object, Any] = {}
        # Two corners of the box around each instanced mesh of this frame.
        self.boxes: dict[int, list[Any]] = {}

    def next_frame(self) -> None:
        self.earlier, self.trees, self.boxes = self.trees, {}, {}

    def near(self, shown: Shown, place: Any, reach: float) -> Solid | None:
        """Returns None if the mesh is further than `reach` from the place, seen from above."""
        box = self.box(shown)
        centre = shown.matrix @ middle(box)
        size = radius(box) * max(map(abs, shown.matrix.to_scale()))
        if (centre - place).xy.length > size + reach:
            return None
        mesh = shown.evaluated.data
        key = (zlib.crc32(coordinates(mesh)), *(tuple(row) for row in shown.matrix))
        if key not in self.earlier:
            faces = bmesh.new()
            faces.from_mesh(mesh)
            faces.transform(shown.matrix)
            self.earlier[key] = BVHTree.FromBMesh(faces)
            faces.free()
        self.trees[key] = self.earlier[key]
        return Solid(shown.owner.name, self.trees[key], centre, size)

    def box(self, shown: Shown) -> list[Any]:
        if not shown.is_instance:
            return [Vector(shown.evaluated.bound_box[at]) for at in (0, 6)]
        mesh = shown.evaluated.data
        if mesh.as_pointer() not in self.boxes:
            axes = [coordinates(mesh)[axis::3] for axis in range(3)]
            self.boxes[mesh.as_pointer()] = [Vector(list(map(end, axes))) for end in (min, max)]
        return self.boxes[mesh.as_pointer()]
