//! Writes a level afresh, with only what a run can reach and the player needs. Both kinds of publishing start
//! from this copy, so whatever is not written here cannot be published.

mod frames;
mod graph;
mod met;
mod parts;
mod reach;
mod sounds;

use std::path::Path;

use anyhow::{Result, bail};
pub(super) use reach::Reach;

use crate::pack::findings::Findings;
use crate::pack::write::{NewRules, Staging};
use crate::pack::{Manifest, Pack};
use crate::support::canvas::png;
use crate::support::progress::Progress;

pub(super) fn write(pack: &Pack, reach: &Reach, to: &Path, progress: &dyn Progress) -> Result<()> {
    let staging = Staging::new(to, false)?;
    let folder = staging.folder();
    let old = pack.manifest();
    let mut manifest = Manifest {
        id: Some(pack.id()),
        // The copy's folder may have another name, which must not become its title.
        title: Some(pack.title().to_owned()),
        credits: old.credits.clone(),
        goal: pack.goal().map(str::to_owned),
        latch_ms: old.latch_ms,
        pixelated: old.pixelated,
        view: old.view.clone(),
        keys: old.keys.clone(),
        labels: old.labels.clone(),
        ..Manifest::new(old.fps, old.controls.clone())
    };
    progress.stage(&format!("Writing the graph of {}", pack.title()), None);
    graph::write(pack, reach, folder)?;
    manifest.sounds = sounds::write(pack, reach, folder, progress)?;
    frames::write(pack, reach, folder, &mut manifest, progress)?;
    if !reach.rules.is_empty() {
        let all_images = pack.sprite_images()?;
        let image = |&number: &u32| png(&all_images[number as usize]);
        let images = reach.images.old_numbers().iter().map(image).collect::<Result<_, _>>()?;
        NewRules { rules: reach.rules.clone(), images, sounds: Vec::new() }.write(folder)?;
        manifest.rules = true;
    }
    pack.check_present().and(pack.check_in_place())?;
    staging.publish(&manifest)?;

    let findings = Findings::of(&Pack::open(to)?, &|_| Ok(()), progress)?;
    if !findings.ok {
        bail!(
            "the copy of {} did not read back as it was written; check the disk\n{}",
            pack.path().display(),
            findings.faults.join("\n")
        );
    }
    Ok(())
}
