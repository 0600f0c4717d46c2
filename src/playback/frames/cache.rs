//! A thread's cache of fetched or decoded frames, which it publishes to the next thread through a
//! triple buffer. Buffers are reused, so memory stays flat.

use std::sync::Arc;

use triple_buffer::{Input, Output, triple_buffer};

use super::absent::Absent;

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

impl<T: Clone + Default + Send + Sync> FrameCache<T> {
    pub(super) fn new() -> (Self, Published<T>) {
        let (published, output) = triple_buffer(&Vec::new());
        (Self { frames: Vec::new(), buffers: Vec::new(), published }, output)
    }

    pub(super) fn find(&self, frame: u32) -> Option<&CachedFrame<T>> {
        self.frames.iter().find(|cached| cached.frame == frame)
    }

    pub(super) fn bytes(&self, size: impl Fn(&T) -> usize) -> usize {
        self.frames.iter().flat_map(|cached| &cached.content).map(|content| size(content)).sum()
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
