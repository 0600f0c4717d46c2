// Chooses what to fetch, and which quality play can keep up. The planner knows the control that is
// held, but never what a controls file will do next.
//
// The graph, the sounds and the smaller tier are essential: they are fetched along every branch, and
// far enough ahead that the link's speed will not stall play. What is left of the link goes to the
// best tier, plates and depths first.

import { Branches, need } from "./branches.js";
import { BEST, MIXED, fileOf } from "./level.js";

/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Level } from "./level.js" */
/** @import { Clock } from "./playback.js" */

/** Seconds ahead to which the planner fetches the files that the simulated runs needed. */
const FAR = 20;
/** Seconds of every branch that must have arrived before play begins, and that are kept in hand after. */
const MARGIN = 1.2;
/** Seconds of every branch with which a run that has jumped, as by Retry, begins at once if they are in hand. */
const JUMP_MARGIN = 0.5;
/** A wait of this length takes play out of the user's hands. */
export const LONG_WAIT_MS = 1000;
/** The most seconds that the start of play waits for a reserve against a slow link. */
const LONGEST_RESERVE = 15;
/** The most seconds that the start of play waits for the best tier. */
const LONGEST_FOR_BEST = 0.5;
/** Seconds of loading after which the start of play does not wait for the best tier at all. */
const QUICK_LOAD = 1.5;
/** More of the best tier is asked for only while the open requests will take fewer seconds than this. */
const LONGEST_BACKLOG = 0.5;
const MOST_FAR_BYTES = 40e6;
/** The share of the measured throughput that is counted on. */
const TRUST = 0.85;

export class Planner {
  /** The best quality to show. It falls at once, and rises only when enough of a better one has arrived. */
  quality = BEST;
  /** The share that has arrived of what play needs in order to begin, from 0 to 1. */
  progress = 0;
  /** @type {Bundle[]} The essential files that have yet to come, the most urgent first. */
  missing = [];
  /** True from a long wait for the network until enough has arrived for play to begin again. */
  isRefilling = false;
  /** True once the level has been ready to play. */
  #hasLoaded = false;
  /** True after a jump, for as long as nothing that the run needs at once has had to be fetched. */
  #isInHand = false;
  /** The time since which the current state's own row or picture has been missing. */
  #blockedAt = Infinity;
  /** @type {{ files: Bundle[], isComplete: boolean }} What a new run needs first, as far as that is known. */
  #start = { files: [], isComplete: false };
  #branches;
  #level;
  #downloads;
  #clock;
  /** @type {Bundle[]} The essential files of the simulated runs, in order. */
  #usual;
  /** The tick at which the simulated runs were where this run is now. */
  #usualTick = 0;
  /** The seconds at which loading began, the nearby files had all arrived, and the reserve had too. */
  #since = { load: Infinity, near: Infinity, reserve: Infinity };

  /**
   * @param {Level} level
   * @param {Downloads} downloads
   * @param {Clock} clock
   */
  constructor(level, downloads, clock) {
    this.#clock = clock;
    this.#level = level;
    this.#branches = new Branches(level);
    this.#downloads = downloads;
    const { graph, frameTables, segments, images, tiers } = level.index.files;
    const essential = [
      ...graph,
      ...frameTables,
      ...segments,
      ...images,
      ...tiers[1].frames,
      ...tiers[1].layers.flat(),
    ];
    this.#usual = essential.filter((file) => file.tick !== null);
    this.#usual.sort((a, b) => Number(a.tick) - Number(b.tick));
  }

  /** Starts loading afresh. Call this when the run has jumped. */
  reset() {
    this.progress = 0;
    this.isRefilling = false;
    this.#isInHand = this.#hasLoaded;
    this.#blockedAt = Infinity;
    this.#since = { load: this.#clock.now() / 1000, near: Infinity, reserve: Infinity };
  }

  /**
   * Requests the files that a run needs next, and updates `quality`, `progress` and `missing`.
   * @param {number} state
   * @param {number} held The control that is held
   * @param {number[]} soundChunks The next chunks of the sounds that are playing
   * @param {boolean} isRunning
   */
  plan(state, held, soundChunks, isRunning) {
    const downloads = this.#downloads;
    const { essential, plates, frames, quality, known } = this.#branches.walk(state, held);
    soundChunks.forEach((at) =>
      need(essential, fileOf(this.#level.index.files.segments, at), MARGIN),
    );
    const { far, shortfall } = this.#reserve(state);
    const [near, nearPlates, nearFrames] = [essential, plates, frames].map((needs) => {
      return [...needs].sort((a, b) => a[1].first - b[1].first);
    });
    const urgent = near.filter(([, { first }]) => first < MARGIN).map(([file]) => file);
    const rest = [...near.map(([file]) => file), ...far];
    const start = this.#keepStart();
    const isMissing = (/** @type {Bundle} */ file) => !downloads.items(file);
    this.missing = urgent.filter(isMissing);
    urgent.forEach((file) => downloads.want(file));
    if (shortfall > 0) rest.forEach((file) => downloads.want(file, true));
    let wantsBest = false;
    for (const [file, { last }] of [...nearPlates, ...nearFrames].filter(([f]) => isMissing(f))) {
      const backlog = downloads.backlog / downloads.throughput;
      const isInTime = backlog + file.bytes / downloads.throughput < last;
      wantsBest ||= isInTime;
      if (backlog < LONGEST_BACKLOG && (isInTime || !isRunning)) downloads.want(file, true);
    }
    // An idle link fetches ahead against an outage, one file at a time, as inflating takes the processor.
    const spare = !wantsBest && downloads.backlog === 0 && [...start, ...rest].find(isMissing);
    if (spare) downloads.want(spare, true);
    this.quality = isRunning ? Math.max(this.quality, quality) : quality;
    this.#noteBlock(state);
    if (this.progress === 1) return;
    this.#isInHand &&= !near.some(([file, { first }]) => first < JUMP_MARGIN && isMissing(file));
    // No reserve is waited for that the link cannot bring.
    const reserve = far.some((file) => isMissing(file) && downloads.trouble(file)) ? 0 : shortfall;
    if (this.#isInHand) this.progress = Number(known > JUMP_MARGIN);
    else this.#updateProgress(urgent, known > MARGIN / 2, reserve, quality);
    this.#hasLoaded ||= this.progress === 1;
    this.isRefilling &&= this.progress < 1;
  }

  /**
   * Goes back to loading if the run has been held up for long, so that it does not stop again at once.
   * @param {number} state
   */
  #noteBlock(state) {
    const now = this.#clock.now();
    const row = this.#level.row(state);
    const isBlocked = this.progress === 1 && (!row || this.#level.qualities(row).length === 0);
    this.#blockedAt = isBlocked ? Math.min(this.#blockedAt, now) : Infinity;
    if (now - this.#blockedAt < LONG_WAIT_MS) return;
    this.reset();
    this.isRefilling = true;
    this.#isInHand = false;
  }

  /** Keeps the start of the level in memory, for Retry, and returns those of its files that have yet to come. */
  #keepStart() {
    // Asking for a file's items is what keeps the file.
    const isMissing = (/** @type {Bundle} */ file) => !this.#downloads.items(file);
    const missing = this.#start.files.filter(isMissing);
    if (this.#start.isComplete || missing.length > 0) return missing;
    const { essential, plates, frames, known } = this.#branches.walk(0, 0);
    // A picture whose best tier has arrived has no essential file.
    const best = [...plates, ...frames].filter(([file]) => !isMissing(file));
    const soon = [...essential, ...best].filter(([, { first }]) => first < MARGIN);
    this.#start = { files: soon.map(([file]) => file), isComplete: known >= MARGIN };
    return this.#start.files.filter(isMissing);
  }

  /**
   * Returns the simulated runs' files from here on, and the bytes by which the link would fall behind them.
   * @param {number} state
   */
  #reserve(state) {
    const level = this.#level;
    const downloads = this.#downloads;
    const { fps } = level.index;
    const row = level.row(state);
    const here = [...level.rowFiles(state), ...(row ? level.pictureFiles(row, MIXED).all : [])];
    const ticks = here.flatMap((file) => file.tick ?? []);
    if (ticks.length > 0) this.#usualTick = Math.max(...ticks);
    const far = [];
    let bytes = 0;
    let left = 0;
    let shortfall = 0;
    for (const file of this.#usual) {
      const seconds = (Number(file.tick) - this.#usualTick) / fps;
      if (seconds < 0) continue;
      if (seconds > FAR || (bytes += file.bytes) > MOST_FAR_BYTES) break;
      far.push(file);
      left += downloads.bytesLeft(file);
      const coming = TRUST * downloads.throughput * Math.max(0, seconds - MARGIN);
      shortfall = Math.max(shortfall, left - coming);
    }
    return { far, shortfall };
  }

  /**
   * @param {Bundle[]} urgent
   * @param {boolean} isComplete True if enough of the graph has arrived to know what is urgent
   * @param {number} shortfall
   * @param {number} quality
   */
  #updateProgress(urgent, isComplete, shortfall, quality) {
    const now = this.#clock.now() / 1000;
    const since = this.#since;
    const left = urgent.reduce((sum, file) => sum + this.#downloads.bytesLeft(file), 0);
    if (left === 0 && isComplete) since.near = Math.min(since.near, now);
    const hasReserve = shortfall <= 0 || now - since.near > LONGEST_RESERVE;
    if (hasReserve && since.near <= now) since.reserve = Math.min(since.reserve, now);
    const waitsForBest = quality < BEST && since.reserve - since.load < QUICK_LOAD;
    const isReady = now - since.reserve >= (waitsForBest ? LONGEST_FOR_BEST : 0);
    const done = this.#usual.reduce(
      (sum, file) => sum + file.bytes - this.#downloads.bytesLeft(file),
      0,
    );
    const share = done / (done + Math.max(left, shortfall) + 1);
    this.progress = isReady ? 1 : Math.max(this.progress, 0.95 * share);
  }
}
