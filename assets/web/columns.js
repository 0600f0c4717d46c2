// Reads the tables and the lists of floats that src/make/publish/columns.rs writes.

/** @typedef {Int32Array<ArrayBuffer>[]} Table A table's columns. One whose values are all equal has a single cell. */

const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

/**
 * @param {Uint8Array} table
 * @param {number} rows
 * @returns {Table}
 */
export function decodeTable(table, rows) {
  const columns = [];
  for (let at = 0; at < table.length;) {
    const column = new Int32Array(table[at++] ? rows : 1);
    for (let row = 0, last = 0; row < column.length; row++) {
      let zigzag = table[at] & 0x7f;
      for (let shift = 7; table[at++] > 0x7f; shift += 7) zigzag |= (table[at] & 0x7f) << shift;
      column[row] = last = (last + ((zigzag >>> 1) ^ -(zigzag & 1))) | 0;
    }
    columns.push(column);
  }
  return columns;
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
