// Chooses what to fetch, and which quality play can keep up. The planner knows the control that is
// held, but never what a controls file will do next.
//
// The graph, the sounds, one rung of the video and the smaller tier of any other frames are essential: they are
// fetched along every branch, and far enough ahead that the link's speed will not stall play. What is left of the
// link goes to the best tier, and then to a higher rung.

import { Branches, need } from "./branches.js";
import { fileOf } from "./downloads.js";
import { BEST, SMALL } from "./pictures.js";
import { FAR, MARGIN, TRUST, VIDEO_MARGIN, merged, shortfallOf } from "./schedule.js";
import { SegmentPlanner } from "./segment-planner.js";

/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Level } from "./level.js" */
/** @import { Clock } from "./playback.js" */
/** @import { Schedule } from "./schedule.js" */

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
/**
 * More than is urgent is asked for only while the open requests will take fewer seconds than this. Requests share the
 * link, so the limit is lower while one of them is nearly due.
 */
const LONGEST_BACKLOG = { usual: 0.5, pressed: 0.25 };
const MOST_FAR_BYTES = 40e6;

export class Planner {
  /** The best quality of still to show. It falls at once, and rises only when enough of the best tier has arrived. */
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
  /** @type {{ files: Bundle[], isComplete: boolean, hasVideo?: boolean }} What a new run needs first, as far as that is known. */
  #start = { files: [], isComplete: false };
  #branches;
  #segments;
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
    this.#segments = level.ladder && new SegmentPlanner(level.ladder, downloads, level.index.fps);
    const { graph, frameTables, soundChunks, images, tiers } = level.index.files;
    const essential = [
      ...graph,
      ...frameTables,
      ...soundChunks,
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
    const { essential, best, segments, quality, known } = this.#branches.walk(state, held);
    const { files } = this.#level.index;
    soundChunks.forEach((at) => need(essential, fileOf(files.soundChunks, at), MARGIN));
    const near = [...essential].map(([file, { first }]) => ({ file, seconds: first }));
    const far = this.#usualFiles(state);
    const loadSeconds = this.progress < 1 ? this.#clock.now() / 1000 - this.#since.load : null;
    this.#segments?.extend(segments, this.#level.row(state));
    near.push(...(this.#segments?.choose(segments, merged(near, far), loadSeconds) ?? []));
    const schedule = merged(near, far);
    let bytes = 0;
    const ahead = schedule
      .map(({ file }) => file)
      .filter((file) => (bytes += file.bytes) <= MOST_FAR_BYTES);
    const isAllVideo = segments.size > 0 && best.size === 0;
    const margin = isAllVideo ? VIDEO_MARGIN : MARGIN;
    const urgent = merged(near).flatMap(({ file, seconds }) => (seconds < margin ? file : []));
    const shortfall = shortfallOf(schedule, downloads, { margin, trust: isAllVideo ? 1 : TRUST });
    const isMissing = (/** @type {Bundle} */ file) => !downloads.items(file);
    const backlog = () => downloads.backlog / downloads.throughput;
    const isPressed = near.some(({ file, seconds }) => seconds < MARGIN && downloads.isOpen(file));
    const hasRoom = () => backlog() < LONGEST_BACKLOG[isRunning && isPressed ? "pressed" : "usual"];
    const wantAhead = () => ahead.forEach((file) => hasRoom() && downloads.want(file, true));
    const start = this.#keepStart();
    this.missing = urgent.filter(isMissing);
    urgent.forEach((file) => downloads.want(file));
    if (shortfall > 0) wantAhead();
    let wantsBest = false;
    for (const [file, { last }] of [...best].sort((a, b) => a[1].first - b[1].first)) {
      const isInTime = isMissing(file) && backlog() + file.bytes / downloads.throughput < last;
      wantsBest ||= isInTime;
      if (hasRoom() && (isInTime || !isRunning)) downloads.want(file, true);
    }
    // Video that is fetched early leaves room for a higher rung later.
    if (!wantsBest && segments.size > 0) wantAhead();
    // An idle link fetches ahead against an outage, one file at a time, as inflating takes the processor.
    const isIdle = !wantsBest && downloads.backlog === 0;
    const spare =
      isIdle &&
      ([...start, ...ahead].find(isMissing) ?? this.#segments?.upgrade(segments, isRunning));
    if (spare) downloads.want(spare, true);
    this.quality = isRunning ? Math.max(this.quality, quality) : quality;
    this.#noteBlock(state);
    if (this.progress === 1) return;
    this.#isInHand &&= !near.some(({ file, seconds }) => seconds < JUMP_MARGIN && isMissing(file));
    // No reserve is waited for that the link cannot bring.
    const reserve = ahead.some((file) => isMissing(file) && downloads.trouble(file))
      ? 0
      : shortfall;
    if (this.#isInHand) this.progress = Number(known > JUMP_MARGIN);
    else this.#updateProgress({ urgent, ahead }, known > margin / 2, reserve, quality);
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
    const isBlocked =
      this.progress === 1 && (!row || this.#level.pictures.qualities(row).length === 0);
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
    // A missing segment may have come on another rung meanwhile, and the video may have been given up.
    const hasVideo = this.#level.ladder?.isUsable;
    const isSettled = missing.length > 0 ? !hasVideo : this.#start.isComplete;
    if (isSettled && hasVideo === this.#start.hasVideo) return missing;
    const { essential, best, segments, known } = this.#branches.walk(0, 0);
    // A picture whose best tier has arrived has no essential file.
    const stills = [...essential, ...[...best].filter(([file]) => !isMissing(file))];
    const all = stills.map(([file, { first }]) => ({ file, seconds: first }));
    all.push(...(this.#segments?.scheduleOf(segments) ?? []));
    const files = all.flatMap(({ file, seconds }) => (seconds < MARGIN ? file : []));
    this.#start = { files, isComplete: known >= MARGIN, hasVideo };
    return this.#start.files.filter(isMissing);
  }

  /**
   * Returns the files that the simulated runs needed from here on, but for the video's.
   * @param {number} state
   * @returns {Schedule}
   */
  #usualFiles(state) {
    const level = this.#level;
    const row = level.row(state);
    const segment = row && level.pictures.segmentOf(row);
    const here = [...level.rowFiles(state), ...(row ? level.pictures.stillFiles(row, SMALL) : [])];
    if (level.ladder && segment !== undefined) here.push(level.ladder.file(segment, 1));
    const ticks = here.flatMap((file) => file.tick ?? []);
    if (ticks.length > 0) this.#usualTick = Math.max(...ticks);
    const needed = this.#usual.filter((file) => !(file.isFallback && level.ladder?.isUsable));
    return needed
      .map((file) => ({ file, seconds: (Number(file.tick) - this.#usualTick) / level.index.fps }))
      .filter(({ seconds }) => seconds >= 0 && seconds <= FAR);
  }

  /**
   * @param {{ urgent: Bundle[], ahead: Bundle[] }} files
   * @param {boolean} isComplete True if enough of the graph has arrived to know what is urgent
   * @param {number} shortfall The seconds for which the reserve has yet to be waited
   * @param {number} quality
   */
  #updateProgress({ urgent, ahead }, isComplete, shortfall, quality) {
    const now = this.#clock.now() / 1000;
    const since = this.#since;
    const left = urgent.reduce((sum, file) => sum + this.#downloads.bytesLeft(file), 0);
    if (left === 0 && isComplete) since.near = Math.min(since.near, now);
    const hasReserve = shortfall <= 0 || now - since.near > LONGEST_RESERVE;
    if (hasReserve && since.near <= now) since.reserve = Math.min(since.reserve, now);
    const waitsForBest = quality < BEST && since.reserve - since.load < QUICK_LOAD;
    const isReady = now - since.reserve >= (waitsForBest ? LONGEST_FOR_BEST : 0);
    const done = ahead.reduce((sum, file) => sum + file.bytes - this.#downloads.bytesLeft(file), 0);
    const share = done / (done + Math.max(left, shortfall * this.#downloads.throughput) + 1);
    this.progress = isReady ? 1 : Math.max(this.progress, 0.95 * share);
  }
}
