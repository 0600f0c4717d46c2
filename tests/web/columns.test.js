// A test in src/make/publish/columns.rs makes the same table, and must get these bytes.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { cellOf, decodeTable } from "../../assets/web/columns.js";

test("each kind of column is read as it was written", () => {
  const noise = (row, below) => ((row * row * 7919) % 10_007) % below;
  const columns = decodeTable(fs.readFileSync(new URL("../cases/table.bin", import.meta.url)), 400);
  assert.equal(columns.length, 6);
  for (let at = 0; at < 400; at++) {
    const rising = 3_000_000 + at + noise(at, 9);
    const wild = at % 97 === 5 ? -(2 ** 31) + at : noise(at, 40);
    const turns = rising + 700 * noise(at, 3);
    assert.deepEqual(
      columns.map((_, column) => cellOf(columns, column, at)),
      [7, at * 1600, wild, rising, turns, wild < 0 ? wild : turns + noise(at, 4)],
    );
  }
});
