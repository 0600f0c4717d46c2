// Shows a JPEG's Y, Cb and Cr planes: upsamples, converts from full-range BT.601, and scales.
// The viewport is the letterboxed picture.

struct Picture {
    // Of each chroma texture, the share that the picture covers. An odd size leaves half a texel over.
    chroma_cover: vec2f,
    // A quarter of a screen pixel, in picture coordinates. Zero unless the picture shrinks a lot.
    spread: vec2f,
}

// An sRGB target encodes what it is given, so it has to be given linear light.
override TARGET_IS_SRGB: bool;

@group(0) @binding(0) var<uniform> picture: Picture;
@group(0) @binding(1) var bilinear: sampler;
@group(0) @binding(2) var luma: texture_2d<f32>;
@group(0) @binding(3) var blue: texture_2d<f32>;
@group(0) @binding(4) var red: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) at: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let at = vec2f(f32(index & 1u), f32(index >> 1u));
    return Corner(vec4f(at.x * 2.0 - 1.0, 1.0 - at.y * 2.0, 0.0, 1.0), at);
}

fn sample(plane: texture_2d<f32>, at: vec2f) -> f32 {
    return textureSampleLevel(plane, bilinear, at, 0.0).r;
}

fn to_target(y: f32, at: vec2f) -> vec4f {
    let cb = sample(blue, at * picture.chroma_cover) - 128.0 / 255.0;
    let cr = sample(red, at * picture.chroma_cover) - 128.0 / 255.0;
    return encoded(saturate(y + vec3f(1.402 * cr, -0.344136 * cb - 0.714136 * cr, 1.772 * cb)));
}

fn encoded(rgb: vec3f) -> vec4f {
    if TARGET_IS_SRGB {
        return vec4f(select(pow((rgb + 0.055) / 1.055, vec3f(2.4)), rgb / 12.92, rgb <= vec3f(0.04045)), 1.0);
    }
    return vec4f(rgb, 1.0);
}

@fragment
fn plain(corner: Corner) -> @location(0) vec4f {
    return to_target(sample(luma, corner.at), corner.at);
}

// Below half size one bilinear sample skips texels, and fine detail shimmers. Four cover them.
@fragment
fn shrunk(corner: Corner) -> @location(0) vec4f {
    let diagonal = picture.spread;
    let other = vec2f(diagonal.x, -diagonal.y);
    let y = sample(luma, corner.at + diagonal) + sample(luma, corner.at - diagonal)
        + sample(luma, corner.at + other) + sample(luma, corner.at - other);
    return to_target(y / 4.0, corner.at);
}

// A scene's picture is RGB already, and is bound as the first plane.
@fragment
fn drawn(corner: Corner) -> @location(0) vec4f {
    return encoded(textureSampleLevel(luma, bilinear, corner.at, 0.0).rgb);
}
