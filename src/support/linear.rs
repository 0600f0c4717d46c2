//! Solves the small linear systems of least-squares fits.

/// Solves a linear system in place by Gauss-Jordan elimination. Each row holds a row of a positive definite
/// matrix, followed by any number of right-hand sides, which become the solutions.
pub(crate) fn eliminate(rows: &mut [Vec<f64>]) {
    for at in 0..rows.len() {
        let pivot = Vec::from_iter(rows[at].iter().map(|value| value / rows[at][at]));
        for row in rows.iter_mut() {
            let factor = row[at];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[at] = pivot;
    }
}
