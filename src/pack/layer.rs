//! Stored bytes that several frames share: a plate, its depth, a figure or a light.

use std::sync::{Arc, OnceLock};

#[derive(Debug)]
pub(crate) struct Layer {
    bytes: Vec<u8>,
    id: LayerId,
    digest: OnceLock<blake3::Hash>,
}

/// Tells apart the few layers that a reader holds at once. Copies of one layer have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerId {
    pub(super) length: u32,
    pub(super) checksum: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LayerKind {
    Plate,
    Depth,
    Figure,
    Light,
}

/// A value for each `LayerKind` that a frame has, in the order of `LayerKind::ALL`.
pub(super) type ByKind<T> = [Option<T>; LayerKind::ALL.len()];

impl LayerId {
    pub(crate) fn bytes(self) -> u64 {
        self.length.into()
    }
}

impl LayerKind {
    pub(crate) const ALL: [Self; 4] = [Self::Plate, Self::Depth, Self::Figure, Self::Light];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plate => "plate",
            Self::Depth => "depth",
            Self::Figure => "figure",
            Self::Light => "light",
        }
    }
}

impl Layer {
    pub(crate) fn new(bytes: Vec<u8>) -> Arc<Self> {
        let id = LayerId { length: bytes.len() as u32, checksum: crc32fast::hash(&bytes) };
        Arc::new(Self { bytes, id, digest: OnceLock::new() })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn id(&self) -> LayerId {
        self.id
    }

    /// Identifies the layer for a writer, which meets too many layers to tell them apart by checksum.
    pub(crate) fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| blake3::hash(&self.bytes))
    }
}
