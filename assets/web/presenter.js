// Draws a picture with WebGL2: the plate with its patch or its light, and then the billboards.

import { Gpu } from "./gpu.js";
import { FORMS, FRAGMENTS } from "./shaders.js";
import { viewOf } from "./view.js";
import { say } from "./words.js";

/** @import { Uniforms } from "./gpu.js" */
/** @import { Index } from "./level.js" */
/** @import { Cutout, Pictures } from "./pictures.js" */
/** @import { Region, View } from "./view.js" */
/** @import { Pieces } from "./worker.js" */

/** @typedef {{ image: Pieces, place: number[], hidingLevels: number, isBehind: boolean }} Sprite */
/**
 * Everything in one picture. Its `scale` is how many of the pack's pixels one pixel of a still covers.
 * @typedef {NonNullable<ReturnType<Pictures["picture"]>> & { sprites: Sprite[] }} Scene
 */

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
    const { backdrop, scale, patch, depth, hero, named, sprites } = scene;
    this.isCorrupt = scene.isCorrupt;
    if (this.isCorrupt) return;
    const still = "pieces" in backdrop ? backdrop.pieces[0].bitmap : null;
    const stillSize = still ? [still.width, still.height] : [];
    const picture =
      "video" in backdrop ? backdrop.size : stillSize.map((side) => Math.round(side * scale));
    const subject = { picture, anchors: hero?.anchors ?? null, named };
    const view = viewOf(index.view, subject, [innerWidth, innerHeight]);
    const [width, height] = index.drawsFinely ? fineSize(view.pixels) : view.pixels;
    if (canvas.width !== width) canvas.width = width;
    if (canvas.height !== height) canvas.height = height;
    this.#shown = view;
    this.#onView(view);
    // A phone pays for each change of target, so the figure is joined before anything is drawn on the canvas.
    const figure = hero?.figure;
    if (figure && "pieces" in figure.image) this.#join(figure.image);
    if (depth) this.#gpu.loadDepth(depth);

    const isCrisp = index.pixelated && width > view.pixels[0];
    const ofBackdrop = {
      grid: isCrisp ? picture : [0, 0],
      ...this.#loadBackdrop(backdrop, picture),
    };
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    this.#fill("plate", WHOLE, ofBackdrop);
    const ofPatch = { ...ofBackdrop, shift: scene.shift, paintsOut: Number(scene.paintsOut) };
    if (patch && "atlas" in patch) this.#drawPatchCutout(patch, ofPatch);
    else if (patch?.pieces.length) this.#drawPatch(patch, { picture, size: stillSize }, ofPatch);
    if (hero?.light?.image.pieces.length) {
      const { image, region, hidingLevels } = hero.light;
      this.#gpu.load("codes", "light", image.pieces[0].bitmap);
      this.#fill("light", region, { ...ofBackdrop, stops: image.stops, hidingLevels });
    }

    const drawSprite = (/** @type {Sprite} */ { image, place: [x, y, tall], hidingLevels }) => {
      if (image.isCorrupt) return;
      const { bitmap } = image.pieces[0];
      const wide = (tall * picture[1] * bitmap.width) / (bitmap.height * picture[0]);
      const region = { corner: [x - wide / 2, y - tall / 2], size: [wide, tall] };
      const needsMipmap = (tall * height) / view.size[1] <= bitmap.height / 2;
      this.#gpu.bindSprite(bitmap);
      this.#blend("billboard", region, {
        hidingLevels,
        isCrisp: Number(index.pixelated && !needsMipmap),
      });
    };
    sprites.filter((sprite) => sprite.isBehind).forEach(drawSprite);
    if (figure) {
      const { image, region, hidingLevels } = figure;
      if ("atlas" in image) {
        this.#blend("figureCutout", region, { hidingLevels, ...this.#loadCutout(image) });
      } else if (image.pieces.length > 0) {
        this.#gpu.bind("image", "figure");
        this.#blend("billboard", region, { hidingLevels, isCrisp: Number(isCrisp) });
      }
    }
    sprites.filter((sprite) => !sprite.isBehind).forEach(drawSprite);
  }

  /**
   * Uploads the backdrop, and returns the uniforms by which it is read.
   * @param {Scene["backdrop"]} backdrop
   * @param {number[]} picture
   */
  #loadBackdrop(backdrop, picture) {
    if ("pieces" in backdrop) {
      this.#gpu.load("image", "still", backdrop.pieces[0].bitmap);
      return { form: FORMS.rgb, isLimited: 0, extent: [1, 1] };
    }
    const { video } = backdrop;
    this.#gpu.loadVideo("image", "chroma", video);
    // A video's sides are even, so an odd one has been padded.
    return {
      form: FORMS[video.form],
      isLimited: Number(video.isLimited),
      extent: picture.map((side) => side / (side + (side % 2))),
    };
  }

  /**
   * Uploads a cutout's atlas, and returns the uniforms by which the cutout is read.
   * @param {Cutout} cutout
   */
  #loadCutout({ atlas, colours, alphaOffset }) {
    this.#gpu.loadVideo("atlas", "atlasChroma", atlas);
    const atlasForm = FORMS[atlas.form];
    return {
      atlasForm,
      isAtlasLimited: Number(atlas.isLimited),
      alphaOffset,
      slotCorner: colours.corner,
      slotSize: colours.size,
    };
  }

  /**
   * Draws a billboard over what is there.
   * @param {"billboard" | "figureCutout"} program
   * @param {Region} region
   * @param {Uniforms} uniforms
   */
  #blend(program, region, uniforms) {
    const gl = this.#gl;
    gl.enable(gl.BLEND);
    this.#fill(program, region, uniforms);
    gl.disable(gl.BLEND);
  }

  /**
   * @param {Cutout} patch
   * @param {Uniforms & { shift: number[] }} uniforms
   */
  #drawPatchCutout(patch, uniforms) {
    const { corner: patchCorner, size: patchSize } = patch.region;
    if (patchSize[0] === 0) return;
    const own = { patchCorner, patchSize, ...this.#loadCutout(patch) };
    this.#fill("patchCutout", swept(patch.region, uniforms.shift), { ...uniforms, ...own });
  }

  /**
   * @param {Pieces} patch
   * @param {{ picture: number[], size: number[] }} sizes Those of the pack's pictures, and of the patch's plate
   * @param {Uniforms & { shift: number[] }} uniforms
   */
  #drawPatch({ pieces }, { picture, size }, uniforms) {
    const gl = this.#gl;
    this.#gpu.drawInto("patch", size, () => gl.clearBufferfv(gl.COLOR, 0, NO_DIFFERENCE));
    for (const { left, top, bitmap } of pieces) {
      gl.texSubImage2D(gl.TEXTURE_2D, 0, left, top, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
    }
    const blur = picture.map((side) => 1.5 / side);
    for (const { left, top, bitmap } of pieces) {
      const region = {
        corner: [left, top].map((at, axis) => (at - PIECE_REACH) / size[axis]),
        size: [bitmap.width, bitmap.height].map(
          (side, axis) => (side + 2 * PIECE_REACH) / size[axis],
        ),
      };
      this.#fill("patch", swept(region, uniforms.shift), { ...uniforms, blur });
    }
  }

  /**
   * Makes the texture "figure" from a figure's colours and alphas, unless it is that figure's already.
   * @param {Pieces} figure
   */
  #join({ pieces: [colours, alphas] }) {
    const gpu = this.#gpu;
    if (!colours || !gpu.load("image", "colours", colours.bitmap)) return;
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

/**
 * Returns what a patch covers both shifted and unshifted, since something may be painted out in its own place.
 * @param {Region} region
 * @param {number[]} shift
 * @returns {Region}
 */
function swept({ corner, size }, shift) {
  return {
    corner: corner.map((at, axis) => at + Math.min(0, shift[axis])),
    size: size.map((side, axis) => side + Math.abs(shift[axis])),
  };
}
