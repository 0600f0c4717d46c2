// Chooses what to fetch, and which quality play can keep up. It knows the control that is held, and
// never what a controls file will do next.
//
// The graph, the sounds and the smaller tier are essential: they are fetched along every branch, and
// far enough ahead that the link's speed will not stall play. What is left of the link goes to the
// best tier, plates first.

import { BEST, MIXED, SMALL, fileOf } from "./level.js";

/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Row } from "./graph.js" */
/** @import { Level } from "./level.js" */

/** When a file is first and last needed, in seconds. The first is later for a less likely branch. */
/** @typedef {Map<Bundle, { first: number, last: number }>} Needs */

/** All in seconds. Branches are walked so far, and the simulated runs' files are known beyond that. */
const NEAR = 2;
const FAR = 20;
/** Play begins with so much of every branch, and keeps so much of the simulated runs' in hand. */
const MARGIN = 1.2;
/** Quality climbs when it has arrived so far along the likely path, and on each other. */
const CLIMB = [1, 0.3];
/** Before play begins, it waits at most so long for a reserve, and for the best tier. */
const LONGEST_RESERVE = 15;
const LONGEST_FOR_BEST = 0.5;
/** Once loading has taken so long, it does not wait for the best tier at all. */
const QUICK_LOAD = 1.5;
/** More of the best tier is asked for only while the link has less than this to do. */
const LONGEST_BACKLOG = 0.5;
const MOST_STEPS = 240;
const MOST_FAR_BYTES = 40e6;
/** The share of the measured throughput that is counted on. */
const TRUST = 0.85;

export class Planner {
  /** The best that is to be shown. It falls at once, and climbs only with some in hand. */
  quality = BEST;
  /** From 0 to 1: how much has come of what play needs in order to begin. */
  progress = 0;
  /** @type {Bundle[]} The essential files that have yet to come, the most urgent first. */
  missing = [];
  #level;
  #downloads;
  /** @type {Bundle[]} The essential files of the simulated runs, in order. */
  #usual;
  #usualTick = 0;
  /** @type {Bundle[][]} For each sprite, the files of its images. */
  #spriteFiles;
  /** Since when it has been loading; since when play could have begun, but for a reserve; and but for the best tier. */
  #since = { load: Infinity, near: Infinity, reserve: Infinity };

  /**
   * @param {Level} level
   * @param {Downloads} downloads
   */
  constructor(level, downloads) {
    this.#level = level;
    this.#downloads = downloads;
    const { graph, segments, images, tiers } = level.index.files;
    const essential = [...graph, ...segments, ...images, ...tiers[1].frames, ...tiers[1].plates];
    this.#spriteFiles = level.index.sprites.map((sprite) => [
      ...new Set(sprite.map((image) => fileOf(images, image))),
    ]);
    this.#usual = essential.filter((file) => file.tick !== null);
    this.#usual.sort((a, b) => Number(a.tick) - Number(b.tick));
  }

  /** Call when the run has jumped. */
  reset() {
    this.progress = 0;
    this.#since = { load: performance.now() / 1000, near: Infinity, reserve: Infinity };
  }

  /**
   * @param {number} state
   * @param {number} held A control
   * @param {number[]} segments Of the sounds that are playing, those that come next
   * @param {boolean} isRunning
   */
  plan(state, held, segments, isRunning) {
    const downloads = this.#downloads;
    const { essential, plates, frames, quality, isComplete } = this.#walk(state, held);
    segments.forEach((at) => need(essential, fileOf(this.#level.index.files.segments, at), MARGIN));
    const { far, shortfall } = this.#reserve(state);
    const [near, nearPlates, nearFrames] = [essential, plates, frames].map((needs) => {
      return [...needs].sort((a, b) => a[1].first - b[1].first);
    });
    const urgent = near.filter(([, { first }]) => first < MARGIN).map(([file]) => file);
    const rest = [...near.map(([file]) => file), ...far];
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
    // An idle link lays in more against an outage, gently, since decoding needs the processor.
    const spare = !wantsBest && downloads.backlog === 0 && rest.find(isMissing);
    if (spare) downloads.want(spare, true);
    this.quality = isRunning ? Math.max(this.quality, quality) : quality;
    if (this.progress < 1) this.#rate(urgent, isComplete, shortfall, quality);
  }

  /**
   * Follows each control from now, briefly and for good, and after the held one.
   * @param {number} start
   * @param {number} held
   */
  #walk(start, held) {
    const [level, { fps, controls, files }] = [this.#level, this.#level.index];
    /** @type {Needs[]} */
    const [essential, plates, frames] = [new Map(), new Map(), new Map()];
    /** Each is a control, for how many seconds it is held, and the one that follows. */
    const paths = [[held, NEAR, held]];
    for (const control of controls.keys()) {
      paths.push([control, NEAR, 0], [control, 0.15, 0], [control, 0.4, 0], [held, 0.4, control]);
    }
    let [quality, isComplete] = [BEST, true];
    /** @type {Map<number, number>} When each state is first due. */
    const seen = new Map();
    for (const [number, [control, seconds, then]] of paths.entries()) {
      for (let step = 0, state = start; step < Math.min(NEAR * fps + 2, MOST_STEPS); step++) {
        // A slow game's next state is as urgent as a quick one's.
        const time = Math.max(0, step - 1) / fps;
        const [row, due] = [level.row(state), time + (number > 0 ? 0.1 : 0)];
        if (!row) {
          need(essential, fileOf(files.graph, state), due);
          isComplete &&= time > MARGIN / 2;
          break;
        } else if (due < (seen.get(state) ?? Infinity) - 0.05) {
          seen.set(state, due);
          const [best = -1] = level.qualities(row);
          const [frame, plate] = level.pictureFiles(row, BEST);
          const small = best === BEST ? [] : level.pictureFiles(row, Math.max(best, SMALL));
          const all = [fileOf(files.graph, state), ...small, ...this.#mediaOf(row, step)];
          all.forEach((file) => need(essential, file, due));
          need(frames, frame, due);
          if (plate) need(files.tiers[1].sharesPlates ? plates : frames, plate, due);
          if (time < CLIMB[Math.min(number, 1)]) quality = Math.min(quality, Math.max(best, SMALL));
        }
        if (row.outcome) break;
        state = row.next(step < seconds * fps ? control : then);
      }
    }
    return { essential, plates, frames, quality, isComplete };
  }

  /**
   * The files of a row's sounds and sprites. Sounds that start soon are decoded too.
   * @param {Row} row
   * @param {number} step
   */
  #mediaOf(row, step) {
    const level = this.#level;
    const { files, loops, pickups, controls, fps } = level.index;
    /** @type {Set<Bundle>} */
    const found = new Set();
    const hear = (/** @type {number | null} */ sound, position = 0) => {
      const segment = sound === null ? undefined : level.segmentAt(sound, position);
      if (segment === undefined) return;
      found.add(fileOf(files.segments, segment));
      if (step < fps / 2) level.samples(segment);
    };
    const { shots, track, sprites } = row;
    shots.forEach((sound) => hear(sound));
    loops.forEach((sound, loop) => row.gain(loop, loops.length) > 0 && hear(sound));
    controls.forEach((_, control) => row.pickups(control).forEach((at) => hear(pickups[at].sound)));
    if (track) hear(track.sound, track.position);
    for (const { pickup } of sprites) {
      this.#spriteFiles[pickups[pickup].sprite ?? 0].forEach((file) => found.add(file));
    }
    return found;
  }

  /**
   * The simulated runs' files from here on, and by how many bytes the link would fall behind them.
   * @param {number} state
   */
  #reserve(state) {
    const [level, downloads, { fps, files }] = [this.#level, this.#downloads, this.#level.index];
    const row = level.row(state);
    const here = [fileOf(files.graph, state), ...(row ? level.pictureFiles(row, MIXED) : [])];
    const ticks = here.flatMap((file) => file.tick ?? []);
    if (ticks.length > 0) this.#usualTick = Math.max(...ticks);
    const far = [];
    let [bytes, left, shortfall] = [0, 0, 0];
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
   * @param {boolean} isComplete Whether the walk could see far enough
   * @param {number} shortfall
   * @param {number} quality
   */
  #rate(urgent, isComplete, shortfall, quality) {
    const [now, since] = [performance.now() / 1000, this.#since];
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

/**
 * @param {Needs} needs
 * @param {Bundle} file
 * @param {number} due
 */
function need(needs, file, due) {
  const times = needs.get(file);
  if (!times) return void needs.set(file, { first: due, last: due });
  times.first = Math.min(times.first, due);
  times.last = Math.max(times.last, due);
}
