// A state of a graph by parts. It answers what a stored row does, but works each answer out when it is asked.

import { lastUpTo } from "./columns.js";
import { FrameRow, PARTS, anchorsOf } from "./frame-row.js";
import { OUTCOMES } from "./graph.js";
import { around, entered, rulesOfTick, spritesAt } from "./pickups.js";
import { Placing } from "./placing.js";

/** @import { Overlay } from "./graph.js" */
/** @import { JointState, Parts, PartsChunk } from "./parts.js" */
/** @import { NearRules } from "./pickups.js" */
/** @import { FrameTable } from "./placing.js" */

/** @type {WeakMap<PartsChunk, NearRules[]>} For each chunk, the rules of those of its ticks that were asked for. */
const rulesByTick = new WeakMap();

export class JointRow extends FrameRow {
  /** @type {Overlay} */
  overlay = {};
  sceneTick = 0;
  track = null;
  #about;
  #steps;
  #joint;
  #table;
  #frameRow;
  /** @type {ReturnType<typeof spritesAt> | undefined} */
  #sprites;

  /**
   * @param {{ about: Parts, steps: number[] }} level `steps` has the number of steps across and down the picture
   * @param {number} state
   * @param {JointState} joint
   * @param {{ table: FrameTable, row: number }} frame
   */
  constructor({ about, steps }, state, joint, { table, row }) {
    super(table.frames, row);
    this.#about = about;
    this.#steps = steps;
    this.#joint = joint;
    this.#table = table;
    this.#frameRow = row;
    this.state = state;
    this.outcome = OUTCOMES[joint.outcomeCode];
  }

  get name() {
    return String(this.state);
  }

  /** The shift of the patch from where the frame has it, in steps. */
  get shift() {
    return this.#placing.shift.map((share, axis) => share * this.#steps[axis]);
  }

  /**
   * Returns where the state has the figure and the light, and what hides the figure.
   * @param {number[]} _steps
   * @param {ArrayLike<number>} farthest The farthest depth of each level of the frame's depth
   */
  hero(_steps, farthest) {
    const anchors = this.#anchors;
    return { anchors, hidingLevels: hidingLevels(farthest, anchors.depth) };
  }

  /** Where the view's variables put the hero, in steps. It is -1 along an axis that has no such variable. */
  get namedPlace() {
    return this.#about.followed.map((followed, axis) => {
      // A placeholder is shown whole.
      if (!followed || !this.#placing.isRendered) return -1;
      const [first, second] = followed.edges;
      const share = (this.#joint.value(followed.variable) - first) / (second - first);
      return Number.isFinite(share) ? Math.max(0, Math.min(share, 1)) * this.#steps[axis] : -1;
    });
  }

  get shots() {
    return this.#joint.shots;
  }

  get sprites() {
    return (this.#sprites ??= spritesAt(this.#rules.paths, this.#joint));
  }

  get spritesBehind() {
    if (this.item(1, PARTS.figure) < 0) return 0;
    const { depth } = this.#anchors;
    return this.sprites.filter((sprite) => sprite.depth > Math.fround(depth)).length;
  }

  /**
   * @param {number} at A place in `sprites`
   * @param {ArrayLike<number>} farthest
   */
  spriteHidingLevels(at, farthest) {
    return hidingLevels(farthest, this.sprites[at].depth);
  }

  /** @param {number | null} control */
  pickups(control) {
    const joint = this.#joint;
    if (control === null) return around(joint.chunk.rules.pickups, joint);
    const { pickups } = this.#rules;
    if (this.outcome || pickups.length === 0) return [];
    return entered(pickups, this.#about.variables, joint, joint.next(control));
  }

  /** @param {number} control */
  next(control) {
    const joint = this.#joint;
    return this.outcome ? this.state : this.state + joint.next(control).position - joint.position;
  }

  /** @param {number} loop The loop's place among the level's loops */
  gain(loop) {
    const { variables, points } = this.#about.curves[loop];
    const values = variables.map((variable) => this.#joint.value(variable));
    const value = values.length > 1 ? Math.hypot(...values) : (values[0] ?? 1);
    const before = lastUpTo((at) => points[at][0], value, 0, points.length);
    const [from, low] = points[before];
    const [to, high] = points[before + 1] ?? points[before];
    const share = value > from && to > from ? (value - from) / (to - from) : 0;
    return Math.max(0, low + share * (high - low));
  }

  get #placing() {
    const values = this.#about.nudged.map((variable) => this.#joint.value(variable));
    return new Placing(this.#table, this.#frameRow, values);
  }

  get #anchors() {
    return anchorsOf(this.#placing.anchors(this.drawnAnchors));
  }

  get #rules() {
    const joint = this.#joint;
    const known = rulesByTick.get(joint.chunk) ?? [];
    rulesByTick.set(joint.chunk, known);
    const { variables } = this.#about;
    return (known[joint.tick] ??= rulesOfTick(joint.chunk.rules, variables, joint, joint.next(0)));
  }
}

/**
 * Returns the number of a depth's levels that hide a billboard.
 * @param {ArrayLike<number>} farthest
 * @param {number} depth
 */
function hidingLevels(farthest, depth) {
  return Array.from(farthest).filter((far) => far <= Math.fround(depth)).length;
}
