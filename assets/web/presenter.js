// Draws a picture with WebGL2: the plate with its patch or its light, and then the billboards. shaders/present.wgsl
// and src/codec/layers do the same natively.

import { Gpu } from "./gpu.js";
import { viewOf } from "./view.js";
import { say } from "./words.js";

/** @import { Uniforms } from "./gpu.js" */
/** @import { Index, Level } from "./level.js" */
/** @import { Region, View } from "./view.js" */
/** @import { Pieces } from "./worker.js" */

/** @typedef {{ image: Pieces, place: number[], hidingLevels: number, isBehind: boolean }} Sprite */
/**
 * Everything in one picture. An image's scale is how many of the best tier's pixels one of its own covers.
 * @typedef {NonNullable<ReturnType<Level["picture"]>> & { sprites: Sprite[] }} Scene
 */

const HEADER = `#version 300 es
precision highp float;
uniform highp sampler2D image;
uniform vec4 region;
uniform vec2 grid;
in vec2 at, within;
out vec4 colour;
// A backdrop that keeps the edges of its pixels has their number in grid, and is read at their centres.
vec2 place() { return grid.x > 0.0 ? (floor(at * grid) + 0.5) / grid : at; }`;

const PLATE = `${HEADER}
void main() { colour = texture(image, place()); }`;

// Browsers decode only to RGB. Adding a patch is linear, so it gives the same result in RGB as in YCbCr.
const PATCH = `${HEADER}
uniform sampler2D differences;
uniform vec2 shift, blur, soften;
uniform bool paintsOut;
const mat3 TO_YCBCR = mat3(0.299, -0.168736, 0.5, 0.587, -0.331264, -0.418688, 0.114, 0.5, -0.081312);
const vec2 FLIP = vec2(1.0, -1.0);

vec3 difference(vec2 p) { return 2.0 * (texture(differences, p).rgb - 128.0 / 255.0); }
vec3 plate(vec2 p) { return texture(image, p).rgb; }
float strength(vec2 p) {
  vec3 gaps = abs(TO_YCBCR * difference(p));
  return 255.0 * max(gaps.x, max(gaps.y, gaps.z));
}
float opacity(vec2 p) {
  float sum = strength(p) + strength(p + blur) + strength(p - blur) + strength(p + blur * FLIP) + strength(p - blur * FLIP);
  return clamp((sum / 5.0 - 25.0) / 30.0, 0.0, 1.0);
}
void main() {
  vec2 here = place(), from = here - shift;
  float moved = opacity(from);
  if (paintsOut) moved = max(moved, opacity(here));
  // A smaller patch cannot cancel the fine detail of a sharp plate, which would show through it.
  vec3 under = plate(from + soften);
  if (soften.x > 0.0) under = (under + plate(from - soften) + plate(from + soften * FLIP) + plate(from - soften * FLIP)) / 4.0;
  colour = vec4(mix(plate(here), under, moved) + difference(from), 1.0);
}`;

// Each of four pixels of the depth says whether it hides a light or a billboard, and their answers are mixed.
const HIDDEN = `${HEADER}
uniform highp sampler2D levels;
uniform float hidingLevels;
float seenAt(vec2 pixel) { return step(hidingLevels - 0.5, 255.0 * texelFetch(levels, ivec2(pixel), 0).r); }
float seen(vec2 here, bool takesNearest) {
  vec2 last = vec2(textureSize(levels, 0)) - 1.0;
  vec2 among = clamp(here * (last + 1.0) - 0.5, vec2(0.0), last);
  if (takesNearest) among = floor(among + 0.5);
  vec2 low = floor(among), high = min(low + 1.0, last), share = among - low;
  float above = mix(seenAt(low), seenAt(vec2(high.x, low.y)), share.x);
  return mix(above, mix(seenAt(vec2(low.x, high.y)), seenAt(high), share.x), share.y);
}`;

const LIGHT = `${HIDDEN}
uniform highp sampler2D codes;
uniform float stops;
const float FLOOR = 8.0 / 255.0;
void main() {
  vec3 code = 255.0 * texture(codes, (place() - region.xy) / region.zw).rgb;
  vec3 gain = exp2(stops * (code - 128.0) / 127.0);
  if (hidingLevels > 0.0) gain = mix(vec3(1.0), gain, seen(place(), false));
  colour = vec4((texture(image, place()).rgb + FLOOR) * gain - FLOOR, 1.0);
}`;

// A figure's two JPEGs are joined into one texture with premultiplied alpha, as a sprite's is. They are not joined
// in the worker, because some browsers add noise to what is read from a canvas.
const JOIN = `${HEADER}
uniform highp sampler2D codes;
const float MARGIN = 8.0;
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float alpha = clamp((255.0 * texelFetch(codes, pixel, 0).r - MARGIN) / (255.0 - 2.0 * MARGIN), 0.0, 1.0);
  colour = alpha * vec4(texelFetch(image, pixel, 0).rgb, 1.0);
}`;

// A crisp billboard keeps the edges of its own pixels and of the depth's.
const BILLBOARD = `${HIDDEN}
uniform bool isCrisp;
void main() {
  ivec2 size = textureSize(image, 0);
  colour = isCrisp ? texelFetch(image, min(ivec2(within * vec2(size)), size - 1), 0) : texture(image, within);
  if (hidingLevels > 0.0) colour *= seen(at, isCrisp);
}`;

const FRAGMENTS = { plate: PLATE, patch: PATCH, light: LIGHT, join: JOIN, billboard: BILLBOARD };

/** Interpolation and the nudge's blur carry a piece's edge this many pixels further. */
const PIECE_REACH = 4;
/** The colour of a patch that changes nothing. */
const NO_DIFFERENCE = [128 / 255, 128 / 255, 128 / 255, 1];
/** A canvas is made no larger than this to match the screen, since a phone would spend its battery on filling it. */
const MOST_FINE_PIXELS = 1920 * 1080;
/** @type {Region} */
const WHOLE = { corner: [0, 0], size: [1, 1] };

export class Presenter {
  /** True if the last picture could not be decoded, so that the one before it stays. */
  isCorrupt = false;
  /** The number of times that the context has been restored, each of which empties the canvas. */
  #restores = 0;
  /** The part of the picture that the canvas shows. */
  #shown = WHOLE;
  #gl;
  #gpu;
  #onView;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(view: View) => void} onView Called with the view of each picture that is drawn
   */
  constructor(canvas, onView) {
    const options = { alpha: false, antialias: false, depth: false, preserveDrawingBuffer: true };
    const gl = /** @type {WebGL2RenderingContext | null} */ (canvas.getContext("webgl2", options));
    if (!gl) throw new Error(say("no_webgl"));
    this.canvas = canvas;
    this.#gl = gl;
    this.#gpu = new Gpu(gl, FRAGMENTS);
    this.#onView = onView;
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => {
      this.#gpu = new Gpu(gl, FRAGMENTS);
      this.#restores++;
    });
  }

  get isLost() {
    return this.#gl.isContextLost();
  }

  /** A text that changes whenever the picture must be drawn again, for a restored context or another screen. */
  get surface() {
    return [this.#restores, innerWidth, innerHeight, devicePixelRatio].join();
  }

  /**
   * @param {Scene} scene
   * @param {Index} index
   */
  draw(scene, index) {
    const gl = this.#gl;
    const { canvas } = this;
    const { base, baseScale, patch, depth, hero, named, sprites } = scene;
    this.isCorrupt = scene.isCorrupt;
    if (this.isCorrupt) return;
    const { bitmap } = base.pieces[0];
    const picture = [bitmap.width, bitmap.height].map((side) => Math.round(side * baseScale));
    const subject = { picture, anchors: hero?.anchors ?? null, named };
    const view = viewOf(index.view, subject, [innerWidth, innerHeight]);
    const [width, height] = index.drawsFinely ? fineSize(view.pixels) : view.pixels;
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    this.#shown = view;
    this.#onView(view);
    // A phone pays for each change of target, so the figure is joined before anything is drawn on the canvas.
    const figure = hero?.figure.image.pieces.length ? hero.figure : null;
    if (figure) this.#join(figure.image);
    if (depth) this.#gpu.loadDepth(depth);

    const isCrisp = index.pixelated && width > view.pixels[0];
    const grid = isCrisp ? picture : [0, 0];
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.#gpu.load("image", "base", bitmap);
    this.#fill("plate", WHOLE, { grid });
    if (patch?.pieces.length) this.#drawPatch(scene, patch, { picture, grid });
    if (hero?.light?.image.pieces.length) {
      const { image, region, hidingLevels } = hero.light;
      this.#gpu.load("codes", "light", image.pieces[0].bitmap);
      this.#fill("light", region, { grid, stops: image.stops, hidingLevels });
    }

    const drawSprite = (/** @type {Sprite} */ { image, place: [x, y, tall], hidingLevels }) => {
      if (image.isCorrupt) return;
      const { bitmap } = image.pieces[0];
      const wide = (tall * picture[1] * bitmap.width) / (bitmap.height * picture[0]);
      const region = { corner: [x - wide / 2, y - tall / 2], size: [wide, tall] };
      const needsMipmap = (tall * height) / view.size[1] <= bitmap.height / 2;
      this.#gpu.bindSprite(bitmap);
      this.#drawBillboard({ region, hidingLevels, isCrisp: index.pixelated && !needsMipmap });
    };
    sprites.filter((sprite) => sprite.isBehind).forEach(drawSprite);
    if (figure) {
      this.#gpu.bind("image", "figure");
      this.#drawBillboard({ ...figure, isCrisp });
    }
    sprites.filter((sprite) => !sprite.isBehind).forEach(drawSprite);
  }

  /**
   * Draws the texture that the sampler `image` has, where the depth does not hide it.
   * @param {{ region: Region, hidingLevels: number, isCrisp: boolean }} billboard
   */
  #drawBillboard({ region, hidingLevels, isCrisp }) {
    const gl = this.#gl;
    gl.enable(gl.BLEND);
    this.#fill("billboard", region, { hidingLevels, isCrisp: Number(isCrisp) });
    gl.disable(gl.BLEND);
  }

  /**
   * @param {Scene} scene
   * @param {Pieces} patch
   * @param {{ picture: number[], grid: number[] }} sizes
   */
  #drawPatch({ base, baseScale, patchScale, shift, paintsOut }, { pieces }, { picture, grid }) {
    const gl = this.#gl;
    const { bitmap: plate } = base.pieces[0];
    const smaller = Math.max(1, Math.round(patchScale / baseScale));
    const size = [plate.width, plate.height].map((side) => Math.ceil(side / smaller));
    this.#gpu.drawInto("patch", size, () => gl.clearBufferfv(gl.COLOR, 0, NO_DIFFERENCE));
    for (const { left, top, bitmap } of pieces) {
      gl.texSubImage2D(gl.TEXTURE_2D, 0, left, top, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
    }
    const inPixels = (/** @type {number} */ pixels) => picture.map((side) => pixels / side);
    const uniforms = {
      grid,
      shift,
      blur: inPixels(1.5),
      soften: inPixels(smaller > 1 ? 0.4 * smaller : 0),
      paintsOut: Number(paintsOut),
    };
    // Each region covers the piece's unshifted place too, since something may be painted out there.
    for (const { left, top, bitmap } of pieces) {
      const corner = [left, top].map(
        (at, axis) => (at - PIECE_REACH) / size[axis] + Math.min(0, shift[axis]),
      );
      const sides = [bitmap.width, bitmap.height].map(
        (side, axis) => (side + 2 * PIECE_REACH) / size[axis] + Math.abs(shift[axis]),
      );
      this.#fill("patch", { corner, size: sides }, uniforms);
    }
  }

  /**
   * Makes the texture "figure" from a figure's colours and alphas, unless it is that figure's already.
   * @param {Pieces} figure
   */
  #join({ pieces: [colours, alphas] }) {
    const gpu = this.#gpu;
    if (!gpu.load("image", "colours", colours.bitmap)) return;
    gpu.load("codes", "alphas", alphas.bitmap);
    const size = [colours.bitmap.width, colours.bitmap.height];
    gpu.drawInto("figure", size, () => gpu.fill("join", { region: WHOLE, shown: WHOLE }));
  }

  /**
   * Draws a region of the picture on the canvas.
   * @param {keyof typeof FRAGMENTS} program
   * @param {Region} region
   * @param {Uniforms} uniforms
   */
  #fill(program, region, uniforms) {
    this.#gpu.fill(program, { region, shown: this.#shown }, uniforms);
  }
}

/**
 * Returns the size of a canvas that has the screen's own pixels when it shows a view of this size.
 * @param {number[]} pixels
 */
function fineSize([width, height]) {
  const onScreen = devicePixelRatio * Math.min(innerWidth / width, innerHeight / height);
  const scale = Math.min(onScreen, Math.max(1, Math.sqrt(MOST_FINE_PIXELS / (width * height))));
  return [width, height].map((side) => Math.max(1, Math.round(side * scale)));
}
