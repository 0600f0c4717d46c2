#!/usr/bin/env python3
"""Times the planning and the merging of a farm job, for a pack that has no frames yet.

Every chunk is really run, with a renderer that gives one tiny picture for every state. The peer is
a copy of the shards, which a merge that moved frames would have to make.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RENDERER = """
import json, os, sys
for line in sys.stdin:
    for path in json.loads(line).get("paths", []):
        os.symlink(sys.argv[1], path)
    print('{"protocol":1,"draws_any_game":true,"ok":true}', flush=True)
"""


def timed(*command: str | Path) -> tuple[float, str]:
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return time.perf_counter() - started, result.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path, help="it is copied, and left as it is")
    parser.add_argument("--mutoscope", default="mutoscope")
    options = parser.parse_args()
    mutoscope = options.mutoscope
    with tempfile.TemporaryDirectory() as folder:
        pack, job, picture = (Path(folder, name) for name in ("game.muto", "job", "frame.jpg"))
        shutil.copytree(options.pack, pack)
        timed("ffmpeg", "-f", "lavfi", "-i", "color=s=16x16", "-frames:v", "1", picture)
        order = ["--tier", "bench", "--size", "16x16", "--farm", "openjd", "--job", str(job)]
        renderer = [sys.executable, "-S", "-c", RENDERER, str(picture)]
        planning, printed = timed(mutoscope, "render", pack, "--json", *order, "--", *renderer)
        status = json.loads(printed)["status"]

        def work(chunk: int) -> None:
            timed(mutoscope, "farm", "work", job, "--chunk", str(chunk))

        with ThreadPoolExecutor(os.cpu_count()) as workers:
            list(workers.map(work, range(status["chunks"])))
        copying, _ = timed("cp", "-r", job / "done", Path(folder, "copy"))
        merging, printed = timed(mutoscope, "farm", "merge", job, "--json")
        timed(mutoscope, "verify", pack)
    print(f"planned {status['frames']} frames as {status['chunks']} chunks in {planning:.2f} s")
    print(f"merged {json.loads(printed)['frames']} frames in {merging:.2f} s")
    print(f"that is {merging / copying:.2f} of the time to copy their shards")


if __name__ == "__main__":
    main()
