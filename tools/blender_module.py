#!/usr/bin/env python3
"""Gives PyPI's bpy, which is Blender as a Python module, the command line that our tests use.

tools/check-engines puts it on the PATH as `blender`, to try a release that Debian lacks.
"""

import argparse
import runpy
import sys

import bpy

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file", nargs="?")
    parser.add_argument("-P", dest="script", required=True)
    # A module always behaves as these ask.
    parser.add_argument("-b", "--factory-startup", "-y", action="store_true")
    parser.add_argument("--python-exit-code")
    end = sys.argv.index("--") if "--" in sys.argv else None
    options = parser.parse_args(sys.argv[1:end])
    if options.file:
        bpy.ops.wm.open_mainfile(filepath=options.file)
    runpy.run_path(options.script, run_name="__main__")
