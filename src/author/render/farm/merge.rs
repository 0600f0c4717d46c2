//! Brings the chunks' frames into the pack: a link for each shard, and one segment of the index.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Charge, Job, MERGED};
use crate::job::Progress;
use crate::pack::Pack;
use crate::pack::write::{Parcel, TierLock, TierWriter};

impl Job {
    /// Takes the finished chunks. A damaged one is made unfinished again.
    pub(crate) fn merge(&self, _: &Charge, progress: &dyn Progress) -> Result<()> {
        let (mut chunks, mut parcels) = (Vec::new(), Vec::new());
        let mut done = self.done();
        for chunk in done.clone().into_iter().filter(|&chunk| !self.is_merged(chunk)) {
            let folder = self.done_folder(chunk);
            match Parcel::open(&folder) {
                Ok(parcel) => {
                    chunks.push(folder);
                    parcels.extend(parcel);
                }
                Err(cause) if is_passing(&cause) => return Err(cause.into()),
                Err(cause) => {
                    progress.warning(&format!("chunk {chunk} must be rendered again: {cause}"));
                    fs::remove_dir_all(&folder).with_context(|| folder.display().to_string())?;
                    done.remove(&chunk);
                }
            }
        }
        self.adopt(&parcels)?;
        for folder in chunks {
            mark_merged(&folder)?;
        }
        for (_, folder) in self.tries().into_iter().filter(|(chunk, _)| done.contains(chunk)) {
            let _ = fs::remove_dir_all(folder);
        }
        Ok(())
    }

    /// Also takes what unfinished chunks have made. Call it only when no worker is running.
    pub(crate) fn merge_all(&self, charge: &Charge, progress: &dyn Progress) -> Result<()> {
        self.merge(charge, progress)?;
        let tries = self.tries();
        let fullest = |same: &[(u32, std::path::PathBuf)]| {
            let parcels = same.iter().filter_map(|(_, folder)| Parcel::open(folder).ok()?);
            parcels.max_by_key(Parcel::frame_count)
        };
        self.adopt(&Vec::from_iter(tries.chunk_by(|a, b| a.0 == b.0).filter_map(fullest)))?;
        for (_, folder) in tries {
            let _ = fs::remove_dir_all(folder);
        }
        Ok(())
    }

    fn adopt(&self, parcels: &[Parcel]) -> Result<()> {
        if parcels.is_empty() {
            return Ok(());
        }
        let order = self.order();
        let lock = TierLock::shared(&Pack::open(&order.pack)?, &order.tier)?;
        // Opened under the lock, so that it cannot be made anew or compacted meanwhile.
        let mut writer = TierWriter::extending(&self.pack()?, &lock, order.size)?;
        parcels.iter().try_for_each(|parcel| writer.adopt(parcel))?;
        Ok(writer.finish()?)
    }
}

/// Whether the storage or a permission is at fault, and the chunk may well be sound.
fn is_passing(error: &crate::pack::Error) -> bool {
    matches!(error, crate::pack::Error::Io { cause, .. } if cause.kind() != std::io::ErrorKind::NotFound)
}

fn mark_merged(folder: &Path) -> Result<()> {
    let mark = folder.join(MERGED);
    fs::File::create(&mark).with_context(|| mark.display().to_string())?;
    Parcel::delete(folder);
    Ok(())
}
