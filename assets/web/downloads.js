// Fetches a site's files, tries again when that fails, and keeps the recent ones in memory.

/** @import { Decoder } from "./decoder.js" */
/** @import { Clock } from "./playback.js" */

/**
 * A file of several items.
 * @typedef {object} Bundle
 * @property {number} first The number of its first item in its series
 * @property {string} name
 * @property {number} bytes
 * @property {number | null} tick The earliest tick on which a simulated run needed the file
 */

/** The most open requests. HTTP/1.1 sends six at a time, and the rest wait in the browser, ready to follow. */
const SLOTS = 9;
const KEPT_BYTES = 128e6;
/** A file that was wanted within this time is never dropped from memory. */
const PINNED_MS = 3000;
/** A request that brings nothing for this long is begun again. */
const SILENCE_MS = 10_000;
/** The wait after each failure in a row. The last one repeats. */
const RETRY_MS = [150, 400, 1000, 2000, 3000];
/** The time over which the throughput is averaged. Only time with a request open counts. */
const MEAN_MS = 2000;

export class Downloads {
  /** @type {Map<string, { items: Uint8Array<ArrayBuffer>[], bytes: number, wantedAt: number }>} */
  #kept = new Map();
  /** @type {Map<string, { left: number, isOptional: boolean, abort: AbortController }>} */
  #active = new Map();
  /** @type {Map<string, { count: number, retryAt: number, trouble: Trouble }>} */
  #failures = new Map();
  #meter = { bytes: 0, ms: 0, at: 0 };
  /** The time at which any request last brought something. */
  #heardAt = 0;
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
   * Returns why a file has not arrived, once it has failed at least twice in a row.
   * @param {Bundle} file
   */
  trouble(file) {
    const failure = this.#failures.get(file.name);
    return failure && failure.count > 1 ? failure.trouble : undefined;
  }

  /**
   * Begins to fetch a file if a slot is free. An optional file leaves the last slot for an urgent one.
   * @param {Bundle} file
   */
  want(file, isOptional = false) {
    const active = this.#active.get(file.name);
    if (active) active.isOptional &&= isOptional;
    const isFull = this.#active.size >= SLOTS - Number(isOptional);
    const retryAt = this.#failures.get(file.name)?.retryAt ?? 0;
    if (!this.items(file) && !active && !isFull && retryAt <= this.#clock.now()) {
      void this.#fetch(file, isOptional);
    }
  }

  /** Aborts the optional requests, to leave the whole link to what play is waiting for. */
  dropOptional() {
    this.#active.forEach((request) => request.isOptional && request.abort.abort("dropped"));
  }

  /**
   * @param {Bundle} file
   * @param {boolean} isOptional
   */
  async #fetch(file, isOptional) {
    const request = { left: file.bytes, isOptional, abort: new AbortController() };
    const failure = this.#failures.get(file.name);
    this.#measure(0);
    this.#active.set(file.name, request);
    try {
      // After a failure the browser's cache is bypassed, since it may hold a damaged copy.
      const body = await this.#receive(file, request, failure ? "reload" : "default");
      const items = await this.#decoder.call("bundle", body).catch(() => {
        throw new Trouble("A part of the game arrived damaged.");
      });
      this.#keep(file, items);
      this.#failures.delete(file.name);
    } catch (error) {
      const count = (failure?.count ?? 0) + 1;
      const retryAt = this.#clock.now() + RETRY_MS[Math.min(count, RETRY_MS.length) - 1];
      const trouble = error instanceof Trouble ? error : new Trouble("The connection was lost.");
      if (request.abort.signal.reason !== "dropped") {
        this.#failures.set(file.name, { count, retryAt, trouble });
      }
    }
    this.#active.delete(file.name);
    this.#onChange();
  }

  /**
   * @param {Bundle} file
   * @param {{ left: number, abort: AbortController }} request
   * @param {RequestCache} cache
   */
  async #receive(file, request, cache) {
    let heardAt = this.#clock.now();
    const watch = setInterval(() => {
      // A request that has brought nothing yet may be waiting in the browser behind others.
      if (request.left === file.bytes) heardAt = Math.max(heardAt, this.#heardAt);
      if (this.#clock.now() - heardAt > SILENCE_MS) request.abort.abort();
    }, 1000);
    try {
      const response = await fetch(file.name, { cache, signal: request.abort.signal });
      if (!response.ok) throw Trouble.ofStatus(response.status);
      const body = new Uint8Array(file.bytes);
      const reader = response.body?.getReader();
      for (let part; (part = (await reader?.read())?.value); request.left -= part.length) {
        if (part.length > request.left) throw new Trouble("A part of the game arrived damaged.");
        body.set(part, file.bytes - request.left);
        this.#measure(part.length);
        this.#heardAt = heardAt = this.#clock.now();
      }
      return body;
    } finally {
      clearInterval(watch);
      request.abort.abort();
    }
  }

  /** @param {number} bytes */
  #measure(bytes) {
    const meter = this.#meter;
    const now = this.#clock.now();
    const ms = this.#active.size > 0 ? now - meter.at : 0;
    const fade = Math.exp(-ms / MEAN_MS);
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

/** The reason that a file did not arrive, in words for the user. */
export class Trouble extends Error {
  /** True if loading the page again may help. */
  wantsReload = false;

  /** @param {number} status */
  static ofStatus(status) {
    if (status !== 404 && status !== 410) {
      return new Trouble(`The server is not answering properly (error ${status}).`);
    }
    const cause = "A part of the game is missing from the server, which may have a newer version.";
    return Object.assign(new Trouble(cause), { wantsReload: true });
  }
}
