//! Decodes one frame on several threads, as strips of the same planes.
//!
//! Colour is upsampled later, by the shader, so a strip needs nothing of its neighbours and leaves no seam.

mod cuts;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, ensure};
use cuts::Cuts;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::guard::guarded;
use super::jpeg;
use super::planes::Planes;

/// Beyond this, waking another thread costs about what its strips save.
const MOST_THREADS: usize = 8;

/// A smaller picture is decoded before a second thread has woken.
pub(crate) fn is_worthwhile([width, height]: [u32; 2]) -> bool {
    u64::from(width) * u64::from(height) >= 1 << 16
}

pub(crate) fn can_be_cut(jpeg: &[u8]) -> bool {
    Cuts::find(jpeg).is_some()
}

/// The calling thread, and helpers that last as long as this does.
pub(crate) struct Crew {
    helpers: Option<ThreadPool>,
}

struct Strip<'a> {
    bands: Range<usize>,
    planes: Vec<&'a mut [u8]>,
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

    /// As `jpeg::decode_frame`, which takes over a frame that has no markers or that has a fault.
    pub(crate) fn decode(&self, jpeg: &[u8], out: &mut Planes) -> Result<()> {
        guarded(|| self.decode_strips(jpeg, out)).or_else(|_| jpeg::decode_frame(jpeg, out))
    }

    fn decode_strips(&self, jpeg: &[u8], out: &mut Planes) -> Result<()> {
        let cuttable = self.helpers.as_ref().and_then(|pool| Some((pool, Cuts::find(jpeg)?)));
        let Some((helpers, cuts)) = cuttable else { anyhow::bail!("it cannot be cut") };
        jpeg::lay_out(jpeg, out)?;
        let strides: Vec<usize> = out.planes.iter().map(|plane| plane.stride).collect();
        let strips = Mutex::new(divide(&cuts, self.threads(), out).into_iter());
        let (next, has_failed) = (|| strips.lock().ok()?.next(), AtomicBool::new(false));
        let work = || {
            let mut file = Vec::new();
            while let Some(Strip { bands, mut planes }) = next() {
                cuts.write(&bands, &mut file);
                let decoded = guarded(|| {
                    let mut decoder = jpeg::decoder(&file);
                    decoder.decode_headers()?;
                    Ok(decoder.raw_output().decode_into_planes_strided(&mut planes, &strides)?)
                });
                has_failed.fetch_or(decoded.is_err(), Relaxed);
            }
        };
        helpers.in_place_scope(|scope| {
            (1..self.threads()).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        ensure!(!has_failed.into_inner(), "a strip is damaged");
        Ok(())
    }
}

/// Each strip has a set-up cost, and the last one keeps the other threads waiting. So they begin
/// large and shrink.
fn divide<'a>(cuts: &Cuts, threads: usize, out: &'a mut Planes) -> Vec<Strip<'a>> {
    let mut rest: Vec<_> = out
        .planes
        .iter_mut()
        .map(|plane| (plane.step[1], plane.stride, &mut plane.samples[..]))
        .collect();
    let (mut strips, mut start) = (Vec::new(), 0);
    while start < cuts.bands() {
        let bands = start..start + (cuts.bands() - start).div_ceil(2 * threads);
        start = bands.end;
        let planes = rest.iter_mut().map(|(step, stride, samples)| {
            let rows = (cuts.height_of(&bands) as f32 / *step).round() as usize;
            let length = if start == cuts.bands() { samples.len() } else { rows * *stride };
            samples.split_off_mut(..length).unwrap_or_default()
        });
        strips.push(Strip { planes: planes.collect(), bands });
    }
    strips
}
