// Holds Firefox and WebKitGTK to `replay`, in real time: two games from controls files, and a story by mouse and keys.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";

import { RUNS, SIZE, makeLayeredPack, worstSquare } from "./layers.support.js";
import { Browser } from "./other-browsers.js";
import { FIXTURES, Workspace } from "./support.js";

/** Pictures are compared at this size. */
const CELLS = { width: 32, height: 18 };
/** The bound on the median difference in a colour channel. The median leaves out the panels over a picture. */
const TOLERANCE = 8;
/** A layered picture is compared in squares of this side, none of which may differ by more than this in a colour. */
const SQUARES = { side: 8, most: 16 };
const OPTIONS = { timeout: 300_000 };

const STORY = `start = "hall"
controls = ["none", "left", "right"]
size = "320x180"
fps = 10
[flags]
lamp = false
[scenes.hall]
clip = "hall.png"
seconds = 1
loop = true
choices = [{ control = "left", prompt = "Take the lamp", set = { lamp = true }, sound = "bell.wav", goto = "door" }]
[scenes.door]
text = "A locked door"
seconds = 1
loop = true
choices = [{ control = "right", prompt = "Knock", goto = "out" }]
[scenes.out]
text = "Daylight"
seconds = 0.5
outcome = "win"
ending = "Out at last"`;

const workspace = new Workspace();
const layered = new Workspace(workspace.folder);
let address = "";
after(() => workspace.close());

before(async () => {
  const ffmpeg = (/** @type {string} */ words) => workspace.tool("ffmpeg", ...words.split(" "));
  ffmpeg(
    "-f lavfi -i rgbtestsrc=s=320x180,lutrgb=r=val/2+60:g=val/2+60:b=val/2+60 -frames:v 1 hall.png",
  );
  ffmpeg("-f lavfi -i sine=d=0.3 bell.wav");
  workspace.write("story.toml", STORY);
  workspace.run("story", "story.toml", "-o", "story.muto");
  fs.cpSync(`${FIXTURES}/patches-2.muto`, workspace.path("game.muto"), { recursive: true });
  for (const [name, place] of Object.entries({ game: "z = [3, 6]", story: "lamp = [1, 1]" })) {
    const pickup = `where = { ${place} }\nadd = { coins = 3 }\nsound = "bell.wav"`;
    workspace.write("rules.toml", `[tallies.coins]\nscore = true\n[[pickups]]\n${pickup}`);
    workspace.run("rules", `${name}.muto`, "rules.toml");
    workspace.run("publish", `${name}.muto`, "-o", name);
  }
  workspace.run("solve", "game.muto", "-o", "game/run.txt");
  makeLayeredPack(layered);
  layered.run("publish", "game.muto", "-o", "../layers", "--no-video");
  layered.run("publish", "game.muto", "-o", "../video");
  // The run ends in mid-jump, with the hero behind the post and among the sprites.
  for (const site of ["layers", "video"]) {
    workspace.write(`${site}/run.txt`, RUNS.right.split("\n").slice(0, -1).join("\n"));
  }
  address = await workspace.nginx();
});

for (const name of /** @type {const} */ (["Firefox", "WebKitGTK"])) {
  describe(name, () => {
    const browser = new Browser(new Workspace(workspace.folder));
    before(() => browser.start(name), OPTIONS);
    after(() => browser.stop());

    test("a game has the states, tallies and picture of replay", OPTIONS, async () => {
      await browser.goto(`${address}/game/?controls=run.txt`);
      await screen(browser, "ended");
      const { states } = await assertRunIsReplayed(browser, "game.muto", "game/run.txt");
      assertPictureIsReplayed(await pictureOf(browser), states.length - 1);
    });

    for (const site of ["layers", "video"])
      test(`a game in ${site} has the picture of replay`, OPTIONS, async () => {
        const words = [
          "--controls",
          "../layers/run.txt",
          "--json",
          "--frames",
          "../out",
          "--force",
        ];
        const { states } = JSON.parse(layered.run("replay", "game.muto", ...words));
        await browser.goto(`${address}/${site}/?controls=run.txt`);
        await screen(browser, "ended");
        const shown = await pictureOf(browser, SIZE);
        const replayed = coloursOf(replayedFile(states.length - 1), "null", SIZE);
        const worst = worstSquare(
          { ...SIZE, data: shown },
          { ...SIZE, data: replayed },
          SQUARES.side,
        );
        assert.ok(worst < SQUARES.most, `a square differs by ${worst}`);
        const asked = await browser.evaluate(() =>
          performance.getEntriesByType("resource").map(({ name }) => name),
        );
        const stills = workspace.firstIndex(site).files.tiers.flatMap((tier) => tier.layers.flat());
        const hasStills = stills.some(({ name }) => asked.some((url) => url.endsWith(name)));
        assert.equal(hasStills, site === "layers");
      });

    test("a story that is played by mouse and keys goes as in replay", OPTIONS, async () => {
      await browser.goto(`${address}/story/`);
      await browser.click("Play");
      await screen(browser, "ready");
      await browser.press("x");
      await sceneHasRun(browser, "hall");
      const picture = await pictureOf(browser);
      await browser.click("Take the lamp");
      await sceneHasRun(browser, "door");
      await browser.press("d");
      await screen(browser, "result");
      assert.equal(
        await browser.evaluate(() => document.querySelector("h1")?.innerText),
        "Out at last",
      );
      const controls = await browser.evaluate(() => window.mutoscopeLog.map((row) => row.control));
      workspace.write("played.txt", controls.slice(1).join("\n"));
      await assertRunIsReplayed(browser, "story.muto", "played.txt");
      assertPictureIsReplayed(picture, 0);
    });
  });
}

/**
 * @param {Browser} browser
 * @param {string} name
 */
function screen(browser, name) {
  return browser.until((/** @type {string} */ name) => document.body.dataset.screen === name, name);
}

/**
 * Waits until a scene has been shown for a second, after which it takes any press.
 * @param {Browser} browser
 * @param {string} scene
 */
function sceneHasRun(browser, scene) {
  const hasRun = (/** @type {string} */ scene) =>
    window.mutoscopeLog.filter((row) => row.state.startsWith(`${scene}:`)).length > 10;
  return browser.until(hasRun, scene);
}

/**
 * Has `replay` play the controls into the folder "out", and returns its report.
 * @param {Browser} browser
 * @param {string} pack
 * @param {string} controls
 */
async function assertRunIsReplayed(browser, pack, controls) {
  const words = ["--controls", controls, "--json", "--frames", "out", "--force"];
  const replayed = JSON.parse(workspace.run("replay", pack, ...words));
  const shown = await browser.evaluate(() => {
    const items = [...document.querySelectorAll("[data-tally]")].map(({ dataset }) => dataset);
    return {
      states: window.mutoscopeLog.map((row) => row.state),
      tallies: Object.fromEntries(items.map(({ tally, count }) => [tally, Number(count)])),
      isCorrupt: window.mutoscopeLog.some((row) => row.corrupt),
    };
  });
  assert.deepEqual(shown, { states: replayed.states, tallies: replayed.tallies, isCorrupt: false });
  assert.deepEqual(replayed.tallies, { coins: 3 });
  return replayed;
}

/**
 * Returns the colours that the window shows where the canvas is.
 * @param {Browser} browser
 */
async function pictureOf(browser, size = CELLS) {
  const crop = await browser.evaluate(() => {
    const { width, height, x, y } = document.getElementById("canvas").getBoundingClientRect();
    return [width, height, x, y].map(Math.floor).join(":");
  });
  workspace.write("window.png", await browser.screenshot());
  return coloursOf("window.png", `crop=${crop}`, size);
}

/** @param {number} tick */
function replayedFile(tick) {
  return `out/${String(tick).padStart(6, "0")}.png`;
}

/**
 * Returns a picture's pixels at a size, with four bytes for each.
 * @param {string} file
 * @param {string} filter
 */
function coloursOf(file, filter = "null", size = CELLS) {
  const filters = `${filter},scale=${size.width}:${size.height}:flags=area`;
  workspace.tool("ffmpeg", "-y", "-i", file, "-vf", filters, "-pix_fmt", "rgba", "cells.rgb");
  return [...fs.readFileSync(workspace.path("cells.rgb"))];
}

/**
 * @param {number[]} shown
 * @param {number} tick
 */
function assertPictureIsReplayed(shown, tick) {
  const median = (/** @type {number[]} */ bytes) => {
    const colours = bytes.filter((_, at) => at % 4 < 3);
    return colours.sort((a, b) => a - b)[colours.length >> 1];
  };
  const replayed = coloursOf(replayedFile(tick));
  const difference = median(shown.map((value, at) => Math.abs(value - replayed[at])));
  assert.ok(median(shown) > 3 * TOLERANCE, `the picture is black: its median is ${median(shown)}`);
  assert.ok(difference < TOLERANCE, `the picture differs by ${difference}`);
}
