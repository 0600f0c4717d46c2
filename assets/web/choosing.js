// A story's input. It keeps a press that was meant for something else from taking a choice, as
// src/playback/choosing does. The graph itself keeps one press from taking two.

import { Input, TAP, isHeldByPointer } from "./input.js";

/** @import { Overlay } from "./graph.js" */
/** @import { Index } from "./level.js" */

/** Seconds after a tap, or after play starts, in which a tap is taken for the second half of a double tap. */
const QUIET_SECONDS = 0.35;

export class StoryInput extends Input {
  /** @type {Overlay | null} The current state's overlay, or null while the run waits to start. */
  overlay = null;
  /** The number of ticks for which taps are still ignored. */
  #quiet = 0;
  #quietTicks;
  #hasPrompts;

  /** @param {Index} index */
  constructor({ latchTicks, chords, fps, story }) {
    super(latchTicks, chords);
    this.isStory = true;
    this.#quietTicks = 1 + Math.ceil(QUIET_SECONDS * fps);
    this.#hasPrompts = Boolean(story?.hasPrompts);
  }

  /**
   * @param {string} source
   * @param {number} control
   */
  press(source, control) {
    if (source === TAP) return this.#tap(control);
    super.press(source, control);
    if (!this.overlay) this.makeVoid();
  }

  /** Forgets the taps that wait, and makes every press that is down void. */
  forgetTaps() {
    super.forgetTaps();
    this.makeVoid();
    this.#quiet = this.#quietTicks;
  }

  /** @param {(control: number) => unknown} next */
  sample(next) {
    const { hides_buttons, targets = [] } = this.overlay ?? {};
    // The button that a finger holds has gone, so that finger must not choose in this scene.
    if (this.#hasPrompts && hides_buttons) this.makeVoid(isHeldByPointer);
    // In a story of format 4, a finger anywhere on the picture may be holding an area's control.
    const areas = targets.flatMap(({ kind, control }) => (kind === "area" ? control : []));
    this.makeVoid(
      (press) => press.sampled && isHeldByPointer(press) && areas.includes(press.control),
    );
    this.#quiet = Math.max(0, this.#quiet - 1);
    return super.sample(next);
  }

  /** @param {number} control */
  #tap(control) {
    const { choices = [], targets = [] } = this.overlay ?? {};
    const choice = choices.find((choice) => choice.control === control && choice.status === "open");
    const hasTarget = targets.some((target) => target.control === control);
    if (this.#quiet > 0 || !(choice || hasTarget)) return;
    // A target does not say whether its choice repeats, so it is taken to.
    if (choice && !choice.repeats) this.#quiet = this.#quietTicks;
    super.press(TAP, control);
  }
}
