// Walks a published graph by parts with the player's own modules and no browser, and holds it to `replay`.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { inflateSync } from "node:zlib";

import { ControlsFile } from "../../assets/web/controls-file.js";
import { Level, SAMPLE_RATE } from "../../assets/web/level.js";
import { decodeParts } from "../../assets/web/parts.js";
import { decodeFrameTable } from "../../assets/web/placing.js";
import { Session } from "../../assets/web/session.js";
import { Workspace, randomNumbers } from "./support.js";

const TICKS = 42;
/** Each sound holds one level: the loop in the left channel, and each short click in the right. */
const SOUNDS = {
  wind: "0.25|0",
  SECRET_high: "0.125|0",
  jump: "0|0.03",
  crash: "0|0.06",
  coin: "0|0.12",
};
const TALLIES = ["thin", "aloft", "lit", "landed", "passed"];

const workspace = new Workspace();
after(() => workspace.close());
for (const [name, levels] of Object.entries(SOUNDS)) {
  const source = `aevalsrc=${levels}:s=${SAMPLE_RATE}:d=0.02`;
  workspace.tool("ffmpeg", "-f", "lavfi", "-i", source, `${name}.wav`);
}
workspace.tool("ffmpeg", "-f", "lavfi", "-i", "color=s=8x8", "-frames:v", "1", "coin.png");
const game = ["python3", path.resolve(import.meta.dirname, "../cli/publish/gusts.py"), TICKS];
workspace.run(..."tabulate -o game.muto --budget 400 --frame-budget 3000 --".split(" "), ...game);
workspace.write("rules.toml", rules());
workspace.run("rules", "game.muto", "rules.toml");
workspace.run("publish", "game.muto", "-o", "site", "--draft");

/** Returns rules with pickups that are thinner than a step, or that span several parts, a jump or an open end. */
function rules() {
  const random = randomNumbers(2);
  const pickups = Array.from({ length: 2 * TICKS }, (_, at) => {
    const x = random(200) / 100 - 1;
    const y = at / 8;
    const places = {
      thin: `x = [${x}, ${x + 0.03}], y = [${y}, ${y + 0.4}]`,
      aloft: `x = [${x - 0.3}, ${x + 0.3}], hop = [0.3, 0.4], y = [${y}, ${y + 0.6}]`,
      lit: `lamp = 1, x = [${x}, inf], y = [${y + 0.01}, ${y + 0.3}]`,
      landed: `air = [0.04, 0.05], y = [${y}, ${y + 0.5}]`,
      passed: `y = [${y - 1}, inf]`,
    };
    const tally = TALLIES[at % TALLIES.length];
    const sound = tally === "aloft" ? 'sound = "coin.wav"' : "";
    return `[[pickups]]\nwhere = { ${places[tally]} }\nadd = { ${tally} = ${at + 1} }\n${sound}`;
  });
  // The paths' many keys are what makes so short a level need several chunks.
  const sprites = Array.from({ length: TICKS }, (_, tick) => {
    const keys = Array.from({ length: 200 }, (_, at) => [
      (tick + at / 100) / 4,
      at / 200,
      0.5,
      0.1,
    ]);
    const path = `{ by = "y", keys = ${JSON.stringify(keys)} }`;
    return `[[pickups]]\nwhere = { y = ${tick / 4} }\nsprite = "coin.png"\npath = ${path}`;
  });
  return [...TALLIES.map((name) => `[tallies.${name}]`), ...pickups, ...sprites].join("\n");
}

/** Returns the site's level, whose files arrive and are decoded at once. */
function openLevel() {
  const items = ({ name }) => {
    const bytes = inflateSync(fs.readFileSync(workspace.path(`site/${name}`)));
    let end = 4 + 4 * bytes.readUInt32LE(0);
    return Array.from({ length: bytes.readUInt32LE(0) }, (_, item) =>
      bytes.subarray(end, (end += bytes.readUInt32LE(4 + 4 * item))),
    );
  };
  const jobs = { parts: decodeParts, frameTable: decodeFrameTable };
  const decoded = {};
  const get = (job, key, input) => (decoded[key] ??= jobs[job](input()));
  return new Level(workspace.firstIndex("site"), { downloads: { items }, decoder: { get } });
}

/** Plays a controls file, and returns what `replay` would print, and each tick's level in both channels. */
function play(level, controls) {
  const { index } = level;
  const session = new Session(index, new ControlsFile(controls, index));
  const peakOf = (sound) => index.sounds[sound].peak;
  const states = [];
  const levels = [];
  for (let from = level.row(session.state); !session.isOver;) {
    const { control, state } = session.steer(from);
    const row = level.row(state);
    const clicks = [...row.shots, ...session.enter(row, from.pickups(control))];
    const loop = row.gain(0) * peakOf(index.loops[0]);
    levels.push({ loop, clicks: clicks.reduce((sum, sound) => sum + peakOf(sound), 0) });
    states.push(row.name);
    from = row;
  }
  const counts = index.tallies.map(({ name }, at) => [name, session.run.counts[at]]);
  const tallies = Object.fromEntries(counts);
  return { result: { states, outcome: session.outcome, ending: null, tallies }, levels };
}

function randomControls(controls, random) {
  const span = () => `${controls[random(controls.length)]} ${1 + random(6)}`;
  return Array.from({ length: TICKS }, span).join("\n");
}

function replay(controls, ...options) {
  workspace.write("run.txt", controls);
  const words = ["replay", "game.muto", "--controls", "run.txt", "--json", "--force"];
  return JSON.parse(workspace.run(...words, ...options));
}

test("runs through several chunks have the states, outcomes and tallies of replay", () => {
  const level = openLevel();
  const { controls, files } = level.index;
  assert.ok(files.graph.length > 1 && files.frameTables.length > 1);
  const random = randomNumbers(1);
  const results = Array.from({ length: 30 }, () => {
    const text = randomControls(controls, random);
    const { result } = play(level, text);
    assert.deepEqual(result, replay(text));
    return result;
  });
  assert.deepEqual(new Set(results.map(({ outcome }) => outcome)), new Set(["win", "lose"]));
  for (const name of TALLIES)
    assert.ok(
      results.some(({ tallies }) => tallies[name] > 0),
      name,
    );
});

test("a sprite is in view on both sides of the border between two chunks", () => {
  const level = openLevel();
  for (let row = level.row(0), tick = 0; !row.outcome; row = level.row(row.next(0)), tick++) {
    const across = row.sprites.map(({ place }) => Number(place[0].toFixed(3)));
    assert.deepEqual(across, tick === 0 ? [0] : [0.5, 0], `tick ${tick}`);
  }
});

test("a run may start at any state that another has reached", () => {
  const level = openLevel();
  const random = randomNumbers(3);
  const { states } = replay(randomControls(level.index.controls, random));
  for (const state of [states[1], states[states.length >> 1], states.at(-1)]) {
    const text = `# starts at state number ${state}\n${randomControls(level.index.controls, random)}`;
    assert.deepEqual(play(level, text).result, replay(text));
  }
});

test("each tick has the one-shot sounds and the loop's gain of replay", () => {
  const level = openLevel();
  const random = randomNumbers(4);
  const heard = new Set();
  const wanted = ["loop", "0.03", "0.06", "0.12"];
  // Few random runs crash, so more are played until every sound has been heard.
  for (let run = 0; run < 6 || (run < 60 && !wanted.every((it) => heard.has(it))); run++) {
    const text = randomControls(level.index.controls, random);
    replay(text, "--audio", "run.wav");
    const wav = fs.readFileSync(workspace.path("run.wav"));
    const first = wav.indexOf("data") + 8;
    const sample = (ticks, channel) =>
      wav.readInt16LE(first + 4 * Math.round((ticks * SAMPLE_RATE) / 30) + 2 * channel) / 32768;
    const { levels } = play(level, text);
    for (const [tick, { loop, clicks }] of levels.entries()) {
      // A loop's gain has ended its glide near the end of the tick.
      assert.ok(Math.abs(sample(tick + 0.95, 0) - loop) < 1e-3, `the loop of tick ${tick}`);
      assert.ok(Math.abs(sample(tick + 0.3, 1) - clicks) < 1e-3, `the clicks of tick ${tick}`);
      heard.add(clicks.toFixed(2)).add(loop > 0.1 ? "loop" : "");
    }
  }
  for (const sound of wanted) assert.ok(heard.has(sound), sound);
});
