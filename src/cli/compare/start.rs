//! Gets a comparison ready: its game, its arms and what draws them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;

use super::{Compare, StudyOptions};
use crate::cli::game::BuiltIn;
use crate::cli::{Terminal, demo};
use crate::demo::canyon::scene::Live;
use crate::make::game::process::{Launch, ProcessGame, ProcessRenderer};
use crate::make::game::renderer::{Picture, Renderer};
use crate::pack::Pack;
use crate::player::profile::Profile;
use crate::player::screens::compare::Choices;
use crate::player::{self, Comparison, Looks, Opening, Paint};
use crate::study::compare::bout::Mode;
use crate::study::compare::plain::PlainView;
use crate::study::compare::{Contest, results};
use crate::support::progress::{Progress, Unwatched};

const BUDGET: u32 = 40_000;
/// A game's own renderer is used if it draws so large a picture in so long.
const TRIAL_PICTURE: ([u32; 2], Duration) = ([320, 180], Duration::from_millis(250));
const RENDER_TIMEOUT: Duration = Duration::from_secs(30);

enum Source {
    BuiltIn(BuiltIn),
    Program(Launch),
}

#[derive(Default)]
struct Request {
    /// Each with its name. None is the live game.
    arms: Vec<(String, Option<Pack>)>,
    mode: Option<Mode>,
    budget: Option<u32>,
    tween: bool,
    plain: bool,
    study: StudyOptions,
}

pub(in crate::cli) fn card() -> player::BuiltIn {
    let open = || prepare(Request::default(), Source::BuiltIn(BuiltIn::CanyonShort), &Unwatched);
    player::BuiltIn {
        title: "Compare",
        blurb: Some("The live canyon against its graphs"),
        path: None,
        open: Arc::new(open),
    }
}

pub(super) fn run(command: Compare, terminal: &Terminal) -> Result<()> {
    let Compare { arms, mode, budget, tween, plain, size, fullscreen, study, game, .. } = command;
    let open = |path: &PathBuf| {
        let name = path.file_name().map_or(path.as_path(), Path::new).display().to_string();
        Ok((name, if path.as_os_str() == "live" { None } else { Some(Pack::open(path)?) }))
    };
    let arms: Vec<_> = arms.iter().map(open).collect::<Result<_>>()?;
    let first_pack = arms.iter().find_map(|(_, pack)| pack.as_ref());
    if first_pack.is_some() && budget.is_some() {
        bail!(
            "--budget is for graphs that are tabulated on the spot, so it does not go with a pack"
        );
    }
    study.results.as_deref().map(results::check).transpose()?;
    let launch = game.prepare(terminal)?;
    let source = match (game.game, first_pack) {
        (Some(game), _) => Source::BuiltIn(game),
        _ if !game.command.is_empty() => Source::Program(launch),
        (None, Some(pack)) => Source::BuiltIn(game_of(pack)?),
        (None, None) => Source::BuiltIn(BuiltIn::CanyonShort),
    };
    let opening = prepare(Request { arms, mode, budget, tween, plain, study }, source, terminal)?;
    terminal.clear();
    let game = Some((opening, player::RunOptions::default()));
    match player::run(
        player::Options { size, fullscreen, game, built_in: crate::cli::built_in() },
        terminal,
    ) {
        Err(error) if error.is::<player::NoDisplay>() => {
            bail!(
                "there is no display to open a window on; `mutoscope evaluate` compares packs with their game without one"
            )
        }
        played => played.map(drop),
    }
}

fn game_of(pack: &Pack) -> Result<BuiltIn> {
    let name = pack.graph().about().game.as_ref().and_then(|game| game.name.as_ref());
    let is_its_game =
        |game: &&BuiltIn| name.is_some() && game.start().description().name.as_ref() == name;
    BuiltIn::value_variants().iter().find(is_its_game).copied().with_context(|| {
        let path = pack.path().display();
        format!("{path} was not tabulated from a game that is built in; give its game after --, as for `tabulate`")
    })
}

fn prepare(request: Request, source: Source, progress: &dyn Progress) -> Result<Opening> {
    let Request { arms, mode, budget, tween, plain, study } = request;
    let mut contest = match &source {
        Source::BuiltIn(game) => Contest::new(game.start(), progress)?,
        Source::Program(launch) => Contest::new(Box::new(ProcessGame::start(launch)?), progress)?,
    };
    let add = |(name, pack): (String, Option<Pack>)| {
        pack.map_or(Ok(Contest::LIVE), |pack| contest.add(name, pack))
    };
    let named: Vec<usize> = arms.into_iter().map(add).collect::<Result<_>>()?;
    if let Some(path) = &study.coarse_pack {
        contest.coarse = Some(contest.add("Coarse".to_owned(), Pack::open(path)?)?);
    }
    let first_graph =
        named.iter().copied().find(|&arm| arm != Contest::LIVE).unwrap_or(contest.arms.len());
    if first_graph == contest.arms.len() {
        contest.tabulate_all(budget.unwrap_or(BUDGET) as usize, progress)?;
        // It is only a cache, so one that is out of date is passed over.
        if let Source::BuiltIn(game @ (BuiltIn::Canyon | BuiltIn::CanyonShort)) = source {
            demo::baked(game == BuiltIn::Canyon)
                .map(|pack| contest.add("The demo's pack".to_owned(), pack));
        }
    }
    let design = study.design();
    if contest.coarse.is_none() && (design.coarse > 0 || mode.is_none()) {
        match contest.tabulate_coarse(progress) {
            Err(error) if design.coarse == 0 && progress.advance(0).is_ok() => {
                progress.notice(&format!("{error:#}"))
            }
            made => made?,
        }
    }
    let results = study.results.unwrap_or_else(|| {
        results::usable_in(
            &Profile::of_user().folder().map(|folder| folder.join("studies")).unwrap_or_default(),
        )
    });
    let choices = Choices {
        arms: contest.arms.iter().map(|arm| arm.name.clone()).collect(),
        pair: if let [a, b, ..] = named[..] { [a, b] } else { [Contest::LIVE, first_graph] },
        baked: (0..contest.arms.len()).filter(|&arm| contest.arms[arm].has_frames()).collect(),
        has_coarse: contest.coarse.is_some(),
        mode: mode.unwrap_or_default(),
        wants_tweening: tween,
        wipe: 0.5,
        design,
        participant: study.participant.unwrap_or_default(),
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
    let looks = match own_looks(source, &contest, plain, progress)? {
        Some(looks) => looks,
        None => Looks::Plain(PlainView::new(&contest)?),
    };
    let (seed, opens_menu) = (study.seed.unwrap_or_else(|| fastrand::u32(..)), mode.is_none());
    Ok(Opening::Comparison(Box::new(Comparison {
        contest,
        looks,
        choices,
        opens_menu,
        results,
        seed,
    })))
}

fn own_looks(
    source: Source,
    contest: &Contest,
    plain: bool,
    progress: &dyn Progress,
) -> Result<Option<Looks>> {
    Ok(match source {
        _ if plain => None,
        Source::BuiltIn(game) => game.canyon().map(|canyon| {
            Looks::Scene(Box::new(move |gpu| Box::new(Live::new(gpu, canyon.clone()))))
        }),
        Source::Program(launch) => {
            match renderer(launch, &contest.description.start) {
                Ok((paint, taken)) => {
                    if taken.as_secs_f64() > 3.0 * contest.description.fps.tick_seconds() {
                        progress.warning("the game draws too slowly to keep its frame rate; --plain would keep it");
                    }
                    Some(Looks::Painted(paint))
                }
                Err(error) => {
                    progress.advance(0)?;
                    let cause = format!("{error:#}").lines().next().unwrap_or_default().to_owned();
                    progress.notice(&format!(
                        "drawing a plain view from above, for lack of a quick renderer: {cause}"
                    ));
                    None
                }
            }
        }
    })
}

/// A copy of its own, since a program that cannot draw may end when it is asked to. Also gives a picture's time.
fn renderer(launch: Launch, start: &[f64]) -> Result<(Paint, Duration)> {
    let game = ProcessRenderer::start(&Launch {
        copies: 1,
        timeout: launch.timeout.or(Some(RENDER_TIMEOUT)),
        ..launch
    })?;
    let paint = move |size, state: &[f64]| match game
        .render(0, size, &[state])?
        .pop()
        .context("it gave no picture")?
    {
        Picture::Pixels(picture) => Ok(picture),
        Picture::File { ref path, .. } => match crate::make::picture::pixels(path)? {
            picture if size == <[u32; 2]>::from(picture.dimensions()) => Ok(picture),
            picture => Ok(image::imageops::thumbnail(&picture, size[0], size[1])),
        },
    };
    // The first picture may include the renderer's start.
    paint(TRIAL_PICTURE.0, start)?;
    let started = Instant::now();
    paint(TRIAL_PICTURE.0, start)?;
    match started.elapsed() {
        taken if taken > TRIAL_PICTURE.1 => {
            bail!("a picture takes {:.1} seconds", taken.as_secs_f64())
        }
        taken => Ok((Box::new(paint), taken)),
    }
}
