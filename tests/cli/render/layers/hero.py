"""A game of 10 ticks that draws layers.

Its hero is as green as the ground, and steers and jumps behind a post. Lengths are in pixels of a
picture of 128x72. Each picture that is drawn adds a line to the file `drawn`: the request, the
size, the state and the process. Words on the command line change the game:

no-plate, no-depth, no-figure, no-rectangle   Withhold that offer.
dusk      Darkens the ground, and makes the hero red.
close     Has the hero fill the whole picture on the fifth tick.
deep      Puts the hero's anchor further away on the left, though he is drawn no smaller.
flat      Levels the bumpy ground.
mirror    Shows the hero on the far wall, while he is in the middle.
parts     Declares steering and jumping as parts, with chords.
slow      Takes a hundredth of a second over each figure, so that no batch can hold them all.
static    Keeps the backdrop still, so that the whole game has one plate.
tight     Gives bounds that are far too small.
wide      Lets the hero leave the picture.
versioned Names the scene by these words.
sign      Puts a small sign in the sky, on ticks 3 and 4.
stone     Puts a stone at the hero's feet, on tick 6.
hat       Gives the hero a hat at the top of his jump.
higher    Raises the jump.
one-size  Draws every picture at 128x72, whatever size is asked for.
opaque, small-figure, small-depth, few-anchors, far-anchors   Give that bad reply.

If FAIL_AFTER is set, the game fails once it has drawn that many figures.
"""

import json
import math
import os
import struct
import sys
import time
import zlib

WORDS = set(sys.argv[1:])
WIDTH, HEIGHT, TICKS, JUMP_TICKS = 128, 72, 10, 5
REACH = 70 if "wide" in WORDS else 40
HERO_DEPTH, POST_DEPTH, GROUND_DEPTH = 5.0, 3.0, 9.0
POST = (78, 0, 4, HEIGHT)
DESCRIPTION = {
    "protocol": 1,
    "name": "hero",
    "fps": 30,
    "controls": ["none", "left", "right", "jump"],
    "start": [0, 0, 0, 0, 0],
    "variables": [
        {"name": "x", "smooth": True, "local": True},
        {"name": "drift", "smooth": True, "visible": False, "rate_of": "x", "weight": 0.05},
        {"name": "hop", "smooth": True, "local": True},
        {"name": "air", "kind": "timer", "local": True},
        {"name": "y", "visible": "static" not in WORDS},
    ],
    "position": ["x", "y", "hop"],
    "progress": {"variable": "y", "direction": 1},
    "offers": [
        offer for offer in ("plate", "depth", "figure", "rectangle") if f"no-{offer}" not in WORDS
    ],
}
if "versioned" in WORDS:
    DESCRIPTION["scene"] = " ".join(sorted(WORDS))
if "parts" in WORDS:
    DESCRIPTION["controls"] += ["left+jump", "right+jump"]
    DESCRIPTION["parts"] = [
        {"variables": ["x", "drift"], "controls": ["left", "right"]},
        {"variables": ["hop", "air"], "controls": ["jump"]},
    ]


def step(state, control):
    x, drift, _, air, y = state
    drift = 0.7 * drift + (0, -72, 72)[control % 3] * REACH / 40
    x = max(-REACH, min(REACH, x + drift / 30))
    phase = (round(30 * air) + 1) % JUMP_TICKS if air > 0 or control >= 3 else 0
    return [
        x,
        drift,
        (3.0 if "higher" in WORDS else 2.0) * phase * (JUMP_TICKS - phase),
        phase / 30,
        y + 1,
    ], "win" if y + 1 >= TICKS else None


def ground_under(x):
    return WIDTH / 2 + x, 58 - (0 if "flat" in WORDS else 2.5 * math.sin(x / 4))


def body(state):
    if "close" in WORDS and state[4] == 5:
        return -1, -1, WIDTH + 2, HEIGHT + 2
    across, down = ground_under(state[0])
    return across - 8, down - state[2] - 22, 16, 22


def cover(rows, box, paint):
    """Mixes each pixel with `paint` of it, by the share of the pixel that the box covers."""
    scale = len(rows) / HEIGHT
    left, top, width, height = (scale * number for number in box)
    for y in range(max(0, math.floor(top)), min(len(rows), math.ceil(top + height))):
        for x in range(max(0, math.floor(left)), min(len(rows[y]), math.ceil(left + width))):
            share = (min(x + 1, left + width) - max(x, left)) * (
                min(y + 1, top + height) - max(y, top)
            )
            rows[y][x] = [
                old + share * (new - old)
                for old, new in zip(rows[y][x], paint(rows[y][x]), strict=True)
            ]


def draw_hero(rows, state):
    """Draws the body, with a bright belt whose height shows the pose."""
    left, top, width, _ = body(state)
    cover(
        rows, body(state), lambda _: (190, 50, 50, 255) if "dusk" in WORDS else (70, 150, 70, 255)
    )
    cover(
        rows, (left, top + 2 + 3.5 * round(30 * state[3]), width, 4), lambda _: (150, 220, 140, 255)
    )
    if "hat" in WORDS and round(30 * state[3]) == 2:
        cover(rows, (left, top, width, 3), lambda _: (250, 250, 40, 255))


def draw_scene(state, size, has_hero):
    light = 0.6 if "dusk" in WORDS else 1
    shift = 0 if "static" in WORDS else 3 * state[4]
    waves = [20 * math.sin((x + 0.5) * WIDTH / size[0] / 9 + shift) for x in range(size[0])]
    row = [(80 * light, (140 + wave) * light, 70 * light, 255) for wave in waves]
    rows = [list(row) for _ in range(size[1])]
    if "sign" in WORDS and state[4] in (3, 4):
        cover(rows, (20, 2, 2, 2), lambda _: (250, 250, 250, 255))
    if "stone" in WORDS and state[4] == 6:
        cover(rows, (40, 56, 6, 6), lambda _: (20, 20, 20, 255))
    if has_hero:
        # The sun is low, so the shadow slides to the right in a jump.
        across, down = ground_under(state[0])
        cover(
            rows,
            (across - 10 + 0.75 * state[2], down + 1, 20, 7),
            lambda old: [*(at / 2 for at in old[:3]), 255],
        )
        if "mirror" in WORDS and abs(state[0]) < 5:
            cover(rows, (4, 2, 12, 10), lambda _: (250, 250, 250, 255))
        draw_hero(rows, state)
    cover(rows, POST, lambda _: (60, 60, 170, 255))
    return rows


def draw_figure(state, size, rectangle):
    rows = [[(0, 0, 0, 255 if "opaque" in WORDS else 0)] * size[0] for _ in range(size[1])]
    draw_hero(rows, state)
    left, top, width, height = rectangle or (0, 0, *size)
    rows = [
        row[left : left + width] for row in rows[top : top + height - ("small-figure" in WORDS)]
    ]
    return [
        [[255 * at / p[3] for at in p[:3]] + [p[3]] if p[3] else p for p in row] for row in rows
    ]


def write_png(path, rows, channels):
    def chunk(name, content):
        return (
            struct.pack(">I", len(content))
            + name
            + content
            + struct.pack(">I", zlib.crc32(name + content))
        )

    header = struct.pack(">2I5B", len(rows[0]), len(rows), 8, 6 if channels == 4 else 2, 0, 0, 0)
    pixels = b"".join(
        b"\0" + bytes(int(at + 0.5) for pixel in row for at in pixel[:channels]) for row in rows
    )
    with open(path, "wb") as file:
        file.write(
            b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(pixels, 1))
        )
        file.write(chunk(b"IEND", b""))


def write_depth(path, width, height):
    row = [
        POST_DEPTH if 0 <= (x + 0.5) * WIDTH / width - POST[0] < POST[2] else GROUND_DEPTH
        for x in range(width)
    ]
    floats = struct.pack(f"<{width}f", *row) * height
    tags = {
        256: width,
        257: height,
        258: 32,
        259: 1,
        262: 1,
        273: 8,
        277: 1,
        278: height,
        279: len(floats),
        339: 3,
    }
    entries = b"".join(
        struct.pack("<2H2I", tag, 3 + (tag in (273, 279)), 1, value) for tag, value in tags.items()
    )
    with open(path, "wb") as file:
        file.write(b"II*\0" + struct.pack("<I", 8 + len(floats)) + floats)
        file.write(struct.pack("<H", len(tags)) + entries + bytes(4))


def anchors(state, scale):
    across, down = ground_under(state[0])
    depth = 1e300 if "far-anchors" in WORDS else HERO_DEPTH
    depth -= state[0] / 30 if "deep" in WORDS else 0
    return {
        "figure": [scale * across, scale * (down - state[2] - 11), depth],
        "light": [scale * across, scale * down],
    }


def bounds(state, scale):
    left, top, width, height = body(state)
    return [
        scale * at
        for at in ((left + 7, top + 10, 2, 2) if "tight" in WORDS else (left, top, width, height))
    ]


figures_left = int(os.environ.get("FAIL_AFTER", "-1"))
for line in sys.stdin:
    request = json.loads(line)
    op, states, size = request["op"], request.get("states"), request.get("size")
    reply = {"ok": True}
    if op == "describe":
        reply = DESCRIPTION
    elif op == "step":
        steps = list(map(step, states, request["controls"]))
        reply = {
            "states": [state for state, _ in steps],
            "outcomes": [outcome for _, outcome in steps],
        }
    elif op == "anchors":
        reply = {
            "anchors": [
                anchors(state, size[0] / WIDTH) for state in states["few-anchors" in WORDS :]
            ]
        }
    elif op == "bounds":
        reply = {"rectangles": [bounds(state, size[0] / WIDTH) for state in states]}
    elif op == "figure" and 0 <= figures_left < len(states):
        reply = {"error": "out of paint"}
    elif op in ("render", "plate", "figure"):
        size = [WIDTH, HEIGHT] if "one-size" in WORDS else size
        rectangles = request.get("rectangles") or [None] * len(states)
        for state, path, rectangle in zip(states, request["paths"], rectangles, strict=True):
            if op == "figure":
                figures_left -= 1
                time.sleep(0.01 * ("slow" in WORDS))
                write_png(path, draw_figure(state, size, rectangle), 4)
            else:
                write_png(path, draw_scene(state, size, op == "render"), 3)
            with open("drawn", "a") as log:
                kind = "sample " * request.get("is_sample", False)
                log.write(f"{kind}{op} {size[0]}x{size[1]} {json.dumps(state)} {os.getpid()}\n")
        for path in request.get("depth_paths", []):
            write_depth(path, size[0], size[1] - ("small-depth" in WORDS))
    else:
        reply = {"error": f"unknown op {op}"}
    print(json.dumps(reply), flush=True)
