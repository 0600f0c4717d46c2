// One level: its index, and its rows, sprites and sounds as far as they have arrived.
// Nothing here waits. A method returns undefined for what is not ready, and is asked again on the next refresh.

import { fileOf } from "./downloads.js";
import { StoredRow } from "./graph.js";
import { JointRow } from "./joint-row.js";
import { Ladder } from "./ladder.js";
import { JointState } from "./parts.js";
import { Pictures } from "./pictures.js";

/** @import { Decoder } from "./decoder.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Outcome } from "./graph.js" */
/** @import { Listing } from "./ladder.js" */
/** @import { Parts } from "./parts.js" */
/** @import { Video } from "./video.js" */
/** @import { ViewSettings } from "./view.js" */

/** @typedef {StoredRow | JointRow} Row All that the player knows of one state */
/**
 * @typedef {object} Tally
 * @property {string} name
 * @property {string} label
 * @property {number} start
 * @property {number | null} max
 * @property {boolean} score
 * @property {Outcome} at_zero
 */
/** @typedef {{ size: number[], frames: Bundle[], layers: Bundle[][] }} Tier */
/** @typedef {{ sides: number[], others: number[], swipes: (number | null)[] }} Halves As in src/playback/layout/halves.rs */
/**
 * A level's index, as `Index` in src/make/publish/level.rs writes it.
 * @typedef {object} Index
 * @property {number} fps
 * @property {number} states
 * @property {string[]} controls
 * @property {string[]} labels
 * @property {string[][]} keys
 * @property {number[][]} chords The members of each control. Only a chord has any
 * @property {Halves | null} halves Null if every control needs a button
 * @property {number} latchTicks
 * @property {boolean} pixelated
 * @property {boolean} drawsFinely True if the canvas needs the screen's pixels, and not just the picture's
 * @property {number[]} shiftSteps The number of steps across and down the picture in which a shift is given
 * @property {ViewSettings} view
 * @property {boolean} hasSubtitles
 * @property {boolean} hasOverlays True for a story, even one whose prompts are painted
 * @property {{ hasPrompts: boolean, mostPrompts: number } | null} story Null for a game, and for a story whose prompts are painted
 * @property {string | null} font The file of the story's font
 * @property {string} graph The graph's hash, as a controls file names it
 * @property {Parts | null} parts Null unless the graph is stored by parts
 * @property {Tally[]} tallies
 * @property {{ add: number[][], sound: number | null, sprite: number | null }[]} pickups
 * @property {number[][]} sprites
 * @property {number[]} loops
 * @property {{ first: number, length: number, peak: number }[]} sounds
 * @property {number} chunkSamples
 * @property {Listing | null} video Null if every frame is a still
 * @property {{ graph: Bundle[], frameTables: Bundle[], soundChunks: Bundle[], images: Bundle[], tiers: Tier[] }} files
 */

export const SAMPLE_RATE = 48_000;

export class Level {
  #downloads;
  #decoder;

  /**
   * @param {Index} index
   * @param {{ downloads: Downloads, decoder: Decoder, video: Video }} sources
   */
  constructor(index, { downloads, decoder, video }) {
    this.index = index;
    this.ladder = index.video ? new Ladder(index, index.video, video) : null;
    this.pictures = new Pictures(index, this.ladder, { downloads, decoder, video });
    this.#downloads = downloads;
    this.#decoder = decoder;
  }

  /**
   * @param {number} state
   * @returns {Row | undefined}
   */
  row(state) {
    const { parts, files, shiftSteps } = this.index;
    if (!parts) {
      const file = fileOf(files.graph, state);
      const chunk = this.#whole("chunk", file);
      return chunk && new StoredRow(chunk, file.first, state);
    }
    const joint = this.#joint(parts, state);
    if (!joint) return undefined;
    const { frame } = joint;
    const file = fileOf(files.frameTables, frame);
    const table = this.#whole("frameTable", file);
    const level = { about: parts, steps: shiftSteps };
    return table && new JointRow(level, state, joint, { table, row: frame - file.first });
  }

  /**
   * Returns the files that a state's row is made from. A table of frames is known only once its chunk has arrived.
   * @param {number} state
   */
  rowFiles(state) {
    const { parts, files } = this.index;
    const joint = parts && this.#joint(parts, state);
    return [fileOf(files.graph, state), ...(joint ? [fileOf(files.frameTables, joint.frame)] : [])];
  }

  /**
   * Returns the number of the image that a pickup's sprite has on a tick.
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
   * Returns the number of the chunk that holds a sample, or undefined past the sound's end.
   * @param {number} sound
   * @param {number} position
   */
  soundChunkAt(sound, position) {
    const { first, length } = this.index.sounds[sound];
    return position < length ? first + Math.floor(position / this.index.chunkSamples) : undefined;
  }

  /** @param {number} chunk */
  samples(chunk) {
    return this.#decoded("sound", this.index.files.soundChunks, chunk, false);
  }

  /**
   * @param {Parts} parts
   * @param {number} state
   */
  #joint(parts, state) {
    const file = fileOf(this.index.files.graph, state);
    const chunk = this.#whole("parts", file);
    return chunk && JointState.at(parts, chunk, state - file.first);
  }

  /**
   * Returns what all the items of a file are decoded to together.
   * @template {"chunk" | "parts" | "frameTable"} Job
   * @param {Job} job
   * @param {Bundle} file
   */
  #whole(job, file) {
    return this.#decoder.get(job, file.name, () => this.#downloads.items(file));
  }

  /**
   * @template {"image" | "sound"} Job
   * @param {Job} job
   * @param {Bundle[]} series
   * @param {number} item
   * @param {boolean} isEarly
   */
  #decoded(job, series, item, isEarly) {
    const file = fileOf(series, item);
    // The item is copied out, or the whole bundle would be sent to the worker.
    const bytes = () => this.#downloads.items(file)?.[item - file.first].slice();
    return this.#decoder.get(job, `${job} ${file.name} ${item - file.first}`, bytes, isEarly);
  }
}
