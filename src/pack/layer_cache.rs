//! The layers that a reader has read, so that frames which share a layer share one copy of it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};

use super::{Layer, LayerId, LayerKind};

/// The most layers of each kind that are kept although no frame in use needs them.
const SPARE_LAYERS: usize = 4;

#[derive(Default)]
pub(super) struct LayerCache {
    /// A layer stays in memory for as long as a frame or `recent` holds it.
    known: HashMap<LayerId, Weak<Layer>>,
    /// The size of `known` at which the layers that have been freed are next taken out of it.
    sweep_at: usize,
    /// The layers of each kind that were used last, the latest first.
    recent: [VecDeque<Arc<Layer>>; LayerKind::ALL.len()],
}

impl LayerCache {
    pub(super) fn get(&self, id: LayerId) -> Option<Arc<Layer>> {
        self.known.get(&id)?.upgrade()
    }

    pub(super) fn let_go(&mut self, kind: LayerKind) {
        self.recent[kind as usize].clear();
    }

    pub(super) fn keep(&mut self, kind: LayerKind, layer: &Arc<Layer>) {
        let recent = &mut self.recent[kind as usize];
        recent.retain(|other| other.id() != layer.id());
        recent.truncate(SPARE_LAYERS - 1);
        recent.push_front(Arc::clone(layer));
        if self.known.len() >= self.sweep_at {
            self.known.retain(|_, layer| layer.strong_count() > 0);
            self.sweep_at = 2 * self.known.len() + SPARE_LAYERS;
        }
        self.known.insert(layer.id(), Arc::downgrade(layer));
    }
}
