// What a state's row says of its frame, which is the same for every layout of a graph.

import { cellOf, floatOf } from "./columns.js";

/** @import { Table } from "./columns.js" */

/**
 * The points by which the hero's layers are placed, in shares of the picture, and the figure's depth.
 * @typedef {{ figure: number[], depth: number, light: number[] }} Anchors
 */

/** The columns of a table of frames, as `FrameColumns` in src/make/publish/graph.rs has them. */
const COLUMN = { item: 0, paintsOut: 1, layers: 2, anchors: 10, slip: 15, lightHidingLevels: 17 };
/** The kinds of layer, in the order of a tier's series and of their columns. */
export const LAYERS = { plate: 0, depth: 1, figure: 2, light: 3 };
const LAYER_KINDS = Object.keys(LAYERS).length;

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
    /** The item of a whole frame or a patch, or -1 for a layered frame. */
    this.frame = this.#cell(COLUMN.item);
  }

  /**
   * Returns the item of one of the frame's layers, or -1 if it has none of that kind.
   * @param {number} tier
   * @param {number} kind One of `LAYERS`
   */
  layer(tier, kind) {
    return this.#cell(COLUMN.layers + LAYER_KINDS * tier + kind);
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
