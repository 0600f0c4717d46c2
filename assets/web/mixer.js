// Plays a level's one-shots, loops and tracks, as src/playback/mixer does natively, and the menus' music.

import { SAMPLE_RATE } from "./level.js";
import { soundOfLoss } from "./music.js";
import { Speaker } from "./speaker.js";
import { Voice } from "./voice.js";

/** @import { Level, Row } from "./level.js" */
/** @import { Music } from "./music.js" */
/** @import { Clock } from "./playback.js" */

/**
 * A voice of the run.
 * @typedef {object} Part
 * @property {Voice} voice
 * @property {"shot" | "loop" | "track"} role
 * @property {number | null} sound The sound's number, or null if it is not one of the level's
 */

/** Samples by which a track may stray from its states before it jumps. The context's clock jitters too. */
const TRACK_SLACK = 0.09 * SAMPLE_RATE;
const MOST_VOICES = 512;
/** The time constant with which the music fades out, in seconds. */
const MUSIC_GLIDE = 0.12;
/** The seconds ahead at which the music's chunks are asked for. None is skipped, as a chunk lasts 2 s. */
const MUSIC_AHEAD = [0, 2, 4];

export class Mixer {
  /** @type {Music | null} */
  music = null;
  /** @type {Voice | null} */
  #musicVoice = null;
  /** @type {Part[]} */
  #parts = [];
  /** @type {{ row: Row, tick: number, pickupSounds: number[] }[]} Ticks whose picture came in a pause. */
  #unheard = [];
  /** @type {Level | null} */
  #level = null;
  /** The time of the run's first tick. Loops count from it even while silent, and so stay in step. */
  #runOrigin = NaN;
  /** The time at which the run's voices were held. */
  #heldAt = 0;
  /** The track's position on the last tick. */
  #lastTrack = NaN;
  #isPaused = true;
  #isMuted = false;
  #speaker;

  /** @param {Clock} clock */
  constructor(clock) {
    this.#speaker = new Speaker(clock);
  }

  /**
   * A pause fades the run's sounds out, and holds each where it stands. It does not affect the music.
   * @param {boolean} isPaused
   */
  set(isPaused, isMuted = this.#isMuted) {
    if (isPaused && !this.#isPaused) this.#hold();
    if (!isPaused && this.#isPaused) this.#release();
    this.#isPaused = isPaused;
    this.#isMuted = isMuted;
    this.#switchSpeaker();
    if (isPaused || this.#unheard.length === 0) return;
    for (const { row, tick, pickupSounds } of this.#unheard.splice(0)) {
      this.enter(row, tick, pickupSounds);
    }
  }

  /**
   * Plays the music in a loop from its beginning, or fades it out. Call this on each refresh.
   * @param {boolean} isWanted
   */
  setMusic(isWanted) {
    const music = isWanted && !this.#isMuted ? this.music : null;
    if (!music) {
      this.#musicVoice?.stop(MUSIC_GLIDE);
      this.#musicVoice = null;
    } else if (this.#musicVoice) {
      for (const seconds of MUSIC_AHEAD) music.chunkAt(this.#musicVoice.placeAhead(seconds));
    } else if (music.chunkAt(0) && this.#speaker.isLive) {
      this.#musicVoice = new Voice(this.#speaker, music, { amplitude: 1, isLoop: true });
    }
  }

  /** @param {Level} level */
  restart(level) {
    this.#stop(() => true);
    this.#unheard = [];
    this.#level = level;
    this.#runOrigin = NaN;
  }

  /** Ends a run's sound: loops and tracks fade, and one-shots ring out. */
  end() {
    this.#stop((part) => part.role !== "shot");
  }

  playLoss() {
    if (!this.#speaker.isLive || this.#isPaused) return;
    const voice = new Voice(this.#speaker, soundOfLoss(), { amplitude: 1 });
    this.#parts.push({ voice, role: "shot", sound: null });
    this.#switchSpeaker();
    voice.feed();
  }

  /**
   * @param {Row} row
   * @param {number} tick
   * @param {number[]} pickupSounds
   */
  enter(row, tick, pickupSounds) {
    const level = this.#level;
    if (this.#isPaused) return void this.#unheard.push({ row, tick, pickupSounds });
    if (!level || !this.#speaker.isLive) return;
    const { loops, fps } = level.index;
    const { track } = row;
    const { now } = this.#speaker;
    const tickSamples = SAMPLE_RATE / fps;
    if (Number.isNaN(this.#runOrigin)) this.#runOrigin = now - Math.round(tick * tickSamples);
    for (const sound of [...row.shots, ...pickupSounds]) this.#start(level, sound, "shot", 0);
    for (const [loop, sound] of loops.entries()) {
      const amplitude = row.gain(loop, loops.length);
      const part = this.#parts.find((part) => part.role === "loop" && part.sound === sound);
      if (amplitude > 0) {
        (part?.voice ?? this.#start(level, sound, "loop", now - this.#runOrigin)).fadeTo(amplitude);
      } else if (part) {
        this.#stop((other) => other === part);
      }
    }
    const playing = this.#parts.find((part) => part.role === "track");
    const goesOn =
      playing &&
      playing.sound === track?.sound &&
      Math.abs(track.position - this.#lastTrack - tickSamples) < tickSamples / 2 &&
      Math.abs(playing.voice.position - track.position) < TRACK_SLACK;
    if (!goesOn) {
      this.#stop((part) => part === playing);
      if (track) this.#start(level, track.sound, "track", track.position).fadeTo(1);
    }
    this.#lastTrack = track?.position ?? NaN;
    this.feed();
  }

  /** Returns the level's chunks that the voices will reach next. */
  nextChunks() {
    return this.#parts.flatMap(({ voice, sound }) => {
      if (sound === null) return [];
      return [0, 1].flatMap(
        (ahead) => this.#level?.soundChunkAt(sound, voice.placeAhead(ahead)) ?? [],
      );
    });
  }

  /** Schedules more of each voice. Call this on each refresh. */
  feed() {
    if (this.#speaker.hasFailed()) this.#reopen();
    this.#musicVoice?.feed();
    this.#parts.forEach(({ voice }) => voice.feed());
    this.#stop(({ role, voice }) => role === "shot" && voice.isOver);
  }

  #switchSpeaker() {
    const hasSound = this.music || this.#level?.index.sounds.length || this.#parts.length;
    this.#speaker.setOn(Boolean(hasSound) && !this.#isMuted);
  }

  #hold() {
    this.#heldAt = this.#speaker.now;
    this.#parts.forEach(({ voice }) => voice.hold());
  }

  #release() {
    this.#runOrigin += this.#speaker.now - this.#heldAt;
    this.#parts.forEach(({ voice }) => voice.release());
    this.#speaker.wake();
  }

  /** Moves every voice to a new audio context. */
  #reopen() {
    this.#musicVoice?.hold();
    if (!this.#isPaused) this.#hold();
    this.#speaker.reopen();
    this.#musicVoice?.release();
    if (!this.#isPaused) this.#release();
  }

  /**
   * @param {Level} level
   * @param {number} sound
   * @param {Part["role"]} role
   * @param {number} position
   */
  #start(level, sound, role, position) {
    const chunkAt = (/** @type {number} */ place) => {
      const chunk = level.soundChunkAt(sound, place);
      return chunk === undefined ? undefined : level.samples(chunk);
    };
    const { sounds, chunkSamples } = level.index;
    const start = { position, amplitude: Number(role === "shot"), isLoop: role === "loop" };
    const voice = new Voice(this.#speaker, { ...sounds[sound], chunkSamples, chunkAt }, start);
    const [oldest] = this.#parts;
    if (this.#parts.push({ voice, role, sound }) > MOST_VOICES)
      this.#stop((part) => part === oldest);
    return voice;
  }

  /** @param {(part: Part) => boolean} isMeant */
  #stop(isMeant) {
    const stopped = this.#parts.filter(isMeant);
    stopped.forEach(({ voice }) => voice.stop());
    if (stopped.length > 0) this.#parts = this.#parts.filter((part) => !stopped.includes(part));
  }
}
