"""The options and the working folder of a benchmark that has several parts."""

import argparse
import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path


def parser_of(description: str | None, parts: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--part", choices=list(parts), action="append", help="default: all")
    parser.add_argument("--mutoscope", default="target/release/mutoscope", type=Path)
    parser.add_argument("--keep", type=Path, help="a new folder, for the files that are made")
    return parser


@contextlib.contextmanager
def working_folder(kept: Path | None) -> Iterator[Path]:
    """Enters the folder that is to be kept, or else a temporary one."""
    with tempfile.TemporaryDirectory(dir=".") as temporary:
        root = Path(kept or temporary).resolve()
        root.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(root):
            yield root
