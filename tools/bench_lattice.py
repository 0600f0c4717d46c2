#!/usr/bin/env python3
"""Measures the lattice beside the live game, BFS+ and sections, with the cost of making each.

It needs Linux. docs/tabulation.md defines the measures. Every graph has the same budgets, but for
the one marked "default", whose algorithm `tabulate` chooses.
"""

import argparse
import contextlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scale_pack import run

TOOLS = Path(__file__).resolve().parent
Report = dict[str, Any]
# Each has a heading, a key of `evaluate --json` or of a `Graph`'s report, and a format.
ROWS = [
    ("States", "states", ","),
    ("Frames", "frames", ","),
    ("Graph, bytes a state", "bytes_a_state", ".1f"),
    ("Tabulated in, s", "seconds", ".1f"),
    ("Peak memory, MB", "megabytes", ".0f"),
    ("Approximate edges", "approximate_edges", ".0%"),
    ("Shown jerk", "jerk", ",.0f"),
    ("  times live", "jerk_ratio", ".2f"),
    ("  taken as nudged", "assumes_nudge", ""),
    ("States' jerk, times live", "state_jerk_ratio", ".2f"),
    ("Lag, median", "lag_median", ".0f"),
    ("Lag, 95th", "lag_p95", ".0f"),
    ("Lost taps", "lost_taps_with_latch", ".1%"),
    ("  within 60 ticks", "lost_taps_60_with_latch", ".1%"),
    ("Drift", "drift", ".3f"),
    ("Agreement", "agreement", ".1%"),
    ("  live wins", "live_wins", ""),
    ("  that lose", "live_wins_that_lose", ""),
    ("  live losses", "live_losses", ""),
    ("  that win", "live_losses_that_win", ""),
]


@dataclass
class Graph:
    heading: str
    path: Path
    cost: Report


def cost_of(*command: str | Path) -> Report:
    """Its messages go to the terminal."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{shlex.join(map(str, command))} failed")
    return {"seconds": time.perf_counter() - started, "megabytes": usage.ru_maxrss * 1024 / 1e6}


def tabulate(binary: str, algorithm: str, options: list[str]) -> Graph:
    path = Path(f"{algorithm}.muto")
    named = [] if algorithm == "default" else [f"--algorithm={algorithm}"]
    cost = cost_of(binary, "tabulate", "-o", path, "--force", *named, *options)
    return Graph(algorithm, path, cost)


def compare(binary: str, graphs: list[Graph], game: list[str]) -> None:
    measured = json.loads(run(binary, "evaluate", *(each.path for each in graphs), "--json", *game))
    # Agreement is between the game and a graph.
    columns = {"live": {k: v for k, v in measured["live"].items() if not k.startswith("live_")}}
    for graph, measures in zip(graphs, measured["packs"], strict=True):
        info = json.loads(run(binary, "info", graph.path, "--json"))
        size = (graph.path / "graph.bin").stat().st_size / info["states"]
        stored = {"frames": info["frames"], "bytes_a_state": size}
        columns[graph.heading] = measures | graph.cost | stored
    print(" " * 26 + "".join(f"{heading:>12}" for heading in columns))
    for heading, key, form in ROWS:
        values = (column.get(key) for column in columns.values())
        cells = ("" if value is None else format(value, form) for value in values)
        print(f"{heading:26}" + "".join(f"{cell:>12}" for cell in cells))
    print(flush=True)


def compare_all(binary: str, budget: str, game: list[str]) -> None:
    algorithms = "bfs+", "sections", "lattice", "default"
    compare(binary, [tabulate(binary, each, [budget, *game]) for each in algorithms], game)


def demo(binary: str) -> None:
    """The demo's first bake, beside the other algorithms at 20,000 frames"""
    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())
    cost, game = cost_of(binary, "demo", "--no-window"), ["--game=canyon-short"]
    pack = Path("cache/mutoscope/canyon-short.muto")
    info = json.loads(run(binary, "info", pack, "--json"))
    size = sum(path.stat().st_size for path in pack.rglob("*") if path.is_file())
    tier = info["tiers"][0]
    print(f"Baked at {tier['width']}x{tier['height']} in {cost['seconds']:.0f} s", end=", ")
    print(f"with {cost['megabytes']:.0f} MB of memory, into {size / 1e6:.0f} MB")
    options = ["--frame-budget=20000", *game]
    others = [tabulate(binary, each, options) for each in ("bfs+", "sections")]
    compare(binary, [*others, Graph("lattice", pack, {})], game)


def slope(binary: str) -> None:
    """`slope` at 40,000 frames"""
    compare_all(binary, "--frame-budget=40000", ["--game=slope"])


def glider(binary: str) -> None:
    """The glider at 40,000 frames"""
    game = ["--", sys.executable, str(TOOLS / "examples/glider.py")]
    compare_all(binary, "--frame-budget=40000", game)


def canyon(binary: str) -> None:
    """The whole canyon with the states of `demo --full` and 64,000 frames, and a tenth of both"""
    game = ["--game=canyon"]
    small, large = (
        [f"--budget={4_000_000 // part}", f"--frame-budget={64_000 // part}", *game]
        for part in (10, 1)
    )
    rounds = [[tabulate(binary, "lattice", each) for each in (small, large)] for _ in range(3)]
    ratio = statistics.median(big.cost["seconds"] / tenth.cost["seconds"] for tenth, big in rounds)
    print(f"Ten times the budgets take {ratio:.1f} times as long, as the median of three rounds")
    others = [tabulate(binary, each, large) for each in ("bfs+", "sections")]
    compare(binary, [*others, rounds[-1][1]], game)


def main() -> None:
    parts = {part.__name__: part for part in (demo, slope, glider, canyon)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="Python games of your own")
    parser.add_argument("--budget", type=int, default=40_000, help="of states, for those")
    parser.add_argument("--part", choices=parts, action="append", help="default: all, or none")
    parser.add_argument("--mutoscope", default="target/release/mutoscope", type=Path)
    options = parser.parse_args()
    binary = str(options.mutoscope.resolve())
    scripts = [script.resolve() for script in options.scripts]
    os.environ["PYTHONPATH"] = str(TOOLS / "adapters")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.part or ([] if scripts else parts):
            print(parts[name].__doc__, flush=True)
            parts[name](binary)
        for script in scripts:
            print(f"{script.name} at {options.budget:,} states", flush=True)
            compare_all(binary, f"--budget={options.budget}", ["--", sys.executable, str(script)])


if __name__ == "__main__":
    main()
