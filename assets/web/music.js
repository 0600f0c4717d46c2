// The sounds that belong to no level: the menus' music, and the sound of a loss.

import { fileOf } from "./downloads.js";
import { SAMPLE_RATE } from "./level.js";

/** @import { Decoder } from "./decoder.js" */
/** @import { Bundle, Downloads } from "./downloads.js" */
/** @import { Sound } from "./voice.js" */

/**
 * The music, as the page lists it: one sound in the form of a level's.
 * @typedef {{ sounds: { length: number, peak: number }[], chunkSamples: number, chunks: Bundle[] }} MusicListing
 */

/** The sound of a loss, which the native player makes from the same figures. */
const LOSS = { seconds: 0.7, hertz: 330, octaves: 2, harmonic: 0.3, gain: 0.25, attack: 0.01 };

/** @implements {Sound} */
export class Music {
  #files;
  #downloads;
  #decoder;

  /**
   * @param {MusicListing} listing
   * @param {{ downloads: Downloads, decoder: Decoder }} sources
   */
  constructor({ sounds, chunkSamples, chunks }, { downloads, decoder }) {
    this.length = sounds[0].length;
    this.peak = sounds[0].peak;
    this.chunkSamples = chunkSamples;
    this.#files = chunks;
    this.#downloads = downloads;
    this.#decoder = decoder;
  }

  /**
   * Returns the chunk of a position once it is decoded. Its file is fetched when no level needs the link.
   * @param {number} position
   */
  chunkAt(position) {
    const chunk = Math.floor(position / this.chunkSamples);
    const file = fileOf(this.#files, chunk);
    const item = chunk - file.first;
    return this.#decoder.get("sound", `${file.name} ${item}`, () => {
      this.#downloads.wantWhenIdle(file);
      return this.#downloads.items(file)?.[item].slice();
    });
  }
}

/**
 * Returns a short tone that falls and dies away.
 * @returns {Sound}
 */
export function soundOfLoss() {
  const length = Math.round(LOSS.seconds * SAMPLE_RATE);
  let phase = 0;
  const tone = Float32Array.from({ length }, (_, at) => {
    const share = at / length;
    const wave = Math.sin(phase) + LOSS.harmonic * Math.sin(2 * phase);
    phase += (2 * Math.PI * LOSS.hertz * 2 ** (-LOSS.octaves * share)) / SAMPLE_RATE;
    return wave * Math.min(1, at / (LOSS.attack * SAMPLE_RATE)) * (1 - share) ** 2;
  });
  const samples = { channels: [tone] };
  return { length, peak: LOSS.gain, chunkSamples: length, chunkAt: () => samples };
}
