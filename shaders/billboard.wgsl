// Draws a figure or a sprite over the picture, as src/codec/layers/billboard.rs does. The target holds sRGB values,
// and the blend is that of premultiplied alpha.

// Each rectangle is its left, top, right and bottom.
struct Billboard {
    // The pixels that the billboard covers, in shares of the viewport.
    @location(0) on_screen: vec4f,
    // The same rectangle in the image's texels, and in the depth's.
    @location(1) in_image: vec4f,
    @location(2) in_depth: vec4f,
    // The size of the image, and then of the depth. Each may fill only a part of its texture.
    @location(3) sizes: vec4f,
    // The least value of the depth that does not hide the billboard, and then 1 if pixels are blended.
    @location(4) settings: vec2f,
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) in_image: vec2f,
    @location(1) in_depth: vec2f,
    @location(2) sizes: vec4f,
    @location(3) settings: vec2f,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(0) var depth: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32, billboard: Billboard) -> Corner {
    let is_far = vec2u(index & 1u, index >> 1u) == vec2u(1u);
    let at = select(billboard.on_screen.xy, billboard.on_screen.zw, is_far);
    return Corner(
        vec4f(at.x * 2.0 - 1.0, 1.0 - at.y * 2.0, 0.0, 1.0),
        select(billboard.in_image.xy, billboard.in_image.zw, is_far),
        select(billboard.in_depth.xy, billboard.in_depth.zw, is_far),
        billboard.sizes,
        billboard.settings,
    );
}

// The four texels around a place, and the shares of the right and the lower ones.
struct Taps {
    low: vec2u,
    high: vec2u,
    share: vec2f,
}

fn taps(at: vec2f, size: vec2f, is_smooth: bool) -> Taps {
    let place = clamp(select(floor(at), at - 0.5, is_smooth), vec2f(0.0), round(size) - 1.0);
    return Taps(vec2u(place), vec2u(ceil(place)), fract(place));
}

fn colour(corner: Corner) -> vec4f {
    let near = taps(corner.in_image, corner.sizes.xy, corner.settings.y > 0.5);
    let top = mix(textureLoad(image, near.low, 0), textureLoad(image, vec2u(near.high.x, near.low.y), 0), near.share.x);
    let bottom = mix(textureLoad(image, vec2u(near.low.x, near.high.y), 0), textureLoad(image, near.high, 0), near.share.x);
    return mix(top, bottom, near.share.y);
}

// Each of four pixels of the depth either hides the billboard or does not, and their answers are mixed.
fn seen_share(corner: Corner) -> f32 {
    let near = taps(corner.in_depth, corner.sizes.zw, corner.settings.y > 0.5);
    let values = vec4f(
        textureLoad(depth, near.low, 0).r,
        textureLoad(depth, vec2u(near.low.x, near.high.y), 0).r,
        textureLoad(depth, vec2u(near.high.x, near.low.y), 0).r,
        textureLoad(depth, near.high, 0).r,
    );
    let seen = step(vec4f(corner.settings.x), values);
    let column = mix(seen.xy, seen.zw, near.share.x);
    return mix(column.x, column.y, near.share.y);
}

@fragment
fn in_front(corner: Corner) -> @location(0) vec4f {
    return colour(corner);
}

@fragment
fn among_scenery(corner: Corner) -> @location(0) vec4f {
    return colour(corner) * seen_share(corner);
}
