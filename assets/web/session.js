// A run through a level: where it is, who steers it, and its tallies.

import { StoryInput } from "./choosing.js";
import { Input } from "./input.js";

/** @import { ControlsFile } from "./controls-file.js" */
/** @import { Outcome, Overlay } from "./graph.js" */
/** @import { Index, Row } from "./level.js" */

/**
 * Everything that is needed to go on with a run. Replaying its controls would mean fetching all the way there.
 * @typedef {object} Run
 * @property {number} tick The last tick that ran, or -1. Tick 0 enters the start state
 * @property {number[]} states The most recent states, for rewinding
 * @property {number[]} counts The count of each tally
 * @property {{ tick: number, pickups: number[], before: number[] }[]} changes Each tick that took pickups, with the counts before it
 * @property {boolean} wasRewound
 * @property {Mark[]} [marks] Where a story's run came to each of its choices
 * @property {number | null} [question] The question of the run's last state
 */
/** @typedef {{ tick: number, state: number, question: number }} Mark */

/** Seconds of states that a run keeps for rewinding. */
const KEPT_SECONDS = 30;
/** Seconds that a rewind takes back, except in a story. */
const REWIND_SECONDS = 3;
/** The most marks that a run keeps, so that a story which is left to cycle cannot fill the storage. */
const MOST_MARKS = 1000;

export class Session {
  /** @type {Run} */
  run;
  /** @type {Outcome} */
  outcome = null;
  isOver = false;
  /** True once a control has taken the run where the idle control would not, and in a saved run that is taken up. */
  hasMoved = false;
  /** @type {Set<number>} The pickups that the run has taken. */
  taken = new Set();
  /** @type {string | null} The name of the ending that the run has reached. */
  #ending = null;
  #index;

  /**
   * @param {Index} index
   * @param {ControlsFile | null} controlsFile A file that steers in place of the user
   */
  constructor(index, controlsFile) {
    this.#index = index;
    this.controlsFile = controlsFile;
    this.input = index.hasOverlays
      ? new StoryInput(index)
      : new Input(index.latchTicks, index.chords);
    this.run = this.#fresh();
  }

  get state() {
    return this.run.states.at(-1) ?? this.controlsFile?.start ?? 0;
  }

  /** True if a rewind goes back to the last choice, which a story of format 4 or earlier does not mark. */
  get isStory() {
    return Boolean(this.#index.story);
  }

  get canRewind() {
    return this.run.tick > 0 && !this.controlsFile;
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
  restart(run) {
    this.hasMoved = run !== undefined;
    this.#takeUp(run ?? this.#fresh());
  }

  /** @param {Run} run */
  #takeUp(run) {
    this.run = run;
    this.outcome = null;
    this.#ending = null;
    this.isOver = false;
    this.taken = new Set(run.changes.flatMap((change) => change.pickups));
    this.input.forgetTaps();
    this.#offer(run.tick < 0 ? null : {});
  }

  /**
   * Returns true if a saved value is a valid run of this level.
   * @param {Partial<Run> | null | undefined} run
   * @returns {run is Run}
   */
  fits(run) {
    const { states, tallies, pickups } = this.#index;
    const isList = (/** @type {unknown} */ list, below = Infinity) =>
      Array.isArray(list) && list.every((n) => Number.isInteger(n) && n >= 0 && n < below);
    const areCounts = (/** @type {number[] | undefined} */ list) =>
      isList(list) &&
      list?.length === tallies.length &&
      list.every((count, at) => count <= (tallies[at].max ?? count));
    if (!run || !isList([run.tick])) return false;
    const { tick = 0, marks = [] } = run;
    const isChange = (/** @type {Run["changes"][0] | null} */ change) =>
      isList([change?.tick], tick + 1) &&
      isList(change?.pickups, pickups.length) &&
      areCounts(change?.before);
    const isMark = (/** @type {Mark | null} */ mark) =>
      isList([mark?.tick], tick + 1) && isList([mark?.state], states) && isList([mark?.question]);
    return (
      isList(run.states, states) &&
      run.states?.length !== 0 &&
      isList([run.states?.length], tick + 2) &&
      areCounts(run.counts) &&
      Array.isArray(run.changes) &&
      run.changes.every(isChange) &&
      Array.isArray(marks) &&
      marks.every(isMark) &&
      isList([run.question ?? 0])
    );
  }

  /** Takes the run back by a few seconds, or in a story to the last choice. */
  rewind() {
    const { counts, changes } = this.run;
    const earlier = this.isStory ? this.#lastChoice() : this.#secondsAgo();
    this.#takeUp({
      ...earlier,
      counts: changes.find((change) => change.tick > earlier.tick)?.before ?? counts,
      changes: changes.filter((change) => change.tick <= earlier.tick),
      wasRewound: true,
    });
  }

  #secondsAgo() {
    const { tick, states } = this.run;
    const ticks = Math.ceil(REWIND_SECONDS * this.#index.fps);
    const back = Math.max(0, Math.min(ticks, states.length - 1));
    return { tick: tick - back, states: states.slice(0, states.length - back) };
  }

  #lastChoice() {
    const { marks: all = [], question = null } = this.run;
    // A choice that is still being asked does not count, unless it is at the start and so has none before it.
    const isAsking = !this.isOver && question !== null && all.at(-1)?.tick !== 0;
    const marks = isAsking ? all.slice(0, -1) : all;
    const mark = marks.at(-1) ?? { tick: 0, state: this.controlsFile?.start ?? 0, question: null };
    return { tick: mark.tick, states: [mark.state], marks, question: mark.question };
  }

  /**
   * Reads the input for one tick. A run's first tick has no control.
   * @param {Row} row The current state's row
   */
  steer(row) {
    if (this.run.tick < 0) return { control: null, state: row.state };
    this.#offer(row.overlay);
    const next = (/** @type {number} */ control) => row.next(control);
    const control = this.controlsFile?.controlAt(this.run.tick) ?? this.input.sample(next);
    this.hasMoved ||= next(control) !== next(0);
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
    this.#offer(row.overlay);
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
    // The rules may have overruled the state's outcome, and then its ending too.
    this.#ending = (this.outcome && this.outcome === row.outcome && row.overlay.ending) || null;
    this.isOver = this.outcome !== null || run.tick === this.controlsFile?.ticks;
    // The rules may end the run as it comes to a question, and a rewind must go back further than that.
    if (this.isStory && !this.isOver) this.#mark(row);
    return [...new Set(fresh.flatMap((pickup) => pickups[pickup].sound ?? []))];
  }

  /** Returns what a run that is over has achieved. */
  end() {
    const { outcome, run, score, hasMoved } = this;
    const tallies = this.#index.tallies.map((tally, at) => ({ ...tally, count: run.counts[at] }));
    const emptied = tallies.find(
      ({ label, at_zero, count }) => label && at_zero === "lose" && count === 0,
    );
    return {
      outcome,
      ticks: run.tick,
      score,
      scores: tallies.filter((tally) => tally.score).map(({ label, count }) => ({ label, count })),
      emptied: emptied?.label ?? null,
      ending: this.#ending,
      wasRewound: run.wasRewound,
      hasMoved,
    };
  }

  /**
   * Tells a story's input which choices there are.
   * @param {Overlay | null} overlay Null while the run waits to start
   */
  #offer(overlay) {
    if (this.input instanceof StoryInput) this.input.overlay = overlay;
  }

  /**
   * Notes the place to rewind to, if the state that has just been entered asks a new question.
   * @param {Row} row
   */
  #mark({ state, overlay: { question } }) {
    const run = this.run;
    const marks = (run.marks ??= []);
    if (question !== undefined && question !== run.question && marks.at(-1)?.state !== state) {
      if (marks.push({ tick: run.tick, state, question }) > MOST_MARKS) marks.shift();
    }
    run.question = question ?? null;
  }

  /** @returns {Run} */
  #fresh() {
    const counts = this.#index.tallies.map((tally) => tally.start);
    return { tick: -1, states: [], counts, changes: [], wasRewound: false };
  }
}
