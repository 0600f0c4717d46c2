// Puts a whole picture together from its layers, by the formula that a player uses.

@group(1) @binding(0) var plate: texture_2d<f32>;
@group(1) @binding(1) var figure: texture_2d<f32>;
@group(1) @binding(2) var depths: texture_2d<f32>;

const BLACK = 8.0 / 255.0;

// Returns the gain of the seed's glow and shadow on the ground, in stops. It depends on nothing that varies across
// the track, because a few lights must serve for every place there.
fn light_at(place: vec2f, sun: f32) -> vec3f {
    let offset = to_ground(place);
    let distance = length(offset);
    let glow = ease(REACH, 0.3, distance) / (0.7 + 2.0 * distance * distance);
    let along_sun = -dot(offset, SUN);
    let shadow = ease(1.5 * RADIUS, 0.5 * RADIUS, length(offset + SUN * along_sun)) * ease(0.0, 0.2, along_sun) * ease(REACH, 0.6 * REACH, distance);
    let contact = ease(1.7 * RADIUS, RADIUS, distance);
    // The ground has little blue, so it takes most gain in that to show the seed's colour.
    let tint = seed_colour() * vec3f(1.0, 1.1, 1.7) * (mix(0.9, 0.4, sun) + 0.5 * in_cave(seed.position));
    return (tint * glow - 0.4 * sun * shadow - 0.4 * contact) * seed.has_ground;
}

// Midway between four samples, one bilinear read is their mean.
fn figure_at(pixel: vec2f) -> vec4f {
    return textureSampleLevel(figure, bilinear, pixel * view.samples / view.size, 0.0);
}

@fragment
fn compose(around: Surroundings) -> @location(0) vec4f {
    let pixel = around.sample.xy;
    let gain = exp2(light_at(pixel * view.samples / view.size, around.sun));
    let lit = saturate((textureLoad(plate, vec2i(pixel), 0).xyz + BLACK) * gain - BLACK);
    let is_seen = textureLoad(depths, vec2i(pixel), 0).x > dot(seed.position - view.eye, view.forward);
    let seen = figure_at(pixel) * f32(is_seen);
    return vec4f(lit * (1.0 - seen.w) + seen.xyz, 1.0);
}

// Gives the figure alone, with straight alpha.
@fragment
fn figure_alone(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let premultiplied = figure_at(pixel.xy);
    return vec4f(premultiplied.xyz / max(premultiplied.w, 1e-4), premultiplied.w);
}
