"""Finds a file's keyframes and drivers, and changes its settings in spite of them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import bpy


class Overrides(ExitStack):
    """Changes to the file, which are undone when this is closed."""

    def set(self, owner: Any, name: str, value: object) -> None:
        saved = getattr(owner, name)
        # An array is a view of the file, which would follow the change.
        self.callback(setattr, owner, name, saved[:] if isinstance(value, tuple) else saved)
        setattr(owner, name, value)

    def mute(self, data: Any, name: str) -> None:
        """Mutes the keyframes and drivers of one setting of an object, a material or the like."""
        for curve in curves_of(data, name):
            self.set(curve, "mute", True)

    def force(self, items: Iterable[Any], name: str, value: object) -> None:
        """Gives each item's setting the value, whatever its keyframes and drivers say."""
        for item in items:
            self.mute(item, name)
            self.set(item, name, value)


def holders() -> Iterator[Any]:
    """Everything in the file that may have custom properties."""
    for kind in bpy.data.bl_rna.properties:
        for item in getattr(bpy.data, kind.identifier) if kind.type == "COLLECTION" else ():
            yield item
            yield from getattr(item, "bones", ())
            yield from getattr(item, "view_layers", ())
            yield from item.pose.bones if getattr(item, "pose", None) else ()
            yield from [item.node_tree] if getattr(item, "node_tree", None) else ()


def action_curves(user: Any) -> list[Any]:
    """The curves that some animation data, or a strip of it, takes from its action."""
    if user is None or user.action is None:
        return []
    if not hasattr(user, "action_slot"):
        return list(user.action.fcurves)
    # From Blender 4.4, an action has a bag of curves for each of the things that share it.
    strips = [strip for layer in user.action.layers for strip in layer.strips]
    bags = [bag for strip in strips for bag in strip.channelbags]
    return [curve for bag in bags if bag.slot == user.action_slot for curve in bag.fcurves]


def curves_in(action: Any) -> list[Any]:
    """Returns the curves of an action, for all the things that share it."""
    if not hasattr(action, "layers"):
        return list(action.fcurves)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def animation_curves(data: Any) -> list[Any]:
    animation = getattr(data, "animation_data", None)
    strips = [strip for track in getattr(animation, "nla_tracks", ()) for strip in track.strips]
    return [curve for user in (animation, *strips) for curve in action_curves(user)]


def drivers(data: Any) -> list[Any]:
    return list(getattr(getattr(data, "animation_data", None), "drivers", ()))


def curves_of(data: Any, name: str) -> list[Any]:
    """Returns the keyframed curves and the drivers of one setting."""
    return [it for it in (*drivers(data), *animation_curves(data)) if it.data_path == name]


def driven_by(name: str) -> set[Any]:
    """Returns the data that has a driver which reads a custom property of this name."""

    def reads(curve: Any) -> bool:
        targets = (target for it in curve.driver.variables for target in it.targets)
        return any(target.data_path.endswith(f'["{name}"]') for target in targets)

    return {data for data in holders() if any(map(reads, drivers(data)))}


def mute_keyframes(holder: Any, name: str) -> None:
    """Keyframes on a property would override the state."""
    path = ("" if holder == holder.id_data else holder.path_from_id()) + f'["{name}"]'
    for curve in animation_curves(holder.id_data):
        curve.mute = curve.mute or curve.data_path == path
