// Shares a few video decoders among the tracks that play needs. It starts them again when one fails, and gives up
// on video if that does not help.

/** @import { Decoder } from "./decoder.js" */
/** @import { Config, Track } from "./gop.js" */
/** @import { Clock } from "./playback.js" */

/** @typedef {{ config: Config, bytes: number[], colours: number[][] }} Chart */
/**
 * What the page knows of one of the worker's streams.
 * @typedef {object} Stream
 * @property {number} number
 * @property {Track | null} track
 * @property {boolean} isStarted True once the worker has been sent the track
 * @property {number} next The first picture that the stream can still give
 * @property {number} owed The number of pictures that it has yet to give
 * @property {number} usedAt
 */

/** A device has few decoders, and one too many may just stay silent. */
const STREAMS = 4;
/** The number of pictures before a wanted one that are kept too, if they must be decoded on the way to it. */
const KEPT_BEHIND = 8;
/** A stream that is further into its track than this, and was used within `IN_USE_MS`, is being played. */
const HEAD_PICTURES = 6;
const IN_USE_MS = 500;
/** @type {HardwareAcceleration[]} The decoder that is asked for at first, and after each failure. */
const ATTEMPTS = ["no-preference", "no-preference", "prefer-software"];
/** A failure is not held against a decoder that has given this many pictures since the last. */
const FORGIVING_PICTURES = 300;
/** A worker that answers no job for this long has hung. It finds a stalled decoder sooner by itself. */
const HUNG_MS = 5000;

export class Video {
  /** @type {"untested" | "testing" | "working" | "abandoned"} */
  #status = "VideoDecoder" in globalThis ? "untested" : "abandoned";
  /** @type {Stream[]} A failure replaces the list, so that other failures of the same cause do not count. */
  #streams = [];
  /** @type {Chart | null} */
  #chart = null;
  #failures = 0;
  #picturesSinceFailure = 0;
  /** The number of jobs that the worker has yet to answer, and the timer that ends it if it does not. */
  #watch = { jobs: 0, timer: 0 };
  #decoder;
  #clock;

  /**
   * @param {Decoder} decoder
   * @param {Clock} clock
   */
  constructor(decoder, clock) {
    this.#decoder = decoder;
    this.#clock = clock;
  }

  /** False if every frame must come from the stills. */
  get isUsable() {
    return this.#status !== "abandoned";
  }

  /**
   * Tests the decoder with the chart, unless that has been done.
   * @param {Chart} chart
   */
  prepare(chart) {
    this.#chart = chart;
    // A hidden page may be refused a decoder. It is tested when it next asks for a picture.
    if (this.#status !== "untested" || document.hidden) return;
    const source = {
      config: this.#configured(chart.config),
      chunks: [new Uint8Array(chart.bytes)],
    };
    this.#status = "testing";
    this.#watched(this.#decoder.call("chart", { ...source, colours: chart.colours })).then(
      () => (this.#status = "working"),
      () => this.#fail(),
    );
  }

  /**
   * Returns whether the browser can decode each of these kinds of track.
   * @param {Config[]} configs
   */
  async supports(configs) {
    const answer =
      this.isUsable && (await this.#decoder.call("support", configs).catch(() => null));
    return answer ? answer.supported : configs.map(() => this.isUsable);
  }

  /**
   * Returns a track's picture once it is decoded. `isEarly` marks one for a later tick, which may be put off.
   * @param {Track} track
   * @param {number} number
   * @param {boolean} isEarly
   */
  picture(track, number, isEarly) {
    const keyOf = (/** @type {number} */ at) => `${track.name} ${at}`;
    if (this.#chart) this.prepare(this.#chart);
    const isWanted = this.#status === "working" && !this.#decoder.has(keyOf(number));
    const stream = isWanted ? this.#streamFor(track, number, isEarly) : undefined;
    // Play may step back or skip a little, and a stream that has passed a picture must begin again for it.
    for (let at = Math.max(stream?.next ?? number, number - KEPT_BEHIND); at < number; at++) {
      this.#decoder.result(keyOf(at), () => stream && this.#decode(stream, track, at));
    }
    return this.#decoder.result(keyOf(number), () => stream && this.#decode(stream, track, number));
  }

  /**
   * Returns the stream that is nearest before a picture, or else gives the track to the one that is least missed.
   * @param {Track} track
   * @param {number} number
   * @param {boolean} isEarly
   */
  #streamFor(track, number, isEarly) {
    const streams = this.#streams;
    const before = streams.filter((it) => it.track?.name === track.name && it.next <= number);
    if (before.length > 0) return before.reduce((a, b) => (a.next > b.next ? a : b));
    const now = this.#clock.now();
    const loss = (/** @type {Stream} */ { track: old, next, usedAt }) => {
      const isOver = next === old?.chunks.length || now - usedAt > IN_USE_MS;
      return isOver ? -Number(old?.config.codedHeight === track.config.codedHeight) : next;
    };
    const [idle] = streams.filter((it) => it.owed === 0).sort((a, b) => loss(a) - loss(b));
    const fresh = { track, isStarted: false, next: 0, owed: 0, usedAt: now };
    if (streams.length < STREAMS && !(idle && loss(idle) < 0)) {
      return streams[streams.push({ ...fresh, number: streams.length }) - 1];
    }
    return idle && !(isEarly && loss(idle) > HEAD_PICTURES)
      ? Object.assign(idle, fresh)
      : undefined;
  }

  /**
   * @param {Stream} stream
   * @param {Track} track
   * @param {number} picture
   */
  async #decode(stream, { config, chunks }, picture) {
    const streams = this.#streams;
    // The chunks are copied out, or the whole segment would be sent to the worker.
    const source = stream.isStarted
      ? null
      : { config: this.#configured(config), chunks: chunks.map((chunk) => chunk.slice()) };
    Object.assign(stream, { isStarted: true, next: picture + 1, usedAt: this.#clock.now() });
    stream.owed++;
    try {
      const job = { stream: stream.number, source, picture };
      const decoded = await this.#watched(this.#decoder.call("video", job));
      this.#picturesSinceFailure++;
      return decoded;
    } catch (error) {
      if (streams === this.#streams) this.#fail();
      throw error;
    } finally {
      stream.owed--;
    }
  }

  /**
   * Returns a job's answer. Every job fails if none is answered for `HUNG_MS`.
   * @template Answer
   * @param {Promise<Answer>} answer
   */
  #watched(answer) {
    const watch = this.#watch;
    const restart = () => {
      clearTimeout(watch.timer);
      if (watch.jobs > 0) watch.timer = setTimeout(() => this.#decoder.stopVideo(), HUNG_MS);
    };
    if (watch.jobs++ === 0) restart();
    return answer.finally(() => {
      watch.jobs--;
      restart();
    });
  }

  #fail() {
    if (!document.hidden && this.#picturesSinceFailure < FORGIVING_PICTURES) this.#failures++;
    this.#streams = [];
    this.#picturesSinceFailure = 0;
    // Ending the worker ends its decoders, even one that has hung it.
    this.#decoder.stopVideo();
    this.#status = this.#failures < ATTEMPTS.length ? "untested" : "abandoned";
    if (this.#chart) this.prepare(this.#chart);
  }

  /** @param {Config} config */
  #configured(config) {
    return { ...config, hardwareAcceleration: ATTEMPTS[this.#failures] };
  }
}
