// The sky, with clouds and the mesas of the far valley.

fn clouds(direction: vec3f, sky: vec3f) -> vec3f {
    let at = direction.xz / (max(direction.y, 0.0) + 0.14) * vec2f(1.1, 1.7) + vec2f(view.time * 0.025, 3.0);
    let large = noise2(at);
    let small = noise2(at * 2.7 + large.xy * 0.3);
    var density = large.z * 0.62 + small.z * 0.26 + 0.06;
    if FINE {
        density += (noise2(at * 7.1).z - 0.5) * 0.12 + (noise2(at * 17.0).z - 0.5) * 0.05;
    }
    let shading = saturate(0.55 - dot(large.xy + 0.4 * small.xy, SUN.xz) * 0.55 - (density - 0.6));
    let colour = mix(vec3f(0.72, 0.6, 0.8), vec3f(3.4, 2.3, 1.4), shading);
    return mix(sky, colour, ease(0.53, 0.72, density) * ease(0.02, 0.16, direction.y) * 0.9);
}

@fragment
fn shade(@builtin(position) sample: vec4f) -> Lit {
    let direction = normalize(ray_through(sample.xy / view.size));
    var light = clouds(direction, clear_sky(direction));
    let bearing = direction.x / (abs(direction.z) + 0.6);
    for (var range = 0; range < 4; range++) {
        let near = f32(range);
        let at = bearing * (13.0 - 2.3 * near) + 17.3 * near + 2.0;
        let outline = noise1(at).x * 0.8 + noise1(at * 3.7).x * 0.16 + noise1(at * 13.0).x * 0.04;
        // A flat top, a cliff, and a skirt of scree.
        let mesa = 0.55 * ease(0.56, 0.6, outline) + 0.4 * ease(0.25, 0.6, outline) + 0.12 * outline;
        let foot = 0.004 - 0.02 * near - 0.012 * near * near;
        let ridge = foot + mesa * (0.05 + 0.028 * near);
        let strata = 0.85 + 0.3 * noise1(direction.y * (420.0 - 80.0 * near) + outline * 3.0).x;
        let rock = mix(vec3f(0.2, 0.14, 0.24), vec3f(0.75, 0.3, 0.16), ease(0.1, -0.5, noise1(at * 3.7).y)) * strata;
        let clearness = (0.26 + 0.17 * near) * ease(foot - 0.03, foot + 0.07, direction.y);
        light = mix(light, mix(horizon(direction) * (0.92 - 0.07 * near), rock, clearness), ease(0.001, -0.001, direction.y - ridge));
    }
    return Lit(vec4f(light, 2.0 * FAR), vec4f(0.0));
}
