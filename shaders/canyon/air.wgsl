// The sky's colour, and the haze between the eye and all else.

// Haze begins past the seed, so that what is drawn with the seed needs none.
const CLEAR_DEPTH = 8.5;

// How strongly the air sends sunlight on toward the eye.
fn glare(direction: vec3f) -> f32 {
    let toward = dot(direction, SUN) * 0.5 + 0.5;
    let squared = toward * toward;
    return squared * squared * (0.35 + 0.65 * squared * squared * squared);
}

fn horizon(direction: vec3f) -> vec3f {
    return mix(vec3f(0.66, 0.62, 0.9), vec3f(3.0, 1.75, 0.8), glare(direction));
}

fn clear_sky(direction: vec3f) -> vec3f {
    let zenith = mix(vec3f(0.05, 0.22, 0.75), vec3f(0.16, 0.5, 1.1), glare(direction) * glare(direction));
    let low = 1.0 - saturate(direction.y * 2.1);
    let off_sun = 1.0 - dot(direction, SUN);
    return mix(zenith, horizon(direction), low * low * low) + SUNLIGHT * 0.0022 / (off_sun + 0.0005);
}

fn in_cave(point: vec3f) -> f32 {
    return ease(view.cave.x - 1.0, view.cave.x + 3.0, -point.z) * ease(view.cave.y + 1.0, view.cave.y - 3.0, -point.z);
}

// `shafts` holds the sunlit and the open share of the air along the ray.
fn through_haze(light: vec3f, ray: vec3f, depth: f32, shafts: vec2f) -> vec3f {
    let direction = normalize(ray);
    let distance = max(depth - CLEAR_DEPTH, 0.0) * length(ray);
    let point = view.eye + ray * depth;
    // Mist lies in the chasms and the valley.
    let sunken = max(-point.z * view.slope - 2.0 - point.y, 0.0) * saturate(distance / 4.0);
    let cover = 1.0 - exp2(-0.0045 * distance - 0.05 * sunken);
    let hazy = mix(light, horizon(direction) * mix(0.25, 0.85, shafts.y), cover);
    let beams = SUNLIGHT * shafts.x * shafts.x * (0.12 + glare(direction)) * 0.24;
    return mix(hazy, clear_sky(direction), ease(0.65 * ROCK_RANGE, 0.95 * ROCK_RANGE, depth)) + beams;
}
