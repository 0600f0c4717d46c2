"""Renders any pack's states from a .blend file.

    mutoscope render game.muto --tier full -j 1 -- blender -b scene.blend -P blender_adapter.py

Each custom property that is named after a state variable is set to its value, for drivers to
read. The clock variable, in seconds, sets the scene's time. Options follow a second `--`.

The objects that local variables move are the hero. The adapter draws the scene without him, with
its depth, and draws him alone as a figure. Its parts are in the folder mutoscope_blender.
"""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import bpy

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
from mutoscope import Message, answer  # noqa: E402
from mutoscope_blender import camera, compositor, figure, output, shapes  # noqa: E402
from mutoscope_blender.anchors import anchors_of  # noqa: E402
from mutoscope_blender.animation import Overrides  # noqa: E402
from mutoscope_blender.body import Body  # noqa: E402
from mutoscope_blender.checks import UnfitScene, check_file  # noqa: E402
from mutoscope_blender.depth import DepthPass  # noqa: E402
from mutoscope_blender.hero import Hero  # noqa: E402
from mutoscope_blender.pickups import Pickups, marked  # noqa: E402
from mutoscope_blender.stage import Pose, Stage, State  # noqa: E402
from mutoscope_blender.version import scene_version  # noqa: E402


def option_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="blender_adapter.py")
    add = parser.add_argument
    add("--engine", choices=output.ENGINES, type=str.lower, help="default: the file's")
    add("--samples", type=int, help="for Cycles or Eevee; default: the file's")
    add("--quality", type=int, default=90, help="of the JPEGs; default: 90")
    add("--wide", action="store_true", help="keep the film's height, and show more at its sides")
    add("--no-layers", action="store_true", help="offer neither figures nor depth")
    add("--no-borders", action="store_true", help="draw every picture whole")
    add("--no-denoising", action="store_true", help="whatever the file says")
    return parser


def own_arguments() -> list[str]:
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []


class Adapter:
    """Answers the requests that follow `prepare`, each in the method of its name."""

    def __init__(self, options: argparse.Namespace, stage: Stage) -> None:
        self.stage = stage
        if options.wide:
            camera.keep_height_of_film()
        output.set_up(options)
        self.view = camera.View()
        # Keeps the pickups out of every picture.
        self.hiding = Overrides()
        self.hiding.force((part for parts in marked() for part in parts), "hide_render", True)
        self.hero = Hero(self.stage)
        shapes.hide_from_rays(self.hero.objects)
        # Stays from one request for figures to the next, since Blender is slow to take it in.
        self.isolation = Overrides()
        self.isolated: set[object] = set()
        self.warnings: list[str] = []
        self.offers: list[str] = []
        if self.hero.objects & camera.cameras():
            self.warnings.append("a local variable moves the camera, so frames will share little")
            return
        self.offers += ["plate"] * bool(self.hero.objects)
        if self.hero.objects and not options.no_layers:
            self.offer_layers()
        if not options.no_borders:
            self.offer_borders()

    def offer_layers(self) -> None:
        is_flat = all(map(camera.is_flat, camera.cameras()))
        if reason := compositor.why_no_layers() if is_flat else "the camera is panoramic":
            self.warnings.append(f"{reason}, so frames are stored as patches, with no depth")
            return
        self.offers.append("depth")
        self.depth = DepthPass(self.view)
        if reason := self.hero.why_not_one_figure() or figure.why_not_isolated(self.hero):
            self.warnings.append(f"{reason}, so frames are stored as patches, with no figures")
            return
        self.offers.append("figure")
        self.body = Body(self.hero)

    def offer_borders(self) -> None:
        settings = bpy.context.scene.render
        is_flat = all(map(camera.is_flat, camera.cameras()))
        # Other engines work in screen space, so that a border would change their pixels.
        if settings.engine != "CYCLES" or settings.use_border or not is_flat:
            return
        still = self.hero.still_variables()
        if still and "figure" not in self.offers:
            warning = f"{still[0]} is local but moves no object, so frames are drawn whole"
            self.warnings.append(warning)
        else:
            self.offers.append("rectangle")

    def render(self, request: Message) -> Message:
        self.end_isolation()
        return self.draw(request)

    def plate(self, request: Message) -> Message:
        self.end_isolation()
        for state in request["states"]:
            self.hero.find(state)
        with Overrides() as changes:
            changes.force(self.hero.objects, "hide_render", True)
            return self.draw(request)

    def figure(self, request: Message) -> Message:
        for state in request["states"]:
            self.hero.find(state)
        if self.isolated != self.hero.objects:
            self.end_isolation()
            figure.isolate(self.isolation, self.hero)
            self.isolated = set(self.hero.objects)
        return self.draw(request)

    def end_isolation(self) -> None:
        self.isolation.close()
        self.isolated = set()

    def draw(self, request: Message) -> Message:
        output.set_size(request["size"])
        rectangles, depth_paths = request.get("rectangles"), request.get("depth_paths")
        with Overrides() as changes:
            if request.get("is_sample"):
                output.make_quick(changes)
            for at, state in enumerate(request["states"]):
                self.stage.show(state)
                if "rectangle" in self.offers:
                    output.set_border(rectangles[at] if rectangles else None)
                output.render(request["paths"][at])
                if depth_paths:
                    self.depth.write(depth_paths[at])
        return {"ok": True}

    def anchors(self, request: Message) -> Message:
        size = request["size"]
        found = self.measure(request, lambda: asdict(anchors_of(self.body, self.view, size)))
        return {"anchors": found}

    def bounds(self, request: Message) -> Message:
        return {"rectangles": self.measure(request, lambda: self.rectangle(*request["size"]))}

    def measure(self, request: Message, take: Callable[[], object]) -> list[object]:
        """Takes a measure of each state, in the order of time, since setting that is slow."""
        output.set_size(request["size"])
        states: list[State] = request["states"]
        clock = self.stage.clock
        times = [0 if clock is None else state[clock] or 0 for state in states]
        measures: list[object] = [None] * len(states)
        for at in sorted(range(len(states)), key=times.__getitem__):
            self.stage.move_to(states[at])
            measures[at] = take()
        return measures

    def rectangle(self, width: int, height: int) -> list[float] | None:
        """Returns None if the hero has instances or is behind the camera. A lamp of his may light
        anything, which matters unless only his figure is drawn within the rectangle."""
        items = self.hero.objects
        has_lamp = any(item.type == "LIGHT" for item in items)
        if any(item.is_instancer for item in items) or (has_lamp and "figure" not in self.offers):
            return None
        seen = [self.view.project(it) for it in shapes.corners(filter(shapes.has_shape, items))]
        if not seen or any(point.z <= 0 for point in seen):
            return None
        across = [point.x * width for point in seen]
        down = [point.y * height for point in seen]
        return [min(across), min(down), max(across) - min(across), max(down) - min(down)]

    def pickups(self, request: Message) -> Message:
        self.end_isolation()
        output.set_size(request["size"])
        has_depth = "depth" in self.offers
        pickups = Pickups(self.hero, self.view, request["states"], has_depth)
        pickups.write(request["path"], request["tallies"])
        return {"ok": True, "warnings": pickups.warnings}


def serve(
    options: argparse.Namespace, pose: Pose | None = None, files: Sequence[Path] = ()
) -> None:
    """Answers Mutoscope. A script that rigs the scene gives its `pose`, and the files it read."""
    scene = scene_version(files)
    handlers: dict[str, Callable[[Message], Message]] = {}

    def refusing(handler: Callable[[Message], Message]) -> Callable[[Message], Message]:
        def handle(request: Message) -> Message:
            try:
                return handler(request)
            except UnfitScene as error:
                return {"error": str(error)}

        return handle

    def prepare(request: Message) -> Message:
        check_file()
        adapter = Adapter(options, Stage(request["variables"], pose))
        for op in "render", "plate", "figure", "anchors", "bounds", "pickups":
            handlers[op] = refusing(getattr(adapter, op))
        reply = {"ok": True, "unshown": adapter.stage.unshown, "warnings": adapter.warnings}
        # A second `prepare` must not find the pickups hidden, or the camera widened, by the first.
        handlers["prepare"] = lambda _: {**reply, "offers": adapter.offers, "scene": scene}
        return handlers["prepare"](request)

    handlers["describe"] = lambda _: {"protocol": 1, "draws_any_game": True}
    handlers["prepare"] = refusing(prepare)
    answer(handlers)


if __name__ == "__main__":
    serve(option_parser().parse_args(own_arguments()))
