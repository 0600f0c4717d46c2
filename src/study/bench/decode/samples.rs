//! The measurements that the decode benchmark takes along its walk.

use crate::pack::State;

/// One state of the walk that has a picture.
pub(super) struct Visit {
    pub state: State,
    pub frame: u32,
    /// The number of new frames that have to be ready a tick later.
    pub branches: usize,
    /// The number of those frames that share a plate with an earlier one of them.
    pub sharing: usize,
}

/// The measurements of the whole walk, with one state of the cache and one number of threads.
pub(super) struct Pass {
    pub is_evicted: bool,
    pub threads: usize,
    pub samples: Vec<Sample>,
    /// True if most frames were read from a device, and `None` if the system does not say.
    pub reached_disk: Option<bool>,
}

/// The measurements of one frame. Times are in milliseconds.
pub(super) struct Sample {
    pub bytes: usize,
    pub lacks_markers: bool,
    /// The time to find the frame, copy it and check its checksum.
    pub read: f64,
    pub decode: f64,
    pub upload: Option<f64>,
    /// The longer of a frame's read and decode times when its plate and depth are cached. `None` for a whole frame.
    pub patch_alone: Option<f64>,
}
