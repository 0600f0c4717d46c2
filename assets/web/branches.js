// Finds the files that the next seconds of a run may need, along its likely branches.

import { fileOf } from "./downloads.js";
import { BEST, SMALL } from "./pictures.js";

/** @import { Bundle } from "./downloads.js" */
/** @import { Level, Row } from "./level.js" */

/**
 * The seconds from now at which each thing is first and last needed. A less likely branch counts as later.
 * @template Thing
 * @typedef {Map<Thing, { first: number, last: number }>} Needs
 */

/** Seconds of every branch that are walked. */
const NEAR = 2;
/** Seconds of the best tier that must have arrived before it is shown: on the likely path, and on others. */
const CLIMB = [1, 0.3];
/** The most ticks of one branch that are walked. */
const MOST_STEPS = 240;

export class Branches {
  /** @type {Bundle[][]} For each sprite, the files of its images. */
  #spriteFiles;
  #level;

  /** @param {Level} level */
  constructor(level) {
    this.#level = level;
    this.#spriteFiles = level.index.sprites.map((sprite) => [
      ...new Set(sprite.map((image) => fileOf(level.index.files.images, image))),
    ]);
  }

  /**
   * Finds the files along the likely branches: each control tapped, held down, and following the held one.
   * @param {number} start
   * @param {number} held
   */
  walk(start, held) {
    const level = this.#level;
    const { fps, controls } = level.index;
    /** @type {Needs<Bundle>} */
    const essential = new Map();
    /** @type {Needs<Bundle>} The files of the best tier. */
    const best = new Map();
    /** @type {Needs<number>} The segments of the video, which are essential on one rung or another. */
    const segments = new Map();
    /** Each path is a control, the seconds for which it is held, and the control that follows it. */
    const paths = [[held, NEAR, held]];
    for (const control of controls.keys()) {
      paths.push([control, NEAR, 0], [control, 0.15, 0], [control, 0.4, 0], [held, 0.4, control]);
    }
    let quality = BEST;
    /** The seconds from now for which the graph of every path has arrived. */
    let known = Infinity;
    /** @type {Map<number, number>} The seconds from now at which each state is first due. */
    const seen = new Map();
    for (const [number, [control, seconds, then]] of paths.entries()) {
      for (let step = 0, state = start; step < Math.min(NEAR * fps + 2, MOST_STEPS); step++) {
        // A slow game's next state is as urgent as a quick one's.
        const time = Math.max(0, step - 1) / fps;
        const row = level.row(state);
        const due = time + (number > 0 ? 0.1 : 0);
        if (!row) {
          level.rowFiles(state).forEach((file) => need(essential, file, due));
          known = Math.min(known, time);
          break;
        } else if (due < (seen.get(state) ?? Infinity) - 0.05) {
          seen.set(state, due);
          const segment = level.pictures.segmentOf(row);
          const all = [...level.rowFiles(state), ...this.#mediaOf(row, step)];
          if (segment === undefined) {
            const isSharp = level.pictures.qualities(row).includes(BEST);
            if (!isSharp) all.push(...level.pictures.stillFiles(row, SMALL));
            level.pictures.stillFiles(row, BEST).forEach((file) => need(best, file, due));
            if (!isSharp && row.gop < 0 && time < CLIMB[Math.min(number, 1)]) quality = SMALL;
          } else need(segments, segment, due);
          all.forEach((file) => need(essential, file, due));
        }
        if (row.outcome) break;
        state = row.next(step < seconds * fps ? control : then);
      }
    }
    return { essential, best, segments, quality, known };
  }

  /**
   * Returns the files of a row's sounds and sprites, and starts decoding the sounds that begin soon.
   * @param {Row} row
   * @param {number} step
   */
  #mediaOf(row, step) {
    const level = this.#level;
    const { files, loops, pickups, controls, fps } = level.index;
    /** @type {Set<Bundle>} */
    const found = new Set();
    const hear = (/** @type {number | null} */ sound, position = 0) => {
      const chunk = sound === null ? undefined : level.soundChunkAt(sound, position);
      if (chunk === undefined) return;
      found.add(fileOf(files.soundChunks, chunk));
      if (step < fps / 2) level.samples(chunk);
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
}

/**
 * Notes that a file or a segment is needed in `due` seconds.
 * @template Thing
 * @param {Needs<Thing>} needs
 * @param {Thing} thing
 * @param {number} due
 */
export function need(needs, thing, due) {
  const times = needs.get(thing);
  if (!times) return void needs.set(thing, { first: due, last: due });
  times.first = Math.min(times.first, due);
  times.last = Math.max(times.last, due);
}
