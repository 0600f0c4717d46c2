//! An open pack: its manifest, its graph and its tiers, checked against each other.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::error::{Error, Result, first_fault};
use super::partial;
use super::rules::Rules;
use super::rules_file::RulesFile;
use super::storage::{self, Folder, MANIFEST, sound_file};
use super::{FrameRate, Graph, Manifest, Outcome, State, StoredSound, Tier, check_tier_name};
use crate::support::paths::{is_at, is_pack};
use crate::support::text::{quoted, trim};

/// An open pack: a graph of states, with a picture for each.
///
/// Opening reads only headers, so it is as quick for a million states as for ten. Damage therefore
/// shows as an error from the call that meets it.
pub struct Pack {
    pub(super) folder: Folder,
    title: String,
    manifest: Manifest,
    graph: Graph,
    /// The graph's file, for `look_for_loss` to check its length, and `check_in_place` its identity.
    graph_file: std::fs::File,
    tiers: Vec<Tier>,
    pub(super) rules: Option<RulesFile>,
    preferred_tier: Option<String>,
    start: State,
}

impl Pack {
    /// Opens the pack in a folder. If a command was killed while replacing it, it is put back first.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_skipping(path.as_ref(), None)
    }

    /// Opens the pack without reading one tier, which may therefore be damaged.
    pub(crate) fn open_skipping(path: &Path, skipped_tier: Option<&str>) -> Result<Self> {
        partial::recover(path)?;
        let folder = Folder::open(path)?;
        if !folder.has(MANIFEST) {
            let cause = format!(
                "is not a pack, which is a folder with a {MANIFEST}; `mutoscope import` makes one"
            );
            return Err(Error::invalid(path, cause));
        }
        // The graph's file is opened first. While it stays in place, all later reads are of the same pack.
        let graph_file = folder.file(storage::GRAPH);
        let (manifest, tiers) = open_tiers(&folder, skipped_tier)?;
        let graph = Graph::open(&folder)?;
        let about = graph.about();
        let mismatch = |listed: usize, what: &str, wanted: u32| {
            let cause = format!("lists {listed} {what}, but the graph has {wanted}");
            Err(Error::invalid(&path.join(MANIFEST), cause))
        };
        if manifest.controls.len() != about.controls as usize {
            return mismatch(manifest.controls.len(), "controls", about.controls);
        }
        // The manifest may list more sounds than the graph has, since those of the rules follow.
        if manifest.sounds.len() < about.sounds as usize {
            return mismatch(manifest.sounds.len(), "sounds", about.sounds);
        }

        let title = manifest.title.clone().filter(|title| !trim(title).is_empty());
        let title = title.unwrap_or_else(|| folder.name());
        Ok(Self {
            graph_file: graph_file?,
            rules: manifest.rules.then(|| RulesFile::open(&folder)),
            folder,
            title,
            manifest,
            graph,
            tiers,
            preferred_tier: None,
            start: State::START,
        })
    }

    /// The manifest's title, or else the folder's name.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// How fast states follow each other.
    pub fn frame_rate(&self) -> FrameRate {
        self.manifest.fps
    }

    /// The names of the controls. The first is the idle one.
    pub fn controls(&self) -> &[String] {
        &self.manifest.controls
    }

    /// Where every run begins.
    pub fn start(&self) -> State {
        self.start
    }

    /// Every state, the start first. A graph that is stored by parts may have billions, many of which no run
    /// reaches, so walk it with [`next`](Self::next) instead.
    pub fn states(&self) -> impl ExactSizeIterator<Item = State> + use<> {
        self.graph.states()
    }

    /// The state that follows, for a control given by its position in [`controls`](Self::controls).
    /// A state with an outcome is followed by itself.
    pub fn next(&self, state: State, control: usize) -> Result<State> {
        self.graph.next(state, control)
    }

    /// Returns the state's outcome, if a run ends there. A pack's rules may end a run sooner in the player.
    pub fn outcome(&self, state: State) -> Result<Option<Outcome>> {
        self.graph.outcome(state)
    }

    /// The state's id, as `replay` and `export` print it.
    pub fn name(&self, state: State) -> Result<Cow<'_, str>> {
        self.graph.name(state)
    }

    /// The names of the state variables.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = &str> {
        self.graph.about().variables.iter().map(|variable| variable.name.as_str())
    }

    /// The state's variables, in the order of [`variables`](Self::variables). NaN means no value.
    pub fn values(&self, state: State) -> Result<Vec<f64>> {
        self.graph.present(self.graph.values(state)?.into_owned())
    }

    pub(crate) fn is_at(path: &Path) -> bool {
        is_pack(path)
    }

    /// Puts the named tier first, if the pack has it. Nothing changes on disk.
    pub(crate) fn preferring(mut self, tier: Option<&str>) -> Self {
        self.tiers.sort_by_key(|listed| Some(listed.listing.name.as_str()) != tier);
        Self { preferred_tier: tier.map(str::to_owned), ..self }
    }

    /// Makes runs begin at another state. Nothing changes on disk.
    pub(crate) fn starting_at(self, start: State) -> Self {
        Self { start, ..self }
    }

    /// Ignores the pack's rules. Nothing changes on disk.
    pub(crate) fn without_rules(self) -> Self {
        Self { rules: None, ..self }
    }

    /// Fails once the pack's files are known to have gone away. It is cheap enough for every tick.
    pub(crate) fn check_present(&self) -> Result<()> {
        self.folder.check_present()
    }

    /// Asks the system whether the graph's file was cut short, which a read may not reveal. If it was,
    /// `check_present` fails from then on.
    pub(crate) fn look_for_loss(&self) {
        self.folder.note_truncation(&self.graph_file, self.graph.container().mapped());
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(crate) fn manifest_path(&self) -> std::path::PathBuf {
        self.path().join(MANIFEST)
    }

    /// Returns a warning for each key of the manifest that this release does not know.
    pub(crate) fn unknown_keys(&self) -> impl Iterator<Item = String> {
        self.manifest.unknown.keys().map(|key| {
            let path = self.manifest_path();
            format!("{}: the key {} is unknown, and is ignored", path.display(), quoted(key))
        })
    }

    /// Returns the size of the best tier, or a default size if the pack has no frames yet.
    pub(crate) fn picture_size(&self) -> [u32; 2] {
        self.tiers.first().map_or([640, 360], Tier::size)
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Returns None for a game, and for a story whose prompts are in its frames.
    pub(crate) fn story(&self) -> Option<&super::Story> {
        self.graph.about().story.as_ref()
    }

    /// Returns the name by which a user may see a state. A published story shows only the state's number,
    /// since an id names a scene and its variables.
    pub(crate) fn shown_name(&self, state: State) -> Result<Cow<'_, str>> {
        match self.graph.about().source_hash.is_some() && self.graph.has_overlays() {
            true => Ok(state.0.to_string().into()),
            false => self.name(state),
        }
    }

    /// Returns the rules, which are empty if the pack has none. The first call reads and checks them.
    pub(crate) fn rules(&self) -> Result<&Rules> {
        let Some(file) = &self.rules else { return Ok(Rules::NONE) };
        let about = self.graph.about();
        file.rules(&self.folder, about, self.manifest.sounds.len() - about.sounds as usize)
    }

    /// The images that the rules' sprites are made of.
    pub(crate) fn sprite_images(&self) -> Result<Vec<image::RgbaImage>> {
        let count = self.rules()?.image_count();
        self.rules.as_ref().map_or(Ok(Vec::new()), |file| file.images(&self.folder, count))
    }

    /// Checks the graph's checksums, for a job that is about to read all of it anyway.
    pub(crate) fn check_graph(&self) -> Result<()> {
        first_fault(self.graph.container().verify())
    }

    /// Opens a pack and runs `check_all_but_frames` on it.
    pub(crate) fn open_checked(path: &Path) -> Result<Self> {
        let pack = Self::open(path)?;
        pack.check_all_but_frames().map(|()| pack)
    }

    /// Checks every checksum but those of the frames, which are checked as each frame is read.
    pub(crate) fn check_all_but_frames(&self) -> Result<()> {
        self.check_graph()?;
        self.check_view()?;
        self.tiers.iter().try_for_each(|tier| self.check_index(tier))?;
        self.check_rules()?;
        self.check_sounds(0..self.graph.about().sounds)
    }

    /// Checks that the graph has the variables that the manifest's view follows.
    pub(crate) fn check_view(&self) -> Result<()> {
        let checked = self.manifest.view.check(self.graph.about());
        checked.map_err(|cause| Error::invalid(&self.path().join(MANIFEST), cause))
    }

    /// Checks the checksums of a tier's segments, and that no segment is missing.
    pub(crate) fn check_index(&self, tier: &Tier) -> Result<()> {
        tier.check_index()?;
        first_fault(self.gap_faults(tier))
    }

    /// Fails if the tier has frames in a codec of a later release, which rewriting the tier would lose.
    pub(crate) fn check_codecs(&self, tier: &Tier) -> Result<()> {
        let name = &tier.listing.name;
        let cause = format!("tier {name} has frames in a later release's codec; update Mutoscope");
        let is_known = tier.entries().iter().all(|entry| entry.is_shown());
        if is_known { Ok(()) } else { Err(Error::invalid(self.path(), cause)) }
    }

    /// Returns a fault for each of the tier's segments that lies past a missing one.
    pub(super) fn gap_faults(&self, tier: &Tier) -> Vec<Error> {
        let faults = tier.gap_faults(&self.folder);
        // Segments that a writer has committed since the pack was opened also look as if past a gap.
        if faults.is_empty() || self.refreshed().is_none() { faults } else { Vec::new() }
    }

    /// Checks the checksums of the rules, of their sprites and of their sounds.
    pub(crate) fn check_rules(&self) -> Result<()> {
        first_fault(self.rules.iter().flat_map(|file| file.verify(&self.folder)))?;
        self.check_sounds(self.graph.about().sounds..self.manifest.sounds.len() as u32)
    }

    fn check_sounds(&self, mut sounds: std::ops::Range<u32>) -> Result<()> {
        sounds.try_for_each(|at| self.check_sound(at))
    }

    pub(crate) fn check_sound(&self, sound: u32) -> Result<()> {
        if crc32fast::hash(self.sound(sound)?.bytes()) == self.manifest.sounds[sound as usize].crc32
        {
            return Ok(());
        }
        Err(Error::invalid(&self.path().join(sound_file(sound)), "does not match its checksum"))
    }

    pub(crate) fn tiers(&self) -> &[Tier] {
        &self.tiers
    }

    pub(crate) fn tier(&self, name: &str) -> Option<&Tier> {
        self.tiers.iter().find(|tier| tier.listing.name == name)
    }

    /// True if the tier has the frame, and the frame is not waiting to be replaced by a `--redo`.
    pub(crate) fn is_done(&self, tier: &str, frame: u32) -> bool {
        self.tier(tier).is_some_and(|tier| tier.is_done(frame))
    }

    /// Reopens the pack if its tiers have changed since it was opened. Returns None if they have not, or if the
    /// pack now has another graph or does not open.
    pub(crate) fn refreshed(&self) -> Option<Self> {
        let has_changed = self.tiers.iter().any(|tier| tier.has_changed(&self.folder))
            || Manifest::read(&self.folder).ok()?.tiers != self.manifest.tiers;
        let fresh = has_changed.then(|| Self::open(self.path()).ok())??;
        (fresh.graph.fingerprint() == self.graph.fingerprint())
            .then(|| fresh.preferring(self.preferred_tier.as_deref()).starting_at(self.start))
    }

    /// Fails if the pack has been moved, deleted or replaced since it was opened.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        if is_at(&self.graph_file, &self.path().join(storage::GRAPH)) {
            return Ok(());
        }
        Err(Error::invalid(self.path(), "was moved or replaced while it was being read"))
    }

    /// Runs a job that reads many frames. If a tier is dropped meanwhile, the job runs again, since its result
    /// would mix frames from before and after. If the pack is replaced, it fails.
    pub(crate) fn repeat_if_tier_dropped<T, E: From<Error>>(
        self: &Arc<Self>,
        mut job: impl FnMut(&Arc<Self>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut pack = Arc::clone(self);
        loop {
            let result = job(&pack);
            pack.check_present().and(pack.check_in_place())?;
            let keeps = |fresh: &Self, old: &Tier| {
                // A render withdraws derived frames as it goes, which must not start the job over each time.
                let is_lost =
                    |now: &Tier, frame| old.has(frame) && !now.has(frame) && !old.is_derived(frame);
                let is_in =
                    |now: &Tier| !(0..pack.graph.about().frames).any(|frame| is_lost(now, frame));
                fresh.tier(&old.listing.name).is_some_and(is_in)
            };
            match pack.refreshed().filter(|fresh| !pack.tiers.iter().all(|old| keeps(fresh, old))) {
                Some(fresh) => pack = Arc::new(fresh),
                None => return result,
            }
        }
    }

    /// Returns the size of all files in the tiers' folders, whether or not anything refers to them.
    pub(crate) fn bytes_in_tiers(&self) -> u64 {
        let tiers = self.folder.list(storage::TIERS).into_iter();
        let files = tiers.flat_map(|tier| self.folder.list(tier));
        files
            .flat_map(|file| self.path().join(file).symlink_metadata())
            .map(|file| file.len())
            .sum()
    }

    pub(crate) fn has_picture(&self, state: State) -> Result<bool> {
        Ok(self.best_tier(self.graph.frame(state)?).is_some())
    }

    pub(crate) fn sound(&self, sound: u32) -> Result<StoredSound> {
        StoredSound::open(&self.folder, sound)
    }

    pub(crate) fn sounds(&self) -> Result<Vec<StoredSound>> {
        (0..self.manifest.sounds.len() as u32).map(|sound| self.sound(sound)).collect()
    }
}

/// Returns the names of the folders in `tiers` that the manifest does not list. Each comes with true if it may
/// hold frames that the user wants, as a copy of a tier does. A folder that was left by a killed drop, or by a
/// render that was killed before its first commit, comes with false.
pub(crate) fn unlisted_tiers(pack: &Path, manifest: &Manifest) -> Result<Vec<(String, bool)>> {
    let folder = Folder::open(pack)?;
    let describe = |tier: std::path::PathBuf| {
        let name = tier.file_name()?.to_str().filter(|name| check_tier_name(name).is_ok())?;
        let is_listed = manifest.tiers.iter().any(|listed| listed.name == name);
        let files = folder.list(&tier);
        let has_index = files.iter().any(|file| file.extension().is_some_and(|end| end == "index"));
        // Every writer makes a lock file first, so a folder without one is the user's. A symbolic link does not
        // count, since writers refuse it with a message of their own.
        let is_foreign = !files.is_empty()
            && !folder.has(tier.join(storage::LOCK))
            && !pack.join(&tier).is_symlink();
        let is_dropped = folder.is_dropped(name);
        (!is_listed || is_dropped)
            .then(|| (name.to_owned(), (has_index || is_foreign) && !is_dropped))
    };
    let tiers = folder.list(storage::TIERS).into_iter().filter(|tier| pack.join(tier).is_dir());
    Ok(tiers.filter_map(describe).collect())
}

/// Reads the manifest and opens its tiers. A writer that merges segments meanwhile changes the manifest first,
/// so this retries until the manifest's tiers are the same before and after.
fn open_tiers(folder: &Folder, skipped: Option<&str>) -> Result<(Manifest, Vec<Tier>)> {
    let mut manifest = Manifest::read(folder)?;
    loop {
        let wanted = manifest.tiers.iter().filter(|tier| Some(&*tier.name) != skipped);
        let opened = wanted.map(|tier| (Tier::open(folder, tier), &tier.name));
        let tiers: Result<_> =
            opened.filter(|(_, name)| !folder.is_dropped(name)).map(|(tier, _)| tier).collect();
        let before = std::mem::replace(&mut manifest, Manifest::read(folder)?);
        if before.tiers == manifest.tiers {
            return Ok((manifest, tiers?));
        }
    }
}

impl std::fmt::Debug for Pack {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Pack").field("path", &self.path()).finish_non_exhaustive()
    }
}
