// Chooses the rung on which each segment of the video is fetched. The size of every file is known, so each segment
// gets the highest rung that leaves time for all else that the run will need.

import { need } from "./branches.js";
import { FAR, MARGIN, TRUST, VIDEO_MARGIN, merged, shortfallOf } from "./schedule.js";

/** @import { Needs } from "./branches.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Ladder } from "./ladder.js" */
/** @import { Row } from "./level.js" */
/** @import { Schedule } from "./schedule.js" */

/** Seconds before it is shown at which a segment must have arrived in play, to be decoded in time. */
const LEAD = 0.5;
/** Seconds that a new request loses. A smaller file must gain more than that to be worth its blur. */
const ROUND_TRIP = 0.15;
/** The most seconds that loading may take for the sake of a higher rung. */
const PATIENCE = 2;
/** A game looks blurred unless its longer side has this many pixels, so loading may take this much longer for them. */
const SHARP = { side: 640, seconds: 3.5 };
/** The number of missing segments whose rungs are chosen in one plan. No more than those are asked for before the next. */
const CHOSEN = 3;

export class SegmentPlanner {
  /** The quality that is planned for the segments whose own is not chosen yet. */
  #quality = 1;
  /** @type {Schedule} The segments' files in the last plan. */
  #planned = [];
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
   * Adds to the segments of the near branches those that are likeliest to follow, and their exits.
   * @param {Needs<number>} segments
   * @param {Row | undefined} row The current state
   */
  extend(segments, row) {
    const ladder = this.#ladder;
    const [nearest] = segments;
    if (!nearest) return;
    let [segment, { first: seconds }] = nearest;
    if (row && row.gop >= 0 && ladder.segmentOf(row.gop) === segment) {
      const start = ladder.segments[segment].starts[row.gop - ladder.file(segment, 1).first];
      seconds -= (start + row.picture) / this.#fps;
    }
    for (const seen = new Set([segment]); ;) {
      const { pictures, next, exits } = ladder.segments[segment];
      for (const { to, picture } of exits) {
        const due = seconds + picture / this.#fps;
        if (due <= 0) continue;
        // A run that takes the exit would have too little time to fetch the segment after it.
        const branch = ladder.segments[to];
        need(segments, to, due);
        if (branch.next !== null) need(segments, branch.next, due + branch.pictures / this.#fps);
      }
      if (next === null || seen.has(next)) return;
      // A picture may be held for several ticks, which the simulated runs have seen.
      const [from, to] = [segment, next].map((at) => ladder.file(at, 1).tick);
      seconds += Math.max(pictures, (to ?? 0) - (from ?? Infinity)) / this.#fps;
      if (seconds > FAR) return;
      need(segments, next, Math.max(0, seconds));
      seen.add((segment = next));
    }
  }

  /**
   * Chooses the rungs, and returns the schedule of the segments' files on them.
   * @param {Needs<number>} segments
   * @param {Schedule} others All other files that the run needs
   * @param {number | null} loadSeconds How long the level has been loading, or null once it is ready
   */
  choose(segments, others, loadSeconds) {
    const downloads = this.#downloads;
    const rest = new Map([...segments].sort((a, b) => a[1].first - b[1].first));
    /** @type {Schedule} */
    const settled = [];
    let chosen = 0;
    for (const [segment, { first: seconds }] of rest) {
      if (chosen === CHOSEN) break;
      rest.delete(segment);
      const files = this.#filesOf(segment, this.#ladder.decodable);
      // A request that will be in time is left alone, even if it leaves little to spare.
      const isInTime = (/** @type {Bundle} */ file) =>
        downloads.isOpen(file) && downloads.secondsLeft(file) + ROUND_TRIP < seconds;
      let file = files.findLast((it) => downloads.items(it)) ?? files.findLast(isInTime);
      if (!file) {
        const context = { before: merged(others, settled), rest, loadSeconds };
        file = this.#fileOf(segment, this.#qualityFor(segment, seconds, context));
        chosen += Number(!downloads.isOpen(file));
        this.#filesOf(segment, Infinity).forEach((it) => it === file || downloads.dropFile(it));
      }
      settled.push({ file, seconds });
    }
    const planned = [...settled, ...this.scheduleOf(rest)];
    // The link is not spent on a branch that the run has left.
    const kept = new Set(planned.map(({ file }) => file.first));
    this.#planned.forEach(({ file }) => kept.has(file.first) || downloads.dropFile(file));
    return (this.#planned = planned);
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
   * Returns the first file that would improve on one that has arrived, and can come before it is shown. If none can,
   * returns the one that has most time, since only a request can show that the link has become quicker.
   * @param {Needs<number>} segments
   * @param {boolean} isRunning
   */
  upgrade(segments, isRunning) {
    const downloads = this.#downloads;
    const { wanted, decodable } = this.#ladder;
    let furthest;
    for (const [segment, { first, last }] of [...segments].sort(
      (a, b) => a[1].first - b[1].first,
    )) {
      const file = this.#ladder.file(segment, wanted);
      const isSharp = this.#filesOf(segment, decodable)
        .slice(wanted - 1)
        .some((it) => downloads.items(it));
      // A segment that is needed both now and much later is in a loop.
      const seconds = first > 0 || last > MARGIN ? last : 0;
      if (isSharp) continue;
      if (!isRunning || file.bytes / downloads.throughput + LEAD < seconds) return file;
      if (seconds > MARGIN) furthest = file;
    }
    return furthest;
  }

  /**
   * Returns the highest quality for a segment that holds up nothing.
   * @param {number} segment
   * @param {number} seconds When it is due
   * @param {{ before: Schedule, rest: Needs<number>, loadSeconds: number | null }} context The files that are settled, and the later segments
   */
  #qualityFor(segment, seconds, { before, rest, loadSeconds }) {
    const { wanted, rungs } = this.#ladder;
    const sharp = 1 + rungs.filter(({ size }) => Math.max(...size) < SHARP.side).length;
    // The rung can still fall later, so the rest is counted one lower, though never for that reason as blurred.
    const later = (/** @type {number} */ quality) => (quality > sharp ? quality - 1 : quality);
    const shortfall = (/** @type {number} */ quality) => {
      const own = { file: this.#fileOf(segment, quality), seconds };
      const all = merged(before, [own], this.scheduleOf(rest, later(quality)));
      // If the rest can fall only to a blurred rung, a higher one must leave as much in hand as loading did.
      const margin = loadSeconds !== null || quality === sharp + 1 ? VIDEO_MARGIN : LEAD;
      return shortfallOf(all, this.#downloads, { margin, trust: quality > sharp ? TRUST : 1 });
    };
    // A wait that the lowest rung would have too is no reason to take that rung.
    const unavoidable = shortfall(1) + ROUND_TRIP;
    const patience = PATIENCE - (loadSeconds ?? Infinity);
    const allowed = (/** @type {number} */ quality) =>
      Math.max(
        patience,
        unavoidable + (loadSeconds !== null && quality <= sharp ? SHARP.seconds : 0),
      );
    let quality = wanted;
    while (quality > 1 && shortfall(quality) > allowed(quality)) quality--;
    // While loading may take longer, the reserve that it waits for is that of the higher rung.
    this.#quality = patience > 0 ? quality : later(quality);
    return quality;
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
      downloads.isOpen(file) &&
      downloads.bytesLeft(file) <= own.bytes + ROUND_TRIP * downloads.throughput;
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
