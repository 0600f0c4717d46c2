"""Makes the rows of todo.csv with the renderer of hero.py, as an artist's own script would.

The arguments are the folder to write to, and the words of the rows to make.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])
WORDS = sys.argv[2:]
REQUESTS = {"plate": "plate", "figure": "figure", "light_plate": "plate", "light": "render"}
RENDERER = subprocess.Popen(
    [sys.executable, "hero.py", "dusk"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def ask(op: str, row: dict[str, str], **more: object) -> Any:
    assert RENDERER.stdin and RENDERER.stdout
    state = [float(row.get(name, 0)) for name in ("x", "drift", "hop", "air", "y")]
    size = [96, 54] if row["make"].startswith("light") else [128, 72]
    request = {"op": op, "size": size, "states": [state], **more}
    print(json.dumps(request), file=RENDERER.stdin, flush=True)
    return json.loads(RENDERER.stdout.readline())


for word in WORDS:
    (FOLDER if word == "anchors" else FOLDER / word).mkdir(parents=True, exist_ok=True)
anchors = ["number,figure_x,figure_y,depth,light_x,light_y"]
for row in csv.DictReader(Path("todo.csv").read_text().splitlines()):
    word = row["make"]
    path = f"{FOLDER}/{word}/shot.{int(row['number']):04}"
    if word not in WORDS:
        continue
    if word == "anchors":
        given = ask("anchors", row)["anchors"][0]
        anchors.append(",".join(map(str, [row["number"], *given["figure"], *given["light"]])))
    elif word == "depth":
        ask("plate", row, paths=["unused.png"], depth_paths=[f"{path}.tiff"])
    else:
        ask(REQUESTS[word], row, paths=[f"{path}.png"])
if "anchors" in WORDS:
    (FOLDER / "anchors.csv").write_text("\n".join(anchors))
RENDERER.communicate()
