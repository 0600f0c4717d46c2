//! What a thread has made of frames, and the shelf on which the next thread finds it.

use std::sync::Arc;

use triple_buffer::{Input, Output, triple_buffer};

use crate::playback::picture::Absent;

/// The level of a frame that could not be fetched. Anything improves on it.
pub(super) const NO_LEVEL: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Item<T> {
    pub frame: u32,
    /// Zero for the best tier that has the frame, and more for a smaller one.
    pub level: usize,
    pub content: Result<Arc<T>, Arc<Absent>>,
}

#[derive(Clone, Default)]
pub(super) struct Shelf<T>(Vec<Item<T>>);

impl<T> Shelf<T> {
    pub(super) fn find(&self, frame: u32) -> Option<&Item<T>> {
        self.0.iter().find(|item| item.frame == frame)
    }

    pub(super) fn bytes(&self, size: impl Fn(&T) -> usize) -> usize {
        self.0.iter().flat_map(|item| &item.content).map(|content| size(content)).sum()
    }

    pub(super) fn keep(&mut self, is_wanted: impl Fn(&Item<T>) -> bool) {
        self.0.retain(is_wanted);
    }

    pub(super) fn keep_newest(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }
}

pub(super) struct Stock<T: Send + Sync> {
    pub shelf: Shelf<T>,
    /// Every buffer ever made. One that nothing else holds is free.
    pub buffers: Vec<Arc<T>>,
    published: Input<Shelf<T>>,
}

impl<T: Clone + Default + Send + Sync> Stock<T> {
    pub(super) fn new() -> (Self, Output<Shelf<T>>) {
        let (published, output) = triple_buffer(&Shelf::default());
        (Self { shelf: Shelf::default(), buffers: Vec::new(), published }, output)
    }

    /// Fills a free buffer, and publishes it in place of whatever the frame had. `fill` gives the level.
    pub(super) fn make(
        &mut self,
        frame: u32,
        fill: impl FnOnce(&mut T) -> (usize, Result<(), Arc<Absent>>),
    ) {
        let free = self.buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let mut buffer = free.map_or_else(Arc::default, |at| self.buffers.swap_remove(at));
        let (level, filled) = fill(Arc::make_mut(&mut buffer));
        self.shelf.keep(|item| item.frame != frame);
        self.shelf.0.push(Item { frame, level, content: filled.map(|()| Arc::clone(&buffer)) });
        self.buffers.push(buffer);
        self.published.input_buffer_mut().0.clone_from(&self.shelf.0);
        self.published.publish();
        // The buffer that came back is stale, and would keep its contents from being reused.
        self.published.input_buffer_mut().0.clear();
    }
}
