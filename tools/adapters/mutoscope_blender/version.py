"""Names the open file's version, so that Mutoscope notices an edit."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import bpy

BLOCK_BYTES = 1 << 20


def scene_version(files: Sequence[Path]) -> str:
    """Returns a text that changes with Blender, the .blend file, or one of the other files.
    Textures, caches and libraries may be huge, so their sizes and times stand for them."""
    digest = hashlib.sha256(bpy.app.version_string.encode())
    for path in filter(Path.is_file, (Path(bpy.data.filepath), *files)):
        with path.open("rb") as file:
            while block := file.read(BLOCK_BYTES):
                digest.update(block)
    for path in filter(Path.is_file, map(Path, sorted(bpy.utils.blend_paths(absolute=True)))):
        digest.update(f"{path.stat().st_size} {path.stat().st_mtime_ns} ".encode())
    return digest.hexdigest()[:32]
