//! Tabulates the shot's game, unless the pack has that very game already.

use std::fs;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::map;
use super::shot::{GAME_NAME, Quality, Shot};
use super::work_folder::GAME;
use crate::make::game::process::ProcessGame;
use crate::make::game::starter;
use crate::make::tabulate::agreement::Agreement;
use crate::make::tabulate::{Algorithm, Options, check_fairness, tabulate_checked};
use crate::pack::{Pack, ViewSettings};
use crate::support::text::quoted;

/// A tick gets this many figures, and this many more for each pose.
const FIGURES_A_TICK: usize = 24;
const FIGURES_A_POSE: usize = 2;

impl Shot<'_> {
    /// Opens the pack if `runner` has made it. Fails if anything else is in its place, unless that may be replaced.
    pub(super) fn own_pack(&self) -> Result<Option<Pack>> {
        let path = &self.request.pack;
        let is_own = |pack: &Pack| {
            pack.graph()
                .about()
                .game
                .as_ref()
                .is_some_and(|it| it.name.as_deref() == Some(GAME_NAME))
        };
        match Pack::open(path) {
            Ok(pack) if is_own(&pack) => Ok(Some(pack)),
            _ if self.request.force || !path.exists() => Ok(None),
            Ok(_) => {
                bail!("{}: `runner` did not make it; add --force to replace it", path.display())
            }
            Err(error) => Err(error).context("add --force to replace it"),
        }
    }

    /// Returns the new graph's agreement with its game, or `None` if the graph was up to date.
    pub(super) fn update_graph(&self) -> Result<Option<Agreement>> {
        let Self { settings, survey, progress, .. } = self;
        let old = self.own_pack()?;
        let usual = FIGURES_A_TICK + FIGURES_A_POSE * survey.poses;
        let figures = settings.figures.map_or(usual, |figures| figures as usize).max(survey.poses);
        let has_final = old.as_ref().is_some_and(|old| old.tier(Quality::Final.tier()).is_some());
        let options = Options {
            algorithm: Some(Algorithm::Parts),
            smallest_obstacle: Some(survey.smallest_obstacle),
            title: Some(settings.title()),
            goal: Some(settings.goal.clone().unwrap_or_default()),
            view: if settings.pan > 0.0 {
                ViewSettings::of_shape(survey.size)
            } else {
                Default::default()
            },
            keep_frames: old.is_some(),
            // A preview is soon drawn again, so only the loss of final pictures needs consent.
            force: self.request.force || !has_final,
            ..Options::with_frame_budget(figures * survey.ticks())
        };
        let version = self.write_game(&options)?;
        let made_from = old.and_then(|old| old.graph().about().game.clone()?.version);
        if made_from == Some(version) {
            return Ok(None);
        }
        progress.stage("Starting the game", None);
        let game = ProcessGame::start(&self.game()?)?;
        let check = |draft: &Pack| self.check_winnable(draft);
        tabulate_checked(&game, &self.request.pack, &options, &check, *progress)?;
        check_fairness(&game, &Pack::open(&self.request.pack)?, *progress).map(Some)
    }

    /// Writes the file that the game reads, and returns a version that stands for all that the graph is made from.
    fn write_game(&self, options: &Options) -> Result<String> {
        let mut game = serde_json::to_value(&self.survey.game)?;
        let mut hasher = blake3::Hasher::new();
        let Options { frame_budget, smallest_obstacle, title, goal, view, .. } = options;
        serde_json::to_writer(
            &mut hasher,
            &json!([game, frame_budget, smallest_obstacle, title, goal, view]),
        )?;
        starter::runner_scripts().for_each(|(_, text)| _ = hasher.update(text.as_bytes()));
        let mut sounds = Vec::new();
        for (key, trigger, value) in [
            ("music", "loop", json!([])),
            ("jump", "event", "air".into()),
            ("duck", "event", "crouch".into()),
            ("crash", "outcome", "lose".into()),
            ("win", "outcome", "win".into()),
        ] {
            let Some(file) = self.settings.sound(key) else { continue };
            hasher.update(key.as_bytes());
            fs::File::open(file)
                .and_then(|it| hasher.update_reader(it))
                .context(file.to_owned())?;
            sounds.push(json!({ "file": file, trigger: value }));
        }
        let version = hasher.finalize().to_hex()[..16].to_owned();
        game["version"] = version.clone().into();
        game["sounds"] = Value::Array(sounds);
        self.folder.write(GAME, &serde_json::to_vec(&game)?).map(|()| version)
    }

    /// Fails if no run wins, having drawn where they end.
    fn check_winnable(&self, draft: &Pack) -> Result<()> {
        let sweep = draft.graph().sweep()?.context("the graph is not by parts")?;
        if sweep.first_win.is_some() {
            return Ok(());
        }
        let last = sweep.outcome_codes.iter().rposition(|codes| codes.contains(&true)).unwrap_or(0);
        let path = self.write_map(&map::draw(&self.survey, &sweep, &[])?)?;
        let names = self.survey.obstacles.get(last).into_iter().flatten();
        let names = Vec::from_iter(names.map(|name| quoted(name))).join(" and ");
        let can_jump = self.survey.game.rest["jump"].get("height").is_some();
        let remedy = if can_jump { "raise the jump" } else { "add [jump]" };
        bail!(
            "{}: the level cannot be won: every run has ended by frame {}, the last at {names}. {} shows where. Move that, widen the way, or {remedy}",
            self.request.settings.display(),
            self.survey.frame_of(last),
            path.display()
        )
    }
}
