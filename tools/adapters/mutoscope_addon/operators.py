"""The panel's buttons."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from bpy.types import Operator

from .job import Job, find_program

SECONDS_BETWEEN_LOOKS = 0.25


class Command(Operator):
    """An operator that runs Mutoscope on the saved file, and shows how far it has got."""

    def arguments(self, name: str) -> list[str]:
        """`name` is that of the .blend file, without its extension."""
        raise NotImplementedError

    @classmethod
    def poll(cls, _: Any) -> bool:
        return not Job.is_busy()

    def invoke(self, context: Any, _: Any) -> set[str]:
        if bpy.data.filepath and bpy.data.is_dirty:
            return set(context.window_manager.invoke_props_dialog(self))
        return self.execute(context)

    def draw(self, _: Any) -> None:
        self.layout.label(text="The game is made from the saved file. Save it now?")

    def execute(self, context: Any) -> set[str]:
        try:
            self.job = self.start(context)
        except OSError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if bpy.app.background:
            self.job.process.wait()
            return self.finish()
        manager = context.window_manager
        self.timer = manager.event_timer_add(SECONDS_BETWEEN_LOOKS, window=context.window)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: Any) -> Job:
        if not bpy.data.filepath:
            raise FileNotFoundError("Save the file first; the game is made beside it")
        chosen = context.preferences.addons[__package__].preferences.program
        program = find_program(chosen and bpy.path.abspath(chosen))
        blend = Path(bpy.data.filepath)
        context.scene.mutoscope.write(blend.with_suffix(".toml"))
        if bpy.data.is_dirty:
            bpy.ops.wm.save_mainfile()
        # The dot keeps a name that begins with a dash from passing for an option.
        return Job([program, *self.arguments(f"./{blend.stem}")], blend.parent)

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        for area in (area for it in context.window_manager.windows for area in it.screen.areas):
            if area.type == "VIEW_3D":
                area.tag_redraw()
        if self.job.is_running():
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self.timer)
        return self.finish()

    def cancel(self, context: Any) -> None:
        """Blender calls this when it quits, or opens another file."""
        context.window_manager.event_timer_remove(self.timer)
        Job.abort_current()

    def finish(self) -> set[str]:
        if error := self.job.error():
            self.report({"ERROR"}, error)
        return {"CANCELLED" if error or self.job.is_aborted else "FINISHED"}


def runner(name: str) -> list[str]:
    # Blender as a Python module has no program of its own.
    blender = ["--blender", bpy.app.binary_path] if bpy.app.binary_path else []
    return ["runner", f"{name}.toml", "-o", f"{name}.muto", *blender]


class Play(Command):
    """Draw a preview, and play it while it improves"""

    bl_idname = "mutoscope.play"
    bl_label = "Play"

    def arguments(self, name: str) -> list[str]:
        return [*runner(name), "--play"]


class Render(Command):
    """Draw the final pictures, with the file's own engine and size"""

    bl_idname = "mutoscope.render"
    bl_label = "Render"

    def arguments(self, name: str) -> list[str]:
        return [*runner(name), "--final"]


class Publish(Command):
    """Write the game as a web site in a zip, to upload to itch.io or any host"""

    bl_idname = "mutoscope.publish"
    bl_label = "Publish"

    def arguments(self, name: str) -> list[str]:
        return ["publish", f"{name}.muto", "-o", f"{name}.site.zip", "--force"]


class Abort(Operator):
    """Stop. What has been drawn is kept"""

    bl_idname = "mutoscope.abort"
    bl_label = "Abort"

    @classmethod
    def poll(cls, _: Any) -> bool:
        return Job.is_busy()

    def execute(self, _: Any) -> set[str]:
        Job.abort_current()
        return {"FINISHED"}


class AddMember(Operator):
    """Add the selected objects, or else a row to pick an object or a collection in"""

    bl_idname = "mutoscope.add_member"
    bl_label = "Add"
    bl_options = {"UNDO", "INTERNAL"}

    role: StringProperty()

    def execute(self, context: Any) -> set[str]:
        members = getattr(context.scene.mutoscope, self.role)
        listed = {member.item for member in members}
        for item in [it for it in context.selected_objects if it not in listed] or [None]:
            members.add().item = item
        return {"FINISHED"}


class RemoveMember(Operator):
    """Take this out of the list"""

    bl_idname = "mutoscope.remove_member"
    bl_label = "Remove"
    bl_options = {"UNDO", "INTERNAL"}

    role: StringProperty()
    at: IntProperty()

    def execute(self, context: Any) -> set[str]:
        getattr(context.scene.mutoscope, self.role).remove(self.at)
        return {"FINISHED"}


CLASSES = (Play, Render, Publish, Abort, AddMember, RemoveMember)
