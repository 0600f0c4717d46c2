// Reads the tables and the lists of floats that src/make/publish/columns.rs writes.

import { RangeDecoder } from "./range-coder.js";

/** @typedef {Int32Array<ArrayBuffer>[]} Table A table's columns. One whose values are all equal has a single cell. */

/** The byte with which a column begins. */
const KIND = { constant: 0, differences: 1, guided: 2, trails: 3 };
const CLASSES = 11;
const CONTEXTS = CLASSES * CLASSES;
const TRAILS = 3;
const LONGEST_STEP = 16;

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

/**
 * @param {Uint8Array} table
 * @param {number} rows
 * @returns {Table}
 */
export function decodeTable(table, rows) {
  /** @type {Table} */
  const columns = [];
  let at = 0;
  const next = () => {
    let zigzag = table[at] & 0x7f;
    for (let shift = 7; table[at++] > 0x7f; shift += 7) zigzag |= (table[at] & 0x7f) << shift;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  };
  const whole = (/** @type {number} */ column) =>
    columns[column].length > 1 ? columns[column] : new Int32Array(rows).fill(columns[column][0]);
  while (at < table.length) {
    const kind = table[at++];
    const column = new Int32Array(kind === KIND.constant ? 1 : rows);
    if (kind <= KIND.differences) {
      for (let row = 0, last = 0; row < column.length; row++)
        column[row] = last = (last + next()) | 0;
    } else {
      const [guide, length] = [next(), next()];
      const decoder = new RangeDecoder(table.subarray(at, (at += length)), 3 * CONTEXTS);
      const decode = kind === KIND.guided ? decodeGuided : decodeTrails;
      decode(decoder, column, whole(guide));
    }
    columns.push(column);
  }
  return columns;
}

/** @param {number} difference */
function classOf(difference) {
  const length = Math.min(32 - Math.clz32(Math.abs(difference)), 5);
  return difference < 0 ? 5 + length : length;
}

/**
 * @param {number} first
 * @param {number} second
 */
function contextOf(first, second) {
  return CLASSES * classOf(first) + classOf(second | 0);
}

/**
 * @param {RangeDecoder} decoder
 * @param {Int32Array} column
 * @param {Int32Array} guides
 */
function decodeGuided(decoder, column, guides) {
  for (let row = 0, last = 0, lastGuide = 0, difference = 0; row < column.length; row++) {
    difference = decoder.next(contextOf(difference, guides[row] - lastGuide));
    column[row] = last = (last + difference) | 0;
    lastGuide = guides[row];
  }
}

/**
 * @param {RangeDecoder} decoder
 * @param {Int32Array} column
 * @param {Int32Array} guides
 */
function decodeTrails(decoder, column, guides) {
  // Each trail is the row at which it was last seen, the latest first. Before the first row all cells are zero.
  const trails = new Int32Array(TRAILS).fill(-1);
  const before = (/** @type {Int32Array} */ cells, /** @type {number} */ row) =>
    row < 0 ? 0 : cells[row];
  for (let row = 0, chosen = 0; row < column.length; row++) {
    const context = contextOf(row - trails[1], guides[row] - before(guides, trails[0]));
    chosen = decoder.next(CONTEXTS * (chosen > 0 ? 2 : 1) + context);
    const trail = trails[chosen];
    const step = decoder.next(contextOf(row - trail, guides[row] - before(guides, trail)));
    column[row] = before(column, trail) + step;
    const replaced = Math.abs(step) < LONGEST_STEP ? chosen : TRAILS - 1;
    for (let at = replaced; at > 0; at--) trails[at] = trails[at - 1];
    trails[0] = row;
  }
}

/**
 * Splits the content of a bundle, or of a GOP, into its items.
 * @param {Uint8Array<ArrayBuffer>} joined
 */
export function itemsOf(joined) {
  const view = new DataView(joined.buffer, joined.byteOffset);
  const count = view.getUint32(0, true);
  let end = 4 + 4 * count;
  return Array.from({ length: count }, (_, item) =>
    joined.subarray(end, (end += view.getUint32(4 + 4 * item, true))),
  );
}

/** @param {Uint8Array} list */
export function decodeFloats(list) {
  const values = new Float64Array(list.reduce((count, byte) => count + Number(byte < 0x80), 0));
  const valueBits = new BigInt64Array(values.buffer);
  for (let row = 0, at = 0; row < values.length; row++) {
    const guess = 2 * (values[row - 1] ?? 0) - (values[row - 2] ?? 0);
    values[row] = Number.isFinite(guess) ? guess : 0;
    let zigzag = BigInt(list[at] & 0x7f);
    for (let shift = 7n; list[at++] > 0x7f; shift += 7n) zigzag |= BigInt(list[at] & 0x7f) << shift;
    if (zigzag) valueBits[row] += (zigzag >> 1n) ^ -(zigzag & 1n);
  }
  return values;
}

/**
 * @param {Table} table
 * @param {number} column
 * @param {number} row
 */
export function cellOf(table, column, row) {
  const cells = table[column];
  return cells[cells.length > 1 ? row : 0];
}

/** @param {number} cell The bits of an f32 */
export function floatOf(cell) {
  bits[0] = cell;
  return float[0];
}

/**
 * Returns what the worker gives back for a chunk: its contents, with their arrays and their size in memory.
 * @template {object} Contents
 * @param {Contents} contents
 * @param {(Int32Array<ArrayBuffer> | Float64Array<ArrayBuffer>)[]} arrays
 * @param {Uint8Array} json The chunk's header
 */
export function sized(contents, arrays, json) {
  const bytes = arrays.reduce((sum, array) => sum + array.byteLength, 4 * json.length);
  return { ...contents, arrays, bytes };
}

/**
 * Returns the last position from `first` up to `end` whose key is at most `key`, or `first` if there is none.
 * @param {(position: number) => number} keyAt Gives keys that rise
 * @param {number} key
 * @param {number} first
 * @param {number} end
 */
export function lastUpTo(keyAt, key, first, end) {
  while (end - first > 1) {
    const middle = (first + end) >> 1;
    if (keyAt(middle) <= key) first = middle;
    else end = middle;
  }
  return first;
}
