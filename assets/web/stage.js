// Builds the elements of #stage, and fits them to the screen. All text and buttons are in one column, #flow,
// so that none can cover another. play.css has the layout.

import { byId, make, setText } from "./dom.js";
import { say } from "./words.js";

/** @import { View } from "./view.js" */

/** The scales of text that are tried in turn, until the column fits the screen. */
const SCALES = [1, 0.9, 0.8, 0.65, 0.5, 0.35];
/** In ems, a letter's estimated width, that of a prompt's key and margins, and the bounds of a column's. */
const PROMPT_EMS = { letter: 0.55, rest: 4.5, least: 8, most: 15 };
/** A card lists its prompts in one column if a line of text for each takes less than this share of the screen. */
const LIST_SHARE = 0.17;

/** Everything on which the last fit depended. */
let fitted = "";
/** The number of times that a font has arrived. */
let fonts = 0;
/** The view's width over its height, as the style last got it. */
let aspect = NaN;

/**
 * Fills #stage, and returns its canvas.
 * @param {{ title: string, onPause: () => void, onSkip: () => void }} options
 */
export function buildStage({ title, onPause, onSkip }) {
  const canvas = part("canvas", { id: "canvas", role: "img", ariaLabel: title });
  const pause = part("button", { id: "pause", ariaLabel: say("pause"), onclick: onPause });
  const skip = part("button", { id: "skip", hidden: true, onclick: onSkip }, say("skip"));
  const text = (/** @type {string} */ id, className = "panel") =>
    part("p", { id, className, dir: "auto", ariaLive: "polite" });
  const box = (/** @type {string} */ id, /** @type {Node[]} */ ...children) =>
    part("div", { id }, ...children);
  const picture = box("picture", canvas, box("targets"));
  byId("stage").replaceChildren(
    part(
      "div",
      { id: "flow", tabIndex: -1 },
      box("top", part("ul", { id: "tallies" }), text("caption"), box("corner", skip, pause)),
      box("middle", box("frame", picture), text("card", "")),
      box("shade"),
      box("notice", text("goal"), text("hint")),
      box(
        "bottom",
        text("subtitle"),
        part("div", { id: "prompts", role: "group", ariaLabel: say("choices") }),
        box("controls"),
      ),
    ),
  );
  document.fonts.addEventListener("loadingdone", () => fonts++);
  return canvas;
}

/**
 * @param {string} hint How to start, or the countdown's number
 * @param {string} goal
 */
export function showHint(hint, goal = "") {
  if (byId("hint").textContent === hint && byId("goal").textContent === goal) return;
  setText("hint", hint);
  setText("goal", goal);
  fit();
}

/**
 * Gives the picture's place the view's shape. #targets covers the whole picture, so it slides under the view.
 * @param {View} view
 */
export function showView({ corner, size, pixels }) {
  if (aspect !== pixels[0] / pixels[1]) {
    aspect = pixels[0] / pixels[1];
    document.body.style.setProperty("--aspect", String(aspect));
  }
  const [left, top] = corner.map((at, axis) => `${(-100 * at) / size[axis]}%`);
  const [width, height] = size.map((share) => `${100 / share}%`);
  Object.assign(byId("targets").style, { left, top, width, height });
  byId("stage").classList.toggle("cropped", size[0] < 1 || size[1] < 1);
  byId("stage").classList.toggle("narrowed", size[0] < 1);
}

/**
 * Fits the column to the screen, if the screen or the column's content has changed since the last call.
 * @param {string} content Differs whenever the column's content does
 */
export function fitStage(content) {
  const { width, height } = /** @type {HTMLCanvasElement} */ (byId("canvas"));
  const { input, screen } = document.body.dataset;
  const current = [innerWidth, innerHeight, width, height, fonts, input, screen, content].join();
  if (current !== fitted) fit();
  fitted = current;
}

/** Takes the largest text with which everything is on the screen. If there is none, the column scrolls. */
function fit() {
  const stage = byId("stage");
  const flow = byId("flow");
  const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
  const prompts = [...byId("prompts").querySelectorAll("bdi")];
  const hasCard = stage.classList.contains("card");
  // A tall picture fills an upright screen, and so gives up its room only to prompts.
  const sharesScreen = canvas.width >= canvas.height || prompts.length > 0 || hasCard;
  stage.classList.toggle("upright", innerHeight > innerWidth && sharesScreen);
  // An ending's card stays in sight, above the result's heading.
  const result = hasCard && document.querySelector("[data-screen=result] #menu header");
  flow.style.bottom = result ? `${innerHeight - result.getBoundingClientRect().top}px` : "";
  const letters = Math.max(0, ...prompts.map((words) => words.textContent?.length ?? 0));
  const ems = Math.max(PROMPT_EMS.least, letters * PROMPT_EMS.letter + PROMPT_EMS.rest);
  const set = (/** @type {string} */ name, /** @type {number} */ value) =>
    flow.style.setProperty(name, String(value));
  const em = () => parseFloat(getComputedStyle(flow).fontSize);
  const mostColumns = () =>
    evenColumns(prompts.length, byId("bottom").clientWidth / em() / Math.min(ems, PROMPT_EMS.most));
  flow.classList.remove("scrolls");
  set("--prompt-ems", ems);
  set("--scale", 1);
  // A card reads best as a list, and a clip is least covered by a row.
  const isList = hasCard && prompts.length * em() < LIST_SHARE * stage.clientHeight;
  const usualColumns = isList ? 1 : mostColumns();
  // The columns change only as a last resort, so that a subtitle does not move a button from under a finger.
  for (const columns of [() => usualColumns, mostColumns]) {
    for (const scale of SCALES) {
      set("--scale", scale);
      set("--columns", columns());
      liftSubtitle();
      if (flow.scrollHeight <= flow.clientHeight) return;
    }
  }
  flow.classList.add("scrolls");
}

/**
 * Returns the number of columns that takes the fewest rows, and fills those most evenly.
 * @param {number} prompts
 * @param {number} room The number of prompts that there is room for side by side
 */
function evenColumns(prompts, room) {
  const rows = Math.ceil(prompts / Math.max(1, Math.floor(room)));
  return Math.ceil(prompts / rows) || 1;
}

/** Moves the subtitle above any prompt that is painted into the picture, as those of older packs are. */
function liftSubtitle() {
  const subtitle = byId("subtitle");
  const painted = [...byId("targets").querySelectorAll(".prompt, .prompt kbd, .row")];
  subtitle.style.marginBottom = "";
  if (painted.length === 0) return;
  const floor = subtitle.getBoundingClientRect().bottom;
  const boxes = painted.map((target) => target.getBoundingClientRect());
  for (const box of boxes.sort((a, b) => b.bottom - a.bottom)) {
    const own = subtitle.getBoundingClientRect();
    const isBeside = own.right <= box.left || box.right <= own.left;
    if (!isBeside && own.top < box.bottom && box.top < own.bottom)
      subtitle.style.marginBottom = `${floor - box.top + 4}px`;
  }
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
function part(tag, properties, ...children) {
  return Object.assign(make(tag, "", ...children), properties);
}
