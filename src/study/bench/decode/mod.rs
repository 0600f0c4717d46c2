//! `bench decode`: times reading, decoding and uploading along a random walk of the graph, with no cache.

mod report;
mod samples;
mod ticks;
mod timing;

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
pub(crate) use report::Report;
use samples::{Pass, Sample, Visit};
use timing::timed;

use super::process;
use crate::codec::baseline;
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::jpeg::DecodePool;
use crate::pack::{FrameReader, HeldSpans, Pack, State, StoredFrame};
use crate::playback::frames::successors;
use crate::support::progress::Progress;

/// The walk gives up after this many steps in a row with no picture.
const MOST_BLANK_STEPS: usize = 1_000_000;

type SendFn = dyn FnMut(&DecodedFrame) -> Result<()>;

/// Gives pictures to a graphics adapter.
struct Upload {
    adapter: String,
    /// Uploads a picture, and returns once the adapter has it.
    send: Box<SendFn>,
}

impl Upload {
    /// Returns `None` if there is no adapter.
    fn start() -> Option<Self> {
        #[cfg(feature = "player")]
        if let Ok(mut uploader) = crate::player::gpu::Uploader::new() {
            let adapter = uploader.adapter();
            return Some(Self { adapter, send: Box::new(move |picture| uploader.upload(picture)) });
        }
        None
    }
}

/// Times a walk of `count` frames, warm and evicted, on all threads and on one. `count` is at least one.
pub(crate) fn measure(
    pack: &Pack,
    count: usize,
    wants_upload: bool,
    progress: &dyn Progress,
) -> Result<Report> {
    let mut upload = wants_upload.then(Upload::start).flatten();
    let walk = walk(pack, count)?;
    let all_cores = DecodePool::of_all_cores();
    progress.stage("Decoding", Some(5 * count as u64));
    let mut passes = Vec::new();
    for is_evicted in [false, true] {
        for pool in [all_cores.as_ref(), None] {
            passes.push(pass(pack, &walk, is_evicted, pool, upload.as_mut(), progress)?);
        }
    }
    let ticks = ticks::time_ticks(pack, &walk, all_cores.as_ref(), progress)?;
    Report::new(
        walk,
        passes,
        &ticks,
        pack.frame_rate().per_second(),
        upload.map(|upload| upload.adapter),
    )
    .context("there is no frame to decode")
}

fn pass(
    pack: &Pack,
    walk: &[Visit],
    is_evicted: bool,
    pool: Option<&DecodePool>,
    mut upload: Option<&mut Upload>,
    progress: &dyn Progress,
) -> Result<Pass> {
    let mut stored = StoredFrame::default();
    let mut picture = DecodedFrame::default();
    let mut decoder = FrameDecoder::default();
    let mut reader = FrameReader::default();
    let mut samples = Vec::new();
    let mut from_disk = Some(0);
    // The first frame is done twice, because buffers and textures are made for it.
    for &Visit { frame, .. } in walk[..1].iter().chain(walk) {
        if is_evicted {
            reader = FrameReader::default();
            pack.evict(frame);
        } else {
            reader.fetch(pack, frame, 0, &HeldSpans::default(), &mut stored)?;
        }
        // With no cache, a frame pays for all its layers each time.
        reader.forget_layers();
        decoder.forget_layers();
        let blocks = process::blocks_read();
        let read = timed(|| {
            Ok(reader.fetch(pack, frame, 0, &HeldSpans::default(), &mut stored).map(drop)?)
        })?;
        from_disk = from_disk
            .zip(blocks)
            .map(|(count, _)| count + usize::from(process::blocks_read() > blocks));
        let decode = timed(|| decoder.decode(&stored, pool, &mut picture))
            .with_context(|| format!("{}: frame {frame}", pack.path().display()))?;
        let mut patch_alone = None;
        if stored.plate.is_some() {
            is_evicted.then(|| pack.evict(frame));
            // Frames that share a plate do not share a figure, so that is paid for again.
            stored.hero = None;
            reader.forget_heroes();
            decoder.forget_heroes();
            let read = timed(|| {
                Ok(reader.fetch(pack, frame, 0, &HeldSpans::default(), &mut stored).map(drop)?)
            })?;
            patch_alone = Some(read.max(timed(|| decoder.decode(&stored, pool, &mut picture))?));
        }
        picture.plate = None;
        let upload = upload.as_mut().map(|upload| timed(|| (upload.send)(&picture))).transpose()?;
        let planes = &picture.base;
        let jpeg = stored.plate.as_ref().map_or(&stored.bytes[..], |plate| plate.bytes());
        let is_large = baseline::deserves_strips([planes.width as u32, planes.height as u32]);
        progress.advance(u64::from(!samples.is_empty()))?;
        samples.push(Sample {
            bytes: stored.size(),
            lacks_markers: is_large && !baseline::has_strips(jpeg),
            read,
            decode,
            upload,
            patch_alone,
        });
    }
    samples.remove(0);
    Ok(Pass {
        is_evicted,
        threads: pool.map_or(1, DecodePool::threads),
        reached_disk: from_disk.map(|count| 2 * count > walk.len()),
        samples,
    })
}

/// Returns the frames that a bot meets if it changes control at random, and starts again at each outcome.
fn walk(pack: &Pack, count: usize) -> Result<Vec<Visit>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut visits = Vec::new();
    let mut state = State::START;
    let mut control = 0;
    let mut blank_steps = 0;
    while visits.len() < count {
        if pack.has_picture(state)? {
            let next = Vec::from_iter(successors(pack.graph(), state));
            let plates = next.iter().filter_map(|&frame| pack.plate_of(frame));
            let sharing = plates.clone().count() - HashSet::<u64>::from_iter(plates).len();
            visits.push(Visit {
                state,
                frame: pack.graph().frame(state)?,
                branches: next.len(),
                sharing,
            });
            blank_steps = 0;
        } else if blank_steps == MOST_BLANK_STEPS {
            let path = pack.path().display();
            bail!("{path}: play meets no picture, so there is nothing to decode");
        }
        blank_steps += 1;
        if random.u8(..8) == 0 {
            control = random.usize(..pack.controls().len());
        }
        state =
            if pack.outcome(state)?.is_some() { State::START } else { pack.next(state, control)? };
    }
    Ok(visits)
}
