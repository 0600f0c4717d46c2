"""Connects a Python game to Mutoscope. It needs Python 3.10 and nothing else.

Write a step function, and perhaps a render function, and pass them to `serve`.
"""

import json
import os
import socket
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, TextIO

State = dict[str, float]
Outcome = Literal["win", "lose"] | None
Size = tuple[int, int]
Message = dict[str, Any]

# Changes the state by one tick, in which the named control is held.
Step = Callable[[State, str], Outcome]
# Writes a picture of the state, of that width and height, to the path.
Render = Callable[[State, Size, str], object]


@dataclass(frozen=True)
class Variable:
    """One number of the state. Mutoscope's docs/tabulation.md says how to choose the options."""

    name: str
    start: float = 0
    kind: Literal["continuous", "discrete", "timer", "clock"] = "continuous"
    weight: float = 1
    smooth: bool = False
    visible: bool = True
    rate_of: str | None = None
    local: bool = False


def serve(
    step: Step,
    render: Render | None = None,
    *,
    controls: Sequence[str],
    variables: Sequence[Variable],
    position: Sequence[str],
    progress: str | None = None,
    direction: Literal[1, -1] = 1,
    can_be_won: bool = True,
    fps: float | str = 30,
    name: str | None = None,
    version: str | None = None,
    sounds: Sequence[Mapping[str, object]] = (),
) -> None:
    """Answers Mutoscope until it has no more to ask. The idle control is "none", or the first."""
    names = [variable.name for variable in variables]

    def describe(_: Message) -> Message:
        return {
            "protocol": 1,
            "name": name,
            "version": version,
            "fps": fps,
            "controls": list(controls),
            "variables": [asdict(variable) for variable in variables],
            "start": [variable.start for variable in variables],
            "position": list(position),
            "progress": progress and {"variable": progress, "direction": direction},
            "can_be_won": can_be_won,
            "sounds": list(sounds),
        }

    def step_all(request: Message) -> Message:
        states, outcomes = [], []
        for values, control in zip(request["states"], request["controls"], strict=True):
            state = dict(zip(names, values, strict=True))
            outcome = step(state, controls[control])
            if outcome not in (None, "win", "lose"):
                raise TypeError(f'step must return None, "win" or "lose", not {outcome!r}')
            if len(state) != len(names):
                raise KeyError(f"step left {list(state)} in the state, whose variables are {names}")
            states.append([float(state[name]) for name in names])
            outcomes.append(outcome)
        return {"states": states, "outcomes": outcomes}

    def render_all(request: Message) -> Message:
        if render is None:
            return {"error": "this game has no render function"}
        for values, path in zip(request["states"], request["paths"], strict=True):
            render(dict(zip(names, values, strict=True)), tuple(request["size"]), path)
        return {"ok": True}

    answer({"describe": describe, "step": step_all, "render": render_all})


def answer(handlers: Mapping[str, Callable[[Message], Message]]) -> None:
    """Passes each request to the handler of its `op`. An exception becomes an error reply."""
    requests, replies = _connect()
    for line in requests:
        try:
            request = json.loads(line)
            handler = handlers.get(request["op"])
            reply = json.dumps(handler(request) if handler else {"error": "unknown op"})
        except Exception as error:
            traceback.print_exc()
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        replies.write(reply + "\n")
        replies.flush()


def _connect() -> tuple[TextIO, TextIO]:
    if port := os.environ.get("MUTOSCOPE_PORT"):
        link = socket.create_connection(("127.0.0.1", int(port)))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return link.makefile("r", encoding="utf-8"), link.makefile("w", encoding="utf-8")
    if os.isatty(0):
        sys.exit("This program is started by Mutoscope: name it after `--` in a mutoscope command.")
    # From here on stdout goes to stderr, so that nothing that is printed can pass for a reply.
    replies = open(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    # Ends any line that was begun before.
    replies.write("\n")
    return open(0, encoding="utf-8", closefd=False), replies
