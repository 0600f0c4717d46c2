// What every pass of the canyon shares. src/demo/canyon/scene/pipelines.rs puts the constants before it.

struct View {
    clip_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    eye: vec3f,
    time: f32,
    forward: vec3f,
    exposure: f32,
    // `right` and `up` lead from the picture's middle to its edges, at a depth of one.
    right: vec3f,
    bridge_timer: f32,
    up: vec3f,
    gust_timer: f32,
    // The picture's size, in samples.
    size: vec2f,
    // Where the cave begins and ends, along the canyon.
    cave: vec2f,
    finale: f32,
    // The floor's y at one metre along.
    slope: f32,
    // The seed's distance along the canyon.
    along: f32,
    // The samples for each pixel, across and down.
    samples: f32,
}

struct Seed {
    position: vec3f,
    crashed: f32,
    velocity: vec3f,
    // The y of the ground or the water under the seed.
    ground: f32,
    splash: vec3f,
    splash_timer: f32,
    // How much water and grass the seed touches, on its left and on its right.
    wetness: vec2f,
    grass: vec2f,
    // This is 0 over a chasm, and 1 over ground.
    has_ground: f32,
}

// Colour and light are stored as square roots, and the normal from 0 to 1.
struct Vertex {
    @location(0) position: vec3f,
    // For a plant, the point that it grows from. For a waterfall, the share across, the share down and the
    // metres fallen.
    @location(1) root: vec3f,
    // The fourth number is the cover of plants on rock, or how well light shines through a plant.
    @location(2) normal: vec4f,
    // The fourth number is how dark rock is.
    @location(3) light: vec4f,
    // For a plant, its colour and glow. For water, the foam of rapids and of a waterfall.
    @location(4) colour: vec4f,
    // For a plant, its kind of motion, how far it bends, its phase, and when it grows. Grass has its blade's height
    // in place of the last.
    @location(5) motion: vec4f,
}

struct Lit {
    // The light, and then the depth, which later passes make negative on water.
    @location(0) light: vec4f,
    // The depth past which the surface hides the seed and the sprites. The least that is drawn is kept.
    @location(1) hiding: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> seed: Seed;
@group(0) @binding(2) var shadows: texture_depth_2d;
@group(0) @binding(3) var comparing: sampler_comparison;
@group(0) @binding(4) var bilinear: sampler;

const TAU = 6.2831853;
const SEED_LIGHT = vec3f(0.22, 1.0, 0.78);
const SPENT_LIGHT = vec3f(1.0, 0.16, 0.08);
// The seed and the sprites are flat, but show glows and ripples on the ground in front of themselves. So the
// ground hides only what is this many metres behind it.
const GROUND_SLACK = 6.0;

// Returns one corner of a triangle that covers the picture.
fn picture_corner(index: u32) -> vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 1.0, 1.0);
}

@vertex
fn whole_picture(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return picture_corner(index);
}

// Returns one of the six corners of the two triangles of a square from -1 to 1.
fn square_corner(index: u32) -> vec2f {
    return vec2f(f32((0x32u >> index) & 1u), f32((0x2cu >> index) & 1u)) * 2.0 - 1.0;
}

// Returns the ray from the eye to a depth of one, through a place in the picture from 0 to 1.
fn ray_through(place: vec2f) -> vec3f {
    return view.forward + view.right * (place.x * 2.0 - 1.0) + view.up * (1.0 - place.y * 2.0);
}

fn place_in_picture(point: vec3f) -> vec2f {
    let clip = view.clip_from_world * vec4f(point, 1.0);
    return clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
}

// The width of a sample, in metres.
fn footprint(depth: f32) -> f32 {
    return depth * 2.0 * length(view.up) / view.size.y;
}

// This eases as smoothstep does, but its first edge may lie above its second.
fn ease(start: f32, end: f32, value: f32) -> f32 {
    let share = saturate((value - start) / (end - start));
    return share * share * (3.0 - 2.0 * share);
}

fn unpack_light(light: vec3f) -> vec3f {
    return 2.0 * light * light;
}

fn sun_at(point: vec3f) -> f32 {
    let at = (view.shadow_from_world * vec4f(point, 1.0)).xyz;
    return textureSampleCompareLevel(shadows, comparing, at.xy * vec2f(0.5, -0.5) + 0.5, at.z - select(0.005, 0.0012, FINE));
}

// The four samples of a pixel each take a different part of the sun's disc, so they add up with no noise.
fn soft_sun_at(point: vec3f, normal: vec3f, sample: vec2f) -> f32 {
    let lifted = point + normal * select(0.3, 0.13, FINE);
    if !FINE {
        return sun_at(lifted);
    }
    let first = normalize(cross(normal, vec3f(0.6, 0.1, 0.8)));
    let second = cross(normal, first);
    let turn = select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), (u32(sample.x) & 1u) == 1u) * select(1.0, -1.0, (u32(sample.y) & 1u) == 1u);
    let one = first * turn.x + second * turn.y;
    let other = second * turn.x - first * turn.y;
    return (sun_at(lifted + one * 0.07) + sun_at(lifted - one * 0.11 + other * 0.11) + sun_at(lifted - other * 0.2 - one * 0.07)) / 3.0;
}

fn seed_colour() -> vec3f {
    return mix(SEED_LIGHT, SPENT_LIGHT, seed.crashed);
}

// Returns the share of sunlight a little above the ground, averaged along a stretch of the canyon near the seed.
fn sun_around(x: f32, half_width: f32) -> f32 {
    var sum = 0.0;
    for (var tap = 0; tap < 28; tap++) {
        let across = (f32(tap % 7) / 3.0 - 1.0) * half_width;
        let along = f32(tap) / 10.0 - 1.35;
        sum += sun_at(vec3f(x + across, (view.along + along) * view.slope + 0.9, -view.along - along));
    }
    return sum / 28.0;
}

struct Surroundings {
    @builtin(position) sample: vec4f,
    // The share of sunlight on the whole track.
    @location(0) sun: f32,
}

@vertex
fn around_seed(@builtin(vertex_index) index: u32) -> Surroundings {
    return Surroundings(picture_corner(index), sun_around(view.eye.x, 3.0));
}

// Returns the way from the seed to the ground that a place in the picture shows. The ground is taken for a plane,
// so that what the seed does to it has the same shape wherever the seed is.
fn to_ground(place: vec2f) -> vec3f {
    let normal = vec3f(0.0, 1.0, view.slope);
    let ray = ray_through(place);
    let below = vec3f(seed.position.x, seed.ground, seed.position.z);
    return view.eye + ray * dot(below - view.eye, normal) / min(dot(ray, normal), -1e-3) - seed.position;
}

// Turns light into the picture's sRGB values.
fn develop(light: vec3f) -> vec3f {
    let exposed = light * view.exposure * 0.55;
    let curved = exposed * (2.51 * exposed + 0.06) / (exposed * (2.43 * exposed + 0.59) + 0.14);
    let root = sqrt(saturate(curved));
    // This is within 2% of the sRGB curve, and far cheaper than a power.
    return root * (1.13 - 0.13 * root);
}
