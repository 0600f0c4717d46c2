// Browsers and devices that are not the usual ones.

import assert from "node:assert/strict";
import fs from "node:fs";

import { browserTest, ffmpeg, importTable, served } from "./harness.js";
import { lastShown, screen, until } from "./simulation.js";
import { PHONE, log } from "./support.js";

async function open(workspace, page) {
  workspace.run("publish", "game.muto", "-o", "site", "--draft");
  await page.goto(`${await served(workspace, "python")}/site/`);
  await page.getByRole("button", { name: "Play" }).click();
  await screen(page, "ready");
}

const HEADER = ["state", "on_none", "on_fire"];

browserTest(
  "at 30 refreshes a second, a 60 fps game has two ticks on each",
  async (workspace, newPage) => {
    importTable(workspace, "game", [HEADER, ["a", "a", "a"]], 60);
    const page = await newPage();
    await page.addInitScript(() => (window.simulation.refreshMs = 34));
    await open(workspace, page);
    await page.keyboard.press("x");
    await until(page, () => window.mutoscopeLog.length >= 120);
    const refreshes = new Set((await log(page)).slice(0, 120).map((row) => row.shown_ms));
    assert.ok(refreshes.size < 80, `${refreshes.size}`);
  },
);

browserTest(
  "a game may take Ctrl, and an unplugged gamepad pauses it",
  async (workspace, newPage) => {
    importTable(workspace, "game", [HEADER, ["a", "a", "b"], ["b", "b", "b"]]);
    fs.appendFileSync(
      workspace.path("game.muto/manifest.toml"),
      '\n[keys]\nfire = ["ControlLeft"]\n',
    );
    const page = await newPage();
    await open(workspace, page);
    await page.keyboard.press("ControlLeft");
    await lastShown(page, { state: "b" });
    await page.evaluate(() => dispatchEvent(new Event("gamepaddisconnected")));
    await screen(page, "paused");
  },
);

browserTest(
  "an area comes before the half of the screen that it lies in",
  async (workspace, newPage) => {
    workspace.write(
      "story.toml",
      `start = "hall"
    controls = ["none", "left", "right"]
    size = "180x390"
    [scenes.hall]
    clip = "hall.png"
    seconds = 1
    loop = true
    choices = [{ control = "right", area = [0, 0.5, 0.5, 0.5], goto = "won" }, { control = "left", goto = "lost" }]
    [scenes.won]
    seconds = 0.1
    outcome = "win"
    [scenes.lost]
    seconds = 0.1
    outcome = "lose"`,
    );
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=180x390 -frames:v 1 hall.png");
    workspace.run("story", "story.toml", "-o", "game.muto");
    const page = await newPage(PHONE);
    await open(workspace, page);
    const arrow = await page.locator("#controls button").first().boundingBox();
    await page.touchscreen.tap(arrow.x + arrow.width / 2, arrow.y + arrow.height / 2);
    await screen(page, "result");
    assert.equal(await page.textContent("#heading"), "You win");
  },
);

browserTest("a browser with no Web Audio is told so", async (workspace, newPage) => {
  importTable(workspace, "game", [HEADER, ["a", "a", "a"]]);
  workspace.run("publish", "game.muto", "-o", "site", "--draft");
  const page = await newPage();
  await page.addInitScript(() => delete window.AudioContext);
  await page.goto(`${await served(workspace, "python")}/site/`);
  await page.getByRole("alert").getByText("cannot run the game").waitFor();
});
