"""Builds scene.blend: a hero of two boxes in a yard, with a roof over its right side.

The hero has the properties x and hop. A post stands in front of him at an x of -2, and a wall 3
behind him. The camera looks level along y, from 8 in front of him and 2 above the ground.
Words after `--` change the scene:

lamp      Gives the hero a lamp.
ortho     Makes the camera orthographic.
panorama  Makes the camera panoramic.
blur      Throws the scene out of focus.
graded    Has the compositor invert the picture, and lay it over a colour.
flipped   Has the compositor flip the picture.
fog       Fills the world with a volume.
door      Has a property `door` move a door, far from the hero.
wave      Gives the hero an arm, which a property `wave` swings.
coin      Puts a pickup 9 from the camera, with its centre behind the post.
sunset    Has a property `sunset` dim the sun.
"""

import math
import os
import sys

import bpy

WORDS = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene


def material(colour):
    made = bpy.data.materials.new("Paint")
    made.use_nodes = True
    surface = next(node for node in made.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    made.diffuse_color = surface.inputs["Base Color"].default_value = (*colour, 1)
    return made


def box(name, centre, half_size, paint=None):
    bpy.ops.mesh.primitive_cube_add(location=centre, scale=half_size)
    item = bpy.context.object
    item.name = name
    if paint:
        item.data.materials.append(paint)
    return item


def drive(owner, path, axis, holder, name):
    holder[name] = 0.0
    driver = owner.driver_add(path, axis).driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = holder, f'["{name}"]'


def compose(kind):
    """Puts a node between the render and the output, and returns the tree, the node and the end."""
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
        end = tree.nodes.new("CompositorNodeComposite")
    else:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Look", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        end = tree.nodes.new("NodeGroupOutput")
        scene.render.compositor_device = "CPU"
    node = tree.nodes.new(kind)
    picture = next(socket for socket in node.inputs if socket.type == "RGBA")
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs["Image"], picture)
    tree.links.new(node.outputs[0], end.inputs[0])
    return tree, node, end


# The hero shares his material with the post, and the ground and the wall have none.
paint = material((0.9, 0.5, 0.2))
box("Ground", (0, 0, -0.5), (30, 30, 0.5))
box("Wall", (0, 3.5, 1), (30, 0.5, 2))
box("Post", (-2, -1, 1), (0.15, 0.1, 1), paint)
bpy.ops.object.empty_add()
hero = bpy.context.object
box("Body", (0, 0, 0.7), (0.5, 0.5, 0.7), paint).parent = hero
box("Head", (0, 0, 1.6), (0.3, 0.3, 0.2), paint).parent = hero
drive(hero, "location", 0, hero, "x")
drive(hero, "location", 2, hero, "hop")
# The roof is an instance of a collection that is not in the scene itself.
roof = box("Roof", (4, -2, 4.5), (3, 4, 0.1))
scene.collection.objects.unlink(roof)
bpy.ops.object.empty_add()
bpy.context.object.instance_type = "COLLECTION"
bpy.context.object.instance_collection = bpy.data.collections.new("Roofs")
bpy.context.object.instance_collection.objects.link(roof)

bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0, 0))
sun = bpy.context.object
sun.data.energy = 3
scene.display.light_direction = (0, 0.75, 0.65)
scene.display.shading.show_shadows = True
scene.display.shading.shadow_intensity = 0.8
# FXAA smooths an edge by what lies around it, which differs between a figure and a frame.
scene.display.render_aa = "OFF"
scene.world = bpy.data.worlds.new("Sky")
# With no GPU, Eevee spends most of its time on probes and shadow maps.
scene.eevee.gi_cubemap_resolution = "128"
if bpy.app.version < (4, 2):
    scene.eevee.shadow_cascade_size = "256"
    scene.eevee.gi_visibility_resolution = "8"
    scene.eevee.gi_filter_quality = 1
else:
    scene.eevee.shadow_pool_size = "16"
    scene.eevee.shadow_resolution_scale = 0.25
    scene.world.probe_resolution = "128"
scene.view_settings.view_transform = "Standard"
scene.view_settings.exposure = 0.5
scene.cycles.use_denoising = False
scene.cycles.max_bounces = 0
bpy.ops.object.camera_add(location=(0, -8, 2), rotation=(math.pi / 2, 0, 0))
scene.camera = bpy.context.object
lens = scene.camera.data
lens.lens, lens.shift_x, lens.shift_y = 36, 0.05, -0.05

if "lamp" in WORDS:
    bpy.ops.object.light_add(type="POINT", location=(0, 2, 1))
    bpy.context.object.parent = hero
    bpy.context.object.data.energy, bpy.context.object.data.color = 300, (0, 0, 1)
if "ortho" in WORDS:
    lens.type, lens.ortho_scale = "ORTHO", 8
if "panorama" in WORDS:
    lens.type = "PANO"
if "blur" in WORDS:
    lens.dof.use_dof, lens.dof.focus_distance, lens.dof.aperture_fstop = True, 2, 0.1
    scene.render.use_motion_blur = True
if "graded" in WORDS:
    tree, invert, end = compose("CompositorNodeInvert")
    over = tree.nodes.new("CompositorNodeAlphaOver")
    tree.links.new(invert.outputs[0], [it for it in over.inputs if it.type == "RGBA"][1])
    tree.links.new(over.outputs[0], end.inputs[0])
if "flipped" in WORDS:
    compose("CompositorNodeFlip")
if "fog" in WORDS:
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    fog = tree.nodes.new("ShaderNodeVolumeAbsorption")
    tree.links.new(fog.outputs[0], tree.get_output_node("ALL").inputs["Volume"])
if "door" in WORDS:
    drive(box("Door", (0, 2.9, 1), (0.3, 0.1, 0.3)), "delta_location", 2, hero, "door")
if "wave" in WORDS:
    arm = box("Arm", (0, 0, 0), (0.5, 0.1, 0.1))
    for vertex in arm.data.vertices:
        vertex.co.x += 0.5
    arm.parent, arm.location = hero, (0.5, 0, 1.2)
    drive(arm, "rotation_euler", 1, hero, "wave")
if "coin" in WORDS:
    box("Coin", (-2 * 9 / 7, 1, 1), (0.4, 0.4, 0.4))["pickup"] = "coins"
if "sunset" in WORDS:
    drive(sun.data, "energy", -1, hero, "sunset")
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("scene.blend"))
