//! Ranges of shards that are read ahead of play, each in one read, and the bytes that are held for them.

use std::ops::Range;
use std::sync::Arc;

use super::entry::Extent;

/// Spans this near to each other are read as one, since a further read costs more than the bytes between them.
const WIDEST_GAP: usize = 64 << 10;

/// A range of one shard's bytes. Spans sort by where they begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    /// The tier's position in the pack's list.
    pub(super) tier: usize,
    pub(super) shard: u32,
    start: usize,
    end: usize,
}

/// Spans with their bytes, which are not checked yet. They are sorted, and none lies inside another.
#[derive(Clone, Default)]
pub(crate) struct HeldSpans(Vec<HeldSpan>);

#[derive(Clone)]
struct HeldSpan {
    span: Span,
    bytes: Arc<[u8]>,
    /// The last time at which the span was wanted, by any count that rises.
    wanted_at: u64,
}

impl Span {
    pub(super) fn new(tier: usize, shard: u32, extent: Extent) -> Self {
        let Range { start, end } = extent.range();
        Self { tier, shard, start, end }
    }

    pub(crate) fn length(&self) -> usize {
        self.range().len()
    }

    /// Joins neighbours into spans of up to `longest` bytes, and returns them sorted. It splits no span.
    pub(crate) fn joined(mut spans: Vec<Self>, longest: usize) -> Vec<Self> {
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let is_near = next.is_in_shard_of(last) && next.start <= last.end + WIDEST_GAP;
            let joins = is_near && (next.end <= last.end || next.end - last.start <= longest);
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        spans
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start..self.end
    }

    fn is_in_shard_of(&self, other: &Self) -> bool {
        self.tier == other.tier && self.shard == other.shard
    }

    fn contains(&self, other: &Self) -> bool {
        self.is_in_shard_of(other) && self.start <= other.start && other.end <= self.end
    }
}

impl HeldSpans {
    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().map(|held| held.bytes.len()).sum()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// Notes that the span is wanted `now`. Returns false if it is not held.
    pub(crate) fn want(&mut self, span: &Span, now: u64) -> bool {
        self.position(span).map(|at| self.0[at].wanted_at = now).is_some()
    }

    /// Adds a span with the bytes that `FrameReader::read_span` gave for it.
    pub(crate) fn insert(&mut self, span: Span, bytes: Arc<[u8]>, now: u64) {
        if !self.want(&span, now) {
            self.0.retain(|held| !span.contains(&held.span));
            let at = self.0.partition_point(|held| held.span < span);
            self.0.insert(at, HeldSpan { span, bytes, wanted_at: now });
        }
    }

    /// Drops the span that was wanted longest ago. Returns false if all have been wanted `since` that time.
    pub(crate) fn drop_oldest(&mut self, since: u64) -> bool {
        let unwanted = (0..self.0.len()).filter(|&at| self.0[at].wanted_at < since);
        unwanted.min_by_key(|&at| self.0[at].wanted_at).map(|at| self.0.remove(at)).is_some()
    }

    pub(crate) fn keep_wanted(&mut self, since: u64) {
        self.0.retain(|held| held.wanted_at >= since);
    }

    pub(super) fn get(&self, span: &Span) -> Option<&[u8]> {
        let held = &self.0[self.position(span)?];
        held.bytes.get(span.start - held.span.start..span.end - held.span.start)
    }

    /// Of the spans that begin no later than this one, the last reaches furthest, since none lies inside another.
    fn position(&self, span: &Span) -> Option<usize> {
        let longest = Span { end: usize::MAX, ..*span };
        let at = self.0.partition_point(|held| held.span <= longest).checked_sub(1)?;
        self.0[at].span.contains(span).then_some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_joined_and_held_is_found_again_with_its_own_bytes() {
        let mut random = fastrand::Rng::with_seed(2);
        let shards = [(); 2].map(|()| Vec::from_iter((0..1 << 19).map(|_| random.u8(..))));
        let bytes_of = |span: &Span| &shards[span.shard as usize][span.range()];
        let mut held = HeldSpans::default();
        let mut all = Vec::new();
        for now in 0..30 {
            let mut any = || {
                let start = random.usize(..500_000);
                Span { tier: 0, shard: random.u32(..2), start, end: start + random.usize(..9000) }
            };
            let spans = Vec::from_iter((0..6).map(|_| any()));
            for span in Span::joined(spans.clone(), 40_000) {
                assert!(span.length() <= 40_000);
                held.insert(span, bytes_of(&span).into(), now);
            }
            all.extend(spans);
            assert!(all.iter().all(|span| held.get(span) == Some(bytes_of(span))));
        }
        assert!(held.count() < all.len());
        assert!(held.want(&all[0], 30) && held.drop_oldest(30));
        held.keep_wanted(30);
        assert!(held.count() == 1 && held.get(&all[0]).is_some() && !held.drop_oldest(30));
    }
}
