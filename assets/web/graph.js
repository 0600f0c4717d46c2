// A chunk of the graph, and one state's row in it. docs/site.md describes the columns.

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
/**
 * The points by which the hero's layers are placed, in shares of the picture, and the figure's depth.
 * @typedef {{ figure: number[], depth: number, light: number[] }} Anchors
 */
/** @typedef {"win" | "lose" | null} Outcome */

/** @type {Outcome[]} */
const OUTCOMES = [null, "win", "lose"];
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
/** The columns of a table of frames, as `FrameColumns` has them. */
const FRAME_COLUMN = {
  item: 0,
  paintsOut: 1,
  layers: 2,
  anchors: 10,
  slip: 15,
  lightHidingLevels: 17,
};
/** The kinds of layer, in the order of a tier's series and of their columns. */
export const LAYERS = { plate: 0, depth: 1, figure: 2, light: 3 };
const LAYER_KINDS = Object.keys(LAYERS).length;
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
  const all = [...columns, ...frameColumns];
  const bytes = all.reduce((sum, column) => sum + column.byteLength, 4 * json.length);
  return { header, columns, frameColumns, bytes };
}

/**
 * Returns a table's columns. One whose values are all equal has a single cell.
 * @param {Uint8Array} table
 * @param {number} rows
 */
function decodeTable(table, rows) {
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

/**
 * Reads the five floats that anchors are stored as.
 * @param {ArrayLike<number>} numbers
 * @returns {Anchors}
 */
export function anchorsOf(numbers) {
  return { figure: [numbers[0], numbers[1]], depth: numbers[2], light: [numbers[3], numbers[4]] };
}

export class Row {
  #chunk;
  #at;

  /**
   * @param {ReturnType<typeof decodeChunk>} chunk
   * @param {number} first The chunk's first state
   * @param {number} state
   */
  constructor(chunk, first, state) {
    this.#chunk = chunk;
    this.#at = state - first;
    this.state = state;
    this.outcome = OUTCOMES[this.#cell(COLUMN.outcome)];
    /** The item of a whole frame or a patch, or -1 for a layered frame. */
    this.frame = this.#frameCell(FRAME_COLUMN.item);
  }

  /**
   * Returns the item of one of the frame's layers, or -1 if it has none of that kind.
   * @param {number} tier
   * @param {number} kind One of `LAYERS`
   */
  layer(tier, kind) {
    return this.#frameCell(FRAME_COLUMN.layers + LAYER_KINDS * tier + kind);
  }

  get name() {
    return this.#chunk.header.names[this.#at] ?? String(this.state);
  }

  /** The shift of the patch or the figure from where the frame has it, in steps. */
  get shift() {
    return this.#pair(COLUMN.shift);
  }

  get paintsOut() {
    return this.#frameCell(FRAME_COLUMN.paintsOut) !== 0;
  }

  /**
   * Returns where the state has the figure and the light, and what hides them. Only a layered frame has them.
   * @param {number[]} steps The number of steps across and down the picture
   */
  hero(steps) {
    const drawn = anchorsOf(this.#frameFloats(FRAME_COLUMN.anchors, 5));
    const { shift } = this;
    const further = this.#pair(COLUMN.lightShift);
    /** @type {Anchors} */
    const anchors = {
      figure: drawn.figure.map((at, axis) => at + shift[axis] / steps[axis]),
      depth: drawn.depth / Math.exp((4 * this.#cell(COLUMN.growth)) / steps[1]),
      light: drawn.light.map((at, axis) => at + (shift[axis] + further[axis]) / steps[axis]),
    };
    return {
      anchors,
      slip: this.#frameFloats(FRAME_COLUMN.slip, 2),
      hidingLevels: this.#cell(COLUMN.hidingLevels),
      lightHidingLevels: this.#frameCell(FRAME_COLUMN.lightHidingLevels),
    };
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

  /**
   * The sprites in view, the furthest first. Each has its centre and height as shares of the picture, and the
   * number of the depth's levels that hide it.
   */
  get sprites() {
    const list = this.#list(COLUMN.sprites);
    return Array.from({ length: list.length / SPRITE_CELLS }, (_, at) => {
      const [pickup, x, y, height, hidingLevels] = list.slice(
        SPRITE_CELLS * at,
        SPRITE_CELLS * (at + 1),
      );
      return { pickup, place: [x, y, height].map((steps) => steps / SPRITE_STEPS), hidingLevels };
    });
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
    const cells = this.#chunk.columns[column];
    return cells[cells.length > 1 ? this.#at : 0];
  }

  /** @param {number} column */
  #pair(column) {
    return [this.#cell(column), this.#cell(column + 1)];
  }

  /** @param {number} column */
  #frameCell(column) {
    const cells = this.#chunk.frameColumns[column];
    return cells[cells.length > 1 ? this.#cell(COLUMN.frame) : 0];
  }

  /**
   * Reads columns whose cells are the bits of floats.
   * @param {number} first
   * @param {number} length
   */
  #frameFloats(first, length) {
    const bits = Int32Array.from({ length }, (_, at) => this.#frameCell(first + at));
    return [...new Float32Array(bits.buffer)];
  }

  /** @param {number} column */
  #list(column) {
    return this.#chunk.header.lists[this.#cell(column)];
  }
}
