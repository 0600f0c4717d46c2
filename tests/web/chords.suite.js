// A game that steers and jumps at once, by keys, fingers and a gamepad.

import assert from "node:assert/strict";

import { browserTest, importTable, served, shared } from "./harness.js";
import { advance, lastShown, screen } from "./simulation.js";
import { PHONE, log } from "./support.js";

const CONTROLS = ["none", "left", "right", "jump", "left+jump", "right+jump", "duck"];

/** Opens a game in which each control leads to a state of its own. */
async function open(page) {
  const workspace = shared("chords", (workspace) => {
    const states = CONTROLS.map((_, control) => `s${control}`);
    const header = ["state", ...CONTROLS.map((name) => `on_${name}`)];
    importTable(workspace, "game", [header, ...states.map((state) => [state, ...states])]);
    workspace.run("publish", "game.muto", "-o", "site", "--draft");
  });
  await page.goto(`${await served(workspace, "python")}/site/`);
  await page.getByRole("button", { name: "Play" }).click();
  await screen(page, "ready");
}

/** Returns the controls of the run so far, with each unbroken stretch named once. */
async function stretches(page) {
  const controls = (await log(page)).slice(1).map((row) => row.control);
  return controls.filter((control, at) => control !== controls[at - 1]);
}

browserTest("keys and a gamepad hold chords", async (_, newPage) => {
  const page = await newPage();
  await page.addInitScript(() => {
    const buttons = Array.from({ length: 16 }, () => ({ pressed: false }));
    window.pad = { mapping: "standard", buttons, axes: [0, 0] };
    navigator.getGamepads = () => [window.pad];
  });
  await open(page);
  const steps = [
    ["left", () => page.keyboard.down("a")],
    ["left+jump", () => page.keyboard.down("Space")],
    ["right+jump", () => page.keyboard.down("d")],
    ["right", () => page.keyboard.up("Space")],
    ["duck", () => page.keyboard.down("1")],
    ["left", () => page.evaluate("pad.axes[0] = -1")],
    ["left+jump", () => page.evaluate("pad.buttons[0].pressed = true")],
    ["duck", () => page.evaluate("pad.buttons[1].pressed = true")],
  ];
  for (const [control, act] of steps) {
    await act();
    await lastShown(page, { control });
  }
  assert.deepEqual(
    await stretches(page),
    steps.map(([control]) => control),
  );
});

browserTest(
  "on a phone, one thumb steers on while the other presses a button or swipes",
  async (_, newPage) => {
    const page = await newPage(PHONE);
    await open(page);
    assert.deepEqual(
      await page.$$eval("#controls button", (buttons) => buttons.map((it) => it.ariaLabel)),
      ["left", "jump", "duck", "right", "jump", "duck"],
    );
    const box = await page.locator("#controls").getByRole("button", { name: "jump" }).boundingBox();
    assert.ok(box.width >= 72 && box.height >= 72, JSON.stringify(box));
    const session = await page.context().newCDPSession(page);
    const left = { x: 60, y: 400, id: 1 };
    const jump = { x: box.x + box.width / 2, y: box.y + box.height / 2, id: 2 };
    const right = (y) => ({ x: 330, y, id: 2 });
    for (const [type, touchPoints] of [
      ["touchStart", [left]],
      ["touchStart", [left, jump]],
      ["touchEnd", [jump]],
      ["touchStart", [left, right(500)]],
      ["touchMove", [left, right(440)]],
      ["touchEnd", [right(440)]],
      ["touchEnd", [left]],
      ["touchStart", [right(400)]],
      ["touchMove", [right(460)]],
      ["touchEnd", [right(460)]],
    ]) {
      await session.send("Input.dispatchTouchEvent", { type, touchPoints });
      await advance(page, 40);
    }
    await lastShown(page, { control: "none" });
    const whileSteering = ["left", "left+jump", "left", "left+jump", "left"];
    assert.deepEqual(await stretches(page), [...whileSteering, "none", "duck", "none"]);
  },
);
