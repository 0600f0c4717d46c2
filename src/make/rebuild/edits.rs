//! Merges the edits of the old manifest into the manifest that a new build gives. A value is an edit if it
//! differs from what the old build gave. If the source has changed the same value, the source's value wins.

use std::collections::{BTreeMap, BTreeSet};

use super::request::{BUILT_TIER, Source};
use crate::pack::{BuildRecord, FrameRate, Manifest, Pack, Tabulation};
use crate::support::text::quoted;

/// Values from a command's options. They overrule all else, and later builds keep them as edits.
#[derive(Default)]
pub(crate) struct Given {
    pub title: Option<String>,
    pub credits: Option<String>,
    pub goal: Option<String>,
    pub fps: Option<FrameRate>,
}

impl Given {
    pub(super) fn apply(&self, manifest: &mut Manifest) {
        manifest.title = self.title.clone().or(manifest.title.take());
        manifest.credits = self.credits.clone().or(manifest.credits.take());
        manifest.goal = self.goal.clone().or(manifest.goal.take());
        manifest.fps = self.fps.unwrap_or(manifest.fps);
    }
}

/// Returns the merged manifest, and a notice for each edit that could not be kept.
pub(super) fn merge(
    old_built: &Manifest,
    edited: &Manifest,
    built: &Manifest,
) -> (Manifest, Vec<String>) {
    let mut merger = Merger { notices: Vec::new() };
    let mut manifest = Manifest {
        title: merger.value("title", [&old_built.title, &edited.title, &built.title]),
        credits: merger.value("credits", [&old_built.credits, &edited.credits, &built.credits]),
        goal: merger.value("goal", [&old_built.goal, &edited.goal, &built.goal]),
        fps: merger.value("fps", [&old_built.fps, &edited.fps, &built.fps]),
        // An edited latch is always kept, since the built one may change only because the algorithm did.
        latch_ms: if edited.latch_ms == old_built.latch_ms {
            built.latch_ms
        } else {
            edited.latch_ms
        },
        pixelated: merger
            .value("pixelated", [&old_built.pixelated, &edited.pixelated, &built.pixelated]),
        view: merger.value("view", [&old_built.view, &edited.view, &built.view]),
        keys: merger.table("keys", [&old_built.keys, &edited.keys, &built.keys]),
        labels: merger.table("labels", [&old_built.labels, &edited.labels, &built.labels]),
        unknown: edited.unknown.clone(),
        ..built.clone()
    };
    // A control may be renamed by hand, but only the graph says how many there are.
    if edited.controls.len() == built.controls.len() {
        manifest.controls =
            merger.value("controls", [&old_built.controls, &edited.controls, &built.controls]);
    } else if edited.controls != old_built.controls {
        let notice =
            "the source now gives other controls, which replace those that the manifest named";
        merger.notices.push(notice.to_owned());
    }
    let Manifest { controls, keys, labels, .. } = &mut manifest;
    let named = BTreeSet::from_iter(keys.keys().chain(labels.keys()).cloned());
    for gone in named.iter().filter(|control| !controls.contains(control)) {
        merger
            .notices
            .push(format!("the control {} is gone, and so are its keys and label", quoted(gone)));
        keys.remove(gone);
        labels.remove(gone);
    }
    (manifest, merger.notices)
}

struct Merger {
    notices: Vec<String>,
}

impl Merger {
    fn value<T: PartialEq + Clone>(&mut self, key: &str, [old_built, edited, built]: [&T; 3]) -> T {
        if built == old_built {
            return edited.clone();
        } else if edited != old_built && edited != built {
            self.notices
                .push(format!("the source now gives another {key}, which replaces the manifest's"));
        }
        built.clone()
    }

    fn table<T: PartialEq + Clone>(
        &mut self,
        key: &str,
        tables: [&BTreeMap<String, T>; 3],
    ) -> BTreeMap<String, T> {
        let names = BTreeSet::from_iter(tables.iter().flat_map(|table| table.keys()));
        let merged = |name: &String| {
            let values = tables.map(|table| table.get(name));
            let value = self.value(&format!("{key}.{name}"), values.each_ref())?;
            Some((name.clone(), value.clone()))
        };
        names.into_iter().filter_map(merged).collect()
    }
}

/// Guesses the record of a pack that has none. A value that a source seldom gives counts as an edit.
pub(super) fn guess_built(edited: &Manifest, pack: Option<&Pack>, source: Source) -> BuildRecord {
    // Only `import` takes its rate from an option.
    let fps = if source == Source::Table { FrameRate::DEFAULT } else { edited.fps };
    let mut manifest = Manifest::new(fps, edited.controls.clone());
    let Some(pack) = pack else { return BuildRecord { manifest, pictures: Vec::new() } };
    let graph = pack.graph();
    manifest.title = graph.about().game.clone().and_then(|game| game.name);
    // `tabulate` turns the latch off for a graph that has no chains.
    if graph.about().tabulation.as_ref().is_some_and(Tabulation::branches_on_every_tick) {
        manifest.latch_ms = 0;
    }
    let mut pictures = vec![None; graph.about().frames as usize];
    if let Some(tier) = pack.tier(BUILT_TIER).filter(|_| graph.about().tabulation.is_none()) {
        let has_file = |state| graph.source(state).is_ok_and(|file| !file.is_empty());
        let built = graph.states().filter(|&state| source == Source::Story || has_file(state));
        for frame in built.flat_map(|state| graph.frame(state)) {
            pictures[frame as usize] = tier.picture_of(frame);
        }
    }
    BuildRecord { manifest, pictures }
}
