//! The canyon's tallies and pickups. They are a pack's rules, so its graph knows nothing of them.

mod paths;
mod sprites;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::{Result, bail};

use super::Canyon;
use super::ground::centre;
use super::places::{self, Kind, Place};
use super::sound;
use crate::make::rules::replace;
use crate::pack::rules::{Pickup, Ranges, Rules, Tally};
use crate::pack::write::{NewRules, SoundWriter, Staging};
use crate::pack::{Outcome, Pack};
use crate::support::canvas::png;
use sprites::{LOOKS, Look};

const GOAL: &str = "Rescue the moths, and keep off whatever glows magenta.";
const LIFE: usize = 0;
const MOTHS: usize = 1;
const LIVES: i64 = 3;
/// The seed's centre must come within these distances of a pickup, along and across. A flock's reach is less
/// than its sprite, so that a near miss is a miss.
const REACH: [f64; 2] = [0.35, 0.55];
const FLOCK_REACH: [f64; 2] = [0.3, 0.5];

/// Stores the canyon's rules and its goal in the pack at `path`, and returns the new pack.
pub(crate) fn store(canyon: &Canyon, path: &Path, force: bool) -> Result<Pack> {
    store_rules(canyon, path, force).and_then(with_goal)
}

/// Gives a pack that has the canyon's rules their goal, unless it has one of its own.
pub(crate) fn with_goal(pack: Pack) -> Result<Pack> {
    if pack.manifest().goal.is_some() {
        return Ok(pack);
    }
    let path = pack.path().to_owned();
    // Windows cannot rename a folder that holds an open file.
    drop(pack);
    let (staging, pack) = Staging::of_change(&path)?;
    staging.publish_with_goal(pack, GOAL)?;
    Ok(Pack::open(path)?)
}

fn store_rules(canyon: &Canyon, path: &Path, force: bool) -> Result<Pack> {
    replace(path, force, |pack, folder| {
        let about = pack.graph().about();
        if about.game.as_ref().and_then(|game| game.name.as_deref()) != Some(canyon.course.name) {
            bail!("{} was not tabulated from the game {}", path.display(), canyon.course.name);
        }
        let store_sound = |(number, (name, samples)): (u32, (&str, Vec<[f32; 2]>))| {
            let mut writer = SoundWriter::new(folder, number, 2, samples.len() as u64)?;
            writer.write(samples.as_flattened())?;
            writer.finish(name)
        };
        let images = LOOKS.into_iter().flat_map(sprites::draw);
        Ok(NewRules {
            rules: rules(canyon),
            images: images.map(|image| png(&image)).collect::<Result<_, _>>()?,
            sounds: (about.sounds..)
                .zip(sound::of_pickups())
                .map(store_sound)
                .collect::<Result<_, _>>()?,
        })
    })
}

fn rules(canyon: &Canyon) -> Rules {
    let places = places::of(canyon.course);
    let moths = places.iter().filter(|place| place.kind == Kind::Moth).count() as i64;
    let tally = |name: &str, max| Tally {
        name: name.to_lowercase(),
        label: name.into(),
        max,
        ..Tally::default()
    };
    let tallies = vec![
        Tally { start: LIVES, at_zero: Some(Outcome::Lose), ..tally("Life", Some(LIVES)) },
        Tally { score: true, ..tally("Moths", Some(moths)) },
    ];
    let mut pickups = Vec::new();
    let mut sprites = Vec::new();
    for (number, place) in places.iter().enumerate() {
        // Each sprite starts at a different image of its animation, so that wings do not beat in step.
        let first = Look::of(canyon.course, place) as u32 * sprites::IMAGES;
        let image = |tick: u32| first + (tick + 7 * number as u32) % sprites::IMAGES;
        sprites.push((0..sprites::IMAGES).map(image).collect());
        pickups.push(Pickup { sprite: Some(number), ..pickup(canyon, place) });
    }
    Rules { tallies, pickups, sprites }
}

fn pickup(canyon: &Canyon, place: &Place) -> Pickup {
    let (add, [along, across]) = match place.kind {
        Kind::Moth => ((MOTHS, 1), REACH),
        Kind::Drop => ((LIFE, 1), REACH),
        Kind::Flock => ((LIFE, -1), FLOCK_REACH),
    };
    let x = centre(place.along) + place.across;
    let z = -place.along;
    let ranges = [("pos_x", [x - across, x + across]), ("pos_z", [z - along, z + along])];
    Pickup {
        ranges: Ranges::from(ranges.map(|(name, range)| (name.to_owned(), range))),
        add: vec![add],
        sound: Some(place.kind as u32),
        sprite: None,
        paths: paths::of(canyon.course, place),
    }
}
