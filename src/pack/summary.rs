//! What `info` says of a pack, as JSON or in words.

use serde::Serialize;

use super::error::Result;
use super::{GameName, Outcome, Pack, SAMPLE_RATE, Tabulation, TierSize};
use crate::support::text::{bytes_text, counted, one_line};

#[derive(Serialize)]
pub(crate) struct Summary {
    format: u32,
    id: String,
    title: String,
    goal: Option<String>,
    credits: Option<String>,
    game: Option<GameName>,
    tabulation: Option<Tabulation>,
    hubs: Option<u32>,
    graph_hash: String,
    fps: f64,
    fps_exact: String,
    controls: Vec<String>,
    states: usize,
    winning_states: usize,
    losing_states: usize,
    states_without_frame: usize,
    /// The count of frame numbers, with or without a picture.
    frames: u32,
    variables: Vec<String>,
    tiers: Vec<TierSummary>,
    sounds: Vec<SoundSummary>,
    tallies: Vec<String>,
    pickups: usize,
    endings: Vec<String>,
}

#[derive(Serialize)]
struct TierSummary {
    name: String,
    width: u32,
    height: u32,
    #[serde(flatten)]
    size: TierSize,
    /// The frames that a `--redo` has yet to replace.
    frames_to_redo: usize,
}

#[derive(Serialize)]
struct SoundSummary {
    name: String,
    seconds: f64,
}

impl Summary {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        let manifest = pack.manifest();
        let about = pack.graph().about();
        let mut winning_states = 0;
        let mut losing_states = 0;
        let mut states_without_frame = 0;
        for state in pack.states() {
            winning_states += usize::from(pack.outcome(state)? == Some(Outcome::Win));
            losing_states += usize::from(pack.outcome(state)? == Some(Outcome::Lose));
            states_without_frame += usize::from(!pack.has_picture(state)?);
        }
        let tiers = pack.tiers().iter().map(|tier| {
            let listing = &tier.listing;
            TierSummary {
                name: listing.name.clone(),
                width: listing.width,
                height: listing.height,
                size: tier.measure(0..about.frames),
                frames_to_redo: tier.to_redo().len(),
            }
        });
        let sounds =
            manifest.sounds.iter().zip(pack.sounds()?).map(|(listing, sound)| SoundSummary {
                name: listing.name.clone(),
                seconds: sound.length() as f64 / f64::from(SAMPLE_RATE),
            });
        Ok(Self {
            format: manifest.format,
            id: pack.id(),
            title: pack.title().to_owned(),
            goal: pack.goal().map(str::to_owned),
            credits: manifest.credits.clone(),
            game: about.game.clone(),
            tabulation: about.tabulation.clone(),
            hubs: pack.graph().hub_count(),
            graph_hash: about.hash.clone(),
            fps: manifest.fps.per_second(),
            fps_exact: manifest.fps.to_string(),
            controls: manifest.controls.clone(),
            states: pack.states().len(),
            winning_states,
            losing_states,
            states_without_frame,
            frames: about.frames,
            variables: pack.variables().map(str::to_owned).collect(),
            tiers: tiers.collect(),
            sounds: sounds.collect(),
            tallies: pack.rules()?.tallies.iter().map(|tally| tally.name.clone()).collect(),
            pickups: pack.rules()?.pickups.len(),
            endings: about.endings.clone(),
        })
    }

    pub(crate) fn states_in_brief(&self) -> String {
        let wins = self.winning_states;
        let losses = self.losing_states;
        let stored =
            self.tiers.iter().map(|tier| tier.size.frames - tier.size.stand_ins).max().unwrap_or(0);
        format!(
            "{} ({wins} win, {losses} lose), {} to render",
            counted(self.states, "state"),
            counted(self.frames - stored, "frame")
        )
    }

    pub(crate) fn in_brief(&self) -> String {
        let states = counted(self.states, "state");
        let frames: u64 = self.tiers.iter().map(|tier| u64::from(tier.size.frames)).sum();
        let bytes = bytes_text(self.tiers.iter().map(|tier| tier.size.bytes).sum());
        let sounds = counted(self.sounds.len(), "sound");
        format!("{states}, {} ({bytes}), {sounds}", counted(frames, "frame"))
    }

    pub(crate) fn in_full(&self) -> String {
        let states = self.states;
        let wins = self.winning_states;
        let losses = self.losing_states;
        let blank = self.states_without_frame;
        let mut lines = vec![("title", self.title.clone())];
        lines.extend(self.goal.clone().map(|goal| ("goal", goal)));
        lines.extend(self.credits.clone().map(|credits| ("credits", credits)));
        lines.extend(self.game.as_ref().map(|game| ("game", game.to_string())));
        lines.extend(self.tabulation.as_ref().map(|made| {
            if made.is_lattice() {
                return ("made by", format!("lattice, seed {}", made.seed));
            }
            let smoothed = if made.smoothed { "smoothed" } else { "not smoothed" };
            let hubs = counted(self.hubs.unwrap_or(0), "hub");
            ("made by", format!("{}, {smoothed}, seed {}, {hubs}", made.algorithm, made.seed))
        }));
        lines.extend([
            ("format", self.format.to_string()),
            ("graph", self.graph_hash.clone()),
            ("fps", self.fps_exact.clone()),
            ("controls", self.controls.join(", ")),
            ("states", format!("{states} ({wins} win, {losses} lose, {blank} with no frame)")),
            ("frames", self.frames.to_string()),
        ]);
        lines
            .extend((!self.variables.is_empty()).then(|| ("variables", self.variables.join(", "))));
        lines.extend((!self.tallies.is_empty()).then(|| ("tallies", self.tallies.join(", "))));
        lines.extend((self.pickups > 0).then(|| ("pickups", self.pickups.to_string())));
        lines.extend(self.endings.iter().map(|ending| ("ending", ending.clone())));
        for TierSummary { name, width, height, size, frames_to_redo } in &self.tiers {
            let redo = match frames_to_redo {
                0 => String::new(),
                count => format!(", {count} still to redo"),
            };
            let stand_ins = match size.stand_ins {
                0 => String::new(),
                count => format!(", {}", counted(count, "stand-in")),
            };
            let all = counted(self.frames, "frame");
            let bytes = bytes_text(size.bytes);
            let frames = size.frames;
            let text =
                format!("{name}: {frames} of {all}, {width}x{height}, {bytes}{stand_ins}{redo}");
            lines.push(("tier", text));
            lines.extend((size.plates > 0).then(|| ("", size.in_words())));
        }
        for SoundSummary { name, seconds } in &self.sounds {
            lines.push(("sound", format!("{name}: {seconds:.2} s")));
        }
        let lines = lines.iter().map(|(label, text)| format!("{label:<10}{}", one_line(text)));
        Vec::from_iter(lines).join("\n")
    }
}
