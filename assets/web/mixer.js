// Plays one-shots, loops and tracks with Web Audio, as src/playback/mixer does natively.
// Each voice is fed a chunk at a time, so a long sound is never all in memory.

import { SAMPLE_RATE } from "./level.js";

/** @import { Row } from "./graph.js" */
/** @import { Level } from "./level.js" */
/** @import { Clock } from "./playback.js" */

/**
 * One sound that is playing. Times and positions are in samples.
 * @typedef {object} Voice
 * @property {number} sound
 * @property {"shot" | "loop" | "track"} role
 * @property {number} origin When its first sample is or was due, on the context's clock
 * @property {number} fedTo The position up to which it has been scheduled
 * @property {number} amplitude
 * @property {GainNode} gain
 * @property {Set<AudioBufferSourceNode>} sources
 */

/** Samples by which sources are scheduled early. One that began late would click where the next one joins it. */
const LEAD = 0.015 * SAMPLE_RATE;
/** Samples of each voice that are scheduled ahead. */
const FED_AHEAD = 0.6 * SAMPLE_RATE;
/** Samples by which a track may stray from its states before it jumps. The context's clock jitters too. */
const TRACK_SLACK = 0.09 * SAMPLE_RATE;
/** The time constant of a fade, in seconds. */
const GLIDE = 0.008;
const MOST_VOICES = 512;
/** The gain that the browser's compressor adds to everything, even below its threshold. */
const MAKE_UP = 1.067;

export class Mixer {
  /** @type {Voice[]} */
  #voices = [];
  /** @type {Level | null} */
  #level = null;
  /** @type {WeakMap<object, AudioBuffer>} */
  #buffers = new WeakMap();
  /** The time of the run's first tick. Loops count from it even while silent, and so stay in step. */
  #runOrigin = NaN;
  /** The track's position on the last tick. */
  #lastTrack = NaN;
  #isPaused = true;
  #isMuted = false;
  #wokenAt = -Infinity;
  #context = new AudioContext({ sampleRate: SAMPLE_RATE });
  #master = new GainNode(this.#context, { gain: 0 });
  #clock;

  /** @param {Clock} clock */
  constructor(clock) {
    this.#clock = clock;
    const limiter = { threshold: -1, knee: 0, ratio: 20, attack: 0.002, release: 0.25 };
    this.#master
      .connect(new DynamicsCompressorNode(this.#context, limiter))
      .connect(this.#context.destination);
    // Safari's state is "interrupted" after a call or an alarm, and it may need a touch to leave it.
    this.#context.addEventListener("statechange", () => this.#isPaused || this.wake());
    for (const gesture of ["pointerdown", "pointerup", "touchend", "keydown"]) {
      addEventListener(gesture, () => this.wake(), { capture: true });
    }
  }

  get #now() {
    return Math.round(this.#context.currentTime * SAMPLE_RATE) + LEAD;
  }

  wake() {
    if (this.#context.state === "running") return;
    this.#wokenAt = this.#clock.now();
    this.#context.resume().catch(() => {});
  }

  /**
   * A pause fades everything out, and holds each sound where it stands.
   * @param {boolean} isPaused
   */
  set(isPaused, isMuted = this.#isMuted) {
    if (isPaused === this.#isPaused && isMuted === this.#isMuted) return;
    const gain = isPaused || isMuted ? 0 : 1 / MAKE_UP;
    this.#master.gain.setTargetAtTime(gain, this.#context.currentTime, GLIDE / 2);
    if (isPaused !== this.#isPaused) {
      // A position is `now - origin`, so this turns origins into positions and back.
      const now = this.#now;
      this.#runOrigin = now - this.#runOrigin;
      for (const voice of this.#voices) {
        this.#stopSources(voice);
        voice.origin = now - voice.origin;
        voice.fedTo = 0;
      }
    }
    this.#isPaused = isPaused;
    this.#isMuted = isMuted;
    if (!isPaused) this.wake();
  }

  /** @param {Level} level */
  restart(level) {
    this.#stopVoices(() => true);
    this.#level = level;
    this.#runOrigin = NaN;
  }

  /** Ends a run's sound: loops and tracks fade, and one-shots ring out. */
  end() {
    this.#stopVoices((voice) => voice.role !== "shot");
  }

  /**
   * @param {Row} row
   * @param {number} tick
   * @param {number[]} pickupSounds
   */
  enter(row, tick, pickupSounds) {
    // While the context is suspended, one-shots would pile up and all sound at once.
    const isLive = this.#context.state === "running" || this.#clock.now() - this.#wokenAt < 300;
    if (!this.#level || !isLive || this.#isPaused) return;
    const { loops, fps } = this.#level.index;
    const { track } = row;
    const now = this.#now;
    const tickSamples = SAMPLE_RATE / fps;
    if (Number.isNaN(this.#runOrigin)) this.#runOrigin = now - Math.round(tick * tickSamples);
    for (const sound of [...row.shots, ...pickupSounds]) this.#start(sound, "shot", now);
    for (const [loop, sound] of loops.entries()) {
      const amplitude = row.gain(loop, loops.length);
      const voice = this.#voices.find((voice) => voice.role === "loop" && voice.sound === sound);
      if (amplitude > 0)
        this.#fadeTo(voice ?? this.#start(sound, "loop", this.#runOrigin), amplitude);
      else if (voice) this.#stopVoices((other) => other === voice);
    }
    const playing = this.#voices.find((voice) => voice.role === "track");
    const goesOn =
      playing &&
      playing.sound === track?.sound &&
      Math.abs(track.position - this.#lastTrack - tickSamples) < tickSamples / 2 &&
      Math.abs(now - playing.origin - track.position) < TRACK_SLACK;
    if (!goesOn) {
      this.#stopVoices((voice) => voice === playing);
      if (track) this.#fadeTo(this.#start(track.sound, "track", now - track.position), 1);
    }
    this.#lastTrack = track?.position ?? NaN;
    this.feed();
  }

  /** Returns the chunks that the voices will reach next. */
  nextChunks() {
    const level = this.#level;
    return this.#voices.flatMap(({ sound, role, fedTo }) => {
      const { length } = level?.index.sounds[sound] ?? { length: 0 };
      const positions = [fedTo, fedTo + SAMPLE_RATE].map((at) =>
        role === "loop" ? at % length : at,
      );
      return positions.flatMap((position) => level?.soundChunkAt(sound, position) ?? []);
    });
  }

  /** Schedules more of each voice. Call this on each refresh. A late chunk is joined where the voice has got to. */
  feed() {
    const level = this.#level;
    const now = this.#now;
    if (!level || this.#isPaused) return;
    const { sounds, segmentSamples: chunkSamples } = level.index;
    for (const voice of this.#voices) {
      const { length } = sounds[voice.sound];
      if (voice.fedTo < now - voice.origin - LEAD) voice.fedTo = now - voice.origin;
      while (voice.fedTo < now - voice.origin + FED_AHEAD) {
        const position = voice.role === "loop" ? voice.fedTo % length : voice.fedTo;
        const buffer = this.#buffer(level, level.soundChunkAt(voice.sound, position));
        if (!buffer) break;
        const loop = voice.role === "loop" && length <= chunkSamples;
        const source = new AudioBufferSourceNode(this.#context, { buffer, loop });
        const offset = position % chunkSamples;
        source.connect(voice.gain);
        source.start((voice.origin + voice.fedTo) / SAMPLE_RATE, offset / SAMPLE_RATE);
        source.onended = () => voice.sources.delete(source);
        voice.sources.add(source);
        voice.fedTo += loop ? Infinity : buffer.length - offset;
      }
    }
    this.#stopVoices(
      ({ role, origin, sound }) =>
        role === "shot" && now - origin > sounds[sound].length + FED_AHEAD,
    );
  }

  /**
   * @param {Level} level
   * @param {number | undefined} chunk
   */
  #buffer(level, chunk) {
    const samples = chunk === undefined ? undefined : level.samples(chunk);
    if (samples && !this.#buffers.has(samples)) {
      const { channels } = samples;
      const sampleRate = SAMPLE_RATE;
      const buffer = this.#context.createBuffer(channels.length, channels[0].length, sampleRate);
      channels.forEach((channel, number) => buffer.copyToChannel(channel, number));
      this.#buffers.set(samples, buffer);
    }
    return samples && this.#buffers.get(samples);
  }

  /**
   * @param {number} sound
   * @param {Voice["role"]} role
   * @param {number} origin
   */
  #start(sound, role, origin) {
    const amplitude = role === "shot" ? 1 : 0;
    const gain = new GainNode(this.#context, { gain: amplitude * this.#peak(sound) });
    gain.connect(this.#master);
    const fedTo = role === "shot" ? 0 : Math.max(0, this.#now - origin);
    const voice = { sound, role, origin, fedTo, amplitude, gain, sources: new Set() };
    const [oldest] = this.#voices;
    if (this.#voices.push(voice) > MOST_VOICES) this.#stopVoices((other) => other === oldest);
    return voice;
  }

  /**
   * @param {Voice} voice
   * @param {number} amplitude
   */
  #fadeTo(voice, amplitude) {
    if (amplitude === voice.amplitude) return;
    voice.amplitude = amplitude;
    voice.gain.gain.setTargetAtTime(
      amplitude * this.#peak(voice.sound),
      this.#now / SAMPLE_RATE,
      GLIDE,
    );
  }

  /** @param {number} sound */
  #peak(sound) {
    return this.#level?.index.sounds[sound].peak ?? 0;
  }

  /** @param {(voice: Voice) => boolean} isMeant */
  #stopVoices(isMeant) {
    for (const voice of this.#voices.filter(isMeant)) {
      this.#fadeTo(voice, 0);
      this.#stopSources(voice);
      setTimeout(() => voice.gain.disconnect(), 200);
    }
    this.#voices = this.#voices.filter((voice) => !isMeant(voice));
  }

  /** @param {Voice} voice */
  #stopSources(voice) {
    voice.sources.forEach((source) => source.stop(this.#now / SAMPLE_RATE + 5 * GLIDE));
    voice.sources.clear();
  }
}
