// The seed over the backdrop, with its light, shadow, ripples, sparks and splash. None of it may
// change a sample whose ray passes further than REACH from the seed, or SPLASH_REACH from the splash.

// `resolve` has the finished samples in the first.
@group(1) @binding(0) var backdrop: texture_2d<f32>;
@group(1) @binding(1) var surfaces: texture_2d<f32>;
@group(1) @binding(2) var normals: texture_2d<f32>;

const SPARKS = 28u;
// A true roll would strobe at 30 frames a second.
const ROLL = 0.36;

// Slope and foam. Rings crowd ahead of the seed and trail far behind it, as round a boat.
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

// A ribbed husk, with light in its seams. Its roll is worked out from where it is.
fn husk(normal: vec3f, toward_eye: vec3f) -> vec3f {
    let roll = seed.position.z / RADIUS * ROLL;
    let lean = seed.position.x / RADIUS * ROLL * 0.5;
    let leant = vec3f(normal.x * cos(lean) - normal.y * sin(lean), normal.x * sin(lean) + normal.y * cos(lean), normal.z);
    let own = vec3f(leant.x, leant.y * cos(roll) + leant.z * sin(roll), leant.z * cos(roll) - leant.y * sin(roll));
    // Seven ribs wind from pole to pole.
    let round = own.xz / max(length(own.xz), 0.001);
    let rib = abs(fract(atan2(round.y, round.x) / TAU * 7.0 + own.y * 0.9) - 0.5) * length(own.xz);
    let veins = noise3(own * 4.5).w;
    let seam = ease(0.3, 0.24, rib + 0.22 * (veins - 0.5) + 0.1 * own.y * own.y) * (1.0 - 0.4 * seed.crashed);
    let facing = saturate(dot(normal, toward_eye));
    let sun = sun_at(seed.position + SUN * RADIUS);
    let daylight = SKYLIGHT * (0.7 + 0.3 * normal.y) * (1.0 - 0.7 * in_cave(seed.position)) + SUNLIGHT * sun * saturate(dot(normal, SUN));
    let shell = vec3f(0.3, 0.2, 0.06) * daylight * (0.4 + veins) + seed_colour() * (0.12 + 1.6 * ease(0.4, 0.0, facing));
    let core = seed_colour() * (1.3 + 2.0 * veins) + (seed_colour() + 0.55) * 6.0 * facing * facing * facing * ease(0.25, 0.0, rib);
    return mix(shell, core / view.exposure, seam);
}

struct Finished {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn shade(@builtin(position) sample: vec4f) -> Finished {
    let texel = vec2i(sample.xy);
    let ray = ray_through(sample.xy / view.size);
    let stored = textureLoad(backdrop, texel, 0);
    var depth = min(abs(stored.w), FAR);
    let point = view.eye + ray * depth;
    let to_seed = seed.position - point;
    let distance = length(to_seed);
    let near = ease(REACH, 0.6 * REACH, distance);
    var light = stored.xyz;

    if stored.w < 0.0 {
        let ripple = ripples(point);
        let bent = textureLoad(backdrop, clamp(texel + vec2i(ripple.xy * 0.045 / footprint(depth)), vec2i(0), vec2i(view.size) - 1), 0);
        light = select(light, bent.xyz, bent.w < 0.0) * (1.0 + 0.3 * ripple.y);
        light = mix(light, vec3f(0.8, 1.0, 1.05) + light * 0.6, saturate(ripple.z) * 0.7) + seed_light(point) * 0.14;
    } else {
        let surface = textureLoad(surfaces, texel, 0);
        let facing = saturate(dot(textureLoad(normals, texel, 0).xyz * 2.0 - 1.0, to_seed) / distance);
        let along_sun = dot(to_seed, SUN);
        let shadow = ease(1.3 * RADIUS, 0.6 * RADIUS, length(to_seed - SUN * along_sun)) * ease(0.0, 0.1, along_sun);
        light *= (1.0 - 0.9 * surface.w * shadow * near) * (1.0 - 0.75 * ease(2.2 * RADIUS, RADIUS, distance));
        light += (surface.xyz * surface.xyz * 0.7 + 0.16 * saturate(surface.x * 9.0)) * seed_light(point) * (0.25 + 0.75 * facing);
    }

    let direction = normalize(ray);
    let closest = dot(seed.position - view.eye, direction);
    let miss = length(view.eye + direction * closest - seed.position);
    let entry = (closest - sqrt(max(RADIUS * RADIUS - miss * miss, 0.0))) / length(ray);
    let is_ahead = closest > 0.0;
    let unhidden = ease(-0.5, 0.3, depth - entry) * 0.8 + 0.2;
    if is_ahead && miss < RADIUS && entry < depth {
        light = husk((view.eye + ray * entry - seed.position) / RADIUS, -direction);
        depth = entry;
    } else if is_ahead {
        let halo = ease(0.8 * REACH, 0.0, miss);
        light += seed_colour() * halo * halo * unhidden * (0.045 + 0.06 * seed.crashed) / (miss * miss + 0.02) / view.exposure;
    }
    let clip = view.clip_from_world * vec4f(view.eye + ray * depth, 1.0);
    return Finished(vec4f(develop(light, sample.xy), 1.0), saturate(clip.z / clip.w));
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
    var radius = mix(0.034 * (1.0 - age) * (1.0 + seed.wetness), 0.06, seed.crashed);
    var colour = vec4f(mix(seed_colour() * 0.6 + 0.5, vec3f(0.95), seed.wetness), 0.5);
    if number >= SPARKS {
        let angle = chance.x * TAU;
        let time = max(seed.splash_timer - 0.1 * chance.w * chance.w, 0.0);
        let outward = (0.3 + (0.9 + 1.5 * chance.y) * time) * vec2f(cos(angle), sin(angle));
        let height = (1.8 + 3.2 * chance.z * (0.75 + 0.25 * sin(angle * 7.0))) * time - 6.0 * time * time;
        point = seed.splash + vec3f(outward.x, height, outward.y * 0.8);
        let is_mist = number % 7u == 0u;
        let left = ease(SPLASH_SECONDS, 0.6 * SPLASH_SECONDS, seed.splash_timer) * ease(0.0, 0.02, time) * ease(-0.15, 0.0, height);
        radius = select(0.02 + 0.04 * chance.w, 0.3, is_mist) * left;
        colour = vec4f(0.9, 0.98, 1.0, 1.0) * select(0.9, 0.2, is_mist);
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
