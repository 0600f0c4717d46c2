// Finds the pickups that a step of a graph by parts enters, and where a state has their sprites.
// src/playback/rules does the same natively. Any other graph's rows have the answers stored.

import { lastUpTo } from "./columns.js";

/**
 * @typedef {object} Variable
 * @property {number | null} part Null for a variable of the rail
 * @property {"continuous" | "discrete" | "timer" | "clock"} kind
 * @property {number} longestStep The longest step of a continuous variable that is no jump
 */
/** @typedef {{ variable: number, least: number, most: number }} Range */
/** @typedef {{ pickup: number, ranges: Range[] }} Pickup */
/** @typedef {Pickup & { by: number, keys: number[][], depths: number[] }} Path */
/** @typedef {{ pickups: Pickup[], paths: Path[] }} NearRules */
/** @typedef {{ value: (variable: number) => number }} State */

/**
 * Returns those of the rules that some state of a tick may meet, in itself or in its step.
 * @param {NearRules} rules
 * @param {Variable[]} variables
 * @param {State} from Any state of the tick
 * @param {State} to Any state of the next tick
 * @returns {NearRules}
 */
export function rulesOfTick({ pickups, paths }, variables, from, to) {
  const isOfRail = (/** @type {Range} */ range) => variables[range.variable].part === null;
  const isNear = (/** @type {Pickup} */ { ranges }) => meets(ranges.filter(isOfRail), from, to);
  const holdsAll = (/** @type {Pickup} */ { ranges }) =>
    ranges.every(isOfRail) && meets(ranges, from, from);
  return {
    pickups: pickups.filter((pickup) => isNear(pickup) && !holdsAll(pickup)),
    paths: paths.filter(isNear),
  };
}

/**
 * Returns the pickups that a state lies in.
 * @param {Pickup[]} pickups
 * @param {State} state
 */
export function around(pickups, state) {
  return pickups.filter(({ ranges }) => meets(ranges, state, state)).map(({ pickup }) => pickup);
}

/**
 * Returns the pickups that a step passes through or ends in, but for those that it begins in.
 * @param {Pickup[]} pickups
 * @param {Variable[]} variables
 * @param {State} from
 * @param {State} to
 */
export function entered(pickups, variables, from, to) {
  const jumps = (/** @type {Range} */ { variable }) =>
    isJump(variables[variable], from.value(variable), to.value(variable));
  const isEntered = (/** @type {Pickup} */ { ranges }) => {
    // A jump travels no path, so only its destination counts.
    const start = ranges.some(jumps) ? to : from;
    return meets(ranges, start, to) && !meets(ranges, from, from) && isCrossed(ranges, start, to);
  };
  return pickups.filter(isEntered).map(({ pickup }) => pickup);
}

/**
 * Returns the sprites that are in view, the furthest first, and at one depth the smallest. Each has its centre and
 * its height as shares of the picture. Nothing hides one whose depth is zero.
 * @param {Path[]} paths
 * @param {State} state
 */
export function spritesAt(paths, state) {
  const inView = paths.filter(({ ranges }) => meets(ranges, state, state));
  const firsts = inView.filter(({ pickup }, at) => pickup !== inView[at - 1]?.pickup);
  const sprites = firsts.map(({ pickup, by, keys, depths }) => {
    const value = state.value(by);
    const key = lastUpTo((at) => keys[at][0], value, 0, keys.length - 1);
    const share = (value - keys[key][0]) / (keys[key + 1][0] - keys[key][0]);
    const between = (/** @type {number} */ from, /** @type {number} */ to) =>
      Math.fround(from + share * (to - from));
    const place = [1, 2, 3].map((at) => between(keys[key][at], keys[key + 1][at]));
    return { pickup, place, depth: depths.length > 0 ? between(depths[key], depths[key + 1]) : 0 };
  });
  return sprites.sort((a, b) => b.depth - a.depth || a.place[2] - b.place[2]);
}

/**
 * Returns true if a variable takes no value between these two.
 * @param {Variable} variable
 * @param {number} from
 * @param {number} to
 */
function isJump({ kind, longestStep }, from, to) {
  if (!Number.isFinite(to - from)) return true;
  if (kind === "continuous") return Math.abs(to - from) > longestStep;
  return kind === "discrete" ? to !== from : to < from;
}

/**
 * Returns true if the box around a step meets the box of the ranges.
 * @param {Range[]} ranges
 * @param {State} from
 * @param {State} to
 */
function meets(ranges, from, to) {
  return ranges.every(({ variable, least, most }) => {
    const start = from.value(variable);
    const end = to.value(variable);
    return (start <= most || end <= most) && (start >= least || end >= least);
  });
}

/**
 * Returns true if the shares of a step that lie within each range overlap. The step's box must meet the ranges.
 * @param {Range[]} ranges
 * @param {State} from
 * @param {State} to
 */
function isCrossed(ranges, from, to) {
  let enters = 0;
  let leaves = 1;
  for (const { variable, least, most } of ranges) {
    const start = from.value(variable);
    const length = to.value(variable) - start;
    if (length === 0) continue;
    const shares = [(least - start) / length, (most - start) / length];
    enters = Math.max(enters, Math.min(...shares));
    leaves = Math.min(leaves, Math.max(...shares));
  }
  return enters <= leaves;
}
