// A table of frames of a graph by parts, and where a state has the hero in its frame. src/pack/anchors.rs and
// src/pack/nudge.rs do the same natively. Any other graph's rows have the answers stored.

import { cellOf, decodeFloats, decodeTable, floatOf, lastUpTo, sized } from "./columns.js";

/** @typedef {ReturnType<typeof decodeFrameTable>} FrameTable */

/** The columns of a table of placings, as `PlacingColumns` in src/make/publish/parts/frame_table.rs has them. */
const PLACING = { isRendered: 0, slopes: 1, reach: 7, firstKnot: 8, knotCounts: 9 };
const KNOT = { offset: 0, moves: 1 };
/** The number of lowest bits that a slope or a knot's move is stored without. */
const DROPPED_BITS = 12;
/** The limit on a patch's shift, as a share of the picture's width or height. */
const LONGEST_SHIFT = 0.125;
const REACH_STEPS = 65_536;

/** @param {Uint8Array[]} items */
export function decodeFrameTable([json, frameTable, placingTable, knotTable, ...lists]) {
  /** @type {{ frames: number, knots: number }} */
  const counts = JSON.parse(new TextDecoder().decode(json));
  const frames = decodeTable(frameTable, counts.frames);
  const placings = decodeTable(placingTable, counts.frames);
  const knots = decodeTable(knotTable, counts.knots);
  const origins = lists.map(decodeFloats);
  const arrays = [...frames, ...placings, ...knots, ...origins];
  return sized({ frames, placings, knots, origins }, arrays, json);
}

/** How one state places the hero in its frame. */
export class Placing {
  #table;
  #row;
  /** For each nudged variable, how far the state is from the state that its frame was drawn for. */
  #offsets;

  /**
   * @param {FrameTable} table
   * @param {number} row The frame's row
   * @param {number[]} values The state's value of each nudged variable
   */
  constructor(table, row, values) {
    this.#table = table;
    this.#row = row;
    const gaps = values.map((value, at) => value - table.origins[at][row]);
    this.#offsets = gaps.map((gap) => (Number.isFinite(gap) ? gap : 0));
  }

  /** False if a placeholder stands for the frame. */
  get isRendered() {
    return this.#cell(PLACING.isRendered) !== 0;
  }

  /** The shift of the frame's patch, in shares of the picture. */
  get shift() {
    const slope = (/** @type {number} */ at) =>
      floatOf(this.#cell(PLACING.slopes + at) << DROPPED_BITS);
    const full = [0, 1].map((axis) =>
      this.#offsets.reduce((sum, offset, at) => sum + offset * slope(2 * at + axis), 0),
    );
    const reach = this.#cell(PLACING.reach) / REACH_STEPS || Infinity;
    const followed = Math.min(1, reach / Math.max(...full.map(Math.abs)));
    return full.map((by) => Math.max(-LONGEST_SHIFT, Math.min(by * followed || 0, LONGEST_SHIFT)));
  }

  /**
   * Returns the five numbers of the state's anchors. Each variable moves them along straight lines between its
   * knots, and on along the last line beyond them. The variables' moves add up.
   * @param {number[]} drawn The five numbers of the drawn state's anchors
   */
  anchors(drawn) {
    let first = this.#cell(PLACING.firstKnot);
    return this.#offsets.reduce((anchors, offset, variable) => {
      const count = this.#cell(PLACING.knotCounts + variable);
      const knots = Array.from({ length: count }, () => this.#knot(first++, drawn));
      if (count === 0) return anchors;
      knots.push({ offset: 0, moves: drawn.map(() => 0) });
      knots.sort((a, b) => a.offset - b.offset);
      const [from, to] = knots.slice(lastUpTo((at) => knots[at].offset, offset, 0, count));
      const share = (offset - from.offset) / (to.offset - from.offset);
      return anchors.map(
        (own, at) => own + from.moves[at] + share * (to.moves[at] - from.moves[at]),
      );
    }, drawn);
  }

  /**
   * @param {number} row
   * @param {number[]} drawn
   */
  #knot(row, drawn) {
    const { knots } = this.#table;
    return {
      offset: floatOf(cellOf(knots, KNOT.offset, row)),
      moves: drawn.map((_, at) => floatOf(cellOf(knots, KNOT.moves + at, row) << DROPPED_BITS)),
    };
  }

  /** @param {number} column */
  #cell(column) {
    return cellOf(this.#table.placings, column, this.#row);
  }
}
