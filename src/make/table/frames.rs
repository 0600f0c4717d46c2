//! Stores a table's frames: each picture once, in the order in which play meets them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::StateTable;
use crate::make::media::picture;
use crate::make::media::picture::{BATCH_PER_THREAD, Changes};
use crate::make::rebuild::BUILT_TIER;
use crate::make::tier::order::in_play_order;
use crate::pack::Manifest;
use crate::pack::write::TierWriter;
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::quoted;

/// Returns each state's frame number.
pub(super) fn store(
    table: &StateTable,
    layer: Option<&str>,
    folder: &Path,
    manifest: &mut Manifest,
    faults: &Faults,
    progress: &dyn Progress,
) -> Result<Vec<u32>> {
    let order = files_in_play_order(table);
    let mut frame_of_file = vec![0; order.len()];
    let mut frame_of_content: HashMap<[u8; 16], u32> = HashMap::new();
    let mut changes = Changes::default();
    let mut tier = None;
    progress.stage("Storing frames", Some(order.len() as u64));
    for batch in order.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
        let prepare = |&number: &u32| {
            let file = table.files.frame(number);
            let prepared = picture::prepare(&file.path, layer);
            progress.advance(1).map(|()| (number, file, prepared))
        };
        for (number, file, prepared) in
            batch.par_iter().map(prepare).collect::<Result<Vec<_>, _>>()?
        {
            let picture = match prepared {
                Err(cause) => {
                    faults.add_at_cell(
                        file.line,
                        file.column,
                        format!("{}: {cause:#}", quoted(file.name)),
                    );
                    continue;
                }
                // After a fault the files are still read, to report all that are bad.
                Ok(_) if faults.any() => continue,
                Ok(picture) => picture,
            };
            changes.note(file.name, &picture.changes);
            let new_frame = frame_of_content.len() as u32;
            let frame = *frame_of_content.entry(picture.digest).or_insert(new_frame);
            frame_of_file[number as usize] = frame;
            if frame == new_frame {
                let writer = match &mut tier {
                    Some(writer) => writer,
                    None => tier.insert(TierWriter::new(folder, BUILT_TIER, picture.size)?),
                };
                writer.append(frame, &picture.jpeg)?;
            }
        }
    }
    if !faults.any() {
        changes.report(progress);
        manifest.tiers.extend(tier.map(TierWriter::into_listing).transpose()?);
    }
    // A state with no picture still has a frame number, so that one can be rendered for it later.
    let mut unused = frame_of_content.len() as u32..;
    let frame = |file: &Option<u32>| {
        file.map(|file| frame_of_file[file as usize]).or_else(|| unused.next())
    };
    Ok(table.frame_files.iter().filter_map(frame).collect())
}

fn files_in_play_order(table: &StateTable) -> Vec<u32> {
    let controls = table.controls.len();
    let edges = |state: u32| &table.edges[state as usize * controls..][..controls];
    let file = |state: u32| table.frame_files[state as usize];
    in_play_order(table.frame_files.len(), edges, table.files.frame_count(), file)
}
