//! Takes over the sounds that `sound replace` put into the old pack.

use std::path::Path;

use anyhow::Result;

use crate::pack::write::carry_sound;
use crate::pack::{Manifest, Pack};
use crate::support::text::quoted;

/// A replaced sound, by its number in each pack.
pub(super) struct KeptSound {
    old: u32,
    new: u32,
}

/// Matches each replaced sound to a sound of the new pack. A sound is recognised by its name or, if its file
/// has moved, by the checksum of what its source gave.
pub(super) fn choose(old: &Pack, new: &Pack, notices: &mut Vec<String>) -> Vec<KeptSound> {
    let is_loop = |pack: &Pack, sound: u32| pack.graph().about().loops.contains(&sound);
    let mut kept = Vec::new();
    for (number, listing) in (0..old.graph().about().sounds).zip(&old.manifest().sounds) {
        let Some(source_crc32) = listing.source_crc32 else { continue };
        let name = quoted(&listing.name);
        let of_its_kind = (0..)
            .zip(&new.manifest().sounds)
            .filter(|(at, _)| is_loop(new, *at) == is_loop(old, number));
        let best = of_its_kind
            .map(|(at, new)| ([new.name == listing.name, new.crc32 == source_crc32], at))
            .max();
        notices.push(match best {
            None | Some(([false, false], _)) => {
                format!("the game no longer has the sound {name}, so its replacement goes too")
            }
            Some(_) if old.check_sound(number).is_err() => {
                format!("the replacement of the sound {name} is damaged, so the source's is used")
            }
            Some(([_, is_unchanged], at)) => {
                kept.push(KeptSound { old: number, new: at });
                let change = if is_unchanged { "" } else { ", though the source's has changed" };
                format!("the sound {name} stays as `sound replace` left it{change}")
            }
        });
    }
    kept
}

pub(super) fn link(
    old: &Pack,
    kept: &[KeptSound],
    folder: &Path,
    manifest: &mut Manifest,
) -> Result<()> {
    for &KeptSound { old: number, new } in kept {
        carry_sound(old, number, folder, new)?;
        manifest.sounds[new as usize].replace(old.manifest().sounds[number as usize].crc32);
    }
    Ok(())
}
