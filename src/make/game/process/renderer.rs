//! A renderer in child processes: a game that draws itself, or a program that draws any game.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use indexmap::IndexSet;
use serde::Deserialize;

use super::messages::{Request, parse, read_description};
use super::{ChildPool, Launch, probing};
use crate::make::game::change::ChangedGame;
use crate::make::game::{Description, Error};
use crate::make::render::{Picture, Renderer};
use crate::pack::{Kind, Pack};
use crate::support::text::one_line;

/// The approximate number of states by which `follows_clock` judges a variable.
const CLOCK_SAMPLES: usize = 20_000;
/// A variable that follows the clock may differ by this share of its range among the states of one tick.
const CLOCK_SPREAD: f64 = 0.02;

pub(crate) struct ProcessRenderer {
    /// The game's description, or `None` for a program that draws any game.
    game: Option<Description>,
    copies: ChildPool,
    launch: Launch,
    changed_game: ChangedGame,
    /// The offers in the game's description or, for a program that draws any game, in its reply to `prepare`.
    offers: OnceLock<Offers>,
}

/// What a program can draw besides whole frames. Unknown offers are ignored.
#[derive(Default, Deserialize)]
struct Offers {
    #[serde(default)]
    offers: Vec<String>,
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

    fn offers(&self, what: &str) -> bool {
        self.offers.get().is_some_and(|all| all.offers.iter().any(|offer| offer == what))
    }

    /// Has the program write `count` pictures. `ask` sends the request, and is given a check for the reply.
    fn draw(
        &self,
        count: usize,
        ask: impl FnOnce(&[PathBuf], &dyn Fn(&str) -> Result<()>) -> Result<()>,
    ) -> Result<Vec<Picture>, Error> {
        // Each request has its own folder, so that an old file can never pass for a new one.
        let folder = Arc::new(tempfile::Builder::new().prefix("mutoscope-").tempdir()?);
        let paths: Vec<_> = (0..count).map(|at| folder.path().join(format!("{at}.jpg"))).collect();
        ask(&paths, &|reply| {
            if !parse::<Done>(reply)?.ok {
                bail!("did not render the frames");
            }
            if let Some(path) = paths.iter().find(|path| !path.is_file()) {
                bail!("said that it had rendered, but did not write {}", path.display());
            }
            Ok(())
        })?;
        let picture = |path| Picture::from_temporary_file(path, Arc::clone(&folder));
        Ok(paths.into_iter().map(picture).collect())
    }

    fn draw_frames(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        self.draw(states.len(), |paths, read| {
            self.copies.get(worker).ask(&Request::Render { size, states, paths, rectangles }, read)
        })
    }
}

impl Renderer for ProcessRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        if self.game.is_some() {
            return Ok(self.check_for_change(pack)?);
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
        self.draw_frames(worker, size, states, None)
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
        let mut plates = self.draw(1, |paths, read| {
            self.copies.get(worker).ask(&Request::Layer { size, states: &[state], paths }, read)
        })?;
        Ok(plates.pop())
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
        self.draw_frames(worker, size, states, Some(rectangles))
    }
}

/// True if a variable's value follows from the pack's clock, as progress along a rail does. An animated scene then
/// shows that variable without being given its value.
fn follows_clock(pack: &Pack, name: &str) -> Result<bool> {
    let variables = &pack.graph().about().variables;
    let Some(clock) = variables.iter().position(|it| it.kind == Kind::Clock) else {
        return Ok(false);
    };
    let Some(variable) = variables.iter().position(|it| it.name == name) else { return Ok(false) };
    let widened = |[least, most]: [f64; 2], value: f64| [least.min(value), most.max(value)];
    let mut whole = [f64::INFINITY, f64::NEG_INFINITY];
    let mut by_tick = HashMap::new();
    for state in pack.states().step_by(pack.states().len().div_ceil(CLOCK_SAMPLES)) {
        let values = pack.values(state)?;
        let tick = (values[clock] * pack.frame_rate().per_second()).round() as i64;
        let range = by_tick.entry(tick).or_insert([values[variable]; 2]);
        *range = widened(*range, values[variable]);
        whole = widened(whole, values[variable]);
    }
    let allowed = CLOCK_SPREAD * (whole[1] - whole[0]);
    Ok(by_tick.values().all(|[least, most]| most - least <= allowed))
}
