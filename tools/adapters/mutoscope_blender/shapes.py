"""Says which objects are drawn, where they are, and what a ray meets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix, Vector

GREASE_PENCIL = {"GPENCIL", "GREASEPENCIL"}
GEOMETRY = {"MESH", "CURVE", "CURVES", "SURFACE", "META", "FONT", "POINTCLOUD", "VOLUME"}
GEOMETRY |= GREASE_PENCIL


@dataclass(frozen=True)
class Hit:
    place: Any
    normal: Any


def evaluated(item: Any) -> Any:
    return item.evaluated_get(bpy.context.evaluated_depsgraph_get())


def has_shape(item: Any) -> bool:
    return item.type in GEOMETRY or bool(item.is_instancer)


def scene_objects() -> list[Any]:
    """Returns the objects of the scene and of its background scenes."""
    items, scene = [], bpy.context.scene
    while scene:
        items += list(scene.objects)
        scene = scene.background_set
    return items


def in_rendered_collections(layer: Any = None) -> Iterator[Any]:
    """Yields the objects of each collection that is neither excluded nor disabled in renders."""
    layer = layer or bpy.context.view_layer.layer_collection
    if not (layer.exclude or layer.collection.hide_render):
        yield from layer.collection.objects
        for child in layer.children:
            yield from in_rendered_collections(child)


def box_corners(shown: Any) -> list[Any]:
    """Returns the corners of the box around an evaluated object."""
    return [shown.matrix_world @ Vector(corner) for corner in shown.bound_box]


def corners(items: Iterable[Any]) -> list[Any]:
    """Returns the corners of the boxes around some objects, and around the collections that they
    are instances of."""

    def around(item: Any, matrix: Any) -> list[Any]:
        group = item.instance_collection if item.instance_type == "COLLECTION" else None
        if group is None or not any(map(has_shape, group.all_objects)):
            return [matrix @ corner for corner in box_corners(evaluated(item))]
        inner = matrix @ evaluated(item).matrix_world @ Matrix.Translation(-group.instance_offset)
        return [
            it for member in filter(has_shape, group.all_objects) for it in around(member, inner)
        ]

    return [corner for item in items for corner in around(item, Matrix())]


def middle(points: Sequence[Any]) -> Any:
    return Vector([(min(axis) + max(axis)) / 2 for axis in zip(*points, strict=True)])


def radius(points: Sequence[Any]) -> float:
    centre = middle(points)
    return float(max((point - centre).length for point in points))


def hide_from_rays(items: set[Any]) -> None:
    """Hides these objects and unrendered collections in the viewport, which no render heeds.
    A ray then passes them without the cost of sorting their faces."""
    rendered = set(in_rendered_collections())
    for item in list(bpy.context.view_layer.objects):
        is_hidden = item in items or item not in rendered
        if item.hide_get() != is_hidden:
            item.hide_set(is_hidden)


def first_hit(start: Any, direction: Any, distance: float = 1e9) -> Hit | None:
    """Returns where a ray first meets something that is rendered, and not hidden from rays."""
    scene, graph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    while distance > 0:
        is_hit, place, normal, _, item, _ = scene.ray_cast(
            graph, start, direction, distance=distance
        )
        if not is_hit:
            break
        if not item.original.hide_render:
            return Hit(place, normal)
        # The step past the face must outweigh rounding, which grows with the coordinates.
        step = (place - start).length + 1e-4 + 1e-5 * place.length
        start = start + step * direction
        distance -= step
    return None
