// Shows a level's state on the stage: tallies, text and buttons. It also says which control lies at a point.

import { keyNames, padName } from "./bindings.js";
import { ChoiceButtons, showControlButtons, showCorners } from "./buttons.js";
import { Chords } from "./chords.js";
import { byId, make, setText } from "./dom.js";
import { useFont } from "./font.js";
import { fitStage } from "./stage.js";
import { say } from "./words.js";

/** @import { Overlay } from "./graph.js" */
/** @import { Halves, Index, Tally } from "./level.js" */
/** @import { Playback } from "./playback.js" */
/** @import { Run } from "./session.js" */
/** @import { Spot } from "./thumbs.js" */

/** A tap within this many pixels of a painted prompt or row counts as on it. */
const REACH = 10;
/** The largest max with which a tally is shown as a row of dots. */
const MOST_PIPS = 6;
/** Seconds for which a tally is coloured after a pickup has changed it. */
const FLASH_SECONDS = 0.35;
/** With more controls than this, their buttons are made small. */
const MOST_LARGE_BUTTONS = 10;

export class Hud {
  /** @type {Overlay} The overlay that is shown. */
  #overlay = {};
  /** @type {string | null} The counts that the tallies were last drawn with. */
  #tallies = null;
  /** @type {Halves | null} The screen's left and right halves, if those serve as buttons. */
  #halves;
  #choices;
  #index;

  /**
   * @param {Index} index
   * @param {{ isFilm: boolean }} listing
   */
  constructor(index, { isFilm }) {
    this.#index = index;
    this.#choices = new ChoiceButtons(index);
    const chords = new Chords(index.chords);
    const plain = [...index.controls.keys()].slice(1).filter((control) => !chords.isChord(control));
    const active = isFilm ? [] : plain;
    this.#halves = isFilm ? null : index.halves;
    const hasCorners = Boolean(this.#halves?.others.length);
    // A game's hint tells of the halves. A story's does not, so it has a button whenever there is a choice.
    const marksHalves = this.#halves && !index.story;
    if (this.#halves && hasCorners) showCorners(index, this.#halves);
    else showControlButtons(index, marksHalves && active.length === 1 ? [] : active);
    const controls = byId("controls").classList;
    controls.toggle("halves", Boolean(this.#halves));
    controls.toggle("fades", Boolean(marksHalves) && !hasCorners);
    controls.toggle("crowded", active.length > MOST_LARGE_BUTTONS);
    byId("skip").hidden = !isFilm;
    byId("stage").classList.toggle("corners", hasCorners);
    byId("stage").classList.toggle("pixelated", index.pixelated);
    byId("stage").classList.toggle("story", Boolean(index.story));
    byId("stage").style.setProperty("--most-prompts", String(index.story?.mostPrompts ?? 0));
    useFont(index.font ?? null);
  }

  /** The sentence that tells the user how to start. */
  get hint() {
    const index = this.#index;
    const device = document.body.dataset.input;
    if (!this.#halves || index.hasOverlays) {
      if (device === "touch") return say("start_by_touch");
      return say(device === "pad" ? "start_by_pad" : "start_by_key");
    } else if (this.#halves.sides[0] !== this.#halves.sides[1]) {
      if (device === "touch") return say("steer_by_touch");
      return say(device === "pad" ? "steer_by_pad" : "steer_by_key");
    }
    const control = index.labels[1];
    const key = device === "pad" ? padName(index, 1) : keyNames(index, 1).join(" / ");
    if (device === "touch") return say("act_by_touch", { control });
    return key ? say("act_by_key", { key, control }) : say("act_by_mouse", { control });
  }

  /**
   * Returns the control at a point, and whether a touch there taps it or holds it. Buttons come first, then the
   * picture's targets, and then the screen's halves.
   * @param {number} x
   * @param {number} y
   * @returns {{ control: number | null, isTap: boolean }}
   */
  touchAt(x, y) {
    const element = document.elementFromPoint(x, y);
    const button = element?.closest(this.#halves ? "#prompts button, .other" : "#bottom button");
    if (button instanceof HTMLElement) {
      const control = Number(button.dataset.control) || null;
      return { control, isTap: byId("prompts").contains(button) };
    }
    const { targets = [], choices = [] } = this.#overlay;
    const areas = choices.flatMap(({ area, control }) =>
      area ? { area, control, kind: "area" } : [],
    );
    const picture = byId("targets").getBoundingClientRect();
    const view = byId("picture").getBoundingClientRect();
    const near = [...targets, ...areas].flatMap(({ area, control, kind }) => {
      // Only the part of a target that is in view can be tapped.
      const left = Math.max(view.left, picture.x + area[0] * picture.width);
      const top = Math.max(view.top, picture.y + area[1] * picture.height);
      const right = Math.min(view.right, picture.x + (area[0] + area[2]) * picture.width);
      const bottom = Math.min(view.bottom, picture.y + (area[1] + area[3]) * picture.height);
      const gap = Math.hypot(Math.max(0, left - x, x - right), Math.max(0, top - y, y - bottom));
      const isHit = left <= right && top <= bottom && gap <= (kind === "area" ? 0 : REACH);
      return isHit ? { gap, control } : [];
    });
    const [nearest] = near.sort((a, b) => a.gap - b.gap);
    if (nearest) return { control: nearest.control, isTap: true };
    const control = this.#halves?.sides[Number(x >= innerWidth / 2)] ?? null;
    const hasArea = targets.some((target) => target.kind === "area" && target.control === control);
    return { control: hasArea ? null : control, isTap: false };
  }

  /**
   * Returns what `Thumbs` needs to know of a point, or null if the level has no swipes.
   * @param {number} x
   * @param {number} y
   * @returns {Spot | null}
   */
  spotAt(x, y) {
    if (!this.#halves?.others.length) return null;
    const { sides, swipes } = this.#halves;
    const button = document.elementFromPoint(x, y)?.closest("#controls .other");
    return {
      point: [x, y],
      half: sides[Number(x >= innerWidth / 2)],
      button: button ? Number(button.getAttribute("data-control")) : null,
      swipes,
    };
  }

  /**
   * Brings the stage up to date. Call this on each refresh.
   * @param {Playback} playback
   * @param {boolean} hasSubtitles
   */
  show({ row, session }, hasSubtitles) {
    const { story } = this.#index;
    // The press that starts a story takes no choice, so none is offered until then.
    const isWaiting = Boolean(story) && session.run.tick < 0;
    const overlay = { ...row?.overlay, ...(isWaiting && { choices: [], hides_buttons: true }) };
    if (overlay.card !== this.#overlay.card) byId("flow").scrollTop = 0;
    this.#overlay = overlay;
    this.#showTallies(session.run);
    this.#choices.show(overlay, row?.sceneTick ?? 0);
    const texts = {
      caption: overlay.caption ?? "",
      card: overlay.card ?? "",
      subtitle: (hasSubtitles && overlay.subtitle) || "",
    };
    for (const [id, text] of Object.entries(texts)) setText(id, text);
    byId("stage").classList.toggle("card", overlay.card !== undefined);
    const hidesControls = Boolean(overlay.hides_buttons && (story || !this.#halves));
    byId("controls").toggleAttribute("hidden", hidesControls);
    const { chords, held } = session.input;
    for (const button of byId("bottom").querySelectorAll("button")) {
      const isHeld = held !== 0 && chords.holds(held, Number(button.dataset.control));
      button.classList.toggle("held", isHeld);
    }
    const shown = [texts, overlay.card, hidesControls, this.#choices.madeFrom, this.#tallies];
    fitStage(JSON.stringify(shown));
  }

  /** @param {Run} run */
  #showTallies({ counts, changes, tick }) {
    const { tallies, fps } = this.#index;
    const recent = changes.find((change) => tick - change.tick < FLASH_SECONDS * fps);
    const before = recent?.before ?? counts;
    if (this.#tallies === `${counts} ${before}`) return;
    this.#tallies = `${counts} ${before}`;
    byId("tallies").replaceChildren(
      ...tallies.map((tally, at) => tallyItem(tally, counts[at], before[at])),
    );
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
