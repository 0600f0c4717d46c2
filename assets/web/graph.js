// A chunk of the graph, and one state's row in it. docs/site.md describes the columns.

import { cellOf, decodeTable, sized } from "./columns.js";
import { FrameRow, anchorsOf } from "./frame-row.js";

/** @import { Anchors } from "./frame-row.js" */

/**
 * A place to tap in a pack of format 4 or earlier, whose prompts are painted into its frames.
 * @typedef {object} Target
 * @property {[number, number, number, number]} area
 * @property {number | null} control
 * @property {"prompt" | "row" | "area"} kind
 */
/**
 * @typedef {object} Choice
 * @property {number} control
 * @property {string} [words] Its prompt
 * @property {[number, number, number, number]} [area]
 * @property {"open" | "closed" | "taken"} status
 * @property {[number, number]} [window] The scene's ticks at which a timed choice opens and closes
 * @property {boolean} [repeats] True if it is meant to be tapped again and again
 */
/**
 * @typedef {object} Overlay
 * @property {string} [subtitle]
 * @property {string} [caption]
 * @property {string} [ending]
 * @property {string} [card] The text of a scene that has no clip
 * @property {Choice[]} [choices]
 * @property {number} [question] The same number in all the states in which one set of choices is asked
 * @property {Target[]} [targets]
 * @property {boolean} [hides_buttons]
 */
/** @typedef {{ states: number, frames: number, names: string[], lists: number[][], overlays: Overlay[] }} Header */
/** @typedef {"win" | "lose" | null} Outcome */

/** @type {Outcome[]} */
export const OUTCOMES = [null, "win", "lose"];
/**
 * The columns that every table of states begins with, as `FixedColumns` in src/make/publish/graph.rs has them.
 * A shift or a place takes two.
 */
const COLUMN = {
  outcome: 0,
  frame: 1,
  shift: 2,
  lightShift: 4,
  growth: 6,
  hidingLevels: 7,
  spritesBehind: 8,
  namedPlace: 9,
  overlay: 11,
  shots: 12,
  track: 13,
  trackPosition: 14,
  sprites: 15,
  pickups: 16,
  sceneTick: 17,
};
/** The number of those columns. Two for each control follow them, and then one for each loop. */
const FIXED_COLUMNS = 18;
/** The number of cells that a sprite takes in its list. */
const SPRITE_CELLS = 5;
const GAIN_STEPS = 24;
const SPRITE_STEPS = 8192;

/** @param {Uint8Array[]} items */
export function decodeChunk([json, stateTable, frameTable]) {
  /** @type {Header} */
  const header = JSON.parse(new TextDecoder().decode(json));
  const columns = decodeTable(stateTable, header.states);
  const frameColumns = decodeTable(frameTable, header.frames);
  return sized({ header, columns, frameColumns }, [...columns, ...frameColumns], json);
}

export class StoredRow extends FrameRow {
  #chunk;
  #at;

  /**
   * @param {ReturnType<typeof decodeChunk>} chunk
   * @param {number} first The chunk's first state
   * @param {number} state
   */
  constructor(chunk, first, state) {
    super(chunk.frameColumns, cellOf(chunk.columns, COLUMN.frame, state - first));
    this.#chunk = chunk;
    this.#at = state - first;
    this.state = state;
    this.outcome = OUTCOMES[this.#cell(COLUMN.outcome)];
  }

  get name() {
    return this.#chunk.header.names[this.#at] ?? String(this.state);
  }

  /** The shift of the patch or the figure from where the frame has it, in steps. */
  get shift() {
    return this.#pair(COLUMN.shift);
  }

  /**
   * Returns where the state has the figure and the light, and what hides the figure. Only a layered frame has them.
   * @param {number[]} steps The number of steps across and down the picture
   */
  hero(steps) {
    const drawn = anchorsOf(this.drawnAnchors);
    const { shift } = this;
    const further = this.#pair(COLUMN.lightShift);
    /** @type {Anchors} */
    const anchors = {
      figure: drawn.figure.map((at, axis) => at + shift[axis] / steps[axis]),
      depth: drawn.depth / Math.exp((4 * this.#cell(COLUMN.growth)) / steps[1]),
      light: drawn.light.map((at, axis) => at + (shift[axis] + further[axis]) / steps[axis]),
    };
    return { anchors, hidingLevels: this.#cell(COLUMN.hidingLevels) };
  }

  /** The number of `sprites` that lie behind the figure. */
  get spritesBehind() {
    return this.#cell(COLUMN.spritesBehind);
  }

  /** Where the view's variables put the hero, in steps. It is -1 along an axis that has no such variable. */
  get namedPlace() {
    return this.#pair(COLUMN.namedPlace);
  }

  get overlay() {
    return this.#chunk.header.overlays[this.#cell(COLUMN.overlay)];
  }

  /** How many ticks a story's state lies from the start of its scene. */
  get sceneTick() {
    return this.#cell(COLUMN.sceneTick);
  }

  /** The one-shot sounds that the state starts. */
  get shots() {
    return this.#list(COLUMN.shots);
  }

  /** The track that is playing, with its position in samples. */
  get track() {
    return this.#cell(COLUMN.track) < 0
      ? null
      : { sound: this.#cell(COLUMN.track), position: this.#cell(COLUMN.trackPosition) };
  }

  /** The sprites in view, the furthest first. Each has its centre and height as shares of the picture. */
  get sprites() {
    const list = this.#list(COLUMN.sprites);
    return Array.from({ length: list.length / SPRITE_CELLS }, (_, at) => {
      const [pickup, x, y, height] = list.slice(SPRITE_CELLS * at, SPRITE_CELLS * (at + 1));
      return { pickup, place: [x, y, height].map((steps) => steps / SPRITE_STEPS) };
    });
  }

  /**
   * Returns the number of the depth's levels that hide a sprite.
   * @param {number} at A place in `sprites`
   */
  spriteHidingLevels(at) {
    return this.#list(COLUMN.sprites)[SPRITE_CELLS * (at + 1) - 1];
  }

  /**
   * Returns the pickups that a control's step passes through. For null, returns those that the state lies in.
   * @param {number | null} control
   */
  pickups(control) {
    return this.#list(control === null ? COLUMN.pickups : FIXED_COLUMNS + 2 * control + 1);
  }

  /** @param {number} control */
  next(control) {
    return this.#cell(FIXED_COLUMNS + 2 * control);
  }

  /**
   * @param {number} loop The loop's place among the level's loops
   * @param {number} loops The number of the level's loops
   */
  gain(loop, loops) {
    return (this.#cell(this.#chunk.columns.length - loops + loop) / GAIN_STEPS) ** 2;
  }

  /** @param {number} column */
  #cell(column) {
    return cellOf(this.#chunk.columns, column, this.#at);
  }

  /** @param {number} column */
  #pair(column) {
    return [this.#cell(column), this.#cell(column + 1)];
  }

  /** @param {number} column */
  #list(column) {
    return this.#chunk.header.lists[this.#cell(column)];
  }
}
