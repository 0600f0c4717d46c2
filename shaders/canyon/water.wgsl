// Still and falling water, drawn over the lit scene that it bends and mirrors.

@group(1) @binding(0) var lit_scene: texture_2d<f32>;
@group(1) @binding(1) var shaft_map: texture_2d<f32>;

struct Placed {
    @builtin(position) position: vec4f,
    @location(0) point: vec3f,
    @location(1) light: vec3f,
    @location(2) foam: vec2f,
    @location(3) fall: vec3f,
}

@vertex
fn place(vertex: Vertex) -> Placed {
    let position = view.clip_from_world * vec4f(vertex.position, 1.0);
    return Placed(position, vertex.position, unpack_light(vertex.light.xyz), vertex.colour.xy, vertex.root);
}

fn scene_at(place: vec2f) -> vec4f {
    return textureLoad(lit_scene, vec2i(clamp(place * view.size, vec2f(0.0), view.size - 1.0)), 0);
}

fn hazed(light: vec3f, placed: Placed) -> vec3f {
    let place = placed.position.xy / view.size;
    let shafts = textureSampleLevel(shaft_map, bilinear, place, 0.0).xy;
    return through_haze(light, ray_through(place), 1.0 / placed.position.w, shafts);
}

// Walks the mirrored ray across the picture until it passes behind something.
fn mirrored(point: vec3f, direction: vec3f, sample: vec2f) -> vec3f {
    let steps = select(4, 10, FINE);
    let growth = select(2.6, 1.55, FINE);
    var distance = select(1.6, 0.55, FINE) * (1.0 + 0.5 * fract(dot(floor(sample), vec2f(0.5, 0.25))));
    var seen = vec4f(0.0);
    for (var step = 0; step < steps; step++) {
        let probe = point + direction * distance;
        seen = scene_at(place_in_picture(probe));
        let behind = dot(probe - view.eye, view.forward) - seen.w;
        if behind > 0.0 && behind < distance * growth {
            break;
        }
        distance *= growth;
    }
    return seen.xyz;
}

@fragment
fn still(placed: Placed) -> @location(0) vec4f {
    let depth = 1.0 / placed.position.w;
    let place = placed.position.xy / view.size;
    let toward = normalize(placed.point - view.eye);
    let rough = 1.0 + 2.0 * (placed.foam.x + placed.foam.y);
    let swell = noise2(placed.point.xz * vec2f(1.7, 2.4) + vec2f(0.2, 1.9) * view.time);
    let chop = noise2(placed.point.xz * vec2f(5.3, 7.1) + vec2f(-0.9, 6.0) * view.time + swell.xy * 0.4);
    let bubbles = noise2(placed.point.xz * vec2f(17.0, 8.0) + vec2f(0.0, 13.0) * view.time + chop.xy * 0.5).z;
    let slope = (swell.xy * 0.035 + chop.xy * 0.028 * ease(0.06, 0.01, footprint(depth))) * rough;
    let normal = normalize(vec3f(slope.x, 1.0, slope.y));

    let straight = scene_at(place);
    let bent = scene_at(place + slope * 1.1 * saturate(straight.w - depth) / depth);
    let bed = select(straight, bent, bent.w > depth);
    let thickness = max(bed.w - depth, 0.0);
    let sun = sun_at(placed.point + vec3f(0.0, 0.1, 0.0));
    let daylight = placed.light + SUNLIGHT * SUN.y * sun;
    let caustics = 1.0 + sun * 1.3 * ease(0.1, 0.0, abs(chop.z - swell.z)) * saturate(thickness * 2.0);
    let under = bed.xyz * 1.5 * caustics * exp2(-vec3f(2.6, 0.6, 0.5) * thickness) + vec3f(0.01, 0.2, 0.2) * (0.9 + 0.45 * daylight.g) * (1.0 - exp2(-0.9 * thickness));

    let bounce = reflect(toward, normal);
    let grazing = 1.0 - saturate(-dot(toward, normal));
    let mirror = (0.1 + 0.85 * grazing * grazing * grazing * grazing) * saturate(thickness * 8.0);
    var light = mix(under, mirrored(placed.point, vec3f(bounce.x, abs(bounce.y), bounce.z), placed.position.xy), mirror);
    light += SUNLIGHT * sun * 1.5 * ease(0.985, 0.999, dot(bounce, SUN)) * ease(0.66, 0.92, bubbles);

    let froth = 0.4 - abs(swell.z - 0.5) * 0.9 + chop.z * 0.25 + bubbles * 0.35;
    let foam = ease(0.0, 0.45, froth - 1.0 + max(placed.foam.x * 0.42, placed.foam.y * 0.72) + 0.22 * ease(0.16, 0.0, thickness));
    light = mix(light, (daylight.ggg * 0.45 + SKYLIGHT * 0.55) * (0.75 + 0.5 * bubbles), foam * 0.85);
    return vec4f(hazed(light, placed), -depth);
}

@fragment
fn falling(placed: Placed) -> @location(0) vec4f {
    // Streaks stretch as the water gathers speed.
    let flight = sqrt(placed.fall.z + 0.3) * 0.45 - view.time;
    let streaks = noise2(vec2f(placed.fall.x * 11.0, flight * 2.6)).z * 0.5 + noise2(vec2f(placed.fall.x * 31.0, flight * 7.0)).z * 0.32
        + noise2(vec2f(placed.fall.x * 53.0, flight * 31.0)).z * 0.18;
    let body = ease(0.5, 0.2, abs(placed.fall.x - 0.5));
    let cover = ease(0.6, 0.95, streaks + 0.45 * body) * 0.92 * ease(0.0, 0.03, placed.fall.y);
    let daylight = placed.light * 1.25 + 0.7 + SUNLIGHT * 0.25 * sun_at(placed.point + SUN * 0.5 + vec3f(0.0, 6.0 * (streaks - 0.5), 0.0));
    return vec4f(hazed(daylight * (0.15 + 1.1 * streaks * streaks), placed) * cover, cover);
}
