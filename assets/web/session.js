// A run through a level: where it is, who steers it, and its tallies.

import { Input } from "./input.js";

/** @import { ControlsFile } from "./controls-file.js" */
/** @import { Outcome, Row } from "./graph.js" */
/** @import { Index } from "./level.js" */

/**
 * All that is needed to go on with a run. Unlike its controls, it needs none of the graph behind it.
 * @typedef {object} Run
 * @property {number} tick -1 before the first, which enters the start state
 * @property {number[]} states The last few, for rewinding
 * @property {number[]} counts Of the tallies
 * @property {{ tick: number, pickups: number[], before: number[] }[]} changes
 * @property {boolean} wasRewound
 */

const KEPT_SECONDS = 30;

export class Session {
  /** @type {Run} */
  run;
  /** @type {Outcome} */
  outcome = null;
  isOver = false;
  /** @type {Set<number>} */
  taken = new Set();
  #index;

  /**
   * @param {Index} index
   * @param {ControlsFile | null} script It steers in place of the input
   */
  constructor(index, script) {
    this.#index = index;
    this.script = script;
    this.input = new Input(index.latchTicks);
    this.run = this.#fresh();
  }

  get state() {
    return this.run.states.at(-1) ?? this.script?.start ?? 0;
  }

  /** What the next tick will do, unless the user does something new. */
  get likelyControl() {
    return this.script?.controlAt(Math.max(0, this.run.tick - 1)) ?? this.input.newest;
  }

  get score() {
    return this.#index.tallies.reduce(
      (sum, { score }, at) => sum + (score ? this.run.counts[at] : 0),
      0,
    );
  }

  /** @param {Run} [run] One that was left off */
  restart(run = this.#fresh()) {
    [this.run, this.outcome, this.isOver] = [run, null, false];
    this.taken = new Set(run.changes.flatMap((change) => change.pickups));
    this.input.forgetTaps();
  }

  /**
   * Whether something that was saved is a run of this level.
   * @param {Partial<Run> | null | undefined} run
   * @returns {run is Run}
   */
  fits(run) {
    const { states, tallies } = this.#index;
    const isList = (/** @type {unknown} */ list, below = Infinity) =>
      Array.isArray(list) && list.every((n) => Number.isInteger(n) && n >= 0 && n < below);
    const areCounts = (/** @type {number[] | undefined} */ list) =>
      isList(list) && list?.length === tallies.length;
    return (
      isList([run?.tick]) &&
      isList(run?.states, states) &&
      run?.states?.length !== 0 &&
      areCounts(run?.counts) &&
      Array.isArray(run?.changes) &&
      run.changes.every((change) => isList(change?.pickups) && areCounts(change.before))
    );
  }

  /** @param {number} ticks */
  rewind(ticks) {
    const { tick, states, counts, changes } = this.run;
    const back = Math.min(ticks, states.length - 1);
    this.restart({
      tick: tick - back,
      states: states.slice(0, states.length - back),
      counts: changes.find((change) => change.tick > tick - back)?.before ?? counts,
      changes: changes.filter((change) => change.tick <= tick - back),
      wasRewound: true,
    });
  }

  /**
   * Reads the input for one tick. The first has no control.
   * @param {Row} row The current state's
   */
  steer(row) {
    if (this.run.tick < 0) return { control: null, state: row.state };
    const control =
      this.script?.controlAt(this.run.tick) ??
      this.input.sample((control) => row.next(control) !== row.next(0));
    return { control, state: row.next(control) };
  }

  /**
   * Returns the sounds of the pickups that it takes.
   * @param {Row} row
   * @param {number[]} touched The pickups on the way there
   */
  enter(row, touched) {
    const [run, { tallies, pickups, fps }] = [this.run, this.#index];
    const fresh = touched.filter((pickup) => !this.taken.has(pickup));
    run.tick++;
    if (run.states.push(row.state) > KEPT_SECONDS * fps + 1) run.states.shift();
    if (fresh.length > 0) {
      run.changes.push({ tick: run.tick, pickups: fresh, before: run.counts });
      // All that a tick adds is summed before the limits apply.
      const sums = [...run.counts];
      for (const pickup of fresh) {
        this.taken.add(pickup);
        pickups[pickup].add.forEach(([tally, amount]) => (sums[tally] += amount));
      }
      run.counts = sums.map((sum, at) => Math.max(0, Math.min(sum, tallies[at].max ?? sum)));
    }
    const outcomes = [
      row.outcome,
      ...tallies.map((tally, at) => (run.counts[at] === 0 ? tally.at_zero : null)),
    ];
    this.outcome = outcomes.includes("lose") ? "lose" : outcomes.includes("win") ? "win" : null;
    this.isOver = this.outcome !== null || run.tick === this.script?.ticks;
    return [...new Set(fresh.flatMap((pickup) => pickups[pickup].sound ?? []))];
  }

  /** @returns {Run} */
  #fresh() {
    const counts = this.#index.tallies.map((tally) => tally.start);
    return { tick: -1, states: [], counts, changes: [], wasRewound: false };
  }
}
