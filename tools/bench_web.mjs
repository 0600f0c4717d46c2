#!/usr/bin/env node
// @ts-check
// Publishes a pack, and plays winning runs with random steering in Chromium over slowed links, each
// with a cold cache. The player is told the controls one tick at a time, as a user would give them.
//
//   tools/check-web --install && tools/bench_web.mjs PACK [RUNS] [MBIT/S...]

import path from "node:path";

import {
  Workspace,
  launch,
  log,
  randomNumbers,
  screen,
  throttle,
  watchQuality,
} from "../tests/web/support.js";

const LATENCY_MS = 150;
const [pack, runs = "3", ...speeds] = process.argv.slice(2);
const workspace = new Workspace();

/**
 * Writes a winning controls file, by holding random controls for random times and taking back whatever loses.
 * @param {string[]} controls
 * @param {number} seed
 */
function randomWin(controls, seed) {
  const random = randomNumbers(seed);
  const spans = /** @type {string[]} */ ([]);
  for (let losses = 0; ;) {
    spans.push(`${controls[random(controls.length)]} ${2 + random(12)}\n`);
    workspace.write(`site/run${seed}.txt`, spans.join(""));
    const replay = ["replay", path.resolve(pack), "--controls", `site/run${seed}.txt`, "--json"];
    const { outcome } = JSON.parse(workspace.run(...replay));
    if (outcome === "win") return `run${seed}.txt`;
    if (outcome) spans.length -= 1 + random(Math.min(spans.length, 2 + (++losses >> 4)));
  }
}

/** Runs in the page, and notes when play began and how many refreshes showed each quality. */
function watch() {
  const seen = { playableMs: 0, qualities: /** @type {Record<string, number>} */ ({}) };
  performance.setResourceTimingBufferSize(10_000);
  Object.assign(window, { seen });
  const note = () => {
    requestAnimationFrame(note);
    if (document.body?.dataset.screen !== "playing") return;
    const quality = String(Reflect.get(window, "drawnQuality"));
    seen.playableMs ||= performance.now();
    seen.qualities[quality] = (seen.qualities[quality] ?? 0) + 1;
  };
  note();
}

const browser = await launch();
try {
  const started = performance.now();
  const site = JSON.parse(workspace.run("publish", path.resolve(pack), "-o", "site", "--json"));
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  console.log(`${site.files} files and ${site.bytes} bytes, published in ${seconds} s`);
  const { graph_bytes, frame_table_bytes, tiers } = site.levels[0];
  console.log(
    `The graph takes ${graph_bytes} bytes, and its tables of frames ${frame_table_bytes}`,
  );
  console.table(tiers);
  const { controls, fps } = JSON.parse(workspace.run("info", path.resolve(pack), "--json"));
  const files = Array.from({ length: Number(runs) }, (_, seed) => randomWin(controls, seed));
  const address = await workspace.nginx("off");
  const rows = /** @type {object[]} */ ([]);
  for (const megabits of speeds.length > 0 ? speeds.map(Number) : [1000, 25, 8]) {
    for (const file of files) {
      const page = await browser.newPage({ viewport: { width: 640, height: 360 } });
      await throttle(page, megabits, LATENCY_MS);
      await page.addInitScript(watchQuality);
      await page.addInitScript(watch);
      await page.goto(`${address}/site/?controls=${file}`);
      await screen(page, "ended");
      /** @type {{ shown_ms: number, late: number }[]} */
      const shown = await log(page);
      const { playableMs, qualities, bytes } = await page.evaluate(
        `({ ...seen, bytes: performance.getEntriesByType("resource").reduce((sum, file) => sum + file.encodedBodySize, 0) })`,
      );
      // A stall is any wait of over three ticks, whether for the network or for this machine.
      const gaps = shown.slice(1).map((row, at) => row.shown_ms - shown[at].shown_ms);
      const stalls = gaps.filter((gap) => gap > 3000 / Number(fps));
      const all = Object.values(qualities).reduce((sum, count) => sum + count);
      const share = (/** @type {string} */ name) =>
        Math.round((100 * (qualities[name] ?? 0)) / all);
      rows.push({
        megabits,
        playableMs: Math.round(playableMs),
        stalls: stalls.length,
        stalledMs: Math.round(stalls.reduce((sum, gap) => sum + gap, 0)),
        late: shown.filter((row) => row.late).length,
        pace: Number(
          (((1000 / Number(fps)) * gaps.length) / gaps.reduce((sum, gap) => sum + gap)).toFixed(2),
        ),
        "best/mixed/small %": ["best", "mixed", "small"].map(share).join("/"),
        MB: Math.round(bytes / 1e6),
      });
      await page.close();
    }
  }
  console.table(rows);
} finally {
  await browser.close();
  workspace.close();
}
