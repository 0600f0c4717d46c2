// Reads keys, fingers, the mouse and gamepads. Each steers the game, or works the menu while that is open.

import { canPadSteer, controlOfKey, controlOfPad, directionOf, mainKeyOf } from "./bindings.js";
import { byId } from "./dom.js";
import { TAP, pointerSource } from "./input.js";
import { chooseFocused, isMenuOpen, moveFocus } from "./menu.js";
import { cancelTouchStart, readGamepads } from "./quirks.js";
import { Thumbs } from "./thumbs.js";

/** @import { Direction } from "./bindings.js" */
/** @import { Hud } from "./hud.js" */
/** @import { Index } from "./level.js" */

/** @typedef {{ index: Index, hud: Hud }} OpenLevel */
/**
 * @typedef {object} Listener
 * @property {() => OpenLevel | null} level
 * @property {(source: string, control: number | null) => void} press A press with no control only starts a run
 * @property {(source: string) => void} release
 * @property {(source: string) => void} withdraw Ends a press that was not meant as one, and leaves no tap
 * @property {() => number} now
 * @property {(command: "back" | "restart" | "fullscreen" | "start") => void} command
 */

/** @type {Record<string, Direction | undefined>} */
const MENU_KEYS = {
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  KeyA: "left",
  KeyD: "right",
  KeyW: "up",
  KeyS: "down",
};
/** @type {Record<string, Parameters<Listener["command"]>[0] | undefined>} */
const COMMANDS = { Escape: "back", KeyP: "back", KeyR: "restart", KeyF: "fullscreen" };
/** The numbers of a standard gamepad's buttons. */
const PAD = { choose: "0", back: "1", start: "9" };
/** @type {Record<number, Direction | undefined>} */
const PAD_CROSS = { 12: "up", 13: "down", 14: "left", 15: "right" };
/** The directions of each of the stick's axes, the negative one first. */
const PAD_AXES = [
  ["left", "right"],
  ["up", "down"],
];
/** The tilt past which a stick counts as pushed. */
const PUSHED = 0.55;
/** The tilt within which a pushed stick counts as released. */
const RELEASED = 0.35;
/** The elements on which a finger may mean to scroll, when the stage's column is too long for the screen. */
const SCROLLED = ".scrolls #prompts, .scrolls p";
/** The elements that act on a click, and not on a pointer's coming down. */
const CLICKED = `#corner button, #waiting button, ${SCROLLED}`;

export class Devices {
  /**
   * Each key, pointer and gamepad's input that came down outside a menu and is still down, with the function
   * that finds its control. A press may come before the level that gives it a meaning.
   * @type {Map<string, (level: OpenLevel) => number | null>}
   */
  #down = new Map();
  /** @type {Set<string>} What was down on the gamepads when they were last read. */
  #padsDown = new Set();
  #listener;
  #thumbs;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    this.#thumbs = new Thumbs(listener);
    noteDevice(matchMedia("(pointer: coarse)").matches ? "touch" : "mouse");
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => this.#release(event.code));
    addEventListener("pointerdown", (event) => this.#pointerDown(event));
    addEventListener("pointermove", (event) => this.#pointerMove(event));
    for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(end, ({ pointerId }) => this.#release(pointerSource(pointerId)));
    }
    const stage = byId("stage");
    cancelTouchStart(stage, CLICKED);
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("click", (event) => this.#click(event));
  }

  /** Presses again all that is still down. Call this when a level that was loading becomes ready. */
  pressHeld() {
    for (const [source, find] of this.#down) this.#hold(source, find);
  }

  /** Releases all that is down. Each does nothing more until it comes down anew. */
  letGo() {
    this.#thumbs.forgetAll();
    for (const source of this.#down.keys()) this.#release(source);
  }

  /** Reads what sends no events: gamepads, and fingers that wait to steer. Call this on each refresh. */
  poll() {
    this.#thumbs.update(this.#listener.now());
    this.#pollGamepads();
  }

  /** Reads all gamepads as if they were one. */
  #pollGamepads() {
    const before = this.#padsDown;
    /** @type {Set<string>} What is down, such as "stick left", "button up" or "button 3". */
    const down = new Set();
    for (const { buttons, axes } of readGamepads()) {
      buttons.forEach((isDown, at) => isDown && down.add(`button ${PAD_CROSS[at] ?? at}`));
      for (const [axis, directions] of PAD_AXES.entries()) {
        const source = `stick ${directions[Number(axes[axis] > 0)]}`;
        if (Math.abs(axes[axis]) > (before.has(source) ? RELEASED : PUSHED)) down.add(source);
      }
    }
    this.#padsDown = down;
    before.forEach((source) => down.has(source) || this.#release(source));
    down.forEach((source) => before.has(source) || this.#padDown(source));
  }

  /** @param {string} source */
  #padDown(source) {
    const input = source.split(" ")[1];
    const direction = directionOf(input);
    noteDevice("pad");
    if (input === PAD.start) {
      this.#listener.command("start");
    } else if (!isMenuOpen()) {
      if (canPadSteer(input)) this.#hold(source, ({ index }) => controlOfPad(index, input));
    } else if (direction) {
      moveFocus(direction);
    } else if (input === PAD.choose) {
      chooseFocused();
    } else if (input === PAD.back) {
      this.#listener.command("back");
    }
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const { code, repeat } = event;
    if (event.target instanceof HTMLInputElement && code !== "Escape") return;
    const level = this.#listener.level();
    const isBound = level !== null && controlOfKey(level.index, code) !== null;
    const isInMenu = isMenuOpen();
    const steers = isBound && !isInMenu;
    const isTheBrowsers = event.ctrlKey || event.altKey || /^(F\d+|Tab)$/.test(code);
    // Tab would go on from the menu that has closed, and so leave the page without meeting the choices.
    if (code === "Tab" && !isInMenu && document.activeElement === document.body)
      byId("flow").focus();
    if (event.metaKey || (isTheBrowsers && !steers)) return;
    const command = COMMANDS[code];
    const direction = MENU_KEYS[code];
    const isChoosing = /^(Enter|Space)$/.test(mainKeyOf(code));
    noteDevice("keys");
    if (isChoosing && !repeat && document.activeElement instanceof HTMLButtonElement) return;
    // The key's default would scroll the page around an iframe.
    if (isBound || direction || command || isChoosing) event.preventDefault();
    // A key that is held over from play does nothing in a menu, nor one from a menu in play.
    if (repeat) return;
    if (command && !steers) this.#listener.command(command);
    else if (!isInMenu) this.#hold(code, ({ index }) => controlOfKey(index, code));
    else if (direction) moveFocus(direction);
    else if (isChoosing) chooseFocused();
  }

  /** @param {PointerEvent} event */
  #pointerDown(event) {
    const { target } = event;
    const isClicked = target instanceof Element && target.closest(CLICKED);
    if (event.button === 0 && !isMenuOpen() && !isClicked) {
      // No button may take the focus, or Space would press it. In an iframe, the window must still take it.
      event.preventDefault();
      window.focus();
      const touch = this.#listener.level()?.hud.touchAt(event.clientX, event.clientY);
      if (touch?.isTap) this.#pressOnce(TAP, touch.control);
      else if (!this.#passToThumbs(event))
        this.#hold(pointerSource(event.pointerId), heldAt(event));
    }
    noteDevice(event.pointerType === "mouse" ? "mouse" : "touch");
  }

  /** @param {MouseEvent} event */
  #click({ target, detail }) {
    if (!(target instanceof Element)) return;
    const control = target.closest("[data-control]")?.getAttribute("data-control");
    // A keyboard or a screen reader clicks with no pointer, and so with a count of zero.
    if (!target.closest(SCROLLED) && !(control && detail === 0)) return;
    // A prompt that a pointer has clicked must not keep the focus, or Space would press it again.
    if (detail > 0) target.closest("button")?.blur();
    // A control's own button is pressed as its key is, since a tap takes only a choice that the overlay lists.
    this.#pressOnce(target.closest("#controls") ? "click" : TAP, Number(control) || null);
  }

  /** @param {PointerEvent} event */
  #pointerMove(event) {
    if (event.pointerType === "mouse") noteDevice("mouse");
    const source = pointerSource(event.pointerId);
    if (!this.#down.has(source)) return;
    const level = this.#listener.level();
    // In a story only a pointer's coming down chooses, and not its sliding or trembling.
    if (level?.index.story || this.#passToThumbs(event)) return;
    const find = heldAt(event);
    const control = level && find(level);
    this.#down.set(source, find);
    if (control === null) this.#listener.release(source);
    else this.#listener.press(source, control);
  }

  /**
   * Returns false if the level has no swipes, so that the pointer just holds what lies under it.
   * @param {PointerEvent} event
   */
  #passToThumbs(event) {
    const spot = this.#listener.level()?.hud.spotAt(event.clientX, event.clientY);
    if (!spot) return false;
    const source = pointerSource(event.pointerId);
    this.#down.set(source, heldAt(event));
    this.#thumbs.touch(source, spot, this.#listener.now());
    return true;
  }

  /**
   * @param {string} source
   * @param {(level: OpenLevel) => number | null} find
   */
  #hold(source, find) {
    const level = this.#listener.level();
    this.#down.set(source, find);
    this.#listener.press(source, level && find(level));
  }

  /** @param {string} source */
  #release(source) {
    this.#down.delete(source);
    this.#thumbs.lift(source);
  }

  /**
   * Presses a control for one tick only, so that a finger that stays down takes no choice of the next scene.
   * @param {string} source
   * @param {number | null} control
   */
  #pressOnce(source, control) {
    this.#listener.press(source, control);
    this.#listener.release(source);
  }
}

/**
 * Returns the function that finds the control which a pointer holds where it is. A place to tap holds none.
 * @param {PointerEvent} event
 */
function heldAt({ clientX, clientY }) {
  return (/** @type {OpenLevel} */ { hud }) => {
    const { control, isTap } = hud.touchAt(clientX, clientY);
    return isTap ? null : control;
  };
}

/** @param {"keys" | "mouse" | "touch" | "pad"} device */
function noteDevice(device) {
  if (document.body.dataset.input !== device) document.body.dataset.input = device;
}
