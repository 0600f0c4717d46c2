//! Gets a comparison ready for the window: its game, its arms, and what draws them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::comparison::{Budgets, Comparison};
use super::compositor::{Graphics, RenderFn};
use super::design::Design;
use super::plain::PlainView;
use super::play::ComparePlay;
use super::results;
use super::run::Mode;
use super::screens::{Choices, CompareScreens};
use crate::make::game::Game;
use crate::make::game::change::ChangedGame;
use crate::make::game::process::{Launch, ProcessGame, ProcessRenderer};
use crate::make::render::Renderer;
use crate::pack::Pack;
use crate::playback::overlay::SpriteImages;
use crate::player::profile::Profile;
use crate::player::{Hosted, MakeScene, Opening};
use crate::support::progress::Progress;

const BUDGET: u32 = 40_000;
/// The lattice's budget for a built-in game, and for a program, whose steps take far longer.
const LATTICE_BUDGETS: [u32; 2] = [1_000_000, 200_000];
/// A game's own renderer is used if it draws a picture of `TEST_SIZE` within `SLOWEST_PICTURE`.
const TEST_SIZE: [u32; 2] = [320, 180];
const SLOWEST_PICTURE: Duration = Duration::from_millis(250);
const RENDER_TIMEOUT: Duration = Duration::from_secs(30);

/// The game that is compared.
pub(crate) enum GameSource {
    BuiltIn {
        game: Box<dyn Game + Send>,
        scene: Option<MakeScene>,
        /// A pack with frames, to offer beside the graphs that are tabulated on the spot.
        baked: Option<Box<Pack>>,
    },
    Program(Launch),
}

/// The options of `compare`, whose help describes them.
#[derive(Default)]
pub(crate) struct Options {
    pub arms: Vec<PathBuf>,
    pub mode: Option<Mode>,
    pub budget: Option<u32>,
    pub tween: bool,
    pub plain: bool,
    pub design: Design,
    pub results: Option<PathBuf>,
    pub participant: Option<String>,
    pub coarse_pack: Option<PathBuf>,
    pub seed: Option<u32>,
    pub changed_game: ChangedGame,
}

/// Builds the comparison. `source` finds the game, and is given the first pack among the arms.
pub(crate) fn prepare(
    options: Options,
    source: impl FnOnce(Option<&Pack>) -> Result<GameSource>,
    progress: &dyn Progress,
) -> Result<Opening> {
    let Options { mode, budget, tween, plain, design, .. } = options;
    let arms: Vec<_> = options.arms.iter().map(|path| open_arm(path)).collect::<Result<_>>()?;
    let first_pack = arms.iter().find_map(|(_, pack)| pack.as_ref());
    if first_pack.is_some() && budget.is_some() {
        bail!(
            "--budget is for graphs that are tabulated on the spot, so it does not go with a pack"
        );
    }
    options.results.as_deref().map(results::check).transpose()?;
    progress.stage("Starting the game", None);
    let (game, scene, baked, program): (Box<dyn Game + Send>, _, _, _) = match source(first_pack)? {
        GameSource::BuiltIn { game, scene, baked } => (game, scene, baked, None),
        GameSource::Program(launch) => {
            (Box::new(ProcessGame::start(&launch)?), None, None, Some(launch))
        }
    };
    let mut comparison = Comparison::new(game, progress)?;
    comparison.changed_game = options.changed_game;
    progress.stage("Checking the arms", Some(arms.len() as u64));
    let add = |(name, pack): (String, Option<Pack>)| {
        progress.advance(1)?;
        pack.map_or(Ok(Comparison::LIVE), |pack| comparison.add(name, pack))
    };
    let named: Vec<usize> = arms.into_iter().map(add).collect::<Result<_>>()?;
    comparison.adopt_rules()?;
    let coarse = options.coarse_pack.as_ref().map(Pack::open).transpose()?;
    coarse.iter().try_for_each(|pack| comparison.check(pack))?;
    comparison.warnings.iter().for_each(|change| progress.warning(change));
    comparison.changed_game = ChangedGame::Refuse;
    let first_graph =
        named.iter().copied().find(|&arm| arm != Comparison::LIVE).unwrap_or(comparison.arms.len());
    if first_graph == comparison.arms.len() {
        let usual = [LATTICE_BUDGETS[usize::from(program.is_some())], BUDGET];
        let [lattice, others] = usual.map(|usual| budget.unwrap_or(usual) as usize);
        let is_lattice_first = program.is_none() && budget.is_none();
        comparison.tabulate_all(Budgets { lattice, others, is_lattice_first }, progress)?;
        // The demo's pack is only a cache, so it is left out silently if it is out of date.
        baked.map(|pack| comparison.add("The demo's pack".to_owned(), *pack));
    }
    // The coarse graph is added last, because the first graph supplies the latch and the keys.
    comparison.coarse = coarse.map(|pack| comparison.add_checked("Coarse".to_owned(), pack));
    if comparison.coarse.is_none() && (design.coarse > 0 || mode.is_none()) {
        match comparison.tabulate_coarse(progress) {
            Err(error) if design.coarse == 0 && progress.advance(0).is_ok() => {
                progress.notice(&format!("{error:#}"))
            }
            made => made?,
        }
    }
    let studies = || Profile::of_user().folder().map(|folder| folder.join("studies"));
    let results =
        options.results.unwrap_or_else(|| results::usable_in(&studies().unwrap_or_default()));
    let choices = Choices {
        arms: comparison.arms.iter().map(|arm| arm.name.clone()).collect(),
        pair: if let [a, b, ..] = named[..] { [a, b] } else { [Comparison::LIVE, first_graph] },
        baked: (0..comparison.arms.len())
            .filter(|&arm| comparison.arms[arm].has_frames())
            .collect(),
        has_coarse: comparison.coarse.is_some(),
        mode: mode.unwrap_or_default(),
        wants_tweening: tween,
        wipe: 0.5,
        design,
        participant: options.participant.unwrap_or_default(),
        results: results.display().to_string(),
        ..Choices::default()
    };
    if mode == Some(Mode::Baked) && choices.baked.is_empty() {
        bail!(
            "no pack here has frames to compare; run `mutoscope render` on one, or `mutoscope demo` for the canyon"
        );
    } else if mode == Some(Mode::Baked) && tween {
        progress.notice("tweening is off, since baked frames cannot be drawn between steps");
    }
    let own = match program {
        _ if plain => None,
        Some(launch) => program_graphics(launch, &comparison, progress)?,
        None => scene.map(Graphics::Scene),
    };
    let graphics =
        own.map_or_else(|| PlainView::new(&comparison, progress).map(Graphics::Plain), Ok)?;
    let sprites =
        comparison.rules.as_ref().map(|rules| SpriteImages::of(&rules.pack)).transpose()?;
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..));
    Ok(Opening::Hosted(Hosted {
        title: "Compare",
        pack: Arc::clone(comparison.reference()?),
        sounds: Arc::clone(&comparison.sounds),
        screens: Box::new(CompareScreens::new(choices, mode.is_none())),
        start: Box::new(move || {
            Box::new(ComparePlay::new(comparison, graphics, sprites, results, seed))
        }),
    }))
}

/// Returns an arm's name and its pack. The live game has no pack.
fn open_arm(path: &Path) -> Result<(String, Option<Pack>)> {
    let name = path.file_name().map_or(path, Path::new).display().to_string();
    Ok((name, if path.as_os_str() == "live" { None } else { Some(Pack::open(path)?) }))
}

/// Returns the program's own renderer, or `None` if the program cannot draw or is too slow at it.
fn program_graphics(
    launch: Launch,
    comparison: &Comparison,
    progress: &dyn Progress,
) -> Result<Option<Graphics>> {
    progress.stage("Timing the game's renderer", None);
    match renderer(launch, &comparison.description.start) {
        Ok((render, taken)) => {
            if taken.as_secs_f64() > 3.0 * comparison.description.fps.tick_seconds() {
                progress.warning(
                    "the game draws too slowly to keep its frame rate; --plain would keep it",
                );
            }
            Ok(Some(Graphics::Rendered(render)))
        }
        Err(error) => {
            progress.advance(0)?;
            let cause = format!("{error:#}").lines().next().unwrap_or_default().to_owned();
            progress.notice(&format!(
                "drawing a plain view from above, for lack of a quick renderer: {cause}"
            ));
            Ok(None)
        }
    }
}

/// Starts a renderer, and returns it with the time of one picture. The renderer is a second copy of the
/// program, since one that cannot draw may exit when it is asked to.
fn renderer(launch: Launch, start: &[f64]) -> Result<(RenderFn, Duration)> {
    let launch = Launch { copies: 1, timeout: launch.timeout.or(Some(RENDER_TIMEOUT)), ..launch };
    let game = ProcessRenderer::start(launch, ChangedGame::Refuse)?;
    let render = move |size, state: &[f64]| {
        let pictures = game.render(0, size, &[state]).map_err(anyhow::Error::from_boxed)?;
        match pictures.first().context("it gave no picture")?.pixels()?.into_owned() {
            picture if size == <[u32; 2]>::from(picture.dimensions()) => Ok(picture),
            picture => Ok(image::imageops::thumbnail(&picture, size[0], size[1])),
        }
    };
    // The first picture may include the renderer's start.
    render(TEST_SIZE, start)?;
    let started = Instant::now();
    render(TEST_SIZE, start)?;
    match started.elapsed() {
        taken if taken > SLOWEST_PICTURE => {
            bail!("a picture takes {:.1} seconds", taken.as_secs_f64())
        }
        taken => Ok((Box::new(render), taken)),
    }
}
