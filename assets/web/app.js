// Joins the parts of the player to each other and to the page, and drives them on each refresh.

import { ControlsFile } from "./controls-file.js";
import { Decoder } from "./decoder.js";
import { Devices } from "./devices.js";
import { byId, setText } from "./dom.js";
import { Downloads } from "./downloads.js";
import { Flow } from "./flow.js";
import { Hud } from "./hud.js";
import { watchInterruptions } from "./interruptions.js";
import { Level } from "./level.js";
import { chooseFocused, guardMenu, isMenuOpen, showMenu } from "./menu.js";
import { Mixer } from "./mixer.js";
import { Music } from "./music.js";
import { pageOf } from "./pages.js";
import { Playback } from "./playback.js";
import { Presenter } from "./presenter.js";
import { GameProgress } from "./progress.js";
import { hasNewerPage, storageLifetime } from "./quirks.js";
import { Saves } from "./saves.js";
import { FRONT, countdownBeat } from "./screens.js";
import { Session } from "./session.js";
import { buildStage, showHint, showView } from "./stage.js";
import { dropStrayTaps } from "./taps.js";
import { Video } from "./video.js";
import { isHeldUp, showWait } from "./waiting.js";
import { describeWait } from "./waits.js";
import { keepAwake } from "./wake-lock.js";
import { say } from "./words.js";

/** @import { Game } from "./pages.js" */
/** @import { Clock } from "./playback.js" */
/** @import { Listing } from "./progress.js" */
/** @import { Screen } from "./screens.js" */

/** The keys and the gamepad's button that choose in a menu, and that skip a film. */
const CONFIRMING = ["Enter", "NumpadEnter", "Space", "button 0"];

export class App {
  /** @type {Game} */
  #game = JSON.parse(document.body.dataset.game ?? "");
  #saves = new Saves(this.#game);
  #progress = new GameProgress(this.#game.levels, this.#saves);
  /** @type {Hud | null} */
  #hud = null;
  /** @type {Presenter | null} */
  #presenter = null;
  /** The controls file that the address names. Its text is null until it has arrived. */
  #controlsFile = {
    name: new URLSearchParams(location.search).get("controls"),
    text: /** @type {string | null} */ (null),
  };
  #screenCount = 0;
  #wantsMusic = false;
  #clock;
  #decoder;
  #downloads;
  #video;
  #mixer;
  #devices;
  #flow;

  /** @param {Clock} clock */
  constructor(clock) {
    const { title, levels, music } = this.#game;
    const flow = new Flow(levels, this.#progress, {
      clock,
      open: (listing, isReplay) => this.#open(listing, isReplay),
      letGo: () => this.#letGo(),
      onScreen: (from) => this.#showScreen(from),
    });
    // In play something is decoded for every tick, which is too often to plan.
    const decoder = new Decoder(clock, () => {
      if (flow.screen !== "playing") flow.playback?.planSoon();
    });
    const downloads = new Downloads(decoder, clock, () => flow.playback?.planSoon());
    this.#clock = clock;
    this.#flow = flow;
    this.#decoder = decoder;
    this.#downloads = downloads;
    this.#video = new Video(decoder, clock);
    this.#mixer = new Mixer(clock);
    if (music) this.#mixer.music = new Music(music, { downloads, decoder });
    this.#listen();
    const canvas = buildStage({
      title,
      onPause: () => flow.send("back"),
      onSkip: () => flow.skip(),
    });
    this.#devices = new Devices({
      level: () =>
        flow.playback && this.#hud && { index: flow.playback.level.index, hud: this.#hud },
      press: (source, control) => this.#press(source, control),
      release: (source) => flow.playback?.session.input.release(source),
      withdraw: (source) => flow.playback?.session.input.withdraw(source),
      now: this.#clock.now,
      command: (command) => this.#command(command),
    });
    this.#fetchFirstFiles();
    try {
      this.#presenter = new Presenter(canvas, showView);
    } catch (error) {
      flow.fail(/** @type {Error} */ (error).message);
      return;
    }
    flow.start(Boolean(this.#controlsFile.name));
    void hasNewerPage().then((has) => has && flow.screen === "title" && location.reload());
    clock.onRefresh((now) => this.#refresh(now));
  }

  /** These are on their way while the graphics start, which can take as long. */
  #fetchFirstFiles() {
    const file = this.#controlsFile;
    if (file.name) {
      ControlsFile.fetch(file.name).then(
        (text) => (file.text = text),
        (error) => this.#flow.fail(`${file.name}: ${error.message}`),
      );
    }
    this.#downloads.want(this.#flow.listing.index);
  }

  #listen() {
    const flow = this.#flow;
    dropStrayTaps({
      now: this.#clock.now,
      screenCount: () => this.#screenCount,
      isGuarded: () => flow.isGuarded,
    });
    const interrupt = () => {
      flow.interrupt();
      // A hidden page has no refresh, which is what usually stops the sound.
      if (document.hidden) this.#setSound(this.#clock.now());
    };
    watchInterruptions(interrupt, () => !flow.isReplay);
    addEventListener("pagehide", () => flow.save());
    // Another tab has saved something, which the title or the list may show.
    addEventListener(
      "storage",
      () => ["title", "levels"].includes(flow.screen) && this.#showMenu(),
    );
    document.addEventListener("fullscreenchange", () => this.#showMenu());
    setText("reload", say("reload"));
    byId("reload").onclick = () => location.reload();
    // A tap anywhere on the title plays.
    byId("menu").onclick = ({ target }) => {
      const isOnButton = target instanceof Element && target.closest("button");
      if (flow.screen === "title" && !isOnButton) byId("choices").querySelector("button")?.click();
    };
  }

  /** @param {"back" | "restart" | "fullscreen" | "start"} command */
  #command(command) {
    const flow = this.#flow;
    // A key that steers this level was meant for the run, and not as a command.
    const rSteers = flow.playback?.level.index.keys.flat().includes("KeyR");
    if (flow.isGuarded && (command !== "restart" || rSteers)) return;
    if (command === "fullscreen") toggleFullscreen();
    else if (command === "restart") flow.restart();
    else if (flow.screen === "paused") flow.resume();
    else if (command === "start" && isMenuOpen()) chooseFocused();
    else flow.send("back");
  }

  /**
   * @param {string} source
   * @param {number | null} control
   */
  #press(source, control) {
    const flow = this.#flow;
    const confirms = CONFIRMING.includes(source);
    if (confirms && document.activeElement === byId("reload")) return chooseFocused();
    if (confirms && flow.screen === "playing" && flow.canSkip) return flow.skip();
    flow.press();
    const input = flow.playback?.session.input;
    if (control === null || isMenuOpen()) input?.release(source);
    else input?.press(source, control);
  }

  #letGo() {
    this.#devices.letGo();
    this.#flow.playback?.session.input.releaseAll();
  }

  /**
   * @param {Listing} listing
   * @param {boolean} isReplay
   */
  #open(listing, isReplay) {
    const downloads = this.#downloads;
    const presenter = this.#presenter;
    const file = this.#controlsFile;
    downloads.want(listing.index);
    const [json] = downloads.items(listing.index) ?? [];
    if (!json || !presenter || (isReplay && file.text === null)) return null;
    const index = JSON.parse(new TextDecoder().decode(json));
    let controlsFile = null;
    try {
      if (isReplay) controlsFile = new ControlsFile(file.text ?? "", index);
    } catch (error) {
      this.#flow.fail(`${file.name}: ${/** @type {Error} */ (error).message}`);
      return null;
    }
    this.#hud = new Hud(index, { isFilm: this.#flow.canSkip });
    const level = new Level(index, { downloads, decoder: this.#decoder, video: this.#video });
    const devices = { downloads, presenter, mixer: this.#mixer, clock: this.#clock };
    return new Playback(level, new Session(index, controlsFile), devices);
  }

  /** @param {number} now */
  #refresh(now) {
    const flow = this.#flow;
    if (flow.screen === "failed") return;
    this.#clock.onRefresh((now) => this.#refresh(now));
    this.#devices.poll();
    this.#setSound(now);
    flow.advance(now);
    if (flow.playback) this.#hud?.show(flow.playback, !this.#saves.get("hidesSubtitles"));
    this.#mixer.feed();
    flow.moveOn(this.#describeWait(now));
    guardMenu(flow.isGuarded);
    document.body.classList.toggle("graphics-lost", Boolean(this.#presenter?.isLost));
    showWait(flow.failure ? null : this.#describeWait(now), flow, now);
    if (flow.screen === "ready") showHint(this.#hud?.hint ?? "", flow.listing.goal ?? "");
    else showHint(flow.screen === "countdown" ? String(countdownBeat(flow.ageMs)) : "");
    const following = this.#game.levels.at(flow.level + 1);
    const leadsOn = flow.screen === "playing" ? flow.canSkip : flow.result?.isWon;
    if (following && leadsOn) this.#downloads.wantWhenIdle(following.index);
  }

  /** @param {number} now */
  #describeWait(now) {
    const { playback, listing } = this.#flow;
    const isGraphicsLost = this.#presenter?.isLost;
    const downloads = this.#downloads;
    return describeWait({ downloads, playback, index: listing.index, isGraphicsLost, now });
  }

  /** @param {number} now */
  #setSound(now) {
    const flow = this.#flow;
    const isHeard = ["playing", "ended", "result"].includes(flow.screen) && !isHeldUp(flow, now);
    this.#mixer.set(!isHeard || document.hidden, this.#saves.get("muted"));
    this.#mixer.setMusic(this.#wantsMusic && !document.hidden);
  }

  /** @param {Screen} from */
  #showScreen(from) {
    const flow = this.#flow;
    const { screen, playback } = flow;
    document.body.dataset.screen = screen;
    document.body.classList.toggle("covered", !flow.isOpen);
    document.body.classList.toggle("replaying", flow.isReplay);
    this.#screenCount++;
    this.#wantsMusic = FRONT.includes(screen) || (screen === "loading" && this.#wantsMusic);
    keepAwake(screen === "playing");
    if (from === "playing" && playback?.session.isOver && screen !== "paused") this.#mixer.end();
    // A state that loses has the author's own sound, and a tally that runs out has none.
    const ranOut = playback?.session.outcome === "lose" && playback.row?.outcome !== "lose";
    if (from === "playing" && screen === "result" && ranOut) this.#mixer.playLoss();
    if (screen === "failed") {
      byId("notes").setAttribute("role", "alert");
      showWait(null, flow, this.#clock.now());
    }
    guardMenu(flow.isGuarded);
    this.#showMenu(false);
    if (screen === "ready" || screen === "countdown") this.#devices.pressHeld();
  }

  #showMenu(keepsFocus = true) {
    const saves = this.#saves;
    const fullscreen = { isOn: Boolean(document.fullscreenElement), toggle: toggleFullscreen };
    const page = pageOf({
      game: this.#game,
      flow: this.#flow,
      progress: this.#progress,
      isSet: (setting) => saves.get(setting),
      toggle: (setting) => {
        saves.set(setting, !saves.get(setting));
        this.#showMenu();
      },
      storage: saves.isBlocked ? "blocked" : storageLifetime(),
      fullscreen: document.fullscreenEnabled ? fullscreen : null,
    });
    showMenu(page, keepsFocus);
  }
}

function toggleFullscreen() {
  const change = document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen?.();
  change?.catch(() => {});
}
