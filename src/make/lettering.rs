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
    let missing = String::from_iter(
        texts.flat_map(|text| fonts.missing_from(text)).collect::<std::collections::BTreeSet<_>>(),
    );
    if !missing.is_empty() {
        progress.warning(&format!(
            "no font on this machine has {}, which the title, the credits or a control's label needs; a player shows a box for each, unless its machine has such a font",
            quoted(&missing)
        ));
    }
}
