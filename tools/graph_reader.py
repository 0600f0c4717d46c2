"""Reads the variables of a packed graph or a graph by parts, as docs/format.md says."""

import json
import struct
from bisect import bisect_right
from pathlib import Path

from pack_reader import sections

BLOCK_STATES = 512


class Graph:
    def __init__(self, pack: Path) -> None:
        self.sections = sections(pack / "graph.bin")
        self.about = json.loads(self.sections["about"])

    def value(self, state: int, name: str) -> float:
        variable = [each["name"] for each in self.about["variables"]].index(name)
        read = self._in_parts if "parts" in self.about else self._in_columns
        return read(state, variable)

    def _double(self, section: str, index: int) -> float:
        return float(struct.unpack_from("<d", self.sections[section], 8 * index)[0])

    def _in_parts(self, state: int, variable: int) -> float:
        starts = memoryview(self.sections["starts"]).cast("I")
        parts = [part["variables"] for part in self.about["parts"]]
        tick = bisect_right(starts, state) - 1
        rest = state - starts[tick]
        for number, variables in reversed(list(enumerate(parts))):
            stage = 16 * (tick * len(parts) + number)
            cells, _, first, _ = struct.unpack_from("<4I", self.sections["stages"], stage)
            rest, cell = divmod(rest, cells)
            if variable in variables:
                index = first + cell * len(variables) + variables.index(variable)
                return self._double("values", index)
        everything = range(len(self.about["variables"]))
        rail = [at for at in everything if not any(at in variables for variables in parts)]
        return self._double("rail", tick * len(rail) + rail.index(variable))

    def _in_columns(self, state: int, variable: int) -> float:
        before = self.about["controls"] + 3 + len(self.about.get("loops", []))
        block, row = divmod(state, BLOCK_STATES)
        strip = block * (before + len(self.about["variables"])) + before + variable
        word, listed, bits, base = struct.unpack_from("<IHBxd", self.sections["strips"], 16 * strip)
        byte, bit = divmod(64 * (word + listed) + row * bits, 8)
        code = int.from_bytes(self.sections["words"][byte : byte + 8], "little") >> bit
        code &= (1 << bits) - 1
        if code < listed:
            return self._double("words", word + code)
        return float(base + (code - listed) * self._double("steps", before + variable))
