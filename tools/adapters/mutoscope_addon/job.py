"""Runs one command of Mutoscope at a time, and reads its progress."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import ClassVar

# A line of progress: the stage, the steps that are done, and perhaps their total.
PROGRESS = re.compile(r"([A-Z][a-z A-Z]+): (\d+)(?: of (\d+))?")
# On Windows the program gets no console window.
FLAGS = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def find_program(chosen: str) -> str:
    """Returns a Mutoscope that has `runner`. A Blender that is started from a menu may lack the
    folder of cargo's programs on its PATH."""
    folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path.home() / ".cargo" / "bin")])
    program = shutil.which(chosen or "mutoscope", path=folders)
    if program is None:
        raise FileNotFoundError("Mutoscope was not found; choose it in this add-on's preferences")
    asked = subprocess.run([program, "runner", "-h"], capture_output=True, creationflags=FLAGS)
    if asked.returncode != 0:
        raise OSError(f"{program} is too old for this add-on, since it has no `runner`")
    return program


class Job:
    # The job that is running, or else the last one.
    current: ClassVar["Job | None"] = None

    def __init__(self, command: list[str], folder: Path) -> None:
        self.stage = "Starting"
        # The share of the stage that is done, if that is known.
        self.share: float | None = None
        # All that the command has said but for its progress.
        self.messages: list[str] = []
        self.is_aborted = False
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            creationflags=FLAGS,
        )
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        Job.current = self

    def read(self) -> None:
        for line in self.process.stdout or ():
            if found := PROGRESS.fullmatch(line.strip()):
                self.stage = found[1]
                self.share = int(found[2]) / max(int(found[3]), 1) if found[3] else None
            else:
                self.messages.append(line.strip())

    def is_running(self) -> bool:
        return self.process.poll() is None

    def error(self) -> str | None:
        """Returns why a job that has ended failed, unless it was aborted."""
        # The player's window may keep the output open.
        self.reader.join(timeout=0.5)
        if self.process.returncode == 0 or self.is_aborted:
            return None
        starts = [at for at, line in enumerate(self.messages) if line.startswith("error: ")]
        return "\n".join(self.messages[starts[-1] if starts else -3 :]).removeprefix("error: ")

    @classmethod
    def is_busy(cls) -> bool:
        return cls.current is not None and cls.current.is_running()

    @classmethod
    def abort_current(cls) -> None:
        """Mutoscope keeps what it has drawn, however it is stopped."""
        if cls.current and cls.current.is_running():
            cls.current.is_aborted = True
            cls.current.process.send_signal(
                signal.SIGTERM if sys.platform == "win32" else signal.SIGINT
            )
