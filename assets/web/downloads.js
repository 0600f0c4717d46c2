// Fetches a site's files, tries again when that fails, and keeps the recent ones in memory.

import { lastUpTo } from "./columns.js";
import { meansGone } from "./quirks.js";
import { say } from "./words.js";

/** @import { Decoder } from "./decoder.js" */
/** @import { Clock } from "./playback.js" */

/**
 * A file of several items.
 * @typedef {object} Bundle
 * @property {number} first The number of its first item in its series
 * @property {string} name
 * @property {number} bytes
 * @property {number | null} tick The earliest tick on which a simulated run needed the file
 * @property {boolean} [isFallback] True if those runs needed it only for frames that are in the video too
 */

/**
 * An open request. Play waits for an urgent one. An optional one is for later or for a better picture, and an
 * idle one gives way to every level.
 * @typedef {object} Request
 * @property {Bundle} file
 * @property {"urgent" | "optional" | "idle"} priority
 * @property {number} left The bytes that it has yet to bring
 * @property {number} begunAt
 * @property {number} heardAt The time at which it began, or last brought something
 * @property {AbortController} abort
 */

/** The most open requests. HTTP/1.1 sends six at a time, and the rest wait in the browser, ready to follow. */
const SLOTS = 9;
/** The browser's own cache has the files that are dropped, so more would only cost a phone its memory. */
const KEPT_BYTES = 48e6;
/** A file that was wanted within this time is never dropped from memory. */
const PINNED_MS = 3000;
/** A request that brings nothing for this long is a trouble. */
const SILENCE_MS = 2000;
/** A request that brings nothing for this long is begun again. */
const LONGEST_SILENCE_MS = 10_000;
/** The link is idle only this long after an urgent file, since each such file may reveal the need of others. */
const IDLE_MS = 500;
/** The wait after each failure in a row. The last one repeats. */
const RETRY_MS = [150, 400, 1000, 2000, 3000];
/** The time over which the throughput is averaged. */
const MEAN_MS = 2000;
/** What is assumed of the link until it has been measured: 24 Mbit/s, with the weight of 40 ms. */
const ASSUMED = { bytes: 120_000, ms: 40 };
/** A longer wait for an answer is not taken for the link's latency. */
const LONGEST_LATENCY_MS = 300;

/**
 * Returns the file of a series that holds an item.
 * @param {Bundle[]} series
 * @param {number} item
 */
export function fileOf(series, item) {
  return series[lastUpTo((at) => series[at].first, item, 0, series.length)];
}

export class Downloads {
  /** @type {Map<string, { items: Uint8Array<ArrayBuffer>[], bytes: number, wantedAt: number }>} */
  #kept = new Map();
  /** @type {Map<string, Request>} */
  #active = new Map();
  /** @type {Map<string, { count: number, at: number, retryAt: number, trouble: Trouble }>} */
  #failures = new Map();
  /** The bytes that have come, and the milliseconds in which they could, up to the time `at`. */
  #meter = { ...ASSUMED, at: 0 };
  /** The shortest time that an answer has taken. */
  #latencyMs = LONGEST_LATENCY_MS;
  /** The time at which any request last brought something. */
  #heardAt = 0;
  /** The time at which an urgent file was last missing. */
  #urgentAt = -Infinity;
  #decoder;
  #clock;
  #onChange;

  /**
   * @param {Decoder} decoder
   * @param {Clock} clock
   * @param {() => void} onChange Called when a request has ended
   */
  constructor(decoder, clock, onChange) {
    this.#clock = clock;
    this.#decoder = decoder;
    this.#onChange = onChange;
    addEventListener("online", () => this.#failures.forEach((failure) => (failure.retryAt = 0)));
  }

  /** The link's measured speed, in bytes a second. */
  get throughput() {
    return (1000 * this.#meter.bytes) / (this.#meter.ms + 1) + 1;
  }

  /** The bytes that open requests have yet to bring. */
  get backlog() {
    return [...this.#active.values()].reduce((sum, request) => sum + request.left, 0);
  }

  /**
   * Returns a file's items if it has arrived, and notes that the file is still wanted.
   * @param {Bundle} file
   */
  items(file) {
    const kept = this.#kept.get(file.name);
    if (kept) kept.wantedAt = this.#clock.now();
    return kept?.items;
  }

  /** @param {Bundle} file */
  bytesLeft(file) {
    return this.items(file) ? 0 : Math.max(1, this.#active.get(file.name)?.left ?? file.bytes);
  }

  /**
   * Returns why a file has not arrived. One quick failure is not yet a trouble, and a silence ends with the next byte.
   * @param {Bundle} file
   */
  trouble(file) {
    const failure = this.#failures.get(file.name);
    const wasSilent = failure?.trouble.word === "server_silent";
    const isTold = failure && (wasSilent ? this.#heardAt < failure.at : failure.count > 1);
    const own = this.#active.get(file.name);
    // A file that has no request yet is waiting for a slot.
    const awaited = own ? [own] : [...this.#active.values()];
    const isSilent = awaited.length > 0 && awaited.every((it) => this.#silence(it) > SILENCE_MS);
    if (!isTold && !isSilent) return undefined;
    if (navigator.onLine === false) return new Trouble("offline");
    return isTold ? failure.trouble : new Trouble("server_silent");
  }

  /**
   * Begins to fetch a file if a slot is free. An optional file leaves the last slot for an urgent one.
   * @param {Bundle} file
   */
  want(file, isOptional = false) {
    if (this.items(file)) return;
    const active = this.#active.get(file.name);
    if (!isOptional) {
      if (active) active.priority = "urgent";
      this.#urgentAt = this.#clock.now();
      this.#drop("idle");
    }
    if (this.#active.size < SLOTS - Number(isOptional)) {
      this.#begin(file, isOptional ? "optional" : "urgent");
    }
  }

  /**
   * Begins to fetch a file if nothing else needs the link.
   * @param {Bundle} file
   */
  wantWhenIdle(file) {
    const isIdle = this.#active.size === 0 && this.#clock.now() - this.#urgentAt > IDLE_MS;
    if (isIdle && !this.items(file)) this.#begin(file, "idle");
  }

  /** Aborts the optional requests, to leave the whole link to what play is waiting for. */
  dropOptional() {
    this.#drop("optional");
  }

  /**
   * Returns the seconds until a file has arrived, while the open requests share the link evenly.
   * @param {Bundle} file
   */
  secondsLeft(file) {
    const own = this.bytesLeft(file);
    const requests = [...this.#active.values()];
    return requests.reduce((sum, { left }) => sum + Math.min(left, own), 0) / this.throughput;
  }

  /** @param {Bundle} file */
  isOpen(file) {
    return this.#active.has(file.name);
  }

  /**
   * Aborts a file's request, if it has one.
   * @param {Bundle} file
   */
  dropFile(file) {
    this.#active.get(file.name)?.abort.abort("dropped");
  }

  /** @param {Request["priority"]} priority */
  #drop(priority) {
    for (const request of this.#active.values()) {
      if (request.priority === priority) request.abort.abort("dropped");
    }
  }

  /**
   * Returns the milliseconds for which a request has brought nothing.
   * @param {Request} request
   */
  #silence({ file, left, heardAt }) {
    // A request that has brought nothing yet may be waiting in the browser behind others.
    const isQueued = left === file.bytes;
    return this.#clock.now() - Math.max(heardAt, isQueued ? this.#heardAt : 0);
  }

  /**
   * @param {Bundle} file
   * @param {Request["priority"]} priority
   */
  #begin(file, priority) {
    const heardAt = this.#clock.now();
    const retryAt = this.#failures.get(file.name)?.retryAt ?? 0;
    if (this.#active.has(file.name) || retryAt > heardAt) return;
    void this.#fetch({
      file,
      priority,
      left: file.bytes,
      begunAt: heardAt,
      heardAt,
      abort: new AbortController(),
    });
  }

  /** @param {Request} request */
  async #fetch(request) {
    const { file, abort } = request;
    const failure = this.#failures.get(file.name);
    this.#measure(0);
    this.#active.set(file.name, request);
    const watch = setInterval(() => {
      if (this.#silence(request) > LONGEST_SILENCE_MS) abort.abort(new Trouble("server_silent"));
    }, 1000);
    try {
      // After a failure the browser's cache is bypassed, since it may hold a damaged copy.
      this.#keep(file, await this.#receive(request, failure ? "reload" : "default"));
      this.#failures.delete(file.name);
    } catch (error) {
      const cause = abort.signal.reason ?? error;
      const count = (failure?.count ?? 0) + 1;
      const at = this.#clock.now();
      const retryAt = at + RETRY_MS[Math.min(count, RETRY_MS.length) - 1];
      const trouble = cause instanceof Trouble ? cause : new Trouble("connection_lost");
      if (cause !== "dropped") this.#failures.set(file.name, { count, at, retryAt, trouble });
      abort.abort();
    }
    clearInterval(watch);
    this.#active.delete(file.name);
    this.#onChange();
  }

  /**
   * Returns the items of a request's file.
   * @param {Request} request
   * @param {RequestCache} cache
   */
  async #receive(request, cache) {
    const { file, abort } = request;
    const response = await fetch(file.name, { cache, signal: abort.signal });
    this.#latencyMs = Math.min(this.#latencyMs, this.#clock.now() - request.begunAt);
    if (!response.ok) throw Trouble.ofAnswer(response);
    const body = new Uint8Array(file.bytes);
    const reader = response.body?.getReader();
    for (let part; (part = (await reader?.read())?.value); request.left -= part.length) {
      if (part.length > request.left) throw Trouble.ofAnswer(response);
      body.set(part, file.bytes - request.left);
      this.#measure(part.length);
      this.#heardAt = request.heardAt = this.#clock.now();
    }
    return this.#decoder.call("bundle", body).catch(() => {
      throw Trouble.ofAnswer(response);
    });
  }

  /** @param {number} bytes */
  #measure(bytes) {
    const meter = this.#meter;
    const now = this.#clock.now();
    // A request can bring nothing in its first round trip, and one that is being inflated has brought all.
    const open = [...this.#active.values()].filter((request) => request.left > 0);
    const since = Math.min(...open.map((request) => request.begunAt)) + this.#latencyMs;
    const ms = Math.max(0, now - Math.max(meter.at, since));
    // A measure fades even while the link is idle, but never to less weight than the first assumption has.
    const fade = Math.max(Math.exp((meter.at - now) / MEAN_MS), Math.min(1, ASSUMED.ms / meter.ms));
    this.#meter = { bytes: meter.bytes * fade + bytes, ms: meter.ms * fade + ms, at: now };
  }

  /**
   * @param {Bundle} file
   * @param {Uint8Array<ArrayBuffer>[]} items
   */
  #keep(file, items) {
    const now = this.#clock.now();
    this.#kept.set(file.name, { items, bytes: items[0].buffer.byteLength, wantedAt: now });
    let bytes = 0;
    for (const [name, kept] of [...this.#kept].sort((a, b) => b[1].wantedAt - a[1].wantedAt)) {
      bytes += kept.bytes;
      if (bytes > KEPT_BYTES && kept.wantedAt < now - PINNED_MS) this.#kept.delete(name);
    }
  }
}

/** The reason that a file did not arrive. */
class Trouble {
  #values;

  /**
   * @param {string} word A key of the table of words
   * @param {Record<string, string>} values
   */
  constructor(word, values = {}) {
    this.word = word;
    this.#values = values;
  }

  /** The reason, as a whole phrase for the user. */
  get message() {
    return say(this.word, this.#values);
  }

  /** True if loading the page again may help. */
  get wantsReload() {
    return this.word === "file_gone";
  }

  /** @param {Response} response An answer that was not the file */
  static ofAnswer(response) {
    if (meansGone(response)) return new Trouble("file_gone");
    if (response.ok) return new Trouble("file_damaged");
    return new Trouble("server_error", { status: String(response.status) });
  }
}
