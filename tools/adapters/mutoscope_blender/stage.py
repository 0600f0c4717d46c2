"""Sets the scene to a state of the game."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from mutoscope import Message

from .animation import holders, mute_keyframes
from .checks import UnfitScene, check_lack

# A variable that is None keeps the value that it has in the file.
State = list[float | None]
# Changes the scene to suit the properties as they are now, before it is evaluated at this frame.
Pose = Callable[[float], None]


@dataclass(frozen=True)
class Property:
    """A custom property that is named after a variable."""

    # The variable's place in a state.
    at: int
    name: str
    holder: Any
    # The value that the file has.
    saved: float


class Stage:
    def __init__(self, variables: list[Message], pose: Pose | None) -> None:
        self.scene = bpy.context.scene
        self.pose = pose
        self.names: list[str] = [variable["name"] for variable in variables]
        self.properties: list[Property] = []
        self.clock: int | None = None
        # The places of the local variables that have a property.
        self.local: list[int] = []
        # A warning for each visible variable that has no property. Mutoscope drops it if the
        # variable follows the clock, since the scene's animation then shows it.
        self.unshown = self.find_properties(variables)
        # The places of the variables that have any effect on the scene.
        self.shown = sorted({each.at for each in self.properties})
        self.shown += [] if self.clock is None else [self.clock]
        # The frame at which the scene was last evaluated, if that still holds.
        self.frame: float | None = None

    def find_properties(self, variables: list[Message]) -> dict[str, str]:
        everything = list(holders())
        lacking = []
        for at, variable in enumerate(variables):
            name = variable["name"]
            found = [each for each in everything if isinstance(each.get(name), int | float)]
            self.properties += [Property(at, name, holder, holder[name]) for holder in found]
            if variable.get("local") and found:
                self.local.append(at)
            if variable["kind"] == "clock" and self.clock is None:
                self.clock = at
            elif variable["visible"] and not found:
                lacking.append(variable)
        names = [variable["name"] for variable in lacking]
        lack = f"{bpy.data.filepath} has no custom property for"
        if not self.properties and self.clock is None:
            listed = ", ".join(names) or "a variable"
            raise UnfitScene(f"{lack} {listed}, so all frames would be alike")
        known = {key for each in everything for key in each.keys()}  # noqa: SIM118
        for variable in lacking:
            check_lack(variable, known - set(self.names))
        for each in self.properties:
            mute_keyframes(each.holder, each.name)
        return {name: f"{lack} {name}, so no frame shows that" for name in names}

    def saved_state(self) -> State:
        """Returns the state that the file was saved in, at its first frame."""
        return [None] * len(self.names)

    def shifted(self, state: State, at: int, change: float) -> State:
        """Returns the state with something added to one variable."""
        saved = next((each.saved for each in self.properties if each.at == at), 0)
        value = saved if (given := state[at]) is None else given
        return [*state[:at], value + change, *state[at + 1 :]]

    def show(self, state: State) -> None:
        """Sets the properties and the time, and evaluates the whole scene."""
        self.frame = None
        self.move_to(state)

    def move_to(self, state: State) -> None:
        """Works like `show`, but evaluates only what differs from the last state."""
        for each in self.properties:
            value = each.saved if (given := state[each.at]) is None else given
            value = float(value) if type(each.saved) is float else type(each.saved)(round(value))
            if self.frame is None or each.holder[each.name] != value:
                each.holder[each.name] = value
                each.holder.id_data.update_tag()
        frame = self.scene.frame_current + self.scene.frame_subframe
        if self.clock is not None:
            rate = self.scene.render.fps / self.scene.render.fps_base
            frame = round(self.scene.frame_start + (state[self.clock] or 0) * rate, 4)
        if self.pose:
            self.pose(frame)
        # A script of the file's may read the properties whenever the frame is set.
        is_scripted = bpy.app.handlers.frame_change_pre or bpy.app.handlers.frame_change_post
        if frame != self.frame or is_scripted:
            self.scene.frame_set(math.floor(frame), subframe=frame % 1)
            self.frame = frame
        else:
            bpy.context.view_layer.update()
