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
    return mix(sky, colour, ease(0.5, 0.68, density) * ease(0.02, 0.16, direction.y) * 0.9);
}

@fragment
fn shade(@builtin(position) sample: vec4f) -> Lit {
    let direction = normalize(ray_through(sample.xy / view.size));
    var light = clouds(direction, clear_sky(direction));
    let bearing = direction.x / (abs(direction.z) + 0.6);
    for (var range = 0; range < 4; range++) {
        let near = f32(range);
        let at = bearing * (17.0 - 3.0 * near) + 17.3 * near + 2.0;
        let gullies = noise1(at * 11.0);
        let outline = noise1(at).x * 0.76 + noise1(at * 3.7).x * 0.19 + gullies.x * 0.05;
        // A mesa has a cap, a cliff, and a skirt of scree.
        let mesa = 0.12 * ease(0.7, 0.73, outline) + 0.45 * ease(0.58, 0.63, outline) + 0.45 * saturate(outline * 2.2 - 0.35) + 0.03 * gullies.x;
        let foot = 0.004 - 0.018 * near - 0.012 * near * near;
        let ridge = foot + mesa * (0.04 + 0.02 * near);
        let strata = 0.8 + 0.4 * noise1(direction.y * (420.0 - 80.0 * near) + outline * 5.0).x;
        let rock = mix(vec3f(0.3, 0.17, 0.24), vec3f(0.5, 0.22, 0.2), noise1(at * 9.0 + direction.y * 40.0).x) * strata;
        let clearness = (0.3 + 0.19 * near) * ease(foot - 0.03, foot + 0.05, direction.y);
        light = mix(light, mix(horizon(direction) * (0.85 - 0.1 * near), rock, clearness), ease(0.001, -0.001, direction.y - ridge));
    }
    return Lit(vec4f(light, 2.0 * FAR), vec4f(2.0 * FAR));
}
