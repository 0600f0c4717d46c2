#!/usr/bin/env node
// @ts-check
// Publishes a pack, and plays winning runs with random steering in Chromium over slowed links, each with a cold
// cache. The player is told the controls one tick at a time, as a user would give them.
//
//   tools/check-web --install && tools/bench_web.mjs PACK [--runs N] [--link MBIT/S]... [--site FOLDER]
//
// --site plays a site that has been published from the pack already. --no-drawing decodes every picture and draws
// none. A machine with no GPU then keeps the game's pace, which asks more of the link.

import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";

import {
  Workspace,
  launchLean,
  log,
  randomNumbers,
  throttle,
  watchQuality,
} from "../tests/web/support.js";

const LATENCY_MS = 150;
const SAMPLING_MS = 3000;
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "2" },
    link: { type: "string", multiple: true, default: ["25", "10"] },
    site: { type: "string" },
    "no-drawing": { type: "boolean", default: false },
  },
});
const pack = path.resolve(positionals[0]);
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
    const replay = ["replay", pack, "--controls", `site/run${seed}.txt`, "--json"];
    const { outcome } = JSON.parse(workspace.run(...replay));
    if (outcome === "win") return `run${seed}.txt`;
    if (outcome) spans.length -= 1 + random(Math.min(spans.length, 2 + (++losses >> 4)));
  }
}

/**
 * Runs in the page. It notes when play began, the quality of each tick, and each wait for the network: a time in
 * which the tick that was due had no row or no picture in any quality.
 * @param {boolean} skipsDrawing
 */
function watch(skipsDrawing) {
  const seen = { playableMs: 0, waits: 0, waitedMs: 0, qualities: /** @type {string[]} */ ([]) };
  performance.setResourceTimingBufferSize(10_000);
  Object.assign(window, { seen });
  addEventListener("DOMContentLoaded", async () => {
    const boot = document.querySelector("script[src$='boot.js']")?.getAttribute("src") ?? "";
    const { modules } = await import(new URL("app.js", new URL(boot, location.href)).href);
    const { prototype } = modules["playback.js"].Playback;
    const { advance } = prototype;
    if (skipsDrawing) modules["gpu.js"].Gpu.prototype.fill = () => {};
    let lastWait = 0;
    prototype.advance = function (/** @type {number} */ now) {
      advance.call(this, now);
      const { length } = Reflect.get(window, "mutoscopeLog");
      if (length === 0) return;
      seen.playableMs ||= now;
      while (seen.qualities.length < length)
        seen.qualities.push(Reflect.get(window, "drawnQuality"));
      const row = this.level.row(this.session.state);
      const hasStepped = this.row?.state !== this.session.state;
      const lacksFile = !hasStepped || !row || this.level.pictures.qualities(row).length === 0;
      const isWaiting = this.waitingSince !== null && lacksFile;
      seen.waits += Number(isWaiting && lastWait === 0);
      seen.waitedMs += lastWait && now - lastWait;
      lastWait = isWaiting ? now : 0;
    };
  });
}

/**
 * Returns the megabytes that the browser's processes hold, with each shared page counted once.
 * @param {Awaited<ReturnType<typeof browser.newBrowserCDPSession>>} session
 */
async function memoryOf(session) {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const reads = processInfo.map(({ id }) =>
    // A process may have ended meanwhile.
    fs.promises.readFile(`/proc/${id}/smaps_rollup`, "utf8").catch(() => ""),
  );
  const kilobytes = (await Promise.all(reads)).map((it) =>
    Number(it.match(/Pss: +(\d+)/)?.[1] ?? 0),
  );
  return kilobytes.reduce((sum, own) => sum + own) / 1000;
}

/**
 * Returns the megabytes of a page's own objects and buffers, once its garbage is collected.
 * @param {Awaited<ReturnType<typeof browser.newPage>>} page
 */
async function heapOf(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await session.send("Runtime.getHeapUsage");
  return (usedSize + backingStorageSize) / 1e6;
}

function publish() {
  if (options.site) return fs.cpSync(options.site, workspace.path("site"), { recursive: true });
  const started = performance.now();
  const site = JSON.parse(workspace.run("publish", pack, "-o", "site", "--json"));
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  const [{ graph_bytes, frame_table_bytes, video, tiers }] = site.levels;
  console.log(`${site.files} files and ${site.bytes} bytes, published in ${seconds} s`);
  console.log(
    `The graph takes ${graph_bytes} bytes, and its tables of frames ${frame_table_bytes}`,
  );
  console.table([...video, ...tiers]);
}

const browser = await launchLean();
try {
  publish();
  const { controls, fps } = JSON.parse(workspace.run("info", pack, "--json"));
  const [width, height] = workspace.firstIndex("site").files.tiers[0].size;
  const files = Array.from({ length: Number(options.runs) }, (_, seed) =>
    randomWin(controls, seed),
  );
  const address = await workspace.nginx("off");
  const session = await browser.newBrowserCDPSession();
  const rows = /** @type {object[]} */ ([]);
  for (const megabits of options.link.map(Number)) {
    for (const file of files) {
      const page = await browser.newPage({ viewport: { width, height } });
      await throttle(page, megabits, LATENCY_MS);
      await page.addInitScript(watchQuality);
      await page.addInitScript(watch, options["no-drawing"]);
      const memory = /** @type {number[]} */ ([]);
      const sampling = setInterval(async () => memory.push(await memoryOf(session)), SAMPLING_MS);
      await page.goto(`${address}/site/?controls=${file}`);
      await page.waitForSelector("body[data-screen=ended]", { state: "attached", timeout: 0 });
      clearInterval(sampling);
      /** @type {{ shown_ms: number, late: number }[]} */
      const shown = await log(page);
      /** @type {{ playableMs: number, waits: number, waitedMs: number, qualities: string[], bytes: number }} */
      const { playableMs, waits, waitedMs, qualities, bytes } = await page.evaluate(
        `({ ...seen, bytes: performance.getEntriesByType("resource").reduce((sum, file) => sum + file.encodedBodySize, 0) })`,
      );
      const share = (/** @type {string} */ name) =>
        `${name}: ${Math.round((100 * qualities.filter((it) => it === name).length) / qualities.length)}%`;
      const seconds = (shown[shown.length - 1].shown_ms - shown[0].shown_ms) / 1000;
      rows.push({
        megabits,
        playableMs: Math.round(playableMs),
        waits,
        waitedMs: Math.round(waitedMs),
        late: `${shown.filter((row) => row.late).length} of ${shown.length}`,
        pace: Number(((shown.length - 1) / Number(fps) / seconds).toFixed(2)),
        widths: [...new Set(qualities)].map(share).join(", "),
        MB: Number((bytes / 1e6).toFixed(2)),
        mostMemoryMB: Math.round(Math.max(...memory)),
        lastHeapMB: Math.round(await heapOf(page)),
      });
      await page.close();
    }
  }
  console.table(rows);
} finally {
  await browser.close();
  workspace.close();
}
