//! Finds a level's reachable states, and the frames, sounds, sprites and variables that they need.

use anyhow::Result;

use super::met::Met;
use crate::make::rules::route::Routes;
use crate::pack::rules::Rules;
use crate::pack::{Pack, State};
use crate::playback::rules::Rulebook;

pub(in crate::make::publish) struct Reach {
    /// For each state, whether a run can reach it. It is empty for a graph by parts.
    pub(super) states: Vec<bool>,
    pub frames: Kept,
    /// The graph's sounds, and then those of the rules.
    pub(super) sounds: Kept,
    /// The variables that the rules or the view read, and those that the nudge or a loop's gain needs.
    pub(super) variables: Kept,
    /// For each of the pack's variables, whether it keeps its name. One that only a loop needs does not.
    pub(super) is_named: Vec<bool>,
    /// The rules, without any sound or sprite that no run can meet. They use the new numbers.
    pub(super) rules: Rules,
    /// The images of the sprites in `rules`.
    pub(super) images: Kept,
}

/// The items of a numbered list that stay. They keep their order, and get new numbers from zero.
pub(in crate::make::publish) struct Kept(Vec<u32>);

impl Kept {
    fn of(flags: impl IntoIterator<Item = bool>) -> Self {
        Self((0..).zip(flags).filter(|(_, is_kept)| *is_kept).map(|(number, _)| number).collect())
    }

    pub fn old_numbers(&self) -> &[u32] {
        &self.0
    }

    pub(super) fn has(&self, old: u32) -> bool {
        self.0.binary_search(&old).is_ok()
    }

    pub(super) fn select<T: Clone>(&self, items: &[T]) -> Vec<T> {
        self.0.iter().map(|&old| items[old as usize].clone()).collect()
    }

    /// Counts the kept items before `old`, which is its new number if it is kept.
    pub(super) fn new_number(&self, old: u32) -> u32 {
        self.0.partition_point(|&kept| kept < old) as u32
    }
}

impl Reach {
    pub fn of(pack: &Pack, routes: &Routes) -> Result<Self> {
        let graph = pack.graph();
        let about = graph.about();
        let book = Rulebook::of(pack)?;
        let Met { states, frames, mut sounds, sprites } = Met::of(pack, &book)?;
        let mut rules = without_unmet_media(book.rules, &sprites, routes);
        for sound in rules.pickups.iter().filter_map(|pickup| pickup.sound) {
            sounds[(about.sounds + sound) as usize] = true;
        }
        let sounds = Kept::of(sounds);
        for sound in rules.pickups.iter_mut().filter_map(|pickup| pickup.sound.as_mut()) {
            *sound = sounds.new_number(about.sounds + *sound) - sounds.new_number(about.sounds);
        }
        let images = renumber_sprites(&mut rules);

        let read_by_rules = std::collections::HashSet::<&String>::from_iter(rules.variables());
        let read_by_view = Vec::from_iter(pack.manifest().view.variables());
        // A site compares the visible variables of nudged frames, to let one stand in for another.
        let is_named = Vec::from_iter(about.variables.iter().enumerate().map(|(at, variable)| {
            read_by_rules.contains(&variable.name)
                || read_by_view.contains(&&variable.name)
                || about.nudged.contains(&at)
                || (variable.visible && !about.nudged.is_empty())
        }));
        let mut is_kept = is_named.clone();
        for (curve, _) in about.curves.iter().zip(&about.loops).filter(|(_, at)| sounds.has(**at)) {
            curve.variables.iter().for_each(|&at| is_kept[at] = true);
        }
        Ok(Self {
            states,
            frames: Kept::of(frames),
            sounds,
            variables: Kept::of(is_kept),
            is_named,
            rules,
            images,
        })
    }

    pub(super) fn has(&self, state: State) -> bool {
        self.states[state.index()]
    }
}

/// Returns the rules without the sounds and sprites that no run can meet. Every pickup stays, with its ranges
/// and amounts, since users' saved runs depend on those.
fn without_unmet_media(mut rules: Rules, is_seen: &[bool], routes: &Routes) -> Rules {
    for (at, pickup) in rules.pickups.iter_mut().enumerate() {
        let may_be_taken = routes.is_reached[at] || (routes.is_in_graph[at] && !routes.is_complete);
        if !may_be_taken {
            pickup.sound = None;
        }
        if !is_seen[at] {
            pickup.sprite = None;
            pickup.paths.clear();
        }
    }
    rules
}

/// Drops the sprites that no pickup has, and returns the images that the others are made of.
fn renumber_sprites(rules: &mut Rules) -> Kept {
    let mut is_used = vec![false; rules.sprites.len()];
    for sprite in rules.pickups.iter().filter_map(|pickup| pickup.sprite) {
        is_used[sprite] = true;
    }
    let sprites = Kept::of(is_used);
    for sprite in rules.pickups.iter_mut().filter_map(|pickup| pickup.sprite.as_mut()) {
        *sprite = sprites.new_number(*sprite as u32) as usize;
    }
    rules.sprites = sprites.select(&rules.sprites);

    let used = std::collections::BTreeSet::from_iter(rules.sprites.iter().flatten().copied());
    let images = Kept(used.into_iter().collect());
    rules.sprites.iter_mut().flatten().for_each(|image| *image = images.new_number(*image));
    images
}
