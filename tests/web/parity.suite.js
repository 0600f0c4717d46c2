// Holds the browser player to the native one.

import assert from "node:assert/strict";

import { browserTest, ffmpeg, importTable, publishedFixture, served, tallies } from "./harness.js";
import { recordPictures, replayedPicture } from "./pictures.js";
import { screen, until } from "./simulation.js";
import { FIXTURES, log, randomNumbers } from "./support.js";

/** The bounds on the mean difference in a colour channel, over a picture and over any tile of it. */
const TOLERANCE = 3;
const TILE_TOLERANCE = 16;
/** The rows of a picture below those in which `replay` draws tallies and captions. A browser's lie over the canvas. */
const BELOW_PANELS = { from: 1 / 6 };
/** The rows above those in which `replay` draws one row of prompts. */
const ABOVE_PROMPTS = { to: 2 / 3 };

let runs = 0;

function assertAlike({ mean, worstTile }, place) {
  assert.ok(mean < TOLERANCE, `${place} differs by ${mean}`);
  assert.ok(worstTile < TILE_TOLERANCE, `a tile of ${place} differs by ${worstTile}`);
}

function randomControls(controls, random, spans) {
  return Array.from(
    { length: spans },
    () => `${controls[random(controls.length)]} ${1 + random(4)}\n`,
  ).join("");
}

/** Writes a controls file under a new name, which no cache can know, and has `replay` play it into "out". */
function replay(workspace, pack, controls) {
  const name = `run${runs++}.txt`;
  workspace.write(`a b/site/${name}`, controls);
  const words = ["--controls", `a b/site/${name}`, "--json", "--frames", "out", "--no-subtitles"];
  return { name, ...JSON.parse(workspace.run("replay", pack, ...words, "--force")) };
}

/** Plays the controls in both players, and returns what `replay` gave. The page must be recording pictures. */
async function compare(workspace, page, address, pack, controls) {
  const replayed = replay(workspace, pack, controls);
  await page.goto(`${address}/a b/site/?controls=${replayed.name}`);
  await screen(page, "ended");
  await until(page, () => window.drawnQuality === "best");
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

/** Measures the page's picture of each state against `replay`'s. */
function measure(workspace, page, states, rows = {}) {
  const pngs = states.map((_, tick) => replayedPicture(workspace, tick));
  const measureAll = async ({ pngs, rows }) => {
    const { decode, difference, brightMiddle } = window.pictureTools;
    const replayed = await Promise.all(pngs.map(decode));
    return window.pictures.map(({ pixels, quality, words }, tick) => ({
      quality,
      words,
      ...difference(pixels, replayed[tick], rows),
      offset: brightMiddle(pixels) - brightMiddle(replayed[tick]),
    }));
  };
  return page.evaluate(measureAll, { pngs, rows });
}

const WEBKIT = { userAgent: "Mozilla/5.0 AppleWebKit/605.1.15 Version/17.0 Safari/605.1.15" };
const PACKS = ["format-1", "tabulated-1", "story-1", "patches-2", "lattice-3", "rules-4"];

for (const [name, options] of [...PACKS.map((name) => [name]), ["patches-2", WEBKIT]]) {
  browserTest(
    `${name} has the states and pictures of replay, in a sub-folder of Python's server${options ? ", with bitmaps copied as for WebKit" : ""}`,
    async (_, newPage) => {
      const pack = `${FIXTURES}/${name}.muto`;
      const random = randomNumbers(1);
      const workspace = publishedFixture(name);
      const page = await newPage(options);
      const { controls } = JSON.parse(workspace.run("info", pack, "--json"));
      const address = await served(workspace, "python");
      await recordPictures(page);
      const hasRules = name === "rules-4";
      const controlsFiles = [0, 1].map(() => randomControls(controls, random, 12));
      // This run sees the sprite through its animation, and goes on after taking it.
      if (hasRules) controlsFiles.push("none 20");
      let compared = 0;
      for (const controlsFile of controlsFiles) {
        const { states } = await compare(workspace, page, address, pack, controlsFile);
        const pictures = await measure(workspace, page, states, hasRules ? BELOW_PANELS : {});
        for (const [tick, picture] of pictures.entries()) {
          if (picture.quality === "best") assertAlike(picture, `tick ${tick}`);
          compared += Number(picture.quality === "best");
        }
      }
      assert.ok(compared > 0);
    },
  );
}

browserTest(
  "a story has the states of replay, its clip's pixels, and as text the words that replay draws",
  async (workspace, newPage) => {
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=640x360 -frames:v 1 a.png");
    workspace.write(
      "story.toml",
      `start = "hall"
      controls = ["none", "left", "right"]
      fps = 10
      flags.key = false
      [scenes.hall]
      clip = "a.png"
      seconds = 0.4
      next = "ask"
      choices = [
        { control = "left", prompt = "Hide", from = 0.1, deferred = true, goto = "ask" },
        { control = "right", prompt = "Unlock", if = "key", goto = "out" },
      ]
      [scenes.ask]
      text = "Which way?"
      seconds = 0.3
      loop = true
      choices = [{ control = "left", prompt = "Back", goto = "hall" }, { control = "right", from = 0.1, goto = "out" }]
      [scenes.out]
      clip = "a.png"
      seconds = 0.1
      outcome = "win"`,
    );
    workspace.run("story", "story.toml", "-o", "story.muto");
    workspace.run("publish", "story.muto", "-o", "a b/site");
    const page = await newPage();
    await recordPictures(page);
    const address = await served(workspace, "python");
    const { states } = await compare(
      workspace,
      page,
      address,
      "story.muto",
      "none\nleft\nnone 3\nright",
    );
    const whole = await measure(workspace, page, states);
    const above = await measure(workspace, page, states, ABOVE_PROMPTS);
    assert.deepEqual(
      whole.map((picture) => picture.words),
      [
        [],
        ["Hide: open"],
        ["Hide: taken"],
        ["Hide: taken"],
        ["Which way?", "Back: open", "right: closed"],
        ["Which way?", "Back: open", "right: open"],
        [],
      ],
    );
    for (const [tick, { words, worstTile, quality }] of whole.entries()) {
      assert.equal(quality, "best");
      // Words are not in the canvas, so `replay`'s picture differs from it just when there are some.
      assert.equal(worstTile >= TILE_TOLERANCE, words.length > 0, `tick ${tick}: ${worstTile}`);
      if (!states[tick].startsWith("ask:")) assertAlike(above[tick], `tick ${tick}`);
    }
  },
);

browserTest(
  "a lattice's patches are nudged into place, in the smaller tier too",
  async (_, newPage) => {
    const pack = `${FIXTURES}/lattice-3.muto`;
    const workspace = publishedFixture("lattice-3");
    const { controls } = JSON.parse(workspace.run("info", pack, "--json"));
    const run = replay(workspace, pack, randomControls(controls, randomNumbers(5), 10));
    const page = await newPage();
    await recordPictures(page);
    const [best] = workspace.firstIndex("a b/site").files.tiers;
    for (const [quality, withheld] of [
      ["best", []],
      ["small", [...best.frames, ...best.layers.flat()]],
    ]) {
      const address = await workspace.withholding(withheld);
      await page.goto(`${address}/a%20b/site/?controls=${run.name}`);
      await screen(page, "ended");
      const pictures = await measure(workspace, page, run.states);
      assert.equal(pictures.at(-1).quality, quality);
      for (const [tick, picture] of pictures.entries()) {
        const bound = picture.quality === "best" ? 0.5 : 1;
        assert.ok(Math.abs(picture.offset) < bound, `${quality}, tick ${tick}: ${picture.offset}`);
      }
    }
  },
);

browserTest(
  "random packs with random rules end as replay's do, from an nginx that gzips and forbids inline script",
  async (workspace, newPage) => {
    ffmpeg(workspace, "-f lavfi -i testsrc2=s=640x360:r=2:d=3 -q:v 3 %d.jpg");
    ffmpeg(
      workspace,
      "-f lavfi -i testsrc=s=48x40:r=1:d=3 -vf format=rgba,colorchannelmixer=aa=0.8 coin_%d.png",
    );
    const page = await newPage();
    const address = await served(workspace, "nginx");
    const outcomes = new Set();
    await recordPictures(page, { keepsPixels: false });
    for (let seed = 0; seed < 10; seed++) {
      const random = randomNumbers(seed);
      const controls = ["none", "left", "fire 2", "Über"].slice(0, 2 + random(3));
      const states = 20 + random(40);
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
      workspace.run("publish", "game.muto", "-o", "a b/site", "--force", "--draft", "--no-video");
      const run = await compare(
        workspace,
        page,
        address,
        "game.muto",
        randomControls(controls, random, 1 + random(12)),
      );
      const pngs = [
        (await page.screenshot()).toString("base64"),
        replayedPicture(workspace, run.states.length - 1),
      ];
      const measureLast = async ({ pngs, rows }) => {
        const { decode, difference, canvas } = window.pictureTools;
        const [screenshot, replayed] = await Promise.all(pngs.map(decode));
        const { worstTile } = difference(canvas(), replayed, rows);
        return { mean: difference(screenshot, replayed).mean, worstTile };
      };
      assertAlike(await page.evaluate(measureLast, { pngs, rows: BELOW_PANELS }), `seed ${seed}`);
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
  async (_, newPage) => {
    const pack = `${FIXTURES}/format-1.muto`;
    const page = await newPage();
    const workspace = publishedFixture("format-1");
    const address = await served(workspace, "python");
    await recordPictures(page, { keepsPixels: false });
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
      await screen(page, "failed");
      await page.getByText(message).waitFor();
    }
  },
);
