// Shows a JPEG's Y, Cb and Cr planes: it upsamples them, shifts and adds any patch, converts from full-range
// BT.601, applies any light, and scales. The viewport is the letterboxed view, and the target holds sRGB values.

struct Picture {
    // The part of the picture that fills the viewport.
    view_corner: vec2f,
    view_size: vec2f,
    // The share of each chroma texture that the picture covers. An odd size leaves half a texel over.
    chroma_cover: vec2f,
    // A quarter of a screen pixel, in picture coordinates.
    spread: vec2f,
    // The corners of the part that the patch or the light can change, in picture coordinates.
    changed_from: vec2f,
    changed_to: vec2f,
    // The nudge: how far the patch is shifted, and how far its strength is blurred, in picture coordinates.
    shift: vec2f,
    blur: vec2f,
    // This is 1 if the plate holds part of the hero, which the patch paints out and a shift must not uncover.
    paints_out: f32,
    // The base-2 logarithm of the gain that the light's code 255 stands for.
    light_stops: f32,
    // The picture's size if its pixels are to keep their edges, and otherwise zero.
    crisp_size: vec2f,
    // Where the light lies in the picture, and how many texels of its texture it fills.
    light_corner: vec2f,
    light_size: vec2f,
    light_texels: vec2f,
    // How many texels the plate's depth fills, and the least of its values that does not hide the light.
    depth_texels: vec2f,
    least_seen: f32,
}

@group(0) @binding(0) var<uniform> picture: Picture;
@group(0) @binding(1) var bilinear: sampler;
@group(0) @binding(2) var luma: texture_2d<f32>;
@group(0) @binding(3) var blue: texture_2d<f32>;
@group(0) @binding(4) var red: texture_2d<f32>;
// The patch, at the size of the plate: half of the difference, plus 128.
@group(0) @binding(5) var luma_difference: texture_2d<f32>;
@group(0) @binding(6) var blue_difference: texture_2d<f32>;
@group(0) @binding(7) var red_difference: texture_2d<f32>;
@group(1) @binding(0) var light: texture_2d<f32>;
@group(2) @binding(0) var depth: texture_2d<f32>;

const MIDDLE = 128.0 / 255.0;
// This is added to the plate before the light's gain and taken off after it, so that black can be lit too.
const FLOOR = 8.0 / 255.0;
// The differences between which a pixel goes from see-through to opaque.
const OPAQUE = vec2f(25.0, 55.0) / 255.0;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) at: vec2f,
}

// The picture is drawn as a grid of three by three cells, with the patch or the light in the middle one. A
// software renderer runs both sides of a branch, so one shader for all would pay for them everywhere.
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let pixel = 4.0 * picture.spread;
    let near = saturate(floor((picture.changed_from - picture.view_corner) / pixel) * pixel / picture.view_size);
    let far = max(near, saturate(ceil((picture.changed_to - picture.view_corner) / pixel) * pixel / picture.view_size));
    let cell = index / 4u;
    let edge = vec2u(cell % 3u + (index & 1u), cell / 3u + ((index >> 1u) & 1u));
    let at = select(select(vec2f(0.0), near, edge == vec2u(1u)), select(far, vec2f(1.0), edge == vec2u(3u)), edge >= vec2u(2u));
    return Corner(vec4f(at.x * 2.0 - 1.0, 1.0 - at.y * 2.0, 0.0, 1.0), picture.view_corner + at * picture.view_size);
}

fn sample(plane: texture_2d<f32>, at: vec2f) -> f32 {
    return textureSampleLevel(plane, bilinear, at, 0.0).r;
}

// Below half size one bilinear sample skips texels, which makes fine detail shimmer, so four samples are
// averaged.
fn sample_widely(plane: texture_2d<f32>, at: vec2f) -> f32 {
    let diagonal = picture.spread;
    let other = vec2f(diagonal.x, -diagonal.y);
    return (sample(plane, at + diagonal) + sample(plane, at - diagonal)
        + sample(plane, at + other) + sample(plane, at - other)) / 4.0;
}

fn chroma(blue_plane: texture_2d<f32>, red_plane: texture_2d<f32>, at: vec2f) -> vec2f {
    return vec2f(sample(blue_plane, at * picture.chroma_cover), sample(red_plane, at * picture.chroma_cover));
}

// A sampler may round to eight bits, and a patch or a light would multiply the error. `size` is the number of texels
// that the image fills.
fn mix_texels(image: texture_2d<f32>, size: vec2f, at: vec2f) -> vec4f {
    let place = clamp(at * size - 0.5, vec2f(0.0), size - 1.0);
    let low = vec2u(place);
    let high = vec2u(ceil(place));
    let top = mix(textureLoad(image, low, 0), textureLoad(image, vec2u(high.x, low.y), 0), fract(place.x));
    let bottom = mix(textureLoad(image, vec2u(low.x, high.y), 0), textureLoad(image, high, 0), fract(place.x));
    return mix(top, bottom, fract(place.y));
}

fn sample_exactly(plane: texture_2d<f32>, at: vec2f) -> f32 {
    return mix_texels(plane, vec2f(textureDimensions(plane)), at).r;
}

fn exact(y: texture_2d<f32>, cb: texture_2d<f32>, cr: texture_2d<f32>, at: vec2f) -> vec3f {
    let place = at * picture.chroma_cover;
    return vec3f(sample_exactly(y, at), sample_exactly(cb, place), sample_exactly(cr, place));
}

fn strength(at: vec2f) -> f32 {
    let gaps = abs(vec3f(sample(luma_difference, at), chroma(blue_difference, red_difference, at)) - MIDDLE);
    return 2.0 * max(gaps.x, max(gaps.y, gaps.z));
}

// The plate moves with the patch where the patch is opaque, and stays still under light and shadow.
fn opacity(at: vec2f) -> f32 {
    let diagonal = picture.blur;
    let other = vec2f(diagonal.x, -diagonal.y);
    let sum = strength(at) + strength(at + diagonal) + strength(at - diagonal) + strength(at + other) + strength(at - other);
    return saturate((sum / 5.0 - OPAQUE.x) / (OPAQUE.y - OPAQUE.x));
}

fn moved_share(at: vec2f) -> f32 {
    let arriving = opacity(at - picture.shift);
    if picture.paints_out > 0.0 {
        return max(arriving, opacity(at));
    }
    return arriving;
}

fn snapped(at: vec2f) -> vec2f {
    let centre = (floor(at * picture.crisp_size) + 0.5) / max(picture.crisp_size, vec2f(1.0));
    return select(at, centre, picture.crisp_size.x > 0.0);
}

fn is_shifted() -> bool {
    return any(picture.shift != vec2f(0.0));
}

fn patched(plate: vec3f, difference: vec3f) -> vec4f {
    return to_target(saturate(plate + 2.0 * (difference - MIDDLE)));
}

fn to_target(colour: vec3f) -> vec4f {
    let cb = colour.y - MIDDLE;
    let cr = colour.z - MIDDLE;
    return vec4f(saturate(colour.x + vec3f(1.402 * cr, -0.344136 * cb - 0.714136 * cr, 1.772 * cb)), 1.0);
}

// Each of four pixels of the depth either hides the light or does not, and their answers are mixed.
fn seen_share(at: vec2f) -> f32 {
    let place = clamp(at * picture.depth_texels - 0.5, vec2f(0.0), picture.depth_texels - 1.0);
    let low = vec2u(place);
    let high = vec2u(ceil(place));
    let left = vec2f(textureLoad(depth, low, 0).r, textureLoad(depth, vec2u(low.x, high.y), 0).r);
    let right = vec2f(textureLoad(depth, vec2u(high.x, low.y), 0).r, textureLoad(depth, high, 0).r);
    let least = vec2f(picture.least_seen);
    let column = mix(step(least, left), step(least, right), fract(place.x));
    return mix(column.x, column.y, fract(place.y));
}

fn lit(plate: vec4f, at: vec2f) -> vec4f {
    let in_light = (at - picture.light_corner) / picture.light_size;
    let codes = mix_texels(light, picture.light_texels, in_light).rgb;
    let gain = mix(vec3f(1.0), exp2(picture.light_stops * (255.0 * codes - 128.0) / 127.0), seen_share(at));
    let is_inside = all(in_light >= vec2f(0.0)) && all(in_light < vec2f(1.0));
    return select(plate, vec4f(saturate((plate.rgb + FLOOR) * gain - FLOOR), 1.0), is_inside);
}

@fragment
fn plain(corner: Corner) -> @location(0) vec4f {
    let at = snapped(corner.at);
    return to_target(vec3f(sample(luma, at), chroma(blue, red, at)));
}

@fragment
fn plain_patch(corner: Corner) -> @location(0) vec4f {
    let at = snapped(corner.at);
    let source = at - picture.shift;
    var plate = exact(luma, blue, red, at);
    if is_shifted() {
        plate = mix(plate, exact(luma, blue, red, source), moved_share(at));
    }
    return patched(plate, exact(luma_difference, blue_difference, red_difference, source));
}

@fragment
fn plain_light(corner: Corner) -> @location(0) vec4f {
    let at = snapped(corner.at);
    return lit(to_target(vec3f(sample(luma, at), chroma(blue, red, at))), at);
}

@fragment
fn shrunk(corner: Corner) -> @location(0) vec4f {
    return to_target(vec3f(sample_widely(luma, corner.at), chroma(blue, red, corner.at)));
}

@fragment
fn shrunk_patch(corner: Corner) -> @location(0) vec4f {
    let source = corner.at - picture.shift;
    var plate = vec3f(sample_widely(luma, corner.at), chroma(blue, red, corner.at));
    if is_shifted() {
        plate = mix(plate, vec3f(sample_widely(luma, source), chroma(blue, red, source)), moved_share(corner.at));
    }
    return patched(plate, vec3f(sample_widely(luma_difference, source), chroma(blue_difference, red_difference, source)));
}

@fragment
fn shrunk_light(corner: Corner) -> @location(0) vec4f {
    return lit(to_target(vec3f(sample_widely(luma, corner.at), chroma(blue, red, corner.at))), corner.at);
}

// A scene's picture is RGB already, and is bound as the first plane.
@fragment
fn drawn(corner: Corner) -> @location(0) vec4f {
    return vec4f(textureSampleLevel(luma, bilinear, corner.at, 0.0).rgb, 1.0);
}
