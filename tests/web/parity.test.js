// Holds the browser player to the native one.

import assert from "node:assert/strict";
import fs from "node:fs";
import { inflateSync } from "node:zlib";

import {
  browserTest,
  difference,
  ffmpeg,
  importTable,
  recordPictures,
  tallies,
} from "./harness.js";
import { FIXTURES, log, randomNumbers, screen } from "./support.js";

const TOLERANCE = 3;

function randomControls(controls, random, spans) {
  return Array.from(
    { length: spans },
    () => `${controls[random(controls.length)]} ${1 + random(4)}\n`,
  ).join("");
}

/** Plays the controls in both, and returns what `replay` gave. */
async function compare(workspace, page, address, pack, controls) {
  workspace.write("a b/site/run.txt", controls);
  const words = ["--controls", "a b/site/run.txt", "--json", "--frames", "out", "--force"];
  const replayed = JSON.parse(workspace.run("replay", pack, ...words));
  await page.goto(`${address}/a b/site/?controls=run.txt&${Math.random()}`);
  await screen(page, "ended");
  await page.waitForSelector("canvas[data-quality=best]");
  const rows = await log(page);
  assert.deepEqual(
    rows.map((row) => row.state),
    replayed.states,
  );
  assert.deepEqual(Object.keys(rows[0]), [
    "tick",
    "state",
    "control",
    "shown_ms",
    "late",
    "corrupt",
    "run",
  ]);
  assert.ok(rows.every((row, tick) => row.tick === tick && row.run === 1 && row.corrupt === 0));
  assert.deepEqual(await tallies(page), replayed.tallies);
  return replayed;
}

function replayed(workspace, tick) {
  return fs.readFileSync(workspace.path(`out/${String(tick).padStart(6, "0")}.png`), "base64");
}

const WEBKIT = { userAgent: "Mozilla/5.0 AppleWebKit/605.1.15 Version/17.0 Safari/605.1.15" };
const PACKS = ["format-1", "tabulated-1", "story-1", "patches-2", "lattice-3", "rules-4"];

for (const [name, options] of [...PACKS.map((name) => [name]), ["patches-2", WEBKIT]]) {
  browserTest(
    `${name} has the states and pictures of replay, in a sub-folder of Python's server${options ? ", with bitmaps copied as for WebKit" : ""}`,
    async (workspace, newPage) => {
      const [pack, random] = [`${FIXTURES}/${name}.muto`, randomNumbers(1)];
      const page = await newPage(options);
      const { controls } = JSON.parse(workspace.run("info", pack, "--json"));
      workspace.run("publish", pack, "-o", "a b/site", "--draft");
      const address = await workspace.python();
      await recordPictures(page);
      let compared = 0;
      for (let run = 0; run < 2; run++) {
        await compare(workspace, page, address, pack, randomControls(controls, random, 12));
        // Its text and tallies are not on the canvas.
        if (name === "rules-4") return;
        for (const [tick, { png, quality }] of (await page.evaluate("pictures")).entries()) {
          const mean = await difference(page, png, replayed(workspace, tick));
          assert.ok(quality !== "best" || mean < TOLERANCE, `tick ${tick} differs by ${mean}`);
          compared += Number(quality === "best");
        }
      }
      assert.ok(compared > 0);
    },
  );
}

browserTest(
  "a lattice's patches are nudged into place, in the smaller tier too",
  async (workspace, newPage) => {
    const pack = `${FIXTURES}/lattice-3.muto`;
    const { controls } = JSON.parse(workspace.run("info", pack, "--json"));
    workspace.run("publish", pack, "-o", "site");
    workspace.write("site/run.txt", randomControls(controls, randomNumbers(5), 10));
    workspace.run("replay", pack, "--controls", "site/run.txt", "--frames", "out");
    const { index } = JSON.parse(
      fs
        .readFileSync(workspace.path("site/index.html"), "utf8")
        .match(/data-game="(.*?)"/)[1]
        .replaceAll("&quot;", '"'),
    ).levels[0];
    const best = JSON.parse(
      inflateSync(fs.readFileSync(workspace.path(`site/${index.name}`))).subarray(8),
    ).files.tiers[0];
    for (const [quality, withheld] of [
      ["best", []],
      ["mixed", best.frames],
      ["small", [...best.frames, ...best.plates]],
    ]) {
      const page = await newPage();
      await recordPictures(page);
      await page.goto(
        `${await workspace.faulty((name, _, response) => withheld.some((file) => name.endsWith(file.name)) && response.writeHead(503).end())}/site/?controls=run.txt`,
      );
      await screen(page, "ended");
      const pictures = await page.evaluate("pictures");
      assert.equal(pictures.at(-1).quality, quality);
      for (const [tick, { png }] of pictures.entries()) {
        const [found, wanted] = [
          await puck(page, png),
          await puck(page, replayed(workspace, tick)),
        ];
        assert.ok(
          Math.abs(found - wanted) < (pictures[tick].quality === "best" ? 0.5 : 1),
          `${quality}, tick ${tick}: ${found} for ${wanted}`,
        );
      }
    }
  },
);

/** The middle of what is bright, in pixels from the left. */
function puck(page, png) {
  return page.evaluate(async (png) => {
    const bitmap = await createImageBitmap(
      new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))]),
    );
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", {
      willReadFrequently: true,
    });
    context.drawImage(bitmap, 0, 0);
    const { data, width } = context.getImageData(0, 0, bitmap.width, bitmap.height);
    let [moment, weight] = [0, 0];
    for (let at = 0; at < data.length; at += 4) {
      const brightness = Math.max(0, data[at] - 170);
      [moment, weight] = [moment + brightness * ((at / 4) % width), weight + brightness];
    }
    return moment / weight;
  }, png);
}

browserTest(
  "random packs with random rules end as replay's do, from an nginx that gzips and forbids inline script",
  async (workspace, newPage) => {
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=640x360:r=2:d=3 -q:v 3 %d.jpg");
    ffmpeg(
      workspace,
      "-f lavfi -i testsrc=s=48x40:r=1:d=3 -vf format=rgba,colorchannelmixer=aa=0.8 coin_%d.png",
    );
    const [page, address, outcomes] = [await newPage(), await workspace.nginx(), new Set()];
    for (let seed = 0; seed < 10; seed++) {
      const random = randomNumbers(seed);
      const [controls, states] = [
        ["none", "left", "fire 2", "Über"].slice(0, 2 + random(3)),
        20 + random(40),
      ];
      const rows = Array.from({ length: states }, (_, state) => {
        const outcome = state > 0 && random(12) === 0 ? ["win", "win", "lose"][random(3)] : "";
        return [
          `é ${state}`,
          `${1 + random(6)}.jpg`,
          ...controls.map(() => (outcome ? "" : `é ${random(states)}`)),
          outcome,
          random(100) / 10,
          random(100) / 10,
        ];
      });
      importTable(
        workspace,
        "game",
        [["state", "frame", ...controls.map((name) => `on_${name}`), "outcome", "x", "z"], ...rows],
        [30, 120][seed % 2],
      );
      const range = (least = random(100)) => `[${least / 10}, ${(least + random(8)) / 10}]`;
      const pickups = Array.from({ length: 25 }, (_, at) => {
        const sprite = `sprite = "coin_%d.png"\npath = { by = "z", keys = [[${random(5)}, 0.2, 0.${random(10)}, 0.1], [9, 0.${random(10)}, 0.8, 0.3]] }`;
        return `[[pickups]]\nwhere = { x = ${range()}, z = ${range()} }\nadd = { coins = ${random(6) - 1}, life = ${random(3) - 1} }\n${at < 6 ? sprite : ""}\n`;
      });
      workspace.write(
        "rules.toml",
        `[tallies.coins]\nscore = true\n[tallies.life]\nstart = 2\nmax = 3\nat_zero = "lose"\n${pickups.join("")}`,
      );
      workspace.run("rules", "game.muto", "rules.toml", "--force");
      workspace.run("publish", "game.muto", "-o", "a b/site", "--force", "--draft");
      const run = await compare(
        workspace,
        page,
        address,
        "game.muto",
        randomControls(controls, random, 1 + random(12)),
      );
      const mean = await difference(
        page,
        (await page.screenshot()).toString("base64"),
        replayed(workspace, run.states.length - 1),
      );
      assert.ok(mean < TOLERANCE, `seed ${seed} differs by ${mean}`);
      await page.keyboard.press("Enter");
      assert.equal(
        await page.textContent("h1"),
        { win: "You win", lose: "You lose", null: "The end" }[run.outcome],
      );
      outcomes.add(run.outcome);
    }
    assert.equal(outcomes.size, 3);
  },
);

browserTest(
  "a controls file is read as people save it, and its faults are named",
  async (workspace, newPage) => {
    const [pack, page] = [`${FIXTURES}/format-1.muto`, await newPage()];
    workspace.run("publish", pack, "-o", "a b/site", "--draft");
    const address = await workspace.python();
    await compare(
      workspace,
      page,
      address,
      pack,
      Buffer.from("\ufeff# starts at state number 1\r\n LEFT\t1 # go\r\nnone 0\rright", "utf16le"),
    );
    workspace.write("a b/site/bad.txt", "none\n<b>jump 3");
    for (const [name, message] of [
      ["bad.txt", 'line 2: "<b>jump 3" is not a control'],
      ["absent.txt", "error 404"],
      ["http://127.0.0.1:1/a", "not on this site"],
    ]) {
      await page.goto(`${address}/a b/site/?controls=${name}`);
      await page.getByText(message).waitFor();
    }
  },
);
