// The playback loop. If a state's row or picture has not arrived, the run waits for it, so that nobody
// steers blind. Afterwards the run never hurries to catch up.

import { BEST, SMALL } from "./pictures.js";
import { Planner } from "./planner.js";

/** @import { Downloads } from "./downloads.js" */
/** @import { Level, Row } from "./level.js" */
/** @import { Mixer } from "./mixer.js" */
/** @import { Presenter } from "./presenter.js" */
/** @import { Session } from "./session.js" */

/**
 * The loop's only source of time. boot.js passes in the browser's own.
 * @typedef {object} Clock
 * @property {() => number} now Returns the time in milliseconds
 * @property {(step: (now: number) => void) => void} onRefresh Calls `step` once, at the display's next refresh
 */

/** A tick that is due within this time runs on this refresh, and not on the next. */
const EARLY_MS = 4;
/** The usual time between two plans of what to fetch. */
const PLAN_MS = 100;
/** The bounds of a display's estimated period. A device that is saving power refreshes at about 30 Hz. */
const REFRESH_MS = [1000 / 59, 1000 / 29];
/** The number of recent refreshes from which the period is estimated. */
const TIMED_REFRESHES = 30;
/** The most successors of a state that are decoded ahead. */
const MOST_BRANCHES = 6;
/** The number of ticks that are decoded ahead along the likely path. */
const DECODED_TICKS = 6;
/** The number of ticks that are decoded along a branch that cuts to another video, whose decoder must first start. */
const CUT_TICKS = 4;

const page = /** @type {Window & { mutoscopeLog?: object[] }} */ (window);
const log = { run: 0, firstMs: NaN };

export class Playback {
  /** @type {Row | undefined} The state that is on the screen. */
  row;
  /** @type {number | null} The time at which play began to wait for a row or a picture. */
  waitingSince = null;
  #isRunning = false;
  #dueAt = 0;
  #plannedAt = -Infinity;
  /** @type {{ control: number | null, state: number, pickups: number[] } | null} A step that awaits its row. */
  #step = null;
  /** @type {{ row: Row, tick: number, control: number, dueAt: number, sounds: number[] }[]} The ticks to show. */
  #entered = [];
  /** The picture that is on the canvas. */
  #drawn = { state: -1, quality: -1, surface: "" };
  #isNewRun = true;
  /** True if the tick that is due has arrived, and has had to wait for its picture to be decoded. */
  #hasWaitedToDecode = false;
  /** @type {number[]} The times of the last few refreshes. */
  #refreshes = [];
  #downloads;
  #presenter;
  #mixer;
  #clock;

  /**
   * @param {Level} level
   * @param {Session} session
   * @param {{ downloads: Downloads, presenter: Presenter, mixer: Mixer, clock: Clock }} devices
   */
  constructor(level, session, { downloads, presenter, mixer, clock }) {
    this.level = level;
    this.session = session;
    this.planner = new Planner(level, downloads, clock);
    this.#downloads = downloads;
    this.#presenter = presenter;
    this.#mixer = mixer;
    this.#clock = clock;
  }

  /** True once enough has arrived for play to begin. */
  get isReady() {
    return this.planner.progress === 1 && this.row?.state === this.session.state;
  }

  /** True once the run's last state has been shown for its tick. */
  get hasEnded() {
    return this.session.isOver && this.#entered.length === 0 && this.#clock.now() >= this.#dueAt;
  }

  get #refreshMs() {
    const gaps = this.#refreshes.slice(1).map((time, at) => time - this.#refreshes[at]);
    return Math.max(REFRESH_MS[0], Math.min(REFRESH_MS[1], ...gaps));
  }

  /** @param {boolean} isRunning */
  setRunning(isRunning) {
    if (isRunning && !this.#isRunning) {
      this.#dueAt = this.#clock.now();
      this.session.input.forgetTaps();
    }
    this.#isRunning = isRunning;
  }

  /** Starts loading afresh. Call this when the session has been restarted or rewound. */
  jump() {
    this.#step = null;
    this.#entered = [];
    this.#drawn.state = -1;
    this.planner.reset();
    this.#mixer.restart(this.level);
    this.#plannedAt = -Infinity;
  }

  planSoon() {
    const isSmooth = this.#isRunning && this.waitingSince === null;
    // Planning takes milliseconds, which smooth play cannot spare after every file.
    const sooner = (isSmooth ? 0.3 : 0.8) * PLAN_MS;
    this.#plannedAt = Math.min(this.#plannedAt, this.#clock.now() - sooner);
  }

  /**
   * Runs the ticks that are due. Call this on each refresh.
   * @param {number} now
   */
  advance(now) {
    if (this.#refreshes.push(now) > TIMED_REFRESHES) this.#refreshes.shift();
    const wasWaiting = this.waitingSince !== null;
    if (this.#isRunning && this.#entered.length === 0) this.#runTicks(now);
    if (this.#show()) this.#presented(now, wasWaiting);
    const isWaiting = this.#drawn.state < 0 || this.#entered.length > 0 || this.#step !== null;
    this.waitingSince = isWaiting ? (this.waitingSince ?? now) : null;
    this.#decodeAhead();
    if (now - this.#plannedAt >= PLAN_MS) this.#plan(now);
  }

  /** @param {number} now */
  #plan(now) {
    const { state, likelyControl } = this.session;
    const isRunning = this.#isRunning && !this.session.isOver;
    this.#plannedAt = now;
    this.planner.plan(
      this.#step?.state ?? state,
      likelyControl,
      this.#mixer.nextChunks(),
      isRunning,
    );
    const isStalled = isRunning && now - (this.waitingSince ?? now) > PLAN_MS;
    if (isStalled && this.planner.missing.length > 0) this.#downloads.dropOptional();
  }

  /** @param {number} now */
  #runTicks(now) {
    const { session, level } = this;
    const most = Math.ceil((level.index.fps * this.#refreshMs) / 1000 - 0.05) || 1;
    while (!session.isOver && this.#entered.length < most && now + EARLY_MS >= this.#dueAt) {
      const from = this.#entered.at(-1)?.row ?? this.row;
      if (from?.state !== session.state) return;
      if (!this.#step) {
        const step = session.steer(from);
        this.#step = { ...step, pickups: from.pickups(step.control) };
      }
      const row = level.row(this.#step.state);
      if (!row) return;
      const sounds = session.enter(row, this.#step.pickups);
      const control = this.#step.control ?? 0;
      this.#entered.push({ row, tick: session.run.tick, control, dueAt: this.#dueAt, sounds });
      this.#dueAt += 1000 / level.index.fps;
      this.#step = null;
    }
  }

  /**
   * Returns the quality in which to show a row, among those that have arrived.
   * @param {Row} row
   */
  #qualityOf(row) {
    const arrived = this.level.pictures.qualities(row);
    const { quality } = this.#drawn;
    if (!this.#isRunning || this.session.isOver) return arrived.at(0);
    if (row.gop < 0) return arrived.find((it) => it <= this.planner.quality) ?? arrived.at(-1);
    // The rung changes only at a key frame, since another would have to be decoded from there.
    const goesOn = row.gop === this.row?.gop && row.picture >= this.row.picture;
    return goesOn && quality > SMALL && arrived.includes(quality) ? quality : arrived.at(0);
  }

  /**
   * Returns the picture and the sprites of a row, if all of them are decoded.
   * @param {Row} row
   * @param {number} quality
   * @param {number} tick
   */
  #scene(row, quality, tick, isEarly = false) {
    const { level, session } = this;
    const picture = level.pictures.picture(row, quality, isEarly);
    const farthest = picture?.depth?.farthest ?? [];
    const inView = row.sprites
      .map(({ pickup, place }, at) => {
        const hidingLevels = row.spriteHidingLevels(at, farthest);
        return { pickup, place, hidingLevels, isBehind: at < row.spritesBehind };
      })
      .filter(({ pickup }) => !session.taken.has(pickup));
    const sprites = inView.flatMap(({ pickup, ...placed }) => {
      const image = level.image(level.imageOf(pickup, tick), isEarly);
      return image ? { image, ...placed } : [];
    });
    return picture && sprites.length === inView.length ? { ...picture, sprites } : undefined;
  }

  #show() {
    const { state, run } = this.session;
    const row = this.#entered.at(-1)?.row ?? this.level.row(state);
    const wanted = row && this.#qualityOf(row);
    const { surface } = this.#presenter;
    if (!row || wanted === undefined || this.#presenter.isLost) return false;
    const drawn = this.#drawn;
    const isStale = drawn.state !== state || drawn.surface !== surface;
    // A picture that stands still is made sharp when it can be.
    const isSoft = wanted > drawn.quality && (!this.#isRunning || this.session.isOver);
    if (this.#entered.length === 0 && !isStale && !isSoft) return false;
    const tick = Math.max(0, run.tick);
    let quality = wanted;
    let scene = this.#scene(row, wanted, tick);
    // Play does not wait for a better quality to be decoded, if the last one will do.
    const isRising = this.#entered.length > 0 && drawn.quality < wanted;
    if (!scene && isRising && this.level.pictures.qualities(row).includes(drawn.quality)) {
      quality = drawn.quality;
      scene = this.#scene(row, quality, tick, true);
    }
    this.#hasWaitedToDecode ||= !scene && this.#entered.length > 0;
    if (!scene) return false;
    this.#presenter.draw(scene, this.level.index);
    if (row.gop < 0) this.planner.quality = Math.min(this.planner.quality, wanted);
    if (this.#entered.length > 0 && quality > SMALL && quality < BEST) {
      this.level.ladder?.noteShown(quality, this.#hasWaitedToDecode);
    }
    this.#hasWaitedToDecode = false;
    this.row = row;
    this.#drawn = { state, quality, surface };
    return true;
  }

  /**
   * @param {number} now
   * @param {boolean} wasWaiting
   */
  #presented(now, wasWaiting) {
    const { controls, fps } = this.level.index;
    const entered = this.#entered.splice(0);
    // A long wait has paused the mixer, and the state that ends the wait may have a sound.
    if (this.#isRunning) this.#mixer.set(false);
    for (const { row, tick, control, dueAt, sounds } of entered) {
      this.#mixer.enter(row, tick, sounds);
      log.run += Number(this.#isNewRun || tick === 0);
      this.#isNewRun = false;
      if (Number.isNaN(log.firstMs)) log.firstMs = now;
      page.mutoscopeLog?.push({
        tick,
        state: row.name,
        control: controls[control],
        shown_ms: Math.round((now - log.firstMs) * 1000) / 1000,
        late: Number(now - dueAt > Math.max(500 / fps, this.#refreshMs)),
        corrupt: Number(this.#presenter.isCorrupt),
        run: log.run,
      });
    }
    // After a short delay the next tick keeps its time, and after a long one it does not.
    const isBehind = now - this.#dueAt > (wasWaiting ? 0 : this.#refreshMs);
    if (entered.length > 0 && isBehind) this.#dueAt = now + 1000 / fps;
  }

  /** Starts decoding each successor's picture, those further along the likely path, and those after any cut. */
  #decodeAhead() {
    const { level, session, row } = this;
    if (!row || session.isOver || this.#entered.length > 0) return;
    const likely = session.likelyControl;
    const successors = (/** @type {Row} */ from) => {
      const states = new Set([likely, ...level.index.controls.keys()].map((it) => from.next(it)));
      return [...states].slice(0, MOST_BRANCHES).flatMap((state) => level.row(state) ?? []);
    };
    const near = successors(row);
    near.forEach((next) => this.#decodeAlong(next, likely, 1));
    const last = near.length > 0 ? this.#decodeAlong(near[0], likely, DECODED_TICKS) : undefined;
    if (!level.ladder) return;
    for (const [first, ...others] of [near, last ? successors(last) : []]) {
      const cuts = others.filter(({ gop }) => gop >= 0 && gop !== first.gop && gop !== row.gop);
      cuts.forEach((next) => this.#decodeAlong(next, 0, CUT_TICKS));
    }
  }

  /**
   * Starts decoding a row's picture and those that follow while a control is held, and returns the last row.
   * @param {Row} first
   * @param {number} control
   * @param {number} ticks
   */
  #decodeAlong(first, control, ticks) {
    /** @type {Row | undefined} */
    let row = first;
    for (let tick = 1; row; tick++) {
      const quality = this.#qualityOf(row);
      if (quality !== undefined) this.#scene(row, quality, this.session.run.tick + tick, true);
      if (tick === ticks) break;
      row = this.level.row(row.next(control));
    }
    return row;
  }
}
