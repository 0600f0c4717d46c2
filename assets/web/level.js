// One level: its index, and its rows, pictures and sounds as far as they have arrived.
// Nothing here waits. A method returns undefined for what is not ready, and is asked again on the next refresh.

import { lastUpTo } from "./columns.js";
import { LAYERS } from "./frame-row.js";
import { StoredRow } from "./graph.js";
import { JointRow } from "./joint-row.js";
import { JointState } from "./parts.js";
import { placeFigure, placeLight } from "./view.js";

/** @import { Decoder } from "./decoder.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Outcome } from "./graph.js" */
/** @import { Parts } from "./parts.js" */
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
/** @typedef {{ size: number[], frames: Bundle[], layers: Bundle[][], sharesPlates: boolean }} Tier */
/** @typedef {{ series: Bundle[], item: number }} Item */
/** @typedef {{ sides: number[], others: number[], swipes: (number | null)[] }} Halves As in src/playback/layout/halves.rs */
/**
 * A level's index, as `Index` in src/make/publish/level.rs writes it. The "segments" are chunks of sounds.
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
 * @property {number} segmentSamples
 * @property {{ graph: Bundle[], frameTables: Bundle[], segments: Bundle[], images: Bundle[], tiers: Tier[] }} files
 */

/** The quality of a picture that is all from the smaller tier. */
export const SMALL = 0;
/** The quality of the best tier's plate and depth under the smaller tier's patch, or its figure and light. */
export const MIXED = 1;
/** The quality of a picture that is all from the best tier. */
export const BEST = 2;
export const SAMPLE_RATE = 48_000;

/**
 * Returns the file of a series that holds an item.
 * @param {Bundle[]} series
 * @param {number} item
 */
export function fileOf(series, item) {
  return series[lastUpTo((at) => series[at].first, item, 0, series.length)];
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
   * Returns the files of a row's picture: those of its plate and depth, and those of all the rest.
   * @param {Row} row
   * @param {number} quality
   */
  pictureFiles(row, quality) {
    const { frame, plate, depth, figure, light } = this.#sources(row, quality);
    const filesOf = (/** @type {(Item | null)[]} */ parts) =>
      parts.flatMap((part) => (part ? fileOf(part.series, part.item) : []));
    const ofPlate = filesOf([plate, depth]);
    const ofFrame = filesOf([frame, figure, light]);
    return { ofPlate, ofFrame, all: [...ofFrame, ...ofPlate] };
  }

  /**
   * Returns the qualities in which a row's picture has arrived, the best first.
   * @param {Row} row
   */
  qualities(row) {
    const canMix = this.index.files.tiers[1].sharesPlates && row.layer(0, LAYERS.plate) >= 0;
    const all = canMix ? [BEST, MIXED, SMALL] : [BEST, SMALL];
    const hasArrived = (/** @type {Bundle} */ file) => this.#downloads.items(file);
    return all.filter((quality) => this.pictureFiles(row, quality).all.every(hasArrived));
  }

  /**
   * Returns a row's picture once it is decoded. `isEarly` marks one for a later tick, which may be put off.
   * @param {Row} row
   * @param {number} quality
   */
  picture(row, quality, isEarly = false) {
    const { frame, plate, depth: ofDepth, figure, light, scales } = this.#sources(row, quality);
    const { further, offset } = this.#standIn(plate && frame);
    const ofPatch = plate && frame && { ...frame, item: frame.item + further };
    const patch = this.#part("patch", ofPatch, isEarly);
    const base = this.#part("image", plate ?? frame, isEarly);
    const depth = this.#part("depth", ofDepth, isEarly);
    const hero = figure && this.#hero(row, { figure, light }, depth?.farthest ?? [], isEarly);
    if (!base || patch === undefined || depth === undefined || hero === undefined) return undefined;
    const steps = this.index.shiftSteps;
    return {
      base,
      baseScale: scales[Number(plate !== null)],
      patch,
      patchScale: scales[0],
      shift: row.shift.map((own, axis) => (own + offset[axis]) / steps[axis]),
      paintsOut: row.paintsOut,
      depth,
      hero,
      named: row.namedPlace.map((at, axis) => (at < 0 ? null : at / steps[axis])),
      isCorrupt: [base, patch, depth, hero].some((part) => part?.isCorrupt),
    };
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
    return position < length ? first + Math.floor(position / this.index.segmentSamples) : undefined;
  }

  /** @param {number} chunk */
  samples(chunk) {
    return this.#decoded("sound", this.index.files.segments, chunk, false);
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
   * Returns the items of a row's picture, with null for each part that it lacks.
   * @param {Row} row
   * @param {number} quality
   */
  #sources(row, quality) {
    const { tiers } = this.index.files;
    const ofFrame = Number(quality < BEST);
    const ofPlate = Number(quality < MIXED);
    const layer = (/** @type {number} */ tier, /** @type {number} */ kind) => {
      const item = row.layer(tier, kind);
      return item < 0 ? null : { series: tiers[tier].layers[kind], item };
    };
    return {
      frame: row.frame < 0 ? null : { series: tiers[ofFrame].frames, item: row.frame },
      plate: layer(ofPlate, LAYERS.plate),
      depth: layer(ofPlate, LAYERS.depth),
      figure: layer(ofFrame, LAYERS.figure),
      light: layer(ofFrame, LAYERS.light),
      scales: [ofFrame, ofPlate].map((tier) => tiers[0].size[0] / tiers[tier].size[0]),
    };
  }

  /**
   * Returns a row's figure and light in their places, once both are decoded.
   * @param {Row} row
   * @param {{ figure: Item, light: Item | null }} items
   * @param {ArrayLike<number>} farthest The farthest depth of each level of the frame's depth
   * @param {boolean} isEarly
   */
  #hero(row, items, farthest, isEarly) {
    const figure = this.#part("figure", items.figure, isEarly);
    const light = this.#part("light", items.light, isEarly);
    if (!figure || light === undefined) return undefined;
    const { anchors, hidingLevels } = row.hero(this.index.shiftSteps, farthest);
    return {
      anchors,
      figure: { image: figure, region: placeFigure(figure, anchors), hidingLevels },
      light: light && {
        image: light,
        region: placeLight(light, anchors, row.slip),
        hidingLevels: row.lightHidingLevels,
      },
      isCorrupt: figure.isCorrupt || Boolean(light?.isCorrupt),
    };
  }

  /**
   * Returns how many items further on a patch's stand-in is, and its shift. All are zero if it has none.
   * @param {Item | null} patch
   */
  #standIn(patch) {
    const file = patch && fileOf(patch.series, patch.item);
    const bytes = file && this.#downloads.items(file)?.[patch.item - file.first];
    const view = bytes?.[2] ? new DataView(bytes.buffer, bytes.byteOffset) : null;
    const [further, ...offset] = [4, 8, 12].map((at) => view?.getInt32(at, true) ?? 0);
    return { further, offset };
  }

  /**
   * Returns a part of a picture once it is decoded, or null if the picture has no such part.
   * @template {"image" | "patch" | "depth" | "figure" | "light"} Job
   * @param {Job} job
   * @param {Item | null} part
   * @param {boolean} isEarly
   */
  #part(job, part, isEarly) {
    return part && this.#decoded(job, part.series, part.item, isEarly);
  }

  /**
   * @template {"image" | "patch" | "depth" | "figure" | "light" | "sound"} Job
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
