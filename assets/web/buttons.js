// Makes the stage's buttons: a story's prompts, the picture's places to tap, and the controls' own buttons.
// Each names its control in `data-control`, which devices.js reads.

import { directionOf, keyNames, padName } from "./bindings.js";
import { byId, make } from "./dom.js";

/** @import { Choice, Overlay, Target } from "./graph.js" */
/** @import { Halves, Index } from "./level.js" */

/** The angle of each direction's arrow, in degrees. */
const ARROW_ANGLES = { left: 225, right: 45, up: 315, down: 135 };

/** The buttons for an overlay's choices, or for the painted targets of an older pack. */
export class ChoiceButtons {
  /** @type {HTMLButtonElement[][]} The buttons of each choice: its prompt, its area, or both. */
  #ofChoices = [];
  /** All that the buttons were made from, as JSON. */
  madeFrom = "";
  #index;

  /** @param {Index} index */
  constructor(index) {
    this.#index = index;
  }

  /**
   * @param {Overlay} overlay
   * @param {number} sceneTick
   */
  show({ choices = [], targets = [] }, sceneTick) {
    this.#make(choices, targets);
    for (const [at, { control, status, window }] of choices.entries()) {
      const left = window && (window[1] - sceneTick) / (window[1] - window[0]);
      for (const button of this.#ofChoices[at]) {
        if (button.dataset.status !== status) {
          button.dataset.status = status;
          button.ariaDisabled = String(status !== "open" || control === 0);
          button.ariaPressed = status === "taken" ? "true" : null;
        }
        button.classList.toggle("timed", left !== undefined);
        button.style.setProperty("--time-left", String(left ?? 0));
      }
    }
  }

  /**
   * @param {Choice[]} choices
   * @param {Target[]} targets
   */
  #make(choices, targets) {
    const faces = choices.map(({ control, words, area }) => ({ control, words, area }));
    const madeFrom = JSON.stringify([faces, targets]);
    // A button that is made anew would lose the focus, and a screen reader's place.
    if (madeFrom === this.madeFrom) return;
    this.madeFrom = madeFrom;
    byId("prompts").replaceChildren();
    byId("targets").replaceChildren(
      ...targets.map((target, at) => {
        const isFirst = targets.findIndex(({ control }) => control === target.control) === at;
        return this.#target(target, isFirst && target.control !== null);
      }),
    );
    this.#ofChoices = choices.map(({ control, words, area }, at) => {
      const buttons = [];
      if (words !== undefined)
        buttons.push(byId("prompts").appendChild(this.#prompt(control, words)));
      if (area) {
        const target = this.#target({ area, control, kind: "area" }, words === undefined);
        buttons.push(byId("targets").appendChild(target));
      }
      if (buttons.length > 0) buttons[0].id = `choice-${at}`;
      return buttons;
    });
    // An area lies in the picture, but a screen reader must meet it in the script's order.
    const ids = this.#ofChoices.flatMap((buttons) => buttons[0]?.id ?? []);
    byId("prompts").setAttribute("aria-owns", ids.join(" "));
    byId("prompts").ariaHidden = String(ids.length === 0);
  }

  /**
   * @param {number} control
   * @param {string} words
   */
  #prompt(control, words) {
    const button = controlButton(this.#index, control, make("bdi", "", words));
    button.prepend(keyBadge(this.#index, control, 1));
    return button;
  }

  /**
   * @param {Target} target
   * @param {boolean} isNamed False if it does nothing, or if a screen reader has another button for its choice
   */
  #target({ area, control, kind }, isNamed) {
    const button = controlButton(this.#index, control ?? 0);
    if (kind !== "row") button.append(keyBadge(this.#index, control ?? 0, 1));
    const [left, top, width, height] = area.map((share) => `${100 * share}%`);
    Object.assign(button.style, { left, top, width, height });
    button.className = kind;
    if (isNamed) button.ariaLabel = this.#index.labels[control ?? 0];
    else Object.assign(button, { ariaHidden: "true", tabIndex: -1 });
    return button;
  }
}

/**
 * Fills #controls with a button to hold for each control.
 * @param {Index} index
 * @param {number[]} controls
 */
export function showControlButtons(index, controls) {
  const directions = make("div", "directions");
  const words = make("div", "words");
  for (const control of controls) {
    (directionOf(index.controls[control]) ? directions : words).append(ownButton(index, control));
  }
  byId("controls").replaceChildren(directions, words);
}

/**
 * Fills both lower corners with a half's mark and the other controls' buttons, so that either thumb can press
 * a button while the other steers.
 * @param {Index} index
 * @param {Halves} halves
 */
export function showCorners(index, { sides, others, swipes }) {
  const otherButton = (/** @type {number} */ control) => {
    const button = ownButton(index, control);
    const swipe = ["↑", "↓"][swipes.indexOf(control)];
    button.className = "other";
    if (swipe) button.querySelector(".badge")?.append(make("kbd", "swipe", swipe));
    return button;
  };
  const [left, right] = sides.map((side) =>
    make("div", "corner", ownButton(index, side), ...others.map(otherButton)),
  );
  // A screen reader needs each control only once.
  for (const copy of left.querySelectorAll(".other")) copy.ariaHidden = "true";
  byId("controls").replaceChildren(left, right);
  const columns = Math.ceil(Math.sqrt(1 + others.length));
  const { style } = byId("stage");
  style.setProperty("--corner-columns", String(columns));
  style.setProperty("--corner-rows", String(Math.ceil((1 + others.length) / columns)));
}

/**
 * Makes the button that holds a control.
 * @param {Index} index
 * @param {number} control
 */
function ownButton(index, control) {
  const label = index.labels[control];
  const direction = directionOf(index.controls[control]);
  const hasArrow = direction && label === index.controls[control];
  const face = hasArrow ? make("span", "arrow") : make("bdi", "", label);
  const button = controlButton(index, control, face, keyBadge(index, control, Infinity));
  Object.assign(button, { tabIndex: -1, ariaLabel: label });
  if (direction) {
    button.style.setProperty("--turn", `${ARROW_ANGLES[direction]}deg`);
    button.style.gridArea = direction;
  }
  return button;
}

/**
 * @param {Index} index
 * @param {number} control
 * @param {...Node} children
 */
function controlButton(index, control, ...children) {
  const button = make("button", "", ...children);
  button.dataset.control = String(control);
  const shortcuts = index.keys[control].map((key) => key.replace(/^(Key|Digit)/i, ""));
  if (shortcuts.length > 0) button.ariaKeyShortcuts = shortcuts.join(" ");
  return button;
}

/**
 * Makes the names of a control's keys and of its gamepad's button. The style shows those of the device in use.
 * @param {Index} index
 * @param {number} control
 * @param {number} mostKeys
 */
function keyBadge(index, control, mostKeys) {
  const keys = make("kbd", "key", keyNames(index, control).slice(0, mostKeys).join(" / "));
  const badge = make("span", "badge", keys, make("kbd", "pad", padName(index, control)));
  badge.ariaHidden = "true";
  return badge;
}
