"""Plays the shot through twice: to follow the hero, and then to measure what lies in his way."""

import time
from collections.abc import Generator
from fractions import Fraction
from statistics import median
from typing import Any

import bpy
from mutoscope import Message
from mutoscope_blender.checks import UnfitScene, check_file, check_scripts

from .actions import owner_of
from .body import Body
from .cast import Cast, ShotFault
from .handling import Handling
from .pickups import Coin, hazard_pickups
from .solids import evaluate_as_rendered
from .track import Sighting, Track, filtered, mean
from .way import Way

# The survey reports its progress after about this many seconds.
BETWEEN_REPLIES = 0.3
MOST_FRAMES = 50_000
# A hero who is higher above the ground than this share of his height is flying, and stays so.
FLYING = 0.3
# Obstacles are looked for up to this many times his height, or else as far as he jumps.
CEILING = 4
# The way may leave the picture on this share of the frames with no warning.
RARELY = 0.1


class Surveyor:
    """Answers each request with its progress, and the last with the faults or the findings."""

    def __init__(self) -> None:
        self.work: Generator[Message, None, Message] | None = None

    def go_on(self, request: Message) -> Message:
        self.work = self.work or survey(request["settings"])
        end = time.monotonic() + BETWEEN_REPLIES
        try:
            while True:
                progress = next(self.work)
                if time.monotonic() > end:
                    return {"progress": progress}
        except StopIteration as finished:
            return {"survey": finished.value}
        except ShotFault as error:
            return {"faults": error.faults}


def survey(settings: Message) -> Generator[Message, None, Message]:
    scene = bpy.context.scene
    frames = range(scene.frame_start, scene.frame_end + 1)
    rate = (scene.render.fps / Fraction(scene.render.fps_base)).limit_denominator(1001)
    check_scene(settings["blend"], frames)
    evaluate_as_rendered()
    scene.frame_set(frames[0])
    check_scripts()
    cast = Cast.of(settings)
    check_actions(settings, cast)

    sightings = []
    for tick, frame in enumerate(frames):
        scene.frame_set(frame)
        sightings.append(Sighting.of(cast))
        yield {"done": tick, "total": 2 * len(frames)}
    track = track_of(settings["hero"], sightings, frames, float(rate))
    handling = Handling.of(settings, track.height, track.breadth, float(rate))
    ceiling = max(CEILING * track.height, track.height + handling.jump.get("height", 0))
    way = Way(cast, track, Body.of(track), handling.width, ceiling)
    coins = [Coin(item) for item in cast.coins]
    unseen = []
    for tick, frame in enumerate(frames):
        scene.frame_set(frame)
        way.measure(tick)
        for coin in coins:
            coin.measure()
        unseen += [] if way.is_in_view(tick, settings["pan"]) else [frame]
        yield {"done": len(frames) + tick, "total": 2 * len(frames)}
    check_ground(settings["ground"][0], way, frames)
    warnings = []
    if len(unseen) > RARELY * len(frames):
        warnings.append(
            f"the hero can be steered out of the picture on {len(unseen)} frames, from frame"
            f" {unseen[0]}; lower width, set pan = true, or widen the camera's view"
        )
    return findings(settings, way, handling, coins, rate) | {"warnings": warnings}


def check_scene(blend: Message, frames: range) -> None:
    if bpy.context.scene.camera is None:
        cause = "the shot has no camera; add one, and choose it under Scene, Camera"
        raise ShotFault.at(blend, cause)
    if not 1 < len(frames) <= MOST_FRAMES:
        cause = f"the shot has {len(frames)} frames; give it from 2 to {MOST_FRAMES}, under Output"
        raise ShotFault.at(blend, cause)
    try:
        check_file()
    except UnfitScene as error:
        raise ShotFault.at(blend, str(error)) from error


def check_actions(settings: Message, cast: Cast) -> None:
    for move in filter(None, (settings["jump"], settings["duck"])):
        if (named := move["action"]) and not owner_of(bpy.data.actions[named["name"]], cast.hero):
            cause = f'the action "{named["name"]}" poses nothing that the hero has; name his own'
            raise ShotFault.at(named, cause)


def track_of(hero: Message, sightings: list[Sighting], frames: range, rate: float) -> Track:
    name = f'"{hero["name"]}"'
    if not any(each.points for each in sightings):
        raise ShotFault.at(hero, f"no render shows {name}; turn on its camera icon in the Outliner")
    track = Track(sightings, rate)
    if not track.headings:
        raise ShotFault.at(
            hero,
            f"{name} does not move over the ground between frames {frames[0]} and {frames[-1]};"
            " key him along his path, or name the object that is keyed",
        )
    return track


def check_ground(named: Message, way: Way, frames: range) -> None:
    def columns_each_side(heights: list[Any]) -> int:
        lacking = [abs(at - way.middle) for at, height in enumerate(heights) if height is None]
        return min(lacking, default=way.middle + 1) - 1

    counts = [columns_each_side(heights) for heights in way.ground]
    if min(counts) < 0:
        frame = frames[counts.index(-1)]
        shorten = f", or end the shot at frame {frame - 1}" if frame > frames[1] else ""
        cause = f"there is no ground under the hero on frame {frame}; add what he runs on{shorten}"
        raise ShotFault.at(named, cause)
    if min(counts) < way.middle:
        tick = counts.index(min(counts))
        is_left = way.ground[tick][way.middle - min(counts) - 1] is None
        side = "left" if is_left else "right"
        reach = min(counts) * way.spacing
        raise ShotFault.at(
            named,
            f"the ground ends {reach:.3g} to the hero's {side} on frame {frames[tick]};"
            f" add more ground, or set width = {1.98 * reach:.3g}",
        )


def findings(
    settings: Message, way: Way, handling: Handling, coins: list[Coin], rate: Fraction
) -> Message:
    track, body = way.track, way.body
    ticks = range(len(track.places))
    gaps = [place.z - row[way.middle] for place, row in zip(track.places, way.ground, strict=True)]
    flight = median(gaps) if median(gaps) > FLYING * track.height else 0
    # Smoothing keeps a step or a pebble from jolting him.
    columns = [filtered(column, 1, mean) for column in zip(*way.ground, strict=True)]
    way.ground = [[height + flight for height in row] for row in zip(*columns, strict=True)]
    body.bottom += flight
    body.top += flight
    ducked_top = body.top_at(handling.duck["height"] + flight) if handling.duck else None

    def action(move: str) -> Any:
        return settings[move] and settings[move]["action"] and settings[move]["action"]["name"]

    game = {
        "frames": rate.numerator,
        "seconds": rate.denominator,
        "width": handling.width,
        "steering": handling.steering,
        "jump": handling.jump,
        "duck": handling.duck,
        "body": {"bottom": body.bottom, "top": body.top, "ducked_top": ducked_top},
        "along": track.along,
        "hands": track.hands,
        "blocked": [way.blocked(tick) for tick in ticks],
    }
    rig = {
        "hero": sorted(item.name for item in way.cast.hero),
        "floors": sorted(item.name for item in way.cast.ground),
        "width": handling.width,
        "lean": handling.lean,
        "ducked": handling.duck.get("height", track.height) / track.height,
        "actions": {"air": action("jump"), "crouch": action("duck")},
        "places": [place[:] for place in track.places],
        "headings": [heading.xy[:] for heading in track.headings],
        "ground": way.ground,
        "coins": [coin.pickup(way, float(rate)) for coin in coins],
    }
    output = bpy.context.scene.render
    width = output.resolution_x * output.pixel_aspect_x / output.pixel_aspect_y
    scale = output.resolution_percentage / 100
    return {
        "game": game,
        "rig": rig,
        "hazards": hazard_pickups(way, float(rate), ducked_top),
        "obstacles": [sorted(way.obstacles[tick]) for tick in ticks],
        "first_frame": bpy.context.scene.frame_start,
        "size": [max(1, round(side * scale)) for side in (width, output.resolution_y)],
        "poses": handling.poses(),
        "smallest_obstacle": min(handling.width / 48, body.radius),
    }
