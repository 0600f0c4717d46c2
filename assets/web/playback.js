// The playback loop. If a row or a picture has not come, the clock waits with it, so that nobody
// steers blind, and afterwards it never hurries to catch up.

import { BEST } from "./level.js";
import { Planner } from "./planner.js";

/** @import { Downloads } from "./downloads.js" */
/** @import { Row } from "./graph.js" */
/** @import { Level } from "./level.js" */
/** @import { Mixer } from "./mixer.js" */
/** @import { Presenter } from "./presenter.js" */
/** @import { Session } from "./session.js" */

/** A tick that is due so soon goes with this refresh, and not the next. */
const EARLY_MS = 4;
const PLAN_MS = 100;
/** A display is taken to refresh at 59 Hz, or down to 29 if it never does better, as when it saves power. */
const REFRESH_MS = [1000 / 59, 1000 / 29];
const TIMED_REFRESHES = 30;
const MOST_BRANCHES = 6;
/** Along the likely path. */
const DECODED_TICKS = 6;

const page = /** @type {Window & { mutoscopeLog?: object[] }} */ (window);
const log = { run: 0, firstMs: NaN };

export class Playback {
  /** @type {Row | undefined} The state that is on the screen. */
  row;
  /** @type {number | null} Since when the picture has been waiting. */
  waitingSince = null;
  #isRunning = false;
  #dueAt = 0;
  #plannedAt = -Infinity;
  /** @type {{ control: number | null, state: number, pickups: number[] } | null} Steered, and not yet entered. */
  #step = null;
  /** @type {{ row: Row, tick: number, control: number, dueAt: number, sounds: number[] }[]} Not yet shown. */
  #entered = [];
  /** What the canvas has. */
  #drawn = { state: -1, quality: -1, generation: -1 };
  #isNewRun = true;
  /** @type {number[]} The times of the last few. */
  #refreshes = [];
  #downloads;
  #presenter;
  #mixer;

  /**
   * @param {Level} level
   * @param {Session} session
   * @param {{ downloads: Downloads, presenter: Presenter, mixer: Mixer }} devices
   */
  constructor(level, session, { downloads, presenter, mixer }) {
    this.level = level;
    this.session = session;
    this.planner = new Planner(level, downloads);
    this.#downloads = downloads;
    this.#presenter = presenter;
    this.#mixer = mixer;
  }

  /** Whether enough has come for play to begin. */
  get isReady() {
    return this.planner.progress === 1 && this.row?.state === this.session.state;
  }

  /** Whether the run's last state has had its tick. */
  get hasEnded() {
    return this.session.isOver && this.#entered.length === 0 && performance.now() >= this.#dueAt;
  }

  get #refreshMs() {
    const gaps = this.#refreshes.slice(1).map((time, at) => time - this.#refreshes[at]);
    return Math.max(REFRESH_MS[0], Math.min(REFRESH_MS[1], ...gaps));
  }

  /** @param {boolean} isRunning */
  setRunning(isRunning) {
    if (isRunning && !this.#isRunning) this.#dueAt = performance.now();
    this.#isRunning = isRunning;
  }

  /** Call when the session has been moved other than by a tick. */
  jump() {
    [this.#step, this.#entered, this.#drawn.state] = [null, [], -1];
    this.planner.reset();
    this.#mixer.restart(this.level);
    this.planSoon();
  }

  planSoon() {
    const isSmooth = this.#isRunning && this.waitingSince === null;
    // A walk takes milliseconds, which smooth play cannot spare after every file.
    const sooner = (isSmooth ? 0.3 : 0.8) * PLAN_MS;
    this.#plannedAt = Math.min(this.#plannedAt, performance.now() - sooner);
  }

  /**
   * Call on each refresh. Returns whether it has shown something new.
   * @param {number} now
   */
  advance(now) {
    if (this.#refreshes.push(now) > TIMED_REFRESHES) this.#refreshes.shift();
    const wasWaiting = this.waitingSince !== null;
    if (this.#isRunning && this.#entered.length === 0) this.#runTicks(now);
    const hasDrawn = this.#show();
    if (hasDrawn) this.#presented(now, wasWaiting);
    const isWaiting = this.#drawn.state < 0 || this.#entered.length > 0 || this.#step !== null;
    this.waitingSince = isWaiting ? (this.waitingSince ?? now) : null;
    this.#decodeAhead();
    if (now - this.#plannedAt >= PLAN_MS) this.#plan(now);
    return hasDrawn;
  }

  /** @param {number} now */
  #plan(now) {
    const { state, likelyControl } = this.session;
    const isRunning = this.#isRunning && !this.session.isOver;
    this.#plannedAt = now;
    this.planner.plan(
      this.#step?.state ?? state,
      likelyControl,
      this.#mixer.nextSegments(),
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
   * The best that has arrived within the planner's bound, or else the least that has.
   * @param {Row} row
   */
  #qualityOf(row) {
    const arrived = this.level.qualities(row);
    const bound = this.#isRunning && !this.session.isOver ? this.planner.quality : BEST;
    return arrived.find((quality) => quality <= bound) ?? arrived.at(-1);
  }

  /**
   * The picture and the sprites of a row, if all are decoded.
   * @param {Row} row
   * @param {number} quality
   * @param {number} tick
   */
  #scene(row, quality, tick, isEarly = false) {
    const { level, session } = this;
    const picture = level.picture(row, quality, isEarly);
    const inView = row.sprites.filter(({ pickup }) => !session.taken.has(pickup));
    const sprites = inView.flatMap(({ pickup, place }) => {
      const image = level.image(level.imageOf(pickup, tick), isEarly);
      return image ? { image, place } : [];
    });
    return picture && sprites.length === inView.length ? { ...picture, sprites } : undefined;
  }

  #show() {
    const { state, run } = this.session;
    const row = this.#entered.at(-1)?.row ?? this.level.row(state);
    const wanted = row && this.#qualityOf(row);
    const { generation } = this.#presenter;
    if (!row || wanted === undefined || this.#presenter.isLost) return false;
    const drawn = this.#drawn;
    const isStale = drawn.state !== state || drawn.generation !== generation;
    // A picture that stands still is made sharp when it can be.
    const isSoft = wanted > drawn.quality && (!this.#isRunning || this.session.isOver);
    if (this.#entered.length === 0 && !isStale && !isSoft) return false;
    const tick = Math.max(0, run.tick);
    let [quality, scene] = [wanted, this.#scene(row, wanted, tick)];
    // Play does not wait for a climb.
    if (
      !scene &&
      this.#entered.length > 0 &&
      drawn.quality < wanted &&
      this.level.qualities(row).includes(drawn.quality)
    )
      [quality, scene] = [drawn.quality, this.#scene(row, drawn.quality, tick, true)];
    if (!scene) return false;
    this.#presenter.draw(scene, this.level.index.pixelated);
    this.#presenter.canvas.dataset.quality = ["small", "mixed", "best"][quality];
    this.planner.quality = Math.min(this.planner.quality, wanted);
    [this.row, this.#drawn] = [row, { state, quality, generation }];
    return true;
  }

  /**
   * @param {number} now
   * @param {boolean} wasWaiting
   */
  #presented(now, wasWaiting) {
    const { controls, fps } = this.level.index;
    const entered = this.#entered.splice(0);
    // A long wait has paused it, and the state that ends the wait may have a sound.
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

  /** Each successor, and then on along the likely path. */
  #decodeAhead() {
    const { level, session, row } = this;
    if (!row || session.isOver || this.#entered.length > 0) return;
    const decode = (/** @type {number} */ state, /** @type {number} */ ticks) => {
      const next = level.row(state);
      const quality = next && this.#qualityOf(next);
      if (next && quality !== undefined) this.#scene(next, quality, session.run.tick + ticks, true);
      return next;
    };
    const likely = session.likelyControl;
    const branches = new Set(
      [likely, ...level.index.controls.keys()].map((control) => row.next(control)),
    );
    let [next] = [...branches].slice(0, MOST_BRANCHES).map((state) => decode(state, 1));
    for (let ticks = 2; ticks <= DECODED_TICKS; ticks++)
      next = next && decode(next.next(likely), ticks);
  }
}
