// The seed's figure, in sRGB with premultiplied alpha: its halo, ripples, husk, bent grass, sparks and splash. None of
// it may change a sample whose ray passes further than REACH from the seed, or SPLASH_REACH from the splash.
//
// One figure serves for a stretch of the track's width. So it reads nothing of the backdrop, and changes only slowly
// as the seed moves sideways.

// The seed spins at this share of a true roll, which would strobe at 30 frames a second.
const ROLL = 0.36;
const HALO = 0.8;
const FOAM = vec3f(0.86, 0.98, 1.0);

fn over(under: vec4f, colour: vec3f, alpha: f32) -> vec4f {
    return mix(under, vec4f(colour, 1.0), saturate(alpha));
}

// Blends a left and a right value, at some metres to the right of the seed.
fn beside(sides: vec2f, x: f32) -> f32 {
    return mix(sides.x, sides.y, saturate(0.5 + x));
}

// Returns the point at an offset from another, in a plane that faces the camera.
fn on_billboard(centre: vec3f, offset: vec2f) -> vec3f {
    return centre + normalize(view.right) * offset.x + normalize(view.up) * offset.y;
}

// The wake leans less than the seed steers, since states that steer either way share a figure.
fn wake_velocity() -> vec3f {
    return seed.velocity * vec3f(0.4, 1.0, 1.0);
}

fn heading() -> vec2f {
    return normalize(wake_velocity().xz + vec2f(0.0, -0.01));
}

// This is 0 for a seed at rest, and 1 at speed.
fn pace() -> f32 {
    return saturate(length(seed.velocity.xz) / 7.0);
}

// Draws rings on the water. They crowd ahead of the seed and trail behind it, as round a boat.
fn ripples(under: vec4f, offset: vec3f) -> vec4f {
    let wake = length(offset.xz) + dot(offset.xz, heading()) * 0.55 * pace();
    let strength = beside(seed.wetness, offset.x) * ease(REACH, 0.5 * REACH, length(offset)) * ease(1.0, 0.25, wake);
    let wave = sin(wake * 27.0 + seed.position.z * 2.0);
    return over(under, FOAM, (0.55 * ease(0.0, 1.0, wave) + 0.25 * ease(0.4, 0.15, wake)) * strength);
}

fn splash_rings(under: vec4f, offset: vec3f) -> vec4f {
    let distance = length((seed.position + offset - seed.splash).xz);
    let behind_front = 0.6 + 2.6 * seed.splash_timer - distance;
    let strength = ease(0.0, 0.2, behind_front) * ease(0.8 * SPLASH_REACH, 0.4 * SPLASH_REACH, distance)
        * ease(0.0, 0.02, seed.splash_timer) * ease(SPLASH_SECONDS, 0.3 * SPLASH_SECONDS, seed.splash_timer);
    let ring = sin(behind_front * 13.0);
    return over(under, FOAM, 0.55 * ease(0.2, 1.0, ring) * strength);
}

// Draws all that is soft: the pale middle of the glow on the ground, ripples and the halo.
@fragment
fn aura(around: Surroundings) -> @location(0) vec4f {
    let place = around.sample.xy / view.size;
    let offset = to_ground(place);
    let pool = ease(1.25, 0.3, length(offset)) * seed.has_ground * (1.0 - 0.45 * beside(seed.grass + seed.wetness, 0.0));
    var sum = over(vec4f(0.0), mix(seed_colour(), vec3f(1.0), 0.72), pool * pool * (mix(0.65, 0.5, around.sun) + 0.15 * in_cave(seed.position)));
    sum = splash_rings(ripples(sum, offset), offset);

    let depth = dot(seed.position - view.eye, view.forward);
    let halo = saturate((HALO - distance(view.eye + ray_through(place) * depth, seed.position)) / (HALO - RADIUS));
    return over(sum, mix(seed_colour(), vec3f(1.0), 0.42), halo * halo * (0.45 + 0.2 * seed.crashed));
}

// A part of the figure with a colour of its own. Its corners run from -1 to 1.
struct Piece {
    @builtin(position) position: vec4f,
    @location(0) corner: vec2f,
    @location(1) colour: vec4f,
}

// The husk's colour is the share of sunlight on it.
@vertex
fn place_husk(@builtin(vertex_index) index: u32) -> Piece {
    let corner = square_corner(index);
    let point = on_billboard(seed.position, corner * 1.04 * RADIUS);
    return Piece(view.clip_from_world * vec4f(point, 1.0), corner, vec4f(sun_around(seed.position.x, 1.5)));
}

// Returns how much of the husk's lace lies in a direction from the seed's middle. The seed's progress gives its roll.
fn lace(normal: vec3f) -> f32 {
    let roll = seed.position.z / RADIUS * ROLL;
    let lean = 0.9 + 1.1 * sin(seed.position.z * 0.13);
    let leant = vec3f(normal.x * cos(lean) - normal.y * sin(lean), normal.x * sin(lean) + normal.y * cos(lean), normal.z);
    let own = vec3f(leant.x, leant.y * cos(roll) + leant.z * sin(roll), leant.z * cos(roll) - leant.y * sin(roll));
    // Five ribs run from pole to pole, with veins between them.
    let girth = length(own.xz);
    let rib = abs(fract(atan2(own.z, own.x + 1e-5) / TAU * 5.0 + own.y * 0.25) - 0.5) * girth;
    let vein = abs(fract(own.y * 2.2 + rib * 2.6 + noise3(own * 3.0).w * 0.5) - 0.5);
    return max(max(ease(0.075, 0.04, rib), 0.9 * ease(0.13, 0.07, vein)), ease(0.26, 0.2, girth));
}

struct Solid {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
}

// The seed is a cage of golden lace, like a dried lantern fruit's, round a core of light. It is always seen from
// behind and above, wherever it is in the picture.
@fragment
fn husk(husk: Piece) -> Solid {
    let miss = length(husk.corner);
    if miss > 1.0 {
        discard;
    }
    let facing = sqrt(1.0 - miss * miss);
    let normal = vec3f(husk.corner.x, 0.0, 0.0) + vec3f(0.0, 0.91, -0.41) * husk.corner.y + vec3f(0.0, 0.41, 0.91) * facing;
    let daylight = SKYLIGHT * (1.0 - 0.6 * in_cave(seed.position)) + SUNLIGHT * husk.colour.x * saturate(dot(normal, SUN) + 0.2);
    let core = ease(0.85, 0.1, miss);
    let inner = seed_colour() * (1.7 + 5.0 * core) + 7.0 * core * core * (1.0 - 0.95 * seed.crashed);
    let gold = vec3f(0.42, 0.2, 0.025) * (daylight * 0.45 + 0.75 + 4.0 * core * core) * (1.0 - 0.8 * seed.crashed);
    let colour = develop(0.94 * mix(inner / view.exposure, gold, max(lace(normal), 0.97 * ease(0.86, 0.97, miss))));
    let sunken = ease(0.0, 0.06, seed.ground - seed.position.y - normal.y * RADIUS) * beside(seed.wetness, 0.0);
    let clip = view.clip_from_world * vec4f(on_billboard(seed.position - view.forward * facing * RADIUS, husk.corner * RADIUS), 1.0);
    return Solid(vec4f(colour, 1.0) * (1.0 - 0.7 * sunken), saturate(clip.z / clip.w));
}

@fragment
fn husk_depth(husk: Piece) -> @location(0) vec4f {
    return vec4f(select(2.0 * FAR, 1.0 / husk.position.w, length(husk.corner) < 1.0));
}

// The plate's grass cannot know where the seed is, so the figure brings blades of its own. They stay rooted as the
// seed passes, lean away from it, and lie flat behind it. Each is two quadrilaterals.
@vertex
fn place_blade(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> Piece {
    let chance = random(number + 1000u);
    let age = fract(chance.w - seed.position.z / 1.3);
    let behind = age * 1.3 - 0.25;
    let aside = (chance.x - 0.5) * 0.8;
    let right = vec2f(-heading().y, heading().x);
    let root = right * aside - heading() * behind;
    let size = ease(0.0, 0.3, beside(seed.grass, aside) * 1.1 - 0.25 - chance.z) * ease(0.45 + 0.6 * pace(), 0.25 + 0.5 * pace(), behind);
    let corner = square_corner(index % 6u);
    let share = (f32(index / 6u) + 0.5 + 0.5 * corner.y) / 2.0;
    let away = normalize(right * aside * 5.0 + heading() * 0.45);
    let limb = vec3f(away.x, 0.0, away.y) * share * (0.55 + 0.35 * share) + vec3f(0.0, share * (0.75 - 0.35 * share), 0.0);
    let middle = vec3f(seed.position.x + root.x, seed.ground, seed.position.z + root.y) + limb * (0.26 + 0.16 * chance.y) * size;
    let across = normalize(cross(vec3f(away.x, 0.5, away.y), view.forward));
    let point = middle + across * corner.x * 0.019 * (1.0 - share * share) * size;
    let glow = seed_colour() * 0.12 / (0.1 + dot(point - seed.position, point - seed.position));
    let daylight = SKYLIGHT * 1.2 + SUNLIGHT * 0.6 * sun_around(seed.position.x, 1.0);
    let colour = mix(vec3f(0.07, 0.22, 0.05), vec3f(0.13, 0.3, 0.06), fract(chance.y * 7.0)) * (0.45 + 0.8 * share) * daylight + glow * (0.3 + chance.z);
    return Piece(view.clip_from_world * vec4f(point, 1.0), vec2f(0.0), vec4f(develop(colour), 1.0) * ease(-0.1, 0.4, share));
}

// Sparks trail the seed, turn to spray in water, and burst from it in a crash. The rest are the splash.
@vertex
fn place_spark(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> Piece {
    let chance = random(number);
    let outward = normalize(chance.xyz - 0.5 + vec3f(0.0, 0.001, 0.0));
    let age = fract(chance.w - seed.position.z * 0.45);
    let wetness = beside(seed.wetness, 0.0);
    let trail = -wake_velocity() / max(length(seed.velocity), 10.0) * age * 1.15 + vec3f(0.0, age * (0.15 + 0.5 * wetness * (1.0 - age)), 0.0);
    var point = seed.position + mix(outward * (RADIUS + 0.1 * age) + trail, outward * (0.45 + chance.w), seed.crashed);
    var radius = mix(0.036 * (1.0 - age) * (1.0 + wetness), 0.06, seed.crashed);
    var colour = vec4f(mix(seed_colour(), vec3f(1.0), mix(0.88, 0.45, seed.crashed) + 0.12 * wetness), 1.0);
    if number >= u32(SPARKS) {
        let angle = chance.x * TAU;
        let time = max(seed.splash_timer - 0.1 * chance.w * chance.w, 0.0);
        let spread = (0.45 + (1.0 + 1.4 * chance.y) * time) * vec2f(cos(angle), sin(angle));
        let height = (2.2 + 3.4 * chance.z * (0.75 + 0.25 * sin(angle * 7.0))) * time - 6.0 * time * time;
        point = seed.splash + vec3f(spread.x, height, spread.y * 0.8);
        let is_mist = number % 7u == 0u;
        let left = ease(SPLASH_SECONDS, 0.6 * SPLASH_SECONDS, seed.splash_timer) * ease(0.0, 0.02, time) * ease(-0.15, 0.0, height);
        radius = select(0.018 + 0.035 * chance.w, 0.26, is_mist) * left;
        colour = vec4f(FOAM, 1.0) * select(0.85, 0.1, is_mist);
    }
    let corner = square_corner(index);
    return Piece(view.clip_from_world * vec4f(on_billboard(point, corner * radius), 1.0), corner, colour);
}

// A piece fades from its middle to its edge, unless all its corners are zero.
@fragment
fn piece(piece: Piece) -> @location(0) vec4f {
    return piece.colour * saturate(1.0 - dot(piece.corner, piece.corner));
}
