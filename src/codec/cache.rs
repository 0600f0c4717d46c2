//! The decoded layers of one kind that are in use, so that each is decoded once for all the frames that share it.

use std::sync::Arc;

use anyhow::Result;

use crate::pack::{Layer, LayerId};

/// The number of unused decoded layers that are kept before the oldest one's memory is reused.
const SPARE: usize = 2;

/// A decoded layer, with the id by which a presenter knows that it has uploaded it already.
#[derive(Debug)]
pub(crate) struct Shared<T> {
    pub id: LayerId,
    pub decoded: Arc<T>,
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, decoded: Arc::clone(&self.decoded) }
    }
}

/// The least recently used layer comes first.
#[derive(Default)]
pub(super) struct LayerCache<T>(Vec<(Option<LayerId>, Arc<T>)>);

impl<T: Clone + Default> LayerCache<T> {
    /// Returns the decoded layer. If it is not known, `decode` is given its bytes and memory to reuse.
    pub(super) fn get(
        &mut self,
        layer: &Layer,
        decode: impl FnOnce(&[u8], &mut T) -> Result<()>,
    ) -> Result<Shared<T>> {
        let id = layer.id();
        let decoded = match self.0.iter().position(|(known, _)| *known == Some(id)) {
            Some(at) => self.0.remove(at).1,
            None => {
                let mut decoded = self.take_spare().unwrap_or_default();
                decode(layer.bytes(), Arc::make_mut(&mut decoded))?;
                decoded
            }
        };
        self.0.push((Some(id), Arc::clone(&decoded)));
        Ok(Shared { id, decoded })
    }

    /// Forgets which layers have been decoded, but keeps their memory for reuse.
    pub(super) fn forget(&mut self) {
        self.0.iter_mut().for_each(|(id, _)| *id = None);
    }

    /// Takes out the oldest unused layer to reuse its memory, if there are more than `SPARE`. No layer is freed,
    /// because the number in use rises and falls in play, and the memory would be needed again.
    fn take_spare(&mut self) -> Option<Arc<T>> {
        let is_spare = |(_, decoded): &(_, Arc<T>)| Arc::strong_count(decoded) == 1;
        let spare = self.0.iter().filter(|layer| is_spare(layer)).count();
        let oldest = self.0.iter().position(is_spare).filter(|_| spare > SPARE)?;
        Some(self.0.remove(oldest).1)
    }
}
