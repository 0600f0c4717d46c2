// A run through a level: where it is, who steers it, and its tallies.

import { Input } from "./input.js";

/** @import { ControlsFile } from "./controls-file.js" */
/** @import { Outcome, Row } from "./graph.js" */
/** @import { Index } from "./level.js" */

/**
 * Everything that is needed to go on with a run. Replaying its controls would mean fetching all the way there.
 * @typedef {object} Run
 * @property {number} tick The last tick that ran, or -1. Tick 0 enters the start state
 * @property {number[]} states The most recent states, for rewinding
 * @property {number[]} counts The count of each tally
 * @property {{ tick: number, pickups: number[], before: number[] }[]} changes Each tick that took pickups, with the counts before it
 * @property {boolean} wasRewound
 */

/** Seconds of states that a run keeps for rewinding. */
const KEPT_SECONDS = 30;

export class Session {
  /** @type {Run} */
  run;
  /** @type {Outcome} */
  outcome = null;
  isOver = false;
  /** @type {Set<number>} The pickups that the run has taken. */
  taken = new Set();
  #index;

  /**
   * @param {Index} index
   * @param {ControlsFile | null} controlsFile A file that steers in place of the user
   */
  constructor(index, controlsFile) {
    this.#index = index;
    this.controlsFile = controlsFile;
    this.input = new Input(index.latchTicks);
    this.run = this.#fresh();
  }

  get state() {
    return this.run.states.at(-1) ?? this.controlsFile?.start ?? 0;
  }

  /** The control of the next tick, unless the user does something new. */
  get likelyControl() {
    return this.controlsFile?.controlAt(Math.max(0, this.run.tick - 1)) ?? this.input.newest;
  }

  get score() {
    return this.#index.tallies.reduce(
      (sum, { score }, at) => sum + (score ? this.run.counts[at] : 0),
      0,
    );
  }

  /** @param {Run} [run] A run to take up, in place of a new one */
  restart(run = this.#fresh()) {
    this.run = run;
    this.outcome = null;
    this.isOver = false;
    this.taken = new Set(run.changes.flatMap((change) => change.pickups));
    this.input.forgetTaps();
  }

  /**
   * Returns true if a saved value is a valid run of this level.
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
   * Reads the input for one tick. A run's first tick has no control.
   * @param {Row} row The current state's row
   */
  steer(row) {
    if (this.run.tick < 0) return { control: null, state: row.state };
    const control =
      this.controlsFile?.controlAt(this.run.tick) ??
      this.input.sample((control) => row.next(control) !== row.next(0));
    return { control, state: row.next(control) };
  }

  /**
   * Moves the run into a state, and returns the sounds of the pickups that it takes.
   * @param {Row} row
   * @param {number[]} touched The pickups on the way there
   */
  enter(row, touched) {
    const run = this.run;
    const { tallies, pickups, fps } = this.#index;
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
    this.isOver = this.outcome !== null || run.tick === this.controlsFile?.ticks;
    return [...new Set(fresh.flatMap((pickup) => pickups[pickup].sound ?? []))];
  }

  /** @returns {Run} */
  #fresh() {
    const counts = this.#index.tallies.map((tally) => tally.start);
    return { tick: -1, states: [], counts, changes: [], wasRewound: false };
  }
}
