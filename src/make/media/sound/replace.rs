//! Replaces one sound of a finished pack.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::make::media::sound;
use crate::pack::Pack;
use crate::pack::write::Staging;
use crate::support::progress::Progress;
use crate::support::text::{composed, nearest, quoted};

const LISTED: usize = 20;

/// Replaces the sounds called `name` with `file`, and returns their names. A file that a pack uses both once
/// and as a loop may be two sounds of one name. The pack is rebuilt from links, so a kill leaves it whole.
pub(crate) fn replace(
    path: &Path,
    name: &str,
    file: &Path,
    force: bool,
    progress: &dyn Progress,
) -> Result<Vec<String>> {
    let in_pack = || path.display().to_string();
    find(&Pack::open(path)?, name).with_context(in_pack)?;
    if !force {
        bail!("{}: its sound {} would be lost; add --force to replace it", in_pack(), quoted(name));
    }
    let (staging, pack) = Staging::of_change(path)?;
    let mut listings = Vec::new();
    let mut names = Vec::new();
    progress.stage("Storing the sound", None);
    for number in find(&pack, name).with_context(in_pack)? {
        let name = &pack.manifest().sounds[number as usize].name;
        let looped = pack.graph().about().loops.contains(&number);
        let (listing, seconds) =
            sound::store(file, name, looped, number, staging.folder(), progress)
                .with_context(|| file.display().to_string())?;
        let reach = furthest_track_position(&pack, number)?;
        if reach > seconds + 2.0 * pack.manifest().fps.tick_seconds() {
            progress.warning(&format!(
                "{} is {seconds:.2} s long, but the game plays this track up to {reach:.2} s, where it will be silent",
                file.display()
            ));
        }
        names.push(name.clone());
        listings.push((number, listing));
    }
    staging.publish_with_sounds(pack, &listings)?;
    Ok(names)
}

/// Finds sounds by the name that `info` gives, or else by that name without folder, extension or letter case.
fn find(pack: &Pack, wanted: &str) -> Result<Vec<u32>> {
    let names = Vec::from_iter(pack.manifest().sounds.iter().map(|sound| sound.name.as_str()));
    let short = |name: &str| {
        composed(&Path::new(name).file_stem().unwrap_or_default().to_string_lossy()).to_lowercase()
    };
    let matching = |key: &dyn Fn(&str) -> String| {
        Vec::from_iter((0..).zip(&names).filter(|(_, name)| key(name) == key(wanted)))
    };
    let found = Some(matching(&composed)).filter(|found| !found.is_empty());
    let found = found.unwrap_or_else(|| matching(&short));
    let list = |names: &mut dyn Iterator<Item = &str>| {
        Vec::from_iter(names.take(LISTED).map(quoted)).join(", ")
    };
    let mut of_graph = Vec::from_iter(found.iter().map(|(number, _)| *number));
    of_graph.retain(|&number| number < pack.graph().about().sounds);
    let loops = of_graph.iter().filter(|&it| pack.graph().about().loops.contains(it)).count();
    let hint = match nearest(wanted, names.iter().copied()) {
        _ if found.iter().any(|(_, name)| *name != found[0].1) => bail!(
            "{} may mean {}; give the whole name",
            quoted(wanted),
            list(&mut found.iter().map(|(_, name)| **name))
        ),
        // Each cut of a story's clip has its own part of the clip's sound.
        _ if loops > 1 || of_graph.len() - loops > 1 => bail!(
            "{} names {} different sounds; change them in the script, and build it again",
            quoted(wanted),
            of_graph.len()
        ),
        _ if !found.is_empty() => return Ok(found.iter().map(|(number, _)| *number).collect()),
        Some(near) => format!("did you mean {}?", quoted(near)),
        None if names.is_empty() => "it has none".to_owned(),
        None => format!("it has {}", list(&mut names.iter().copied())),
    };
    bail!("it has no sound {}; {hint}", quoted(wanted))
}

/// Returns the latest time, in seconds, to which any state moves a track.
fn furthest_track_position(pack: &Pack, sound: u32) -> Result<f64> {
    let mut furthest = 0f64;
    for state in pack.states().take_while(|_| pack.graph().has_tracks()) {
        let track = pack.graph().cues(state)?.track.filter(|track| track.sound == sound);
        furthest = furthest.max(track.map_or(0.0, |track| track.seconds));
    }
    Ok(furthest)
}
