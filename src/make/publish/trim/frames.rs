//! Writes the tiers of a trimmed level: the picture that play shows of each frame, and any smaller
//! copy that was derived from the same picture, for a slow disk or link.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::Reach;
use crate::codec::decode::FrameDecoder;
use crate::make::tier::order::{frames_in_play_order, keep_plates_together};
use crate::pack::write::TierWriter;
use crate::pack::{FrameReader, Manifest, Pack, StoredFrame, Tier};
use crate::support::progress::Progress;

/// The number of frames that each thread decodes before the batch is written. It bounds memory use.
const BATCH_PER_THREAD: usize = 32;

pub(super) fn write(
    pack: &Pack,
    reach: &Reach,
    folder: &Path,
    manifest: &mut Manifest,
    progress: &dyn Progress,
) -> Result<()> {
    let keeps_numbers = pack.graph().parts().is_some();
    let mut order = frames_in_play_order(pack)?;
    order.retain(|&frame| reach.frames.has(frame));
    let mean_bytes = Vec::from_iter(pack.tiers().iter().map(|tier| {
        let size = tier.measure(order.iter().copied());
        size.bytes as f64 / f64::from(size.frames.max(1))
    }));
    for (at, tier) in pack.tiers().iter().enumerate() {
        let is_used = |&frame: &u32| {
            pack.tiers().iter().position(|tier| tier.has(frame)).is_some_and(|best| {
                let is_same_picture =
                    tier.picture_of(frame) == pack.tiers()[best].picture_of(frame);
                best == at || (is_same_picture && mean_bytes[at] < mean_bytes[best])
            })
        };
        let mut frames = Vec::from_iter(order.iter().copied().filter(is_used));
        if frames.is_empty() {
            continue;
        }
        keep_plates_together(&mut frames, tier);
        progress.stage(&format!("Copying tier {}", tier.listing.name), Some(frames.len() as u64));
        let mut writer = TierWriter::new(folder, &tier.listing.name, tier.size())?;
        let mut reader = FrameReader::default();
        for batch in frames.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
            for (&frame, stored) in batch.iter().zip(read_checked(pack, tier, batch, &mut reader)?)
            {
                let number = if keeps_numbers { frame } else { reach.frames.new_number(frame) };
                writer.store(number, &stored)?;
            }
            progress.advance(batch.len() as u64)?;
        }
        manifest.tiers.push(writer.into_listing()?);
    }
    Ok(())
}

/// Reads the frames, and decodes each to be sure that the player can show it.
fn read_checked(
    pack: &Pack,
    tier: &Tier,
    frames: &[u32],
    reader: &mut FrameReader,
) -> Result<Vec<StoredFrame>> {
    let name = &tier.listing.name;
    let place = |frame: u32| format!("{}: frame {frame} of tier {name}", pack.path().display());
    let read = |&frame: &u32| {
        let stored = reader.read_from(pack, name, frame)?.cloned();
        stored.with_context(|| format!("{} has gone meanwhile; run this again", place(frame)))
    };
    let stored = frames.iter().map(read).collect::<Result<Vec<_>>>()?;
    stored
        .par_iter()
        .zip(frames)
        .try_for_each_init(FrameDecoder::default, |decoder, (stored, &frame)| {
            decoder.picture(stored).map(drop).with_context(|| place(frame))
        })?;
    Ok(stored)
}
