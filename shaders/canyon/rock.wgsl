// Rock is drawn in two steps. Its triangles leave only their shape, and each sample is then shaded once.

@group(1) @binding(0) var normals: texture_2d<f32>;
@group(1) @binding(1) var lights: texture_2d<f32>;
@group(1) @binding(2) var depths: texture_2d<f32>;

@vertex
fn cast_shadow(vertex: Vertex) -> @builtin(position) vec4f {
    // The bridge and falling leaves are not always there, so they cast no shadow.
    let kind = u32(vertex.motion.x * 255.0 + 0.5);
    return select(view.shadow_from_world * vec4f(vertex.position, 1.0), vec4f(2.0, 2.0, 2.0, 1.0), kind == 3u || kind == 5u);
}

struct Placed {
    @builtin(position) position: vec4f,
    @location(0) normal: vec4f,
    @location(1) light: vec4f,
}

@vertex
fn place(vertex: Vertex) -> Placed {
    return Placed(view.clip_from_world * vec4f(vertex.position, 1.0), vertex.normal, vertex.light);
}

struct Shape {
    @location(0) normal: vec4f,
    @location(1) light: vec4f,
    @location(2) depth: f32,
}

@fragment
fn shape(placed: Placed) -> Shape {
    return Shape(placed.normal, placed.light, 1.0 / placed.position.w);
}

@fragment
fn no_shape() -> Shape {
    return Shape(vec4f(0.5), vec4f(0.0), FAR);
}

fn sandstone(band: f32) -> vec3f {
    let rust = mix(vec3f(0.3, 0.1, 0.07), vec3f(0.52, 0.19, 0.09), ease(0.1, 0.4, band));
    return mix(mix(rust, vec3f(0.64, 0.31, 0.15), ease(0.4, 0.62, band)), vec3f(0.8, 0.58, 0.38), ease(0.64, 0.85, band));
}

@fragment
fn shade(@builtin(position) sample: vec4f) -> Lit {
    let texel = vec2i(sample.xy);
    let stored_normal = textureLoad(normals, texel, 0);
    let stored_light = textureLoad(lights, texel, 0);
    let depth = textureLoad(depths, texel, 0).x;
    let point = view.eye + ray_through(sample.xy / view.size) * depth;
    let smooth_normal = normalize(stored_normal.xyz * 2.0 - 1.0);
    let size = footprint(depth);

    // Beds of rock lie nearly flat, and each is made of thinner ones.
    let broad = noise3(point * vec3f(0.16, 0.1, 0.16));
    let medium = noise3(point * vec3f(0.9, 1.7, 0.9) + 5.0);
    let bed = point.y + 2.2 * broad.w + 0.16 * medium.w;
    let thick = noise1(bed * 0.42);
    let thin = noise1(bed * 2.1);
    let layers = noise1(bed * 8.0) - vec2f(0.5, 0.0);
    let sharpness = ease(0.12, 0.03, size);
    var grain = vec4f(0.0, 0.0, 0.0, 0.5);
    var varnish = 0.0;
    if FINE {
        grain = mix(grain, noise3(point * vec3f(3.6, 6.0, 3.6)), sharpness);
        grain += (noise3(point * 15.0) - vec4f(0.0, 0.0, 0.0, 0.5)) * 0.6 * ease(0.04, 0.01, size);
        varnish = ease(0.52, 0.8, noise3(point * vec3f(1.5, 0.07, 1.5)).w * 0.75 + broad.w * 0.3) * ease(0.45, 0.1, abs(smooth_normal.y));
    }
    var colour = sandstone(thick.x * 0.62 + thin.x * 0.3 + layers.x * 0.16 * sharpness + 0.08 * medium.w);
    colour = mix(colour, vec3f(0.13, 0.06, 0.055), 0.6 * varnish);
    // Where two layers part, there is a dark seam under a bright lip.
    let parting = fract(bed * 1.3 + thin.x * 0.5 + grain.w * 0.1);
    colour *= 1.0 + (0.18 * ease(0.35, 0.1, parting) - 0.5 * ease(0.86, 0.98, parting)) * ease(0.3, 0.6, medium.w) * ease(0.25, 0.05, size);
    var tilt = medium.xyz * vec3f(0.22, 0.4, 0.22) + grain.xyz * 0.17 + vec3f(0.0, thin.y * 0.3 + layers.y * 0.26 * sharpness, 0.0);

    // Sand settles on flat ground, and the wind ripples it.
    let sand = ease(0.82, 0.96, smooth_normal.y + 0.14 * (medium.w - 0.5));
    let ripple = cos(point.z * 17.0 + point.x * 6.0 + medium.w * 13.0 + grain.w * 2.0) * ease(0.03, 0.008, size) * ease(0.2, 0.5, broad.w);
    colour = mix(colour, mix(vec3f(0.34, 0.16, 0.08), vec3f(0.52, 0.3, 0.16), medium.w), sand) * (0.82 + 0.36 * grain.w);
    tilt = mix(tilt, medium.xyz * 0.07 + grain.xyz * 0.07 + vec3f(0.03, 0.0, 0.11) * ripple, sand);
    if FINE {
        let grit = noise2(point.xz * 24.0).z;
        colour *= 1.0 + sand * ease(0.03, 0.012, size) * (0.45 * ease(0.82, 0.92, grit) - 0.4 * ease(0.2, 0.1, grit) + 0.07 * ripple);
    }
    let moss = ease(0.2, 0.75, stored_normal.w + 0.5 * (grain.w - 0.5));
    colour = mix(colour, mix(vec3f(0.03, 0.07, 0.015), vec3f(0.12, 0.16, 0.03), medium.w), moss * 0.92);
    colour = mix(colour, vec3f(0.035, 0.028, 0.035), stored_light.w * (2.0 - stored_light.w));

    let normal = normalize(smooth_normal - tilt + smooth_normal * dot(tilt, smooth_normal));
    let sunlight = SUNLIGHT * saturate(dot(normal, SUN)) * soft_sun_at(point, smooth_normal, sample.xy) * ease(-0.05, 0.1, dot(smooth_normal, SUN));
    // Bumps show in the shade too: those that look up get more of the sky.
    let ambient = unpack_light(stored_light.xyz) * (1.0 + dot(normal - smooth_normal, vec3f(0.35, 0.9, 0.0)));
    let light = sunlight + ambient;
    // Low rock is ground, unless it is as dark as a crag.
    let is_ground = point.y + point.z * view.slope < 1.2 && stored_light.w < 0.5;
    return Lit(vec4f(colour * light, depth), vec4f(depth + select(0.0, GROUND_SLACK, is_ground)));
}
