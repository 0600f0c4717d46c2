//! The demo's pack, in the user's cache folder.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::bake;
use crate::demo::canyon::{Canyon, pickups};
use crate::make::game::Game;
use crate::make::game::change::ChangedGame;
use crate::make::tabulate::{Algorithm, Options, tabulate_watched};
use crate::pack::Pack;
use crate::pack::write::Staging;
use crate::support::progress::Progress;

/// Of states and of frames.
const SHORT_BUDGETS: [usize; 2] = [3_000_000, 20_000];
const FULL_BUDGETS: [usize; 2] = [4_000_000, 64_000];

#[derive(Clone)]
pub(super) struct Cache {
    pub canyon: Canyon,
    pub path: PathBuf,
    pub title: &'static str,
    budgets: [usize; 2],
}

impl Cache {
    pub fn new(is_full: bool) -> Result<Self> {
        let (canyon, budgets) =
            if is_full { (Canyon::full(), FULL_BUDGETS) } else { (Canyon::short(), SHORT_BUDGETS) };
        let folders = directories::BaseDirs::new()
            .context("there is no home folder to keep the canyon in; set HOME")?;
        let name = canyon.description().name.unwrap_or_default();
        Ok(Self {
            path: folders.cache_dir().join("mutoscope").join(name + ".muto"),
            title: if is_full { "The whole canyon" } else { "The canyon" },
            canyon,
            budgets,
        })
    }

    /// With its pickups, unless another command has hold of a pack that lacks them.
    pub fn open_or_tabulate(&self, progress: &dyn Progress) -> Result<Pack> {
        let pack = self.open_graph(progress)?;
        if pack.manifest().rules {
            return Ok(pack);
        }
        drop(pack);
        progress.stage("Placing the pickups", None);
        pickups::store(&self.canyon, &self.path, false).or_else(|error| {
            progress.notice(&format!("the canyon has no pickups this time: {error:#}"));
            Ok(Pack::open(&self.path)?)
        })
    }

    /// One that is damaged, or of other rules, is made again. Nothing in it is the user's work.
    fn open_graph(&self, progress: &dyn Progress) -> Result<Pack> {
        let open = || {
            let pack = Pack::open(&self.path)?;
            if let Some(change) = ChangedGame::Allow.check(&pack, &self.canyon)? {
                anyhow::bail!(change);
            }
            pack.check_index_and_sounds()?;
            anyhow::Ok(pack)
        };
        match open() {
            Ok(pack) => {
                bake::tell_of_whole_frames(&pack, progress);
                return Ok(pack);
            }
            Err(error) if self.path.exists() => {
                progress.notice(&format!("the cached canyon is being made again: {error:#}"));
                Staging::clear_unrecognisable(&self.path)?;
            }
            Err(_) => {}
        }
        let ([states, frames], algorithm) = (self.budgets, Some(Algorithm::Lattice));
        let (frame_budget, title) = (Some(frames), Some(self.title.to_owned()));
        let options =
            Options { algorithm, frame_budget, title, force: true, ..Options::new(states) };
        tabulate_watched(&self.canyon, &self.path, &options, progress)?;
        open()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::codec::patch::testing::scenery;
    use crate::make::game::{Description, Error};
    use crate::make::render::{self, Picture, Renderer};
    use crate::pack::Outcome;
    use crate::support::progress::{Interrupted, Unwatched};

    const SIZE: [u32; 2] = [64, 36];

    /// The canyon as release 0.1.0 described it.
    struct Unmarked(Canyon);

    impl Game for Unmarked {
        fn description(&self) -> Description {
            let mut description = self.0.description();
            description.variables.iter_mut().for_each(|variable| variable.local = false);
            description
        }

        fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
            self.0.step(state, control)
        }
    }

    /// Draws one picture, and marks these variables as local.
    struct Still(Vec<usize>);

    impl Renderer for Still {
        fn render(&self, _: usize, _: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
            Ok(states.iter().map(|_| Picture::from_pixels(scenery(SIZE, 0))).collect())
        }

        fn local_variables(&self) -> Vec<usize> {
            self.0.clone()
        }
    }

    #[derive(Default)]
    struct Notices(Mutex<String>);

    impl Progress for Notices {
        fn stage(&self, _: &str, _: Option<u64>) {}

        fn advance(&self, _: u64) -> Result<(), Interrupted> {
            Ok(())
        }

        fn notice(&self, message: &str) {
            self.0.lock().unwrap().push_str(message);
        }

        fn warning(&self, message: &str) {
            self.notice(message);
        }
    }

    #[test]
    fn a_cache_that_is_damaged_past_recognition_is_made_again_unless_it_holds_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("canyon.muto");
        let cache =
            Cache { canyon: Canyon::short(), path: path.clone(), title: "", budgets: [4000, 2000] };
        cache.open_or_tabulate(&Unwatched).unwrap();
        for file in ["manifest.toml", "graph.bin", "notes.txt"] {
            std::fs::write(path.join(file), "half a fi").unwrap();
        }
        assert!(cache.open_or_tabulate(&Unwatched).is_err());
        std::fs::remove_file(path.join("notes.txt")).unwrap();
        cache.open_or_tabulate(&Unwatched).unwrap();
    }

    #[test]
    fn a_bake_that_the_release_began_goes_on_in_patches_with_a_word_to_the_user() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("canyon.muto");
        let cache =
            Cache { canyon: Canyon::short(), path: path.clone(), title: "", budgets: [4000, 2000] };
        let open = || {
            let notices = Notices::default();
            (cache.open_or_tabulate(&notices).unwrap(), notices.0.into_inner().unwrap())
        };
        let sections = Options { algorithm: Some(Algorithm::Sections), ..Options::new(2000) };
        tabulate_watched(&Unmarked(Canyon::short()), &path, &sections, &Unwatched).unwrap();
        let mut begun = render::Options { size: Some(SIZE), ..render::Options::new("baked") };
        begun.selection.fraction = Some(0.1);
        let whole = render::render(&Still(Vec::new()), &path, &begun).unwrap().frames;
        assert!(open().1.starts_with(&format!("an earlier release baked {whole} frames whole")));

        let renderer = Still(cache.canyon.description().local_variables());
        bake::fill(&path, &renderer, SIZE, &Unwatched).unwrap();
        let (pack, said) = open();
        let size = pack.tier("baked").unwrap().measure(0..pack.graph().about().frames);
        assert!(bake::is_whole(&pack) && said.is_empty(), "{said}");
        assert!((size.frames / 2..=size.frames - whole).contains(&size.patches));
    }
}
