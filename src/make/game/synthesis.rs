//! A sound that a built-in game makes itself.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// A loop's gain in a state. The bounds keep the public `Sound` `Send`, `Sync` and unwind-safe.
pub(crate) type Gain = Arc<dyn Fn(&[f64]) -> f32 + Send + Sync + RefUnwindSafe>;

#[derive(Clone)]
pub(crate) struct Synthesis {
    /// Computes the left and right samples, at the pack's sample rate.
    pub samples: Arc<dyn Fn() -> Vec<[f32; 2]> + Send + Sync + RefUnwindSafe>,
    pub gain: Option<Gain>,
}

impl fmt::Debug for Synthesis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Synthesis").finish_non_exhaustive()
    }
}
