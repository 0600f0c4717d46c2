//! Stores rules, with their sprites and sounds, in a finished pack. docs/rules.md is the manual.

mod marked;
mod media;
mod read;
pub(crate) mod route;
mod warnings;

use std::path::Path;

use anyhow::{Result, bail};

use super::game::process::ProcessRenderer;
use super::media::lettering;
use crate::make::rules::route::pickup_among_too_many_sounds;
use crate::pack::Pack;
use crate::pack::write::{NewRules, Staging};
use crate::playback::cue::PICKUP_SOUNDS;
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;
use read::Reader;
pub(crate) use warnings::report;

/// Stores the rules of a file, and the pickups that the renderer's scene has marked. Returns the new pack.
pub(crate) fn store(
    path: &Path,
    file: &Path,
    renderer: Option<&ProcessRenderer>,
    force: bool,
    progress: &dyn Progress,
) -> Result<Pack> {
    let size = Pack::open(path)?.picture_size();
    let marked = renderer.map(|renderer| (renderer, size));
    let (pack, places) = store_unchecked(path, file, marked, force, progress)?;
    report(&pack, &places, progress).map(|()| pack)
}

/// Works like `store`, but tries no runs. The renderer comes with the size of the pictures that its sprites are for.
/// Also returns how a message names each pickup.
pub(crate) fn store_unchecked(
    path: &Path,
    file: &Path,
    marked: Option<(&ProcessRenderer, [u32; 2])>,
    force: bool,
    progress: &dyn Progress,
) -> Result<(Pack, Vec<String>)> {
    let mut places = Vec::new();
    let pack = replace(path, force, |pack, folder| {
        let mut reader = Reader::new(pack, folder, progress);
        reader.read_rules(file)?;
        if let Some((renderer, size)) = marked {
            marked::read(renderer, size, pack, &mut reader, progress)?;
        }
        places = std::mem::take(&mut reader.places);
        let new = reader.finish();
        if new.rules.is_empty() && !pack.manifest().rules {
            bail!("{}: it has no [tallies.NAME] and no [[pickups]]", file.display());
        }
        let book = Rulebook::new(new.rules.clone(), pack.graph());
        if let Some(at) =
            pickup_among_too_many_sounds(pack.graph(), &book, PICKUP_SOUNDS, progress)?
        {
            bail!(
                "{} passes the limit of {PICKUP_SOUNDS} different sounds that pickups start on one tick; move it, or share a sound",
                places[at]
            );
        }
        let labels = Vec::from_iter(new.rules.tallies.iter().map(|tally| tally.label.as_str()));
        lettering::check(&pack.graph().fonts()?, &labels, "a tally's label", progress);
        Ok(new)
    })?;
    Ok((pack, places))
}

/// Replaces the pack's rules with those that `make` returns, and returns the new pack. `make` writes the rules'
/// sounds into the folder that it is given. The new pack is built from links to the old one's files, so a kill
/// leaves a whole pack.
pub(crate) fn replace(
    path: &Path,
    force: bool,
    make: impl FnOnce(&Pack, &Path) -> Result<NewRules>,
) -> Result<Pack> {
    if Pack::open(path)?.manifest().rules && !force {
        bail!("{}: it has rules already; add --force to replace them", path.display());
    }
    let (staging, pack) = Staging::of_change(path)?;
    let new = make(&pack, staging.folder())?;
    let path = pack.path().to_owned();
    staging.publish_with_rules(pack, &new)?;
    Ok(Pack::open(path)?)
}
