//! Writes the pictures of an exported folder: one for each frame, and one more for each state that has the hero
//! of a layered frame in another place.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::codec::decode::FrameDecoder;
use crate::codec::patch::whole_jpeg;
use crate::pack::{FrameReader, Offset, Pack, State};
use crate::support::output::Outputs;
use crate::support::progress::Progress;
use crate::support::text::{bytes_text, counted};

/// One picture of an exported folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PictureFile {
    frame: u32,
    /// The state for which the hero is placed, unless he stands where the frame was drawn.
    moved_for: Option<State>,
}

impl PictureFile {
    /// Returns the file that shows a state, or `None` if no tier has its frame.
    pub(super) fn of(pack: &Pack, state: State) -> Result<Option<Self>> {
        let frame = pack.graph().frame(state)?;
        let Some(tier) = pack.best_tier(frame) else { return Ok(None) };
        let is_moved = tier.is_layered(frame) && pack.graph().offset(state)? != Offset::default();
        Ok(Some(Self { frame, moved_for: is_moved.then_some(state) }))
    }

    pub(super) fn name(self) -> String {
        let state = self.moved_for.map_or(String::new(), |state| format!("-{}", state.0));
        format!("frames/{:06}{state}.jpg", self.frame)
    }
}

/// Writes the pictures of all states. `written` holds those that an earlier try wrote, some of which the pack may
/// since have lost.
pub(super) fn write_pictures(
    pack: &Pack,
    folder: &Path,
    outputs: &Outputs,
    written: &mut BTreeSet<PictureFile>,
    progress: &dyn Progress,
) -> Result<()> {
    let files = pack.states().filter_map(|state| PictureFile::of(pack, state).transpose());
    let files = files.collect::<Result<BTreeSet<_>>>()?;
    for lost in written.difference(&files) {
        let _ = std::fs::remove_file(folder.join(lost.name()));
    }
    announce_moved(pack, &files, folder, progress)?;
    let mut files = Vec::from_iter(files);
    // Sorting by plate lets each plate be decoded once.
    files.sort_by_cached_key(|file| pack.plate_of(file.frame));
    progress.stage("Writing frames", Some(files.len() as u64));
    let mut reader = FrameReader::default();
    let mut decoder = FrameDecoder::default();
    for file in files {
        let PictureFile { frame, moved_for } = file;
        if let Some(stored) = reader.read(pack, frame)? {
            let offset = moved_for.map(|state| pack.graph().offset(state)).transpose()?;
            let jpeg = whole_jpeg(stored, offset.unwrap_or_default(), &mut decoder)
                .with_context(|| format!("{}: frame {frame}", pack.path().display()))?;
            outputs.write_in_folder(&folder.join(file.name()), &jpeg)?;
            written.insert(file);
        }
        progress.advance(1)?;
    }
    Ok(())
}

/// Says what the pictures with a moved hero will take, since they may be a hundred times the frames. Fails if the
/// disk has no room for them.
fn announce_moved(
    pack: &Pack,
    files: &BTreeSet<PictureFile>,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let moved = files.iter().filter(|file| file.moved_for.is_some());
    let plate_bytes = |file: &PictureFile| {
        pack.best_tier(file.frame).map_or(0, |tier| tier.measure([file.frame]).plate_bytes)
    };
    let bytes: u64 = moved.clone().map(plate_bytes).sum();
    let need = format!(
        "a table cannot move the hero, so layers add {} of about {} in all, one for each state",
        counted(moved.count(), "picture"),
        bytes_text(bytes)
    );
    // Some network file systems do not report their free space.
    let free = fs4::available_space(folder).unwrap_or(u64::MAX);
    ensure!(
        bytes <= free,
        "{}: {need}, but its disk has {} free",
        folder.display(),
        bytes_text(free)
    );
    if bytes > 0 {
        progress.notice(&need);
    }
    Ok(())
}
