// What the browser player sends to the speakers. Web Audio keeps its own clock, so these run in real time.

import assert from "node:assert/strict";

import { browserTest, ffmpeg, importTable, served } from "./harness.js";
import { PHONE, log, screen } from "./support.js";

const RATE = 48_000;

/** The samples of the left channel go to `window.heard`. */
async function listen(workspace, page) {
  workspace.write(
    "recorder.js",
    `registerProcessor("recorder", class extends AudioWorkletProcessor {
      process([[left]]) { if (left) this.port.postMessage(left); return true; }
    });`,
  );
  await page.addInitScript(() => {
    const { connect } = AudioNode.prototype;
    window.heard = [];
    AudioNode.prototype.connect = function (target) {
      if (target instanceof AudioDestinationNode) {
        window.audio = this.context;
        window.isListening = this.context.audioWorklet.addModule("../recorder.js").then(() => {
          const recorder = new AudioWorkletNode(this.context, "recorder", { numberOfOutputs: 0 });
          recorder.port.onmessage = ({ data }) => window.heard.push(...data);
          connect.call(this, recorder);
        });
      }
      return connect.call(this, target);
    };
  });
}

function showing(page, state) {
  return page.waitForFunction((state) => window.mutoscopeLog.at(-1)?.state === state, state);
}

/** Records from now. */
async function record(page, seconds) {
  await page.evaluate("heard.length = 0");
  await page.waitForFunction((count) => window.heard.length >= count, seconds * RATE);
  return JSON.parse(await page.evaluate("JSON.stringify(heard)")).slice(0, seconds * RATE);
}

function amplitudeAt(samples, hertz) {
  const sum = (wave) =>
    samples.reduce((sum, sample, at) => sum + sample * wave((2 * Math.PI * hertz * at) / RATE), 0);
  return (2 * Math.hypot(sum(Math.sin), sum(Math.cos))) / samples.length;
}

/** The largest step that a pure tone does not explain. */
function worstClick(samples, hertz) {
  const factor = 2 * Math.cos((2 * Math.PI * hertz) / RATE);
  return samples
    .slice(2)
    .reduce(
      (worst, sample, at) =>
        Math.max(worst, Math.abs(sample - factor * samples[at + 1] + samples[at])),
      0,
    );
}

browserTest(
  "sound starts on the first touch, a loop is seamless, and it all comes back after an interruption",
  async (workspace, newPage) => {
    // The loop is longer than a chunk, and is at its peak where it joins.
    for (const [name, hertz, seconds] of [
      ["hum", 400, 2.5],
      ["bell", 3000, 20],
      ["film", 1000, 30],
    ]) {
      ffmpeg(
        workspace,
        `-f lavfi -i aevalsrc=0.4*cos(2*PI*${hertz}*t):s=${RATE}:d=${seconds} ${name}.wav`,
      );
    }
    const film = Array.from({ length: 600 }, (_, at) => [
      `film${at}`,
      `film${(at + 1) % 600}`,
      "",
      "",
      at === 0 ? "bell.wav" : "",
      `film.wav@${5 + at / 30}`,
    ]);
    importTable(workspace, "game", [
      ["state", "on_none", "on_go", "loop_hum", "sound", "track"],
      ["start", "hum", "hum", 0.5, "", ""],
      ["hum", "hum", "film0", 0.5, "", ""],
      ...film,
    ]);
    workspace.run("publish", "game.muto", "-o", "site", "--draft");
    const page = await newPage({ ...PHONE, isRealTime: true });
    await listen(workspace, page);
    await page.goto(`${await served(workspace, "python")}/site/`);
    await page.getByRole("button", { name: "Play" }).tap();
    await screen(page, "ready");
    await page.evaluate("isListening");
    await page.keyboard.press("x");
    await showing(page, "hum");
    const hum = (await record(page, 4)).slice(RATE / 2);
    assert.ok(Math.abs(amplitudeAt(hum, 400) - 0.2) < 0.01, `${amplitudeAt(hum, 400)}`);
    assert.ok(worstClick(hum, 400) < 0.005, `${worstClick(hum, 400)}`);

    await page.touchscreen.tap(200, 600);
    await page.waitForFunction(() => window.mutoscopeLog.at(-1).state.startsWith("film"));
    await page.evaluate("audio.suspend()");
    const both = (await record(page, 1)).slice(RATE / 2);
    // In short stretches, since a track jumps back to its states if this machine is slow.
    const amplitude = (hertz) =>
      Math.max(
        ...[0, 1, 2, 3].map((at) => amplitudeAt(both.slice(4800 * at, 4800 * (at + 1)), hertz)),
      );
    assert.deepEqual(
      [400, 1000, 3000].map((hertz) => Math.round(20 * amplitude(hertz)) / 20),
      [0, 0.4, 0.4],
    );
    await page.getByRole("button", { name: "Pause" }).tap();
    assert.ok((await record(page, 0.6)).slice(RATE / 2).every((sample) => Math.abs(sample) < 1e-4));
  },
);

browserTest("the state that ends a long wait has its sound", async (workspace, newPage) => {
  ffmpeg(workspace, `-f lavfi -i aevalsrc=0.4*cos(2*PI*3000*t):s=${RATE}:d=20 bell.wav`);
  importTable(workspace, "game", [
    ["state", "on_none", "on_go", "sound"],
    ["before", "before", "bell", ""],
    ["bell", "after", "after", "bell.wav"],
    ["after", "after", "after", ""],
  ]);
  workspace.run("publish", "game.muto", "-o", "site", "--draft");
  const page = await newPage({ isRealTime: true });
  await listen(workspace, page);
  await page.goto(`${await served(workspace, "python")}/site/`);
  await page.getByRole("button", { name: "Play" }).click();
  await screen(page, "ready");
  await page.keyboard.press("x");
  await showing(page, "before");
  // A picture waits for a lost context as it does for the network.
  await page.evaluate(() => {
    const context = document.querySelector("canvas").getContext("webgl2");
    window.losing = context.getExtension("WEBGL_lose_context");
    dispatchEvent(new KeyboardEvent("keydown", { code: "Space" }));
    window.losing.loseContext();
  });
  await page.waitForSelector("#spinner:visible");
  assert.equal((await log(page)).at(-1).state, "before");
  await page.evaluate("losing.restoreContext()");
  await showing(page, "after");
  assert.ok(amplitudeAt((await record(page, 0.6)).slice(RATE / 2), 3000) > 0.3);
});
