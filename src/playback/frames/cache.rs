//! A thread's cache of fetched or decoded frames, which it publishes to the next thread through a
//! triple buffer. Buffers are reused, so memory stays flat.

use std::collections::HashMap;
use std::sync::Arc;

use triple_buffer::{Input, Output, triple_buffer};

use super::absent::Absent;
use crate::codec::decoded::DecodedFrame;
use crate::pack::{LayerId, StoredFrame};

/// The rank of a frame that could not be fetched. Every real rank is better.
pub(super) const NO_RANK: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(crate) struct CachedFrame<T> {
    pub frame: u32,
    /// The rank is 0 for the best tier that has the frame, and higher for a smaller tier.
    pub rank: usize,
    pub content: Result<Arc<T>, Arc<Absent>>,
}

/// The reading thread's end of a cache.
pub(super) type Published<T> = Output<Vec<CachedFrame<T>>>;

pub(super) struct FrameCache<T: Send + Sync> {
    /// The cached frames, oldest first.
    frames: Vec<CachedFrame<T>>,
    /// Every buffer that has been made. A buffer is free if nothing else holds it.
    pub buffers: Vec<Arc<T>>,
    published: Input<Vec<CachedFrame<T>>>,
}

/// A frame that shares some of its memory with others.
pub(super) trait SharesLayers {
    /// Returns the bytes of the frame and of its layers.
    fn all_bytes(&self) -> usize;

    fn layer_bytes(&self) -> impl Iterator<Item = (LayerId, usize)>;
}

impl SharesLayers for StoredFrame {
    fn all_bytes(&self) -> usize {
        self.size()
    }

    fn layer_bytes(&self) -> impl Iterator<Item = (LayerId, usize)> {
        self.layers().map(|layer| (layer.id(), layer.bytes().len()))
    }
}

impl SharesLayers for DecodedFrame {
    fn all_bytes(&self) -> usize {
        self.bytes()
    }

    fn layer_bytes(&self) -> impl Iterator<Item = (LayerId, usize)> {
        let plate = self.plate.map(|id| (id, self.base.bytes()));
        let depth = self.depth.as_ref().map(|depth| (depth.id, depth.decoded.levels.len()));
        let figure =
            self.hero.as_ref().map(|hero| (hero.figure.id, hero.figure.decoded.image.len()));
        let light = self.hero.as_ref().and_then(|hero| hero.light.as_ref());
        let light = light.map(|light| (light.id, light.decoded.codes.len()));
        [plate, depth, figure, light].into_iter().flatten()
    }
}

impl<T: Clone + Default + Send + Sync + SharesLayers> FrameCache<T> {
    pub(super) fn new() -> (Self, Published<T>) {
        let (published, output) = triple_buffer(&Vec::new());
        (Self { frames: Vec::new(), buffers: Vec::new(), published }, output)
    }

    pub(super) fn find(&self, frame: u32) -> Option<&CachedFrame<T>> {
        self.frames.iter().find(|cached| cached.frame == frame)
    }

    /// Returns the memory that the cached frames take. A layer counts once, however many of them share it.
    pub(super) fn bytes(&self) -> usize {
        let mut layers = HashMap::new();
        let mut own = 0;
        for content in self.frames.iter().flat_map(|cached| &cached.content) {
            own +=
                content.all_bytes() - content.layer_bytes().map(|(_, bytes)| bytes).sum::<usize>();
            layers.extend(content.layer_bytes());
        }
        own + layers.values().sum::<usize>()
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&CachedFrame<T>) -> bool) {
        self.frames.retain(is_wanted);
    }

    pub(super) fn retain_newest(&mut self, count: usize) {
        self.frames.drain(..self.frames.len().saturating_sub(count));
    }

    /// Fills a free buffer, and publishes it in place of whatever the frame had. `fill` returns the rank.
    pub(super) fn insert_with(
        &mut self,
        frame: u32,
        fill: impl FnOnce(&mut T) -> (usize, Result<(), Arc<Absent>>),
    ) {
        let free = self.buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let mut buffer = free.map_or_else(Arc::default, |at| self.buffers.swap_remove(at));
        let (rank, filled) = fill(Arc::make_mut(&mut buffer));
        self.retain(|cached| cached.frame != frame);
        let content = filled.map(|()| Arc::clone(&buffer));
        self.frames.push(CachedFrame { frame, rank, content });
        self.buffers.push(buffer);
        self.published.input_buffer_mut().clone_from(&self.frames);
        self.published.publish();
        // The list that came back is stale, and would keep its buffers from being reused.
        self.published.input_buffer_mut().clear();
    }
}
