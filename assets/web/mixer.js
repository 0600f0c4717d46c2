// Plays one-shots, loops and tracks with Web Audio, by the rules of src/playback/mixer.
// Each voice is fed a segment at a time, so a long sound is never all in memory.

import { SAMPLE_RATE } from "./level.js";

/** @import { Row } from "./graph.js" */
/** @import { Level } from "./level.js" */

/**
 * Times and positions are in samples.
 * @typedef {object} Voice
 * @property {number} sound
 * @property {"shot" | "loop" | "track"} role
 * @property {number} origin When its first sample is or was due, on the context's clock
 * @property {number} fedTo The position up to which it has been scheduled
 * @property {number} level
 * @property {GainNode} gain
 * @property {Set<AudioBufferSourceNode>} sources
 */

/** A source that is begun later than it is due would leave a click where the next one joins it. */
const LEAD = 0.015 * SAMPLE_RATE;
const FED_AHEAD = 0.6 * SAMPLE_RATE;
/** How far a track may stray from its states, besides the jitter of the context's clock. */
const TRACK_SLACK = 0.09 * SAMPLE_RATE;
/** The time constant of a fade, in seconds. */
const GLIDE = 0.008;
const MOST_VOICES = 512;
/** The compressor gives back a little of what it takes, even below its threshold. */
const MAKE_UP = 1.067;

export class Mixer {
  /** @type {Voice[]} */
  #voices = [];
  /** @type {Level | null} */
  #level = null;
  /** @type {WeakMap<object, AudioBuffer>} */
  #buffers = new WeakMap();
  /** When the run's first tick was heard. Loops count from it even while silent, and so stay in step. */
  #runOrigin = NaN;
  #lastTrack = NaN;
  #isPaused = true;
  #isMuted = false;
  #wokenAt = -Infinity;
  #context = new AudioContext({ sampleRate: SAMPLE_RATE });
  #master = new GainNode(this.#context, { gain: 0 });

  constructor() {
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
    this.#wokenAt = performance.now();
    this.#context.resume().catch(() => {});
  }

  /**
   * A pause fades everything out, and holds each sound where it stands.
   * @param {boolean} isPaused
   */
  set(isPaused, isMuted = this.#isMuted) {
    if (isPaused === this.#isPaused && isMuted === this.#isMuted) return;
    const level = isPaused || isMuted ? 0 : 1 / MAKE_UP;
    this.#master.gain.setTargetAtTime(level, this.#context.currentTime, GLIDE / 2);
    if (isPaused !== this.#isPaused) {
      // A position is `now - origin`, so this turns origins into positions and back.
      const now = this.#now;
      this.#runOrigin = now - this.#runOrigin;
      for (const voice of this.#voices) {
        this.#stopSources(voice);
        [voice.origin, voice.fedTo] = [now - voice.origin, 0];
      }
    }
    [this.#isPaused, this.#isMuted] = [isPaused, isMuted];
    if (!isPaused) this.wake();
  }

  /** @param {Level} level */
  restart(level) {
    this.#dismiss(() => true);
    [this.#level, this.#runOrigin] = [level, NaN];
  }

  /** Loops and tracks fade, and one-shots ring out. */
  end() {
    this.#dismiss((voice) => voice.role !== "shot");
  }

  /**
   * @param {Row} row
   * @param {number} tick
   * @param {number[]} pickupSounds
   */
  enter(row, tick, pickupSounds) {
    // While the clock stands, one-shots would pile up and all sound at once.
    const isLive = this.#context.state === "running" || performance.now() - this.#wokenAt < 300;
    if (!this.#level || !isLive || this.#isPaused) return;
    const [{ loops, fps }, { track }, now] = [this.#level.index, row, this.#now];
    const tickSamples = SAMPLE_RATE / fps;
    if (Number.isNaN(this.#runOrigin)) this.#runOrigin = now - Math.round(tick * tickSamples);
    for (const sound of [...row.shots, ...pickupSounds]) this.#start(sound, "shot", now);
    for (const [loop, sound] of loops.entries()) {
      const level = row.gain(loop, loops.length);
      const voice = this.#voices.find((voice) => voice.role === "loop" && voice.sound === sound);
      if (level > 0) this.#aim(voice ?? this.#start(sound, "loop", this.#runOrigin), level);
      else if (voice) this.#dismiss((other) => other === voice);
    }
    const playing = this.#voices.find((voice) => voice.role === "track");
    const goesOn =
      playing &&
      playing.sound === track?.sound &&
      Math.abs(track.position - this.#lastTrack - tickSamples) < tickSamples / 2 &&
      Math.abs(now - playing.origin - track.position) < TRACK_SLACK;
    if (!goesOn) {
      this.#dismiss((voice) => voice === playing);
      if (track) this.#aim(this.#start(track.sound, "track", now - track.position), 1);
    }
    this.#lastTrack = track?.position ?? NaN;
    this.feed();
  }

  /** The segments that the voices will reach next. */
  nextSegments() {
    const level = this.#level;
    return this.#voices.flatMap(({ sound, role, fedTo }) => {
      const { length } = level?.index.sounds[sound] ?? { length: 0 };
      const positions = [fedTo, fedTo + SAMPLE_RATE].map((at) =>
        role === "loop" ? at % length : at,
      );
      return positions.flatMap((position) => level?.segmentAt(sound, position) ?? []);
    });
  }

  /** Call on each refresh. A segment that comes late is joined where the voice has got to. */
  feed() {
    const [level, now] = [this.#level, this.#now];
    if (!level || this.#isPaused) return;
    const { sounds, segmentSamples } = level.index;
    for (const voice of this.#voices) {
      const { length } = sounds[voice.sound];
      if (voice.fedTo < now - voice.origin - LEAD) voice.fedTo = now - voice.origin;
      while (voice.fedTo < now - voice.origin + FED_AHEAD) {
        const position = voice.role === "loop" ? voice.fedTo % length : voice.fedTo;
        const buffer = this.#buffer(level, level.segmentAt(voice.sound, position));
        if (!buffer) break;
        const loop = voice.role === "loop" && length <= segmentSamples;
        const source = new AudioBufferSourceNode(this.#context, { buffer, loop });
        const offset = position % segmentSamples;
        source.connect(voice.gain);
        source.start((voice.origin + voice.fedTo) / SAMPLE_RATE, offset / SAMPLE_RATE);
        source.onended = () => voice.sources.delete(source);
        voice.sources.add(source);
        voice.fedTo += loop ? Infinity : buffer.length - offset;
      }
    }
    this.#dismiss(
      ({ role, origin, sound }) =>
        role === "shot" && now - origin > sounds[sound].length + FED_AHEAD,
    );
  }

  /**
   * @param {Level} level
   * @param {number | undefined} segment
   */
  #buffer(level, segment) {
    const samples = segment === undefined ? undefined : level.samples(segment);
    if (samples && !this.#buffers.has(samples)) {
      const [{ channels }, sampleRate] = [samples, SAMPLE_RATE];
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
    const level = role === "shot" ? 1 : 0;
    const gain = new GainNode(this.#context, { gain: level * this.#peak(sound) });
    gain.connect(this.#master);
    const fedTo = role === "shot" ? 0 : Math.max(0, this.#now - origin);
    const voice = { sound, role, origin, fedTo, level, gain, sources: new Set() };
    const [oldest] = this.#voices;
    if (this.#voices.push(voice) > MOST_VOICES) this.#dismiss((other) => other === oldest);
    return voice;
  }

  /**
   * @param {Voice} voice
   * @param {number} level
   */
  #aim(voice, level) {
    if (level === voice.level) return;
    voice.level = level;
    voice.gain.gain.setTargetAtTime(
      level * this.#peak(voice.sound),
      this.#now / SAMPLE_RATE,
      GLIDE,
    );
  }

  /** @param {number} sound */
  #peak(sound) {
    return this.#level?.index.sounds[sound].peak ?? 0;
  }

  /** @param {(voice: Voice) => boolean} isMeant */
  #dismiss(isMeant) {
    for (const voice of this.#voices.filter(isMeant)) {
      this.#aim(voice, 0);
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
