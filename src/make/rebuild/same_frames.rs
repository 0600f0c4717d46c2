//! Finds the frames of an old pack that show the same thing as frames of a new one.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;

use super::request::Source;
use crate::make::tier::alike;
use crate::pack::{BuildRecord, Pack, State};
use crate::support::text::quoted;

/// The old pack or the new one.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub pack: &'a Pack,
    pub built: &'a BuildRecord,
}

/// What a frame is a picture of.
pub(super) struct Subject {
    pub frame: u32,
    pub state: State,
    /// The values of the visible variables that both packs have.
    pub values: Vec<f64>,
}

/// Frames with equal keys show the same thing.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    class: u32,
    built_picture: Option<u32>,
    id: Option<Cow<'a, str>>,
}

/// Describes how the pack's visible variables differ from `visible`, if they do.
pub(super) fn difference(pack: &Pack, visible: &[&str]) -> Option<String> {
    let old = visible_names(pack);
    if let Some(gone) = old.iter().find(|name| !visible.contains(name)) {
        return Some(format!("the game no longer has the visible variable {}", quoted(gone)));
    }
    let added = visible.iter().find(|name| !old.contains(name))?;
    Some(format!("the pack has no visible variable {}", quoted(added)))
}

/// Returns, for each new frame, the old frames that show the same thing. A game's frames match if their visible
/// variables agree. A table's or a story's frames must also have the same picture from the source or, if the
/// source gave none, the same state id.
pub(super) fn find(old: Side, new: Side, source: Source) -> Result<Vec<Vec<u32>>> {
    let mut matches = vec![Vec::new(); new.pack.graph().about().frames as usize];
    let mut shared = visible_names(new.pack);
    if source == Source::Game && difference(old.pack, &shared).is_some() {
        return Ok(matches);
    }
    let old_names = visible_names(old.pack);
    shared.retain(|name| old_names.contains(name));
    let mut subjects = subjects_of(new.pack, &shared)?;
    let new_count = subjects.len();
    subjects.extend(subjects_of(old.pack, &shared)?);
    let about = new.pack.graph().about();
    let kinds = Vec::from_iter(
        shared.iter().flat_map(|name| about.variable(name)).map(|at| about.variables[at].kind),
    );
    let classes = alike::classes(subjects.len(), &kinds, |row, at| subjects[row].values[at]);

    // The key with the id comes first, since it tells apart frames that are otherwise alike.
    let keys = |row: usize| {
        let Subject { frame, state, .. } = subjects[row];
        let side = if row < new_count { new } else { old };
        let class = classes[row];
        if source == Source::Game {
            return Ok(vec![Key { class, built_picture: None, id: None }]);
        }
        let built_picture = side.built.picture(frame);
        let with_id = Key { class, built_picture, id: Some(side.pack.name(state)?) };
        let without = built_picture.map(|_| Key { class, built_picture, id: None });
        anyhow::Ok([with_id].into_iter().chain(without).collect())
    };
    let mut olds = HashMap::<Key, Vec<u32>>::new();
    for (row, subject) in subjects.iter().enumerate().skip(new_count) {
        keys(row)?.into_iter().for_each(|key| olds.entry(key).or_default().push(subject.frame));
    }
    for (row, subject) in subjects.iter().enumerate().take(new_count) {
        let found = keys(row)?.iter().find_map(|key| olds.get(key));
        // A still shot may have thousands of equal frames, and a few of them serve as well as all.
        matches[subject.frame as usize].extend(found.into_iter().flatten().take(64));
    }
    Ok(matches)
}

pub(super) fn visible_names(pack: &Pack) -> Vec<&str> {
    let variables = pack.graph().about().variables.iter();
    variables.filter(|variable| variable.visible).map(|variable| &*variable.name).collect()
}

pub(super) fn subjects_of(pack: &Pack, variables: &[&str]) -> Result<Vec<Subject>> {
    let graph = pack.graph();
    let places = Vec::from_iter(variables.iter().flat_map(|name| graph.about().variable(name)));
    let mut subjects = Vec::new();
    for (frame, state) in (0..).zip(graph.drawn_states()?) {
        let Some(state) = state else { continue };
        let values = places.iter().map(|&at| graph.value(state, at)).collect::<Result<_, _>>()?;
        subjects.push(Subject { frame, state, values });
    }
    Ok(subjects)
}
