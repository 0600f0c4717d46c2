// One GOP on one rung: a second or so of video, with all else that its frames are drawn from.

import { cellOf, decodeTable, floatOf, itemsOf } from "./columns.js";

/** @import { Region } from "./view.js" */
/** @import { Bytes } from "./worker.js" */

/** @typedef {{ codec: string, codedWidth: number, codedHeight: number }} Config */
/** @typedef {{ name: string, config: Config, chunks: Bytes[] }} Track One video, with each picture's bytes */
/**
 * As `Header` in src/make/publish/video/gop.rs has it.
 * @typedef {{ size: number[], pictures: number, slots: number, tracks: Config[], atlasSize: number[], alphaOffset: number }} Header
 */
/**
 * Where a figure or a patch lies in an atlas, and where it is drawn.
 * @typedef {object} Slot
 * @property {Region} colours In shares of the atlas
 * @property {number} alphaOffset How far to the right of the colours the alpha lies
 * @property {Region} region In shares of the picture. A figure's is counted from its anchor
 * @property {number | null} depth A figure's depth in its render. A patch has none
 */

/** The columns of the table of slots, as `SlotColumns` has them. */
const SLOT = { corner: 0, size: 2, regionCorner: 4, regionSize: 6, depth: 8 };
const SLOT_STEPS = 16;
const DROPPED_BITS = 10;

/** @type {WeakMap<Bytes, Gop>} */
const opened = new WeakMap();

export class Gop {
  /** @type {Header} */
  #header;
  #slots;

  /**
   * Returns the GOP in an item, which is read only once.
   * @param {string} name A name that no other item has
   * @param {Bytes} item
   */
  static of(name, item) {
    const gop = opened.get(item) ?? new Gop(name, item);
    opened.set(item, gop);
    return gop;
  }

  /**
   * @param {string} name
   * @param {Bytes} item
   */
  constructor(name, item) {
    const [json, slots, ...rest] = itemsOf(item);
    this.name = name;
    this.#header = JSON.parse(new TextDecoder().decode(json));
    this.#slots = decodeTable(slots, this.#header.slots);
    /** @type {Track[]} The backdrops, and then the atlases if there are any. */
    this.tracks = this.#header.tracks.map((config, at) => {
      return { name: `${name} track ${at}`, config, chunks: rest.splice(0, this.#header.pictures) };
    });
    /** The size that the pictures have in the pack. */
    this.size = this.#header.size;
    /** The depths and the lights. */
    this.layers = rest;
  }

  /**
   * @param {number} row
   * @returns {Slot}
   */
  slot(row) {
    const { atlasSize, alphaOffset } = this.#header;
    const shares = (/** @type {number} */ column, /** @type {number[]} */ whole) =>
      whole.map((side, axis) => cellOf(this.#slots, column + axis, row) / side);
    const steps = this.size.map((side) => side * SLOT_STEPS);
    const depth = cellOf(this.#slots, SLOT.depth, row);
    return {
      colours: { corner: shares(SLOT.corner, atlasSize), size: shares(SLOT.size, atlasSize) },
      alphaOffset: alphaOffset / atlasSize[0],
      region: { corner: shares(SLOT.regionCorner, steps), size: shares(SLOT.regionSize, steps) },
      depth: depth < 0 ? null : floatOf(depth << DROPPED_BITS),
    };
  }
}
