// Value noise from 0 to 1. It is all arithmetic, which a software renderer does faster than it reads textures.

fn scramble(word: vec4u) -> vec4f {
    return vec4f(bitcast<vec4i>(((word ^ (word >> vec4u(15u))) * 0x297a2d39u) >> vec4u(8u))) / 16777216.0;
}

fn random(number: u32) -> vec4f {
    return scramble((number * 4u + vec4u(1u, 2u, 3u, 4u)) * 0x9e3779b1u);
}

// Returns the noise and its slope.
fn noise1(at: f32) -> vec2f {
    let whole = floor(at);
    let part = at - whole;
    let ends = scramble((bitcast<u32>(i32(whole)) + vec4u(0u, 1u, 0u, 0u)) * 0x27d4eb2du).xy;
    return vec2f(mix(ends.x, ends.y, part * part * (3.0 - 2.0 * part)), (ends.y - ends.x) * 6.0 * part * (1.0 - part));
}

fn square_words(whole: vec2f) -> vec4u {
    let cell = bitcast<vec2u>(vec2i(whole));
    return cell.x * 0x27d4eb2du + cell.y * 0x165667b1u + vec4u(0u, 0x27d4eb2du, 0x165667b1u, 0x3e2b52deu);
}

fn blend_square(corners: vec4f, part: vec2f) -> vec3f {
    let share = part * part * (3.0 - 2.0 * part);
    let rows = mix(corners.xz, corners.yw, share.x);
    let slope = vec2f(mix(corners.y - corners.x, corners.w - corners.z, share.y), rows.y - rows.x);
    return vec3f(slope * 6.0 * part * (1.0 - part), mix(rows.x, rows.y, share.y));
}

// Returns the noise's gradient, and then its value.
fn noise2(at: vec2f) -> vec3f {
    return blend_square(scramble(square_words(floor(at))), fract(at));
}

fn noise3(at: vec3f) -> vec4f {
    let part = fract(at);
    let words = square_words(floor(at.xy)) + bitcast<u32>(i32(floor(at.z))) * 0x2c1b3c6du;
    let near = blend_square(scramble(words), part.xy);
    let far = blend_square(scramble(words + 0x2c1b3c6du), part.xy);
    let both = mix(near, far, part.z * part.z * (3.0 - 2.0 * part.z));
    return vec4f(both.xy, (far.z - near.z) * 6.0 * part.z * (1.0 - part.z), both.z);
}
