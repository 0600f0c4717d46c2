//! Warns, as a pack is made, of letters that cannot be drawn.

use crate::pack::Manifest;
use crate::support::progress::Progress;
use crate::support::text::quoted;
use crate::support::typeset::Fonts;

/// For the text that the player draws, with whatever fonts its own machine has.
pub(super) fn check_manifest(manifest: &Manifest, progress: &dyn Progress) {
    let label = |control| manifest.labels.get(control).unwrap_or(control);
    let texts = manifest.controls.iter().map(label).chain(&manifest.title).chain(&manifest.credits);
    let fonts = Fonts::default();
    texts.for_each(|text| fonts.cover(text));
    let missing = String::from_iter(fonts.missing());
    if !missing.is_empty() {
        progress.warning(&format!(
            "no font on this machine has {}, which the title, the credits or a control's label needs; a player shows a box for each, unless its machine has such a font",
            quoted(&missing)
        ));
    }
}
