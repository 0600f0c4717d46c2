#!/usr/bin/env python3
"""Times a tick with no rules, with ten pickups and with ten thousand.

A run goes round a ring of states, past pickups that lie just beside it, so none is ever taken and
each has to be ruled out again on every lap. The time of a run of no ticks is taken off.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

STATES = 20_000
TICKS = 5_000_000
REPEATS = 5


def timed(*command: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutoscope", default="mutoscope")
    mutoscope = parser.parse_args().mutoscope
    with tempfile.TemporaryDirectory() as folder:
        table, rules, run = (Path(folder, name) for name in ("ring.csv", "rules.toml", "run.txt"))
        rows = (f"{at},{(at + 1) % STATES},0,{min(at, STATES - at)}\n" for at in range(STATES))
        table.write_text("state,on_none,x,z\n" + "".join(rows))
        packs = {count: Path(folder, f"{count}.muto") for count in (0, 10, 10_000)}
        for count, pack in packs.items():
            timed(mutoscope, "import", table, "-o", pack)
            places = ((at % 2 * 3 - 2, at * STATES // 2 // count) for at in range(count))
            pickups = (
                f"{{ where = {{ x = [{x}, {x + 1}], z = [{z}, {z + 1}] }} }}," for x, z in places
            )
            rules.write_text(f"pickups = [{''.join(pickups)}]")
            if count:
                timed(mutoscope, "rules", pack, rules)

        def least(pack: Path, ticks: int) -> float:
            run.write_text(f"none {ticks}")
            return min(timed(mutoscope, "replay", pack, "--controls", run) for _ in range(REPEATS))

        each = {
            count: (least(pack, TICKS) - least(pack, 0)) / TICKS for count, pack in packs.items()
        }
    for count, seconds in each.items():
        print(f"{count:6} pickups: {seconds * 1e6:.3f} µs a tick, {seconds / each[10]:.2f} of ten")


if __name__ == "__main__":
    main()
