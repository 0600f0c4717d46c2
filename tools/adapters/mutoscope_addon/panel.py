"""The panel in the 3D view's sidebar."""

import textwrap
from typing import Any

from bpy.types import Panel

from .job import Job
from .settings import ROLES

SHOWN_MESSAGES = 3
# The mean width of a letter, in pixels at the usual scale.
LETTER = 7


class InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Mutoscope"


class Main(InSidebar, Panel):
    bl_idname = "MUTOSCOPE_PT_main"
    bl_label = "Mutoscope"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.mutoscope
        buttons = layout.column(align=True)
        buttons.scale_y = 1.3
        buttons.operator("mutoscope.play", icon="PLAY")
        row = buttons.row(align=True)
        row.operator("mutoscope.render", icon="RENDER_ANIMATION")
        row.operator("mutoscope.publish", icon="URL")
        if Job.current:
            letters = context.region.width / context.preferences.system.ui_scale / LETTER
            draw_job(layout.box(), Job.current, max(12, int(letters) - 4))
        layout.prop(settings, "hero")
        for role, label in ROLES.items():
            draw_role(layout.column(align=True), role, label, getattr(settings, role))


def draw_job(layout: Any, job: Job, letters: int) -> None:
    if job.is_running():
        layout.label(text=job.stage if job.share is None else f"{job.share:.0%} {job.stage}")
        layout.operator("mutoscope.abort", icon="CANCEL")
    column = layout.column(align=True)
    column.scale_y = 0.8
    for message in job.messages[-SHOWN_MESSAGES:]:
        for line in textwrap.wrap(message, letters):
            column.label(text=line)


def draw_role(layout: Any, role: str, label: str, members: Any) -> None:
    heading = layout.row()
    heading.label(text=label)
    heading.operator("mutoscope.add_member", text="", icon="ADD").role = role
    for at, member in enumerate(members):
        row = layout.row(align=True)
        if not member.group:
            row.prop(member, "item", text="")
        if not member.item:
            row.prop(member, "group", text="")
        remove = row.operator("mutoscope.remove_member", text="", icon="REMOVE")
        remove.role, remove.at = role, at


class Handling(InSidebar, Panel):
    bl_idname = "MUTOSCOPE_PT_handling"
    bl_parent_id = Main.bl_idname
    bl_label = "Handling"

    def draw(self, context: Any) -> None:
        settings = context.scene.mutoscope
        column = self.layout.column(align=True)
        for name in "width", "speed", "response":
            column.prop(settings, name)
        for label, move in ("Jump", settings.jump), ("Duck", settings.duck):
            column = self.layout.column(align=True)
            column.prop(move, "is_on", text=label)
            for name in ("height", "seconds", "action") if move.is_on else ():
                column.prop(move, name)
        self.layout.label(text="A zero is chosen for you.")


class Game(InSidebar, Panel):
    bl_idname = "MUTOSCOPE_PT_game"
    bl_parent_id = Main.bl_idname
    bl_label = "Game"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        for name in "title", "goal", "music", "lives", "pan":
            self.layout.prop(context.scene.mutoscope, name)


CLASSES = (Main, Handling, Game)
