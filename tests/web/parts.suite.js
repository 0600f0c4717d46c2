// A game that is stored by parts, in the browser. parts.test.js holds its states and sounds to `replay` on many runs.

import assert from "node:assert/strict";
import fs from "node:fs";

import { browserTest, served, shared, tallies } from "./harness.js";
import { play, recordingPage, unnoticedFaults } from "./layers.compare.js";
import { GAME, SIZE, render, spriteRules } from "./layers.support.js";
import { choose } from "./screens.support.js";
import { lastShown, screen } from "./simulation.js";
import { log } from "./support.js";

const RUNS = {
  right: "right 3\nright+jump 1\nright 2\nnone 4",
  left: "left 6\nleft+jump 1\nnone 3",
  weaving: "left 3\nright 5\nnone 2",
};
/** A pickup on the left, whose sprite moves with the hero until he takes it, and has another path while he is aloft. */
const LURE = `[[pickups]]
where = { x = [-21, -20] }
sprite = "yellow.png"
path = [
  { by = "hop", where = { hop = [1, inf] }, keys = [[0, 0.2, 0.3, 0.17], [20, 0.1, 0.2, 0.25]] },
  { by = "x", keys = [[-40, 0.1, 0.5, 0.2], [0, 0.2, 0.2, 0.17], [30, 0.3, 0.3, 0.22]] },
]
`;

function gameByParts() {
  return shared("parts", (workspace) => {
    const tabulate = "tabulate -o game.muto -j 1 --budget 1000 --frame-budget 100 --";
    workspace.run(...tabulate.split(" "), ...GAME, "parts");
    render(workspace, "", "parts");
    workspace.write("rules.toml", spriteRules(workspace) + LURE);
    workspace.run("rules", "game.muto", "rules.toml");
    publish(workspace);
  });
}

function publish(workspace, ...options) {
  workspace.run("publish", "game.muto", "-o", "site", "--no-video", ...options);
  assert.ok(workspace.firstIndex("site").parts);
  for (const [name, controls] of Object.entries(RUNS))
    workspace.write(`site/${name}.txt`, controls);
}

function copyOfGame(workspace) {
  fs.cpSync(gameByParts().path("game.muto"), workspace.path("game.muto"), { recursive: true });
}

browserTest(
  "a game by parts has the layers and sprites of replay in each quality, and a fault in any would show",
  async (_, newPage) => {
    const workspace = gameByParts();
    const page = await recordingPage(newPage, { viewport: SIZE });
    const [plates, depths] = workspace.firstIndex("site").files.tiers[0].layers;
    for (const [quality, withheld] of Object.entries({ best: [], small: [...plates, ...depths] })) {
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
  "a game by parts has the nudged patches of replay, in a view that follows its variables",
  async (workspace, newPage) => {
    copyOfGame(workspace);
    workspace.run("tier", "drop", "game.muto", "--tier", "main", "--force");
    render(workspace, "--where air=0", "parts", "no-figure", "flat");
    const view = '\n[view]\nshape = "4:3"\nacross = { x = [-64, 64] }\n';
    fs.appendFileSync(workspace.path("game.muto/manifest.toml"), view);
    publish(workspace, "--draft");
    const page = await recordingPage(newPage, { viewport: { width: 192, height: 144 } });
    const address = await served(workspace, "python");
    await play(page, address, { workspace, run: "weaving", screenSize: "192x144" });
    const shifts = await page.evaluate(() => window.pictures.map(({ scene }) => scene.shift[0]));
    assert.ok(Math.max(...shifts.map(Math.abs)) > 2 / SIZE.width, `${shifts}`);
  },
);

browserTest(
  "a run of a game by parts is saved, goes on after a reload, and is rewound with its tallies",
  async (workspace, newPage) => {
    copyOfGame(workspace);
    const pickup = "[[pickups]]\nwhere = { x = [-3.1, -3], y = [0, 5] }\nadd = { coins = 2 }";
    workspace.write("rules.toml", `[tallies.coins]\n${pickup}`);
    workspace.run("rules", "game.muto", "rules.toml", "--force");
    publish(workspace);
    const page = await newPage();
    await page.goto(`${await served(workspace, "python")}/site/`);
    await choose(page, "Play", "ready");
    await page.keyboard.down("ArrowLeft");
    await page.keyboard.down("Space");
    await lastShown(page, { tick: 5 });
    await page.keyboard.press("Escape");
    await screen(page, "paused");
    const before = await log(page);
    assert.equal(before.at(-1).control, "left+jump");
    await page.reload();
    await choose(page, "Continue", "result");
    const rows = [...before, ...(await log(page))];
    workspace.write(
      "run.txt",
      rows
        .slice(1)
        .map((row) => `${row.control}\n`)
        .join(""),
    );
    const replayed = JSON.parse(
      workspace.run("replay", "game.muto", "--controls", "run.txt", "--json"),
    );
    assert.deepEqual(
      rows.map((row) => row.state),
      replayed.states,
    );
    assert.deepEqual([await tallies(page), replayed.tallies], [{ coins: 2 }, { coins: 2 }]);
    await choose(page, "Rewind", "playing");
    assert.deepEqual(await tallies(page), { coins: 0 });
    await screen(page, "result");
  },
);
