//! Decodes one JPEG, on threads that share its strips.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::planes::Planes;
use super::{baseline, general};
use crate::support::panics::guarded;

/// The most threads that share a frame. Waking another would cost about what its strips save.
const MOST_THREADS: usize = 8;

/// Decodes a JPEG into new memory, on the calling thread.
pub(crate) fn planes_of(jpeg: &[u8]) -> Result<Planes> {
    let mut planes = Planes::default();
    decode_jpeg(jpeg, None, &mut planes).map(|()| planes)
}

/// Returns a JPEG's width and height. A baseline one is not decoded for that.
pub(crate) fn size_of_jpeg(jpeg: &[u8]) -> Result<[u32; 2]> {
    baseline::Decoder::new(jpeg).map_or_else(|| Ok(planes_of(jpeg)?.size()), |it| Ok(it.size()))
}

/// Decodes a JPEG of the kind that a pack holds into `out`, reusing its memory.
pub(crate) fn decode_jpeg(
    stored: &[u8],
    pool: Option<&DecodePool>,
    out: &mut Planes,
) -> Result<()> {
    if !decode_baseline(stored, pool, out) {
        guarded(|| general::decode(stored, out))?;
    }
    if !matches!(out.planes.len(), 1 | 3) {
        bail!("it has {} components, but a frame is grey or YCbCr", out.planes.len());
    }
    Ok(())
}

/// Threads that help the calling one with a frame's strips. They are rayon's, because they must outlive a frame
/// and yet borrow its planes, which scoped threads cannot do.
pub(crate) struct DecodePool(ThreadPool);

impl DecodePool {
    /// Returns `None` on a machine with one core.
    pub(crate) fn of_all_cores() -> Option<Self> {
        Self::of(std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS))
    }

    /// Makes a pool, unless there is only one thread. `threads` includes the calling one.
    pub(crate) fn of(threads: usize) -> Option<Self> {
        let pool = ThreadPoolBuilder::new().thread_name(|_| "strips".into());
        (threads > 1).then(|| pool.num_threads(threads - 1).build().ok().map(Self))?
    }

    /// Runs `other` on one of the pool's threads while the calling thread runs `own`.
    pub(super) fn beside<T>(&self, other: impl FnOnce() + Send, own: impl FnOnce() -> T) -> T {
        self.0.in_place_scope(|scope| {
            scope.spawn(|_| other());
            own()
        })
    }

    pub(crate) fn threads(&self) -> usize {
        1 + self.0.current_num_threads()
    }
}

/// Returns false unless the file is an undamaged baseline JPEG, so that the caller can use the general decoder.
pub(crate) fn decode_baseline(jpeg: &[u8], pool: Option<&DecodePool>, out: &mut Planes) -> bool {
    let Some(decoder) = baseline::Decoder::new(jpeg) else { return false };
    let strips = decoder.strips(out);
    let Some(pool) = pool else { return decoder.decode_strips(strips.into_iter()) };
    let threads = pool.threads().min(strips.len());
    let strips = Mutex::new(strips.into_iter());
    let is_whole = AtomicBool::new(true);
    let work = || {
        let taken = std::iter::from_fn(|| strips.lock().ok()?.next());
        is_whole.fetch_and(decoder.decode_strips(taken), Relaxed);
    };
    pool.0.in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    is_whole.into_inner()
}
