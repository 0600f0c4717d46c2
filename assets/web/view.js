// Works out where the hero's layers lie, and which part of the picture is shown. src/codec/layers and
// src/playback/view do the same natively, and tests/cases/view.json holds both players to one view.

/** @import { Anchors } from "./frame-row.js" */
/** @import { HeroLayer } from "./worker.js" */

/**
 * A rectangle in shares of the picture's width and height, which may reach outside the picture.
 * @typedef {{ corner: number[], size: number[] }} Region
 */
/** @typedef {Region & { pixels: number[] }} View The part of the picture that is shown, and its size in pixels */
/** @typedef {{ ratio: number | null, zoom: number, upright: boolean }} ViewSettings */
/**
 * What a view is worked out from.
 * @typedef {object} Subject
 * @property {number[]} picture The picture's size, in pixels
 * @property {Anchors | null} anchors
 * @property {(number | null)[]} named Where the view's variables put the hero, which overrules the anchors
 */

/** The limit on how many times larger or smaller than its render a figure or a light is drawn. */
const MOST_SCALE = 8;
/** On an upright screen, a view is narrowed until it fills this share of the screen's height. */
const UPRIGHT_HEIGHT = 2 / 3;
/** The share of its width that a view keeps on any upright screen. */
const UPRIGHT_WIDTH = 1 / 2;

/**
 * Moves and scales a figure to a state's anchors.
 * @param {Pick<HeroLayer, "anchors" | "region">} figure
 * @param {Anchors} now
 */
export function placeFigure({ anchors, region }, now) {
  return moved(region, anchors.figure, now.figure, scaleBetween(anchors, now));
}

/**
 * Moves and scales a light to a state's anchors.
 * @param {HeroLayer} light
 * @param {Anchors} now
 * @param {number[]} slip How far the light moves for each unit of the hero's lift
 */
export function placeLight({ anchors, region }, now, slip) {
  const scale = scaleBetween(anchors, now);
  const lift = liftOf(now) - scale * liftOf(anchors);
  const to = now.light.map((at, axis) => at + slip[axis] * lift);
  return moved(region, anchors.light, to, scale);
}

/**
 * Returns the part of the picture that is shown, and its size in the picture's pixels. An axis along which the
 * hero's place is unknown is never cropped.
 * @param {ViewSettings} settings
 * @param {Subject} subject
 * @param {number[] | null} screen The window's width and height, in any unit
 * @returns {View}
 */
export function viewOf({ ratio, zoom, upright }, { picture, anchors, named }, screen) {
  const x = named[0] ?? anchors?.figure[0] ?? null;
  const y = named[1] ?? anchors?.figure[1] ?? null;
  const ground = named[1] ?? anchors?.light[1] ?? 0;
  const enlarged = x === null || y === null ? 1 : zoom;
  let width = Math.min(picture[0], picture[1] * (ratio ?? Infinity)) / enlarged;
  let height = Math.min(picture[1], picture[0] / (ratio ?? 0)) / enlarged;
  if (y === null) height = picture[1];
  if (upright && screen && screen[0] < screen[1]) {
    width = clamp(
      (height * screen[0]) / (screen[1] * UPRIGHT_HEIGHT),
      UPRIGHT_WIDTH * width,
      width,
    );
  }
  if (x === null) width = picture[0];
  const pixels = [width, height].map((side) => Math.max(1, Math.round(side)));
  const size = pixels.map((side, axis) => side / picture[axis]);
  const left = x === null ? 0 : slide(x, size[0]);
  const top = y === null ? 0 : slide(steadied(y, ground, size[1]), size[1]);
  return { corner: [left, top], size, pixels };
}

/**
 * Returns where a view begins along one axis. It moves at a steady rate, and slows evenly to a stop over the
 * last half view before each edge of the picture.
 * @param {number} place
 * @param {number} size
 */
function slide(place, size) {
  const near = Math.max(0, Math.min(place, 1 - place));
  const fromEdge = rateOf(size) * (near < size / 2 ? (near * near) / size : near - size / 4);
  return place < 0.5 ? fromEdge : 1 - size - fromEdge;
}

/**
 * Returns the height that a view follows. It is the ground's, until the figure is too far from the ground.
 * @param {number} figure
 * @param {number} ground
 * @param {number} size
 */
function steadied(figure, ground, size) {
  const y = clamp(figure, 0, 1);
  const room = (size * y * (1 - y)) / rateOf(size);
  if (size >= 1 || room <= 0) return y;
  const lift = ground - y;
  const gap = Math.min(Math.abs(lift), 1.25 * room);
  const over = Math.max(0, gap - 0.75 * room);
  return y + Math.sign(lift) * (gap - (over * over) / room);
}

/**
 * Returns how far a view moves for each unit that the hero moves, away from the picture's edges.
 * @param {number} size
 */
function rateOf(size) {
  return (1 - size) / (1 - size / 2);
}

/**
 * Scales a region about the point `from`, and then moves that point to `to`.
 * @param {Region} region
 * @param {number[]} from
 * @param {number[]} to
 * @param {number} scale
 * @returns {Region}
 */
function moved({ corner, size }, from, to, scale) {
  return {
    corner: corner.map((at, axis) => to[axis] + (at - from[axis]) * scale),
    size: size.map((side) => side * scale),
  };
}

/**
 * @param {Anchors} rendered
 * @param {Anchors} now
 */
function scaleBetween(rendered, now) {
  const hasDepths = rendered.depth > 0 && now.depth > 0;
  return hasDepths ? clamp(rendered.depth / now.depth, 1 / MOST_SCALE, MOST_SCALE) : 1;
}

/** @param {Anchors} anchors */
function liftOf({ figure, light }) {
  return light[1] - figure[1];
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
