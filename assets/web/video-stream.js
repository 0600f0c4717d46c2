// The one wrapper around WebCodecs. It runs in a worker, and decodes one track at a time from its key frame on.

/** @import { Bytes } from "./worker.js" */

/**
 * @typedef {object} VideoPicture
 * @property {number[]} size
 * @property {"ycbcr" | "rgb" | "bgr"} form
 * @property {boolean} isLimited True if black is 16 and white is 235
 * @property {Bytes} samples Rows of luma and then rows of pairs of chroma, or else pixels of four bytes
 * @property {number} bytes
 */
/** @typedef {{ config: VideoDecoderConfig, chunks: Bytes[] }} Source */
/** @typedef {{ resolve: (picture: Promise<VideoPicture>) => void, reject: (cause: unknown) => void }} Waiter */

/** How often a decoder that owes a picture is looked at. */
const WATCH_MS = 50;
/** After this many looks with no picture, it has stalled. Looks are counted, since a frozen page's clock runs on. */
const STALLED_LOOKS = 50;
/** A decoder may hold pictures back until it has later ones: about 8 on Windows, and 16 in Safari. */
const HELD_BACK = { step: 4, most: 20 };
/** The time of a chunk is its picture's number times this. */
const PICTURE_MICROSECONDS = 40_000;
/** The most by which a colour of the chart may be off. A wrong matrix or range is off by 15 or more. */
const CHART_TOLERANCE = 8;

/** How many chunks past a wanted picture the decoders are given. */
let heldBack = 0;
/**
 * For each form of picture, false if the browser expands the stream's limited range. The chart corrects this for its own
 * form, since a frame may not say truly. A small video may come from another decoder, and so in another form.
 */
const limitedForms = { ycbcr: true, rgb: false, bgr: false };

export class VideoStream {
  /** @type {VideoDecoder | null} */
  #decoder = null;
  /** @type {Source} */
  #source = { config: { codec: "" }, chunks: [] };
  /** @type {Map<number, Waiter>} */
  #waiters = new Map();
  /** @type {Map<number, Promise<VideoPicture>>} The pictures that came before they were asked for. */
  #early = new Map();
  #fed = 0;
  #lastAsked = -1;
  #isFlushed = false;
  #looks = 0;
  #watch = 0;

  /**
   * Turns to another track. The decoder is kept if it can be, since some take a tenth of a second to start.
   * @param {Source} source
   */
  start(source) {
    const isSame = JSON.stringify(source.config) === JSON.stringify(this.#source.config);
    if (!this.#isFlushed || !isSame) this.close(new Error("another track has begun"));
    this.#source = source;
    this.#early.clear();
    this.#fed = 0;
    this.#lastAsked = -1;
    // What is held back is learnt afresh, since a busy machine looks the same.
    heldBack = Math.max(0, heldBack - 1);
  }

  /**
   * Returns a picture. Pictures must be asked for in rising order, and those that are passed over are dropped.
   * @param {number} number
   * @returns {Promise<VideoPicture>}
   */
  picture(number) {
    const early = this.#early.get(number);
    this.#early.forEach((_, other) => other <= number && this.#early.delete(other));
    this.#lastAsked = number;
    const picture =
      early ?? new Promise((resolve, reject) => this.#waiters.set(number, { resolve, reject }));
    this.#watch ||= setInterval(() => this.#look(), WATCH_MS);
    this.#feed();
    return picture;
  }

  /**
   * Ends the decoder, and fails all who wait. The next picture starts another, so one that the browser reclaims
   * while it is idle is no failure.
   * @param {unknown} cause
   */
  close(cause) {
    if (this.#decoder?.state === "configured") this.#decoder.close();
    this.#decoder = null;
    this.#fed = 0;
    this.#waiters.forEach(({ reject }) => reject(cause));
    this.#waiters.clear();
  }

  #feed() {
    const { chunks } = this.#source;
    const end = Math.min(chunks.length, this.#lastAsked + 1 + heldBack);
    if (this.#fed >= end) return;
    try {
      const decoder = (this.#decoder ??= this.#open());
      this.#isFlushed = false;
      for (; this.#fed < end; this.#fed++) {
        const type = this.#fed === 0 ? "key" : "delta";
        const timestamp = this.#fed * PICTURE_MICROSECONDS;
        decoder.decode(new EncodedVideoChunk({ type, timestamp, data: chunks[this.#fed] }));
      }
      // A flush demands a key frame next, so it can come only at the track's end. Its failure is reported as an error.
      const done = () => (this.#isFlushed = decoder === this.#decoder);
      if (end === chunks.length) decoder.flush().then(done, () => {});
    } catch (error) {
      this.close(error);
    }
  }

  #open() {
    const decoder = new VideoDecoder({
      output: (frame) => (decoder === this.#decoder ? this.#take(frame) : frame.close()),
      error: (error) => decoder === this.#decoder && this.close(error),
    });
    decoder.configure({ ...this.#source.config, optimizeForLatency: true });
    this.#looks = 0;
    return decoder;
  }

  /**
   * Each frame is copied and closed at once, since a decoder stalls if a few of its frames are held.
   * @param {VideoFrame} frame
   */
  #take(frame) {
    const number = Math.round(frame.timestamp / PICTURE_MICROSECONDS);
    const waiter = this.#waiters.get(number);
    this.#looks = 0;
    if (!waiter && number <= this.#lastAsked) return frame.close();
    const picture = copy(frame, this.#source.config).finally(() => frame.close());
    // An early picture may never be asked for.
    picture.catch(() => {});
    this.#waiters.delete(number);
    if (waiter) waiter.resolve(picture);
    else this.#early.set(number, picture);
  }

  #look() {
    if (this.#waiters.size === 0) {
      clearInterval(this.#watch);
      this.#watch = this.#looks = 0;
    } else if (++this.#looks > STALLED_LOOKS) {
      this.close(new Error("the decoder has stalled"));
    } else if (this.#looks > 1 && this.#decoder?.decodeQueueSize === 0) {
      const hasMore = this.#fed < this.#source.chunks.length;
      if (hasMore) heldBack = Math.min(heldBack + HELD_BACK.step, HELD_BACK.most);
      this.#feed();
    }
  }
}

/**
 * Decodes a key frame of coloured bars, learns its range, and fails unless each bar then has its colour.
 * @param {Source & { colours: number[][] }} chart
 */
export async function checkChart({ colours, ...source }) {
  const stream = new VideoStream();
  stream.start(source);
  const picture = await stream.picture(0).finally(() => stream.close(null));
  const isRight = (/** @type {number[]} */ colour, /** @type {number} */ bar) =>
    colourAt(picture, (bar + 0.5) / colours.length).every(
      (value, channel) => Math.abs(value - colour[channel]) <= CHART_TOLERANCE,
    );
  if (!colours.every(isRight)) limitedForms[picture.form] = picture.isLimited = !picture.isLimited;
  if (!colours.every(isRight)) throw new Error("the decoder's colours are wrong");
}

/**
 * Returns the colour at a share of the way along a picture's first row, as shaders.js makes it.
 * @param {VideoPicture} picture
 * @param {number} share
 */
function colourAt({ size: [width, height], form, isLimited, samples }, share) {
  const x = 2 * Math.floor((share * width) / 2);
  const expanded = (/** @type {number} */ at) =>
    isLimited ? ((samples[at] - 16) * 255) / 219 : samples[at];
  if (form !== "ycbcr")
    return (form === "rgb" ? [0, 1, 2] : [2, 1, 0]).map((at) => expanded(4 * x + at));
  const [blue, red] = [0, 1].map(
    (at) => (samples[width * height + x + at] - 128) * (isLimited ? 255 / 224 : 1),
  );
  return [1.5748 * red, -0.1873 * blue - 0.4681 * red, 1.8556 * blue].map((it) => expanded(x) + it);
}

/**
 * Copies a frame's samples as they are. Safari's `copyTo` converts nothing, Firefox gives no planes, and a browser's
 * own conversion may change the colours for the display.
 * @param {VideoFrame} frame
 * @param {VideoDecoderConfig} config
 * @returns {Promise<VideoPicture>}
 */
async function copy(frame, { codedWidth: width = 0, codedHeight: height = 0 }) {
  const { format } = frame;
  const area = width * height;
  // Some decoders leave in the rows that fill the last macroblocks.
  const rect = { x: frame.visibleRect?.x ?? 0, y: frame.visibleRect?.y ?? 0, width, height };
  if (format !== "I420" && format !== "NV12") {
    const samples = new Uint8Array(4 * area);
    const isPacked = /^(RGB|BGR)[AX]$/.test(format ?? "");
    const layout = [{ offset: 0, stride: 4 * width }];
    await frame.copyTo(samples, isPacked ? { rect, layout } : { rect, layout, format: "RGBX" });
    const form = format?.startsWith("BGR") ? "bgr" : "rgb";
    return {
      size: [width, height],
      form,
      isLimited: limitedForms[form],
      samples,
      bytes: samples.length,
    };
  }
  const samples = new Uint8Array(1.5 * area);
  const planes = [area, 1.25 * area].map((offset) => ({ offset, stride: width / 2 }));
  const chroma = format === "I420" ? planes : [{ offset: area, stride: width }];
  await frame.copyTo(samples, { rect, layout: [{ offset: 0, stride: width }, ...chroma] });
  if (format === "I420") interleave(samples.subarray(area));
  return {
    size: [width, height],
    form: "ycbcr",
    isLimited: limitedForms.ycbcr,
    samples,
    bytes: samples.length,
  };
}

/**
 * Turns two planes, one after the other, into pairs.
 * @param {Bytes} chroma
 */
function interleave(chroma) {
  const planes = chroma.slice();
  const count = planes.length / 2;
  for (let at = 0; at < count; at++) {
    chroma[2 * at] = planes[at];
    chroma[2 * at + 1] = planes[count + at];
  }
}
