// Shows what lies over the picture in play: tallies, text, places to tap, and the controls' buttons.

import { byId, make, setText } from "./dom.js";

/** @import { Overlay, Target } from "./graph.js" */
/** @import { Index, Tally } from "./level.js" */
/** @import { Run } from "./session.js" */

/** The angle of each direction's arrow, in degrees. */
const ARROWS = new Map([
  ["left", 225],
  ["right", 45],
  ["up", 315],
  ["down", 135],
]);
/** A tap within this many pixels of a prompt or a row counts as on it. */
const REACH = 10;
/** The largest max with which a tally is shown as a row of dots. */
const MOST_PIPS = 6;
/** Seconds for which a tally is coloured after a pickup has changed it. */
const FLASH_SECONDS = 0.35;

/** @param {string} control */
export function directionOf(control) {
  return ARROWS.has(control.toLowerCase()) ? control.toLowerCase() : null;
}

export class Hud {
  /** @type {Overlay | null} */
  #overlay = null;
  /** The counts that the tallies were last drawn with. */
  #tallies = "";
  #index;
  /** @type {number[] | null} The controls of the screen's left and right halves, if those serve in place of buttons. */
  #halves = null;

  /** @param {Index} index */
  constructor(index) {
    this.#index = index;
    const active = [...index.controls.keys()].slice(1);
    const sides = ["left", "right"].map((side) => index.controls.map(directionOf).indexOf(side, 1));
    if (active.length === 1) this.#halves = [1, 1];
    else if (active.length === 2 && !sides.includes(-1)) this.#halves = sides;
    const group = (/** @type {string} */ name, /** @type {boolean} */ hasDirection) => {
      const members = active.filter(
        (control) => Boolean(directionOf(index.controls[control])) === hasDirection,
      );
      return make("div", name, ...members.map((control) => this.#button(control)));
    };
    byId("controls").className = this.#halves ? "halves" : active.length > 10 ? "crowded" : "";
    byId("controls").hidden = false;
    if (!this.#halves)
      byId("controls").replaceChildren(group("directions", true), group("words", false));
    else
      byId("controls").replaceChildren(
        ...(active.length > 1 ? sides : []).map((control) => this.#button(control)),
      );
    document.body.classList.toggle("pixelated", index.pixelated);
  }

  /** The sentence that tells the user how to start. */
  get hint() {
    const { controls, labels } = this.#index;
    const hasKeys = document.body.dataset.input !== "touch";
    if (!this.#halves) return hasKeys ? "Press a key or click to start" : "Tap to start";
    if (controls.length > 2)
      return `Hold either side${hasKeys ? ", or a key," : ""} to start and steer`;
    return `${hasKeys ? `Press ${this.#keysOf(1) || "the mouse"}` : "Touch anywhere"} to start, and for “${labels[1]}”`;
  }

  /**
   * Returns the control at a point. Buttons come first, then the picture's targets, and then the screen's halves.
   * @param {number} x
   * @param {number} y
   */
  touchAt(x, y) {
    const button = document.elementFromPoint(x, y)?.closest("#controls button");
    if (button instanceof HTMLElement && !this.#halves)
      return { control: Number(button.dataset.control), isTap: false };
    const picture = byId("picture").getBoundingClientRect();
    const near = (this.#overlay?.targets ?? []).flatMap(({ area, control, kind }) => {
      const left = picture.x + area[0] * picture.width;
      const top = picture.y + area[1] * picture.height;
      const across = Math.max(0, left - x, x - left - area[2] * picture.width);
      const gap = Math.hypot(across, Math.max(0, top - y, y - top - area[3] * picture.height));
      return gap <= (kind === "area" ? 0 : REACH) ? { gap, control } : [];
    });
    const [nearest] = near.sort((a, b) => a.gap - b.gap);
    if (nearest) return { control: nearest.control, isTap: true };
    const control = this.#halves?.[Number(x >= innerWidth / 2)] ?? null;
    const hasArea = this.#overlay?.targets?.some(
      (target) => target.kind === "area" && target.control === control,
    );
    return { control: hasArea ? null : control, isTap: false };
  }

  /** @param {number | undefined} held */
  showHeld(held) {
    for (const button of byId("controls").querySelectorAll("button")) {
      button.classList.toggle("held", button.dataset.control === String(held));
    }
  }

  /**
   * @param {Overlay} overlay
   * @param {Run} run
   * @param {boolean} hasSubtitles
   */
  show(overlay, { counts, changes, tick }, hasSubtitles) {
    const { tallies, fps } = this.#index;
    const before =
      changes.find((change) => tick - change.tick < FLASH_SECONDS * fps)?.before ?? counts;
    if (this.#tallies !== `${counts} ${before}`) {
      byId("tallies").replaceChildren(
        ...tallies.map((tally, at) => tallyItem(tally, counts[at], before[at])),
      );
      this.#tallies = `${counts} ${before}`;
    }
    setText("caption", overlay.caption ?? "");
    setText("subtitle", (hasSubtitles && overlay.subtitle) || "");
    if (overlay === this.#overlay) return;
    // A button that is made anew would lose a screen reader's place.
    if (
      JSON.stringify(overlay.targets) !== JSON.stringify(this.#overlay?.targets) ||
      !this.#overlay
    ) {
      byId("targets").replaceChildren(
        ...(overlay.targets ?? []).map((target) => this.#target(target)).reverse(),
      );
    }
    this.#overlay = overlay;
    byId("controls").hidden = Boolean(overlay.hides_buttons && !this.#halves);
    this.liftSubtitle();
  }

  /** Moves the subtitle above any prompt or button that it would cover. */
  liftSubtitle() {
    const subtitle = byId("subtitle");
    const { bottom } = byId("picture").getBoundingClientRect();
    const others = [
      ...document.querySelectorAll("#targets :is(.prompt, .row), #controls:not(.halves) button"),
    ];
    subtitle.style.removeProperty("--lift");
    for (const other of others
      .map((other) => other.getBoundingClientRect())
      .sort((a, b) => b.bottom - a.bottom)) {
      const own = subtitle.getBoundingClientRect();
      if (
        own.left < other.right &&
        other.left < own.right &&
        own.top < other.bottom &&
        other.top < own.bottom
      ) {
        subtitle.style.setProperty("--lift", `${bottom - other.top + 4}px`);
      }
    }
  }

  /** @param {number} control */
  #button(control) {
    const { controls, labels } = this.#index;
    const direction = directionOf(controls[control]);
    const hasArrow = direction && labels[control] === controls[control];
    const face = hasArrow ? make("span", "arrow") : make("bdi", "", labels[control]);
    const button = make("button", "", face, make("small", "", this.#keysOf(control)));
    button.style.setProperty("--turn", `${ARROWS.get(direction ?? "")}deg`);
    Object.assign(button, { tabIndex: -1, ariaLabel: labels[control] });
    button.dataset.control = String(control);
    button.style.gridArea = direction ?? "";
    return button;
  }

  /** @param {Target} target */
  #target({ area, control, kind }) {
    const key = control === null || kind === "row" ? "" : this.#keysOf(control).split(" / ")[0];
    const button = make("button", kind, make("kbd", "panel", key));
    const [left, top, width, height] = area.map((share) => `${100 * share}%`);
    Object.assign(button.style, { left, top, width, height });
    Object.assign(button, { tabIndex: -1, ariaLabel: this.#index.labels[control ?? 0] });
    button.ariaHidden = String(control === null);
    button.dataset.control = String(control ?? 0);
    return button;
  }

  /** @param {number} control */
  #keysOf(control) {
    return this.#index.keys[control]
      .map((key) => key.replace(/^(Key|Digit|Arrow)/, ""))
      .join(" / ");
  }
}

/**
 * @param {Tally} tally
 * @param {number} count
 * @param {number} before
 */
function tallyItem({ name, label, max }, count, before) {
  const reading = max === null ? String(count) : `${count} / ${max}`;
  const pips = Array.from({ length: max !== null && max <= MOST_PIPS ? max : 0 }, (_, pip) => {
    return make("i", pip < count ? "full" : "");
  });
  const value = make("span", "", ...(pips.length > 0 ? pips : [reading]));
  if (pips.length > 0) Object.assign(value, { role: "img", ariaLabel: reading });
  const change = count > before ? "gained" : count < before ? "lost" : "";
  const item = make("li", `panel ${change}`, label && make("bdi", "", label), value);
  Object.assign(item.dataset, { tally: name, count });
  return item;
}
