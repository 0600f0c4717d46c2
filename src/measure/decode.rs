//! Times reading and decoding along a random walk of the graph, really decoding every time.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use crate::job::Progress;
use crate::media::jpeg;
use crate::media::planes::Planes;
use crate::pack::{FrameReader, Pack, State};

/// Steps in a row with no picture, after which the walk gives up.
const PATIENCE: usize = 1_000_000;

#[derive(Serialize)]
pub(crate) struct Report {
    pub frames: usize,
    /// Finding the frame and checking its checksum.
    pub read_ms: Spread,
    pub decode_ms: Spread,
}

#[derive(Serialize)]
pub(crate) struct Spread {
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Spread {
    fn of(mut times: Vec<f64>) -> Self {
        times.sort_by(f64::total_cmp);
        let rank = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        Self { p50: rank(50), p95: rank(95), p99: rank(99), max: rank(100) }
    }
}

/// `count` is at least one. The frames are in the page cache when they are timed.
pub(crate) fn measure(pack: &Pack, count: usize, progress: &dyn Progress) -> Result<Report> {
    let frames = walk(pack, count)?;
    let (mut reader, mut planes) = (FrameReader::default(), Planes::default());
    let (mut reads, mut decodes) = (Vec::new(), Vec::new());
    progress.stage("Decoding", Some(count as u64));
    for frame in frames {
        reader.read(pack, frame)?;
        let start = Instant::now();
        let bytes = reader.read(pack, frame)?.unwrap_or_default();
        let read = Instant::now();
        jpeg::decode_frame(bytes, &mut planes)
            .with_context(|| format!("{}: frame {frame}", pack.path().display()))?;
        decodes.push(read.elapsed().as_secs_f64() * 1000.0);
        reads.push((read - start).as_secs_f64() * 1000.0);
        progress.advance(1)?;
    }
    Ok(Report { frames: count, read_ms: Spread::of(reads), decode_ms: Spread::of(decodes) })
}

/// The frames that a player meets who changes control at random, and starts again at each outcome.
fn walk(pack: &Pack, count: usize) -> Result<Vec<u32>> {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut frames, mut state, mut control, mut blank_steps) = (Vec::new(), State::START, 0, 0);
    while frames.len() < count {
        if pack.has_picture(state)? {
            frames.push(pack.graph().frame(state)?);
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
    Ok(frames)
}
