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

/**
 * Records from now, until the last tenth of a second is as asked.
 * @param {import("playwright-core").Page} page
 * @param {"loud" | "silent"} level
 */
async function becomes(page, level) {
  await page.evaluate("heard.length = 0");
  await page.waitForFunction((level) => {
    const peak = Math.max(...window.heard.slice(-4800).map(Math.abs));
    return window.heard.length > 4800 && (level === "loud" ? peak > 0.15 : peak < 1e-4);
  }, level);
  await page.evaluate("heard.length = 0");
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
  await page.evaluate(async () => {
    const boot = document.querySelector("script[src$='boot.js']").src;
    const { Pictures } = (await import(new URL("app.js", boot).href)).modules["pictures.js"];
    const { picture } = Pictures.prototype;
    Pictures.prototype.picture = function (row, quality, isEarly) {
      const isWithheld = row.name === "bell" && !window.hasBell;
      return isWithheld ? undefined : picture.call(this, row, quality, isEarly);
    };
  });
  await page.keyboard.down("Space");
  await screen(page, "waiting");
  await page.waitForSelector("#spinner:visible");
  assert.equal((await log(page)).at(-1).state, "before");
  await page.evaluate("window.hasBell = true");
  await showing(page, "after");
  assert.ok(amplitudeAt((await record(page, 0.6)).slice(RATE / 2), 3000) > 0.3);
});

browserTest(
  "the menus' music loops, obeys the mute, outlasts a clock that stands, and gives way to a loss",
  async (workspace, newPage) => {
    ffmpeg(workspace, `-f lavfi -i aevalsrc=0.2*cos(2*PI*1000*t):s=${RATE}:d=2.25 theme.wav`);
    importTable(workspace, "game", [
      ["state", "on_none", "on_go", "x"],
      ["safe", "safe", "hurt", 0],
      ["hurt", "hurt", "hurt", 1],
    ]);
    const pickup = "[[pickups]]\nwhere = { x = [1, 1] }\nadd = { life = -1 }";
    workspace.write("rules.toml", `[tallies.life]\nstart = 1\nat_zero = "lose"\n${pickup}`);
    workspace.run("rules", "game.muto", "rules.toml");
    workspace.write("game.toml", 'title = "Tune"\nmusic = "theme.wav"\nlevels = ["game.muto"]');
    workspace.run("publish", "game.toml", "-o", "site", "--draft");
    const page = await newPage({ isRealTime: true });
    await listen(workspace, page);
    await page.addInitScript(() => (navigator.audioSession = { type: "auto" }));
    await page.goto(`${await served(workspace, "python")}/site/`);
    await page.keyboard.press("x");
    await becomes(page, "loud");
    const music = (await record(page, 2.75)).slice(RATE / 4);
    assert.ok(Math.abs(amplitudeAt(music, 1000) - 0.2) < 0.01, `${amplitudeAt(music, 1000)}`);
    assert.ok(worstClick(music, 1000) < 0.005, `${worstClick(music, 1000)}`);

    for (const { session, level } of [
      { session: "auto", level: "silent" },
      { session: "playback", level: "loud" },
    ]) {
      await page.getByRole("button", { name: "Sound" }).click();
      await becomes(page, level);
      assert.equal(await page.evaluate("navigator.audioSession.type"), session);
    }

    await page.evaluate(() => {
      window.first = window.audio;
      Object.defineProperty(window.audio, "currentTime", { value: window.audio.currentTime });
    });
    await page.waitForFunction("audio !== first && first.state === 'closed'");
    await becomes(page, "loud");

    await page.getByRole("button", { name: "Play" }).click();
    await screen(page, "ready");
    await becomes(page, "silent");
    await page.keyboard.press("Space");
    await screen(page, "result");
    await page.waitForFunction(() => window.heard.some((sample) => sample > 0.1));
    await page.waitForFunction("heard.slice(-4800).every((sample) => Math.abs(sample) < 1e-4)");
    const heard = JSON.parse(await page.evaluate("JSON.stringify(heard)"));
    const loss = heard.slice(heard.findIndex((sample) => sample > 0.1));
    // The tone starts at 330 Hz, and has fallen by an octave after 0.35 s.
    const around = (/** @type {number} */ seconds) => loss.slice(seconds * RATE).slice(0, 1500);
    assert.ok(amplitudeAt(around(0), 320) > 0.15, `${amplitudeAt(around(0), 320)}`);
    assert.ok(amplitudeAt(around(0.33), 165) > 0.04, `${amplitudeAt(around(0.33), 165)}`);
  },
);
