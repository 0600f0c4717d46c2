// The latch, with the cases that the native player runs too; and keys, gamepads and controls files.

import assert from "node:assert/strict";
import { test } from "node:test";

import { controlOfKey, controlOfPad, keyNames, padName } from "../../assets/web/bindings.js";
import { ControlsFile } from "../../assets/web/controls-file.js";
import { Input } from "../../assets/web/input.js";
import { Thumbs } from "../../assets/web/thumbs.js";
import { readCases } from "./cases.js";
import { ENGLISH } from "./english.js";

const CHORDS = readCases("chords");
const CASES = [
  ...readCases("latch").cases.map((one) => ({ ...one, name: `the latch: ${one.name}` })),
  ...CHORDS.cases.map((one) => ({ ...one, name: `chords: ${one.name}`, chords: CHORDS.chords })),
];

for (const { name, latch, chords, isStory = false, steps } of CASES) {
  test(name, () => {
    const input = Object.assign(new Input(latch, chords), { isStory });
    const actions = {
      press: ({ source, control }) => input.press(String(source), control),
      release: ({ source }) => input.release(String(source)),
      withdraw: ({ source }) => input.withdraw(String(source)),
      releaseAll: () => input.releaseAll(),
      forgetTaps: () => input.forgetTaps(),
      wait: ({ ticks }) => Array.from({ length: ticks }, () => input.sample(() => false)),
      tick: ({ branches, gives }, at) => {
        const control = input.sample((control) => branches.includes(control));
        assert.equal(control, gives, `step ${at}`);
      },
      advance: ({ next, gives }, at) => {
        const control = input.sample((control) => next[control]);
        assert.equal(control, gives, `step ${at}`);
      },
    };
    steps.forEach((step, at) => actions[step.do](step, at));
  });
}

const THUMBS = readCases("thumbs");

for (const { name, steps } of THUMBS.cases) {
  test(`thumbs: ${name}`, () => {
    const { controls, chords, middle, swipes } = THUMBS;
    const input = new Input(15, chords);
    const thumbs = new Thumbs({
      press: (source, control) => control === null || input.press(source, control),
      release: (source) => input.release(source),
      withdraw: (source) => input.withdraw(source),
    });
    const actions = {
      touch: ({ ms, finger, at, button = null }) => {
        const half = 1 + Number(at[0] >= middle);
        thumbs.touch(String(finger), { point: at, half, button, swipes }, ms);
      },
      lift: ({ finger }) => thumbs.lift(String(finger)),
      tick: ({ ms, gives }, at) => {
        thumbs.update(ms);
        assert.equal(controls[input.sample((control) => control)], gives, `step ${at}`);
      },
    };
    steps.forEach((step, at) => actions[step.do](step, at));
  });
}

test("a chord takes no gamepad's button, and is named by its members' keys and buttons", () => {
  const index = {
    controls: ["none", "left", "jump", "left+jump", "fire"],
    chords: [[], [], [], [1, 2], []],
    keys: [[], ["ArrowLeft", "KeyA"], ["Space"], [], ["Digit1"]],
  };
  assert.deepEqual([keyNames(index, 3), padName(index, 3)], [["←+Space"], "←+A"]);
  assert.equal(controlOfPad(index, "1"), 4);
});

test("a controls file may name a chord's members in any order", () => {
  const read = (text) => new ControlsFile(text, { ...CHORDS, states: 1, graph: "" });
  const file = read("left+jump\nJump+left 1\nright + jump");
  assert.deepEqual([file.controlAt(0), file.controlAt(1), file.controlAt(2)], [4, 4, 5]);
  assert.throws(() => read("left+right"), /left\+right/);
});

test("the number pad doubles the digits and Enter, unless its key has a control of its own", () => {
  const keys = [[], ["Digit1", "Digit2"], ["Enter"], ["Numpad2"]];
  const codes = ["Numpad1", "NumpadEnter", "Numpad2", "Numpad3", "NumpadAdd"];
  assert.deepEqual(
    codes.map((code) => controlOfKey({ keys }, code)),
    [1, 2, 3, null, null],
  );
});

test("a choice names the key and the gamepad's button that take it", () => {
  const index = {
    controls: ["none", "jump", "Left", "fire"],
    keys: [[], ["space"], ["ArrowLeft", "KeyA"], ["Digit1"]],
  };
  assert.deepEqual(
    [0, 1, 2, 3].map((control) => [keyNames(index, control), padName(index, control)]),
    [
      [[], ""],
      [["Space"], "A"],
      [["←", "A"], "←"],
      [["1"], "B"],
    ],
  );
  assert.deepEqual(
    ["0", "left", "1", "2", "right"].map((input) => controlOfPad(index, input)),
    [1, 2, 3, null, null],
  );
});

test("a controls file matches composed names, and warns only if it is of another graph", () => {
  const index = { controls: ["none", "\u00dcber"], states: 1, graph: "00000000000000ab" };
  const read = (header) => new ControlsFile(`${header}\nu\u0308ber 2`, index);
  assert.deepEqual([read("").controlAt(1), read("").warning], [1, null]);
  assert.equal(read("# graph 00000000000000AB").warning, null);
  assert.equal(read("# graph 00000000000000ac").warning, ENGLISH.controls_other_graph);
});
