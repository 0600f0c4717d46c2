//! Warns of letters that no font can draw, while a pack is being made.

use crate::pack::Manifest;
use crate::support::progress::Progress;
use crate::support::text::quoted;
use crate::support::typeset::Fonts;

pub(crate) fn check_manifest(manifest: &Manifest, progress: &dyn Progress) {
    let label = |control| manifest.labels.get(control).unwrap_or(control);
    let texts = manifest.controls.iter().map(label).chain(&manifest.title).chain(&manifest.credits);
    check(texts, "the title, the credits or a control's label", progress);
}

/// Checks text that the player will draw with its own machine's fonts. `owner` names the text in the warning.
pub(crate) fn check<'a>(
    texts: impl Iterator<Item = &'a String>,
    owner: &str,
    progress: &dyn Progress,
) {
    let fonts = Fonts::default();
    texts.for_each(|text| fonts.cover(text));
    let missing = String::from_iter(fonts.missing());
    if !missing.is_empty() {
        progress.warning(&format!(
            "no font on this machine has {}, which {owner} needs; a player shows a box for each, unless its machine has such a font",
            quoted(&missing)
        ));
    }
}
