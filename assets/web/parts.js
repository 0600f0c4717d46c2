// A chunk of a graph by parts, and a state in it. src/pack/parts does the same natively.

import { cellOf, decodeFloats, decodeTable, lastUpTo, sized } from "./columns.js";

/** @import { Table } from "./columns.js" */
/** @import { NearRules, Variable } from "./pickups.js" */

/**
 * What a level's index says of its parts, as `SiteParts` in src/make/publish/parts/mod.rs writes it.
 * @typedef {object} Parts
 * @property {{ controls: number[] }[]} parts For each of the level's controls, the part's own control that it holds
 * @property {Variable[]} variables
 * @property {number[]} nudged
 * @property {({ variable: number, edges: number[] } | null)[]} followed The view's variables, across and down
 * @property {number[][]} shots The sets of one-shot sounds
 * @property {{ variables: number[], points: number[][] }[]} curves How each loop's gain follows the variables
 */
/** @typedef {ReturnType<typeof decodeParts>} PartsChunk */

/** The columns that the table of ticks begins with. A joint table takes two: what the tick adds, and the next row. */
const TICK = { start: 0, shots: 1, outcomes: 2, frames: 4, stages: 6 };
/** The columns that each part adds to those. */
const STAGE = { cells: 0, firstCell: 1, firstValue: 2, firstMoves: 3 };
const STAGE_COLUMNS = Object.keys(STAGE).length;
const CELL = { rank: 0, pose: 1, place: 2, shots: 3 };
const MOVE = { first: 0, target: 1, step: 2 };
const INTERVAL = { first: 0, add: 1, next: 2 };

/** @param {Uint8Array[]} items */
export function decodeParts([json, ...items]) {
  /** @type {{ rows: number[] } & NearRules} */
  const { rows, ...rules } = JSON.parse(new TextDecoder().decode(json));
  const tables = rows.map((count, at) => decodeTable(items[at], count));
  const [ticks, cells, moveEnds, moves, intervalEnds, intervals] = tables;
  const values = items.slice(rows.length).map(decodeFloats);
  const contents = {
    rules,
    tickCount: rows[0],
    ticks,
    cells,
    moves: { ends: moveEnds, items: moves },
    intervals: { ends: intervalEnds, items: intervals },
    values,
  };
  return sized(contents, [...tables.flat(), ...values], json);
}

/** A tick, counted from its chunk's first, and a cell of each part. */
export class JointState {
  #about;

  /**
   * @param {Parts} about
   * @param {PartsChunk} chunk
   * @param {number} tick
   * @param {number[]} cells
   */
  constructor(about, chunk, tick, cells) {
    this.#about = about;
    this.chunk = chunk;
    this.tick = tick;
    this.cells = cells;
  }

  /**
   * @param {Parts} about
   * @param {PartsChunk} chunk
   * @param {number} position The state's number, less that of the chunk's first state
   */
  static at(about, chunk, position) {
    const startOf = (/** @type {number} */ tick) => cellOf(chunk.ticks, TICK.start, tick) >>> 0;
    const tick = lastUpTo(startOf, position, 0, chunk.tickCount);
    const joint = new JointState(about, chunk, tick, []);
    for (let part = about.parts.length - 1, rest = position - startOf(tick); part >= 0; part--) {
      const count = joint.#stage(part, STAGE.cells);
      joint.cells.unshift(rest % count);
      rest = Math.floor(rest / count);
    }
    return joint;
  }

  /** The state's number, less that of the chunk's first state. */
  get position() {
    const withinTick = this.cells.reduce(
      (number, cell, part) => number * this.#stage(part, STAGE.cells) + cell,
      0,
    );
    return (this.#ofTick(TICK.start) >>> 0) + withinTick;
  }

  get outcomeCode() {
    return this.#lookUp(TICK.outcomes, this.#ofCells(CELL.rank));
  }

  get frame() {
    return this.#lookUp(TICK.frames, [...this.#ofCells(CELL.pose), ...this.#ofCells(CELL.place)]);
  }

  /** The one-shot sounds that the state starts. */
  get shots() {
    const ofTick = this.#ofTick(TICK.shots) + this.outcomeCode;
    return this.#about.shots[this.#ofCells(CELL.shots).reduce((sum, own) => sum + own, ofTick)];
  }

  /**
   * Returns the state that a control leads to, whatever the outcome. The level's last tick leads to itself. If the
   * result is the next chunk's, only its position and its values can be read.
   * @param {number} control
   */
  next(control) {
    const { chunk, tick } = this;
    if (tick + 1 === chunk.tickCount) return this;
    const cells = this.cells.map((cell, part) => {
      const row = this.#stage(part, STAGE.firstMoves) + this.#about.parts[part].controls[control];
      const move = holding(chunk.moves, row, cell);
      const own = (/** @type {number} */ column) => cellOf(chunk.moves.items, column, move);
      return own(MOVE.target) + (cell - own(MOVE.first)) * own(MOVE.step);
    });
    return new JointState(this.#about, chunk, tick + 1, cells);
  }

  /** @param {number} variable */
  value(variable) {
    const { part } = this.#about.variables[variable];
    const at = part === null ? this.tick : this.#stage(part, STAGE.firstValue) + this.cells[part];
    return this.chunk.values[variable][at];
  }

  /**
   * Follows keys through a joint table, and returns the sum of what the intervals add.
   * @param {number} table The first of the table's two columns in the table of ticks
   * @param {number[]} keys
   */
  #lookUp(table, keys) {
    const { intervals } = this.chunk;
    let sum = this.#ofTick(table);
    let row = this.#ofTick(table + 1);
    for (const key of keys) {
      const interval = holding(intervals, row, key);
      sum += cellOf(intervals.items, INTERVAL.add, interval);
      row = cellOf(intervals.items, INTERVAL.next, interval);
    }
    return sum;
  }

  /** @param {number} column */
  #ofTick(column) {
    return cellOf(this.chunk.ticks, column, this.tick);
  }

  /**
   * @param {number} part
   * @param {number} column
   */
  #stage(part, column) {
    return this.#ofTick(TICK.stages + STAGE_COLUMNS * part + column);
  }

  /** @param {number} column */
  #ofCells(column) {
    return this.cells.map((cell, part) =>
      cellOf(this.chunk.cells, column, this.#stage(part, STAGE.firstCell) + cell),
    );
  }
}

/**
 * Returns the move or the interval that a key lies in. Each has its first key in its first column.
 * @param {{ ends: Table, items: Table }} list
 * @param {number} row
 * @param {number} key
 */
function holding({ ends, items }, row, key) {
  const first = row === 0 ? 0 : cellOf(ends, 0, row - 1);
  return lastUpTo((at) => cellOf(items, 0, at), key, first, cellOf(ends, 0, row));
}
