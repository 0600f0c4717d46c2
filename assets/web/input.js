// Turns presses and releases into one control a tick, as src/playback/input.rs does. A tap is
// latched: it waits a little for a state that branches on it. Presses that make up a chord give that chord.

import { Chords } from "./chords.js";

const MOST_PRESSES = 64;
/** The source of a tap on a prompt or an area, which is released as soon as it is pressed. */
export const TAP = "tap";
/** The source of a swipe, whose finger may be steering meanwhile. */
export const SWIPE = "pointer swipe";

/** @param {number} id The `pointerId` of a finger or the mouse */
export function pointerSource(id) {
  return `pointer ${id}`;
}

/** @param {Press} press */
export function isHeldByPointer({ heldBy }) {
  return Boolean(heldBy?.startsWith("pointer "));
}

/**
 * @typedef {object} Press
 * @property {number} control
 * @property {string | null} heldBy The key, finger or button that holds the press, or null once it is released
 * @property {boolean} answered True once a state has branched on the press, or on a newer one in its place
 * @property {boolean} sampled True once a tick has seen the press
 * @property {boolean} isJoined True if the last tick gave a chord of which the press is a member
 * @property {number} ticksWaited The number of ticks since the release
 */

/**
 * Returns true if a press is held, or has been since the last tick. Any other is a tap that waits.
 * @param {Press} press
 */
function isDown({ heldBy, sampled }) {
  return heldBy !== null || !sampled;
}

export class Input {
  /**
   * In a story, presses are joined only where the graph branches on their chord, and releasing one member makes
   * the others void, so that they take no choice of the next scene.
   */
  isStory = false;
  /** @type {Press[]} The presses that are held or waiting, the oldest first. */
  #presses = [];
  /** @type {Map<string, number>} The control of each source whose press is *void*: it steers nothing. */
  #void = new Map();
  #latchTicks;

  /**
   * @param {number} latchTicks
   * @param {number[][]} [chords] The members of each control
   */
  constructor(latchTicks, chords) {
    this.#latchTicks = latchTicks;
    this.chords = new Chords(chords);
  }

  /** The control of the newest press, held or waiting, joined with the others. */
  get newest() {
    const newest = this.#presses.at(-1);
    return newest ? this.#joined(newest, this.#presses) : 0;
  }

  /** The control that is held, which is idle if none is. */
  get held() {
    const held = this.#presses.filter((press) => press.heldBy !== null);
    return held.length > 0 ? this.#joined(held[held.length - 1], held) : 0;
  }

  /**
   * A source holds one control, so a finger that slides to another leaves the first.
   * @param {string} source
   * @param {number} control
   */
  press(source, control) {
    if (this.#void.get(source) === control) return;
    if (this.#presses.some((press) => press.heldBy === source && press.control === control)) return;
    this.release(source);
    if (this.#presses.length === MOST_PRESSES) {
      const oldestTap = this.#presses.findIndex((press) => press.heldBy === null);
      this.#presses.splice(Math.max(oldestTap, 0), 1);
    }
    this.#presses.push({
      control,
      heldBy: source,
      answered: false,
      sampled: false,
      isJoined: false,
      ticksWaited: 0,
    });
  }

  /** @param {string} source */
  release(source) {
    if (this.isStory && this.#presses.some((press) => press.heldBy === source && press.isJoined))
      this.makeVoid((press) => press.isJoined);
    this.#void.delete(source);
    for (const press of this.#presses) if (press.heldBy === source) press.heldBy = null;
    this.#dropFinishedTaps();
  }

  /**
   * Ends a press that was not meant as one, and leaves no tap.
   * @param {string} source
   */
  withdraw(source) {
    this.#presses = this.#presses.filter((press) => press.heldBy !== source);
  }

  releaseAll() {
    this.#void.clear();
    this.#presses = [];
  }

  /** Forgets the presses that have been released. Keys that are still down go on steering. */
  forgetTaps() {
    this.#presses = this.#presses.filter((press) => press.heldBy !== null);
  }

  /**
   * Makes some of the presses that are held void. Each stays so until it is released, and leaves no tap behind.
   * @param {(press: Press) => boolean} isAffected
   */
  makeVoid(isAffected = () => true) {
    for (const press of this.#presses.filter(isAffected)) {
      if (press.heldBy === null) continue;
      this.#void.set(press.heldBy, press.control);
      this.#presses.splice(this.#presses.indexOf(press), 1);
    }
  }

  /**
   * Returns the control for one tick. A control *branches* if it leads elsewhere than idle does.
   * @param {(control: number) => unknown} next Says where a control leads, in any form that `!==` can compare
   */
  sample(next) {
    const presses = this.#presses;
    const branches = (/** @type {number} */ control) => next(control) !== next(0);
    // A press matters to a chord if it branches alone, or if the chord leads elsewhere without it.
    const matters = (/** @type {Press} */ { control }, /** @type {number} */ given) => {
      if (branches(control) || control === given) return branches(control);
      const rest = this.chords.without(given, control);
      return next(given) !== next(Math.max(rest, 0));
    };
    const acts = (/** @type {Press} */ press, /** @type {number} */ given) =>
      branches(given) && matters(press, given);
    // A tap that waits joins a chord only where it acts, so that it waits on and spoils no steering.
    const controlOf = (/** @type {Press} */ press) => {
      let control = this.#joined(press, presses);
      if (this.#partners(press, control).some((other) => !isDown(other) && !acts(other, control)))
        control = this.#joined(press, presses.filter(isDown));
      return this.isStory && !branches(control) ? press.control : control;
    };

    const held = presses.findLast((press) => press.heldBy !== null);
    const candidates = presses.filter((press) => press.heldBy === null || press === held);
    const winner = candidates.findLast((press) =>
      press === held ? branches(controlOf(press)) : acts(press, controlOf(press)),
    );
    const chosen = winner ?? candidates.findLast(isDown);
    const control = chosen ? controlOf(chosen) : 0;
    const used = chosen ? [chosen, ...this.#partners(chosen, control)] : [];
    // An older press that could have acted here has lost, and must not act later instead.
    for (const older of winner ? presses.slice(0, presses.indexOf(winner)) : []) {
      older.answered ||= !this.chords.holds(control, older.control) && branches(older.control);
    }
    for (const press of presses) {
      press.answered ||= used.includes(press) && matters(press, control);
      press.isJoined = used.includes(press) && press.control !== control;
      press.sampled = true;
      press.ticksWaited += Number(press.heldBy === null);
    }
    this.#dropFinishedTaps();
    return control;
  }

  /**
   * Returns the widest chord that a press makes with some others, or else its own control.
   * @param {Press} press
   * @param {Press[]} others The oldest first
   */
  #joined(press, others) {
    return this.chords.widest(press.control, (member) =>
      others.findLastIndex(({ control }) => this.chords.holds(control, member)),
    );
  }

  /**
   * Returns the presses that hold the rest of a chord, beside one press.
   * @param {Press} press
   * @param {number} chord
   */
  #partners(press, chord) {
    const { chords } = this;
    const rest = chords.members(chord).filter((member) => !chords.holds(press.control, member));
    return rest.flatMap(
      (member) => this.#presses.findLast(({ control }) => chords.holds(control, member)) ?? [],
    );
  }

  #dropFinishedTaps() {
    this.#presses = this.#presses.filter(({ heldBy, answered, sampled, ticksWaited }) => {
      return heldBy !== null || (!answered && (!sampled || ticksWaited < this.#latchTicks));
    });
  }
}
