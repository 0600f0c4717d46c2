// What a state's row says of its frame, which is the same for every layout of a graph.

import { cellOf, floatOf } from "./columns.js";

/** @import { Table } from "./columns.js" */

/**
 * The points by which the hero's layers are placed, in shares of the picture, and the figure's depth.
 * @typedef {{ figure: number[], depth: number, light: number[] }} Anchors
 */

/** The columns of a table of frames, as `FrameColumns` in src/make/publish/graph.rs has them. */
const COLUMN = {
  items: 0,
  video: 10,
  paintsOut: 15,
  anchors: 16,
  slip: 21,
  lightHidingLevels: 23,
  slotShift: 24,
};
/** The parts that a still may have, in the order of their columns. A `frame` is a whole frame or a patch. */
export const PARTS = { frame: 0, plate: 1, depth: 2, figure: 3, light: 4 };
const PART_KINDS = Object.keys(PARTS).length;

/**
 * Reads the five floats that anchors are stored as.
 * @param {ArrayLike<number>} numbers
 * @returns {Anchors}
 */
export function anchorsOf(numbers) {
  return { figure: [numbers[0], numbers[1]], depth: numbers[2], light: [numbers[3], numbers[4]] };
}

export class FrameRow {
  #table;
  #row;

  /**
   * @param {Table} table A table of frames
   * @param {number} row
   */
  constructor(table, row) {
    this.#table = table;
    this.#row = row;
    /** The number of the GOP that has the frame, or -1 if the frame is in no video. */
    this.gop = this.#cell(COLUMN.video);
    /** The number of the frame's picture in that GOP. */
    this.picture = this.#cell(COLUMN.video + 1);
  }

  /**
   * Returns the item of one part of the frame's still, or -1 if the tier has no such part of it.
   * @param {number} tier
   * @param {number} part One of `PARTS`
   */
  item(tier, part) {
    return this.#cell(COLUMN.items + PART_KINDS * tier + part);
  }

  /** The frame's slot, depth and light in its GOP. Each is -1 if the frame has none. */
  get inGop() {
    const [slot, depth, light] = [2, 3, 4].map((at) => this.#cell(COLUMN.video + at));
    return { slot, depth, light };
  }

  /** The shift, in steps, of another frame's patch that stands in for this frame's in the video. */
  get slotShift() {
    return [0, 1].map((axis) => this.#cell(COLUMN.slotShift + axis));
  }

  get paintsOut() {
    return this.#cell(COLUMN.paintsOut) !== 0;
  }

  /** The five numbers of the anchors of the state that the frame is drawn for. */
  get drawnAnchors() {
    return this.#floats(COLUMN.anchors, 5);
  }

  /** How far the light moves for each unit of the hero's lift. */
  get slip() {
    return this.#floats(COLUMN.slip, 2);
  }

  /** The number of the depth's levels that hide the light. */
  get lightHidingLevels() {
    return this.#cell(COLUMN.lightHidingLevels);
  }

  /** @param {number} column */
  #cell(column) {
    return cellOf(this.#table, column, this.#row);
  }

  /**
   * @param {number} first
   * @param {number} length
   */
  #floats(first, length) {
    return Array.from({ length }, (_, at) => floatOf(this.#cell(first + at)));
  }
}
