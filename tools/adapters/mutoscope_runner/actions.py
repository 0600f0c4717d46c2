"""Plays an action, such as a jump, over whatever the film has the hero do."""

import math
from collections.abc import Iterable
from typing import Any

import bpy
from mutoscope_blender.animation import curves_in

# An action fades in over this share of its move, and out again at the end.
FADE = 0.15


def owner_of(action: Any, hero: Iterable[Any]) -> Any:
    """Returns the hero's object that has most of what the action poses, or None if none has any."""

    def has(item: Any, path: str) -> bool:
        try:
            item.path_resolve(path)
        except ValueError:
            return False
        return True

    def fit(item: Any) -> tuple[int, int]:
        posed = sum(has(item, curve.data_path) for curve in curves_in(action))
        return posed, len(item.children_recursive)

    best = max(sorted(hero, key=lambda item: item.name), key=fit)
    return best if fit(best)[0] else None


def add_strip(animation: Any, action: Any, slot: Any) -> Any:
    """Puts an action on a new top track, so that it holds for all frames."""
    strip = animation.nla_tracks.new().strips.new(action.name, 0, action)
    strip.extrapolation = "HOLD"
    if slot:
        strip.action_slot = slot
    return strip


def push_down(animation: Any) -> None:
    """Turns the active action into a strip that plays the same, since no strip can lie over it."""
    scene = bpy.context.scene
    strip = add_strip(animation, animation.action, getattr(animation, "action_slot", None))
    strip.blend_type = animation.action_blend_type
    first, last = scene.frame_start - 1, scene.frame_end + 1
    # Blender keeps each start below its end, so the ends are set twice.
    for _ in range(2):
        strip.action_frame_end, strip.action_frame_start = last, first
    for _ in range(2):
        strip.frame_end, strip.frame_start = last, first
    strip.scale = 1
    animation.action = None


class Move:
    """An action whose time is set by hand."""

    def __init__(self, name: str, hero: Iterable[Any]) -> None:
        action = bpy.data.actions[name].copy()
        owner = owner_of(action, hero)
        # The game says where he is, so the action may not carry him away.
        roots = [bone for bone in owner.pose.bones if not bone.parent] if owner.pose else []
        carrying = {bone.path_from_id("location") for bone in roots}
        carrying |= {"location", "rotation_euler", "rotation_quaternion"}
        for curve in curves_in(action):
            curve.mute = curve.mute or curve.data_path in carrying
        self.first, self.last = action.frame_range
        animation = owner.animation_data_create()
        if animation.action:
            push_down(animation)
        self.strip = add_strip(animation, action, next(iter(getattr(action, "slots", ())), None))
        self.strip.use_animated_influence = self.strip.use_animated_time = True
        for curve in self.strip.fcurves:
            curve.mute = True
        self.share = math.nan

    def show(self, share: float) -> None:
        """Shows the pose at a share of the action. At 0 the film's own pose shows."""
        if share != self.share:
            self.share = share
            self.strip.strip_time = self.first + share * (self.last - self.first)
            self.strip.influence = fade(share)


def fade(share: float) -> float:
    return max(0, min(1, share / FADE, (1 - share) / FADE))
