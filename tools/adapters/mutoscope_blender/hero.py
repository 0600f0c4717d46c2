"""Finds the hero: the objects that local variables move."""

from typing import Any

import bpy

from .animation import driven_by
from .shapes import box_corners, evaluated, has_shape, in_rendered_collections, middle, radius
from .stage import Stage, State

# What is added to a local variable, to see which objects it moves.
TRIALS = (0.1, 1.0, -1.0)
# Two objects are near if their centres are within this many times the sum of their radii.
NEAR = 2


def poses(items: list[Any]) -> list[object]:
    """Returns for each object what changes when it is moved, deformed or hidden."""
    graph = bpy.context.evaluated_depsgraph_get()
    shown = [item.evaluated_get(graph) for item in items]
    return [
        (item.hide_render, each.matrix_world.copy(), each.bound_box[0][:], each.bound_box[6][:])
        for item, each in zip(items, shown, strict=True)
    ]


def materials(items: Any) -> set[Any]:
    return {slot.material for item in items for slot in item.material_slots} - {None}


class Hero:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        # These grow as states are tried, since a variable may move something only late in a run.
        self.objects: set[Any] = set()
        self.moving_variables: set[int] = set()
        self.tried: set[tuple[float | None, ...]] = set()
        self.find(stage.saved_state())
        stage.move_to(stage.saved_state())
        # The objects that show him in the file's own state, in an order that every copy agrees on.
        self.parts = [item for item in self.shaped() if not item.hide_render] or self.shaped()
        # The corners of the boxes around each part's instances, in that part's own space.
        self.instance_corners: dict[Any, list[Any]] = {part: [] for part in self.parts}
        # The objects that he has instances of, and that lie elsewhere themselves.
        self.instanced: set[Any] = set()
        self.find_instances()

    def find(self, state: State) -> None:
        """Adds the objects that local variables move, with the other variables as in this state."""
        stage = self.stage
        backdrop = tuple(state[at] for at in stage.shown if at not in stage.local)
        if not stage.local or backdrop in self.tried:
            return
        self.tried.add(backdrop)
        stage.show(state)
        items = list(stage.scene.objects)
        before = poses(items)
        for at in stage.local:
            for change in TRIALS:
                stage.move_to(stage.shifted(state, at, change))
                pairs = zip(items, before, poses(items), strict=True)
                moved = [item for item, old, new in pairs if old != new]
                self.objects.update(moved)
                self.moving_variables.update([at] if moved else [])
        # An object that is disabled in viewports is not evaluated, so it is judged by its parent.
        children = {child for item in self.objects for child in item.children_recursive}
        self.objects.update(child for child in children if not evaluated(child).is_evaluated)

    def find_instances(self) -> None:
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            if each.is_instance and each.parent.original in self.objects:
                self.instanced.add(each.object.original)
                if has_shape(each.object) and each.parent.original in self.parts:
                    inward = each.parent.matrix_world.inverted_safe()
                    box = [inward @ corner for corner in box_corners(each.object)]
                    self.instance_corners[each.parent.original] += box

    def shaped(self) -> list[Any]:
        """Returns those of his objects that a render may show, and whose places are known."""
        rendered = self.objects.intersection(in_rendered_collections())
        found = [item for item in rendered if has_shape(item) and evaluated(item).is_evaluated]
        return sorted(found, key=lambda item: item.name_full)

    def outline(self, part: Any) -> list[Any]:
        """Returns some points that lie around a part and its instances."""
        shown = evaluated(part)
        instances = [shown.matrix_world @ corner for corner in self.instance_corners[part]]
        return instances + box_corners(shown)

    def still_variables(self) -> list[str]:
        """Returns the names of the local variables that move no object."""
        return [self.stage.names[at] for at in self.stage.local if at not in self.moving_variables]

    def why_not_one_figure(self) -> str | None:
        """Returns a reason if local variables change more than one flat image can stand for."""
        if not self.parts:
            return "local variables move nothing that is drawn"
        own = self.objects | {item.data for item in self.objects}
        others = set(self.stage.scene.objects) - self.objects - self.instanced
        own |= materials(self.objects | self.instanced) - materials(others)
        own |= {getattr(data, name, None) for data in own for name in ("node_tree", "shape_keys")}
        for name in self.still_variables():
            if foreign := sorted(data.name for data in driven_by(name) - own):
                return f"{name} is local, and changes {foreign[0]}, which is no part of the hero"
        self.stage.move_to(self.stage.saved_state())
        largest = max(self.parts, key=lambda part: radius(self.outline(part)))
        together = self.near(largest) & self.moving_with(largest)
        if apart := [part.name for part in self.parts if part not in together]:
            return f"local variables move {largest.name} and {apart[0]}, which are not one body"
        return None

    def near(self, first: Any) -> set[Any]:
        """Returns the parts that a chain of near parts joins to one of them."""
        centres = self.centres(self.stage.saved_state())
        radii = {part: radius(self.outline(part)) for part in self.parts}
        chain = [first]
        for part in chain:
            reached = [
                other
                for other in self.parts
                if (centres[other] - centres[part]).length <= NEAR * (radii[other] + radii[part])
            ]
            chain += [other for other in reached if other not in chain]
        return set(chain)

    def moving_with(self, first: Any) -> set[Any]:
        """Returns the parts that some local variable moves about as it moves one of them."""
        start = self.stage.saved_state()
        before = self.centres(start)
        found = {first}
        for at in self.stage.local:
            for change in TRIALS:
                after = self.centres(self.stage.shifted(start, at, change))
                moves = {part: after[part] - before[part] for part in self.parts}
                allowed = moves[first].length / 2
                found |= {it for it in self.parts if (moves[it] - moves[first]).length < allowed}
        return found

    def centres(self, state: State) -> dict[Any, Any]:
        self.stage.move_to(state)
        return {part: middle(self.outline(part)) for part in self.parts}
