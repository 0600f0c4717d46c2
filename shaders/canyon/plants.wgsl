// Plants, moths and thorns. The kinds of motion are those of `Motion` in src/demo/canyon/scene/world/mesh.rs.

const GRASS = 1u;
const HANGING = 2u;
const BRIDGE = 3u;
const BLOOMING = 4u;
const DRIFTING = 5u;
const BRIDGE_SECONDS = 0.8;

struct Placed {
    @builtin(position) position: vec4f,
    @location(0) point: vec3f,
    @location(1) in_shade: vec3f,
    @location(2) from_sun: vec3f,
    @location(3) slack: f32,
}

fn moved(vertex: Vertex) -> vec3f {
    let kind = u32(vertex.motion.x * 255.0 + 0.5);
    let give = vertex.motion.y;
    let phase = vertex.motion.z * TAU;
    let birth = vertex.motion.w;
    var limb = vertex.position - vertex.root;

    let breeze = sin(view.time * 2.1 + vertex.root.z * 0.7 + vertex.root.x * 0.5) + 0.5 * sin(view.time * 5.3 + phase);
    var sway = vec3f(0.075, 0.0, 0.03) * (breeze + 0.5) * give * select(1.0, give, kind == GRASS);
    if kind == HANGING {
        // The gust runs down the cave, and leaves each creeper swinging at its own length's pace.
        let since = max(view.gust_timer - (-vertex.root.z - view.cave.x) * 0.035, 0.0);
        let blown = ease(0.0, 0.3, since) * ease(GUST_SECONDS, 0.5 * GUST_SECONDS, view.gust_timer) * in_cave(vertex.root + vec3f(0.0, 0.0, -3.0));
        let swing = blown * (0.45 + 0.4 * sin(since * 6.0 - give * 2.5 + 0.25 * phase)) * (0.6 + give);
        sway = sway * 2.0 + vec3f(swing, 0.5 * swing * swing, -0.2 * swing) * give * 3.4;
    }
    if kind == DRIFTING {
        let age = fract(view.time * 0.22 + vertex.motion.z);
        let spin = view.time * 4.0 + phase * 5.0;
        sway = vec3f(2.4 * (age - 0.5) + 0.25 * sin(spin * 0.6), 4.4 * (0.5 - age), 0.2 * cos(spin * 0.5));
        limb = vec3f(limb.x * cos(spin) - limb.y * sin(spin), limb.x * sin(spin) + limb.y * cos(spin), limb.z) * ease(0.5, 0.42, abs(age - 0.5));
        limb *= ease(1.5, 5.0, view.eye.z - vertex.root.z);
    }
    // Each part shrinks away before it stops being drawn, so that nothing pops.
    let range = select(PLANT_RANGE, GRASS_RANGE, kind == GRASS);
    var size = ease(range, 0.7 * range, view.eye.z - vertex.root.z);
    size *= select(1.0, ease(birth, birth + 0.14, view.bridge_timer / BRIDGE_SECONDS), kind == BRIDGE);
    size *= select(1.0, ease(birth, birth + 0.25, view.finale * 1.1), kind == BLOOMING);
    return vertex.root + limb * size + sway * size;
}

// Returns how far behind a plant the seed or a sprite must be for the plant to hide it. The bridge and falling leaves
// count as ground. So does grass, but for the blades that just overlap the seed's foot: it pushes aside any
// that would hide more.
fn slack(vertex: Vertex) -> f32 {
    let kind = u32(vertex.motion.x * 255.0 + 0.5);
    // The line of sight to the seed falls by 0.42 m in each metre.
    let overlap = vertex.motion.w - 0.42 * (view.along + vertex.root.z);
    let is_ground = kind == BRIDGE || kind == DRIFTING || (kind == GRASS && (overlap < 0.08 || overlap > 0.17));
    return select(0.0, GROUND_SLACK, is_ground);
}

@vertex
fn place(vertex: Vertex) -> Placed {
    let point = moved(vertex);
    let colour = vertex.colour.xyz * vertex.colour.xyz;
    let thinness = vertex.normal.w;
    let toward_eye = normalize(view.eye - point);
    var normal = normalize(vertex.normal.xyz * 2.0 - 1.0);
    normal *= select(1.0, -1.0, thinness > 0.5 && dot(normal, toward_eye) < 0.0);
    // A leaf with the sun behind it is brighter, and yellower, than one that faces it.
    let facing = dot(normal, SUN);
    let through = thinness * (0.12 + 0.3 * saturate(-facing) + 0.4 * glare(-toward_eye));
    let from_sun = colour * SUNLIGHT * (saturate(facing) * (1.0 - 0.35 * thinness) + through * vec3f(1.0, 1.0, 0.5));
    let ambient = unpack_light(vertex.light.xyz) * (1.05 + 0.25 * normal.y);
    let in_shade = colour * (ambient + vertex.colour.w * 5.0);
    return Placed(view.clip_from_world * vec4f(point, 1.0), point, in_shade, from_sun, slack(vertex));
}

@fragment
fn shade(placed: Placed) -> Lit {
    let light = placed.in_shade + placed.from_sun * sun_at(placed.point + SUN * 0.25);
    let depth = 1.0 / placed.position.w;
    return Lit(vec4f(light, depth), vec4f(depth + placed.slack));
}
