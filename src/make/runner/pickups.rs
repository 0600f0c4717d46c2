//! Gives the pack its coins and hazards, and says which coins no run can take.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::map;
use super::shot::{Quality, Shot};
use crate::make::rules::route::{Goal, Routes};
use crate::make::rules::store_unchecked;
use crate::pack::Pack;
use crate::support::text::quoted;

const RULES: &str = "rules.toml";
/// The file that says what the pack's rules were made from.
const STAMP: &str = "rules.stamp";
const HURT_SOUND: &str = "tone:196";

impl Shot<'_> {
    /// Stores the rules, unless the pack has those of this scene. A preview leaves final sprites as they are.
    /// `size` is that of the pictures.
    pub(super) fn update_rules(&self, scene: &str, quality: Quality, size: [u32; 2]) -> Result<()> {
        let text = self.rules_text()?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(
            format!("{scene} {:.2} {text}", f64::from(size[0]) / f64::from(size[1])).as_bytes(),
        );
        for sound in ["coin", "hurt"].into_iter().filter_map(|key| self.settings.sound(key)) {
            // A tone has no file, and is in the text or the scene.
            hasher.update(&std::fs::read(sound).unwrap_or_default());
        }
        let path = &self.request.pack;
        let stamp = |quality: Quality| {
            let rules = serde_json::to_string(Pack::open(path)?.rules()?)?;
            let hash = hasher.clone().update(rules.as_bytes()).finalize();
            anyhow::Ok(format!("{} {hash}\n", quality.tier()).into_bytes())
        };
        let made_from = self.folder.read(STAMP);
        if made_from == Some(stamp(quality)?) || made_from == Some(stamp(Quality::Final)?) {
            return Ok(());
        }
        if !text.is_empty() || Pack::open(path)?.manifest().rules {
            self.folder.write(RULES, text.as_bytes())?;
            let has_coins = !self.survey.rig.coins.is_empty();
            let renderer = has_coins.then(|| self.renderer(quality, 1)).transpose()?;
            let marked = renderer.as_ref().map(|renderer| (renderer, size));
            store_unchecked(path, &self.folder.path(RULES), marked, true, self.progress)?;
        }
        self.folder.write(STAMP, &stamp(quality)?)
    }

    /// Returns a rules file with the tallies and the hazards. The renderer adds the coins after those.
    fn rules_text(&self) -> Result<String> {
        let Self { survey, settings, .. } = self;
        let mut rules = json!({});
        if !survey.rig.coins.is_empty() {
            rules["tallies"]["coins"] = json!({ "label": "Coins", "score": true });
        }
        if !survey.hazards.is_empty() {
            let lives = settings.lives;
            rules["tallies"]["lives"] =
                json!({ "label": "Lives", "start": lives, "max": lives, "at_zero": "lose" });
            let sound = settings.sound("hurt").unwrap_or(HURT_SOUND);
            let pickups = survey.hazards.iter().map(|hazard| {
                json!({ "name": hazard.name, "where": hazard.ranges, "add": { "lives": -1 }, "sound": sound })
            });
            rules["pickups"] = pickups.collect();
        }
        Ok(toml::to_string(&rules)?)
    }

    /// Draws the map, and returns the names of the coins that no run can take. Fails if the hazards leave no win.
    pub(super) fn check_runs(&self) -> Result<Vec<String>> {
        let Self { survey, progress, .. } = self;
        let pack = Pack::open(&self.request.pack)?;
        let routes = Routes::of(&pack, Goal::WinAndPickups, |_, _| true, *progress)?;
        let is_reached = match routes.is_complete {
            true => &routes.is_reached,
            false => &routes.is_in_graph,
        };
        let coins = survey.rig.coins.iter().zip(is_reached.iter().skip(survey.hazards.len()));
        let missed = coins.filter(|(_, is_reached)| !**is_reached);
        let missed = Vec::from_iter(missed.map(|(coin, _)| coin.pickup.name.clone()));
        let sweep = pack.graph().sweep()?.context("the graph is not by parts")?;
        let path = self.write_map(&map::draw(survey, &sweep, &missed)?)?;
        let path = path.display();
        if routes.to_win().is_none() {
            let cause = format!(
                "every run that was tried loses its last life; {path} shows the hazards. Move some, or raise lives"
            );
            let settings = self.request.settings.display();
            match routes.is_complete {
                true => bail!("{settings}: the level cannot be won: {cause}"),
                false => progress.warning(&format!("{settings}: no win was found: {cause}")),
            }
        }
        for name in &missed {
            progress
                .warning(&format!("the coin {} is out of reach; {path} marks it", quoted(name)));
        }
        Ok(missed)
    }
}
