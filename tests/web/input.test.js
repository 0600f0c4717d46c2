// The latch, with the cases of src/playback/input.rs.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Input } from "../../assets/web/input.js";

const IDLE = 0;
const LEFT = 1;
const RIGHT = 2;
const fork = (input) => input.sample((control) => control !== IDLE);
const corridor = (input, ticks) => Array.from({ length: ticks }, () => input.sample(() => false));

function tap(input, control) {
  input.press("key", control);
  input.release("key");
}

test("a tap between ticks counts once, even with no latch", () => {
  const input = new Input(0);
  tap(input, LEFT);
  assert.deepEqual([fork(input), fork(input)], [LEFT, IDLE]);
});

test("a tap waits exactly as long as the latch", () => {
  for (const [latch, wait, expected] of [
    [5, 4, LEFT],
    [5, 5, IDLE],
    [0, 0, IDLE],
    [1, 0, LEFT],
  ]) {
    const input = new Input(latch);
    input.press("key", LEFT);
    corridor(input, 3);
    input.release("key");
    corridor(input, wait);
    assert.deepEqual([fork(input), fork(input)], [expected, IDLE]);
  }
});

test("a change of mind replaces the tap, and a double tap counts twice", () => {
  for (const [second, expected] of [
    [RIGHT, [RIGHT, IDLE, IDLE]],
    [LEFT, [LEFT, LEFT, IDLE]],
  ]) {
    const input = new Input(10);
    tap(input, LEFT);
    corridor(input, 1);
    tap(input, second);
    assert.deepEqual([fork(input), fork(input), fork(input)], expected);
  }
});
