//! What `info` says of a pack, as JSON or in words.

use serde::Serialize;

use super::error::Result;
use super::parts::Parts;
use super::{GameName, Pack, SAMPLE_RATE, Tabulation, TierSize};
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
    /// What a graph by parts stores in place of its states.
    #[serde(skip_serializing_if = "Option::is_none")]
    by_parts: Option<ByParts>,
    winning_states: u32,
    losing_states: u32,
    states_without_frame: usize,
    /// The count of frame numbers, with or without a picture.
    frames: u32,
    /// The frames that no tier has and no run shows.
    #[serde(skip)]
    skipped_frames: u32,
    variables: Vec<String>,
    tiers: Vec<TierSummary>,
    sounds: Vec<SoundSummary>,
    tallies: Vec<String>,
    pickups: usize,
    endings: Vec<String>,
}

#[derive(Serialize)]
struct ByParts {
    ticks: usize,
    parts: Vec<PartSummary>,
}

#[derive(Serialize)]
struct PartSummary {
    variables: Vec<String>,
    /// The most cells that the part has on one tick.
    cells: u32,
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

impl ByParts {
    fn of(parts: Parts) -> Self {
        let about = parts.about;
        let ticks = parts.tick_count();
        let summaries = about.parts.iter().enumerate().map(|(number, part)| PartSummary {
            variables: part.variables.iter().map(|&at| about.variables[at].name.clone()).collect(),
            cells: (0..ticks).map(|tick| parts.stage(tick, number).cells).max().unwrap_or(0),
        });
        Self { ticks, parts: summaries.collect() }
    }

    fn in_brief(&self) -> String {
        let cells = Vec::from_iter(self.parts.iter().map(|part| part.cells.to_string()));
        format!("{} cells on {}", cells.join(" + "), counted(self.ticks, "tick"))
    }
}

impl Summary {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        let manifest = pack.manifest();
        let about = pack.graph().about();
        let outcomes = pack.graph().outcome_counts()?;
        let missing = pack.missing_frames()?;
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
            by_parts: pack.graph().parts().map(ByParts::of),
            winning_states: outcomes.wins,
            losing_states: outcomes.losses,
            states_without_frame: missing.states,
            skipped_frames: missing.skipped,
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
        let states = counted(self.states, "state");
        let graph = match &self.by_parts {
            Some(by_parts) => format!("{}, which stand for {states}", by_parts.in_brief()),
            None => format!("{states} ({wins} win, {losses} lose)"),
        };
        let to_render = (self.frames - stored).saturating_sub(self.skipped_frames);
        format!("{graph}, {} to render", counted(to_render, "frame"))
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
            if made.branches_on_every_tick() {
                return ("made by", format!("{}, seed {}", made.algorithm, made.seed));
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
        ]);
        if let Some(ByParts { ticks, parts }) = &self.by_parts {
            let stored =
                format!("{}, and {}", counted(*ticks, "tick"), counted(parts.len(), "part"));
            lines.push(("stored", stored));
            for PartSummary { variables, cells } in parts {
                let text = format!("{} ({})", counted(*cells, "cell"), variables.join(", "));
                lines.push(("part", text));
            }
        }
        lines.push(match self.skipped_frames {
            0 => ("frames", self.frames.to_string()),
            count => (
                "frames",
                format!("{} ({count} not rendered, since no run shows them)", self.frames),
            ),
        });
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
