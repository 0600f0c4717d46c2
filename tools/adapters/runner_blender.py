"""Blender's side of `mutoscope runner`. It changes the open file, and never saves it.

    blender -b film.blend -P runner_blender.py -- --rig rig.json

With `--rig`, it lets the variables of runner_game.py move the hero, and then draws as
blender_adapter.py does, whose options it takes. Without, it surveys the shot for the command,
which writes rig.json and game.json from the answer. Its parts are in the folder mutoscope_runner.
"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
import blender_adapter  # noqa: E402
from mutoscope import answer  # noqa: E402
from mutoscope_runner.rig import Rig, colour_for_workbench  # noqa: E402
from mutoscope_runner.survey import Surveyor  # noqa: E402


def main() -> None:
    parser = blender_adapter.option_parser()
    parser.add_argument("--rig", type=Path, help="the file that says how to move the hero")
    options = parser.parse_args(blender_adapter.own_arguments())
    if options.rig is None:
        answer({"survey": Surveyor().go_on})
        return
    plan = json.loads(options.rig.read_text(encoding="utf-8"))
    if options.engine == "workbench":
        colour_for_workbench(plan)
    blender_adapter.serve(options, Rig(plan).pose, [options.rig])


if __name__ == "__main__":
    main()
