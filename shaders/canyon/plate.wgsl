// Makes the plate and its depth from the backdrop's samples.

@group(1) @binding(0) var backdrop: texture_2d<f32>;
@group(1) @binding(1) var hiding: texture_2d<f32>;

// Depths are rounded up to this many metres, which makes them cheap to store.
const DEPTH_STEP = 0.25;

struct Plate {
    @location(0) plate: vec4f,
    @location(1) picture: vec4f,
    @location(2) depth: f32,
}

// The corners are darkened. A pixel hides a thing only if half of its samples do.
@fragment
fn plate(@builtin(position) pixel: vec4f) -> Plate {
    let side = i32(view.samples);
    let corner = pixel.xy * view.samples / view.size - 0.5;
    var sum = vec3f(0.0);
    var nearest = 2.0 * FAR;
    var second = nearest;
    for (var sample = 0; sample < side * side; sample++) {
        let texel = vec2i(pixel.xy) * side + vec2i(sample & 1, sample >> 1u);
        sum += develop(textureLoad(backdrop, texel, 0).xyz * (1.0 - 0.7 * dot(corner, corner)));
        let depth = textureLoad(hiding, texel, 0).x;
        second = min(second, max(nearest, depth));
        nearest = min(nearest, depth);
    }
    let colour = vec4f(sum / f32(side * side), 1.0);
    return Plate(colour, colour, ceil(select(second, nearest, side == 1) / DEPTH_STEP) * DEPTH_STEP);
}
