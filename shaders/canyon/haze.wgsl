// Light in the air: shafts of sun, haze, and soft puffs.

// The `shafts` pass reads only `rock_depths`.
@group(1) @binding(0) var lit_scene: texture_2d<f32>;
@group(1) @binding(1) var shaft_map: texture_2d<f32>;
@group(1) @binding(2) var rock_depths: texture_2d<f32>;

const SHAFT_STEP = 4.0;
const SHAFT_RANGE = 42.0;

// Walks the ray through the shadow map. Gives the root of the sunlit dust, and the share of open air.
@fragment
fn shafts(@builtin(position) sample: vec4f) -> @location(0) vec4f {
    let place = sample.xy / ceil(view.size / SHAFT_STEP);
    let ray = ray_through(place);
    let depth = textureLoad(rock_depths, vec2i(place * view.size), 0).x;
    let steps = select(6, 20, FINE);
    let stride = max(min(depth, SHAFT_RANGE) - 2.0, 0.0) / f32(steps);
    let dither = fract(dot(floor(sample.xy), vec2f(0.5, 0.25)) + 0.125);
    var sunlit = 0.0;
    var open = 0.0;
    for (var step = 0; step < steps; step++) {
        let reached = 2.0 + stride * (f32(step) + dither);
        let point = view.eye + ray * reached;
        let cave = in_cave(point) * ease(7.0, 5.0, point.y + point.z * view.slope);
        // The cave's dust thins toward its exit, where the sun floods in and would wash out the picture.
        let dust = 9.0 * cave * ease(view.cave.y - 4.0, view.cave.y - 9.0, -point.z);
        sunlit += sun_at(point) * (saturate(reached - CLEAR_DEPTH) + dust);
        open += 1.0 - cave;
    }
    return vec4f(sqrt(sunlit * stride / 110.0), open / f32(steps), 0.0, 0.0);
}

@fragment
fn shade(@builtin(position) sample: vec4f) -> @location(0) vec4f {
    let place = sample.xy / view.size;
    let lit = textureLoad(lit_scene, vec2i(sample.xy), 0);
    let shafts = textureSampleLevel(shaft_map, bilinear, place, 0.0).xy;
    // The sky has its own haze.
    let light = select(through_haze(lit.xyz, ray_through(place), lit.w, shafts), lit.xyz, lit.w > FAR);
    return vec4f(light, lit.w);
}

struct Puff {
    @builtin(position) position: vec4f,
    @location(0) corner: vec2f,
    @location(1) colour: vec4f,
    @location(2) radius: f32,
    @location(3) point: vec3f,
}

@vertex
fn place_puff(@builtin(vertex_index) index: u32, @location(0) ball: vec4f, @location(1) colour: vec4f) -> Puff {
    let corner = square_corner(index);
    let point = ball.xyz + (normalize(view.right) * corner.x + normalize(view.up) * corner.y) * ball.w;
    return Puff(view.clip_from_world * vec4f(point, 1.0), corner, colour, ball.w, point);
}

@fragment
fn puff(puff: Puff) -> @location(0) vec4f {
    let depth = 1.0 / puff.position.w;
    let gap = textureLoad(lit_scene, vec2i(puff.position.xy), 0).w - depth;
    // A puff of light alone is a smooth halo. A puff that hides things is mist, and is torn into wisps.
    let drift = (puff.point.xy + puff.point.z) * vec2f(0.7, 1.7) - vec2f(0.2, 0.9) * view.time;
    let wisps = (noise2(drift).z * 0.65 + noise2(drift * 2.7).z * 0.35) * saturate(puff.colour.w * 40.0);
    let body = saturate(1.0 - dot(puff.corner, puff.corner)) * (1.0 - 0.6 * ease(0.1, 0.9, wisps));
    // A puff fades where it meets a surface, and as the camera passes through it.
    return puff.colour * body * body * saturate(gap / puff.radius) * ease(1.0, 3.0, depth);
}
