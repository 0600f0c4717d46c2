//! Saves what a finished run achieved, and tells the screens.

use anyhow::Result;

use super::Shell;
use crate::pack::{Outcome, State};
use crate::playback::session::Session;
use crate::player::activity::open::OpenActivity;
use crate::player::activity::pack_play::PackPlay;
use crate::player::profile::{Profile, SavedProgress};
use crate::player::screens::{Event, RunResult};

impl Shell<'_> {
    pub fn end_run(&mut self, outcome: Option<Outcome>) {
        let mut complaints = Vec::new();
        let session = self.pack_play().map(PackPlay::session);
        if let Some(session) = session.filter(|session| !session.is_watching()) {
            let mut result = describe(session);
            if session.pack().start() == State::START {
                complaints.extend(self.keep_best(session, &mut result).err());
                complaints.extend(self.keep_ending(session, &mut result).err());
                complaints.extend(self.keep_level(session, &mut result).err());
            }
            self.screens.tell(|model| model.result = result);
        }
        complaints.iter().for_each(|error| self.complain(error));
        self.exit.is_due |= self.activity.as_ref().is_some_and(OpenActivity::exits_at_end);
        self.handle(Event::Ended(outcome));
    }

    /// Returns the profile in which the open pack's runs are kept.
    pub fn runs(&self) -> Profile {
        match self.library.game().zip(self.screens.model().game.as_ref()) {
            Some((game, open)) => self.profile.of_level(game, open.level),
            None => self.profile.clone(),
        }
    }

    fn keep_best(&self, session: &Session, result: &mut RunResult) -> Result<()> {
        let pack = session.pack();
        let is_won = session.outcome() == Some(Outcome::Win);
        let best = self.runs().best(pack).map(|best| result.best = best);
        if is_won && !session.was_rewound() && !self.screens.model().steers_itself {
            result.new_best =
                self.runs().offer_best(pack, session.history(), session.tallies().score())?;
        }
        best
    }

    fn keep_ending(&self, session: &Session, result: &mut RunResult) -> Result<()> {
        let pack = session.pack();
        let all = &pack.graph().about().endings;
        if all.is_empty() {
            return Ok(());
        }
        self.profile.change_progress(pack.title(), |SavedProgress { endings, .. }| {
            endings.extend(result.ending.clone().filter(|ending| !endings.contains(ending)));
            result.endings =
                [all.iter().filter(|ending| endings.contains(ending)).count(), all.len()];
        })
    }

    fn keep_level(&self, session: &Session, result: &mut RunResult) -> Result<()> {
        let open = self.library.game().zip(self.screens.model().game.as_ref());
        let Some((game, open)) = open.filter(|_| session.outcome() == Some(Outcome::Win)) else {
            return Ok(());
        };
        self.profile.change_progress(&game.title, |saved| {
            if !saved.has_won(game, open.level) {
                saved.won.push(game.levels[open.level].name.clone());
            }
            result.has_won_all = (0..game.levels.len()).all(|level| saved.has_won(game, level));
        })
    }
}

fn describe(session: &Session) -> RunResult {
    let tallies = || session.tallies().counts();
    let scores = tallies().filter(|(tally, _)| tally.score);
    let emptied =
        tallies().find(|(tally, count)| *count == 0 && tally.at_zero == Some(Outcome::Lose));
    RunResult {
        seconds: session.history().ticks() as f64 * session.pack().frame_rate().tick_seconds(),
        scores: scores.map(|(tally, count)| format!("{} {count}", tally.label)).collect(),
        emptied: emptied.map(|(tally, _)| tally.label.clone()).filter(|label| !label.is_empty()),
        ending: session.ending().ok().flatten().map(str::to_owned),
        was_rewound: session.was_rewound(),
        ..RunResult::default()
    }
}
