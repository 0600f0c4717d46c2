//! Small packs for the tests of any module.

use std::ops::Deref;

use super::rules::Rules;
use super::storage::MANIFEST;
use super::write::{GraphWriter, NewRules, SoundWriter, StateRow, TierLock, TierWriter};
use super::{Description, Kind, Manifest, Outcome, Overlay, Pack, StoredFrame, Story, Variable};

pub(crate) fn manifest(controls: &[&str]) -> Manifest {
    Manifest::new("30".parse().unwrap(), controls.iter().map(|&name| name.to_owned()).collect())
}

pub(super) fn variable(name: &str, kind: Kind) -> Variable {
    Variable { name: name.into(), kind, visible: true, local: false }
}

/// Fills a tier in rounds, as a render does. Each plate has `frames_of_a_plate` frames in a row, and after each
/// round the first `figures` of them have their own figure. `layered` takes a plate's number and the frame whose
/// figure it is to have.
pub(crate) fn store_in_rounds(
    pack: &Pack,
    lock: &TierLock,
    frames_of_a_plate: u32,
    figures: &[u32],
    layered: impl Fn(u32, u32) -> StoredFrame,
) {
    let mut writer = TierWriter::extending(pack, lock, [8, 8]).unwrap();
    for figures in figures {
        for frame in 0..pack.graph().about().frames {
            let plate = frame / frames_of_a_plate;
            let nearest = frame.min(plate * frames_of_a_plate + figures - 1);
            let mut stored = layered(plate, nearest);
            stored.hero.iter_mut().for_each(|hero| hero.is_stand_in = nearest != frame);
            writer.store(frame, &stored).unwrap();
        }
        writer.commit().unwrap();
    }
    writer.finish().unwrap();
}

/// A pack in a temporary folder, with the controls none, left and right, and a frame number for each state.
pub(crate) struct TestPack {
    pack: Pack,
    folder: tempfile::TempDir,
}

pub(crate) struct StoryParts {
    /// None for a story of format 4.
    pub story: Option<Story>,
    pub overlays: Vec<Overlay>,
}

impl TestPack {
    pub(crate) fn new(edges: &[[u32; 3]], outcomes: &[(usize, Outcome)]) -> Self {
        Self::build(edges, outcomes, &[], &[], None)
    }

    /// Makes a pack in which each state has a value of `x`, of `y` and of the discrete `room`.
    pub(crate) fn with_values(
        edges: &[[u32; 3]],
        outcomes: &[(usize, Outcome)],
        values: &[[f64; 3]],
    ) -> Self {
        Self::build(edges, outcomes, values, &[], None)
    }

    /// Makes a story, with an overlay for each state.
    pub(crate) fn of_story(
        edges: &[[u32; 3]],
        outcomes: &[(usize, Outcome)],
        story: StoryParts,
    ) -> Self {
        Self::build(edges, outcomes, &[], &[], Some(story))
    }

    /// Makes a pack of the graph that `write` puts into its folder.
    pub(crate) fn of_graph(write: impl FnOnce(&std::path::Path)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path());
        Self::open(folder, &manifest(&["none", "left", "right"]))
    }

    /// Adds rules, whose sprites are each one white pixel.
    pub(crate) fn with_rules(self, rules: Rules) -> Self {
        let pixel = image::RgbaImage::from_pixel(1, 1, image::Rgba([255; 4]));
        let images = vec![crate::support::canvas::png(&pixel).unwrap(); rules.image_count()];
        NewRules { rules, images, sounds: Vec::new() }.write(self.path()).unwrap();
        self.with_manifest(|manifest| manifest.rules = true)
    }

    /// Makes a pack with one state, and with these sounds of one channel.
    pub(crate) fn with_sounds(sounds: &[Vec<f32>]) -> Self {
        Self::build(&[[0; 3]], &[], &[], sounds, None)
    }

    /// Adds a tier below the others, with the given bytes for frames 0 onward.
    pub(crate) fn with_tier<'a>(
        self,
        name: &str,
        frames: impl IntoIterator<Item = Option<&'a [u8]>>,
    ) -> Self {
        let whole = |bytes: Option<&[u8]>| Some(StoredFrame::whole(bytes?.to_vec()));
        self.with_stored_tier(name, frames.into_iter().map(whole))
    }

    /// Adds a tier below the others, with frames of any kind.
    pub(crate) fn with_stored_tier(
        self,
        name: &str,
        frames: impl IntoIterator<Item = Option<StoredFrame>>,
    ) -> Self {
        let mut tier = TierWriter::new(self.path(), name, [8, 8]).unwrap();
        for (frame, stored) in (0..).zip(frames) {
            stored.into_iter().for_each(|stored| tier.store(frame, &stored).unwrap());
        }
        let listing = tier.into_listing().unwrap();
        self.with_manifest(|manifest| manifest.tiers.push(listing))
    }

    pub(crate) fn with_manifest(self, change: impl FnOnce(&mut Manifest)) -> Self {
        let mut manifest = self.manifest().clone();
        change(&mut manifest);
        Self::open(self.folder, &manifest)
    }

    pub(crate) fn reopen(&self) -> Pack {
        Pack::open(self.path()).unwrap()
    }

    fn build(
        edges: &[[u32; 3]],
        outcomes: &[(usize, Outcome)],
        values: &[[f64; 3]],
        sounds: &[Vec<f32>],
        story: Option<StoryParts>,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut graph = GraphWriter::new(folder.path()).unwrap();
        for (state, edges) in edges.iter().enumerate() {
            let outcome = outcomes.iter().find(|(at, _)| *at == state).map(|(_, outcome)| *outcome);
            let values = values.get(state).map_or(&[][..], |row| row);
            graph.push(&StateRow { edges, outcome, values, ..StateRow::default() }).unwrap();
        }
        let kinds = [("x", Kind::Continuous), ("y", Kind::Continuous), ("room", Kind::Discrete)];
        let kinds = kinds.into_iter().filter(|_| !values.is_empty());
        let variables = kinds.map(|(name, kind)| variable(name, kind)).collect();
        let mut about =
            Description { sounds: sounds.len() as u32, variables, ..Description::default() };
        if let Some(StoryParts { story, mut overlays }) = story {
            about.story = story;
            overlays.insert(0, Overlay::default());
            graph.set_overlays(&Vec::from_iter(1..=edges.len() as u32), &overlays).unwrap();
        }
        graph.finish(about, &Vec::from_iter(0..edges.len() as u32)).unwrap();
        let mut manifest = manifest(&["none", "left", "right"]);
        for (number, samples) in (0..).zip(sounds) {
            let mut sound =
                SoundWriter::new(folder.path(), number, 1, samples.len() as u64).unwrap();
            sound.write(samples).unwrap();
            manifest.sounds.push(sound.finish("sound").unwrap());
        }
        Self::open(folder, &manifest)
    }

    fn open(folder: tempfile::TempDir, manifest: &Manifest) -> Self {
        std::fs::write(folder.path().join(MANIFEST), toml::to_string(manifest).unwrap()).unwrap();
        Self { pack: Pack::open(folder.path()).unwrap(), folder }
    }
}

impl Deref for TestPack {
    type Target = Pack;

    fn deref(&self) -> &Pack {
        &self.pack
    }
}
