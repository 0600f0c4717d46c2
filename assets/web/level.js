// One level: its index, and its rows, pictures and sounds as far as they have arrived.
// Nothing here waits. What is not ready gives undefined, and is asked for again on the next frame.

import { Row } from "./graph.js";

/** @import { Decoder } from "./decoder.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Outcome } from "./graph.js" */

/**
 * @typedef {object} Tally
 * @property {string} name
 * @property {string} label
 * @property {number} start
 * @property {number | null} max
 * @property {boolean} score
 * @property {Outcome} at_zero
 */
/** @typedef {{ size: number[], frames: Bundle[], plates: Bundle[], sharesPlates: boolean }} Tier */
/**
 * @typedef {object} Index
 * @property {number} fps
 * @property {number} states
 * @property {string[]} controls
 * @property {string[]} labels
 * @property {string[][]} keys
 * @property {number} latchTicks
 * @property {boolean} pixelated
 * @property {boolean} hasSubtitles
 * @property {string[]} endings
 * @property {Tally[]} tallies
 * @property {{ add: number[][], sound: number | null, sprite: number | null }[]} pickups
 * @property {number[][]} sprites
 * @property {number[]} loops
 * @property {{ first: number, length: number, peak: number }[]} sounds
 * @property {number} segmentSamples
 * @property {{ graph: Bundle[], segments: Bundle[], images: Bundle[], tiers: Tier[] }} files
 */

/** A picture's quality. The middle one is the best tier's plate under the smaller tier's patch. */
export const [SMALL, MIXED, BEST] = [0, 1, 2];
export const SAMPLE_RATE = 48_000;

/**
 * The file of a series that holds an item.
 * @param {Bundle[]} series
 * @param {number} item
 */
export function fileOf(series, item) {
  let [low, high] = [0, series.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (series[middle].first <= item) low = middle;
    else high = middle;
  }
  return series[low];
}

export class Level {
  #downloads;
  #decoder;

  /**
   * @param {Index} index
   * @param {Downloads} downloads
   * @param {Decoder} decoder
   */
  constructor(index, downloads, decoder) {
    this.index = index;
    this.#downloads = downloads;
    this.#decoder = decoder;
  }

  /** @param {number} state */
  row(state) {
    const file = fileOf(this.index.files.graph, state);
    const chunk = this.#decoder.get("chunk", file.name, () => this.#downloads.items(file));
    return chunk && new Row(chunk, file.first, state);
  }

  /**
   * The files of a row's picture: its frame's, and its plate's if it has one.
   * @param {Row} row
   * @param {number} quality
   */
  pictureFiles(row, quality) {
    const { frames, plates, plate } = this.#sources(row, quality);
    return [fileOf(frames, row.frame), ...(plate < 0 ? [] : [fileOf(plates, plate)])];
  }

  /**
   * Those whose files have arrived, the best first.
   * @param {Row} row
   */
  qualities(row) {
    const canMix = this.index.files.tiers[1].sharesPlates && row.plates[0] >= 0;
    const all = canMix ? [BEST, MIXED, SMALL] : [BEST, SMALL];
    const hasArrived = (/** @type {Bundle} */ file) => this.#downloads.items(file);
    return all.filter((quality) => this.pictureFiles(row, quality).every(hasArrived));
  }

  /**
   * @param {Row} row
   * @param {number} quality
   */
  picture(row, quality, isEarly = false) {
    const { frames, plates, plate, scales } = this.#sources(row, quality);
    const [further, ...offset] = plate < 0 ? [0, 0, 0] : this.#standIn(frames, row.frame);
    const patch = plate < 0 ? null : this.#decoded("patch", frames, row.frame + further, isEarly);
    const base = this.#decoded(
      "image",
      plate < 0 ? frames : plates,
      plate < 0 ? row.frame : plate,
      isEarly,
    );
    if (!base || patch === undefined) return undefined;
    const { size } = this.index.files.tiers[0];
    const shift = row.shift.map((halves, axis) => (halves + offset[axis]) / 2 / size[axis]);
    const [patchScale, baseScale] = [scales[0], scales[Number(plate >= 0)]];
    return { base, baseScale, patch, patchScale, shift, paintsOut: row.paintsOut };
  }

  /**
   * The number of a pickup's image.
   * @param {number} pickup
   * @param {number} tick
   */
  imageOf(pickup, tick) {
    const images = this.index.sprites[this.index.pickups[pickup].sprite ?? 0];
    return images[tick % images.length];
  }

  /** @param {number} image */
  image(image, isEarly = false) {
    return this.#decoded("image", this.index.files.images, image, isEarly);
  }

  /**
   * The number of the segment that holds a sample. None past the sound's end.
   * @param {number} sound
   * @param {number} position
   */
  segmentAt(sound, position) {
    const { first, length } = this.index.sounds[sound];
    return position < length ? first + Math.floor(position / this.index.segmentSamples) : undefined;
  }

  /** @param {number} segment */
  samples(segment) {
    return this.#decoded("sound", this.index.files.segments, segment, false);
  }

  /**
   * @param {Row} row
   * @param {number} quality
   */
  #sources(row, quality) {
    const { tiers } = this.index.files;
    const [ofFrame, ofPlate] = [Number(quality < BEST), Number(quality < MIXED)];
    const scales = [ofFrame, ofPlate].map((tier) => tiers[0].size[0] / tiers[tier].size[0]);
    const [{ frames }, { plates }] = [tiers[ofFrame], tiers[ofPlate]];
    return { frames, plates, plate: row.plates[ofPlate], scales };
  }

  /**
   * How many items further on the patch is that stands in for a frame's, and its shift from there.
   * @param {Bundle[]} series
   * @param {number} frame
   */
  #standIn(series, frame) {
    const file = fileOf(series, frame);
    const patch = this.#downloads.items(file)?.[frame - file.first];
    if (!patch?.[2]) return [0, 0, 0];
    return [4, 8, 12].map((at) => new DataView(patch.buffer, patch.byteOffset).getInt32(at, true));
  }

  /**
   * @template {"image" | "patch" | "sound"} Job
   * @param {Job} job
   * @param {Bundle[]} series
   * @param {number} item
   * @param {boolean} isEarly
   */
  #decoded(job, series, item, isEarly) {
    const file = fileOf(series, item);
    // A copy, or the whole bundle would go to the worker.
    const bytes = () => this.#downloads.items(file)?.[item - file.first].slice();
    return this.#decoder.get(job, `${file.name} ${item - file.first}`, bytes, isEarly);
  }
}
