// The programs and textures of one WebGL2 context. All of them are lost with it, and are then made anew.

/** @import { VideoPicture } from "./video-stream.js" */
/** @import { Region } from "./view.js" */
/** @import { Depth } from "./worker.js" */

/** @typedef {Record<string, number | number[]>} Uniforms */
/** @typedef {{ program: WebGLProgram, places: Map<string, WebGLUniformLocation | null> }} Program */
/** @typedef {keyof typeof UNITS} Sampler */

/** The texture unit of each sampler that a program may have. */
const UNITS = {
  image: 0,
  differences: 1,
  levels: 2,
  codes: 3,
  chroma: 4,
  atlas: 5,
  atlasChroma: 6,
};
const MOST_SPRITE_PIXELS = 8e6;

// `at` is a place in the picture, and `within` one in the region that is drawn. `shown` fills the target.
const VERTEX = `#version 300 es
uniform vec4 region, shown;
out vec2 at, within;
void main() {
  within = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  at = region.xy + within * region.zw;
  vec2 place = (at - shown.xy) / shown.zw;
  gl_Position = vec4(place.x * 2.0 - 1.0, 1.0 - place.y * 2.0, 0.0, 1.0);
}`;

export class Gpu {
  /** @type {Record<string, Program>} */
  #programs = {};
  /**
   * The textures by name, each with what it holds: a bitmap, samples, or the size of what is drawn into it.
   * @type {Map<string, { texture: WebGLTexture, content: unknown, shape?: string }>}
   */
  #textures = new Map();
  /** @type {Map<ImageBitmap, WebGLTexture>} */
  #sprites = new Map();
  #spritePixels = 0;
  #target;
  #gl;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Record<string, string>} fragments The fragment shader of each program
   */
  constructor(gl, fragments) {
    this.#gl = gl;
    this.#target = gl.createFramebuffer();
    for (const [name, fragment] of Object.entries(fragments)) {
      this.#programs[name] = { program: createProgram(gl, fragment), places: new Map() };
    }
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    // A browser warns of a sampler that has no texture, even where the program does not read it.
    for (const sampler of /** @type {const} */ (["levels", "chroma", "atlasChroma"])) {
      this.#loadSamples(sampler, [1, 1], new Uint8Array(1));
    }
  }

  /**
   * Draws a region of the picture with one of the programs.
   * @param {string} name
   * @param {{ region: Region, shown: Region }} regions `shown` is the part of the picture that fills the target
   * @param {Uniforms} uniforms
   */
  fill(name, { region, shown }, uniforms = {}) {
    const gl = this.#gl;
    const { program, places } = this.#programs[name];
    // Asking for a uniform's place can wait for the browser's graphics process, so each is asked for once.
    const place = (/** @type {string} */ uniform) => {
      if (!places.has(uniform)) places.set(uniform, gl.getUniformLocation(program, uniform));
      return places.get(uniform) ?? null;
    };
    gl.useProgram(program);
    gl.uniform4fv(place("region"), [...region.corner, ...region.size]);
    gl.uniform4fv(place("shown"), [...shown.corner, ...shown.size]);
    for (const [sampler, unit] of Object.entries(UNITS)) gl.uniform1i(place(sampler), unit);
    for (const [uniform, value] of Object.entries(uniforms)) {
      if (Array.isArray(value)) gl.uniform2fv(place(uniform), value);
      else gl.uniform1f(place(uniform), value);
    }
    gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
  }

  /**
   * Gives a sampler the texture of that name, and returns the texture's entry.
   * @param {Sampler} sampler
   * @param {string} name
   */
  bind(sampler, name) {
    const gl = this.#gl;
    gl.activeTexture(gl.TEXTURE0 + UNITS[sampler]);
    const entry = this.#textures.get(name) ?? { texture: createTexture(gl), content: null };
    this.#textures.set(name, entry);
    gl.bindTexture(gl.TEXTURE_2D, entry.texture);
    return entry;
  }

  /**
   * Binds a texture, and uploads a bitmap unless it holds that already. Returns true if it did not.
   * @param {Sampler} sampler
   * @param {string} name
   * @param {ImageBitmap} bitmap
   */
  load(sampler, name, bitmap) {
    const isNew = this.#claim(sampler, name, bitmap);
    if (isNew) upload(this.#gl, bitmap);
    return isNew;
  }

  /** @param {Depth} depth */
  loadDepth({ size, levels }) {
    this.#loadSamples("levels", size, levels);
  }

  /**
   * Gives one sampler a video's luma or its pixels, and another its chroma if it has any.
   * @param {Sampler} first
   * @param {Sampler} second
   * @param {VideoPicture} picture
   */
  loadVideo(first, second, { size, form, samples }) {
    if (form !== "ycbcr") return this.#loadSamples(first, size, samples, { channels: 4 });
    this.#loadSamples(first, size, samples);
    const halved = size.map((side) => side / 2);
    this.#loadSamples(second, halved, samples, { channels: 2, offset: size[0] * size[1] });
  }

  /**
   * Binds the texture that is named after the sampler, and uploads samples unless it holds them already.
   * @param {Sampler} sampler
   * @param {number[]} size
   * @param {Uint8Array} samples
   */
  #loadSamples(sampler, [width, height], samples, { channels = 1, offset = 0 } = {}) {
    const gl = this.#gl;
    if (!this.#claim(sampler, sampler, samples)) return;
    const entry = this.bind(sampler, sampler);
    const [stored, format] =
      channels === 1 ? [gl.R8, gl.RED] : channels === 2 ? [gl.RG8, gl.RG] : [gl.RGBA8, gl.RGBA];
    const shape = [width, height, channels].join();
    if (entry.shape !== shape) {
      gl.texImage2D(gl.TEXTURE_2D, 0, stored, width, height, 0, format, gl.UNSIGNED_BYTE, null);
    }
    entry.shape = shape;
    gl.texSubImage2D(
      gl.TEXTURE_2D,
      0,
      0,
      0,
      width,
      height,
      format,
      gl.UNSIGNED_BYTE,
      samples,
      offset,
    );
  }

  /**
   * Gives a texture a size, and makes it the target while `paint` runs. It is left as the sampler `differences`.
   * @param {string} name
   * @param {number[]} size
   * @param {() => void} paint
   */
  drawInto(name, [width, height], paint) {
    const gl = this.#gl;
    if (this.#claim("differences", name, `${width}x${height}`)) {
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    }
    const { texture } = this.bind("differences", name);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#target);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.viewport(0, 0, width, height);
    paint();
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
  }

  /**
   * Gives the sampler `image` a sprite's texture, which is kept for later ticks.
   * @param {ImageBitmap} bitmap
   */
  bindSprite(bitmap) {
    const gl = this.#gl;
    const known = this.#sprites.get(bitmap);
    gl.activeTexture(gl.TEXTURE0 + UNITS.image);
    if (known) return gl.bindTexture(gl.TEXTURE_2D, known);
    if (this.#spritePixels > MOST_SPRITE_PIXELS) {
      this.#sprites.forEach((texture) => gl.deleteTexture(texture));
      this.#sprites.clear();
      this.#spritePixels = 0;
    }
    this.#sprites.set(bitmap, createTexture(gl));
    this.#spritePixels += Math.max(4096, bitmap.width * bitmap.height);
    upload(gl, bitmap);
    gl.generateMipmap(gl.TEXTURE_2D);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_NEAREST);
  }

  /**
   * Binds a texture, and notes what it is to hold. Returns true if it held something else.
   * @param {Sampler} sampler
   * @param {string} name
   * @param {unknown} content
   */
  #claim(sampler, name, content) {
    const entry = this.bind(sampler, name);
    const isNew = entry.content !== content;
    entry.content = content;
    return isNew;
  }
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {string} fragment
 */
function createProgram(gl, fragment) {
  const program = gl.createProgram();
  for (const source of [VERTEX, fragment]) {
    const shader = gl.createShader(source === VERTEX ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
    if (!shader) continue;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  return program;
}

/** @param {WebGL2RenderingContext} gl */
function createTexture(gl) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  return texture;
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {ImageBitmap} bitmap
 */
function upload(gl, bitmap) {
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
}
