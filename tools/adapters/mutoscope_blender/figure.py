"""Hides all but the hero from the camera, in a way that leaves the scenery's shadows on him."""

import os
import tempfile
from typing import Any

import bpy

from . import compositor, output
from .animation import Overrides
from .hero import Hero, materials
from .shapes import GREASE_PENCIL, evaluated, has_shape, scene_objects

CLEAR = (0.0, 0.0, 0.0, 0.0)
TRIAL_SIZE = (64, 36)


def isolate(changes: Overrides, hero: Hero) -> None:
    """Has every render draw the hero's figure, until the changes are undone."""
    scene = bpy.context.scene
    shading = scene.display.shading
    own = hero.objects | hero.instanced
    scenery = [item for item in scene_objects() if item not in own]
    output.make_transparent(changes)
    changes.set(scene.render, "use_stamp", False)
    changes.set(scene.render, "dither_intensity", 0)
    compositor.keep_alpha(changes)
    changes.force((it for it in scenery if it.type in GREASE_PENCIL), "hide_render", True)
    if scene.render.engine == "BLENDER_WORKBENCH":
        if not shading.show_shadows:
            changes.force(filter(has_shape, scenery), "hide_render", True)
        elif shading.color_type in ("OBJECT", "VERTEX"):
            changes.force(set(bpy.data.objects) - own, "color", CLEAR)
        else:
            changes.force(scenery_materials(changes, own), "diffuse_color", CLEAR)
    elif scene.render.engine == "BLENDER_EEVEE" and bpy.app.version < (4, 2):
        for material in scenery_materials(changes, own):
            keep_only_shadow(changes, material)
    else:
        changes.force(scenery, "visible_camera", False)


def why_not_isolated(hero: Hero) -> str | None:
    """Draws a small figure without the hero, and returns a reason if anything shows in it."""
    hero.stage.show(hero.stage.saved_state())
    with Overrides() as changes, tempfile.TemporaryDirectory() as folder:
        isolate(changes, hero)
        changes.force(hero.objects | hero.instanced, "hide_render", True)
        output.make_rough(changes)
        output.set_size(TRIAL_SIZE)
        path = os.path.join(folder, "figure.png")
        output.render(path)
        image = bpy.data.images.load(path)
        is_empty = not any(image.pixels[:][3::4])
        bpy.data.images.remove(image)
    if is_empty:
        return None
    return "something cannot be hidden from the camera, such as the world's volume or Freestyle"


def scenery_materials(changes: Overrides, own: set[Any]) -> set[Any]:
    """Sees that all scenery has materials, and shares none with the hero. Returns those."""
    scenery = [it for it in bpy.data.objects if it not in own and hasattr(it.data, "materials")]
    scenery = [item for item in scenery if item.type not in GREASE_PENCIL]

    def temporary(material: Any) -> Any:
        changes.callback(bpy.data.materials.remove, material)
        return material

    def assign(slot: Any, material: Any) -> None:
        # A material that is linked to the object spares any others that share its mesh.
        changes.set(slot, "link", "OBJECT")
        changes.set(slot, "material", material)

    # Geometry nodes may set materials that only the evaluated object has.
    meshes = [evaluated(item) for item in own if item.type == "MESH"]
    kept = {material.original for material in materials(meshes)} | materials(own)
    shared = kept & materials(scenery)
    copies = {material: temporary(material.copy()) for material in shared}
    for slot in [slot for item in own for slot in item.material_slots if slot.material in copies]:
        assign(slot, copies[slot.material])
    plain = temporary(bpy.data.materials.new("Scenery"))
    for item in scenery:
        if not item.material_slots:
            item.data.materials.append(None)
            changes.callback(item.data.materials.pop)
        for slot in [slot for slot in item.material_slots if slot.material is None]:
            assign(slot, plain)
    return set(bpy.data.materials) - (kept - shared) - set(copies.values())


def keep_only_shadow(changes: Overrides, material: Any) -> None:
    """Makes a material transparent to the camera, in the Eevee of releases before 4.2."""
    if material.is_grease_pencil:
        return
    changes.set(material, "use_nodes", True)
    changes.set(material, "blend_method", "CLIP")
    tree = material.node_tree
    end = tree.get_output_node("EEVEE")
    if end is None:
        return
    path, clear, mix = map(
        tree.nodes.new, ("ShaderNodeLightPath", "ShaderNodeBsdfTransparent", "ShaderNodeMixShader")
    )
    for link in [link for socket in end.inputs[:2] for link in socket.links]:
        changes.callback(tree.links.new, link.from_socket, link.to_socket)
        # The surface is slow to compile, and only a shadow that follows its alpha needs it.
        if link.to_socket == end.inputs["Surface"] and material.shadow_method in ("CLIP", "HASHED"):
            tree.links.new(link.from_socket, mix.inputs[1])
        tree.links.remove(link)
    for node in path, clear, mix:
        changes.callback(tree.nodes.remove, node)
    tree.links.new(path.outputs["Is Camera Ray"], mix.inputs[0])
    tree.links.new(clear.outputs[0], mix.inputs[2])
    tree.links.new(mix.outputs[0], end.inputs["Surface"])
