// The fragment shaders. shaders/present.wgsl and src/codec/layers do the same natively, but for the video.

const HEADER = `#version 300 es
precision highp float;
uniform highp sampler2D image;
uniform vec4 region;
uniform vec2 grid;
in vec2 at, within;
out vec4 colour;
// A backdrop that keeps the edges of its pixels has their number in grid, and is read at their centres.
vec2 place() { return grid.x > 0.0 ? (floor(at * grid) + 0.5) / grid : at; }`;

// A picture's form says what its textures hold: RGB, BGR, or luma with pairs of chroma in BT.709. A video's samples
// are in limited range, unless the browser has expanded them.
const BACKDROP = `
uniform highp sampler2D chroma;
uniform float form;
uniform bool isLimited;
uniform vec2 extent;
const float GREY = 128.0 / 255.0;
const mat3 FROM_YCBCR = mat3(1.0, 1.0, 1.0, 0.0, -0.187324, 1.8556, 1.5748, -0.468124, 0.0);
vec3 expanded(vec3 samples, bool limited) { return limited ? (255.0 * samples - 16.0) / 219.0 : samples; }
vec3 colourOf(sampler2D first, sampler2D second, float itsForm, bool limited, vec2 p) {
  vec3 samples = expanded(textureLod(first, p, 0.0).rgb, limited);
  if (itsForm < 1.5) return itsForm < 0.5 ? samples : samples.bgr;
  vec2 pair = (textureLod(second, p, 0.0).rg - GREY) * (limited ? 255.0 / 224.0 : 1.0);
  return clamp(FROM_YCBCR * vec3(samples.r, pair), 0.0, 1.0);
}
vec3 plate(vec2 p) { return colourOf(image, chroma, form, isLimited, p * extent); }`;

// A cutout's colours lie in a slot of the atlas, and the codes of its alpha lie beside them as grey.
const CUTOUT = `
uniform highp sampler2D atlas, atlasChroma;
uniform float atlasForm, alphaOffset;
uniform bool isAtlasLimited;
uniform vec2 slotCorner, slotSize;
const float ALPHA_MARGIN = 24.0;
vec4 cutout(vec2 share) {
  vec2 p = slotCorner + share * slotSize;
  vec3 grey = expanded(textureLod(atlas, p + vec2(alphaOffset, 0.0), 0.0).rgb, isAtlasLimited);
  float code = 255.0 * (atlasForm < 1.5 ? grey.g : grey.r);
  float alpha = clamp((code - ALPHA_MARGIN) / (255.0 - 2.0 * ALPHA_MARGIN), 0.0, 1.0);
  return vec4(colourOf(atlas, atlasChroma, atlasForm, isAtlasLimited, p), alpha);
}`;

const PLATE = `${HEADER}${BACKDROP}
void main() { colour = vec4(plate(place()), 1.0); }`;

// Browsers decode only to RGB. Adding a patch is linear, so it gives the same result in RGB as in YCbCr.
const PATCH = `${HEADER}${BACKDROP}
uniform sampler2D differences;
uniform vec2 shift, blur;
uniform bool paintsOut;
const mat3 TO_YCBCR = mat3(0.299, -0.168736, 0.5, 0.587, -0.331264, -0.418688, 0.114, 0.5, -0.081312);
const vec2 FLIP = vec2(1.0, -1.0);

vec3 difference(vec2 p) { return 2.0 * (texture(differences, p).rgb - GREY); }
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
  colour = vec4(mix(plate(here), plate(from), moved) + difference(from), 1.0);
}`;

// A patch's cutout holds the picture as it would be over a grey plate, with the nudge's opacity as its alpha.
const PATCH_CUTOUT = `${HEADER}${BACKDROP}${CUTOUT}
uniform vec2 shift, patchCorner, patchSize;
uniform bool paintsOut;
vec4 patchAt(vec2 p) {
  vec2 share = (p - patchCorner) / patchSize;
  return share == clamp(share, 0.0, 1.0) ? cutout(share) : vec4(vec3(GREY), 0.0);
}
void main() {
  vec2 here = place(), from = here - shift;
  vec4 over = patchAt(from);
  vec3 under = paintsOut ? mix(plate(here), plate(from), patchAt(here).a) : plate(here);
  // The faintest differences are the video's noise, which would show as a box.
  vec3 added = over.rgb - GREY;
  added *= max(over.a, smoothstep(1.5, 5.0, 255.0 * length(added)));
  colour = vec4(GREY + added + (1.0 - over.a) * (under - GREY), 1.0);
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

const LIGHT = `${HIDDEN}${BACKDROP}
uniform highp sampler2D codes;
uniform float stops;
const float FLOOR = 8.0 / 255.0;
void main() {
  vec3 code = 255.0 * texture(codes, (place() - region.xy) / region.zw).rgb;
  vec3 gain = exp2(stops * (code - 128.0) / 127.0);
  if (hidingLevels > 0.0) gain = mix(vec3(1.0), gain, seen(place(), false));
  colour = vec4((plate(place()) + FLOOR) * gain - FLOOR, 1.0);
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

const FIGURE_CUTOUT = `${HIDDEN}${BACKDROP}${CUTOUT}
void main() {
  vec4 figure = cutout(within);
  colour = figure.a * vec4(figure.rgb, 1.0);
  if (hidingLevels > 0.0) colour *= seen(at, false);
}`;

export const FRAGMENTS = {
  plate: PLATE,
  patch: PATCH,
  patchCutout: PATCH_CUTOUT,
  light: LIGHT,
  join: JOIN,
  billboard: BILLBOARD,
  figureCutout: FIGURE_CUTOUT,
};

/** The value of the uniforms `form` and `atlasForm` for each form of picture. */
export const FORMS = { rgb: 0, bgr: 1, ycbcr: 2 };
