//! Times reading, decoding and uploading along a random walk of the graph, really decoding every time.

mod report;

use std::time::Instant;

use anyhow::{Context, Result, bail};
pub(crate) use report::Report;

use super::process;
use crate::pack::{FrameReader, Pack, State};
use crate::playback::baseline;
use crate::playback::crew::Crew;
use crate::playback::lookahead;
use crate::playback::planes::Planes;
use crate::support::progress::Progress;

/// Steps in a row with no picture, after which the walk gives up.
const PATIENCE: usize = 1_000_000;

/// Gives pictures to a graphics adapter.
pub(crate) struct Upload<'a> {
    pub adapter: String,
    /// It returns when the adapter has the picture.
    pub send: &'a mut dyn FnMut(&Planes) -> Result<()>,
}

/// A state with a picture.
struct Stop {
    frame: u32,
    /// The new frames that have to be ready a tick later.
    branches: usize,
}

/// The whole walk, under one condition.
struct Pass {
    is_evicted: bool,
    threads: usize,
    samples: Vec<Sample>,
    /// Whether most frames came from a device. None if the system does not say.
    reached_disk: Option<bool>,
}

/// In milliseconds.
struct Sample {
    bytes: usize,
    lacks_markers: bool,
    /// Finding the frame, copying it and checking its checksum.
    read: f64,
    decode: f64,
    upload: Option<f64>,
}

/// `count` is at least one.
pub(crate) fn measure(
    pack: &Pack,
    count: usize,
    mut upload: Option<Upload>,
    progress: &dyn Progress,
) -> Result<Report> {
    let (walk, crews) = (walk(pack, count)?, [Crew::of_all_cores(), Crew::of(1)]);
    progress.stage("Decoding", Some(4 * count as u64));
    let mut passes = Vec::new();
    for is_evicted in [false, true] {
        for crew in &crews {
            passes.push(pass(pack, &walk, is_evicted, crew, upload.as_mut(), progress)?);
        }
    }
    Report::new(walk, passes, pack.frame_rate().per_second(), upload.map(|upload| upload.adapter))
        .context("there is no frame to decode")
}

fn pass(
    pack: &Pack,
    walk: &[Stop],
    is_evicted: bool,
    crew: &Crew,
    mut upload: Option<&mut Upload>,
    progress: &dyn Progress,
) -> Result<Pass> {
    let (mut reader, mut jpeg, mut planes) =
        (FrameReader::default(), Vec::new(), Planes::default());
    let (mut samples, mut from_disk) = (Vec::new(), Some(0));
    // The first frame is done twice, because buffers and textures are made for it.
    for &Stop { frame, .. } in walk[..1].iter().chain(walk) {
        if is_evicted {
            reader = FrameReader::default();
            pack.evict(frame);
        } else {
            reader.fetch(pack, frame, 0, &mut jpeg)?;
        }
        let blocks = process::blocks_read();
        let read = timed(|| Ok(reader.fetch(pack, frame, 0, &mut jpeg).map(drop)?))?;
        from_disk = from_disk
            .zip(blocks)
            .map(|(count, _)| count + usize::from(process::blocks_read() > blocks));
        let decode = timed(|| crew.decode(&jpeg, &mut planes))
            .with_context(|| format!("{}: frame {frame}", pack.path().display()))?;
        let upload = upload.as_mut().map(|upload| timed(|| (upload.send)(&planes))).transpose()?;
        let is_large = baseline::deserves_strips([planes.width as u32, planes.height as u32]);
        progress.advance(u64::from(!samples.is_empty()))?;
        samples.push(Sample {
            bytes: jpeg.len(),
            lacks_markers: is_large && !baseline::has_strips(&jpeg),
            read,
            decode,
            upload,
        });
    }
    samples.remove(0);
    Ok(Pass {
        is_evicted,
        threads: crew.threads(),
        reached_disk: from_disk.map(|count| 2 * count > walk.len()),
        samples,
    })
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1000.0)
}

/// The frames that a player meets who changes control at random, and starts again at each outcome.
fn walk(pack: &Pack, count: usize) -> Result<Vec<Stop>> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut stops, mut state, mut control, mut blank_steps) = (Vec::new(), State::START, 0, 0);
    while stops.len() < count {
        if pack.has_picture(state)? {
            stops.push(Stop {
                frame: pack.graph().frame(state)?,
                branches: lookahead::branches(pack.graph(), state),
            });
            blank_steps = 0;
        } else if blank_steps == PATIENCE {
            bail!(
                "{}: play meets no picture, so there is nothing to decode",
                pack.path().display()
            );
        }
        blank_steps += 1;
        if random.u8(..8) == 0 {
            control = random.usize(..pack.controls().len());
        }
        state =
            if pack.outcome(state)?.is_some() { State::START } else { pack.next(state, control)? };
    }
    Ok(stops)
}
