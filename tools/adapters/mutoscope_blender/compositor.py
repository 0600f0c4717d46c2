"""Judges whether the file's compositor suits layers, and passes a figure through it."""

from collections.abc import Iterator
from typing import Any

import bpy

from .animation import Overrides

# These nodes move pixels, which would part a picture from its depth and its anchors.
DISTORTING = {
    f"CompositorNode{name}"
    for name in (
        "CornerPin Displace Flip Lensdist MapUV MovieDistortion Pixelate PlaneTrackDeform Rotate"
        " Scale Stabilize Transform Translate"
    ).split()
}


def node_tree() -> Any:
    """Returns the compositor's nodes, or None if renders do not pass through any."""
    scene = bpy.context.scene
    if not scene.render.use_compositing:
        return None
    if hasattr(scene, "compositing_node_group"):
        return scene.compositing_node_group
    return scene.node_tree if scene.use_nodes else None


def sources(tree: Any) -> list[Any]:
    """Returns the Render Layers nodes that feed something."""
    found = [node for node in tree.nodes if node.type == "R_LAYERS"] if tree else []
    return [node for node in found if any(socket.is_linked for socket in node.outputs)]


def downstream(starts: list[Any]) -> Iterator[Any]:
    """Yields the nodes that some nodes feed, and those inside any groups among them."""
    reached = list(starts)
    for node in reached:
        yield node
        fed = [link.to_node for socket in node.outputs for link in socket.links]
        inner = list(node.node_tree.nodes) if getattr(node, "node_tree", None) else []
        reached += [other for other in dict.fromkeys(fed + inner) if other not in reached]


def layer_name() -> str | None:
    """Returns the name of the view layer that the compositor reads, if it reads any."""
    return next((node.layer for node in sources(node_tree())), None)


def why_no_layers() -> str | None:
    starts = sources(node_tree())
    read = {(node.scene, node.layer) for node in starts}
    if len(read) > 1 or any(node.scene != bpy.context.scene for node in starts):
        return "the compositor joins several view layers or scenes"
    for node in downstream(starts):
        if node.bl_idname in DISTORTING and not node.mute:
            return f"the compositor's node {node.name} moves pixels"
    return None


def keep_alpha(changes: Overrides) -> None:
    """Has the compositor grade the hero's colours as if he were opaque, and then gives him back
    his own alpha. A glow that it spreads around him is cut off, and so is left to his light."""
    tree = node_tree()
    starts = sources(tree)
    if not starts:
        return
    alpha = starts[0].outputs["Alpha"]

    def add(kind: str) -> Any:
        node = tree.nodes.new(kind)
        changes.callback(tree.nodes.remove, node)
        return node

    def multiply(link: Any, factor: Any) -> None:
        start, end = link.from_socket, link.to_socket
        changes.callback(tree.links.new, start, end)
        node = add("CompositorNodeSetAlpha")
        tree.links.new(start, node.inputs["Image"])
        tree.links.new(factor, node.inputs["Alpha"])
        tree.links.new(node.outputs[0], end)

    inverse = add("ShaderNodeMath" if bpy.app.version >= (5, 0) else "CompositorNodeMath")
    inverse.operation = "DIVIDE"
    inverse.inputs[0].default_value = 1
    tree.links.new(alpha, inverse.inputs[1])
    for link in [link for node in starts for link in node.outputs["Image"].links]:
        multiply(link, inverse.outputs[0])
    for end in [node for node in tree.nodes if node.type in ("COMPOSITE", "GROUP_OUTPUT")]:
        for link in end.inputs[0].links:
            multiply(link, alpha)
        if hasattr(end, "use_alpha"):
            changes.set(end, "use_alpha", True)
        for link in end.inputs["Alpha"].links if "Alpha" in end.inputs else ():
            changes.callback(tree.links.new, link.from_socket, link.to_socket)
            tree.links.remove(link)
