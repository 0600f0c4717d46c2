//! What the decode benchmark measures along its walk.

/// A state with a picture.
pub(super) struct Visit {
    pub frame: u32,
    /// The new frames that have to be ready a tick later.
    pub branches: usize,
    /// Of those, the ones that are patches of the same plate as another before them.
    pub sharing: usize,
}

/// The whole walk, under one condition.
pub(super) struct Pass {
    pub is_evicted: bool,
    pub threads: usize,
    pub samples: Vec<Sample>,
    /// Whether most frames came from a device. None if the system does not say.
    pub reached_disk: Option<bool>,
}

/// In milliseconds.
pub(super) struct Sample {
    pub bytes: usize,
    pub lacks_markers: bool,
    /// Finding the frame, copying it and checking its checksum.
    pub read: f64,
    pub decode: f64,
    pub upload: Option<f64>,
    /// For a patch, the longer of reading and decoding it once its plate is at hand.
    pub patch_alone: Option<f64>,
}
