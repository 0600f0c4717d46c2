//! Times the decoding that a tick needs: the frames of all of a state's successors, with each new layer once.

use anyhow::{Context, Result};

use super::samples::Visit;
use super::timing::timed;
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::jpeg::DecodePool;
use crate::pack::{FrameReader, Pack};
use crate::playback::frames::successors;
use crate::support::progress::Progress;

/// Returns the milliseconds of each tick of the walk that has a successor with a picture. The frames are read
/// first, as in play. No tick finds a layer decoded already, so each pays for its plate.
pub(super) fn time_ticks(
    pack: &Pack,
    walk: &[Visit],
    pool: Option<&DecodePool>,
    progress: &dyn Progress,
) -> Result<Vec<f64>> {
    let mut reader = FrameReader::default();
    let mut decoder = FrameDecoder::default();
    let mut pictures = Vec::new();
    let mut times = Vec::new();
    for visit in walk {
        let mut frames = Vec::new();
        for frame in successors(pack.graph(), visit.state) {
            frames.extend(reader.read(pack, frame)?.map(|stored| (frame, stored.clone())));
        }
        pictures.resize_with(pictures.len().max(frames.len()), DecodedFrame::default);
        let mut decode = || {
            decoder.forget_layers();
            timed(|| {
                frames.iter().zip(&mut pictures).try_for_each(|((frame, stored), picture)| {
                    let place = || format!("{}: frame {frame}", pack.path().display());
                    decoder.decode(stored, pool, picture).with_context(place)
                })
            })
        };
        if !frames.is_empty() {
            // The first tick is done twice, because buffers are made for it.
            times.is_empty().then(&mut decode).transpose()?;
            times.push(decode()?);
        }
        progress.advance(1)?;
    }
    Ok(times)
}
