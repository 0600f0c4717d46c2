"""Finds the objects that a shot's settings name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
from mutoscope import Message
from mutoscope_blender.shapes import corners, has_shape, radius, scene_objects

# The children of an empty are separate coins if they spread over this many times the largest.
SPREAD = 3


class ShotFault(Exception):
    """The shot cannot be a game. Each fault has a line of the settings, and says what to do."""

    def __init__(self, *faults: Message) -> None:
        self.faults = list(faults)

    @classmethod
    def at(cls, named: Message, cause: str) -> "ShotFault":
        return cls({"line": named["line"], "cause": cause})


def with_children(items: Iterable[Any]) -> set[Any]:
    return {each for item in items for each in (item, *item.children_recursive)}


def topmost(items: set[Any]) -> list[Any]:
    """Returns those of the objects whose parent is not among them, in the order of their names."""
    return sorted((item for item in items if item.parent not in items), key=lambda it: it.name)


def body_of(named: set[Any]) -> set[Any]:
    """Adds what must move with some objects: their children, their armatures, whatever else those
    deform, and the targets of their bones. A camera and a sun are never a part of a hero."""
    found: set[Any] = set()
    grown = with_children(named)
    while grown != found:
        found = set(grown)
        for item in bpy.context.scene.objects:
            armatures = {it.object for it in item.modifiers if it.type == "ARMATURE"} - {None}
            if item in found or armatures & found:
                grown |= with_children({item, *armatures})
        bones = [bone for item in found if item.pose for bone in item.pose.bones]
        rules = [rule for bone in bones for rule in bone.constraints if rule.type == "IK"]
        targets = {target for rule in rules for target in (rule.target, rule.pole_target)}
        grown |= {target for target in targets if target and target.type == "EMPTY"}
    cameras = with_children(item for item in found if item.type == "CAMERA")
    return {it for it in found - cameras if it.type != "LIGHT" or it.data.type != "SUN"}


def separate(item: Any) -> list[Any]:
    """Returns the coins that an object stands for. An empty may only gather several."""
    shapes = [each for each in with_children([item]) if has_shape(each)]
    if has_shape(item) or not shapes:
        return [item] * bool(shapes)
    largest = max(radius(corners([shape])) for shape in shapes)
    if radius(corners(shapes)) <= SPREAD * largest:
        return [item]
    return [coin for child in item.children for coin in separate(child)]


def closest(groups: list[tuple[str, set[Any]]]) -> dict[Any, str]:
    """Gives each object the role of the smallest group that holds it, or else its parent's role.
    Rocks are often children of the ground, and the ground often lies in the set's collection."""
    by_size = sorted(groups, key=lambda group: len(group[1]))
    named = {item: role for role, items in reversed(by_size) for item in items}

    def role_of(item: Any) -> str:
        return named.get(item) or role_of(item.parent)

    return {item: role_of(item) for item in with_children(named)}


@dataclass
class Cast:
    """The objects that play each role. No object has two."""

    hero: set[Any]
    # The object whose origin is expected to follow the hero's path.
    root: Any
    ground: set[Any]
    obstacles: set[Any]
    hazards: set[Any]
    # Each coin, without its children.
    coins: list[Any]

    @classmethod
    def of(cls, settings: Message) -> "Cast":
        faults: list[Message] = []
        known = sorted({it.name for it in (*scene_objects(), *bpy.data.collections)})

        def find(named: Message) -> set[Any]:
            found = {item for item in bpy.data.objects if item.name == named["name"]}
            groups = [group for group in bpy.data.collections if group.name == named["name"]]
            found |= {item for group in groups for item in group.all_objects}
            if not (found or groups):
                faults.append({**named, "unknown": "object or collection", "known": known})
            elif not any(map(has_shape, body_of(found))):
                cause = f'"{named["name"]}" has no mesh; name the object or collection that has'
                faults.append({"line": named["line"], "cause": cause})
            return found

        # A hero's collection often has his name, and may hold his camera or his props.
        alone = {item for item in scene_objects() if item.name == settings["hero"]["name"]}
        named_hero = find(settings["hero"])
        hero = body_of(alone or named_hero)
        coins = with_children(item for named in settings["coins"] for item in find(named)) - hero
        keys = "hazards", "obstacles", "ground"
        roles = closest([(key, find(named)) for key in keys for named in settings[key]])
        hazards, obstacles, ground = (
            {item for item, role in roles.items() if role == key} - hero - coins for key in keys
        )
        actions = sorted(action.name for action in bpy.data.actions)
        for move in filter(None, (settings["jump"], settings["duck"])):
            if move["action"] and move["action"]["name"] not in actions:
                faults.append({**move["action"], "unknown": "action", "known": actions})
        if faults:
            raise ShotFault(*faults)
        shown = coins.intersection(scene_objects())
        found = {coin for item in topmost(shown) for coin in separate(item)}
        # The adapter lists pickups in the scene's order.
        each_coin = [item for item in bpy.context.scene.objects if item in found]
        return cls(hero, topmost(hero)[0], ground, obstacles, hazards, each_coin)
