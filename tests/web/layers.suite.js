// Holds the browser's layers and its view to `replay`'s.

import assert from "node:assert/strict";
import fs from "node:fs";

import { browserTest, ffmpeg, served, shared } from "./harness.js";
import { play, recordingPage, unnoticedFaults } from "./layers.compare.js";
import { RUNS, SIZE, makeLayeredPack, render } from "./layers.support.js";
import { advance, lastShown, screen, until } from "./simulation.js";
import { PHONE, log } from "./support.js";

function layeredGame() {
  return shared("layers", (workspace) => {
    makeLayeredPack(workspace);
    publish(workspace, "game.muto", "site");
  });
}

function publish(workspace, pack, site, ...options) {
  workspace.run("publish", pack, "-o", site, "--no-video", ...options);
  for (const [name, controls] of Object.entries(RUNS))
    workspace.write(`${site}/${name}.txt`, controls);
}

/** Copies the game's pack, to be changed. */
function copyOfGame(workspace) {
  fs.cpSync(layeredGame().path("game.muto"), workspace.path("game.muto"), { recursive: true });
}

browserTest(
  "layers and sprites have the pixels of replay in each quality, and a fault in any would show",
  async (_, newPage) => {
    const workspace = layeredGame();
    const page = await recordingPage(newPage, { viewport: SIZE });
    const [best, small] = workspace.firstIndex("site").files.tiers;
    const [plates, depths] = best.layers;
    assert.ok(small.layers.every((series) => series.length > 0));
    for (const [quality, withheld] of Object.entries({
      best: [],
      small: [...plates, ...depths],
    })) {
      const address = await workspace.withholding(withheld);
      for (const run of ["left", "right"]) {
        const pictures = await play(page, address, { workspace, run });
        assert.equal(pictures.at(-1).quality, quality);
      }
      assert.deepEqual(await unnoticedFaults(page, quality), [], quality);
    }
  },
);

browserTest(
  "a pack that mixes stand-ins, patches and whole frames has the pixels of replay",
  async (workspace, newPage) => {
    copyOfGame(workspace);
    workspace.run("tier", "drop", "game.muto", "--tier", "main", "--force");
    render(workspace, "--where y=0..4 --fraction 0.3");
    render(workspace, "--where y=5..7", "no-figure");
    render(workspace, "--where y=8..10 --no-patches");
    publish(workspace, "game.muto", "site", "--draft");
    const page = await recordingPage(newPage, { viewport: SIZE });
    await play(page, await served(workspace, "python"), { workspace, run: "right" });
    const kinds = await page.evaluate(() =>
      window.pictures.map(({ scene }) =>
        ["hero", "patch", "depth"].filter((part) => scene[part]).join(),
      ),
    );
    assert.deepEqual([...new Set(kinds)], ["hero,depth", "patch,depth", ""]);
  },
);

browserTest(
  "a view slides as in replay, and an upright phone narrows it unasked",
  async (workspace, newPage) => {
    const phone = await recordingPage(newPage, PHONE);
    const whole = layeredGame();
    const upright = { workspace: whole, run: "right", screenSize: "390x844" };
    const [{ size }] = await play(phone, await served(whole, "python"), upright);
    assert.deepEqual(size, [390, 439]);
    await phone.setViewportSize({ width: 844, height: 390 });
    await until(phone, () => document.querySelector("canvas").width === 693);

    copyOfGame(workspace);
    fs.appendFileSync(
      workspace.path("game.muto/manifest.toml"),
      '\n[view]\nshape = "4:3"\nzoom = 1.5\n',
    );
    publish(workspace, "game.muto", "site");
    const page = await recordingPage(newPage, { viewport: { width: 256, height: 192 } });
    for (const run of ["left", "right"]) {
      await play(page, await served(workspace, "python"), {
        workspace,
        run,
        screenSize: "256x192",
      });
    }
  },
);

browserTest(
  "an area moves with the view, and cannot be tapped while it is out of view",
  async (workspace, newPage) => {
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=320x80 -frames:v 1 a.png");
    const scene = (name, choices) =>
      `[scenes.${name}]\nclip = "a.png"\nseconds = 0.1\n${choices}\n`;
    workspace.write(
      "story.toml",
      `start = "hall"
    controls = ["none", "left", "right"]
    fps = 10
    flags.east = false
    ${scene(
      "hall",
      `loop = true
    choices = [
      { control = "left", area = [0.0, 0.0, 0.1, 1.0], set = { east = true }, goto = "hall" },
      { control = "right", area = [0.3, 0.0, 0.5, 1.0], goto = "out" },
    ]`,
    )}
    ${scene("out", 'outcome = "win"')}`,
    );
    workspace.run("story", "story.toml", "-o", "story.muto");
    const view = '\n[view]\nshape = "1:1"\nacross = { east = [0, 1] }\n';
    fs.appendFileSync(workspace.path("story.muto/manifest.toml"), view);
    workspace.run("publish", "story.muto", "-o", "site");
    // The view is a quarter of the picture, and fills the middle third of the screen.
    const page = await newPage({ viewport: { width: 900, height: 300 } });
    await page.goto(`${await served(workspace, "python")}/site/`);
    await page.getByRole("button", { name: "Play" }).click();
    await screen(page, "ready");
    await page.keyboard.press("x");
    await lastShown(page, { tick: 10 });
    for (const x of [750, 500, 330, 150, 450, 330]) {
      await page.mouse.click(x, 150);
      await advance(page, 800);
      await page.evaluate((x) => window.mutoscopeLog.push({ control: x }), x);
    }
    const controls = (await log(page)).map((row) => row.control).filter((it) => it !== "none");
    assert.deepEqual(controls, [750, 500, "left", 330, 150, 450, "right", 330]);
  },
);

browserTest(
  "layers come back after a lost context, and a damaged one is logged as a damaged frame is",
  async (_, newPage) => {
    const workspace = layeredGame();
    const address = await served(workspace, "python");
    const page = await recordingPage(newPage, { viewport: SIZE });
    await page.addInitScript(() => {
      const { postMessage } = Worker.prototype;
      const damaged = location.hash.slice(1);
      let count = 0;
      // The first layer of the kind stays whole, and the others are cut short at various places.
      Worker.prototype.postMessage = function ({ id, job, input }) {
        const isCut = job === damaged && count++ > 0;
        postMessage.call(this, {
          id,
          job,
          input: isCut ? input.slice(0, [7, 30, 60][count % 3]) : input,
        });
      };
    });
    await play(page, address, { workspace, run: "right" });
    await until(page, () => window.drawnQuality === "best");
    await page.evaluate(async () => {
      const canvas = document.querySelector("canvas");
      const losing = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
      const after = (event) =>
        new Promise((resolve) => canvas.addEventListener(event, () => setTimeout(resolve)));
      window.before = window.pictureTools.canvas();
      losing.loseContext();
      await after("webglcontextlost");
      losing.restoreContext();
      await after("webglcontextrestored");
    });
    await advance(page, 100);
    assert.equal(await page.evaluate("worstSquare(before, pictureTools.canvas(), 1)"), 0);

    for (const kind of ["depth", "figure", "light"]) {
      await page.goto(`${address}/site/?controls=right.txt&${kind}#${kind}`);
      await screen(page, "ended");
      const rows = await log(page);
      assert.equal(rows.length, 11);
      assert.ok(
        rows.some((row) => row.corrupt),
        kind,
      );
    }
  },
);
