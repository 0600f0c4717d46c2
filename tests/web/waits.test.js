// What is fetched and what the user is told, on a simulated clock and link, for a film of 400 MB.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { Downloads } from "../../assets/web/downloads.js";
import { Level } from "../../assets/web/level.js";
import { Music } from "../../assets/web/music.js";
import { Planner } from "../../assets/web/planner.js";
import { describeWait } from "../../assets/web/waits.js";
import { ENGLISH } from "./english.js";

/** @import { TestContext } from "node:test" */

/** The simulation's step, which is also one tick of the film. */
const STEP_MS = 100;
const SECONDS = 200;
const PART_BYTES = 50_000;
const PART = new Uint8Array(PART_BYTES);

/**
 * Returns a series with one file for each second of the film.
 * @param {string} name
 * @param {number} bytes
 * @param {boolean} isUsual True if a simulated run needed the files
 */
function series(name, bytes, isUsual) {
  return Array.from({ length: SECONDS }, (_, at) => ({
    name: `${name} ${at}`,
    first: 10 * at,
    bytes,
    tick: isUsual ? 10 * at : null,
  }));
}

/** A link, a planner, and a run that enters a state on each step for which its picture has arrived. */
class Player {
  now = 1000;
  state = 0;
  isRunning = false;
  /** @type {number | null} */
  waitingSince = null;
  /** The parts that the link brings on each step, for the oldest request first. */
  parts = Infinity;
  /** @type {{ name: string, left: number, stream: ReadableStreamDefaultController }[]} */
  open = [];
  /** @type {string[]} */
  asked = [];
  navigator = { onLine: true };
  /** @type {Music | null} */
  music = null;
  #credit = 0;

  /**
   * @param {TestContext} context
   * @param {{ isUsual?: boolean }} film False if no simulated run has needed the film's pictures
   */
  constructor(context, { isUsual = true } = {}) {
    const tier = (/** @type {object[]} */ frames) => ({ size: [16, 9], frames, layers: [] });
    const tiers = [tier(series("best", 2e6, false)), tier(series("small", 400_000, isUsual))];
    const graph = [{ name: "graph", first: 0, bytes: PART_BYTES, tick: 0 }];
    const files = { graph, frameTables: [], soundChunks: [], images: [], tiers };
    const index = { fps: 10, controls: ["none"], files, sprites: [], loops: [], pickups: [] };
    const sizes = [...graph, ...tiers.flatMap(({ frames }) => frames)];
    const clock = { now: () => this.now };
    this.timers = context.mock.timers;
    this.timers.enable({ apis: ["setInterval"] });
    globalThis.addEventListener = () => {};
    Object.defineProperty(globalThis, "navigator", { value: this.navigator, configurable: true });
    globalThis.fetch = async (name, { signal }) =>
      this.#answer(name, sizes.find((file) => file.name === name)?.bytes ?? 200_000, signal);
    this.decoder = { call: async (_, bytes) => [bytes], get: (_, key, input) => input() };
    this.downloads = new Downloads(this.decoder, clock, () => {});
    this.level = new Level(index, this);
    const row = { gop: -1, shots: [], sprites: [], pickups: () => [] };
    this.level.row = (state) =>
      this.downloads.items(graph[0]) && {
        ...row,
        item: (_, part) => (part === 0 ? state : -1),
        next: () => state + 1,
      };
    this.planner = new Planner(this.level, this.downloads, clock);
    this.planner.reset();
  }

  get wait() {
    return describeWait({ downloads: this.downloads, playback: this, now: this.now });
  }

  /**
   * Steps until a condition holds, and returns the milliseconds that this took.
   * @param {() => unknown} isMet
   */
  async until(isMet) {
    const start = this.now;
    while (!isMet()) {
      assert.ok(this.now - start < 1000 * SECONDS, `never: ${isMet}`);
      await this.step();
    }
    return this.now - start;
  }

  async step() {
    this.now += STEP_MS;
    this.timers.tick(STEP_MS);
    for (this.#credit += this.parts; this.#credit >= 1 && this.open.length > 0; this.#credit--) {
      const [request] = this.open;
      request.stream.enqueue(PART);
      if ((request.left -= PART_BYTES) === 0) this.open.shift().stream.close();
    }
    if (this.#credit >= 1) this.#credit = 0;
    await setImmediate();
    const row = this.level.row(this.state);
    const hasPicture = row && this.level.pictures.qualities(row).length > 0;
    this.waitingSince = hasPicture ? null : (this.waitingSince ?? this.now);
    if (this.isRunning && hasPicture) this.state++;
    this.music?.chunkAt(0);
    this.planner.plan(this.state, 0, [], this.isRunning);
  }

  /** @param {number} state */
  async playTo(state) {
    await this.until(() => this.planner.progress === 1);
    this.isRunning = true;
    await this.until(() => this.state >= state);
  }

  goOffline() {
    this.navigator.onLine = false;
    this.open.splice(0).forEach(({ stream }) => stream.error(new TypeError("no network")));
  }

  async restart() {
    this.state = 0;
    this.isRunning = false;
    this.planner.reset();
    await this.step();
  }

  /**
   * @param {string} name
   * @param {number} left
   * @param {AbortSignal} signal
   */
  #answer(name, left, signal) {
    if (!this.navigator.onLine) throw new TypeError("no network");
    this.asked.push(name);
    const start = (/** @type {ReadableStreamDefaultController} */ stream) => {
      this.open.push({ name, left, stream });
      signal.onabort = () => {
        this.open = this.open.filter((request) => request.stream !== stream);
        stream.error(signal.reason);
      };
    };
    return new Response(new ReadableStream({ start }));
  }
}

test("a server that stops sending is named within 3 s, and is asked again", async (context) => {
  const player = new Player(context);
  player.parts = 1;
  await player.until(() => player.planner.progress > 0.1);
  assert.equal(player.wait.text, ENGLISH.loading_level);
  player.parts = 0;
  assert.ok((await player.until(() => player.wait.isTrouble)) <= 3000);
  const { length } = player.asked;
  for (let ms = 0; ms < 12_000; ms += STEP_MS) {
    assert.equal(player.wait.text, ENGLISH.server_silent, `after ${ms} ms`);
    await player.step();
  }
  assert.ok(player.asked.length > length);
  player.parts = Infinity;
  await player.until(() => player.wait === null);
});

test("a slow link is no trouble, and after a long wait play has a margin again", async (context) => {
  const player = new Player(context);
  await player.playTo(10);
  player.parts = 0;
  await player.until(() => player.waitingSince);
  assert.equal(player.wait, null);
  await player.until(() => player.wait);
  assert.equal(player.wait.isLong, false);
  assert.ok((await player.until(() => player.wait.isLong)) <= 1000);
  await player.until(() => player.planner.isRefilling);
  player.isRunning = false;
  player.parts = 1;
  await player.step();
  while (player.wait) {
    assert.equal(player.wait.text, ENGLISH.waiting_for_network);
    await player.step();
  }
  assert.equal(player.waitingSince, null);
  assert.deepEqual(player.planner.missing, []);
});

test("the start is kept while the rest is dropped, so Restart works offline", async (context) => {
  const player = new Player(context);
  await player.playTo(900);
  const [best] = player.level.index.files.tiers;
  player.goOffline();
  await player.restart();
  assert.equal(player.wait, null);
  assert.equal(player.downloads.items(best.frames[10]), undefined);
  await player.playTo(10);
  await player.until(() => player.wait?.isTrouble);
  assert.equal(player.wait.text, ENGLISH.offline);
});

test("a run that was continued fetches the start too", async (context) => {
  const player = new Player(context, { isUsual: false });
  player.state = 500;
  await player.playTo(530);
  player.goOffline();
  await player.restart();
  assert.equal(player.wait, null);
});

test("Retry waits for no reserve, though the first load did", async (context) => {
  const player = new Player(context);
  // The link is slower than the smaller tier.
  player.parts = 0.5;
  assert.ok((await player.until(() => player.wait === null)) > 10_000);
  await player.playTo(20);
  await player.restart();
  assert.equal(player.wait, null);
});

test("the music is fetched, and delays no level", async (context) => {
  const chunks = [{ name: "music", first: 0, bytes: 200_000, tick: null }];
  const listing = { sounds: [{ length: 96_000, peak: 1 }], chunkSamples: 96_000, chunks };
  const player = new Player(context);
  player.parts = 2;
  await player.step();
  player.music = new Music(listing, player);
  await player.until(() => player.planner.progress === 1);
  assert.ok(!player.asked.includes("music"));
  await player.until(() => player.asked.includes("music"));
  player.state = 1500;
  await player.step();
  assert.ok(!player.open.some(({ name }) => name === "music"), "it gives way to an urgent file");
  await player.until(() => player.music.chunkAt(0));
});
