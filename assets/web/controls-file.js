// Reads a controls file: one control a line, with an optional count of ticks.

import { Chords } from "./chords.js";
import { say } from "./words.js";

const MOST_TICKS = 10_000_000;

export class ControlsFile {
  /** @type {{ control: number, end: number }[]} Each line's control, and the tick at which it ends. */
  #spans = [];
  /** The span that was last asked for, where the next search begins. */
  #at = 0;
  /** The number of the state at which the run starts. */
  start = 0;
  /** @type {string | null} A sentence for the user, if the file was recorded on another graph. */
  warning = null;

  /**
   * Fetches a controls file's text from this site, trying until the server answers.
   * @param {string} name
   */
  static async fetch(name) {
    const url = new URL(name, location.href);
    if (url.origin !== location.origin) throw new Error(say("controls_elsewhere"));
    for (;;) {
      const response = await fetch(url, { mode: "same-origin" }).catch(() => null);
      if (response && !response.ok && response.status < 500) {
        throw new Error(say("controls_refused", { status: response.status }));
      }
      const body = response?.ok && (await response.arrayBuffer().catch(() => null));
      if (body) {
        const [first] = new Uint8Array(body);
        const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[first] ?? "utf-8";
        return new TextDecoder(encoding).decode(body);
      }
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }

  /**
   * @param {string} text
   * @param {{ controls: string[], chords: number[][], states: number, graph: string }} level
   */
  constructor(text, { controls, chords, states, graph }) {
    const plain = (/** @type {string} */ name) => name.trim().normalize().toLowerCase();
    const names = controls.map(plain);
    const exactly = (/** @type {string} */ name) => names.indexOf(plain(name));
    // A chord's members may come in any order.
    const find = (/** @type {string} */ name) =>
      exactly(name) >= 0 ? exactly(name) : new Chords(chords).find(name.split("+").map(exactly));
    for (const [at, line] of text.split(/\r\n|\r|\n/).entries()) {
      this.start = Number(/^\s*# starts at state number (\d+)\s*$/.exec(line)?.[1] ?? this.start);
      const recordedOn = /^\s*# graph ([0-9a-fA-F]{16})\s*$/.exec(line)?.[1].toLowerCase();
      if (recordedOn) this.warning = recordedOn === graph ? null : say("controls_other_graph");
      const words = line.split("#")[0].trim();
      if (!words) continue;
      // A name may hold spaces, so the count is the last word.
      const [, name = "", count] = /^(.*)\s\+?(\d+)$/.exec(words) ?? [];
      const [control, ticks] = find(name) >= 0 ? [find(name), Number(count)] : [find(words), 1];
      if (control < 0) {
        const values = { line: at + 1, words, controls: controls.join(", ") };
        throw new Error(say("controls_bad_line", values));
      } else if (this.ticks + ticks > MOST_TICKS) {
        throw new Error(say("controls_too_long", { line: at + 1, limit: MOST_TICKS }));
      }
      this.#spans.push({ control, end: this.ticks + ticks });
    }
    if (this.start >= states) throw new Error(say("controls_bad_start", { state: this.start }));
  }

  get ticks() {
    return this.#spans.at(-1)?.end ?? 0;
  }

  /**
   * Returns the control for a tick, counted from zero.
   * @param {number} tick
   */
  controlAt(tick) {
    if (this.#spans[this.#at - 1]?.end > tick) this.#at = 0;
    while (this.#spans[this.#at]?.end <= tick) this.#at++;
    return this.#spans[this.#at]?.control ?? 0;
  }
}
