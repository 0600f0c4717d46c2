"""Renders any pack's states from a .blend file.

    mutoscope render game.muto --tier full -j 1 -- blender -b scene.blend -P blender_adapter.py

Each custom property that is named after a state variable is set to its value, for drivers to
read. The clock variable, in seconds, sets the scene's time. Options follow a second `--`.

The objects that local variables move are hidden to draw a plate, and in Cycles each frame is then
drawn only within a border around them. blender_pickups.py says how to mark an object as a pickup.
"""

import argparse
import difflib
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from mutoscope import Message, answer  # noqa: E402

ENGINES = {"workbench": "BLENDER_WORKBENCH", "eevee": "BLENDER_EEVEE", "cycles": "CYCLES"}
# What is added to a local variable, to see which objects it moves.
TRIALS = (0.1, 1.0, -1.0)
# A denoiser treats the edge of a border differently, so this many pixels more are drawn around it.
DENOISER_REACH = 16

State = list[float | None]


class UnfitScene(Exception):
    """The file would give wrong frames. The message says how to mend it."""


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="blender_adapter.py")
    parser.add_argument("--engine", choices=ENGINES, type=str.lower, help="default: the file's")
    parser.add_argument("--samples", type=int, help="for Cycles or Eevee; default: the file's")
    parser.add_argument("--quality", type=int, default=90, help="of the JPEGs; default: 90")
    parser.add_argument("--no-borders", action="store_true", help="draw every frame whole")
    parser.add_argument("--no-denoising", action="store_true", help="whatever the file says")
    return parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])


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


def animation_curves(data: Any) -> list[Any]:
    animation = getattr(data, "animation_data", None)
    strips = [strip for track in getattr(animation, "nla_tracks", ()) for strip in track.strips]
    return [curve for user in (animation, *strips) for curve in action_curves(user)]


def mute_keyframes(holder: Any, name: str) -> None:
    """Keyframes on a property would override the state."""
    path = ("" if holder == holder.id_data else holder.path_from_id()) + f'["{name}"]'
    for curve in animation_curves(holder.id_data):
        curve.mute = curve.mute or curve.data_path == path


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


def pose(item: Any) -> tuple[float, ...]:
    """Numbers that change when an object is moved, deformed or hidden."""
    shown = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
    rows = (*shown.matrix_world, *shown.bound_box)
    return (item.hide_render, *(number for row in rows for number in row))


def corners(items: Iterable[Any]) -> list[Any]:
    graph = bpy.context.evaluated_depsgraph_get()
    shown = [item.evaluated_get(graph) for item in items]
    return [each.matrix_world @ Vector(corner) for each in shown for corner in each.bound_box]


def marked() -> list[list[Any]]:
    """Each object that is a pickup, with its children."""
    items = [item for item in bpy.context.scene.objects if "pickup" in item]
    return [[item, *item.children_recursive] for item in items]


@contextmanager
def hidden(items: Iterable[Any], only_curves: bool = False) -> Iterator[None]:
    changed: list[tuple[Any, str, bool]] = []
    for item in items:
        drivers = item.animation_data.drivers if item.animation_data else ()
        curves = [
            each for each in (*drivers, *animation_curves(item)) if each.data_path == "hide_render"
        ]
        changed += [(curve, "mute", curve.mute) for curve in curves]
        changed += [] if only_curves else [(item, "hide_render", item.hide_render)]
    try:
        for owner, name, _ in changed:
            setattr(owner, name, True)
        yield
    finally:
        for owner, name, saved in changed:
            setattr(owner, name, saved)


class Stage:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.scene = bpy.context.scene
        # Each is a variable's place in a state, its name, its holder, and its value in the file.
        self.properties: list[tuple[int, str, Any, float]] = []
        self.clock: int | None = None
        # The places of the local variables in a state, and the objects that they are known to move.
        self.local: list[int] = []
        self.moving: set[Any] = set()
        self.movers: set[int] = set()
        self.draws_borders = False
        self.clock_name = ""
        # Keeps the pickups out of every frame.
        self.hiding = ExitStack()

    def prepare(self, request: Message) -> Message:
        try:
            if not bpy.data.filepath:
                raise UnfitScene("no .blend file is open; name it before -P")
            if self.scene.camera is None:
                raise UnfitScene(f"the scene of {bpy.data.filepath} has no camera")
            if simulation := unbaked_simulation(self.scene):
                raise UnfitScene(
                    f"{simulation} is not baked, and states come in any order;"
                    " bake it, and save the file"
                )
            unshown = self.find_properties(request["variables"])
            self.set_up_output()
        except UnfitScene as error:
            return {"error": str(error)}
        return {"ok": True, "unshown": unshown, **self.choose_offers(request["variables"])}

    def find_properties(self, variables: list[Message]) -> dict[str, str]:
        """Returns a warning for each visible variable that has no property. Mutoscope drops it
        if the variable follows the clock, since the scene's animation then shows it."""
        everything = list(holders())
        lacking = []
        for at, variable in enumerate(variables):
            name = variable["name"]
            found = [each for each in everything if isinstance(each.get(name), int | float)]
            self.properties += [(at, name, holder, holder[name]) for holder in found]
            if variable.get("local") and found:
                self.local.append(at)
            if variable["kind"] == "clock" and self.clock is None:
                self.clock, self.clock_name = at, name
            elif variable["visible"] and not found:
                lacking.append(variable)
        names = [variable["name"] for variable in lacking]
        lack = f"{bpy.data.filepath} has no custom property for"
        if not self.properties and self.clock is None:
            listed = ", ".join(names) or "a variable"
            raise UnfitScene(f"{lack} {listed}, so all frames would be alike")
        known = {key for each in everything for key in each.keys()}  # noqa: SIM118
        for variable in lacking:
            check_lack(variable, known - {each["name"] for each in variables})
        for _, name, holder, _ in self.properties:
            mute_keyframes(holder, name)
        return {name: f"{lack} {name}, so no frame shows that" for name in names}

    def choose_offers(self, variables: list[Message]) -> Message:
        """Decides whether plates and borders can be drawn, and warns of what prevents them."""
        warnings = []
        self.hiding.enter_context(hidden(part for parts in marked() for part in parts))
        self.find_moving([None] * len(variables))
        if self.scene.camera in self.moving:
            warnings.append("a local variable moves the camera, so frames will share little")
            return {"warnings": warnings}
        # Other engines work in screen space, so that a border would change their pixels.
        output = self.scene.render
        is_free = not (self.options.no_borders or output.use_border)
        self.draws_borders = is_free and output.engine == "CYCLES"
        still = [variables[at]["name"] for at in self.local if at not in self.movers]
        if still and self.draws_borders:
            self.draws_borders = False
            warnings.append(f"{still[0]} is local but moves no object, so frames are drawn whole")
        offers = ["plate"] * bool(self.moving) + ["rectangle"] * self.draws_borders
        return {"warnings": warnings, "offers": offers}

    def find_moving(self, state: State) -> None:
        if not self.local:
            return
        self.show(state)
        poses = {item: pose(item) for item in self.scene.objects}
        for at, _, _, saved in self.properties:
            for change in TRIALS if at in self.local else ():
                value = saved if (given := state[at]) is None else given
                self.show([*state[:at], value + change, *state[at + 1 :]])
                moved = [item for item, before in poses.items() if pose(item) != before]
                self.moving.update(moved)
                self.movers.update([at] if moved else [])

    def set_up_output(self) -> None:
        scene, output, options = self.scene, self.scene.render, self.options
        if options.engine:
            known = output.bl_rna.properties["engine"].enum_items
            is_renamed = options.engine == "eevee" and "BLENDER_EEVEE" not in known
            output.engine = ENGINES[options.engine] + ("_NEXT" if is_renamed else "")
        if options.samples:
            scene.cycles.samples = scene.eevee.taa_render_samples = options.samples
        output.resolution_percentage = 100
        output.pixel_aspect_x = output.pixel_aspect_y = 1
        output.use_file_extension = output.use_crop_to_border = output.use_multiview = False
        output.use_persistent_data = True
        if hasattr(output.image_settings, "media_type"):
            output.image_settings.media_type = "IMAGE"
        output.image_settings.file_format = "JPEG"
        output.image_settings.color_mode = "RGB"
        output.image_settings.quality = options.quality
        if options.no_denoising:
            scene.cycles.use_denoising = False
        if output.engine == "CYCLES" and scene.cycles.use_denoising and not scene.cycles.denoiser:
            raise UnfitScene(
                "the file asks for denoising, and this Blender was built without a denoiser;"
                " use a Blender from blender.org, or add --no-denoising after a second --"
            )
        editor = scene.sequence_editor
        strips = getattr(editor, "strips" if hasattr(editor, "strips") else "sequences", ())
        if output.use_sequencer and any(it.type == "SCENE" and not it.mute for it in strips):
            raise UnfitScene(
                "the sequencer edits a scene, so its strips would choose the time and the camera;"
                " turn off Sequencer under Output, Post Processing"
            )
        # Any other strips would be drawn in place of the camera.
        output.use_sequencer = False

    def render(self, request: Message) -> Message:
        output = self.scene.render
        width, height = output.resolution_x, output.resolution_y = request["size"]
        rectangles = request.get("rectangles") or [(0, 0, width, height)] * len(request["states"])
        for state, path, rectangle in zip(
            request["states"], request["paths"], rectangles, strict=True
        ):
            self.show(state)
            if self.draws_borders:
                left, top, across, down = rectangle
                output.use_border = (across, down) != (width, height)
                more = DENOISER_REACH * self.scene.cycles.use_denoising
                left, top, across, down = (
                    left - more,
                    top - more,
                    across + 2 * more,
                    down + 2 * more,
                )
                # A quarter of a pixel more, since some releases round these and others truncate.
                output.border_min_x = (left + 0.25) / width
                output.border_max_x = (left + across + 0.25) / width
                output.border_min_y = (height - top - down + 0.25) / height
                output.border_max_y = (height - top + 0.25) / height
            output.filepath = os.path.abspath(path)
            bpy.ops.render.render(write_still=True)
            check_scripts()
        return {"ok": True}

    def plate(self, request: Message) -> Message:
        for state in request["states"]:
            self.find_moving(state)
        with hidden(self.moving):
            return self.render(request)

    def bounds(self, request: Message) -> Message:
        self.scene.render.resolution_x, self.scene.render.resolution_y = request["size"]
        return {
            "rectangles": [self.rectangle(state, *request["size"]) for state in request["states"]]
        }

    def rectangle(self, state: State, width: int, height: int) -> list[float] | None:
        """None if a moving object is a light, has instances or is behind the camera."""
        if any(item.type == "LIGHT" or item.is_instancer for item in self.moving):
            return None
        self.show(state)
        points = corners(self.moving)
        seen = [world_to_camera_view(self.scene, self.scene.camera, point) for point in points]
        if not seen or any(point.z <= 0 for point in seen):
            return None
        across, down = (
            [point.x * width for point in seen],
            [(1 - point.y) * height for point in seen],
        )
        return [min(across), min(down), max(across) - min(across), max(down) - min(down)]

    def pickups(self, request: Message) -> Message:
        """The player is what local variables move, or else what holds the variables' properties."""
        # Only here, so that rendering needs no more than this file and mutoscope.py.
        from blender_pickups import Pickups

        self.scene.render.resolution_x, self.scene.render.resolution_y = request["size"]
        owners = {holder.id_data for _, _, holder, _ in self.properties}
        player = (self.moving or owners & set(self.scene.objects)) - {self.scene.camera}
        names = {at: name for at, name, _, _ in self.properties}
        names.update({} if self.clock is None else {self.clock: self.clock_name})
        solid = {item for item in player if item.type != "LIGHT"}
        pickups = Pickups(self.show, corners, names, solid, request["states"])
        # Whatever has a driver or keyframes for being hidden would otherwise show in the sprites.
        with hidden(self.scene.objects, only_curves=True):
            try:
                pickups.write(marked(), request["path"], request["tallies"])
            except ValueError as error:
                return {"error": str(error)}
        check_scripts()
        return {"ok": True, "warnings": pickups.warnings}

    def show(self, state: State) -> None:
        for at, name, holder, saved in self.properties:
            value = saved if (given := state[at]) is None else given
            holder[name] = float(value) if isinstance(saved, float) else type(saved)(round(value))
            holder.id_data.update_tag()
        frame = self.scene.frame_current + self.scene.frame_subframe
        if self.clock is not None:
            rate = self.scene.render.fps / self.scene.render.fps_base
            frame = round(self.scene.frame_start + (state[self.clock] or 0) * rate, 4)
        self.scene.frame_set(math.floor(frame), subframe=frame % 1)


if __name__ == "__main__":
    stage = Stage(read_options())
    description = {"protocol": 1, "draws_any_game": True}
    handlers = {"prepare": stage.prepare, "render": stage.render, "plate": stage.plate}
    answer(
        {
            "describe": lambda _: description,
            "bounds": stage.bounds,
            "pickups": stage.pickups,
            **handlers,
        }
    )
