"""Works out the hero's anchors, from a sample of his vertices and one ray to the ground."""

import math
from collections.abc import Sequence
from typing import Any

from mathutils import Vector
from mutoscope import Anchors, Size

from .body import Body
from .camera import View
from .shapes import Hit, first_hit

# A figure is put nearer than the ground at its feet by this share of the hero's radius, which
# allows for uneven ground and for the vertices that were not sampled.
CLEARANCE = 0.08
# A face that is steeper than this cosine says little about the ground around it.
STEEPEST = 0.7
UP = Vector((0, 0, 1))


def ground_under(points: Sequence[Any], centre: Any) -> Hit | None:
    """Returns the ground below the centre of some points, even if they have sunk a little."""
    lowest = min(point.z for point in points)
    hit = first_hit(Vector((centre.x, centre.y, (lowest + centre.z) / 2)), -UP)
    if hit is None:
        return None
    is_level = abs(hit.normal.z) > STEEPEST
    return Hit(hit.place, math.copysign(1, hit.normal.z) * hit.normal if is_level else UP)


def standing_depth(
    view: View, points: Sequence[Any], centre: Any, ground: Hit | None, clearance: float
) -> float:
    """Returns the depth at which to draw a flat image of some points. That is their centre's,
    unless the ground that is seen behind any of them is nearer, and would cut the image."""
    camera, forward = view.place(), -view.axis(2)
    depth = (centre - camera).dot(forward)
    if ground is not None:
        is_orthographic = view.is_orthographic()
        for point in points:
            ray = forward if is_orthographic else point - camera
            if (descent := -ray.dot(ground.normal)) > 0:
                height = (point - ground.place).dot(ground.normal)
                # A point that has sunk counts as lying on the ground above it.
                landing = point + (ray / descent if height > 0 else -ground.normal) * height
                depth = min(depth, (landing - camera).dot(forward) - clearance)
    return float(max(depth, view.scene.camera.data.clip_start)) + view.added_depth()


def weighted_mean(points: Sequence[Any], weights: Sequence[float]) -> Any:
    return sum((weight * point for point, weight in zip(points, weights, strict=True)), Vector())


def near_side(view: View, points: Sequence[Any], weights: Sequence[float]) -> Any:
    """Returns the points' mean, brought nearer along the view by their standard deviation in
    depth. The side that is seen lies about there, and crosses the picture faster than the mean."""
    mean, backward = weighted_mean(points, weights), view.axis(2)
    nearer = ((point - mean).dot(backward) for point in points)
    variance = sum(weight * by**2 for by, weight in zip(nearer, weights, strict=True))
    # A point near the camera's plane would leave the picture for the smallest move.
    room = max(0.0, (view.place() - mean).dot(backward) / 2)
    return mean + backward * min(variance**0.5, room)


def anchors_of(body: Body, view: View, size: Size) -> Anchors:
    """Returns the anchors of the state that the scene is in. They follow the hero's trunk, so
    that a figure of another pose has its trunk in the right place."""
    points = body.points()
    trunk = weighted_mean(points, body.trunk_weights)
    ground = ground_under(points, trunk)
    centre = weighted_mean(points, body.weights)
    depth = standing_depth(view, points, centre, ground, CLEARANCE * body.radius)
    figure = view.project(near_side(view, points, body.trunk_weights))
    light = view.project(ground.place) if ground else figure
    # Where the camera faces no ground under him, his light goes with him.
    light = light if light.z > 0 else figure
    width, height = size
    return Anchors(
        figure=(figure.x * width, figure.y * height, depth),
        light=(light.x * width, light.y * height),
    )
