// Tells steering from swiping, where the screen's halves have buttons beside them, as
// src/playback/layout/thumbs.rs does. Lengths are in pixels and times in milliseconds.

import { SWIPE } from "./input.js";

/** A finger swipes if it goes this far up or down in this time. A slower one only slides. */
const STROKE = { length: 30, time: 200 };
/** A swipe lasts until its finger lifts, or has not swiped for this long. So the way back is no new swipe. */
const SWIPE_LINGER = 300;
/** A finger that goes this far up or down within this time of coming down is probably swiping. */
const LANDING = { length: 10, time: 100 };
/** How long a finger that may be swiping is kept from steering. */
const DOUBT_TIME = 60;

/**
 * Where a finger is, and the controls that it could press there.
 * @typedef {object} Spot
 * @property {number[]} point
 * @property {number} half
 * @property {number | null} button
 * @property {(number | null)[]} swipes The controls that a swipe up and a swipe down press
 */
/**
 * A finger that came down on a "button" holds the last button that it was on, and never steers. One that is
 * "landing" or "swiping" steers from `steersAt` on. If it lifts earlier, only a landing one has tapped its half.
 * @typedef {object} Thumb
 * @property {"button" | "steering" | "landing" | "swiping"} role
 * @property {number} steersAt
 * @property {Spot} spot
 * @property {number} landedAt
 * @property {{ point: number[], time: number }} anchor The place and time from which a swipe is measured
 * @property {number | null} swipeEndsAt The time at which the finger's swipe ends, while it has one
 */
/**
 * @typedef {object} Presses
 * @property {(source: string, control: number | null) => void} press A press with no control only starts a run
 * @property {(source: string) => void} release
 * @property {(source: string) => void} withdraw Ends a press that was not meant as one, and leaves no tap
 */

export class Thumbs {
  /** @type {Map<string, Thumb>} */
  #down = new Map();
  /** True if the user has swiped, and has pressed no button since. */
  #prefersSwipes = false;
  #presses;

  /** @param {Presses} presses */
  constructor(presses) {
    this.#presses = presses;
  }

  /**
   * Takes a finger that has come down or moved. A new finger steers at once, unless a swipe is likely: another
   * finger is steering, or the user prefers swipes.
   * @param {string} source
   * @param {Spot} spot
   * @param {number} now
   */
  touch(source, spot, now) {
    const thumb = this.#down.get(source);
    if (thumb) return this.#slide(source, thumb, spot, now);
    const maySwipe =
      this.#prefersSwipes || [...this.#down.values()].some(({ role }) => role === "steering");
    const role = spot.button !== null ? "button" : maySwipe ? "landing" : "steering";
    this.#prefersSwipes &&= role !== "button";
    this.#down.set(source, {
      role,
      steersAt: now + DOUBT_TIME,
      spot,
      landedAt: now,
      anchor: { point: spot.point, time: now },
      swipeEndsAt: null,
    });
    this.#presses.press(source, role === "steering" ? spot.half : spot.button);
  }

  /**
   * Releases all that a source holds, even one that `touch` has not seen.
   * @param {string} source
   */
  lift(source) {
    const thumb = this.#down.get(source);
    this.#down.delete(source);
    if (thumb?.role === "landing") this.#presses.press(source, thumb.spot.half);
    if (thumb && thumb.swipeEndsAt !== null) this.#presses.release(SWIPE);
    this.#presses.release(source);
  }

  /**
   * Makes the changes that come with time. Call this before each tick.
   * @param {number} now
   */
  update(now) {
    for (const [source, thumb] of this.#down) {
      if (thumb.swipeEndsAt !== null && thumb.swipeEndsAt <= now) {
        thumb.swipeEndsAt = null;
        this.#presses.release(SWIPE);
      }
      if ((thumb.role === "landing" || thumb.role === "swiping") && thumb.steersAt <= now) {
        thumb.role = "steering";
        this.#presses.press(source, thumb.spot.half);
      }
    }
  }

  forgetAll() {
    this.#down.clear();
    this.#presses.release(SWIPE);
  }

  /**
   * @param {string} source
   * @param {Thumb} thumb
   * @param {Spot} spot
   * @param {number} now
   */
  #slide(source, thumb, spot, now) {
    const before = thumb.spot;
    thumb.spot = spot;
    if (thumb.role === "button") {
      if (spot.button !== null) this.#presses.press(source, spot.button);
      return;
    }
    if (now - thumb.anchor.time > STROKE.time) thumb.anchor = { point: before.point, time: now };
    const [across, down] = spot.point.map((at, axis) => at - thumb.anchor.point[axis]);
    const length = Math.abs(down) > Math.abs(across) ? Math.abs(down) : 0;
    const landingTime = thumb.role === "steering" ? LANDING.time : STROKE.time;
    if (length >= LANDING.length && now - thumb.landedAt < landingTime) {
      if (thumb.role === "steering") this.#presses.withdraw(source);
      thumb.role = "swiping";
      thumb.steersAt = thumb.swipeEndsAt ?? now + DOUBT_TIME;
    }
    if (thumb.role === "steering") this.#presses.press(source, spot.half);
    if (length < STROKE.length) return;
    thumb.anchor = { point: spot.point, time: now };
    const control = thumb.swipeEndsAt === null ? spot.swipes[Number(down > 0)] : null;
    thumb.swipeEndsAt = now + SWIPE_LINGER;
    if (thumb.role !== "steering") {
      thumb.role = "swiping";
      thumb.steersAt = thumb.swipeEndsAt;
    }
    if (control === null) return;
    this.#prefersSwipes = true;
    this.#presses.press(SWIPE, control);
  }
}
