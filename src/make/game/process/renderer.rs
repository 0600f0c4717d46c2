//! A renderer in child processes: a game that draws itself, or a program that draws any game.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail};
use indexmap::IndexSet;
use serde::Deserialize;
use tempfile::TempDir;

use super::clock::follows_clock;
use super::messages::{Request, parse, read_anchors, read_description};
use super::{ChildPool, Launch, probing};
use crate::make::game::change::ChangedGame;
use crate::make::game::{Description, Error};
use crate::make::media::picture;
use crate::make::render::{DepthMap, Picture, PixelAnchors, Renderer};
use crate::pack::Pack;
use crate::support::text::one_line;

pub(crate) struct ProcessRenderer {
    /// The game's description, or `None` for a program that draws any game.
    game: Option<Description>,
    copies: ChildPool,
    launch: Launch,
    changed_game: ChangedGame,
    /// The offers in the game's description or, for a program that draws any game, in its reply to `prepare`.
    offers: OnceLock<Offers>,
}

/// What a program can draw besides whole frames, and the version of its scene. Unknown offers are ignored.
#[derive(Default, Deserialize)]
struct Offers {
    #[serde(default)]
    offers: Vec<String>,
    scene: Option<String>,
}

#[derive(Deserialize)]
struct Done {
    ok: bool,
    #[serde(default)]
    warnings: Vec<String>,
    /// A warning for each variable that the renderer does not draw, by name. Only a reply to `prepare` has these.
    #[serde(default)]
    unshown: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Drawing {
    Frame,
    Figure,
}

/// The paths of one request's pictures. They have a folder of their own, so that an old file can never pass for a
/// new one.
struct Files {
    folder: Arc<TempDir>,
    paths: Vec<PathBuf>,
}

impl Files {
    fn new(count: usize, extension: &str) -> Result<Self> {
        let folder = Arc::new(tempfile::Builder::new().prefix("mutoscope-").tempdir()?);
        let paths = (0..count).map(|at| folder.path().join(format!("{at}.{extension}"))).collect();
        Ok(Self { folder, paths })
    }

    fn pictures(self) -> impl Iterator<Item = Picture> {
        let Self { folder, paths } = self;
        paths.into_iter().map(move |path| Picture::from_temporary_file(path, Arc::clone(&folder)))
    }
}

impl ProcessRenderer {
    pub(crate) fn start(launch: Launch, changed_game: ChangedGame) -> Result<Self> {
        let read = |reply: &str| {
            Ok((read_description(reply)?, parse::<Offers>(reply).unwrap_or_default()))
        };
        let (copies, (game, offers)) = ChildPool::start(&launch, read, |(game, _)| {
            game.as_ref().map_or(&[], |game| &game.start)
        })?;
        let offers = if game.is_some() { offers.into() } else { OnceLock::new() };
        Ok(Self { game, copies, launch, changed_game, offers })
    }

    /// Fails, or returns warnings, if the game has changed since the pack was tabulated. Call this from a
    /// thread that outlives the renderer, since it may start a copy again.
    pub(crate) fn check_for_change(&self, pack: &Pack) -> Result<Vec<String>> {
        let Some(game) = &self.game else { return Ok(Vec::new()) };
        let mut child = self.copies.get(0);
        probing::check_for_change(&mut child, &self.launch, game, pack, self.changed_game)
    }

    /// Has the program write its marked objects as a rules file, and returns its warnings. Call `prepare` first.
    pub(crate) fn write_pickups(
        &self,
        size: [u32; 2],
        states: &[Vec<f64>],
        tallies: &[&str],
        path: &Path,
    ) -> Result<Vec<String>> {
        self.copies.get(0).ask(&Request::Pickups { size, states, tallies, path }, |reply| {
            match parse(reply)? {
                Done { ok: true, warnings, .. } if path.is_file() => {
                    Ok(warnings.iter().map(|warning| one_line(warning)).collect())
                }
                _ => bail!("did not write {}", path.display()),
            }
        })
    }

    pub(crate) fn offers_figures(&self) -> bool {
        self.offers("plate") && self.offers("figure")
    }

    fn offers(&self, what: &str) -> bool {
        self.offers.get().is_some_and(|all| all.offers.iter().any(|offer| offer == what))
    }

    /// Returns a warning for each offer that is of no use without plates, if those are not offered.
    fn idle_offers(&self) -> impl Iterator<Item = String> {
        let is_idle = |offer: &&str| self.offers(offer) && !self.offers("plate");
        let warning = |offer| format!("the renderer offers \"{offer}\", which needs \"plate\" too");
        ["figure", "depth"].into_iter().filter(is_idle).map(warning)
    }

    /// Sends a request that draws, and fails unless the program writes each of the files.
    fn draw(&self, worker: usize, request: &Request, paths: &[PathBuf]) -> Result<()> {
        self.copies.get(worker).ask(request, |reply| {
            if !parse::<Done>(reply)?.ok {
                bail!("did not render the frames");
            }
            if let Some(path) = paths.iter().find(|path| !path.is_file()) {
                bail!("said that it had rendered, but did not write {}", path.display());
            }
            Ok(())
        })
    }

    /// Has the program draw a whole frame or a figure for each state.
    fn draw_each(
        &self,
        worker: usize,
        drawing: Drawing,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        let files =
            Files::new(states.len(), if drawing == Drawing::Frame { "jpg" } else { "png" })?;
        let paths = &files.paths;
        let request = match drawing {
            Drawing::Frame => Request::Render { size, states, paths, rectangles },
            Drawing::Figure => Request::Figure { size, states, paths, rectangles },
        };
        self.draw(worker, &request, paths)?;
        Ok(files.pictures().collect())
    }
}

impl Renderer for ProcessRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        if self.game.is_some() {
            return Ok(self
                .check_for_change(pack)?
                .into_iter()
                .chain(self.idle_offers())
                .collect());
        }
        pack.check_graph()?;
        let fps = pack.frame_rate().per_second();
        let variables = &pack.graph().about().variables;
        let mut warnings = IndexSet::new();
        let mut unshown = BTreeMap::new();
        for copy in 0..self.workers() {
            let read = |reply: &str| match parse(reply)? {
                done @ Done { ok: true, .. } => {
                    self.offers.get_or_init(|| parse(reply).unwrap_or_default());
                    Ok(done)
                }
                _ => bail!("cannot draw this pack"),
            };
            let done = self.copies.get(copy).ask(&Request::Prepare { fps, variables }, read)?;
            warnings.extend(done.warnings);
            unshown.extend(done.unshown);
        }
        for (name, warning) in unshown {
            if !follows_clock(pack, &name)? {
                warnings.insert(warning);
            }
        }
        warnings.extend(self.idle_offers());
        Ok(warnings.iter().map(|warning| one_line(warning)).collect())
    }

    fn workers(&self) -> usize {
        self.copies.0.len()
    }

    fn render(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Picture>, Error> {
        self.draw_each(worker, Drawing::Frame, size, states, None)
    }

    fn scene_version(&self) -> Option<String> {
        self.offers.get()?.scene.clone()
    }

    fn render_sample(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
        is_plate: bool,
    ) -> Result<Option<Picture>, Error> {
        if is_plate && !self.offers("plate") {
            return Ok(None);
        }
        let files = Files::new(1, "jpg")?;
        let paths = &files.paths;
        let op = if is_plate { "plate" } else { "render" };
        let request = Request::Sample { op, size, states: [state], paths, is_sample: true };
        self.draw(worker, &request, paths)?;
        Ok(files.pictures().next())
    }

    fn local_variables(&self) -> Vec<usize> {
        self.game.as_ref().map(Description::local_variables).unwrap_or_default()
    }

    fn render_plate(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        if !self.offers("plate") {
            return Ok(None);
        }
        let files = Files::new(1, "jpg")?;
        let paths = &files.paths;
        let request = Request::Plate { size, states: &[state], paths, depth_paths: None };
        self.draw(worker, &request, paths)?;
        Ok(files.pictures().next())
    }

    fn render_plate_with_depth(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<(Picture, DepthMap)>, Error> {
        if !(self.offers("plate") && self.offers("depth")) {
            return Ok(None);
        }
        let files = Files::new(1, "jpg")?;
        let paths = &files.paths;
        let depth_paths = [files.folder.path().join("0.depth.tiff")];
        let request =
            Request::Plate { size, states: &[state], paths, depth_paths: Some(&depth_paths) };
        self.draw(worker, &request, &[paths, &depth_paths[..]].concat())?;
        let distances = picture::depth(&depth_paths[0]).map_err(|cause| {
            let cause = anyhow!("wrote a wrong depth to {}: {cause:#}", depth_paths[0].display());
            self.copies.get(worker).blame(&request, cause)
        })?;
        let depth = DepthMap::from_distances(distances.size, distances.values)?;
        Ok(files.pictures().next().map(|plate| (plate, depth)))
    }

    fn anchors(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, Error> {
        if !self.offers_figures() {
            return Ok(None);
        }
        let read = |reply: &str| read_anchors(reply, states.len());
        Ok(Some(self.copies.get(worker).ask(&Request::Anchors { size, states }, read)?))
    }

    fn render_figures(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        let rectangles = rectangles.filter(|_| self.offers("rectangle"));
        self.draw_each(worker, Drawing::Figure, size, states, rectangles)
    }

    fn bounds(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, Error> {
        #[derive(Deserialize)]
        struct Bounds {
            rectangles: Vec<Option<[f64; 4]>>,
        }

        if !self.offers("rectangle") {
            return Ok(vec![None; states.len()]);
        }
        // The casts clamp a coordinate that lies left of the picture or above it to zero.
        let in_pixels = |[left, top, width, height]: [f64; 4]| {
            let start = [left, top].map(|at| at as u32);
            let end = [left + width, top + height].map(|at| at.ceil() as u32);
            [start[0], start[1], end[0].saturating_sub(start[0]), end[1].saturating_sub(start[1])]
        };
        let request = Request::Bounds { size, states };
        let Bounds { rectangles } = self.copies.get(worker).ask(&request, |reply| parse(reply))?;
        Ok(rectangles.into_iter().map(|rectangle| rectangle.map(in_pixels)).collect())
    }

    fn render_rectangles(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: &[[u32; 4]],
    ) -> Result<Vec<Picture>, Error> {
        self.draw_each(worker, Drawing::Frame, size, states, Some(rectangles))
    }
}
