#!/usr/bin/env python3
"""Measures a graph by parts beside the lattice of the same game, and what each costs.

It needs Linux, NumPy and Pillow. Its argument is the folder of forest_runner.py.
"""

import argparse
import contextlib
import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

from bench_lattice import Graph, compare, cost_of
from graph_reader import Graph as GraphReader
from pack_reader import read_tier
from scale_pack import run

TOOLS = Path(__file__).resolve().parent
FRAMES = 20_000
TICKS = 300
# The hero has all but stopped by this tick, and has not yet reached the first rock.
REST_TICK = 48


def tabulate(binary: str, name: str, game: list[str], *options: str, frames: int = FRAMES) -> Graph:
    path = Path(f"{name}.muto")
    cost = cost_of(binary, "tabulate", "-o", path, f"--frame-budget={frames}", *options, *game)
    return Graph(name, path, cost)


def runner(games: Path, *options: str) -> list[str]:
    return ["--", sys.executable, str(games / "forest_runner.py"), *options]


def variant(games: Path, *options: str, ticks: int = TICKS, leap: float = 1) -> list[str]:
    script = TOOLS / "bench_parts_game.py"
    return ["--", sys.executable, str(script), str(games), str(ticks), str(leap), *options]


def worst_rest(binary: str, pack: Path, game: list[str]) -> float:
    """Returns the furthest from its live place that a press of 1 to 12 ticks leaves the hero."""
    graph, errors = GraphReader(pack), []
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(game[1:], **pipes) as live:

        def ask(**request: object) -> Any:
            assert live.stdin and live.stdout
            print(json.dumps(request), file=live.stdin, flush=True)
            return json.loads(live.stdout.readline())

        description = ask(op="describe")
        for ticks in range(1, 13):
            for first in "right", "right+jump":
                held = [first] + ["right"] * (ticks - 1) + ["none"] * (REST_TICK - ticks)
                state = description["start"]
                for name in held:
                    control = description["controls"].index(name)
                    state = ask(op="step", states=[state], controls=[control])["states"][0]
                Path("press.txt").write_text("\n".join(held))
                last = run(binary, "replay", pack, "--controls=press.txt").split()[-1]
                errors.append(abs(graph.value(int(last), "x") - state[0]))
    return float(max(errors))


def fairness(binary: str, games: Path) -> None:
    """The forest by parts and as a lattice"""
    graphs = [
        tabulate(binary, "parts", runner(games)),
        tabulate(binary, "lattice", runner(games, "--whole")),
    ]
    compare(binary, graphs, runner(games))
    for graph in graphs:
        size = (graph.path / "graph.bin").stat().st_size / 1e6
        rest = 100 * worst_rest(binary, graph.path, runner(games))
        print(f"{graph.heading}: {size:.2f} MB; comes to rest within {rest:.1f} cm of live")


def length(binary: str, games: Path) -> None:
    """A level ten times as long, with ten times the frames"""
    short = tabulate(binary, "short", variant(games))
    long = tabulate(binary, "long", variant(games, ticks=10 * TICKS), frames=10 * FRAMES)
    for graph in short, long:
        size = (graph.path / "graph.bin").stat().st_size / 1e6
        cost = f"{graph.cost['seconds']:.1f} s and {graph.cost['megabytes']:.0f} MB"
        print(f"{graph.heading}: {cost}, for a graph of {size:.2f} MB")
    print(f"That is {long.cost['seconds'] / short.cost['seconds']:.1f} times as long")


def changes(binary: str, games: Path) -> None:
    """What a small change keeps of a tier of layers"""
    first = tabulate(binary, "first", variant(games)).path
    run(binary, "render", first, "--tier=tiny", "--size=64x36", "--check=0", *variant(games))
    print(f"In a site, the graph takes {site_graph_bytes(binary, first) / 1e6:.2f} MB")
    edits = {"moved": variant(games, "--moved"), "higher": variant(games, leap=1.1)}
    for name, game in edits.items():
        shutil.copytree(first, f"{name}.muto")
        pack = tabulate(binary, name, game, "--keep-frames", "--force").path
        left = len(run(binary, "frames", "export", pack, "--tier=tiny").splitlines()) - 1
        frames = GraphReader(pack).about["frames"]
        before, after = (plates_of(each) for each in (first, pack))
        print(f"{name}: {1 - left / frames:.1%} of {frames:,} frames need no render", end="; ")
        print(f"{len(before & after)} of {len(before)} plates are kept")


def site_graph_bytes(binary: str, pack: Path) -> int:
    """Returns the size of a site's states and of its tables of frames."""
    run(binary, "publish", pack, "-o", "site")
    page = Path("site/index.html").read_text(encoding="utf-8")
    game = json.loads(html.unescape(re.findall('data-game="(.*?)"', page)[0]))
    bundle = zlib.decompress(Path("site", game["levels"][0]["index"]["name"]).read_bytes())
    files = json.loads(bundle[8:])["files"]
    names = [each["name"] for each in (*files["graph"], *files["frameTables"])]
    return sum(Path("site", name).stat().st_size for name in names)


def plates_of(pack: Path) -> set[bytes]:
    extents = {frame.plate for frame in read_tier(pack, "tiny").values()}
    return {extent.read() for extent in extents if extent}


def main() -> None:
    sections = {section.__name__: section for section in (fairness, length, changes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--only", choices=sections, action="append", help="default: all")
    parser.add_argument("--mutoscope", default="target/release/mutoscope", type=Path)
    options = parser.parse_args()
    binary, games = str(options.mutoscope.resolve()), options.games.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.only or sections:
            print(sections[name].__doc__, flush=True)
            sections[name](binary, games)


if __name__ == "__main__":
    main()
