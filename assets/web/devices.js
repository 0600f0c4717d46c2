// Reads keys, fingers, the mouse and gamepads. Each steers the game, or works the menu while that is open.

import { byId } from "./dom.js";
import { directionOf } from "./hud.js";
import { chooseFocused, moveFocus } from "./menu.js";

/** @import { Hud } from "./hud.js" */
/** @import { Index } from "./level.js" */

/**
 * @typedef {object} Listener
 * @property {() => { index: Index, hud: Hud } | null} level
 * @property {(source: string, control: number | null) => void} press A press with no control only starts a run
 * @property {(source: string) => void} release
 * @property {(command: "back" | "restart" | "fullscreen" | "start") => void} command
 */

const STEPS = new Map([
  ["left", -1],
  ["up", -1],
  ["right", 1],
  ["down", 1],
]);
/** @type {Map<string, Parameters<Listener["command"]>[0]>} */
const COMMANDS = new Map([
  ["Escape", "back"],
  ["KeyP", "back"],
  ["KeyR", "restart"],
  ["KeyF", "fullscreen"],
]);
/** A gamepad's standard layout: the count of its action buttons, and the numbers of Start and the cross. */
const PAD = {
  buttons: 8,
  start: 9,
  cross: new Map([
    [12, "up"],
    [13, "down"],
    [14, "left"],
    [15, "right"],
  ]),
};
/** The tilt past which a stick counts as pushed. */
const PUSHED = 0.55;
/** The tilt within which a pushed stick counts as released. */
const RELEASED = 0.35;

export class Devices {
  /** @type {Set<number>} The pointers that are down, and may slide to another control. */
  #pointers = new Set();
  /** @type {Set<string>} */
  #padsDown = new Set();
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    noteDevice(matchMedia("(pointer: coarse)").matches ? "touch" : "mouse");
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => listener.release(event.code));
    addEventListener("pointerdown", (event) =>
      noteDevice(event.pointerType === "mouse" ? "mouse" : "touch"),
    );
    addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse") noteDevice("mouse");
      if (this.#pointers.has(event.pointerId)) this.#point(event, false);
    });
    for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
      addEventListener(end, ({ pointerId }) => {
        this.#pointers.delete(pointerId);
        listener.release(`pointer ${pointerId}`);
      });
    }
    const stage = byId("stage");
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("pointerdown", (event) => {
      if (event.target === byId("pause") || event.button !== 0) return;
      // No button may take the focus, or Space would press it. In an iframe, the window must still take it.
      event.preventDefault();
      window.focus();
      this.#point(event, true);
    });
    // A screen reader clicks with no pointer.
    stage.addEventListener("click", ({ target, detail }) => {
      const button = target instanceof Element && target.closest("[data-control]");
      if (detail === 0 && button instanceof HTMLElement)
        this.#tap(Number(button.dataset.control) || null);
    });
  }

  /** Reads all gamepads as if they were one. Call this on each refresh. */
  pollGamepads() {
    /** @type {Set<string>} What is down, such as "stick left", "button up" or "button 3". */
    const down = new Set();
    for (const { buttons, axes } of gamepads()) {
      buttons.forEach(
        ({ pressed }, at) => pressed && down.add(`button ${PAD.cross.get(at) ?? at}`),
      );
      for (const [axis, ways] of [
        ["left", "right"],
        ["up", "down"],
      ].entries()) {
        const source = `stick ${ways[Number(axes[axis] > 0)]}`;
        if (Math.abs(axes[axis]) > (this.#padsDown.has(source) ? RELEASED : PUSHED))
          down.add(source);
      }
    }
    this.#padsDown.forEach((source) => down.has(source) || this.#listener.release(source));
    down.forEach((source) => this.#padsDown.has(source) || this.#padDown(source));
    this.#padsDown = down;
  }

  /** @param {string} source */
  #padDown(source) {
    const listener = this.#listener;
    const name = source.split(" ")[1];
    const step = STEPS.get(name);
    noteDevice("keys");
    if (Number(name) === PAD.start) {
      listener.command("start");
    } else if (byId("menu").hidden) {
      // Directions hold their own controls, and the buttons hold the others in order.
      const directions = listener.level()?.index.controls.map(directionOf) ?? [];
      const fitting = [...directions.keys()]
        .slice(1)
        .filter((at) => directions[at] === (step ? name : null));
      if (step || Number(name) < PAD.buttons)
        listener.press(source, fitting[step ? 0 : Number(name)] ?? null);
    } else if (step) {
      moveFocus(step);
    } else if (name === "0") {
      chooseFocused();
    } else if (name === "1") {
      listener.command("back");
    }
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const listener = this.#listener;
    const { code, repeat } = event;
    const isBound = (/** @type {string[]} */ keys) =>
      keys.some((key) => key.toLowerCase() === code.toLowerCase());
    const control = listener.level()?.index.keys.findIndex(isBound) ?? -1;
    const isSteering = byId("menu").hidden;
    const command = COMMANDS.get(code);
    const isTheBrowsers = event.ctrlKey || event.altKey || /^(F\d+|Tab)$/.test(code);
    if (event.metaKey || (isTheBrowsers && !(isSteering && control >= 0))) return;
    const step = STEPS.get(code.replace("Arrow", "").toLowerCase());
    const isOnButton =
      document.activeElement instanceof HTMLButtonElement && /^(Enter|Space)$/.test(code);
    noteDevice("keys");
    if (isOnButton && !repeat) return;
    // The key's default would scroll the page around an iframe.
    if (control >= 0 || step || command || isOnButton || code === "Space") event.preventDefault();
    // A key that is held over from play does nothing in a menu.
    if (repeat) return;
    if (command && !(isSteering && control >= 0)) listener.command(command);
    else if (isSteering) listener.press(code, control < 0 ? null : control);
    else if (step) moveFocus(step);
    else if (/^(Enter|Space)$/.test(code)) chooseFocused();
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} isNew
   */
  #point({ clientX, clientY, pointerId }, isNew) {
    const { control = null, isTap = false } =
      this.#listener.level()?.hud.touchAt(clientX, clientY) ?? {};
    if (isTap) return void (isNew && this.#tap(control));
    this.#pointers.add(pointerId);
    if (isNew || control !== null) this.#listener.press(`pointer ${pointerId}`, control);
    else this.#listener.release(`pointer ${pointerId}`);
  }

  /**
   * Presses a control for one tick only, so that a finger that stays down takes no choice of the next scene.
   * @param {number | null} control
   */
  #tap(control) {
    this.#listener.press("tap", control);
    this.#listener.release("tap");
  }
}

/** @param {"keys" | "mouse" | "touch"} device */
function noteDevice(device) {
  if (document.body.dataset.input !== device) document.body.dataset.input = device;
}

/** Lists the gamepads. Asking throws in an iframe that is not allowed them, and on some insecure pages. */
function gamepads() {
  try {
    return navigator.getGamepads().filter((pad) => pad !== null);
  } catch {
    return [];
  }
}
