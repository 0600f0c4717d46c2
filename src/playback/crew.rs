//! Threads that share the decoding of one frame.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::baseline::Decoder;
use super::jpeg;
use super::planes::Planes;

/// Beyond this, waking another thread costs about what its strips save.
const MOST_THREADS: usize = 8;

/// The calling thread, and helpers that last as long as this does.
pub(crate) struct Crew {
    helpers: Option<ThreadPool>,
}

impl Crew {
    pub(crate) fn of_all_cores() -> Self {
        Self::of(std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS))
    }

    pub(crate) fn of(threads: usize) -> Self {
        let pool = ThreadPoolBuilder::new().thread_name(|_| "strips".into());
        Self {
            helpers: (threads > 1).then(|| pool.num_threads(threads - 1).build().ok()).flatten(),
        }
    }

    pub(crate) fn threads(&self) -> usize {
        1 + self.helpers.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    /// As `jpeg::decode_frame`.
    pub(crate) fn decode(&self, jpeg: &[u8], out: &mut Planes) -> Result<()> {
        if self.share(jpeg, out) { Ok(()) } else { jpeg::decode_frame(jpeg, out) }
    }

    /// Gives whether it could.
    pub(super) fn share(&self, jpeg: &[u8], out: &mut Planes) -> bool {
        let Some(helpers) = &self.helpers else { return false };
        let Some(decoder) = Decoder::new(jpeg) else { return false };
        let strips = decoder.strips(out);
        let threads = self.threads().min(strips.len());
        let (strips, is_whole) = (Mutex::new(strips.into_iter()), AtomicBool::new(true));
        let work = || {
            let taken = std::iter::from_fn(|| strips.lock().ok()?.next());
            is_whole.fetch_and(decoder.decode_all(taken), Relaxed);
        };
        helpers.in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        is_whole.into_inner()
    }
}
