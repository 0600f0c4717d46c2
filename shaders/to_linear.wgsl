// Copies a picture of sRGB values to an sRGB target. Such a target encodes what it is given, so it has to be given
// linear light.

@group(0) @binding(0) var picture: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(2.0 * vec2f(vec2u(index & 1u, index >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn to_linear(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let rgb = textureLoad(picture, vec2u(position.xy), 0).rgb;
    return vec4f(select(pow((rgb + 0.055) / 1.055, vec3f(2.4)), rgb / 12.92, rgb <= vec3f(0.04045)), 1.0);
}
