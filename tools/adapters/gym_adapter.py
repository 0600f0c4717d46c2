"""Makes one of Gymnasium's classic-control environments a Mutoscope game, with its own pictures.

It needs `pip install 'gymnasium[classic-control]'`.
"""

import argparse
import math
import os
import sys
from dataclasses import dataclass, replace
from typing import Any

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

try:
    import gymnasium
    import numpy
    import pygame
except ImportError as error:
    sys.exit(f"{error}; run: pip install 'gymnasium[classic-control]'")

from mutoscope import Outcome, Size, State, Variable, serve


@dataclass(frozen=True)
class Rules:
    # By the name of its control. The first is the idle one.
    actions: dict[str, int | list[float]]
    # In the order of the environment's own state.
    variables: list[Variable]
    # What it means when the environment ends an episode.
    ending: Outcome


def place(name: str, weight: float = 1, wraps: bool = False) -> Variable:
    # Smoothing would drag an angle the long way round, where it wraps.
    return Variable(name, weight=weight, smooth=not wraps)


def rate(name: str, of: str, weight: float) -> Variable:
    return Variable(name, weight=weight, smooth=True, visible=False, rate_of=of)


CAR = [place("position"), rate("velocity", "position", 12)]
CART = [place("x"), rate("velocity", "x", 0.3), place("angle", 10), rate("spin", "angle", 1)]
ACROBOT = [
    place("shoulder", wraps=True),
    place("elbow", wraps=True),
    rate("shoulder_spin", "shoulder", 0.4),
    rate("elbow_spin", "elbow", 0.2),
]
PENDULUM = [place("angle", wraps=True), rate("spin", "angle", 0.3)]
GAMES = {
    "MountainCar": Rules({"none": 1, "left": 0, "right": 2}, CAR, "win"),
    "MountainCarContinuous": Rules({"none": [0], "left": [-1], "right": [1]}, CAR, "win"),
    "Acrobot": Rules({"none": 1, "left": 0, "right": 2}, ACROBOT, "win"),
    # The cart is always pushed one way or the other.
    "CartPole": Rules({"left": 0, "right": 1}, CART, "lose"),
    "Pendulum": Rules({"none": [0], "left": [-2], "right": [2]}, PENDULUM, None),
}


class Game:
    def __init__(self, name: str, seed: int) -> None:
        self.env = gymnasium.make(name, render_mode="rgb_array")
        self.env.reset(seed=seed)
        self.core: Any = self.env.unwrapped
        self.name: str = self.core.spec.id
        self.rules = GAMES[self.core.spec.name]

    def action(self, control: str) -> Any:
        action = self.rules.actions[control]
        return numpy.array(action, numpy.float32) if isinstance(action, list) else action

    def load(self, state: State) -> None:
        self.core.state = numpy.array(list(state.values()), numpy.float64)
        # CartPole remembers having ended, and Pendulum draws its last push.
        self.core.steps_beyond_terminated = self.core.last_u = None

    def step(self, state: State, control: str) -> Outcome:
        self.load(state)
        _, _, has_ended, _, _ = self.core.step(self.action(control))
        state.update(zip(list(state), self.core.state, strict=True))
        if self.rules is GAMES["Pendulum"]:
            # It counts whole turns, which would make its states endless.
            state["angle"] = math.remainder(state["angle"], math.tau)
        return self.rules.ending if has_ended else None

    def render(self, state: State, size: Size, path: str) -> None:
        self.load(state)
        picture = pygame.surfarray.make_surface(self.core.render().swapaxes(0, 1))
        canvas = pygame.Surface(size)
        canvas.fill("white")
        fitted = picture.get_rect().fit(canvas.get_rect())
        canvas.blit(pygame.transform.smoothscale(picture, fitted.size), fitted)
        pygame.image.save(canvas, path)

    def serve(self, seed: int) -> None:
        variables = [
            replace(variable, start=float(start))
            for variable, start in zip(self.rules.variables, self.core.state, strict=True)
        ]
        serve(
            self.step,
            self.render,
            name=self.name,
            version=f"seed {seed}",
            fps=self.env.metadata["render_fps"],
            controls=list(self.rules.actions),
            variables=variables,
            can_be_won=self.rules.ending == "win",
            position=[variable.name for variable in variables if variable.visible],
        )

    def run(self, path: str) -> str:
        """Plays a controls file in the real environment, time limit and all."""
        steps, total = 0, 0.0
        for control, ticks in read_controls(path, list(self.rules.actions)):
            for _ in range(ticks):
                _, reward, has_ended, is_cut, _ = self.env.step(self.action(control))
                steps, total = steps + 1, total + float(reward)
                if has_ended or is_cut:
                    ending = self.rules.ending if has_ended else "time limit"
                    return f"{ending} after {steps} steps, with a reward of {total:g}"
        where = ", ".join(
            f"{variable.name} {value:.4g}"
            for variable, value in zip(self.rules.variables, self.core.state, strict=True)
        )
        return f"no outcome after {steps} steps, with a reward of {total:g}, at {where}"


def read_controls(path: str, controls: list[str]) -> list[tuple[str, int]]:
    with open(path, "rb") as file:
        data = file.read()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    spans = []
    for number, line in enumerate(data.decode(encoding, "replace").splitlines(), 1):
        match line.partition("#")[0].lower().split():
            case []:
                pass
            case [control] if control in controls:
                spans.append((control, 1))
            case [control, ticks] if control in controls and ticks.isdecimal():
                spans.append((control, int(ticks)))
            case _:
                sys.exit(f"{path}: line {number}: write one of {controls}, and a count of ticks")
    return spans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", metavar="ENV_ID", help="such as MountainCar-v0")
    parser.add_argument("--seed", type=int, default=0, help="chooses the start state")
    parser.add_argument("--run", metavar="FILE", help="play a controls file, and say how it ends")
    options = parser.parse_args()
    if options.env.partition("-v")[0] not in GAMES:
        parser.error(f"{options.env} is not a classic-control game: {', '.join(GAMES)}")
    try:
        game = Game(options.env, options.seed)
        if options.run:
            print(game.run(options.run))
        else:
            game.serve(options.seed)
    except (gymnasium.error.Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
