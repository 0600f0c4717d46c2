// The seed over the backdrop, with its light, shadow, ripples, sparks and splash. None of it may
// change a sample whose ray passes further than REACH from the seed, or SPLASH_REACH from the splash.

// The `resolve` pass binds the finished samples as `backdrop`.
@group(1) @binding(0) var backdrop: texture_2d<f32>;
@group(1) @binding(1) var surfaces: texture_2d<f32>;

const SPARKS = 28u;
// The seed spins at this share of a true roll, which would strobe at 30 frames a second.
const ROLL = 0.36;

// Returns the slope and foam of the seed's ripples. Rings crowd ahead of the seed and trail far behind it, as
// round a boat.
fn ripples(point: vec3f) -> vec3f {
    let offset = (point - seed.position).xz;
    let speed = length(seed.velocity.xz);
    let heading = seed.velocity.xz / max(speed, 0.01);
    let ahead = dot(offset, heading);
    let wake = length(offset) + ahead * 0.62 * saturate(speed / 6.0);
    let strength = seed.wetness * ease(REACH, 0.5 * REACH, distance(point, seed.position)) * ease(1.0, 0.25, wake);
    let wave = sin(wake * 27.0 + seed.position.z * 2.0);
    var sum = vec3f(offset / (length(offset) + 0.01) * wave, ease(0.3, 1.0, wave) * 0.55 + ease(0.4, 0.15, wake)) * strength;

    let outward = (point - seed.splash).xz;
    let behind_front = 0.6 + 2.6 * seed.splash_timer - length(outward);
    let rings = ease(0.0, 0.2, behind_front) * ease(SPLASH_REACH, 0.6 * SPLASH_REACH, distance(point, seed.splash))
        * ease(0.0, 0.02, seed.splash_timer) * ease(SPLASH_SECONDS, 0.3 * SPLASH_SECONDS, seed.splash_timer);
    let ring = sin(behind_front * 13.0);
    return sum + vec3f(outward / (length(outward) + 0.01) * ring, ease(0.2, 1.0, ring) * 0.8) * rings;
}

struct Finished {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn finished(light: vec3f, sample: vec2f, point: vec3f) -> Finished {
    let clip = view.clip_from_world * vec4f(point, 1.0);
    return Finished(vec4f(develop(light, sample), 1.0), saturate(clip.z / clip.w));
}

fn point_at(sample: vec2f, stored: vec4f) -> vec3f {
    return view.eye + ray_through(sample / view.size) * min(abs(stored.w), FAR);
}

// A software renderer takes both sides of every branch, so each case has an entry point of its own.
@fragment
fn bare(@builtin(position) sample: vec4f) -> Finished {
    let stored = textureLoad(backdrop, vec2i(sample.xy), 0);
    return finished(stored.xyz, sample.xy, point_at(sample.xy, stored));
}

fn lit_by_seed(texel: vec2i, stored: vec4f, point: vec3f) -> vec3f {
    let to_seed = seed.position - point;
    let distance = length(to_seed);
    let surface = select(textureLoad(surfaces, texel, 0), vec4f(0.12, 0.12, 0.12, 0.0), stored.w < 0.0);
    let along_sun = dot(to_seed, SUN);
    let shadow = ease(1.3 * RADIUS, 0.6 * RADIUS, length(to_seed - SUN * along_sun)) * ease(0.0, 0.1, along_sun) * ease(REACH, 0.6 * REACH, distance);
    let shaded = stored.xyz * (1.0 - 0.9 * surface.w * shadow) * (1.0 - 0.6 * ease(2.2 * RADIUS, RADIUS, distance));
    let colour = surface.xyz * surface.xyz * 0.8 + 0.12 * saturate(surface.x * 9.0);
    let direction = normalize(point - view.eye);
    let closest = dot(seed.position - view.eye, direction);
    let miss = length(view.eye + direction * closest - seed.position);
    let unhidden = ease(-0.5, 0.3, length(point - view.eye) - closest) * 0.8 + 0.2;
    let halo = ease(0.8 * REACH, 0.0, miss);
    let glow = seed_colour() * halo * halo * unhidden * (0.05 + 0.08 * seed.crashed) / (miss * miss + 0.02) / view.exposure;
    return shaded + colour * seed_light(point) * (0.25 + 0.75 * saturate(to_seed.y / distance)) + glow;
}

@fragment
fn dry(@builtin(position) sample: vec4f) -> Finished {
    let stored = textureLoad(backdrop, vec2i(sample.xy), 0);
    let point = point_at(sample.xy, stored);
    return finished(lit_by_seed(vec2i(sample.xy), stored, point), sample.xy, point);
}

@fragment
fn wet(@builtin(position) sample: vec4f) -> Finished {
    let texel = vec2i(sample.xy);
    let stored = textureLoad(backdrop, texel, 0);
    let point = point_at(sample.xy, stored);
    let ripple = ripples(point) * f32(stored.w < 0.0);
    let shift = vec2i(ripple.xy * 0.045 / footprint(abs(stored.w)));
    let bent = textureLoad(backdrop, clamp(texel + shift, vec2i(0), vec2i(view.size) - 1), 0);
    var light = select(stored.xyz, bent.xyz, bent.w < 0.0) * (1.0 + 0.4 * ripple.y);
    light = mix(light, vec3f(0.6, 0.85, 0.9) + light * 0.9, saturate(ripple.z) * 0.7);
    return finished(lit_by_seed(texel, vec4f(light, stored.w), point), sample.xy, point);
}

@vertex
fn place_husk(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let corner = square_corner(index) * 1.3 * RADIUS;
    let toward = normalize(seed.position - view.eye);
    let right = normalize(cross(toward, view.up));
    return view.clip_from_world * vec4f(seed.position + right * corner.x + cross(right, toward) * corner.y, 1.0);
}

// Returns how much of the husk's lace lies in a direction from the seed's middle. The seed's position gives its
// roll.
fn lace(normal: vec3f) -> f32 {
    let roll = seed.position.z / RADIUS * ROLL;
    let lean = seed.position.x / RADIUS * ROLL * 0.5;
    let leant = vec3f(normal.x * cos(lean) - normal.y * sin(lean), normal.x * sin(lean) + normal.y * cos(lean), normal.z);
    let own = vec3f(leant.x, leant.y * cos(roll) + leant.z * sin(roll), leant.z * cos(roll) - leant.y * sin(roll));
    // Five ribs run from pole to pole, with veins between them.
    let girth = length(own.xz);
    let rib = abs(fract(atan2(own.z, own.x + 1e-5) / TAU * 5.0 + own.y * 0.25) - 0.5) * girth;
    let vein = abs(fract(own.y * 2.2 + rib * 2.6 + noise3(own * 3.0).w * 0.5) - 0.5);
    return max(max(ease(0.075, 0.04, rib), 0.9 * ease(0.13, 0.07, vein)), ease(0.26, 0.2, girth));
}

// The seed is a cage of golden lace, like a dried lantern fruit's, round a core of light.
@fragment
fn husk(@builtin(position) sample: vec4f) -> Finished {
    let direction = normalize(ray_through(sample.xy / view.size));
    let closest = view.eye + direction * dot(seed.position - view.eye, direction);
    let miss = distance(closest, seed.position) / RADIUS;
    if miss > 1.0 {
        discard;
    }
    let facing = sqrt(1.0 - miss * miss);
    let point = closest - direction * facing * RADIUS;
    let normal = (point - seed.position) / RADIUS;
    let daylight = SKYLIGHT * (1.0 - 0.6 * in_cave(seed.position)) + SUNLIGHT * sun_at(seed.position + SUN * RADIUS) * saturate(dot(normal, SUN) + 0.2);
    let core = ease(0.85, 0.1, miss);
    let inner = seed_colour() * (1.7 + 5.0 * core) + 7.0 * core * core * (1.0 - 0.95 * seed.crashed);
    let gold = vec3f(0.42, 0.2, 0.025) * (daylight * 0.45 + 0.75 + 4.0 * core * core) * (1.0 - 0.8 * seed.crashed);
    return finished(mix(inner / view.exposure, gold, max(lace(normal), 0.97 * ease(0.86, 0.97, miss))), sample.xy, point);
}

struct Spark {
    @builtin(position) position: vec4f,
    @location(0) corner: vec2f,
    @location(1) colour: vec4f,
}

// Sparks trail the seed, turn to spray in water, and burst from it in a crash. The rest are the splash.
@vertex
fn place_spark(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> Spark {
    let chance = random(number);
    let heading = normalize(chance.xyz - 0.5 + vec3f(0.0, 0.001, 0.0));
    let age = fract(chance.w - seed.position.z * 0.45);
    let speed = length(seed.velocity);
    let trail = -seed.velocity / max(speed, 10.0) * age * 1.15 + vec3f(0.0, age * (0.15 + 0.5 * seed.wetness * (1.0 - age)), 0.0);
    var point = seed.position + mix(heading * (RADIUS + 0.1 * age) + trail, heading * (0.45 + chance.w), seed.crashed);
    var radius = mix(0.028 * (1.0 - age) * (1.0 + seed.wetness), 0.06, seed.crashed);
    var colour = vec4f(mix(seed_colour() * 0.6 + 0.5, vec3f(0.95), seed.wetness), 0.5);
    if number >= SPARKS {
        let angle = chance.x * TAU;
        let time = max(seed.splash_timer - 0.1 * chance.w * chance.w, 0.0);
        let outward = (0.45 + (1.0 + 1.4 * chance.y) * time) * vec2f(cos(angle), sin(angle));
        let height = (2.2 + 3.4 * chance.z * (0.75 + 0.25 * sin(angle * 7.0))) * time - 6.0 * time * time;
        point = seed.splash + vec3f(outward.x, height, outward.y * 0.8);
        let is_mist = number % 7u == 0u;
        let left = ease(SPLASH_SECONDS, 0.6 * SPLASH_SECONDS, seed.splash_timer) * ease(0.0, 0.02, time) * ease(-0.15, 0.0, height);
        radius = select(0.018 + 0.035 * chance.w, 0.26, is_mist) * left;
        colour = vec4f(0.9, 0.98, 1.0, 1.0) * select(0.85, 0.1, is_mist);
    }
    let corner = square_corner(index);
    point += (normalize(view.right) * corner.x + normalize(view.up) * corner.y) * radius;
    return Spark(view.clip_from_world * vec4f(point, 1.0), corner, colour);
}

@fragment
fn spark(spark: Spark) -> @location(0) vec4f {
    return spark.colour * saturate(1.0 - dot(spark.corner, spark.corner));
}

// Midway between four samples, one bilinear read is their mean.
@fragment
fn resolve(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureSampleLevel(backdrop, bilinear, pixel.xy * 2.0 / view.size, 0.0);
}
