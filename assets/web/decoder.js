// Passes decoding jobs to workers, and keeps the results that were wanted most recently.

/** @import { Clock } from "./playback.js" */
/** @import { Jobs } from "./worker.js" */

const KEPT_BYTES = 96e6;
/** A result that was wanted within this time is never dropped. */
const PINNED_MS = 250;
/** The length of queue from which pictures for later ticks are put off, so as not to delay those due now. */
const MOST_EARLY_JOBS = 8;
/** The jobs that make no part of a picture. */
const OTHER_JOBS = ["bundle", "chunk", "parts", "frameTable", "sound", "support"];
const VIDEO_JOBS = ["chart", "video"];

/**
 * @template {keyof Jobs} Job
 * @typedef {Awaited<ReturnType<Jobs[Job]>>} Decoded
 */

/** @typedef {{ bytes: number, pieces?: { bitmap: ImageBitmap }[] }} Sized */

export class Decoder {
  /** Pictures and video have a worker each, since a chunk of the graph can take a whole tick. */
  #queues = { pictures: new Queue(), video: new Queue(), others: new Queue() };
  /** @type {Map<string, { value: Sized | undefined, wantedAt: number }>} The least recently wanted comes first. */
  #kept = new Map();
  #keptBytes = 0;
  #clock;
  #onChange;

  /**
   * @param {Clock} clock
   * @param {() => void} onChange Called when something has been decoded
   */
  constructor(clock, onChange) {
    this.#clock = clock;
    this.#onChange = onChange;
    this.#queues.pictures.start();
    this.#queues.others.start();
  }

  /**
   * @template {keyof Jobs} Job
   * @param {Job} job
   * @param {Parameters<Jobs[Job]>[0]} input
   * @returns {Promise<Decoded<Job>>}
   */
  call(job, input) {
    const { pictures, video, others } = this.#queues;
    const queue = OTHER_JOBS.includes(job) ? others : VIDEO_JOBS.includes(job) ? video : pictures;
    return /** @type {Promise<Decoded<Job>>} */ (queue.add(job, input));
  }

  /** Ends the worker that decodes video. Its next job starts another. */
  stopVideo() {
    this.#queues.video.stop();
  }

  /**
   * Returns true if a result is kept under the key, or is on its way.
   * @param {string} key
   */
  has(key) {
    return this.#kept.has(key);
  }

  /**
   * Returns the result that is kept under `key`. If there is none, starts the job once `input` gives its bytes.
   * @template {Exclude<keyof Jobs, "bundle" | "support" | "chart">} Job
   * @param {Job} job
   * @param {string} key
   * @param {() => Parameters<Jobs[Job]>[0] | undefined} input
   * @returns {Decoded<Job> | undefined}
   */
  get(job, key, input, isEarly = false) {
    return this.result(key, () => {
      const isPutOff = isEarly && this.#queues.pictures.length >= MOST_EARLY_JOBS;
      const bytes = isPutOff ? undefined : input();
      return bytes && this.call(job, bytes);
    });
  }

  /**
   * Returns the result that is kept under `key`. If there is none, keeps what `start` promises, if anything.
   * @template {Sized} Result
   * @param {string} key
   * @param {() => Promise<Result> | undefined} start
   */
  result(key, start) {
    const entry = this.#kept.get(key) ?? { value: undefined, wantedAt: 0 };
    if (!this.#kept.delete(key)) {
      const started = start()?.then(
        (value) => this.#keep(entry, value),
        () => this.#kept.delete(key),
      );
      if (!started) return undefined;
    }
    entry.wantedAt = this.#clock.now();
    this.#kept.set(key, entry);
    return /** @type {Result | undefined} */ (entry.value);
  }

  /**
   * @param {{ value: Sized | undefined }} entry
   * @param {Sized} decoded
   */
  #keep(entry, decoded) {
    entry.value = decoded;
    // Even a tiny bitmap costs the browser some memory.
    this.#keptBytes += decoded.bytes = Math.max(decoded.bytes, 50_000);
    for (const [key, { value, wantedAt }] of this.#kept) {
      if (this.#keptBytes <= KEPT_BYTES || wantedAt > this.#clock.now() - PINNED_MS) break;
      if (!value || value === decoded) continue;
      value.pieces?.forEach((piece) => piece.bitmap.close());
      this.#keptBytes -= value.bytes;
      this.#kept.delete(key);
    }
    this.#onChange();
  }
}

/** One worker, and the jobs that it has yet to answer. */
class Queue {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {Map<number, { resolve: (value: unknown) => void, reject: (cause: Error) => void }>} */
  #jobs = new Map();
  #lastJob = 0;

  get length() {
    return this.#jobs.size;
  }

  /**
   * @param {keyof Jobs} job
   * @param {unknown} input
   */
  add(job, input) {
    const id = ++this.#lastJob;
    this.start().postMessage({ id, job, input });
    return new Promise((resolve, reject) => this.#jobs.set(id, { resolve, reject }));
  }

  start() {
    if (this.#worker) return this.#worker;
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data: { id, value } }) => {
      const job = this.#jobs.get(id);
      this.#jobs.delete(id);
      if (value) job?.resolve(value);
      else job?.reject(new Error("it cannot be decoded"));
    };
    // An error means that the worker's code did not arrive. The next job starts another worker.
    worker.onerror = () => this.stop();
    return (this.#worker = worker);
  }

  stop() {
    this.#worker?.terminate();
    this.#worker = null;
    this.#jobs.forEach((job) => job.reject(new Error("the worker has stopped")));
    this.#jobs.clear();
  }
}
