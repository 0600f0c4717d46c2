//! Times one piece of work.

use std::time::Instant;

use anyhow::Result;

/// Returns the milliseconds that the work took.
pub(super) fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1000.0)
}
