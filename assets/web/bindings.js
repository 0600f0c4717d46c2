// Says which control a key or a gamepad's button holds, and what to call that key or button.

import { Chords } from "./chords.js";
import { say } from "./words.js";

/** @import { Index } from "./level.js" */

/** @typedef {"left" | "right" | "up" | "down"} Direction */

/** @type {Record<Direction, string>} */
const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };
/** The buttons of a standard gamepad that can hold a control, in the order of their numbers. */
const PAD_BUTTONS = ["A", "B", "X", "Y", "LB", "RB", "LT", "RT"];

/** @param {string} name The name of a control, or of an input of a gamepad */
export function directionOf(name) {
  const plain = name.toLowerCase();
  return Object.hasOwn(ARROWS, plain) ? /** @type {Direction} */ (plain) : null;
}

/**
 * Returns the code of the main keyboard's key that a key of the number pad doubles, or else the code itself.
 * @param {string} code
 */
export function mainKeyOf(code) {
  return code.replace(/^Numpad(?=\d$)/, "Digit").replace("NumpadEnter", "Enter");
}

/**
 * Returns the control that a key holds, or null. A key of the number pad that has no control acts as its double.
 * @param {Pick<Index, "keys">} index
 * @param {string} code
 */
export function controlOfKey({ keys }, code) {
  const found = [code, mainKeyOf(code)].map((name) =>
    keys.findIndex((bound) => bound.some((key) => key.toLowerCase() === name.toLowerCase())),
  );
  return found.find((control) => control >= 0) ?? null;
}

/**
 * Returns the control that an input of a gamepad holds, or null.
 * @param {Pick<Index, "controls" | "chords">} index
 * @param {string} input A direction, or a button's number
 */
export function controlOfPad(index, input) {
  const control = padInputs(index).indexOf(input);
  return control < 0 ? null : control;
}

/** @param {string} input A direction, or a button's number */
export function canPadSteer(input) {
  return directionOf(input) !== null || Number(input) < PAD_BUTTONS.length;
}

/**
 * Returns the names of a control's keys. A chord with none has one name, which joins its members' first keys.
 * @param {Pick<Index, "keys" | "chords">} index
 * @param {number} control
 * @returns {string[]}
 */
export function keyNames(index, control) {
  const joined = joinNames(index, control, (member) => keyNames(index, member)[0]);
  if (joined && index.keys[control].length === 0) return [joined];
  return index.keys[control].map((key) => {
    if (key.toLowerCase() === "space") return say("key_space");
    const name = key.replace(/^(Key|Digit|Arrow)/i, "");
    const direction = directionOf(name);
    return direction ? ARROWS[direction] : name;
  });
}

/**
 * Returns the name of a control's button on a gamepad, which is empty if it has none.
 * @param {Pick<Index, "controls" | "chords">} index
 * @param {number} control
 * @returns {string}
 */
export function padName(index, control) {
  const input = padInputs(index)[control];
  if (input === null) return joinNames(index, control, (member) => padName(index, member));
  const direction = directionOf(input);
  return direction ? ARROWS[direction] : (PAD_BUTTONS[Number(input)] ?? "");
}

/**
 * Joins the names of a chord's members. The result is empty for any other control, or if a member has no name.
 * @param {Pick<Index, "chords">} index
 * @param {number} control
 * @param {(member: number) => string | undefined} nameOf
 */
function joinNames({ chords }, control, nameOf) {
  const names = new Chords(chords).members(control).map(nameOf);
  return names.every(Boolean) ? names.join("+") : "";
}

/**
 * Returns each control's input. Directions hold their own controls, and the buttons hold the others in order.
 * A chord has none.
 * @param {Pick<Index, "controls" | "chords">} index
 */
function padInputs({ controls, chords }) {
  let buttons = 0;
  return controls.map((name, control) =>
    control === 0 || new Chords(chords).isChord(control)
      ? null
      : (directionOf(name) ?? String(buttons++)),
  );
}
