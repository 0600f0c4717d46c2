"""What the panel sets, which is saved in the .blend file, and the settings file that says so."""

import json
from pathlib import Path
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import AddonPreferences, PropertyGroup

HEADING = "# The Mutoscope panel in Blender writes this file. To keep your edits, delete this line."
ROLES = {"ground": "Ground", "obstacles": "Obstacles", "coins": "Coins", "hazards": "Hazards"}


def automatic(name: str, description: str, **options: object) -> Any:
    """Returns a number that the command chooses while it is zero."""
    return FloatProperty(name=name, description=f"{description}. 0 chooses it", min=0, **options)


class Member(PropertyGroup):
    """An object or a collection that plays a role."""

    item: PointerProperty(name="Object", type=bpy.types.Object)
    group: PointerProperty(name="Collection", type=bpy.types.Collection)


class Move(PropertyGroup):
    is_on: BoolProperty(name="Allow", description="Give the hero this move")
    height: automatic("Height", "How high he jumps, or how tall he is as he ducks", unit="LENGTH")
    seconds: automatic("Seconds", "How long it takes", max=3)
    action: PointerProperty(name="Action", type=bpy.types.Action, description="His pose in it")

    def table(self) -> dict[str, object]:
        action = self.action and self.action.name
        return {"height": self.height, "seconds": self.seconds, "action": action}


class Settings(PropertyGroup):
    hero: PointerProperty(name="Hero", type=bpy.types.Object, description="Keyed along his path")
    ground: CollectionProperty(type=Member)
    obstacles: CollectionProperty(type=Member)
    coins: CollectionProperty(type=Member)
    hazards: CollectionProperty(type=Member)
    width: automatic("Width", "How wide the way is, about the hero's own path", unit="LENGTH")
    speed: automatic("Speed", "His top speed across the way", unit="VELOCITY")
    response: automatic("Response", "The seconds that he takes to answer the steering", max=1)
    jump: PointerProperty(type=Move)
    duck: PointerProperty(type=Move)
    title: StringProperty(name="Title")
    goal: StringProperty(name="Goal", description="What to do, shown before the first move")
    music: StringProperty(name="Music", subtype="FILE_PATH")
    lives: IntProperty(name="Lives", description="A hazard costs one", default=3, min=1, max=99)
    pan: BoolProperty(name="Pan", description="Draw wider pictures, and pan after the hero")

    def text(self) -> str:
        def names(role: str) -> list[str]:
            members = (member.item or member.group for member in getattr(self, role))
            return [member.name for member in members if member]

        top = {
            "blend": Path(bpy.data.filepath).name,
            "hero": self.hero and self.hero.name,
            **{role: names(role) for role in ROLES},
            "width": self.width,
            "title": self.title,
            "goal": self.goal,
            "music": self.music and bpy.path.abspath(self.music),
            "lives": self.lives if names("hazards") else None,
            "pan": self.pan,
        }
        lines = [HEADING, *entries(top)]
        lines += ["", "[steering]", *entries({"speed": self.speed, "response": self.response})]
        for name, move in ("jump", self.jump), ("duck", self.duck):
            lines += ["", f"[{name}]", *entries(move.table())] if move.is_on else []
        return "\n".join(lines) + "\n"

    def write(self, path: Path) -> None:
        if path.exists() and not path.read_bytes().startswith(HEADING.encode()):
            raise FileExistsError(
                f"{path.name} is not the panel's own; rename it, or run it yourself"
            )
        path.write_text(self.text(), encoding="utf-8")


def entries(table: dict[str, object]) -> list[str]:
    """Returns a line of TOML for each value that is set."""

    def written(value: object) -> str:
        return f"{value:.6g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)

    return [f"{key} = {written(value)}" for key, value in table.items() if value]


class Preferences(AddonPreferences):
    bl_idname = __package__

    program: StringProperty(
        name="Program", description="Where mutoscope is, if not on the PATH", subtype="FILE_PATH"
    )

    def draw(self, _: Any) -> None:
        self.layout.prop(self, "program")


CLASSES = (Member, Move, Settings, Preferences)
