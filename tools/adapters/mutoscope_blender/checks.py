"""Refuses a file that would give wrong frames."""

import difflib
from typing import Any

import bpy
from mutoscope import Message


class UnfitScene(Exception):
    """The file would give wrong frames. The message says how to mend it."""


def check_file() -> None:
    scene = bpy.context.scene
    if not bpy.data.filepath:
        raise UnfitScene("no .blend file is open; name it before -P")
    if scene.camera is None:
        raise UnfitScene(f"the scene of {bpy.data.filepath} has no camera")
    if simulation := unbaked_simulation(scene):
        raise UnfitScene(
            f"{simulation} is not baked, and states come in any order; bake it, and save the file"
        )
    editor = scene.sequence_editor
    strips = getattr(editor, "strips" if hasattr(editor, "strips") else "sequences", ())
    if scene.render.use_sequencer and any(it.type == "SCENE" and not it.mute for it in strips):
        raise UnfitScene(
            "the sequencer edits a scene, so its strips would choose the time and the camera;"
            " turn off Sequencer under Output, Post Processing"
        )


def unbaked_simulation(scene: Any) -> str | None:
    """Names a simulation that is stepped from frame to frame, and has not been baked."""
    world = scene.rigidbody_world
    bodies = world.collection.objects if world and world.enabled and world.collection else ()
    is_stepped = any(
        it.rigid_body.type == "ACTIVE" and not it.rigid_body.kinematic for it in bodies
    )
    if is_stepped and not world.point_cache.is_baked:
        return "the rigid body world"
    for item in scene.objects:
        for modifier in item.modifiers:
            owner = getattr(modifier, "particle_system", modifier)
            if modifier.type == "PARTICLE_SYSTEM":
                is_hair = owner.settings.type == "HAIR"
                has_physics = owner.settings.physics_type not in ("NO", "KEYED")
                is_stepped = owner.use_hair_dynamics if is_hair else has_physics
            else:
                is_stepped = modifier.type in ("CLOTH", "SOFT_BODY")
            if is_stepped and modifier.show_render:
                cache = owner.point_cache
                if not (cache.is_baked or cache.use_external):
                    return f"{modifier.name} of {item.name}"
    return None


def check_lack(variable: Message, spare_names: set[str]) -> None:
    """Fails where a variable's having no property must be a mistake."""
    name = variable["name"]
    lack = f"{bpy.data.filepath} has no custom property for {name}"
    spellings = {spare.lower(): spare for spare in spare_names}
    if near := difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.85):
        raise UnfitScene(f"{lack}, but has {spellings[near[0]]}; rename that, or add one")
    if variable.get("local") and variable["kind"] == "continuous":
        raise UnfitScene(f"{lack}, so the player would not move; add one, and drive it by that")


def check_scripts() -> None:
    """A driver that Blender refuses to run would leave every frame alike."""
    if bpy.app.autoexec_fail:
        blocked = bpy.app.autoexec_fail_message
        raise PermissionError(f"Blender will not run {blocked}; if you trust the file, add -y")
