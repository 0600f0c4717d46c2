// Chooses the rung on which each segment of the video is fetched. The size of every file is known, so it takes the
// highest rung on which all that the run will need can arrive in time.

import { need } from "./branches.js";
import { FAR, MARGIN, merged, shortfallOf } from "./schedule.js";

/** @import { Needs } from "./branches.js" */
/** @import { Downloads } from "./downloads.js" */
/** @import { Ladder } from "./ladder.js" */
/** @import { Row } from "./level.js" */
/** @import { Schedule } from "./schedule.js" */

/** Seconds before it is shown at which a segment must have arrived in play, to be decoded in time. */
const LEAD = 0.45;
/** The most seconds that loading may take for the sake of a higher rung. */
const PATIENCE = 2.2;
/** A game looks blurred unless its longer side has this many pixels, so loading may take this much longer for them. */
const SHARP = { side: 640, seconds: 2.5 };

export class SegmentPlanner {
  /** The quality on which segments are being fetched. */
  #quality = 1;
  #ladder;
  #downloads;
  #fps;

  /**
   * @param {Ladder} ladder
   * @param {Downloads} downloads
   * @param {number} fps
   */
  constructor(ladder, downloads, fps) {
    this.#ladder = ladder;
    this.#downloads = downloads;
    this.#fps = fps;
  }

  /**
   * Adds to the segments of the near branches those that are likeliest to follow.
   * @param {Needs<number>} segments
   * @param {Row | undefined} row The current state
   */
  extend(segments, row) {
    const ladder = this.#ladder;
    const [nearest] = segments;
    if (!nearest) return;
    let [segment, { first: seconds }] = nearest;
    if (row && row.gop >= 0)
      seconds -= row.gop - ladder.file(segment, 1).first + row.picture / this.#fps;
    for (const seen = new Set([segment]); ;) {
      const { pictures, next } = ladder.segments[segment];
      if (next === null || seen.has(next)) return;
      // A picture may be held for several ticks, which the simulated runs have seen.
      const [from, to] = [segment, next].map((at) => ladder.file(at, 1).tick);
      seconds += Math.max(pictures, (to ?? 0) - (from ?? Infinity)) / this.#fps;
      if (seconds > FAR) return;
      if (!segments.has(next)) need(segments, next, Math.max(seconds, MARGIN));
      seen.add((segment = next));
    }
  }

  /**
   * Chooses the rung, and returns the schedule of the segments' files on it.
   * @param {Needs<number>} segments
   * @param {Schedule} others All other files that the run needs
   * @param {number | null} loadSeconds How long the level has been loading, or null once it is ready
   */
  choose(segments, others, loadSeconds) {
    const ladder = this.#ladder;
    const shortfall = (/** @type {number} */ quality) => {
      const all = merged(others, this.scheduleOf(segments, quality));
      return shortfallOf(all, this.#downloads, loadSeconds === null ? LEAD : MARGIN);
    };
    const isSharp = (/** @type {number} */ quality) =>
      quality > 0 && Math.max(...ladder.rungs[quality - 1].size) >= SHARP.side;
    // A wait that the lowest rung would have too is no reason to take that rung.
    const unavoidable = shortfall(1) + 0.05;
    const allowed = (/** @type {number} */ quality) => {
      if (loadSeconds === null) return unavoidable;
      const forSharpness = isSharp(quality - 1) ? 0 : SHARP.seconds;
      return Math.max(PATIENCE - loadSeconds, unavoidable + forSharpness);
    };
    let quality = ladder.wanted;
    while (quality > 1 && shortfall(quality) > allowed(quality)) quality--;
    this.#quality = quality;
    for (const segment of segments.keys()) {
      const chosen = this.#fileOf(segment, quality);
      const unwanted = this.#downloads.items(chosen) ? [] : this.#filesOf(segment, Infinity);
      unwanted.forEach((file) => file !== chosen && this.#downloads.dropFile(file));
    }
    return this.scheduleOf(segments, quality);
  }

  /**
   * @param {Needs<number>} segments
   * @returns {Schedule}
   */
  scheduleOf(segments, quality = this.#quality) {
    return [...segments].map(([segment, { first }]) => {
      return { file: this.#fileOf(segment, quality), seconds: first };
    });
  }

  /**
   * Returns the first file that would improve on one that has arrived, and can come before it is shown.
   * @param {Needs<number>} segments
   * @param {boolean} isRunning
   */
  upgrade(segments, isRunning) {
    const downloads = this.#downloads;
    const { wanted, decodable } = this.#ladder;
    for (const [segment, { first, last }] of [...segments].sort(
      (a, b) => a[1].first - b[1].first,
    )) {
      const file = this.#ladder.file(segment, wanted);
      const isSharp = this.#filesOf(segment, decodable)
        .slice(wanted - 1)
        .some((it) => downloads.items(it));
      // A segment that is needed both now and much later is in a loop.
      const seconds = first > 0 || last > MARGIN ? last : 0;
      if (!isSharp && (!isRunning || file.bytes / downloads.throughput + LEAD < seconds))
        return file;
    }
    return undefined;
  }

  /**
   * Returns a segment's file on a rung, unless another rung's has arrived or will arrive sooner.
   * @param {number} segment
   * @param {number} quality
   */
  #fileOf(segment, quality) {
    const downloads = this.#downloads;
    const own = this.#ladder.file(segment, quality);
    const files = this.#filesOf(segment, this.#ladder.decodable);
    const isSooner = (/** @type {typeof own} */ file) =>
      downloads.isOpen(file) && downloads.bytesLeft(file) <= own.bytes;
    return files.findLast((file) => downloads.items(file)) ?? files.findLast(isSooner) ?? own;
  }

  /**
   * Returns a segment's files up to a quality, the smallest first.
   * @param {number} segment
   * @param {number} quality
   */
  #filesOf(segment, quality) {
    return this.#ladder.rungs.slice(0, quality).map((rung) => rung.files[segment]);
  }
}
