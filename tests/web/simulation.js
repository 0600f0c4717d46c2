// Simulated time for a page. The clock moves only while a test waits for something, and then as fast as the
// page can follow. It stands still while a file or a worker is awaited, so a busy machine changes no result.

import { setTimeout as sleep } from "node:timers/promises";

/** Runs in the page before the player, and replaces the two functions that boot.js makes its clock from. */
export function simulate() {
  const PART_BYTES = 16_000;
  const LONGEST_WAIT_MS = 60_000;
  /** A test may change the display's period and the link. */
  const simulation = { refreshMs: 1000 / 60, megabits: Infinity, latencyMs: 0, runUntil };
  let now = 1000;
  let linkFreeAt = 0;
  let refreshSteps = [];
  let sleepers = [];
  const awaited = new Set();
  window.simulation = simulation;
  performance.now = () => now;
  window.requestAnimationFrame = (step) => refreshSteps.push(step);

  /** Refreshes the page until the condition holds. */
  async function runUntil(isMet) {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    while (Date.now() < deadline) {
      await Promise.allSettled(awaited);
      await scheduler.postTask(() => {});
      if (awaited.size > 0) continue;
      if (isMet()) return;
      if (refreshSteps.length > 0) refresh();
      else await new Promise((resolve) => setTimeout(resolve, 10));
    }
    throw new Error(`on the screen "${document.body.dataset.screen}", never: ${isMet}`);
  }

  function refresh() {
    now += simulation.refreshMs;
    sleepers.filter(({ time }) => time <= now).forEach(({ wake }) => wake());
    sleepers = sleepers.filter(({ time }) => time > now);
    const steps = refreshSteps;
    refreshSteps = [];
    steps.forEach((step) => step(now));
  }

  function sleepUntil(time) {
    return time > now && new Promise((wake) => sleepers.push({ time, wake }));
  }

  function stopClockFor(work) {
    awaited.add(work);
    return work.finally(() => awaited.delete(work));
  }

  // A file really comes from the server, and is then handed over in parts at the simulated link's speed.
  const realFetch = fetch;
  window.fetch = async (url, options) => {
    const response = await stopClockFor(realFetch(url, options));
    let rest = new Uint8Array(await stopClockFor(response.arrayBuffer()));
    await sleepUntil(now + simulation.latencyMs);
    const pull = async (stream) => {
      const part = rest.subarray(0, PART_BYTES);
      if (part.length === 0) return stream.close();
      rest = rest.subarray(PART_BYTES);
      const partMs = (8 * part.length) / (1000 * simulation.megabits);
      linkFreeAt = Math.max(linkFreeAt, now - simulation.refreshMs) + partMs;
      await sleepUntil(linkFreeAt);
      options?.signal?.throwIfAborted();
      stream.enqueue(part);
    };
    return new Response(new ReadableStream({ pull }), response);
  };

  window.Worker = class extends Worker {
    #jobs = new Map();

    constructor(...parameters) {
      super(...parameters);
      this.addEventListener("message", ({ data }) => this.#jobs.get(data.id)());
      this.addEventListener("error", () => this.#jobs.forEach((finish) => finish()));
    }

    terminate() {
      this.#jobs.forEach((finish) => finish());
      super.terminate();
    }

    postMessage(job) {
      void stopClockFor(new Promise((finish) => this.#jobs.set(job.id, finish)));
      super.postMessage(job);
    }
  };
}

/** Runs the page's clock until a function, which is called in the page, returns true. */
export async function until(page, isMet, argument = null) {
  try {
    await page.evaluate(`simulation.runUntil(() => (${isMet})(${JSON.stringify(argument)}))`);
  } catch (error) {
    // The page has reloaded itself.
    if (!/context was destroyed/.test(error.message)) throw error;
    await sleep(10);
    await until(page, isMet, argument);
  }
}

export async function advance(page, milliseconds) {
  const end = (await page.evaluate(() => performance.now())) + milliseconds;
  await until(page, (end) => performance.now() >= end, end);
}

/** Runs the page's clock until an element is visible, for at most a minute of simulated time. */
export async function appears(page, locator) {
  for (let turn = 0; !(await locator.isVisible()); turn++) {
    if (turn === 240) throw new Error(`${locator} never appeared`);
    await advance(page, 250);
  }
}

export function screen(page, name) {
  return until(page, (name) => document.body?.dataset.screen === name, name);
}

/** Runs the page's clock until the last state that was shown has these columns in the log. */
export function lastShown(page, columns) {
  const isLast = (columns) =>
    Object.entries(columns).every(([key, value]) => window.mutoscopeLog.at(-1)?.[key] === value);
  return until(page, isLast, columns);
}
