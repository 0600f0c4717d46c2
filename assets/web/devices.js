// Keys, fingers, the mouse and gamepads. Each steers the game, or works the menu while that is open.

import { byId } from "./dom.js";
import { directionOf } from "./hud.js";
import { chooseFocused, moveFocus } from "./menu.js";

/** @import { Hud } from "./hud.js" */
/** @import { Index } from "./level.js" */

/**
 * @typedef {object} Listener
 * @property {() => { index: Index, hud: Hud } | null} level
 * @property {(source: string, control: number | null) => void} press With no control, it only starts a run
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
/** By the standard layout of a gamepad. */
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
/** A stick counts as pushed past the first, until it is back inside the second. */
const [PUSHED, RELEASED] = [0.55, 0.35];

export class Devices {
  /** @type {Set<number>} The pointers that are holding, and may slide to another control. */
  #pointers = new Set();
  /** @type {Set<string>} */
  #padsDown = new Set();
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    used(matchMedia("(pointer: coarse)").matches ? "touch" : "mouse");
    addEventListener("keydown", (event) => this.#keyDown(event));
    addEventListener("keyup", (event) => listener.release(event.code));
    addEventListener("pointerdown", (event) =>
      used(event.pointerType === "mouse" ? "mouse" : "touch"),
    );
    addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse") used("mouse");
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
      // No button takes the focus, where Space would press it. A frame still has to take the keys.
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

  /** Call on each refresh. All gamepads act as one. */
  pollGamepads() {
    /** @type {Set<string>} Each is a direction or a button's number, after the part that it is of. */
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
    const [listener, name] = [this.#listener, source.split(" ")[1]];
    const step = STEPS.get(name);
    used("keys");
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
    const [listener, { code, repeat }] = [this.#listener, event];
    const isBound = (/** @type {string[]} */ keys) =>
      keys.some((key) => key.toLowerCase() === code.toLowerCase());
    const control = listener.level()?.index.keys.findIndex(isBound) ?? -1;
    const [isSteering, command] = [byId("menu").hidden, COMMANDS.get(code)];
    const isTheBrowsers = event.ctrlKey || event.altKey || /^(F\d+|Tab)$/.test(code);
    if (event.metaKey || (isTheBrowsers && !(isSteering && control >= 0))) return;
    const step = STEPS.get(code.replace("Arrow", "").toLowerCase());
    const isOnButton =
      document.activeElement instanceof HTMLButtonElement && /^(Enter|Space)$/.test(code);
    used("keys");
    if (isOnButton && !repeat) return;
    // Or the page around a frame would scroll.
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
   * For one tick, so that a finger that stays down takes no choice of the next scene.
   * @param {number | null} control
   */
  #tap(control) {
    this.#listener.press("tap", control);
    this.#listener.release("tap");
  }
}

/** @param {"keys" | "mouse" | "touch"} device */
function used(device) {
  if (document.body.dataset.input !== device) document.body.dataset.input = device;
}

/** A frame that is not allowed them throws, and a page that is not secure may have none. */
function gamepads() {
  try {
    return navigator.getGamepads().filter((pad) => pad !== null);
  } catch {
    return [];
  }
}
