"""Lets the variables of runner_game.py move the hero of a finished shot.

One empty, the *offset*, holds the variables. Its transform is applied to the hero after all of the
film's own keys, parents and constraints, and is none at all where he is as the film has him.
"""

import math
from typing import Any

import bpy
from mathutils import Matrix, Vector
from mutoscope import Message
from mutoscope_blender.hero import poses

from .actions import Move, fade
from .cast import topmost

VARIABLES = ("across", "drift", "hop", "air", "crouch")
# The viewport colour of a material whose author has not chosen one.
UNCHOSEN = (0.8, 0.8, 0.8)


def new_empty(name: str) -> Any:
    empty = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(empty)
    empty.rotation_mode = "QUATERNION"
    return empty


def follow(item: Any, leader: Any, mix_mode: str) -> None:
    constraint = item.constraints.new("COPY_TRANSFORMS")
    constraint.target, constraint.mix_mode = leader, mix_mode


class Rig:
    def __init__(self, plan: Message) -> None:
        self.plan = plan
        self.scene = bpy.context.scene
        hero = {item for item in self.scene.objects if item.name in plan["hero"]}
        self.offset = new_empty("Mutoscope offset")
        for name in VARIABLES:
            self.offset[name] = 0.0
        for item in topmost(hero):
            follow(item, self.offset, "BEFORE_FULL")
            # What a constraint of its own ties to the hero would be moved twice.
            ties = [it for it in item.constraints if it.type in ("CHILD_OF", "COPY_LOCATION")]
            item.constraints[-1].mute = any(tie.target in hero for tie in ties)
        self.hold_back([item for item in self.scene.objects if item not in {*hero, self.offset}])
        self.moves = {timer: Move(name, hero) for timer, name in plan["actions"].items() if name}
        for item in self.scene.objects:
            item.pop("pickup", None)
        for coin in plan["coins"]:
            item = self.scene.objects[coin["name"]]
            item["pickup"], item["pickup_where"] = "coins = 1", coin["where"]
            item["pickup_sound"] = plan["coin_sound"]

    def hold_back(self, others: list[Any]) -> None:
        """Keeps whatever follows the hero, such as the camera, on its path in the film."""
        before = poses(others)
        self.offset.location = (self.plan["width"],) * 3
        pairs = zip(others, before, poses(others), strict=True)
        self.offset.location = (0, 0, 0)
        doubles = {item: new_empty("Mutoscope path") for item, old, new in pairs if old != new}
        frames = range(self.scene.frame_start - 1, self.scene.frame_end + 2) if doubles else ()
        for frame in frames:
            self.scene.frame_set(frame)
            for item, double in doubles.items():
                double.location, turn, double.scale = item.matrix_world.decompose()
                turn.make_compatible(double.rotation_quaternion)
                double.rotation_quaternion = turn
                for path in "location", "rotation_quaternion", "scale":
                    double.keyframe_insert(path, frame=frame)
        for item, double in doubles.items():
            follow(item, double, "REPLACE")

    def pose(self, frame: float) -> None:
        """Places the hero for a frame, as the offset's variables say."""
        plan = self.plan
        across, drift, hop, air, crouch = (self.offset[name] for name in VARIABLES)
        tick = min(max(round(frame) - self.scene.frame_start, 0), len(plan["places"]) - 1)
        feet = Vector(plan["places"][tick])
        heading = Vector((*plan["headings"][tick], 0))
        place = feet + across * Vector((heading.y, -heading.x, 0))
        place.z = self.ground(tick, across) + hop
        # He leans only while he runs, so that a jump needs no more figures for it.
        lean = 0 if air or crouch else math.radians(plan["lean"]) * drift
        squash = 1 if "crouch" in self.moves else 1 + (plan["ducked"] - 1) * fade(crouch)
        self.offset.matrix_basis = (
            Matrix.Translation(place)
            @ Matrix.Rotation(lean, 4, heading)
            @ Matrix.Diagonal((1, 1, squash, 1))
            @ Matrix.Translation(-feet)
        )
        for timer, move in self.moves.items():
            move.show(self.offset[timer])

    def ground(self, tick: int, across: float) -> float:
        heights = self.plan["ground"][tick]
        column = min(max(across / self.plan["width"] + 0.5, 0), 1) * (len(heights) - 1)
        left = min(int(column), len(heights) - 2)
        return float(heights[left] + (column - left) * (heights[left + 1] - heights[left]))


def colour_for_workbench(plan: Message) -> None:
    """Gives a preview quick edges, shadows to judge a jump by, and the materials' own colours."""
    display = bpy.context.scene.display
    display.render_aa = "FXAA"
    display.shading.show_shadows = True
    display.shading.color_type = "MATERIAL"
    # Workbench streaks an open mesh with its own shadow.
    for item in bpy.data.objects:
        item.display.show_shadows &= item.name not in plan["floors"]
    for material in bpy.data.materials:
        nodes = material.node_tree.nodes if material.node_tree else ()
        shader = next((node for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
        if shader and math.dist(material.diffuse_color[:3], UNCHOSEN) < 1e-3:
            material.diffuse_color = (*shader.inputs["Base Color"].default_value[:3], 1)
