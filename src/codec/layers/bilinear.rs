//! The weights of a bilinear sample, which colours and the depth test share.

/// Returns the four texels of a bilinear sample, with their weights. The outermost texels repeat.
pub(super) fn taps(size: [u32; 2], at: [f32; 2]) -> [([u32; 2], f32); 4] {
    let [across, down] = [0, 1].map(|axis| {
        let last = size[axis] - 1;
        let place = (at[axis] * size[axis] as f32 - 0.5).clamp(0.0, last as f32);
        let low = place as u32;
        [(low, 1.0 - place.fract()), (last.min(low + 1), place.fract())]
    });
    [[0, 0], [1, 0], [0, 1], [1, 1]]
        .map(|[x, y]| ([across[x].0, down[y].0], across[x].1 * down[y].1))
}
