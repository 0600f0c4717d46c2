// A schedule lists the files that a run will need, each with the seconds until it does.

/** @import { Bundle, Downloads } from "./downloads.js" */

/** @typedef {{ file: Bundle, seconds: number }[]} Schedule The soonest comes first. */

/** Seconds ahead to which files are scheduled. */
export const FAR = 20;
/** Seconds of every branch that must have arrived before play begins, and that are kept in hand after. */
export const MARGIN = 1.2;
/** The same for a game in video, whose branches mostly lie in the files that it would fetch anyway. */
export const VIDEO_MARGIN = 0.6;
/** The share of the measured throughput that is counted on, unless a lower rung can make up for an error. */
export const TRUST = 0.95;

/**
 * Joins schedules into one, which has each file once.
 * @param {Schedule[]} schedules
 * @returns {Schedule}
 */
export function merged(...schedules) {
  const seen = new Set();
  const all = schedules.flat().sort((a, b) => a.seconds - b.seconds);
  return all.filter(({ file }) => !seen.has(file) && seen.add(file));
}

/**
 * Returns the seconds for which a run would have to wait now, for every file to arrive `margin` seconds early.
 * @param {Schedule} schedule
 * @param {Downloads} downloads
 * @param {{ margin: number, trust: number }} caution `trust` is the share of the throughput that is counted on
 */
export function shortfallOf(schedule, downloads, { margin, trust }) {
  let left = 0;
  let shortfall = 0;
  for (const { file, seconds } of schedule) {
    left += downloads.bytesLeft(file);
    const arrival = left / (trust * downloads.throughput);
    shortfall = Math.max(shortfall, arrival - Math.max(0, seconds - margin));
  }
  return shortfall;
}
