"""Connects a Python game to Mutoscope. It needs Python 3.10 and nothing else.

Write a step function, and perhaps functions that draw, and pass them to `serve`.
"""

import json
import os
import socket
import struct
import sys
import traceback
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal, TextIO

State = dict[str, float]
Outcome = Literal["win", "lose"] | None
Size = tuple[int, int]
Message = dict[str, Any]

# Changes the state by one tick, in which the named control is held.
Step = Callable[[State, str], Outcome]
# Writes a picture of the state, of that width and height, to the path.
Render = Callable[[State, Size, str], object]
# Each pixel's distance along the view, from the top left: in one list, or in a list for each row.
Distances = Iterable[float] | Iterable[Iterable[float]]


@dataclass(frozen=True)
class Anchors:
    """The points that the hero's layers move with, in pixels from the picture's top left."""

    # The x and y of his middle, and his distance along the view.
    figure: tuple[float, float, float]
    # The x and y of the ground under him.
    light: tuple[float, float]


@dataclass(frozen=True)
class Variable:
    """One number of the state. Mutoscope's docs/tabulation.md says how to choose the options."""

    name: str
    start: float = 0
    kind: Literal["continuous", "discrete", "timer", "clock"] = "continuous"
    weight: float = 1
    smooth: bool = False
    visible: bool = True
    rate_of: str | None = None
    local: bool = False


@dataclass(frozen=True)
class Part:
    """Variables that depend only on each other, on these controls, and on the variables that are
    in no part. A chord acts through its members, so it is not listed among the controls."""

    variables: Sequence[str]
    controls: Sequence[str] = ()


@cache
def holds(control: str, name: str) -> bool:
    """True if the control is the named one, or is a chord with that member, as "left+jump" is."""
    members = [member.strip() for member in control.lower().split("+")]
    return control.lower() == name.lower() or (all(members) and name.lower() in members)


def serve(
    step: Step,
    render: Render | None = None,
    *,
    plate: Render | None = None,
    depth: Callable[[State, Size], Distances] | None = None,
    figure: Render | None = None,
    anchors: Callable[[State, Size], Anchors] | None = None,
    controls: Sequence[str],
    variables: Sequence[Variable],
    position: Sequence[str],
    parts: Sequence[Part] = (),
    progress: str | None = None,
    direction: Literal[1, -1] = 1,
    can_be_won: bool = True,
    fps: float | str = 30,
    name: str | None = None,
    version: str | None = None,
    sounds: Sequence[Mapping[str, object]] = (),
) -> None:
    """Answers Mutoscope until it has no more to ask. The idle control is "none", or the first.

    `render` draws a whole picture. The other functions give its layers: `plate` draws it without
    the hero, and `depth` returns that plate's distances. `figure` draws the hero alone, as a PNG
    with alpha, and `anchors` says where he is.
    """
    if (figure is None) != (anchors is None):
        raise TypeError("serve needs both figure and anchors, or neither")
    if (figure or depth) and not (plate and render):
        raise TypeError("serve needs render and plate too, if it is given figure or depth")
    if plate and not any(variable.local for variable in variables):
        raise TypeError("a plate leaves out what local variables move, so mark some as local=True")
    names = [variable.name for variable in variables]
    layers = {"plate": plate, "depth": depth, "figure": figure}

    def describe(_: Message) -> Message:
        return {
            "protocol": 1,
            "name": name,
            "version": version,
            "fps": fps,
            "controls": list(controls),
            "variables": [asdict(variable) for variable in variables],
            "start": [variable.start for variable in variables],
            "position": list(position),
            "parts": [asdict(part) for part in parts],
            "progress": progress and {"variable": progress, "direction": direction},
            "can_be_won": can_be_won,
            "sounds": list(sounds),
            "offers": [offer for offer, function in layers.items() if function],
        }

    def step_all(request: Message) -> Message:
        states, outcomes = [], []
        for values, control in zip(request["states"], request["controls"], strict=True):
            state = dict(zip(names, values, strict=True))
            outcome = step(state, controls[control])
            if outcome not in (None, "win", "lose"):
                raise TypeError(f'step must return None, "win" or "lose", not {outcome!r}')
            if len(state) != len(names):
                raise KeyError(f"step left {list(state)} in the state, whose variables are {names}")
            states.append([float(state[name]) for name in names])
            outcomes.append(outcome)
        return {"states": states, "outcomes": outcomes}

    def states_of(request: Message) -> list[State]:
        return [dict(zip(names, values, strict=True)) for values in request["states"]]

    def draw_all(request: Message) -> Message:
        draw = {"render": render, "plate": plate, "figure": figure}[request["op"]]
        if draw is None:
            return {"error": f"this game has no {request['op']} function"}
        size = tuple(request["size"])
        for state, path in zip(states_of(request), request["paths"], strict=True):
            draw(state, size, path)
        if depth and "depth_paths" in request:
            for state, path in zip(states_of(request), request["depth_paths"], strict=True):
                write_depth(path, size, depth(state, size))
        return {"ok": True}

    def anchor_all(request: Message) -> Message:
        if anchors is None:
            return {"error": "this game has no anchors function"}
        found = [anchors(state, tuple(request["size"])) for state in states_of(request)]
        # The numbers may be NumPy's, which JSON does not take.
        points = [
            {"figure": [*map(float, it.figure)], "light": [*map(float, it.light)]} for it in found
        ]
        return {"anchors": points}

    drawing = dict.fromkeys(("render", "plate", "figure"), draw_all)
    answer({"describe": describe, "step": step_all, "anchors": anchor_all, **drawing})


def write_depth(path: str, size: Size, distances: Distances) -> None:
    """Writes distances as a TIFF of 32-bit floats. The sky may be 0 or infinity."""
    width, height = size
    values = array("f")
    for item in distances:
        values.extend(iter(item) if isinstance(item, Iterable) else [item])
    if len(values) != width * height:
        raise ValueError(f"a depth of {width}x{height} has {len(values)} distances")
    tags = {
        256: width,
        257: height,
        258: 32,  # Bits in a sample
        259: 1,  # No compression
        262: 1,  # Grey
        273: 8,  # Where the samples start
        277: 1,  # Samples in a pixel
        278: height,  # Rows in the one strip
        279: 4 * len(values),  # Bytes in the strip
        339: 3,  # The samples are floats
    }
    with open(path, "wb") as file:
        file.write(b"II" if sys.byteorder == "little" else b"MM")
        file.write(struct.pack("=HI", 42, 8 + 4 * len(values)))
        values.tofile(file)
        file.write(struct.pack("=H", len(tags)))
        for tag, value in tags.items():
            is_short = value < 1 << 16
            layout, kind = ("=HHIH2x", 3) if is_short else ("=HHII", 4)
            file.write(struct.pack(layout, tag, kind, 1, value))
        file.write(bytes(4))


def answer(handlers: Mapping[str, Callable[[Message], Message]]) -> None:
    """Passes each request to the handler of its `op`. An exception becomes an error reply."""
    requests, replies = _connect()
    for line in requests:
        try:
            request = json.loads(line)
            handler = handlers.get(request["op"])
            reply = json.dumps(handler(request) if handler else {"error": "unknown op"})
        except Exception as error:
            traceback.print_exc()
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        replies.write(reply + "\n")
        replies.flush()


def _connect() -> tuple[TextIO, TextIO]:
    if port := os.environ.get("MUTOSCOPE_PORT"):
        link = socket.create_connection(("127.0.0.1", int(port)))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link.makefile("r", encoding="utf-8"), link.makefile("w", encoding="utf-8")
    if os.isatty(0):
        sys.exit("This program is started by Mutoscope: name it after `--` in a mutoscope command.")
    # From here on stdout goes to stderr, so that nothing that is printed can pass for a reply.
    replies = open(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    # Ends any line that was begun before.
    replies.write("\n")
    return open(0, encoding="utf-8", closefd=False), replies
